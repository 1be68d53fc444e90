/* Finds the functions whose address a program takes, and parses only bodies that seem to take one.
 */
#include "isa/nvidia/ptx/program.h"

typedef struct {
    const ptx_program *program;
    GHashTable *seen;
    GPtrArray *found;
    GString *word;
} search;

static void note_names(search *self, const ptx_module *module, const ptx_operand *operand)
{
    for (uint32_t i = 0; i < operand->count; i++)
        note_names(self, module, &operand->parts[i]);
    const ptx_function *declared =
        operand->kind == PTX_NAME ? g_hash_table_lookup(module->functions_by_name, operand->name)
                                  : NULL;
    const ptx_function *function =
        declared ? ptx_function_definition(self->program, declared) : NULL;
    if (function && ptx_entry_of(self->program, function) &&
        g_hash_table_add(self->seen, (void *)function))
        g_ptr_array_add(self->found, (void *)function);
}

/* Code takes an address with mov, so the function's name is the last word of a statement. */
static bool may_take_address(search *self, const ptx_function *function)
{
    const char *first = function->module->text + function->span.start,
               *last = function->module->text + function->span.end;
    for (const char *at = first; (at = memchr(at, ';', (size_t)(last - at))); at++) {
        const char *end = at;
        while (end > first && (end[-1] == ' ' || end[-1] == '\t'))
            end--;
        const char *start = end;
        while (start > first && (g_ascii_isalnum(start[-1]) || strchr("_$%", start[-1])))
            start--;
        bool may_follow_comment = start == end && end > first && strchr("/\n", end[-1]);
        g_string_append_len(g_string_truncate(self->word, 0), start, end - start);
        if (may_follow_comment ||
            g_hash_table_contains(function->module->functions_by_name, self->word->str))
            return true;
    }
    return false;
}

static void search_function(search *self, const ptx_function *function)
{
    if (ptx_function_definition(self->program, function) != function ||
        !may_take_address(self, function) || ptx_function_parse(function).message)
        return;
    for (const ptx_statement *at = function->body; at < function->end; at++)
        if (at->kind == PTX_INSTRUCTION && at->operands.count &&
            !(at->opcode.effects & EFFECT_CALLS))
            note_names(self, function->module, &at->operands.items[at->operands.count - 1]);
}

static GPtrArray *search_program(const ptx_program *program)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) word = g_string_new(NULL);
    search self = {.program = program, .seen = seen, .found = g_ptr_array_new(), .word = word};
    for (size_t i = 0; i < program->image.variables.count; i++) {
        const ptx_placed *placed = program->image.variables.items[i];
        if (placed->variable->initial)
            note_names(&self, placed->module, placed->variable->initial);
    }
    for (size_t unit = 0; unit < program->unit_count; unit++) {
        const ptx_module *module = program->units[unit].module;
        for (size_t i = 0; i < module->functions.count; i++)
            search_function(&self, module->functions.items[i]);
    }
    return self.found;
}

const GPtrArray *ptx_pointed_functions(const ptx_program *self)
{
    GPtrArray **known = (GPtrArray **)&self->pointed_functions;
    if (g_once_init_enter(known))
        g_once_init_leave(known, search_program(self));
    return *known;
}
