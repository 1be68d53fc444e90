#include "isa/amdgpu/source/linker.h"

#include "base/error.h"
#include "base/tool.h"
#include "isa/amdgpu/source/newer.h"

#include <gelf.h>

enum { PAGE = 0x1000 };

/* The sections lie past all that the linker adds, which the object's size bounds. */
static void add_addresses(GPtrArray *command, Elf *elf, size_t size)
{
    uint64_t base = (2 * size / PAGE + 2) * PAGE;
    GElf_Shdr table;
    GElf_Sym symbol;
    for (Elf_Scn *next = NULL; (next = elf_nextscn(elf, next)) && gelf_getshdr(next, &table);) {
        Elf_Data *data = table.sh_type == SHT_SYMTAB ? elf_getdata(next, NULL) : NULL;
        for (int i = 1; data && gelf_getsym(data, i, &symbol); i++) {
            const char *name = elf_strptr(elf, table.sh_link, symbol.st_name);
            if (name && symbol.st_shndx == SHN_ABS && g_str_has_prefix(name, LINKER_ADDRESS_PREFIX))
                g_ptr_array_add(command,
                                g_strdup_printf("--section-start=%s=%#" G_GINT64_MODIFIER "x",
                                                name + strlen(LINKER_ADDRESS_PREFIX),
                                                base + symbol.st_value));
        }
    }
}

static GBytes *link_with(char *program, const image *opened, const uint8_t *bytes, size_t size,
                         GError **error)
{
    g_autoptr(GPtrArray) command = g_ptr_array_new_with_free_func(g_free);
    /* With dependent libraries, the source could have the linker read and quote any file. */
    const char *const words[] = {program,       "-shared",   "--strip-debug",
                                 "--threads=1", "-znorelro", "--no-dependent-libraries",
                                 TOOL_INPUT,    "-o",        "-"};
    g_auto(tool_result) result = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        g_ptr_array_add(command, g_strdup(words[i]));
    add_addresses(command, opened->elf, size);
    if (!tool_run(command, LIMIT_LLVM_SECONDS, bytes, size, &result, error))
        return NULL;
    if (result.succeeded)
        return g_bytes_new_take(g_steal_pointer(&result.output), result.size);
    (void)fail(error, "%.*s%s", (int)strcspn(result.messages, "\n"), result.messages,
               strstr(result.messages, "overlaps")
                   ? "; remove the lines that set " LINKER_ADDRESS_PREFIX
                   : "");
    return NULL;
}

GBytes *linker_run(const image *opened, const uint8_t *bytes, size_t size, const trace *origins,
                   GError **error)
{
    g_autofree char *program = tool_find_llvm("ld.lld");
    g_autofree uint8_t *restored = g_memdup2(bytes, size);
    for (size_t i = 0; i < opened->sections.count; i++) {
        const image_section *section = &opened->sections.items[i];
        if (section->flags & SHF_EXECINSTR && section->bytes)
            newer_restore(origins, &(image){.code = {.bytes = restored + section->file_offset,
                                                     .address = section->address,
                                                     .size = section->size}});
    }
    if (!program) {
        (void)fail(error, "a code object needs ld.lld, on the PATH or in ROCm's folder; install it "
                          "with: apt install lld-22");
        return NULL;
    }
    return link_with(program, opened, restored, size, error);
}
