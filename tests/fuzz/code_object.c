#include "fuzz.h"

#include <elf.h>

/* seeds.py writes the same layout. */
typedef struct {
    uint8_t machine, features; /* e_flags */
    uint8_t kind;              /* of the bits below */
    uint8_t lds_kib;
    uint32_t settings[4]; /* the descriptor from COMPUTE_PGM_RSRC3 on */
} head;

enum { IS_FUNCTION = 1, IS_FRAGMENT = 2, IS_COMPILED = 4 };
enum { TEXT = 1, RODATA, SYMBOLS, STRINGS, MARK, SECTION_COUNT };

#define NAMES "\0.text\0.rodata\0.symtab\0.strtab\0.AMDGPU.csdata\0k\0k.kd"

typedef struct {
    Elf64_Ehdr header;
    Elf64_Shdr sections[SECTION_COUNT];
    Elf64_Sym symbols[3];
    char names[sizeof NAMES];
    _Alignas(64) uint32_t descriptor[16];
    _Alignas(256) uint8_t code[];
} object;

static uint32_t name_of(const char *name)
{
    static const char names[] = NAMES;
    return (uint32_t)((const char *)memmem(names, sizeof names, name, strlen(name) + 1) - names);
}

GBytes *fuzz_code_object(const uint8_t *bytes, size_t size)
{
    enum { CODE = offsetof(object, code), DESCRIPTOR = offsetof(object, descriptor) };
    head given = {0};
    size_t skipped = MIN(size, sizeof given), code_size = size - skipped;
    memcpy(&given, bytes, skipped);
    size_t symbol_count = given.kind & IS_FRAGMENT ? 1 : given.kind & IS_FUNCTION ? 2 : 3;
    object file = {
        {{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT, 64, 3},
         ET_DYN,
         EM_AMDGPU,
         EV_CURRENT,
         .e_shoff = offsetof(object, sections),
         .e_flags = given.machine | given.features << 8,
         .e_ehsize = sizeof(Elf64_Ehdr),
         .e_shentsize = sizeof(Elf64_Shdr),
         .e_shnum = given.kind & IS_COMPILED ? SECTION_COUNT : MARK,
         .e_shstrndx = STRINGS},
        {[TEXT] = {name_of(".text"), SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, CODE, CODE,
                   code_size},
         [RODATA] = {name_of(".rodata"), SHT_PROGBITS, SHF_ALLOC, DESCRIPTOR, DESCRIPTOR,
                     sizeof file.descriptor},
         [SYMBOLS] = {name_of(".symtab"), SHT_SYMTAB, .sh_offset = offsetof(object, symbols),
                      symbol_count * sizeof(Elf64_Sym), STRINGS},
         [STRINGS] = {name_of(".strtab"), SHT_STRTAB, .sh_offset = offsetof(object, names),
                      sizeof NAMES},
         [MARK] = {name_of(".AMDGPU.csdata"), SHT_PROGBITS}},
        {{0},
         {name_of("k"), STT_FUNC, 0, TEXT, CODE, code_size},
         {name_of("k.kd"), STT_OBJECT, 0, RODATA, DESCRIPTOR, sizeof file.descriptor}},
        NAMES,
        /* The sizes of LDS, scratch and arguments, and the way to the code. */
        {given.lds_kib * 1024, 256, 24, 0, CODE - DESCRIPTOR}};
    memcpy(&file.descriptor[11], given.settings, sizeof given.settings);
    uint8_t *whole = memcpy(g_malloc(CODE + code_size), &file, CODE);
    memcpy(whole + CODE, bytes + skipped, code_size);
    return g_bytes_new_take(whole, CODE + code_size);
}
