#include "isa/amdgpu/catalyst/cal.h"

#include "base/bits.h"
#include "base/error.h"
#include "base/limits.h"
#include "container/image.h"
#include "container/splice.h"

#include <gelf.h>

enum { DICTIONARY = 0x70000002, ENTRY_SIZE = 20, NOTE_HEAD_SIZE = 20, LAST_OLDER_MACHINE = 25 };
enum {
    FIRST_MACHINE = 0x3e9,
    LAST_MACHINE = 0x420,
    OPENCL_2_MACHINE = 0xaf5b,
    MOST_KERNELS = 4096
};

static const struct {
    uint16_t machine;
    const char *target;
} processors[] = {
    {0x3fd, "gfx600"}, {0x3fe, "gfx601"}, {0x3ff, "gfx601"}, {0x402, "gfx602"},
    {0x403, "gfx704"}, {0x407, "gfx602"}, {0x408, "gfx701"},
};

bool is_cal(const uint8_t *bytes, size_t size)
{
    unsigned machine = size >= sizeof(Elf32_Ehdr) && is_elf(bytes, size)
                           ? read_u16(bytes + offsetof(Elf32_Ehdr, e_machine))
                           : 0;
    return (machine >= FIRST_MACHINE && machine <= LAST_MACHINE) || machine == OPENCL_2_MACHINE;
}

static bool holds(cal_range outer, uint64_t offset, uint64_t size)
{
    return offset >= outer.offset && range_fits(offset - outer.offset, size, outer.size);
}

static bool read_notes(cal_kernel *self, cal_range all, arena *memory)
{
    for (uint32_t at = all.offset; at < all.offset + all.size;) {
        if (!holds(all, at, NOTE_HEAD_SIZE) ||
            !holds(all, at + NOTE_HEAD_SIZE, read_u32(self->file + at + 4)))
            return false;
        cal_note note = {
            .type = read_u32(self->file + at + 8),
            .payload = {.offset = at + NOTE_HEAD_SIZE, .size = read_u32(self->file + at + 4)}};
        *LIST_ADD(memory, self->notes) = note;
        self->settings = note.type == CAL_SETTINGS_NOTE ? note.payload : self->settings;
        at = note.payload.offset + note.payload.size;
    }
    return true;
}

/* Older files have AMD IL first, in sections of the same names. */
static cal_range find_machine_code(cal_kernel *self, Elf *elf)
{
    GElf_Phdr header;
    cal_range found = {0};
    for (int i = 0; gelf_getphdr(elf, i, &header); i++)
        if (header.p_type == DICTIONARY &&
            range_fits(header.p_offset, header.p_filesz, self->inner.size))
            self->dictionary = (cal_range){.offset = self->inner.offset + (uint32_t)header.p_offset,
                                           .size = (uint32_t)header.p_filesz};
    for (uint32_t at = 0; at + ENTRY_SIZE <= self->dictionary.size; at += ENTRY_SIZE) {
        const uint8_t *entry = self->file + self->dictionary.offset + at;
        if (read_u32(entry) > LAST_OLDER_MACHINE &&
            range_fits(read_u32(entry + 8), read_u32(entry + 12), self->inner.size))
            found = (cal_range){.offset = self->inner.offset + read_u32(entry + 8),
                                .size = read_u32(entry + 12)};
    }
    return found;
}

static bool read_encoding(cal_kernel *self, Elf *elf, arena *memory)
{
    cal_range encoding = find_machine_code(self, elf);
    GElf_Phdr segment;
    GElf_Shdr section;
    size_t names = 0;
    for (int i = 0; !self->notes.count && gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_NOTE &&
            holds(encoding, self->inner.offset + segment.p_offset, segment.p_filesz) &&
            !read_notes(self,
                        (cal_range){.offset = self->inner.offset + (uint32_t)segment.p_offset,
                                    .size = (uint32_t)segment.p_filesz},
                        memory))
            return false;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *next = NULL; (next = elf_nextscn(elf, next)) && gelf_getshdr(next, &section);)
        if (g_strcmp0(elf_strptr(elf, names, section.sh_name), ".text") == 0 &&
            holds(encoding, self->inner.offset + section.sh_offset, section.sh_size))
            self->code = (cal_range){.offset = self->inner.offset + (uint32_t)section.sh_offset,
                                     .size = (uint32_t)section.sh_size};
    return self->code.size && self->code.size % 4 == 0 && cal_offset_of(self, CAL_RSRC2) &&
           cal_offset_of(self, CAL_VGPRS) && cal_offset_of(self, CAL_SGPRS);
}

/* libelf needs its bytes aligned, and these files align nothing. */
static bool read_kernel(cal_kernel *self, arena *memory, GError **error)
{
    g_autofree uint8_t *copy = g_memdup2(self->file + self->inner.offset, self->inner.size);
    Elf *elf = copy ? open_elf(copy, self->inner.size, NULL) : NULL;
    bool is_whole = elf && gelf_getclass(elf) == ELFCLASS32 && read_encoding(self, elf, memory);
    elf_end(elf);
    return is_whole ||
           fail(error, "the Catalyst binary is corrupt, or has no machine code for kernel %s",
                self->name);
}

static bool add_symbol(cal_binary *self, const uint8_t *bytes, const char *name, cal_range range,
                       arena *memory)
{
    const char *ending = strrchr(name, '_'), *stem = name + strlen("__OpenCL_");
    bool is_code = g_str_equal(ending, "_kernel");
    if (g_str_equal(ending, "_global") && !self->constants.size)
        self->constants = range;
    if (ending < stem || (!is_code && !g_str_equal(ending, "_metadata")))
        return true;
    stem = arena_slice(memory, stem, (size_t)(ending - stem));
    size_t at = 0;
    while (at < self->kernels.count && !g_str_equal(self->kernels.items[at].name, stem))
        at++;
    if (at == self->kernels.count)
        *LIST_ADD(memory, self->kernels) = (cal_kernel){.file = bytes, .name = stem};
    *(is_code ? &self->kernels.items[at].inner : &self->kernels.items[at].metadata) = range;
    return at < MOST_KERNELS;
}

static bool read_symbols(cal_binary *self, Elf *elf, const uint8_t *bytes, arena *memory)
{
    GElf_Shdr table, home;
    GElf_Sym symbol;
    for (Elf_Scn *next = NULL; (next = elf_nextscn(elf, next)) && gelf_getshdr(next, &table);) {
        Elf_Data *data = table.sh_type == SHT_SYMTAB ? elf_getdata(next, NULL) : NULL;
        for (int i = 1; data && gelf_getsym(data, i, &symbol); i++) {
            const char *name = elf_strptr(elf, table.sh_link, symbol.st_name);
            if (!name || !g_str_has_prefix(name, "__OpenCL_"))
                continue;
            if (!gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &home) ||
                home.sh_type == SHT_NOBITS || !symbol.st_shndx ||
                !range_fits(symbol.st_value, symbol.st_size, home.sh_size) ||
                !add_symbol(self, bytes, name,
                            (cal_range){.offset = (uint32_t)(home.sh_offset + symbol.st_value),
                                        .size = (uint32_t)symbol.st_size},
                            memory))
                return false;
        }
    }
    return true;
}

bool cal_read(cal_binary *self, const uint8_t *bytes, size_t size, arena *memory, GError **error)
{
    unsigned machine = read_u16(bytes + offsetof(Elf32_Ehdr, e_machine));
    *self = (cal_binary){0};
    for (size_t i = 0; i < G_N_ELEMENTS(processors); i++)
        self->target = processors[i].machine == machine ? processors[i].target : self->target;
    if (machine == OPENCL_2_MACHINE)
        return fail(error,
                    "this is Catalyst's format for OpenCL 2.0; only the older CAL format is read");
    if (!self->target)
        return fail(error,
                    "the Catalyst binary is for device %#x; only those for Southern and Sea "
                    "Islands are read",
                    machine);
    if (size > MIB(LIMIT_CODE_OBJECT_MIB))
        return fail(error, "a code object is limited to %d MiB", LIMIT_CODE_OBJECT_MIB);

    g_autofree uint8_t *copy = g_memdup2(bytes, size);
    Elf *elf = open_elf(copy, size, error);
    if (!elf)
        return false;
    bool is_whole = read_symbols(self, elf, bytes, memory);
    elf_end(elf);

    uint64_t total = 0;
    for (size_t i = 0; i < self->kernels.count; i++)
        total += self->kernels.items[i].inner.size + (uint64_t)self->kernels.items[i].metadata.size;
    if (!is_whole || !self->kernels.count || total > size)
        return fail(error, "the Catalyst binary is corrupt, or holds no compiled kernel");
    for (size_t i = 0; i < self->kernels.count; i++)
        if (!read_kernel(&self->kernels.items[i], memory, error))
            return false;
    return true;
}

uint32_t cal_offset_of(const cal_kernel *kernel, uint32_t key)
{
    for (uint32_t at = kernel->settings.offset; holds(kernel->settings, at, 8); at += 8)
        if (read_u32(kernel->file + at) == key)
            return at + 4;
    return 0;
}

uint32_t cal_get(const cal_kernel *kernel, uint32_t key)
{
    uint32_t offset = cal_offset_of(kernel, key);
    return offset ? read_u32(kernel->file + offset) : 0;
}

cal_range cal_find_text(const cal_kernel *kernel, const char *prefix)
{
    const uint8_t *text = kernel->file + kernel->metadata.offset,
                  *end = text + kernel->metadata.size,
                  *found = memmem(text, kernel->metadata.size, prefix, strlen(prefix));
    if (!found)
        return (cal_range){0};
    found += strlen(prefix);
    const uint8_t *line_end = memchr(found, '\n', (size_t)(end - found));
    return (cal_range){.offset = (uint32_t)(found - kernel->file),
                       .size = (uint32_t)((line_end ? line_end : end) - found)};
}

void cal_replace(GByteArray *file, const cal_kernel *kernel, cal_range old, const void *bytes,
                 uint32_t size)
{
    splice outer = {.offset = old.offset, .old_size = old.size, .new_size = size},
           inner = {old.offset - kernel->inner.offset, old.size, size};
    if (holds(kernel->inner, old.offset, old.size)) {
        for (uint32_t at = 0; at + ENTRY_SIZE <= kernel->dictionary.size; at += ENTRY_SIZE) {
            uint8_t *entry = file->data + kernel->dictionary.offset + at;
            splice_adjust(&inner, entry + 8, entry + 12, 4);
        }
        splice_adjust_elf(&inner, file->data + kernel->inner.offset, kernel->inner.size, false);
    }
    splice_adjust_elf(&outer, file->data, file->len, true);
    GArray *all = (GArray *)file;
    g_array_insert_vals(g_array_remove_range(all, old.offset, old.size), old.offset, bytes, size);
}
