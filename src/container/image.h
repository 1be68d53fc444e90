/* One GPU ELF file as it would be in memory: its code, symbols and notes. */
#pragma once

#include "base/arena.h"
#include "ir/function.h"

#include <gelf.h>
#include <glib.h>

typedef struct {
    const char *name;
    uint32_t address, size;
    uint8_t type;
    bool in_code;
    const uint8_t *bytes; /* at its address, or NULL */
    size_t available;     /* from there to the end of its section */
    uint8_t binding, visibility;
} image_symbol;

typedef struct {
    const char *name;
    uint32_t address, size;
    uint32_t type;
    uint64_t flags, alignment, file_offset;
    const uint8_t *bytes; /* NULL for zeros */
} image_section;

/* A place that the linker or the loader fills in. */
typedef struct {
    uint32_t address, type;
    uint64_t target;    /* the symbol's address */
    const char *symbol; /* NULL for a section, or a plain address */
    int64_t addend;
} image_reference;

/* Something that takes up memory when the code runs. */
typedef struct {
    uint64_t address, size;
    const uint8_t *bytes; /* NULL for zeros */
    bool is_writable;
} image_segment;

typedef struct {
    const char *owner;
    uint32_t type;
    const uint8_t *bytes;
    size_t size;
} image_note;

/* A place in the code that uses an undefined symbol as a plain number. */
typedef struct {
    const char *symbol;
    uint32_t address;
} image_unresolved;

typedef struct {
    arena memory;
    Elf *elf;
    int elf_lock;
    uint32_t flags;
    uint8_t abi_version;
    ir_code code; /* every executable section, each at its address */
    LIST(image_section) code_sections;
    LIST(image_section) sections;     /* all that are loaded */
    LIST(image_reference) references; /* of a relocatable file, in what is loaded */
    LIST(image_segment) segments;
    LIST(image_symbol) symbols; /* by address */
    LIST(image_note) notes;
    LIST(image_unresolved) unresolved;
    bool made_by_compiler;
    unsigned clang_version; /* the major one, or 0 if the file does not say */
} image;

typedef enum {
    IMAGE_RELOCATE_ALL,
    IMAGE_RELOCATE_BRANCHES, /* so that literals stay as the file has them */
} image_relocation;

/* How one type of relocation fills in its place. */
typedef struct {
    uint8_t size, shift; /* the place takes size bytes of the value, from bit shift on */
    bool is_relative;    /* to the place */
    bool is_branch;      /* relative to the word after the place, which holds no addend */
    bool uses_table;     /* it refers to the symbol's entry in the global offset table */
    bool is_plain;       /* the assembler gives it to any name that stands for a number */
} relocation_type;

/* What an instruction set adds to ELF. */
typedef struct {
    const relocation_type *relocations; /* by the number of the type */
    size_t relocation_count;
    const char *const *compiler_marks; /* names of sections and symbols; ends with NULL */
} image_abi;

bool is_elf(const uint8_t *bytes, size_t size);

/* The e_machine of an ELF file, or 0 for anything else. */
unsigned elf_machine_of(const uint8_t *bytes, size_t size);

/* Opens any ELF file, and fails if its section headers do not all lie in it. */
Elf *open_elf(const uint8_t *bytes, size_t size, GError **error);

/* A symbol table. Past 65,279 sections, a second table holds the section of each symbol. */
typedef struct {
    Elf_Data *symbols, *sections;
} elf_symbols;

elf_symbols elf_symbols_open(Elf *elf, Elf_Scn *table);

/* home is 0 for a symbol that lies in no section. */
bool elf_symbols_get(elf_symbols table, int index, GElf_Sym *symbol, size_t *home);

/* The sections of a relocatable file are given addresses. The bytes must outlive the image. */
bool image_open(image *self, const image_abi *abi, const uint8_t *bytes, size_t size,
                image_relocation relocation, GError **error);

/* libelf reads sections when they are first asked for, so threads take turns with an image's. */
Elf *image_lock_elf(const image *self);
void image_unlock_elf(const image *self);

/* Also after a failed image_open. */
void image_close(image *self);
