/* Prints a module as source, with a label at each symbol and at each branch target. */
#include "isa/amdgpu/print.h"
#include "base/demangle.h"
#include "base/guest.h"
#include "isa/amdgpu/annotate.h"
#include "isa/amdgpu/dis/dis.h"
#include "isa/amdgpu/jobs/input.h"

#include <elf.h>

enum { COMMENT_COLUMN = 64, FLUSH_SIZE = 1 << 16, KERNEL_ALIGNMENT = 256 };
enum { STARTS_INSN = 1, IS_TARGET = 2 };

typedef struct {
    const amd_input *module;
    ifl_writer writer;
    GString *out;
    uint8_t *marks; /* for each word of the code */
    size_t next_symbol;
    bool annotates;
    const image_symbol *open; /* its size is still to be printed */
    dis_context parts;
    spelling spelling;
    arena memory;
} printer;

/* A stretch of code that no symbol of a function or of data divides. */
typedef struct {
    uint32_t start, end;
    uint32_t base;              /* offsets count from here */
    const amd_decoder *decoder; /* NULL for data */
} stretch;

static uint8_t *mark_at(const printer *self, uint32_t address)
{
    const ir_code *code = &self->module->image.code;
    return address - code->address < code->size ? &self->marks[(address - code->address) / 4]
                                                : NULL;
}

static const uint8_t *bytes_at(const printer *self, uint32_t address)
{
    return self->module->image.code.bytes + (address - self->module->image.code.address);
}

static bool decode_at(const printer *self, stretch range, uint32_t address, amd_insn *insn)
{
    return range.decoder &&
           amd_decode(range.decoder, bytes_at(self, address), range.end - address, insn);
}

static uint8_t *target_mark(const printer *self, const amd_insn *insn, uint32_t address)
{
    bool branches =
        insn->operand_count && insn->operands[insn->operand_count - 1].spec->type == AMD_LABEL;
    return branches ? mark_at(self, amd_branch_target(insn, address)) : NULL;
}

static void mark_stretch(printer *self, stretch range)
{
    amd_insn insn;
    for (uint32_t address = range.start; address + 4 <= range.end;) {
        bool decoded = decode_at(self, range, address, &insn);
        uint8_t *target = decoded ? target_mark(self, &insn, address) : NULL;
        *mark_at(self, address) |= STARTS_INSN;
        if (target)
            *target |= IS_TARGET;
        if (decoded) {
            spelling_add(&self->spelling, &insn, bytes_at(self, address));
            dis_follow_getpc(&self->parts, range.decoder, &insn, address);
        }
        address += decoded ? insn.size : 4;
    }
}

/* A size that counts to a label stays right when the code is edited. */
static void end_function(printer *self, uint32_t address)
{
    if (!self->open || address < self->open->address + self->open->size)
        return;
    const char *name = dis_name(&self->parts, self->open->name);
    g_string_append_printf(self->out, ".size %s, .-%s\n", name, name);
    self->open = NULL;
}

static void start_symbol(printer *self, const image_symbol *symbol)
{
    const amd_routine *routine = amd_routine_at(&self->module->program, symbol->address);
    g_string_append(self->out, symbol->type == STT_NOTYPE ? "" : "\n");
    if (!self->module->image.elf)
        return;
    if (routine && routine->address == symbol->address && routine->kind == IR_KERNEL &&
        symbol->address % KERNEL_ALIGNMENT == 0)
        g_string_append(self->out, ".p2align 8\n");
    dis_print_attributes(&self->parts, symbol);
    self->open = symbol->size && !self->open ? symbol : self->open;
}

static void print_symbols(printer *self, uint32_t address)
{
    const image *from = &self->module->image;
    for (; self->next_symbol < from->symbols.count &&
           from->symbols.items[self->next_symbol].address <= address;
         self->next_symbol++) {
        const image_symbol *symbol = &from->symbols.items[self->next_symbol];
        if (symbol->address != address || !symbol->in_code || g_str_has_prefix(symbol->name, ".L"))
            continue;
        const char *demangled = demangle(&self->memory, symbol->name);
        start_symbol(self, symbol);
        g_string_append(self->out, dis_name(&self->parts, symbol->name));
        g_string_append(self->out, demangled == symbol->name ? ":" : ": ; ");
        text_append_visible(self->out, demangled == symbol->name ? "" : demangled);
        g_string_append_c(self->out, '\n');
    }
}

/* Bits that the text would lose are kept as words, with the text for a comment. */
static void print_insn(printer *self, const amd_insn *insn, uint32_t address, const char *label)
{
    const uint8_t *bytes = bytes_at(self, address);
    const char *reference =
        insn->size == 8 && insn->operand_count &&
                insn->operands[insn->operand_count - 1].kind == AMD_IS_LITERAL
            ? g_hash_table_lookup(self->parts.references, GUINT_TO_POINTER(address + 4))
            : NULL;
    if (!reference && !spelling_is_exact(&self->spelling, bytes, insn->size)) {
        if (g_str_equal(insn->row->mnemonic, "s_waitcnt"))
            g_string_append_printf(self->out, "s_waitcnt 0x%x", amd_get(insn, F_SIMM));
        else
            for (uint32_t at = 0; at < insn->size; at += 4)
                g_string_append_printf(self->out, "%s0x%08x", at ? ", " : ".long ",
                                       read_u32(bytes + at));
        g_string_append(self->out, " ; ");
    }
    amd_print(self->out, insn, label);
    if (reference) {
        const char *last = memrchr(self->out->str, ' ', self->out->len);
        g_string_append(g_string_truncate(self->out, (gsize)(last + 1 - self->out->str)),
                        reference);
    }
}

/* Returns the size of what it printed. */
static uint32_t print_statement(printer *self, stretch range, uint32_t address)
{
    const ir_code *code = &self->module->image.code;
    amd_insn insn;
    if (decode_at(self, range, address, &insn)) {
        const uint8_t *target = target_mark(self, &insn, address);
        char label[16];
        g_snprintf(label, sizeof label, ".L%x", amd_branch_target(&insn, address) - code->address);
        print_insn(self, &insn, address, target && *target & STARTS_INSN ? label : NULL);
        return insn.size;
    }
    if (range.end - address < 4) {
        g_string_append_printf(self->out, ".byte 0x%02x", *bytes_at(self, address));
        return 1;
    }
    g_string_append_printf(self->out, ".long 0x%08x", read_u32(bytes_at(self, address)));
    return 4;
}

static void flush(printer *self)
{
    self->writer.write(self->writer.context, self->out->str, self->out->len);
    g_string_truncate(self->out, 0);
}

static void print_stretch(printer *self, stretch range)
{
    arena memory = {0};
    const char **words = self->annotates ? annotate_amd(&self->module->program, range.decoder,
                                                        range.start, range.end, &memory)
                                         : NULL;
    for (uint32_t address = range.start; address < range.end;) {
        print_symbols(self, address);
        if (*mark_at(self, address) == (IS_TARGET | STARTS_INSN) ||
            g_hash_table_contains(self->parts.targets, GUINT_TO_POINTER(address)))
            g_string_append_printf(self->out, ".L%x:\n",
                                   address - self->module->image.code.address);

        size_t line_start = self->out->len;
        g_string_append(self->out, "    ");
        uint32_t size = print_statement(self, range, address);
        int width = (int)(self->out->len - line_start);
        const char *said = words ? words[(address - range.start) / 4] : NULL;
        g_string_append_printf(self->out, "%*s; +0x%x", MAX(COMMENT_COLUMN - width, 1), "",
                               address - range.base);
        if (said)
            g_string_append_printf(self->out, "  %s", said);
        g_string_append_c(self->out, '\n');

        address += size;
        end_function(self, address);
        if (self->out->len > FLUSH_SIZE)
            flush(self);
    }
    arena_free(&memory);
}

typedef LIST(stretch) stretch_list;

/* Divides a section at its routines, and sets apart the symbols that are data. */
static void divide_section(printer *self, job *owner, const image_section *section, size_t *symbol,
                           stretch_list *stretches)
{
    const amd_program *program = &self->module->program;
    const image *from = &self->module->image;
    for (uint32_t start = section->address, section_end = start + section->size, end;
         start < section_end; start = end) {
        const amd_routine *routine = amd_routine_at(program, start);
        const amd_routine *next = routine ? routine + 1 : program->routines.items;
        bool is_data = false;
        end = next && next < program->routines.items + program->routines.count
                  ? MIN(next->address, section_end)
                  : section_end;

        for (; *symbol < from->symbols.count && from->symbols.items[*symbol].address < end;
             ++*symbol) {
            const image_symbol *found = &from->symbols.items[*symbol];
            if (!found->in_code || found->type == STT_NOTYPE || found->type == STT_FUNC ||
                found->address < start)
                continue;
            is_data = found->address == start;
            if (!is_data)
                end = found->address;
            else if (found->size)
                end = MIN(end, start + ((found->size + 3) & ~3U));
            *symbol += is_data;
            break;
        }

        amd_mode mode = routine ? routine->mode : program->mode;
        if (guest_must_stop())
            return;
        if (owner->options.kernel &&
            (!routine || !job_selects(owner, routine) || (routine->end && start >= routine->end)))
            continue;
        stretch range = {
            .start = start, .end = end, .base = routine ? routine->address : section->address};
        if (owner->options.kernel && routine->end)
            range.end = MIN(end, routine->end);
        if (!is_data)
            range.decoder = amd_decoder_for(mode.target.processor->isa, mode.wave_size);
        *LIST_ADD(&self->memory, *stretches) = range;
        mark_stretch(self, range);
    }
}

static void print_head(printer *self)
{
    enum { VERSION_PAST_ABI = 2, LEAST_VERSION = 4 };
    const amd_input *loaded = self->module;
    g_string_printf(self->out, ".amdgcn_target \"amdgcn-amd-amdhsa--%s\" ; wave%u\n",
                    loaded->program.target_name, loaded->program.mode.wave_size);
    if (loaded->image.abi_version + VERSION_PAST_ABI >= LEAST_VERSION)
        g_string_append_printf(self->out, ".amdhsa_code_object_version %d\n",
                               loaded->image.abi_version + VERSION_PAST_ABI);
    if (self->spelling.bytes->len && !self->spelling.is_unspelled)
        g_string_append(self->out,
                        "; No llvm-mc has confirmed that this text gives the same bits.\n");
    g_string_append(self->out, loaded->program.compiled
                                   ? ".section .AMDGPU.csdata ; marks code as compiled\n"
                                   : "");
    g_string_append(self->out, loaded->image.elf ? "" : ".text\n");
}

static void print_all(printer *self, job *owner, const stretch_list *stretches)
{
    const amd_program *program = &self->module->program;
    const image *from = &self->module->image;
    g_autoptr(GPtrArray) kernels = g_ptr_array_new();
    const image_section *section = NULL;
    for (size_t i = 0; i < program->routines.count; i++) {
        const amd_routine *routine = &program->routines.items[i];
        if (routine->kind != IR_KERNEL || !job_selects(owner, routine))
            continue;
        g_ptr_array_add(kernels, (void *)routine);
    }

    dis_find_relocations(&self->parts);
    spelling_ask(&self->spelling, program->mode);
    print_head(self);
    for (const stretch *range = stretches->items; range < stretches->items + stretches->count;
         range++) {
        if (guest_must_stop())
            return;
        for (size_t i = 0; (!section || range->start - section->address >= section->size) &&
                           i < from->sections.count;
             i++)
            if (from->sections.items[i].flags & SHF_EXECINSTR &&
                range->start - from->sections.items[i].address < from->sections.items[i].size)
                dis_print_section_head(&self->parts, section = &from->sections.items[i]);
        print_stretch(self, *range);
    }
    end_function(self, UINT32_MAX);

    dis_print_data(&self->parts, kernels, !owner->options.kernel, stretches->items->start);
    dis_print_metadata(&self->parts, kernels, !owner->options.kernel);
    g_string_append_c(self->out, '\n');
    flush(self);
}

void amd_disassemble(job *owner, code_unit *base)
{
    amd_input *loaded = (amd_input *)base;
    g_autoptr(GString) out = g_string_new(NULL);
    g_autofree uint8_t *marks = g_malloc0(loaded->image.code.size / 4 + 1);
    printer self = {.module = loaded,
                    .writer = *(ifl_writer *)owner->context,
                    .out = out,
                    .marks = marks,
                    .annotates = owner->options.annotates};
    g_autoptr(GHashTable) references = g_hash_table_new(NULL, NULL),
                          targets = g_hash_table_new(NULL, NULL);
    stretch_list stretches = {0};
    self.parts = (dis_context){
        .program = &loaded->program,
        .out = out,
        .memory = &self.memory,
        .references = references,
        .targets = targets,
        .is_referred_to = ARENA_ZEROED(&self.memory, bool, loaded->image.sections.count + 1)};
    spelling_init(&self.spelling);

    for (size_t i = 0, symbol = 0; i < loaded->image.code_sections.count; i++)
        divide_section(&self, owner, &loaded->image.code_sections.items[i], &symbol, &stretches);
    if (stretches.count)
        print_all(&self, owner, &stretches);
    spelling_free(&self.spelling);
    arena_free(&self.memory);
}
