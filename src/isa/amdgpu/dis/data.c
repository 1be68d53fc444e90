#include "isa/amdgpu/dis/dis.h"
#include "isa/amdgpu/source/linker.h"

#include <elf.h>

enum { WORDS_IN_A_LINE = 8, LEAST_ZEROS = 32 };

void dis_print_attributes(dis_context *self, const image_symbol *symbol)
{
    static const char *const visibilities[] = {NULL, ".internal", ".hidden", ".protected"};
    const char *name = dis_name(self, symbol->name);
    if (symbol->binding != STB_LOCAL)
        g_string_append_printf(self->out, "%s %s\n",
                               symbol->binding == STB_WEAK ? ".weak" : ".globl", name);
    if (symbol->visibility)
        g_string_append_printf(self->out, "%s %s\n", visibilities[symbol->visibility], name);
    if (symbol->type == STT_FUNC || symbol->type == STT_OBJECT)
        g_string_append_printf(self->out, ".type %s,@%s\n", name,
                               symbol->type == STT_FUNC ? "function" : "object");
    else if (symbol->type == SYMBOL_OLD_KERNEL)
        g_string_append_printf(self->out, ".amdgpu_hsa_kernel %s\n", name);
}

/* The linker keeps .got for a table of its own. */
static const char *name_of(const image_section *section)
{
    return g_str_equal(section->name, ".got") ? ".addresses" : section->name;
}

void dis_print_section_head(dis_context *self, const image_section *section)
{
    const char *writable = section->flags & SHF_WRITE ? "w" : "";
    const char *executable = section->flags & SHF_EXECINSTR ? "x" : "";
    if (g_str_equal(section->name, ".text") || g_str_equal(section->name, ".rodata"))
        g_string_append_printf(self->out, "%s\n", section->name);
    else
        g_string_append_printf(self->out, ".section %s,\"a%s%s\",@%s\n",
                               dis_name(self, name_of(section)), writable, executable,
                               section->bytes ? "progbits" : "nobits");
    if (section->alignment > 4)
        g_string_append_printf(self->out, ".p2align %d\n", __builtin_ctzll(section->alignment));
}

static const char *reference_at(const dis_context *self, uint32_t address)
{
    return g_hash_table_lookup(self->references, GUINT_TO_POINTER(address));
}

static void print_bytes(dis_context *self, const image_section *section, uint32_t at, uint32_t end)
{
    while (at < end) {
        const uint8_t *bytes = section->bytes ? section->bytes + (at - section->address) : NULL;
        uint32_t size = bytes ? 0 : end - at;
        while (bytes && at + size < end && !bytes[size] && !reference_at(self, at + size))
            size++;

        if (!bytes || size >= LEAST_ZEROS || at + size == end) {
            size -= at + size == end ? 0 : size % 4;
            g_string_append_printf(self->out, "    .zero %u", size);
        } else if (reference_at(self, at) && end - at >= 8) {
            size = 8;
            g_string_append_printf(self->out, "    .quad %s", reference_at(self, at));
        } else if (end - at < 4 || at % 4) {
            size = 1;
            g_string_append_printf(self->out, "    .byte 0x%02x", *bytes);
        } else {
            for (size = 0; size < 4 * WORDS_IN_A_LINE && end - at - size >= 4 &&
                           !(size && reference_at(self, at + size));
                 size += 4)
                g_string_append_printf(self->out, "%s0x%08x", size ? ", " : "    .long ",
                                       read_u32(bytes + size));
        }
        g_string_append_c(self->out, '\n');
        at += size;
    }
}

static void print_label(dis_context *self, const image_symbol *symbol)
{
    const char *name = dis_name(self, symbol->name);
    dis_print_attributes(self, symbol);
    g_string_append_printf(self->out, ".size %s, %u\n%s:\n", name, symbol->size, name);
}

static void print_kernel(dis_context *self, const image_section *section,
                         const image_symbol *symbol, const amd_routine *kernel)
{
    g_string_append(self->out, symbol->address % AMD_DESCRIPTOR_SIZE ? "\n" : "\n.p2align 6\n");
    if (dis_print_descriptor(self, kernel, symbol->bytes))
        return;
    g_string_append(
        self->out,
        "; .amdhsa_kernel cannot spell this descriptor; `inflight info --set` changes it.\n");
    print_label(self, symbol);
    print_bytes(self, section, symbol->address, symbol->address + AMD_AT_ENTRY_OFFSET);
    g_string_append_printf(self->out, "    .quad %s-%s\n", dis_name(self, kernel->name),
                           dis_name(self, symbol->name));
    print_bytes(self, section, symbol->address + AMD_AT_ENTRY_OFFSET + 8,
                symbol->address + AMD_DESCRIPTOR_SIZE);
}

/* kernels goes from the name of a descriptor. Without has_data, only their descriptors are printed.
 */
static void print_section(dis_context *self, const image_section *section, GHashTable *kernels,
                          bool has_data)
{
    const image *from = self->program->image;
    uint32_t at = section->address, end = at + section->size;
    for (const image_symbol *symbol = from->symbols.items;
         symbol && symbol < from->symbols.items + from->symbols.count; symbol++) {
        const amd_routine *kernel = g_hash_table_lookup(kernels, symbol->name);
        if (symbol->address < at || symbol->address >= end ||
            g_str_has_prefix(symbol->name, ".L") ||
            (!kernel && (!has_data || g_str_has_suffix(symbol->name, ".kd"))))
            continue;

        if (has_data)
            print_bytes(self, section, at, symbol->address);
        at = symbol->address;
        if (kernel && section->bytes && end - at >= AMD_DESCRIPTOR_SIZE &&
            symbol->available >= AMD_DESCRIPTOR_SIZE) {
            print_kernel(self, section, symbol, kernel);
            at += AMD_DESCRIPTOR_SIZE;
        } else {
            print_label(self, symbol);
        }
    }
    if (has_data)
        print_bytes(self, section, at, end);
}

static void print_address(dis_context *self, const char *section, uint32_t address)
{
    g_string_append_printf(
        self->out, ".set %s, 0x%x\n",
        dis_name(self, arena_printf(self->memory, LINKER_ADDRESS_PREFIX "%s", section)), address);
}

void dis_print_data(dis_context *self, const GPtrArray *kernels, bool is_whole, uint32_t code_start)
{
    const image *from = self->program->image;
    g_autoptr(GHashTable) by_symbol = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < kernels->len; i++)
        g_hash_table_insert(
            by_symbol,
            arena_printf(self->memory, "%s.kd", ((const amd_routine *)kernels->pdata[i])->name),
            kernels->pdata[i]);

    for (size_t i = 0; i < from->sections.count; i++) {
        const image_section *section = &from->sections.items[i];
        bool has_data = is_whole || self->is_referred_to[i];
        if (section->flags & SHF_EXECINSTR ||
            (section->type != SHT_PROGBITS && section->type != SHT_NOBITS) ||
            g_str_has_prefix(section->name, ".eh_frame") ||
            g_str_equal(section->name, ".relro_padding") ||
            (!has_data && !g_str_has_prefix(section->name, ".rodata")) ||
            section->address + section->size < section->address)
            continue;

        g_string_append_c(self->out, '\n');
        dis_print_section_head(self, section);
        if (self->is_referred_to[i])
            g_string_append_printf(self->out, ".Lsection%zu:\n", i);
        print_section(self, section, by_symbol, has_data);
        if (self->is_referred_to[i] && self->has_fixed_layout)
            print_address(self, name_of(section), section->address);
    }

    if (!self->has_fixed_layout)
        return;
    g_string_append(
        self->out,
        "; `inflight as` keeps the sections this far apart, so that the code's bytes stay.\n");
    print_address(self, ".text", code_start);
}
