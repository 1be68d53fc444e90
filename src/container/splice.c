#include "container/splice.h"

#include "base/bits.h"

#include <elf.h>

/* The offset of a member, and the size of a type, in a file of either class. They read is_wide. */
#define AT(type, member) (is_wide ? offsetof(Elf64_##type, member) : offsetof(Elf32_##type, member))
#define SIZE(type) (is_wide ? sizeof(Elf64_##type) : sizeof(Elf32_##type))

static uint64_t get(const uint8_t *field, size_t width)
{
    return width == 8 ? read_u64(field) : read_u32(field);
}

static void grow(const splice *self, uint8_t *field, size_t width)
{
    uint64_t value = GUINT64_TO_LE(get(field, width) + self->new_size - self->old_size);
    memcpy(field, &value, width);
}

static bool lies_in(const splice *self, uint64_t start, uint64_t size)
{
    return start <= self->offset && range_fits(self->offset - start, self->old_size, size);
}

void splice_adjust(const splice *self, uint8_t *offset, uint8_t *size, size_t width)
{
    if (get(offset, width) >= self->offset + self->old_size)
        grow(self, offset, width);
    else if (size && lies_in(self, get(offset, width), get(size, width)))
        grow(self, size, width);
}

static void adjust_symbols(const splice *self, uint8_t *bytes, size_t size, const uint8_t *sections,
                           unsigned count)
{
    bool is_wide = bytes[EI_CLASS] == ELFCLASS64;
    size_t width = SIZE(Off);
    for (const uint8_t *table = sections; table < sections + count * SIZE(Shdr);
         table += SIZE(Shdr)) {
        uint64_t first = get(table + AT(Shdr, sh_offset), width),
                 length = get(table + AT(Shdr, sh_size), width);
        if (read_u32(table + AT(Shdr, sh_type)) != SHT_SYMTAB || !range_fits(first, length, size))
            continue;
        for (uint8_t *symbol = bytes + first; symbol + SIZE(Sym) <= bytes + first + length;
             symbol += SIZE(Sym)) {
            unsigned number = read_u16(symbol + AT(Sym, st_shndx));
            const uint8_t *home = sections + (number < count ? number : 0) * SIZE(Shdr);
            uint64_t start = get(home + AT(Shdr, sh_offset), width);
            if (lies_in(self, start, get(home + AT(Shdr, sh_size), width)))
                splice_adjust(&(splice){.offset = self->offset - start,
                                        .old_size = self->old_size,
                                        .new_size = self->new_size},
                              symbol + AT(Sym, st_value), symbol + AT(Sym, st_size), width);
        }
    }
}

void splice_adjust_elf(const splice *self, uint8_t *bytes, size_t size, bool with_symbols)
{
    bool is_wide = bytes[EI_CLASS] == ELFCLASS64;
    size_t width = SIZE(Off);
    uint64_t sections = get(bytes + AT(Ehdr, e_shoff), width),
             segments = get(bytes + AT(Ehdr, e_phoff), width);
    unsigned section_count = read_u16(bytes + AT(Ehdr, e_shnum)),
             segment_count = read_u16(bytes + AT(Ehdr, e_phnum));
    if (range_fits(sections, section_count * SIZE(Shdr), size)) {
        if (with_symbols)
            adjust_symbols(self, bytes, size, bytes + sections, section_count);
        for (uint8_t *at = bytes + sections; section_count--; at += SIZE(Shdr))
            splice_adjust(self, at + AT(Shdr, sh_offset), at + AT(Shdr, sh_size), width);
    }
    if (range_fits(segments, segment_count * SIZE(Phdr), size)) {
        for (uint8_t *at = bytes + segments; segment_count--; at += SIZE(Phdr)) {
            if (lies_in(self, get(at + AT(Phdr, p_offset), width),
                        get(at + AT(Phdr, p_memsz), width)))
                grow(self, at + AT(Phdr, p_memsz), width);
            splice_adjust(self, at + AT(Phdr, p_offset), at + AT(Phdr, p_filesz), width);
        }
    }
    splice_adjust(self, bytes + AT(Ehdr, e_shoff), NULL, width);
    splice_adjust(self, bytes + AT(Ehdr, e_phoff), NULL, width);
}
