#include "inline/helpers.h"

#include "inline/function.h"

static const asm_code *followed_in(const asm_checker *checker, const asm_function *function,
                                   const asm_dialect *dialect)
{
    const asm_code *code = asm_helper_in(checker, function, dialect);
    return code && dialect->helpers->is_followed(code) ? code : NULL;
}

void asm_find_helpers(const asm_checker *checker, const asm_dialect *dialect, asm_helpers *found)
{
    const asm_file *file = checker->file;
    g_autoptr(GHashTable) names = cxx_table_by_name(NULL);
    for (size_t i = 0; i < found->count; i++)
        g_hash_table_add(names, (void *)found->items[i].name);
    for (int wants_helpers = 1; wants_helpers >= 0; wants_helpers--) {
        for (size_t i = 0; i < file->functions.count; i++) {
            const asm_function *function = file->functions.items[i];
            if (!function->name || !function->end)
                continue;
            asm_helper helper = {.name = &file->tokens.items[function->name],
                                 .code = followed_in(checker, function, dialect)};
            if (wants_helpers ? !helper.code
                              : helper.code || !g_hash_table_contains(names, helper.name))
                continue;
            g_hash_table_add(names, (void *)helper.name);
            *LIST_ADD(file->memory, *found) = helper;
        }
    }
}

asm_helper_header asm_helper_header_of(const asm_checker *checker, const asm_dialect *dialect,
                                       const cxx_tree *tree)
{
    asm_helper_header header = {.is_included_by =
                                    ARENA_ZEROED(checker->file->memory, bool, tree->sources.count)};
    asm_find_helpers(checker, dialect, &header.helpers);
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    g_ptr_array_add(open, (void *)checker->file->source);
    for (guint i = 0; header.helpers.count && i < open->len; i++) {
        const cxx_source *source = open->pdata[i];
        for (size_t n = 0; n < source->includers.count; n++) {
            const cxx_source *includer = source->includers.items[n].source;
            if (!header.is_included_by[includer->index])
                g_ptr_array_add(open, (void *)includer);
            header.is_included_by[includer->index] = true;
        }
    }
    return header;
}
