#include "isa/nvidia/common/cubin.h"

#include "base/bits.h"
#include "base/error.h"
#include "container/image.h"

#include <gelf.h>

enum { IS_ENTRY = 0x10, FIRST_ABI_WITH_HIGH_TARGET = 8, ADDRESS_BANK = 14 };
enum {
    OLD_ACCELERATORS = 0x800,
    ACCELERATORS = 0x8
}; /* the header's flag for sm_90a and its kin */
enum { HAS_SIZE = 4, ARGUMENT_BYTES = 0x19, REGISTER_COUNT = 0x2f }; /* in .nv.info */

bool is_cubin(const uint8_t *bytes, size_t size)
{
    return elf_machine_of(bytes, size) == EM_CUDA;
}

/* A record has a format, an attribute, and a value or the size of what follows. */
static void read_info(const uint8_t *bytes, size_t size, cubin_function *own, GHashTable *by_symbol)
{
    for (size_t at = 0, length; at + 4 <= size; at += 4 + length) {
        length = bytes[at] == HAS_SIZE ? read_u16(bytes + at + 2) : 0;
        if (own && bytes[at + 1] == ARGUMENT_BYTES)
            own->argument_bytes = read_u16(bytes + at + 2);
        cubin_function *named =
            bytes[at + 1] == REGISTER_COUNT && length == 8 && at + 12 <= size
                ? g_hash_table_lookup(by_symbol, GUINT_TO_POINTER(read_u32(bytes + at + 4)))
                : NULL;
        if (named)
            named->registers = read_u32(bytes + at + 8);
    }
}

static const char *section_name(Elf *elf, Elf_Scn *section, GElf_Shdr *header)
{
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    const char *name =
        section && gelf_getshdr(section, header) ? elf_strptr(elf, names, header->sh_name) : NULL;
    return name ? name : "";
}

/* Subroutines that lie within a kernel's section are part of it. */
static void read_symbols(cubin *self, Elf *elf, Elf_Scn *table, size_t names, arena *memory)
{
    elf_symbols symbols = elf_symbols_open(elf, table);
    GElf_Sym symbol;
    size_t home;
    GElf_Shdr header = {0};
    for (int i = 0; elf_symbols_get(symbols, i, &symbol, &home); i++) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC)
            continue;
        const char *name = elf_strptr(elf, names, symbol.st_name);
        if (!name)
            continue;
        const char *section = section_name(elf, elf_getscn(elf, home), &header);
        if (g_str_has_prefix(section, ".text.") && g_str_equal(section + strlen(".text."), name))
            *LIST_ADD(memory, self->functions) =
                (cubin_function){.name = arena_string(memory, name),
                                 .symbol = (uint32_t)i,
                                 .bytes = (uint32_t)header.sh_size,
                                 .registers = header.sh_info >> 24,
                                 .is_kernel = symbol.st_other & IS_ENTRY};
    }
}

/* The bank of addresses is left out, since it means nothing until it is relocated. */
static void read_contents(cubin *self, const char *name, const uint8_t *bytes, uint32_t size,
                          GHashTable *by_name, arena *memory)
{
    char *rest = NULL;
    cubin_function *own = g_str_has_prefix(name, ".text.")
                              ? g_hash_table_lookup(by_name, name + strlen(".text."))
                              : NULL;
    if (own && own->bytes == size)
        own->code = bytes;
    if (!g_str_has_prefix(name, ".nv.constant"))
        return;
    uint32_t bank = (uint32_t)strtoul(name + strlen(".nv.constant"), &rest, 10);
    own = *rest ? g_hash_table_lookup(by_name, rest + 1) : NULL;
    if (bank != ADDRESS_BANK && (own || !*rest))
        *LIST_ADD(memory, self->segments) = (cubin_segment){.owner = own ? own->name : NULL,
                                                            .bank = bank,
                                                            .offset = 0,
                                                            .size = size,
                                                            .bytes = bytes};
}

/* Newer cubins keep in sections what older ones have in the header's flags. */
static void read_target(cubin *self, const char *name, const uint8_t *bytes, size_t size)
{
    enum { NOTED_TARGET = 26, IS_SPECIFIC = 9 };
    if (g_str_equal(name, ".note.nv.cuinfo") && size >= NOTED_TARGET + sizeof(uint16_t))
        self->virtual_target = read_u16(bytes + NOTED_TARGET);
    if (!g_str_equal(name, ".nv.compat"))
        return;
    for (size_t at = 0; at + 4 <= size;
         at += 4 + (bytes[at] == HAS_SIZE ? read_u16(bytes + at + 2) : 0))
        self->is_specific |= bytes[at + 1] == IS_SPECIFIC && bytes[at + 2];
}

bool cubin_read(cubin *self, const uint8_t *bytes, size_t size, arena *memory, GError **error)
{
    Elf *elf = open_elf(bytes, size, error);
    GElf_Ehdr head;
    GElf_Shdr header;
    if (!elf)
        return false;

    gelf_getehdr(elf, &head);
    *self = (cubin){bit_field(
        head.e_flags, head.e_ident[EI_ABIVERSION] >= FIRST_ABI_WITH_HIGH_TARGET ? 8 : 0, 8)};
    for (Elf_Scn *next = NULL; (next = elf_nextscn(elf, next));)
        if (gelf_getshdr(next, &header) && header.sh_type == SHT_SYMTAB)
            read_symbols(self, elf, next, header.sh_link, memory);
    bool is_old = head.e_ident[EI_ABIVERSION] < FIRST_ABI_WITH_HIGH_TARGET;
    self->virtual_target = is_old ? bit_field(head.e_flags, 16, 8) : 0;
    self->is_specific = head.e_flags & (is_old ? OLD_ACCELERATORS : ACCELERATORS);

    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal),
                          by_symbol = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < self->functions.count; i++) {
        g_hash_table_insert(by_name, (void *)self->functions.items[i].name,
                            &self->functions.items[i]);
        g_hash_table_insert(by_symbol, GUINT_TO_POINTER(self->functions.items[i].symbol),
                            &self->functions.items[i]);
    }

    for (Elf_Scn *next = NULL; (next = elf_nextscn(elf, next));) {
        const char *name = section_name(elf, next, &header),
                   *ending =
                       g_str_has_prefix(name, ".nv.") ? strchr(name + strlen(".nv."), '.') : NULL;
        cubin_function *own = ending ? g_hash_table_lookup(by_name, ending + 1) : NULL;
        if (own && g_str_has_prefix(name, ".nv.shared."))
            own->shared_bytes = (uint32_t)header.sh_size;
        if (own && g_str_has_prefix(name, ".nv.local."))
            own->local_bytes = (uint32_t)header.sh_size;
        if (!*name || header.sh_type == SHT_NOBITS ||
            !range_fits(header.sh_offset, header.sh_size, size))
            continue;
        const uint8_t *contents = bytes + header.sh_offset;
        read_contents(self, name, contents, (uint32_t)header.sh_size, by_name, memory);
        read_target(self, name, contents, header.sh_size);
        if (g_str_has_prefix(name, ".nv.info"))
            read_info(contents, header.sh_size, own, by_symbol);
    }
    elf_end(elf);
    return true;
}
