#include "container/image.h"

#include "base/bits.h"
#include "base/error.h"
#include "base/limits.h"

#include <gelf.h>
#include <stdlib.h>

/* Far enough from 0 that a small constant is never taken for an address in the code. */
enum { FIRST_ADDRESS = 0x100000, SECTION_ALIGNMENT = 256, MOST_CODE_PADDING = 1 << 24 };

typedef struct {
    GElf_Shdr header;
    Elf_Scn *handle;
    const char *name;
    Elf_Data *symbol_sections; /* of a symbol table, if another section holds them */
    uint64_t memory_size;      /* sh_size is 0 if the file holds none of it */
} section;

typedef struct {
    image *image;
    const image_abi *abi;
    uint8_t *bytes; /* written only if relocatable, when they are a copy */
    bool relocatable;
    section *sections;
    size_t section_count;
    /* Of the next entry of the global offset table, which a linker would make. */
    uint64_t table_address;
} loader;

bool is_elf(const uint8_t *bytes, size_t size)
{
    return size >= SELFMAG && memcmp(bytes, ELFMAG, SELFMAG) == 0;
}

unsigned elf_machine_of(const uint8_t *bytes, size_t size)
{
    bool has_field = size >= offsetof(Elf64_Ehdr, e_version) && is_elf(bytes, size);
    return has_field ? read_u16(bytes + offsetof(Elf64_Ehdr, e_machine)) : 0;
}

/* CUDA's relocatable files give variables and shared memory types of their own, like SHT_NOBITS. */
static bool takes_room_in_file(const GElf_Ehdr *file, const GElf_Shdr *header)
{
    enum { CUDA_GLOBAL = 7, CUDA_LOCAL = 9, CUDA_SHARED = 10, CUDA_RESERVED_SHARED = 21 };
    uint32_t own = file->e_machine == EM_CUDA ? header->sh_type - SHT_LOPROC : 0;
    return header->sh_type != SHT_NOBITS && own != CUDA_GLOBAL && own != CUDA_LOCAL &&
           own != CUDA_SHARED && own != CUDA_RESERVED_SHARED;
}

static bool sections_fit(Elf *elf, size_t size)
{
    GElf_Ehdr header;
    size_t count;
    /* libelf reports no sections at all where the table is cut short. */
    if (!gelf_getehdr(elf, &header) || elf_getshdrnum(elf, &count) != 0 ||
        (header.e_shoff && !count))
        return false;
    for (Elf_Scn *next = NULL; (next = elf_nextscn(elf, next));) {
        GElf_Shdr found;
        if (!gelf_getshdr(next, &found) || (takes_room_in_file(&header, &found) &&
                                            !range_fits(found.sh_offset, found.sh_size, size)))
            return false;
    }
    return true;
}

Elf *open_elf(const uint8_t *bytes, size_t size, GError **error)
{
    static gsize started;
    if (g_once_init_enter(&started))
        g_once_init_leave(&started, elf_version(EV_CURRENT));
    Elf *elf = elf_memory((char *)bytes, size);
    if (elf && sections_fit(elf, size))
        return elf;
    elf_end(elf);
    (void)fail(error, "the ELF file is truncated or corrupt: its sections lie outside it");
    return NULL;
}

elf_symbols elf_symbols_open(Elf *elf, Elf_Scn *table)
{
    elf_symbols opened = {.symbols = elf_getdata(table, NULL)};
    GElf_Shdr header;
    for (Elf_Scn *next = NULL; (next = elf_nextscn(elf, next));)
        if (gelf_getshdr(next, &header) && header.sh_type == SHT_SYMTAB_SHNDX &&
            header.sh_link == elf_ndxscn(table))
            opened.sections = elf_getdata(next, NULL);
    return opened;
}

bool elf_symbols_get(elf_symbols table, int index, GElf_Sym *symbol, size_t *home)
{
    Elf32_Word extended = 0;
    if (!gelf_getsymshndx(table.symbols, table.sections, index, symbol, &extended))
        return false;
    if (symbol->st_shndx == SHN_XINDEX)
        *home = extended;
    else
        *home = symbol->st_shndx < SHN_LORESERVE ? symbol->st_shndx : 0;
    return true;
}

static bool is_code(const section *candidate)
{
    return candidate->header.sh_flags & SHF_EXECINSTR &&
           candidate->header.sh_type == SHT_PROGBITS && candidate->header.sh_size;
}

static bool read_sections(loader *self, GError **error)
{
    Elf *elf = self->image->elf;
    size_t names;
    if (elf_getshdrnum(elf, &self->section_count) != 0 || elf_getshdrstrndx(elf, &names) != 0 ||
        self->section_count < 2)
        return fail(error, "the code object is corrupt or has no section headers");
    self->sections = ARENA_ZEROED(&self->image->memory, section, self->section_count);
    for (size_t i = 1; i < self->section_count; i++) {
        section *next = &self->sections[i];
        next->handle = elf_getscn(elf, i);
        gelf_getshdr(next->handle, &next->header);
        next->name = elf_strptr(elf, names, next->header.sh_name);
        if (!next->name)
            return fail(error, "the code object is corrupt: a section has no name");
        next->memory_size = next->header.sh_size;
        if (next->header.sh_type == SHT_NOBITS)
            next->header.sh_size = 0;
        if (next->header.sh_type == SHT_SYMTAB_SHNDX && next->header.sh_link < self->section_count)
            self->sections[next->header.sh_link].symbol_sections = elf_getdata(next->handle, NULL);
    }
    return true;
}

typedef enum { CODE, CONSTANTS, VARIABLES, NOT_LOADED } section_rank;

static section_rank rank_of(const section *candidate)
{
    uint64_t flags = candidate->header.sh_flags;
    if (is_code(candidate))
        return CODE;
    if (!(flags & SHF_ALLOC))
        return NOT_LOADED;
    return flags & SHF_WRITE ? VARIABLES : CONSTANTS;
}

/* Code comes first, so that it is one span; so is what can be written. */
static void assign_addresses(loader *self)
{
    uint64_t address = FIRST_ADDRESS;
    for (section_rank rank = CODE; rank < NOT_LOADED; rank++) {
        for (section *next = self->sections + 1; next < self->sections + self->section_count;
             next++) {
            if (rank_of(next) == rank) {
                next->header.sh_addr = address;
                address = (address + next->memory_size + SECTION_ALIGNMENT) &
                          ~(uint64_t)(SECTION_ALIGNMENT - 1);
            }
        }
    }
    self->table_address = address;
}

/* home is NULL for a symbol that lies in no section. */
static bool read_symbol(const loader *self, const section *table, int index, GElf_Sym *symbol,
                        const section **home)
{
    size_t number = 0;
    elf_symbols symbols = {.symbols = elf_getdata(table->handle, NULL),
                           .sections = table->symbol_sections};
    bool is_read = elf_symbols_get(symbols, index, symbol, &number);
    *home = number && number < self->section_count ? &self->sections[number] : NULL;
    return is_read;
}

static uint64_t address_of(const loader *self, const GElf_Sym *symbol, const section *home)
{
    if (symbol->st_shndx == SHN_UNDEF)
        return IR_EXTERNAL_ADDRESS;
    return symbol->st_value + (self->relocatable && home ? home->header.sh_addr : 0);
}

/* The two halves of a reference get an entry each, and the first is the one that is used. */
static uint64_t add_table_entry(loader *self, uint64_t value)
{
    arena *memory = &self->image->memory;
    *LIST_ADD(memory, self->image->segments) =
        (image_segment){.address = self->table_address,
                        .size = sizeof value,
                        .bytes = arena_copy(memory, &value, sizeof value)};
    self->table_address += sizeof value;
    return self->table_address - sizeof value;
}

/* A type that the ABI does not have gives zeros. */
static relocation_type type_of(const loader *self, uint64_t info)
{
    uint64_t number = GELF_R_TYPE(info);
    return number < self->abi->relocation_count ? self->abi->relocations[number]
                                                : (relocation_type){0};
}

static bool relocate_one(loader *self, const section *target, const GElf_Rela *entry,
                         uint64_t symbol, image_relocation wanted)
{
    relocation_type type = type_of(self, entry->r_info);
    if (!type.size || (wanted == IMAGE_RELOCATE_BRANCHES && !type.is_branch && is_code(target)))
        return true;
    if (!range_fits(entry->r_offset, type.size, target->header.sh_size))
        return false;

    if (type.uses_table)
        symbol = add_table_entry(self, symbol);
    uint64_t value = symbol + (uint64_t)entry->r_addend;
    if (type.is_relative)
        value -= target->header.sh_addr + entry->r_offset + (type.is_branch ? 4 : 0);
    value = GUINT64_TO_LE(value >> type.shift);
    memcpy(self->bytes + target->header.sh_offset + entry->r_offset, &value, type.size);
    return true;
}

static bool read_relocation(const loader *self, const section *table, Elf_Data *data, int index,
                            GElf_Rela *entry)
{
    GElf_Rel plain;
    if (table->header.sh_type == SHT_RELA)
        return gelf_getrela(data, index, entry);
    if (!gelf_getrel(data, index, &plain))
        return false;
    /* Without an addend of its own, it is what the place holds. */
    const GElf_Shdr *target = &self->sections[table->header.sh_info].header;
    bool has_addend =
        range_fits(plain.r_offset, 4, target->sh_size) && !type_of(self, plain.r_info).is_branch;
    int32_t addend =
        has_addend ? (int32_t)read_u32(self->bytes + target->sh_offset + plain.r_offset) : 0;
    *entry = (GElf_Rela){.r_offset = plain.r_offset, .r_info = plain.r_info, .r_addend = addend};
    return true;
}

static bool relocate(loader *self, const section *table, image_relocation wanted)
{
    const GElf_Shdr *header = &table->header;
    if (header->sh_info >= self->section_count || header->sh_link >= self->section_count)
        return false;
    const section *target = &self->sections[header->sh_info];
    Elf_Data *entries = elf_getdata(table->handle, NULL);
    GElf_Rela entry;
    /* Offsets into compressed debug data mean nothing here, so its lines are lost. */
    if (target->header.sh_flags & SHF_COMPRESSED)
        return true;
    if (target->header.sh_type == SHT_STRTAB)
        return false;

    for (int i = 0; entries && read_relocation(self, table, entries, i, &entry); i++) {
        GElf_Sym symbol;
        const section *home;
        if (GELF_R_SYM(entry.r_info) > INT_MAX ||
            !read_symbol(self, &self->sections[header->sh_link], (int)GELF_R_SYM(entry.r_info),
                         &symbol, &home) ||
            !relocate_one(self, target, &entry, address_of(self, &symbol, home), wanted))
            return false;

        uint64_t type = GELF_R_TYPE(entry.r_info);
        const char *name = elf_strptr(
            self->image->elf, self->sections[header->sh_link].header.sh_link, symbol.st_name);
        if (target->header.sh_flags & SHF_ALLOC)
            *LIST_ADD(&self->image->memory, self->image->references) = (image_reference){
                .address = (uint32_t)(target->header.sh_addr + entry.r_offset),
                .type = (uint32_t)type,
                .target = address_of(self, &symbol, home),
                .symbol =
                    name && *name && GELF_ST_TYPE(symbol.st_info) != STT_SECTION ? name : NULL,
                .addend = entry.r_addend};
        if (symbol.st_shndx == SHN_UNDEF && name && *name && is_code(target) &&
            type_of(self, entry.r_info).is_plain)
            *LIST_ADD(&self->image->memory, self->image->unresolved) = (image_unresolved){
                .symbol = name, .address = (uint32_t)(target->header.sh_addr + entry.r_offset)};
    }
    return entries != NULL;
}

static bool gather_code(loader *self, GError **error)
{
    image *out = self->image;
    uint64_t low = UINT64_MAX, high = 0, total = 0;
    for (size_t i = 1; i < self->section_count; i++) {
        const GElf_Shdr *header = &self->sections[i].header;
        if (!is_code(&self->sections[i]))
            continue;
        if (!range_fits(header->sh_addr, header->sh_size, IR_EXTERNAL_ADDRESS / 2) ||
            header->sh_addr % 4)
            return fail(error, "the code object is corrupt: its code has an impossible address");
        low = MIN(low, header->sh_addr);
        high = MAX(high, header->sh_addr + header->sh_size);
        total += header->sh_size + SECTION_ALIGNMENT;
        *LIST_ADD(&out->memory, out->code_sections) =
            (image_section){.name = self->sections[i].name,
                            .address = (uint32_t)header->sh_addr,
                            .size = (uint32_t)header->sh_size};
        out->code = (ir_code){.bytes = self->bytes + header->sh_offset,
                              .address = (uint32_t)low,
                              .size = (uint32_t)(high - low)};
    }

    if (out->code_sections.count < 2)
        return true;
    if (high - low > total + MOST_CODE_PADDING)
        return fail(error, "the code object is corrupt: its code sections are far apart");
    uint8_t *joined = arena_zeroed(&out->memory, high - low);
    for (size_t i = 1; i < self->section_count; i++) {
        const GElf_Shdr *header = &self->sections[i].header;
        if (is_code(&self->sections[i]))
            memcpy(joined + (header->sh_addr - low), self->bytes + header->sh_offset,
                   header->sh_size);
    }
    out->code.bytes = joined;
    return true;
}

static int compare_symbols(const void *left, const void *right)
{
    const image_symbol *a = left, *b = right;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return a->type != b->type ? b->type - a->type : strcmp(a->name, b->name);
}

static bool read_symbols(loader *self, const section *table, GError **error)
{
    image *out = self->image;
    GElf_Sym symbol;
    const section *home;
    if (!elf_getdata(table->handle, NULL))
        return fail(error, "the code object's symbol table is corrupt");
    for (int i = 1; read_symbol(self, table, i, &symbol, &home); i++) {
        const char *name = elf_strptr(out->elf, table->header.sh_link, symbol.st_name);
        if (!name)
            return fail(error, "the code object's symbol table is corrupt");
        out->made_by_compiler |= g_strv_contains(self->abi->compiler_marks, name);
        if (!home || !*name || GELF_ST_TYPE(symbol.st_info) == STT_SECTION)
            continue;

        uint64_t address = address_of(self, &symbol, home), offset = address - home->header.sh_addr;
        bool inside = offset < home->header.sh_size;
        bool fits = range_fits(offset, symbol.st_size, home->memory_size);
        const uint8_t *bytes = inside ? self->bytes + home->header.sh_offset + offset : NULL;
        size_t available = inside ? home->header.sh_size - offset : 0;
        *LIST_ADD(&out->memory, out->symbols) = (image_symbol){
            .name = name,
            .address = (uint32_t)address,
            .size = fits ? (uint32_t)symbol.st_size : 0,
            .type = GELF_ST_TYPE(symbol.st_info),
            .in_code = inside && is_code(home) && address % 4 == 0,
            .bytes = bytes,
            .available = available,
            .binding = GELF_ST_BIND(symbol.st_info),
            .visibility = GELF_ST_VISIBILITY(symbol.st_other),
        };
    }

    if (out->symbols.count)
        qsort(out->symbols.items, out->symbols.count, sizeof(image_symbol), compare_symbols);
    return true;
}

static bool read_notes(image *out, const section *notes, GError **error)
{
    Elf_Data *data = elf_getdata(notes->handle, NULL);
    GElf_Nhdr header;
    size_t offset = 0, owner, payload;
    while (data && offset < data->d_size &&
           (offset = gelf_getnote(data, offset, &header, &owner, &payload))) {
        const char *bytes = data->d_buf;
        *LIST_ADD(&out->memory, out->notes) =
            (image_note){.owner = arena_slice(&out->memory, bytes + owner, header.n_namesz),
                         .type = header.n_type,
                         .bytes = (const uint8_t *)bytes + payload,
                         .size = header.n_descsz};
    }
    return offset || !notes->header.sh_size || fail(error, "the code object's notes are corrupt");
}

static void read_compilers_mark(const loader *self, const section *candidate)
{
    static const char mark[] = "clang version";
    image *out = self->image;
    out->made_by_compiler |= g_strv_contains(self->abi->compiler_marks, candidate->name);
    if (strcmp(candidate->name, ".comment") != 0)
        return;

    const char *text = (const char *)self->bytes + candidate->header.sh_offset;
    const char *found = memmem(text, candidate->header.sh_size, mark, strlen(mark));
    if (!found)
        return;
    char number[8] = {0};
    size_t start = (size_t)(found - text) + strlen(mark);
    memcpy(number, text + start, MIN(candidate->header.sh_size - start, sizeof number - 1));
    out->made_by_compiler = true;
    out->clang_version = (unsigned)strtoul(number, NULL, 10);
}

static bool read_contents(loader *self, image_relocation relocation, GError **error)
{
    const section *symbols = NULL;
    for (size_t i = 1; i < self->section_count; i++) {
        const section *next = &self->sections[i];
        uint32_t type = next->header.sh_type;
        if (type == SHT_SYMTAB || (type == SHT_DYNSYM && !symbols))
            symbols = next;
        if ((type == SHT_RELA || type == SHT_REL) && self->relocatable &&
            !relocate(self, next, relocation))
            return fail(error, "the code object's relocations are corrupt");

        const uint8_t *bytes = type == SHT_NOBITS ? NULL : self->bytes + next->header.sh_offset;
        if (next->header.sh_flags & SHF_ALLOC || is_code(next))
            *LIST_ADD(&self->image->memory, self->image->segments) =
                (image_segment){.address = next->header.sh_addr,
                                .size = next->memory_size,
                                .bytes = bytes,
                                .is_writable = next->header.sh_flags & SHF_WRITE};
        if (next->header.sh_flags & SHF_ALLOC)
            *LIST_ADD(&self->image->memory, self->image->sections) =
                (image_section){.name = next->name,
                                .address = (uint32_t)next->header.sh_addr,
                                .size = (uint32_t)next->memory_size,
                                .type = type,
                                .flags = next->header.sh_flags,
                                .alignment = next->header.sh_addralign,
                                .file_offset = next->header.sh_offset,
                                .bytes = bytes};

        if (type == SHT_NOTE && !read_notes(self->image, next, error))
            return false;
        if (type != SHT_NOBITS)
            read_compilers_mark(self, next);
    }
    return gather_code(self, error) && (!symbols || read_symbols(self, symbols, error));
}

bool image_open(image *self, const image_abi *abi, const uint8_t *bytes, size_t size,
                image_relocation relocation, GError **error)
{
    *self = (image){0};
    if (size < sizeof(Elf64_Ehdr))
        return fail(error, "the code object is truncated");
    if (size > MIB(LIMIT_CODE_OBJECT_MIB))
        return fail(error, "a code object is limited to %d MiB", LIMIT_CODE_OBJECT_MIB);
    loader load = {.image = self,
                   .abi = abi,
                   .relocatable = read_u16(bytes + offsetof(Elf64_Ehdr, e_type)) == ET_REL};
    bool aligned = (uintptr_t)bytes % sizeof(uint64_t) == 0;
    load.bytes =
        load.relocatable || !aligned ? arena_copy(&self->memory, bytes, size) : (uint8_t *)bytes;
    self->flags = read_u32(bytes + offsetof(Elf64_Ehdr, e_flags));
    self->abi_version = bytes[EI_ABIVERSION];
    self->elf = open_elf(load.bytes, size, error);
    if (!self->elf || !read_sections(&load, error))
        return false;
    if (load.relocatable)
        assign_addresses(&load);
    return read_contents(&load, relocation, error);
}

Elf *image_lock_elf(const image *self)
{
    g_bit_lock((int *)&self->elf_lock, 0);
    return self->elf;
}

void image_unlock_elf(const image *self)
{
    g_bit_unlock((int *)&self->elf_lock, 0);
}

void image_close(image *self)
{
    elf_end(self->elf);
    arena_free(&self->memory);
}
