#include "driver/amd_source.h"

#include "amdgpu/print.h"
#include "annotate/amdgpu.h"
#include "base/demangle.h"

#include <elf.h>

enum { COMMENT_COLUMN = 64, FLUSH_SIZE = 1 << 16 };
enum { STARTS_INSN = 1, IS_TARGET = 2 };

typedef struct {
    const module *module;
    ifl_writer writer;
    GString *out;
    uint8_t *marks; /* for each word of the code */
    size_t next_symbol;
    bool annotates;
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
        address += decoded ? insn.size : 4;
    }
}

static void print_name(printer *self, const char *name)
{
    bool is_plain = !g_ascii_isdigit(*name) &&
                    !name[strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.$")];
    g_autofree char *escaped = is_plain ? NULL : g_strescape(name, NULL);
    g_string_append_printf(self->out, is_plain ? "%s" : "\"%s\"", is_plain ? name : escaped);
}

static void print_symbols(printer *self, uint32_t address)
{
    const image *from = &self->module->image;
    for (; self->next_symbol < from->symbols.count &&
           from->symbols.items[self->next_symbol].address <= address;
         self->next_symbol++) {
        const image_symbol *symbol = &from->symbols.items[self->next_symbol];
        if (symbol->address != address || !symbol->in_code)
            continue;
        const char *demangled = demangle(&self->memory, symbol->name);
        g_string_append(self->out, symbol->type == STT_NOTYPE ? "" : "\n");
        print_name(self, symbol->name);
        g_string_append(self->out, demangled == symbol->name ? ":" : ": ; ");
        text_append_visible(self->out, demangled == symbol->name ? "" : demangled);
        g_string_append_c(self->out, '\n');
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
        amd_print(self->out, &insn, target && *target & STARTS_INSN ? label : NULL);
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
        if (*mark_at(self, address) == (IS_TARGET | STARTS_INSN))
            g_string_append_printf(self->out, ".L%x:\n",
                                   address - self->module->image.code.address);
        size_t line_start = self->out->len;
        g_string_append(self->out, "    ");
        uint32_t size = print_statement(self, range, address);
        int width = (int)(self->out->len - line_start);
        const char *said = words ? words[(address - range.start) / 4] : NULL;
        g_string_append_printf(self->out, "%*s; +0x%x%s%s\n", MAX(COMMENT_COLUMN - width, 1), "",
                               address - range.base, said ? "  " : "", said ? said : "");
        address += size;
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
            end = is_data ? (found->size ? MIN(end, start + ((found->size + 3) & ~3U)) : end)
                          : found->address;
            *symbol += is_data;
            break;
        }
        amd_mode mode = routine ? routine->mode : program->mode;
        if (owner->options.kernel &&
            (!routine || !job_selects(owner, routine) || (routine->end && start >= routine->end)))
            continue;
        stretch range = {
            start, owner->options.kernel && routine->end ? MIN(end, routine->end) : end,
            routine ? routine->address : section->address,
            is_data ? NULL : amd_decoder_for(mode.target.processor->isa, mode.wave_size)};
        *LIST_ADD(&self->memory, *stretches) = range;
        mark_stretch(self, range);
    }
}

void amd_source_print(job *owner, module *loaded)
{
    g_autoptr(GString) out = g_string_new(NULL);
    g_autofree uint8_t *marks = g_malloc0(loaded->image.code.size / 4 + 1);
    printer self = {.module = loaded,
                    .writer = *(ifl_writer *)owner->context,
                    .out = out,
                    .marks = marks,
                    .annotates = owner->options.annotates};
    stretch_list stretches = {0};
    for (size_t i = 0, symbol = 0; i < loaded->image.code_sections.count; i++)
        divide_section(&self, owner, &loaded->image.code_sections.items[i], &symbol, &stretches);
    if (stretches.count)
        g_string_printf(out, ".amdgcn_target \"amdgcn-amd-amdhsa--%s\" ; wave%u\n.text\n",
                        loaded->program.target_name, loaded->program.mode.wave_size);
    for (size_t i = 0; i < stretches.count; i++)
        print_stretch(&self, stretches.items[i]);
    g_string_append(out, stretches.count ? "\n" : "");
    flush(&self);
    arena_free(&self.memory);
}
