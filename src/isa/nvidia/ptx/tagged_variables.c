/*
 * The variables that a kernel's addresses may be derived from.
 *
 * nvcc and clang merge a function's local variables into one array, the depot, whose address is in
 * %SP and %SPL. They take the address of each object in it by add.u64 %rd, %SP, N, and never fold
 * an index into that N. So each N starts an object, which ends at the next N or before.
 */
#include "isa/nvidia/ptx/provenance.h"

#include "emu/memory/access.h"
#include "isa/nvidia/ptx/debug_names.h"

typedef struct {
    ptx_code *code;
    GHashTable *tags;          /* by ptx_variable */
    uint32_t dynamic_tag;      /* all names of dynamic shared memory have the same */
    const ptx_variable *depot; /* of the routine in hand, or NULL */
    uint32_t depot_start;
} lister;

static uint32_t add_variable(ptx_code *code, run_variable variable)
{
    if (code->variables.count == RUN_MOST_TAGGED)
        return RUN_LOST_TAG;
    *LIST_ADD(&code->memory, code->variables) = variable;
    return run_tag_of_variable((uint32_t)code->variables.count - 1);
}

static bool is_depot(const ptx_variable *variable)
{
    return g_str_has_prefix(variable->name, "__local_depot");
}

static run_variable local_variable(const ptx_code *code, const ptx_routine *routine, uint32_t start,
                                   uint32_t end)
{
    return (run_variable){.function = routine->function->name,
                          .start = start,
                          .end = end,
                          .alignment = UINT32_MAX,
                          .is_local = true,
                          .is_of_callee = routine != code->routines.items[0]};
}

static uint32_t tag_local(lister *self, const ptx_insn *insn, const ptx_value *symbol)
{
    const ptx_variable *declared = symbol->variable;
    if (!symbol->count)
        return RUN_LOST_TAG;
    run_variable variable = local_variable(self->code, insn->routine, symbol->start_in_frame,
                                           symbol->start_in_frame + symbol->count);
    if (is_depot(declared)) {
        self->depot = declared;
        self->depot_start = variable.start;
        variable.is_whole_frame = true;
    } else {
        variable.symbol = declared->name;
        variable.alignment = ptx_alignment_of(declared);
    }
    return add_variable(self->code, variable);
}

static uint32_t tag_placed(lister *self, const ptx_placed *placed)
{
    const ptx_variable *declared = placed->variable;
    uint32_t size = ptx_size_of(declared), start = ptx_start_of(self->code, placed);
    run_variable variable = {.symbol = declared->name,
                             .start = start,
                             .end = size ? start + size : RUN_NO_END,
                             .alignment = ptx_alignment_of(declared),
                             .is_shared = declared->space == PTX_SHARED};
    if (size)
        return add_variable(self->code, variable);
    if (variable.is_shared && !self->dynamic_tag)
        self->dynamic_tag = add_variable(self->code, variable);
    return variable.is_shared ? self->dynamic_tag : RUN_LOST_TAG;
}

static void tag_symbols(lister *self, const ptx_insn *insn, ptx_value *value, bool is_address)
{
    for (uint32_t i = 0; value->kind == PTX_IS_ADDRESS && i < value->count; i++)
        tag_symbols(self, insn, &value->parts[i], true);
    if (value->kind != PTX_IS_SYMBOL)
        return;

    /* The limit of shared memory bounds a variable that is alone there. */
    bool is_alone = value->space == PTX_SHARED && !ptx_has_shared_neighbours(self->code);
    bool is_local = value->space == PTX_LOCAL && (value->role == PTX_NO_PARAMETER || !is_address);
    if (is_alone || (!is_local && !value->placed))
        return;

    const ptx_variable *declared = value->placed ? value->placed->variable : value->variable;
    value->tag = GPOINTER_TO_UINT(g_hash_table_lookup(self->tags, declared));
    if (value->tag)
        return;
    value->tag = value->placed ? tag_placed(self, value->placed) : tag_local(self, insn, value);
    g_hash_table_insert(self->tags, (void *)declared, GUINT_TO_POINTER(value->tag));
}

static bool is_stack_pointer(const ptx_value *value)
{
    return value->kind == PTX_IS_REGISTER &&
           (g_str_equal(value->written->name, "%SP") || g_str_equal(value->written->name, "%SPL"));
}

static bool takes_object_address(const ptx_insn *insn)
{
    return ptx_is(insn, "add") && insn->operand_count == 3 && insn->statement->opcode.type_count &&
           insn->statement->opcode.types[0]->class == PTX_UNSIGNED &&
           insn->operands[2].kind == PTX_IS_NUMBER && is_stack_pointer(&insn->operands[1]);
}

static bool accesses_depot_directly(const ptx_insn *insn)
{
    for (uint32_t i = 0; i < insn->operand_count; i++)
        if (insn->operands[i].kind == PTX_IS_ADDRESS && insn->operands[i].count &&
            is_stack_pointer(insn->operands[i].parts))
            return true;
    return false;
}

static int compare_offsets(const void *a, const void *b)
{
    uint32_t first = ((const ptx_local_name *)a)->offset,
             second = ((const ptx_local_name *)b)->offset;
    return (first > second) - (first < second);
}

/* Variables whose lives do not overlap may share a place. Either name may be NULL. */
static const char *add_name(const char *names, const char *name, arena *memory)
{
    if (!names || !name)
        return names ? names : name;
    g_auto(GStrv) known = g_strsplit(names, " or ", -1);
    return g_strv_contains((const char *const *)known, name)
               ? names
               : arena_printf(memory, "%s or %s", names, name);
}

static void split_depot(lister *self, ptx_routine *routine)
{
    ptx_code *code = self->code;
    uint32_t size = ptx_size_of(self->depot);
    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(ptx_local_name));
    bool may_hide_objects = false;
    for (uint32_t i = routine->first; i < routine->first + routine->count; i++) {
        const ptx_insn *insn = &code->insns.items[i];
        may_hide_objects |= accesses_depot_directly(insn);
        if (takes_object_address(insn) && insn->operands[2].value < size)
            g_array_append_vals(starts,
                                &(ptx_local_name){.offset = (uint32_t)insn->operands[2].value}, 1);
    }
    code->has_unbounded_arrays |= may_hide_objects;

    const GArray *named = ptx_names_in_depot(routine->function->module, self->depot->name);
    if (named)
        g_array_append_vals(starts, named->data, named->len);
    g_array_sort(starts, compare_offsets);

    routine->first_object = (uint32_t)code->variables.count;
    routine->depot_start = self->depot_start;
    const ptx_local_name *objects = (const ptx_local_name *)(void *)starts->data;
    for (guint i = 0, next = 0; i < starts->len && objects[i].offset < size; i = next) {
        const char *name = NULL;
        for (; next < starts->len && objects[next].offset == objects[i].offset; next++)
            name = add_name(name, objects[next].name, &code->memory);
        uint32_t end = next < starts->len ? MIN(objects[next].offset, size) : size;
        run_variable object = local_variable(code, routine, self->depot_start + objects[i].offset,
                                             self->depot_start + end);
        object.symbol = name;
        object.may_end_earlier = true;
        add_variable(code, object);
    }
    routine->object_count = (uint32_t)code->variables.count - routine->first_object;
}

void ptx_tag_variables(ptx_code *code)
{
    g_autoptr(GHashTable) tags = g_hash_table_new(NULL, NULL);
    lister self = {.code = code, .tags = tags};
    for (size_t r = 0; r < code->routines.count; r++) {
        ptx_routine *routine = code->routines.items[r];
        self.depot = NULL;
        for (uint32_t i = routine->first; i < routine->first + routine->count; i++) {
            const ptx_insn *insn = &code->insns.items[i];
            for (uint32_t n = 0; insn->kind == PTX_PLAIN && n < insn->operand_count; n++)
                tag_symbols(&self, insn, &insn->operands[n], false);
        }
        if (self.depot)
            split_depot(&self, routine);
    }
}

uint32_t ptx_tag_of_local_object(const ptx_code *code, const ptx_insn *insn)
{
    const ptx_routine *routine = insn->routine;
    if (!routine->object_count || !takes_object_address(insn))
        return 0;
    for (uint32_t i = routine->first_object; i < routine->first_object + routine->object_count; i++)
        if (code->variables.items[i].start == routine->depot_start + insn->operands[2].value)
            return run_tag_of_variable(i);
    return RUN_LOST_TAG;
}
