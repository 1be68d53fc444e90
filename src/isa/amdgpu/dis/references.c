/* Turns addresses back into expressions, so that the source still works after an edit. */
#include "base/table.h"
#include "isa/amdgpu/dis/dis.h"

#include <gelf.h>
#include <inttypes.h>

enum { ABSOLUTE = 3, LOW_HALF = 10, HIGH_HALF = 11, FROM_BASE = 13, MOST_INSNS_AFTER_GETPC = 6 };

static const char *const suffixes[] = {[1] = "@abs32@lo",
                                       [2] = "@abs32@hi",
                                       [ABSOLUTE] = "",
                                       [4] = "@rel32",
                                       [6] = "",
                                       [7] = "@gotpcrel",
                                       [8] = "@gotpcrel32@lo",
                                       [9] = "@gotpcrel32@hi",
                                       [LOW_HALF] = "@rel32@lo",
                                       [HIGH_HALF] = "@rel32@hi",
                                       [FROM_BASE] = ""};

const char *dis_name(dis_context *self, const char *symbol)
{
    bool is_plain = !g_ascii_isdigit(*symbol) &&
                    !symbol[strspn(symbol, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.$")];
    g_autofree char *escaped = is_plain ? NULL : g_strescape(symbol, NULL);
    return is_plain ? symbol : arena_printf(self->memory, "\"%s\"", escaped);
}

/* Gives a label at or before the address, and takes its own address off. NULL if no section has it.
 */
static const char *label_for(dis_context *self, int64_t *address)
{
    const image *from = self->program->image;
    for (size_t i = 0; i < from->sections.count; i++) {
        const image_section *section = &from->sections.items[i];
        uint64_t offset = (uint64_t)*address - section->address;
        if (offset >= section->size ||
            (section->type != SHT_PROGBITS && section->type != SHT_NOBITS))
            continue;
        if (section->flags & SHF_EXECINSTR) {
            uint32_t word = (uint32_t)*address & ~3U;
            g_hash_table_add(self->targets, GUINT_TO_POINTER(word));
            *address -= word;
            return arena_printf(self->memory, ".L%x", word - from->code.address);
        }
        self->is_referred_to[i] = true;
        *address = (int64_t)offset;
        return arena_printf(self->memory, ".Lsection%zu", i);
    }
    return NULL;
}

static void add(dis_context *self, uint32_t place, const char *name, uint32_t type, int64_t addend)
{
    if (name && type < G_N_ELEMENTS(suffixes) && suffixes[type])
        g_hash_table_insert(self->references, GUINT_TO_POINTER(place),
                            arena_printf(self->memory, addend ? "%s%s%+" PRId64 : "%s%s", name,
                                         suffixes[type], addend));
}

static void find_dynamic_ones(dis_context *self, Elf *elf)
{
    GElf_Shdr header, table;
    GElf_Rela entry;
    GElf_Sym symbol;

    for (Elf_Scn *next = NULL; (next = elf_nextscn(elf, next)) && gelf_getshdr(next, &header);) {
        Elf_Data *entries = header.sh_type == SHT_RELA && header.sh_flags & SHF_ALLOC
                                ? elf_getdata(next, NULL)
                                : NULL;
        Elf_Scn *symbols = elf_getscn(elf, header.sh_link);
        for (int i = 0;
             entries && gelf_getshdr(symbols, &table) && gelf_getrela(entries, i, &entry); i++) {
            int64_t addend = entry.r_addend;
            const char *name = gelf_getsym(elf_getdata(symbols, NULL),
                                           (int)(GELF_R_SYM(entry.r_info) & INT_MAX), &symbol)
                                   ? elf_strptr(elf, table.sh_link, symbol.st_name)
                                   : NULL;
            if (GELF_R_TYPE(entry.r_info) == FROM_BASE)
                name = label_for(self, &addend);
            else
                name = name && *name ? dis_name(self, name) : NULL;
            add(self, (uint32_t)entry.r_offset, name, ABSOLUTE, addend);
        }
    }
}

void dis_find_relocations(dis_context *self)
{
    const image *from = self->program->image;
    for (size_t i = 0; i < from->references.count; i++) {
        const image_reference *reference = &from->references.items[i];
        int64_t rest = (int64_t)reference->target;
        bool is_named = reference->symbol && !g_str_has_prefix(reference->symbol, ".L");
        /* The one other kind in data is a descriptor's way to its code, which is printed anew. */
        if (reference->address - from->code.address >= from->code.size &&
            reference->type != ABSOLUTE)
            continue;
        const char *label = is_named && reference->target - from->code.address < from->code.size
                                ? NULL
                                : label_for(self, &rest);
        if (is_named)
            add(self, reference->address, dis_name(self, reference->symbol), reference->type,
                reference->addend);
        else
            add(self, reference->address, label, reference->type,
                (int64_t)((uint64_t)rest + (uint64_t)reference->addend));
    }
    find_dynamic_ones(self, from->elf);
}

static bool adds_literal_to(const amd_insn *insn, const char *mnemonics, uint32_t reg)
{
    return table_matches(mnemonics, insn->row->mnemonic) && insn->operands[0].value == reg &&
           insn->operands[1].kind == AMD_IS_REGISTER && insn->operands[1].value == reg &&
           insn->operands[2].kind == AMD_IS_LITERAL;
}

void dis_follow_getpc(dis_context *self, const amd_decoder *decoder, const amd_insn *insn,
                      uint32_t address)
{
    const ir_code *code = &self->program->image->code;
    if (self->program->image->references.count || !self->program->image->elf ||
        !g_str_equal(insn->row->mnemonic, "s_getpc_b64"))
        return;

    uint32_t origin = address + insn->size, reg = insn->operands[0].value, low = 0;
    amd_insn next;
    for (uint32_t at = origin, n = 0;
         n < MOST_INSNS_AFTER_GETPC && amd_decode(decoder, code->bytes + (at - code->address),
                                                  code->size - (at - code->address), &next);
         n++, at += next.size) {
        low = !low && adds_literal_to(&next, "s_add_u32|s_add_co_u32", reg) ? at + 4 : low;
        if (!low || !adds_literal_to(&next, "s_addc_u32|s_add_co_ci_u32", reg + 1))
            continue;

        uint64_t distance = read_u32(code->bytes + (low - code->address)) | (uint64_t)next.words[1]
                                                                                << 32;
        int64_t rest = (int64_t)(origin + distance);
        bool is_in_code = (uint64_t)rest - code->address < code->size;
        const char *label = label_for(self, &rest);
        self->has_fixed_layout |= label && !is_in_code;
        add(self, low, label, LOW_HALF, rest + (label ? low - origin : 0));
        add(self, at + 4, label, HIGH_HALF, rest + (label ? at + 4 - origin : 0));
        return;
    }
}
