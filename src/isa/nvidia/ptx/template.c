/* Resolves a template's names as in a function of the newest target, and validates what it can. */
#include "isa/nvidia/ptx/template.h"

#include "isa/nvidia/ptx/link.h"
#include "isa/nvidia/ptx/validate.h"

/* A constant whose value the source does not show is right if any of these is. */
static const uint64_t trial_values[] = {1, 16, 32, 128};

typedef struct {
    ptx_linker linker;
    const ptx_template_operand *operands;
    size_t count;
    LIST(ptx_operand *) unknown; /* such constants, in the instruction at hand */
    arena *memory;
} checker;

static const ptx_template_operand *operand_named(const checker *self, const char *name)
{
    if (name[0] != '%' || !g_ascii_isdigit(name[1]))
        return NULL;
    uint64_t number = g_ascii_strtoull(name + 1, NULL, 10);
    return number < self->count ? &self->operands[number] : NULL;
}

static void substitute_numbers(checker *self, ptx_operand *written)
{
    for (uint32_t i = 0; i < written->count; i++)
        substitute_numbers(self, &written->parts[i]);
    const ptx_template_operand *given =
        written->kind == PTX_NAME ? operand_named(self, written->name) : NULL;
    if (!given || !given->is_number || written->has_offset || written->negated || written->inverted)
        return;
    written->kind = PTX_INTEGER;
    written->value = given->is_known ? given->value : trial_values[0];
    if (!given->is_known)
        *LIST_ADD(self->memory, self->unknown) = written;
}

/* Gives the constant at a fault its next value. Returns false if there is none. */
static bool try_next_value(checker *self, uint32_t offset)
{
    for (size_t i = 0; i < self->unknown.count; i++) {
        ptx_operand *constant = self->unknown.items[i];
        for (size_t n = 0; constant->span.start == offset && n + 1 < G_N_ELEMENTS(trial_values);
             n++) {
            if (constant->value == trial_values[n]) {
                constant->value = trial_values[n + 1];
                return true;
            }
        }
    }
    return false;
}

static bool is_beyond_tables(const ptx_opcode *opcode)
{
    enum { OLDEST_ARCHITECTURE = 30 }; /* that code in use is still built for */
    if (!ptx_base_is_known(opcode->base) || opcode->has_gaps ||
        opcode->modifiers.count > PTX_MOST_MODIFIERS ||
        opcode->effects & (EFFECT_NEWER | EFFECT_CALLS | EFFECT_ENDS))
        return true;
    uint32_t inert;
    const ptx_form *form = ptx_form_of(opcode, &inert);
    ptx_requirement needed = ptx_requirement_of(opcode->base, opcode);
    bool has_256_bits = opcode->type_count && opcode->types[0]->bits == 64 && ptx_has(opcode, "v4");
    bool is_for_old_targets = form && form->before.architecture > OLDEST_ARCHITECTURE;
    return has_256_bits || is_for_old_targets || needed.version > PTX_NEWEST_VERSION ||
           needed.architecture > PTX_NEWEST_ARCHITECTURE;
}

/* Gives no fault where a name is not known. */
static ptx_verdict validate(checker *self, const ptx_statement *statement)
{
    ptx_linker *linker = &self->linker;
    size_t count = statement->operands.count;
    ptx_insn insn = {.statement = statement,
                     .routine = linker->routine,
                     .kind = PTX_PLAIN,
                     .operands = ARENA_ZEROED(self->memory, ptx_value, count),
                     .operand_count = (uint32_t)count};
    linker->error = (ptx_error){0};
    for (size_t i = 0; i < count; i++) {
        ptx_value *value = &insn.operands[i];
        ptx_resolve(linker, &statement->operands.items[i], value);
        /* Whether a short address is right depends on the build, which only the caller can see. */
        if (value->kind == PTX_IS_ADDRESS && value->count && value->parts->bits == 32)
            value->parts->bits = 64;
    }
    return linker->error.message ? (ptx_verdict){0}
                                 : ptx_validate(linker->code->module, &insn, self->memory);
}

/* The validator leaves it to the translation to count the registers of a matrix. */
static ptx_refusal check_matrix_count(const checker *self, const ptx_statement *statement)
{
    const ptx_opcode *opcode = &statement->opcode;
    uint32_t wanted =
        ptx_has(opcode, "x1") + 2U * ptx_has(opcode, "x2") + 4U * ptx_has(opcode, "x4");
    for (size_t i = 0; wanted && ptx_has(opcode, "m8n8") && i < statement->operands.count; i++) {
        const ptx_operand *vector = &statement->operands.items[i];
        if (vector->kind == PTX_VECTOR && vector->count != wanted)
            return (ptx_refusal){.message = arena_printf(self->memory, ".x%u needs %u register%s",
                                                         wanted, wanted, wanted == 1 ? "" : "s"),
                                 .offset = vector->span.start};
    }
    return (ptx_refusal){0};
}

static ptx_refusal check_instruction(checker *self, ptx_statement *statement)
{
    const ptx_opcode *opcode = &statement->opcode;
    uint32_t inert;
    if (is_beyond_tables(opcode))
        return (ptx_refusal){0};
    if (!ptx_form_of(opcode, &inert))
        return (ptx_refusal){.message = ptx_describe_mismatch(opcode, self->memory),
                             .offset = statement->span.start,
                             .is_opcode = true};
    if (opcode->effects & EFFECT_JUMPS)
        return (ptx_refusal){0};

    self->unknown.count = 0;
    for (size_t i = 0; i < statement->operands.count; i++)
        substitute_numbers(self, &statement->operands.items[i]);
    /* ptxas takes the low byte of lop3's truth table, which is often written with ~. */
    for (size_t i = 0; strcmp(opcode->base, "lop3") == 0 && i < statement->operands.count; i++)
        if (statement->operands.items[i].kind == PTX_INTEGER)
            statement->operands.items[i].value &= UINT8_MAX;
    ptx_verdict verdict;
    do
        verdict = validate(self, statement);
    while (verdict.is_malformed && try_next_value(self, verdict.error.offset));
    if (!verdict.is_malformed)
        return check_matrix_count(self, statement);
    return (ptx_refusal){.message = verdict.error.message, .offset = verdict.error.offset};
}

static void bind_operands(checker *self, size_t text_length)
{
    for (size_t i = 0; i < self->count; i++) {
        if (!self->operands[i].type)
            continue;
        /* Registers are told apart by where they are declared, so each gets a place of its own. */
        ptx_variable made = {.name = arena_printf(self->memory, "%%%zu", i),
                             .type = self->operands[i].type,
                             .space = PTX_REG,
                             .vector = 1,
                             .span.start = (uint32_t)(text_length + i)};
        ptx_bind_variable(&self->linker, arena_copy(self->memory, &made, sizeof made), 0);
    }
}

static ptx_refusal check_statements(checker *self, ptx_text *parsed)
{
    ptx_refusal refusal = {0};
    unsigned depth = 0;
    for (size_t i = 0; i < parsed->statements.count && !refusal.message; i++) {
        ptx_statement *statement = &parsed->statements.items[i];
        if (statement->kind == PTX_OPEN) {
            ptx_open_scope(&self->linker);
            depth++;
        } else if (statement->kind == PTX_CLOSE && depth) {
            ptx_close_scope(&self->linker);
            depth--;
        } else if (statement->kind == PTX_INSTRUCTION) {
            refusal = check_instruction(self, statement);
        }
        for (size_t v = 0; statement->kind == PTX_DECLARATION && v < statement->variables.count;
             v++)
            if (statement->variables.items[v].space == PTX_REG)
                ptx_bind_variable(&self->linker, &statement->variables.items[v], 0);
    }
    return refusal;
}

ptx_refusal ptx_check_template(const char *text, ptx_text *parsed,
                               const ptx_template_operand *operands, size_t count, arena *memory)
{
    /* The parser's other errors include its own limits. */
    if (parsed->error && !g_str_has_prefix(parsed->error, "expected"))
        return (ptx_refusal){0};
    if (parsed->error)
        return (ptx_refusal){
            .message = parsed->error, .offset = parsed->error_offset, .is_syntax = true};

    g_autoptr(GHashTable) none = g_hash_table_new(g_str_hash, g_str_equal),
                          bindings = g_hash_table_new(g_str_hash, g_str_equal),
                          registers = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) scope = g_ptr_array_new();
    ptx_module module = {.text = text,
                         .target = "sm_90a",
                         .version = PTX_NEWEST_VERSION,
                         .architecture = PTX_NEWEST_ARCHITECTURE,
                         .is_specific = true,
                         .functions_by_name = none,
                         .variables_by_name = none};
    ptx_function function = {.module = &module, .head = &(ptx_statement){.kind = PTX_FUNCTION}};
    ptx_code code = {.module = &module, .memory = *memory};
    checker state = {.linker = {.code = &code,
                                .routine = &(ptx_routine){.function = &function},
                                .bindings = bindings,
                                .scope = scope,
                                .registers = registers},
                     .operands = operands,
                     .count = count,
                     .memory = &code.memory};

    ptx_open_scope(&state.linker);
    bind_operands(&state, strlen(text));
    ptx_refusal refusal = check_statements(&state, parsed);
    /* The linker allocates from its code, which has borrowed the caller's arena. */
    *memory = code.memory;
    return refusal;
}
