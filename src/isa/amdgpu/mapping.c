#include "isa/amdgpu/mapping.h"

#include "base/bits.h"
#include "base/error.h"

#include <gelf.h>

/* Compilers widen scalar loads past the end of a table. */
enum { PADDING = 64, ABSOLUTE = 3, FROM_BASE = 13 };

static void put_address(const image_mapping *self, uint64_t place, uint64_t address)
{
    if (range_fits(place, sizeof address, self->size))
        memcpy(self->bytes + place, &address, sizeof address);
}

static void relocate(const image_mapping *self, Elf *elf, Elf_Scn *table, const GElf_Shdr *header,
                     uint64_t base)
{
    Elf_Data *entries = elf_getdata(table, NULL);
    Elf_Data *symbols = elf_getdata(elf_getscn(elf, header->sh_link), NULL);
    GElf_Rela entry;
    GElf_Sym symbol;
    for (int i = 0; entries && gelf_getrela(entries, i, &entry); i++) {
        if (GELF_R_TYPE(entry.r_info) == FROM_BASE)
            put_address(self, entry.r_offset, base + (uint64_t)entry.r_addend);
        else if (GELF_R_TYPE(entry.r_info) == ABSOLUTE && GELF_R_SYM(entry.r_info) <= INT_MAX &&
                 gelf_getsym(symbols, (int)GELF_R_SYM(entry.r_info), &symbol))
            put_address(self, entry.r_offset,
                        base +
                            (symbol.st_shndx == SHN_UNDEF ? IR_EXTERNAL_ADDRESS : symbol.st_value) +
                            (uint64_t)entry.r_addend);
    }
}

bool image_measure(image_mapping *self, const image *from, GError **error)
{
    uint64_t end = 0, first = UINT32_MAX, first_writable = UINT32_MAX;
    *self = (image_mapping){0};
    for (const image_segment *segment = from->segments.items;
         segment < from->segments.items + from->segments.count; segment++) {
        if (!range_fits(segment->address, segment->size, IR_EXTERNAL_ADDRESS / 2))
            return fail(error,
                        "the code object's data are too large, or have an impossible address");
        end = MAX(end, segment->address + segment->size);
        first = MIN(first, segment->address);
        first_writable = MIN(first_writable, segment->is_writable ? segment->address : UINT32_MAX);
    }
    self->size = (uint32_t)end + PADDING;
    self->first_valid = (uint32_t)MIN(first, self->size);
    self->first_writable = (uint32_t)MIN(first_writable, self->size);
    return true;
}

void image_write(const image_mapping *self, const image *from, uint64_t base)
{
    for (const image_segment *segment = from->segments.items;
         segment < from->segments.items + from->segments.count; segment++)
        if (segment->bytes)
            memcpy(self->bytes + segment->address, segment->bytes, segment->size);

    Elf *elf = image_lock_elf(from);
    GElf_Shdr header;
    for (Elf_Scn *next = NULL; (next = elf_nextscn(elf, next));)
        if (gelf_getshdr(next, &header) && header.sh_type == SHT_RELA &&
            header.sh_flags & SHF_ALLOC)
            relocate(self, elf, next, &header, base);
    image_unlock_elf(from);
}

bool image_map(image_mapping *self, const image *from, GError **error)
{
    if (!image_measure(self, from, error))
        return false;
    self->bytes = g_try_malloc0(self->size);
    if (!self->bytes)
        return fail_with(error, IFL_STATUS_NO_MEMORY,
                         "there is not enough memory for the code object's data");
    image_write(self, from, 0);
    return true;
}

void image_unmap(image_mapping *self)
{
    g_free(self->bytes);
}
