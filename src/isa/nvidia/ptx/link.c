/* Collects the instructions of a kernel and of each function that it can reach. */
#include "isa/nvidia/ptx/link.h"

#include "base/budgets.h"
#include "base/guest.h"
#include "isa/nvidia/ptx/lower.h"

enum { MOST_FRAME_BYTES = 1 << 19 };

void ptx_link_fail(ptx_linker *self, ptx_span at, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!self->error.message)
        self->error = (ptx_error){.message = arena_string(&self->code->memory, message),
                                  .offset = at.start,
                                  .module = self->routine->function->module};
}

void ptx_link_refuse(ptx_linker *self, ptx_error error)
{
    self->error = self->error.message ? self->error : error;
}

void ptx_link_undefined(ptx_linker *self, const ptx_module *user, ptx_span at, const char *name)
{
    ptx_code *code = self->code;
    const char *message = ptx_describe_undefined(code->program, user, name, &code->memory);
    ptx_link_refuse(
        self,
        (ptx_error){.message = message, .offset = at.start, .module = user, .is_of_link = true});
}

/* Tells whether the function is well formed. */
static bool parse(ptx_linker *self, const ptx_function *function)
{
    ptx_error error = ptx_function_try_parse(function);
    if (!error.message &&
        !guest_can_take(function->statement_count * BUDGET_LINKED_STATEMENT, NULL))
        error = (ptx_error){.message = "the linker was stopped", .module = function->module};
    ptx_link_refuse(self, error);
    return !error.message;
}

uint32_t ptx_place_parameter(uint64_t *end, uint32_t size, uint32_t alignment)
{
    uint64_t start = round_up(*end, alignment);
    *end = start + size;
    return (uint32_t)MIN(start, UINT32_MAX - 1);
}

/* Queues a function that has a body. Gives NULL if it is malformed, or is to be left out. */
static ptx_routine *routine_for(ptx_linker *self, const ptx_function *function)
{
    ptx_code *code = self->code;
    ptx_routine *routine = g_hash_table_lookup(self->routines, function);
    if (routine)
        return routine;
    if (self->mode == PTX_LINK_ALONE && code->routines.count) {
        *LIST_ADD(&code->memory, code->named) = function;
        return NULL;
    }
    if (!parse(self, function))
        return NULL;
    routine = ARENA_ARRAY(&code->memory, ptx_routine, 1);
    *routine = (ptx_routine){.function = function,
                             .base = ptx_unit_of(code->program, function->module)->base};
    *LIST_ADD(&code->memory, code->routines) = routine;
    g_hash_table_insert(self->routines, (void *)function, routine);
    return routine;
}

uint64_t ptx_link_pointer(ptx_linker *self, const ptx_function *declared)
{
    const ptx_function *function = ptx_function_definition(self->code->program, declared);
    uint32_t address = ptx_entry_of(self->code->program, function);
    if (address)
        *LIST_ADD(&self->code->memory, self->pointed_to) = function;
    return address;
}

/* Gives the callee's address, or 0 if it has no body. */
static uint64_t link_callee(ptx_linker *self, const ptx_function *declared, ptx_span use)
{
    ptx_code *code = self->code;
    const ptx_program *program = code->program;
    const ptx_function *callee = ptx_function_definition(program, declared);
    uint32_t address = ptx_entry_of(program, callee);
    /* A module on its own can run up to such a call. */
    if (!callee->has_body && ptx_links_to_run(self) && program->unit_count > 1 &&
        !ptx_is_system_call(callee->name))
        ptx_link_undefined(self, callee->module, use, callee->name);

    ptx_routine *routine = address ? routine_for(self, callee) : NULL;
    if (routine)
        *LIST_ADD(&code->memory, self->routine->callees) = routine;
    return address;
}

/* A caller widens what is narrower than a register. */
static uint32_t passed_size(const ptx_variable *parameter)
{
    return MAX(ptx_size_of(parameter), sizeof(uint32_t));
}

static bool fits_call(const ptx_statement *signature, const ptx_statement *head)
{
    bool fits = signature->variables.count == head->variables.count &&
                signature->result_count == head->result_count;
    for (size_t i = 0; fits && i < head->variables.count; i++)
        fits =
            passed_size(&signature->variables.items[i]) == passed_size(&head->variables.items[i]);
    return fits;
}

/*
 * An indirect call may reach what the kernel makes pointers to. In a run, pointers may also come
 * from an earlier launch, so it may reach any function of its prototype that the program points to.
 */
static void link_indirect_callees(ptx_linker *self, size_t *calls_done)
{
    if (!self->indirect_calls.count && self->mode != PTX_LINK_ALONE)
        return;
    for (; ptx_links_to_run(self) && *calls_done < self->indirect_calls.count; ++*calls_done) {
        const ptx_statement *signature = self->indirect_calls.items[*calls_done];
        const GPtrArray *candidates = ptx_pointed_functions(self->code->program);
        for (guint i = 0; i < candidates->len; i++) {
            const ptx_function *candidate = candidates->pdata[i];
            if (!g_hash_table_contains(self->routines, candidate) && parse(self, candidate) &&
                (!signature || fits_call(signature, candidate->head)))
                routine_for(self, candidate);
        }
    }
    for (size_t i = 0; i < self->pointed_to.count; i++)
        routine_for(self, self->pointed_to.items[i]);
    self->pointed_to.count = 0;
}

static ptx_insn *add_insn(ptx_linker *self, const ptx_statement *statement, ptx_insn_kind kind,
                          size_t operand_count)
{
    ptx_code *code = self->code;
    ptx_insn *insn = LIST_ADD(&code->memory, code->insns);
    *insn = (ptx_insn){.statement = statement,
                       .routine = self->routine,
                       .address = ptx_address_in(self->routine, statement) + (kind == PTX_RESUMES),
                       .kind = kind,
                       .operands = ARENA_ZEROED(&code->memory, ptx_value, operand_count),
                       .operand_count = (uint32_t)operand_count};
    g_hash_table_insert(code->by_address, GUINT_TO_POINTER(insn->address),
                        GSIZE_TO_POINTER(code->insns.count));
    if (statement->guard && kind != PTX_RESUMES) {
        insn->guard = ARENA_ARRAY(&code->memory, ptx_value, 1);
        ptx_resolve(self, statement->guard, insn->guard);
        if (insn->guard->kind != PTX_IS_REGISTER || insn->guard->bits != 1)
            ptx_link_fail(self, statement->guard->span, "a guard is a .pred register");
    }
    return insn;
}

static void mark_written(ptx_value *value)
{
    value->is_written = value->kind == PTX_IS_REGISTER;
    for (uint32_t i = 0; value->kind == PTX_IS_VECTOR && i < value->count; i++)
        mark_written(&value->parts[i]);
}

static void resolve_variables(ptx_linker *self, const ptx_variable *variables, ptx_insn *insn)
{
    for (uint32_t i = 0; variables && i < insn->operand_count; i++) {
        ptx_operand name = {.kind = PTX_NAME, .name = variables[i].name, .span = variables[i].span};
        ptx_resolve(self, arena_copy(&self->code->memory, &name, sizeof name), &insn->operands[i]);
        if (insn->kind == PTX_ENTERS)
            mark_written(&insn->operands[i]);
    }
}

static void add_entry(ptx_linker *self)
{
    const ptx_statement *head = self->routine->function->head;
    uint64_t arguments_end = 0;
    self->frame_end = PTX_FRAME_HEAD;
    for (size_t i = 0; i < head->variables.count; i++) {
        const ptx_variable *variable = &head->variables.items[i];
        if (variable->space != PTX_PARAM && (variable->space != PTX_REG || head->is_kernel))
            ptx_link_fail(self, variable->span, "a parameter is declared with .param");
        ptx_bind_variable(self, variable,
                          head->is_kernel
                              ? ptx_place_parameter(&arguments_end, ptx_size_of(variable),
                                                    ptx_alignment_of(variable))
                              : ptx_place_parameter(&self->frame_end, ptx_size_of(variable),
                                                    PTX_FRAME_ALIGNMENT));
    }
    size_t count = head->is_kernel ? 0 : head->variables.count - head->result_count;
    resolve_variables(self, count ? head->variables.items + head->result_count : NULL,
                      add_insn(self, head, PTX_ENTERS, count));
}

static void add_return(ptx_linker *self, const ptx_statement *statement)
{
    const ptx_statement *head = self->routine->function->head;
    resolve_variables(self, head->variables.items,
                      add_insn(self, statement, PTX_LEAVES, head->result_count));
}

/* The parser takes a number in parentheses for a number. */
static void resolve_list(ptx_linker *self, const ptx_operand *written, ptx_value *list)
{
    ptx_operand wrapper = {
        .kind = PTX_LIST, .count = written != NULL, .parts = (ptx_operand *)written};
    ptx_resolve(self,
                written && written->kind == PTX_LIST
                    ? written
                    : arena_copy(&self->code->memory, &wrapper, sizeof wrapper),
                list);
}

/* An indirect call ends with the label of a prototype, or of a list of the possible callees. */
static const ptx_statement *signature_named(ptx_linker *self, const ptx_operand *label)
{
    const ptx_module *module = self->routine->function->module;
    const ptx_statement *named = ptx_labelled(self, label);
    if (named && ptx_is_directive(named, "callprototype"))
        return named;
    bool is_list = named && ptx_is_directive(named, "calltargets");
    const ptx_function *first =
        is_list ? g_hash_table_lookup(module->functions_by_name, named->operands.items->name)
                : NULL;
    ptx_value *table = ARENA_ZEROED(&self->code->memory, ptx_value, 1);
    if (!named)
        ptx_resolve(self, label, table);
    if (!first && table->kind != PTX_IS_SYMBOL)
        ptx_link_fail(self, label->span, "a .callprototype or a list of functions is wanted here");
    return first && parse(self, first) ? first->head : NULL;
}

static void add_call(ptx_linker *self, const ptx_statement *statement)
{
    const ptx_operand *operands = statement->operands.items;
    size_t count = statement->operands.count, at = count && operands->kind == PTX_LIST;
    if (at == count) {
        ptx_link_fail(self, statement->span, "this names no function to call");
        return;
    }

    bool has_arguments = at + 1 < count && operands[at + 1].kind != PTX_NAME;
    ptx_value *made = add_insn(self, statement, PTX_CALLS, 2)->operands;
    ptx_resolve(self, &operands[at], &made[0]);
    resolve_list(self, has_arguments ? &operands[at + 1] : NULL, &made[1]);
    ptx_value *results = add_insn(self, statement, PTX_RESUMES, 1)->operands;
    resolve_list(self, at ? operands : NULL, results);
    mark_written(results);

    const ptx_function *callee =
        made[0].kind == PTX_IS_FUNCTION
            ? g_hash_table_lookup(self->routine->function->module->functions_by_name,
                                  operands[at].name)
            : NULL;
    if (callee && !parse(self, callee))
        return;

    size_t rest = at + 1 + has_arguments;
    const ptx_statement *signature = callee ? callee->head : NULL;
    if (count != rest + !callee)
        ptx_link_fail(self, statement->span,
                      "a call is written call (results), function, (arguments), and an indirect "
                      "one ends with its prototype");
    else if (!callee)
        signature = signature_named(self, &operands[rest]);

    self->code->insns.items[self->code->insns.count - 2].signature = signature;
    if (callee)
        made[0].value = link_callee(self, callee, operands[at].span);
    else
        *LIST_ADD(&self->code->memory, self->indirect_calls) = signature;
    self->routine->calls_indirectly |= !callee;
}

static void number_values(ptx_value *value, size_t *count)
{
    value->serial = (uint8_t)++ * count;
    for (uint32_t i = 0; value->parts && value->kind != PTX_IS_LABEL && i < value->count; i++)
        number_values(&value->parts[i], count);
    if (value->index)
        number_values(value->index, count);
}

static void add_instruction(ptx_linker *self, const ptx_statement *statement)
{
    const ptx_opcode *opcode = &statement->opcode;
    if (!opcode->row && !ptx_base_is_known(opcode->base) &&
        self->routine->function->module->version <= PTX_NEWEST_VERSION)
        ptx_link_fail(self, statement->span, "PTX has no instruction %s", opcode->base);
    if (strcmp(opcode->base, "ret") == 0 || strcmp(opcode->base, "call") == 0) {
        (*opcode->base == 'r' ? add_return : add_call)(self, statement);
        return;
    }
    ptx_insn *insn = add_insn(self, statement, PTX_PLAIN, statement->operands.count);
    size_t values = 0;
    for (uint32_t i = 0; i < insn->operand_count; i++) {
        ptx_value *value = &insn->operands[i];
        ptx_resolve(self, &statement->operands.items[i], value);
        if (opcode->row && ptx_role_of(opcode, i).access == PTX_WRITE)
            mark_written(value);
        if (value->kind == PTX_IS_FUNCTION)
            value->value = ptx_link_pointer(
                self, g_hash_table_lookup(self->routine->function->module->functions_by_name,
                                          value->written->name));
        number_values(value, &values);
    }
    if (values > PTX_MOST_VALUES)
        ptx_link_fail(self, statement->span, "this has too many operands");
}

/* Labels may be used before they stand. */
static void open_block(ptx_linker *self, const ptx_statement *brace)
{
    int depth = 1;
    ptx_open_scope(self);
    for (const ptx_statement *at = brace + 1; depth; at++) {
        depth += (at->kind == PTX_OPEN) - (at->kind == PTX_CLOSE);
        if (depth == 1 && at->kind == PTX_LABEL)
            ptx_bind_label(self, at);
    }
}

/* The entry and the closing brace have one each, and a call has a second to come back to. */
static size_t count_insns(const ptx_function *function)
{
    size_t count = 2;
    for (const ptx_statement *at = function->body; at < function->end; at++)
        if (at->kind == PTX_INSTRUCTION)
            count += at->opcode.effects & EFFECT_CALLS ? 2 : 1;
    return count;
}

static void link_routine(ptx_linker *self, ptx_routine *routine)
{
    ptx_code *code = self->code;
    const ptx_function *function = routine->function;
    self->routine = routine;
    routine->first = (uint32_t)code->insns.count;
    routine->first_register = (uint32_t)code->registers.count;
    size_t insn_count = count_insns(function);
    LIST_RESERVE(&code->memory, code->insns, insn_count);

    ptx_open_scope(self);
    add_entry(self);
    for (const ptx_statement *at = function->body; at < function->end && !self->error.message;
         at++) {
        if (at->kind == PTX_OPEN)
            open_block(self, at);
        else if (at->kind == PTX_CLOSE)
            ptx_close_scope(self);
        else if (at->kind == PTX_INSTRUCTION)
            add_instruction(self, at);
        else if (at->kind == PTX_LABEL)
            g_hash_table_insert(code->by_address,
                                GUINT_TO_POINTER(ptx_address_in(self->routine, at)),
                                GSIZE_TO_POINTER(code->insns.count + 1));
        for (size_t i = 0; at->kind == PTX_DECLARATION && i < at->variables.count; i++)
            ptx_bind_variable(self, &at->variables.items[i], UINT32_MAX);
    }
    add_return(self, function->end);
    while (self->scope->len)
        ptx_close_scope(self);

    routine->count = (uint32_t)code->insns.count - routine->first;
    routine->frame_bytes = ptx_place_parameter(&self->frame_end, 0, PTX_FRAME_ALIGNMENT);
    if (routine->frame_bytes > MOST_FRAME_BYTES)
        ptx_link_fail(self, function->head->span, "a thread has at most 512 KiB of local memory");
}

ptx_error ptx_link(ptx_code *self, const ptx_program *program, const ptx_function *kernel,
                   ptx_link_mode mode)
{
    g_autoptr(GHashTable) routines = g_hash_table_new(NULL, NULL),
                          placed = g_hash_table_new(NULL, NULL),
                          bindings = g_hash_table_new(g_str_hash, g_str_equal),
                          registers = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) scope = g_ptr_array_new();
    ptx_linker linker = {.code = self,
                         .mode = mode,
                         .routines = routines,
                         .bindings = bindings,
                         .scope = scope,
                         .registers = registers,
                         .placed = placed};
    *self = (ptx_code){
        .program = program, .module = kernel->module, .by_address = g_hash_table_new(NULL, NULL)};

    size_t variables_done = 0, calls_done = 0;
    routine_for(&linker, kernel);
    for (size_t i = 0; i < self->routines.count && !linker.error.message; i++) {
        link_routine(&linker, self->routines.items[i]);
        ptx_follow_initial_values(&linker, &variables_done);
        link_indirect_callees(&linker, &calls_done);
    }
    ptx_finish_shared(&linker);

    if (!linker.error.message) {
        ptx_lower(self);
        ptx_order_blocks(self);
        ptx_find_uses(self);
        ptx_find_modifying_stores(self);
        if (mode != PTX_LINK_ALONE)
            ptx_trace_addresses(self);
        ptx_contract_products(self);
        ptx_mark_floats(self);
        ptx_allocate_registers(self);
    }
    return linker.error;
}

void ptx_code_free(ptx_code *self)
{
    g_hash_table_unref(self->by_address);
    arena_free(&self->memory);
}

static void visit_value(ptx_value *value, bool written, void (*visit)(void *, ptx_value *),
                        void *context)
{
    if (value->kind == PTX_IS_REGISTER && value->is_written == written)
        visit(context, value);
    for (uint32_t i = 0; value->parts && i < value->count; i++)
        visit_value(&value->parts[i], written, visit, context);
    if (value->index)
        visit_value(value->index, written, visit, context);
}

void ptx_each_register(const ptx_insn *insn, void (*visit)(void *context, ptx_value *reg),
                       void *context)
{
    if (insn->guard)
        visit(context, insn->guard);
    for (int written = 0; written < 2; written++) {
        for (uint32_t i = 0; i < insn->operand_count; i++)
            visit_value(&insn->operands[i], written, visit, context);
        for (uint32_t i = 0; insn->factors && i < 2; i++)
            visit_value(&insn->factors[i], written, visit, context);
    }
}
