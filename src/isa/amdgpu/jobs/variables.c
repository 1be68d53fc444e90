#include "isa/amdgpu/jobs/variables.h"

#include "base/bits.h"
#include "base/demangle.h"

/* A longer stretch of a section with no symbol may be data that has no name. */
enum { MOST_PADDING = 16 };

/* Kernel descriptors, and the mark that clang gives each unit of HIP, are objects too. */
bool amd_is_variable(const image_symbol *symbol)
{
    return symbol->type == STT_OBJECT && !symbol->in_code &&
           !g_str_has_suffix(symbol->name, ".kd") && !g_str_has_prefix(symbol->name, "__hip_cuid_");
}

/* A compiler names each variable that can be written, but strip removes the static ones' names. */
static bool names_all_variables(const image *object)
{
    bool has_local_symbols = object->references.count;
    for (size_t i = 0; i < object->symbols.count; i++)
        has_local_symbols |= object->symbols.items[i].binding == STB_LOCAL;
    return object->made_by_compiler && has_local_symbols;
}

/* Of the gap from the end of one variable to the start of the next. Constants may have no names. */
static bool is_padding(const image *object, uint64_t start, uint64_t end)
{
    for (size_t i = 0; i < object->segments.count; i++) {
        const image_segment *segment = &object->segments.items[i];
        uint64_t segment_end = segment->address + segment->size;
        uint64_t first = MAX(start, segment->address), last = MIN(end, segment_end);
        bool has_variable = segment->address < start || segment_end > end;
        if (first < last && (!segment->is_writable || !has_variable || last - first > MOST_PADDING))
            return false;
    }
    return start < end;
}

void amd_bound_variables(const image *object, run_region *region, arena *memory)
{
    LIST(run_variable) found = {0};
    for (size_t i = 0; i < object->symbols.count; i++) {
        const image_symbol *symbol = &object->symbols.items[i];
        if (!amd_is_variable(symbol) || !symbol->size ||
            !range_fits(symbol->address, symbol->size, region->size))
            continue;
        uint32_t end = symbol->address + symbol->size;
        run_variable *last = found.count ? &found.items[found.count - 1] : NULL;
        if (last && symbol->address < last->end)
            last->end = MAX(last->end, end); /* an alias */
        else
            *LIST_ADD(memory, found) =
                (run_variable){.symbol = symbol->name, .start = symbol->address, .end = end};
    }

    bool knows_gaps = names_all_variables(object);
    for (size_t i = 0; knows_gaps && i < found.count; i++) {
        uint64_t next = i + 1 < found.count ? found.items[i + 1].start : region->size;
        found.items[i].is_padded_after = is_padding(object, found.items[i].end, next);
    }
    region->variables = found.items;
    region->variable_count = found.count;
}

static void add_name(GPtrArray *names, const char *name)
{
    if (name && *name && !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
        g_ptr_array_add(names, (void *)name);
}

enum { MOST_NAMED = 4 };

static void add_all_undefined(GPtrArray *names, const image *object)
{
    Elf *elf = image_lock_elf(object);
    GElf_Shdr header;
    GElf_Sym symbol;
    for (Elf_Scn *next = NULL; (next = elf_nextscn(elf, next)) && gelf_getshdr(next, &header);) {
        bool has_symbols = header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM;
        Elf_Data *data = has_symbols ? elf_getdata(next, NULL) : NULL;
        for (int i = 1; data && names->len <= MOST_NAMED && gelf_getsym(data, i, &symbol); i++)
            if (symbol.st_shndx == SHN_UNDEF)
                add_name(names, elf_strptr(elf, header.sh_link, symbol.st_name));
    }
    image_unlock_elf(object);
}

/* All undefined symbols have one address, so only a relocation in the routine narrows them down. */
const char *amd_describe_undefined(const image *object, const amd_routine *routine, arena *memory)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < object->references.count && names->len <= MOST_NAMED; i++) {
        const image_reference *use = &object->references.items[i];
        bool is_in_routine = use->address >= routine->address && use->address < routine->end;
        if (use->target == IR_EXTERNAL_ADDRESS && is_in_routine)
            add_name(names, use->symbol);
    }
    if (!names->len)
        add_all_undefined(names, object);
    if (!names->len)
        return NULL;

    g_autoptr(GString) listed = g_string_new(NULL);
    for (guint i = 0; i < MIN(names->len, MOST_NAMED); i++)
        g_string_append_printf(listed, "%s%s", i ? " or " : "", demangle(memory, names->pdata[i]));
    return arena_printf(memory,
                        "this uses %s%s, which its file does not define; AMD files are not linked "
                        "here, so link them into one code object first",
                        listed->str, names->len > MOST_NAMED ? " or another symbol" : "");
}
