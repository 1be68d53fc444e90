#include "emu/build.h"

#include "emu/lanes/numbers.h"
#include "emu/steps.h"

enum { ROW_ALIGNMENT = 64, DEEPEST_FORMULA = 32 };

/* A constant row stands in a value as its address, under this register number. */
#define TABLE_REGISTER UINT32_MAX

void *run_keep(run_builder *self, const void *data, size_t size)
{
    return arena_copy(&self->program->memory, data, size);
}

run_value run_temporary(run_builder *self, unsigned words, bool uniform)
{
    uint32_t *next = uniform ? &self->next_uniform : &self->next_row;
    *next += words;
    g_assert(*next <=
             (uniform ? self->program->first_row_temporary : self->program->register_count));
    return run_register(*next - words, words);
}

bool run_value_is_uniform(const run_builder *self, run_value value)
{
    return !value.words || value.is_constant ||
           (value.reg != TABLE_REGISTER && run_is_uniform(self->program, value.reg));
}

static uint32_t *new_rows(run_builder *self, unsigned count)
{
    size_t size = count * sizeof(uint32_t) * self->program->machine->lanes;
    char *piece = arena_take(&self->program->memory, size + ROW_ALIGNMENT);
    return (uint32_t *)(void *)(piece + -(uintptr_t)piece % ROW_ALIGNMENT);
}

static const uint32_t *constant_rows(run_builder *self, uint64_t value)
{
    run_program *program = self->program;
    uint32_t *rows = g_hash_table_lookup(program->constants, &value);
    unsigned lanes = program->machine->lanes;
    if (!rows) {
        rows = new_rows(self, 2);
        program->simd->fill(rows, (uint32_t)value, lanes);
        program->simd->fill(rows + lanes, (uint32_t)(value >> 32), lanes);
        g_hash_table_insert(program->constants, run_keep(self, &value, sizeof value), rows);
    }
    return rows;
}

run_value run_table(run_builder *self, const uint32_t values[MOST_LANES])
{
    void *row = memcpy(new_rows(self, 1), values, self->program->machine->lanes * sizeof *values);
    return (run_value){.constant = (uintptr_t)row, .reg = TABLE_REGISTER, .words = 1};
}

run_value run_lane_numbers(run_builder *self)
{
    uint32_t numbers[MOST_LANES];
    for (uint32_t lane = 0; lane < MOST_LANES; lane++)
        numbers[lane] = lane;
    return run_table(self, numbers);
}

run_operand run_operand_of(run_builder *self, run_value value, unsigned words)
{
    uint32_t pair[] = {(uint32_t)value.constant, (uint32_t)(value.constant >> 32)};
    if (!words)
        return (run_operand){0};
    if (value.is_constant)
        return (run_operand){.at = (uintptr_t)run_keep(self, pair, sizeof pair)};
    if (value.reg == TABLE_REGISTER)
        return (run_operand){.at = (uintptr_t)value.constant};
    return (run_operand){.at = run_offset_of(self->program, value.reg) * sizeof(uint32_t),
                         .reg = value.reg,
                         .span = words == 1 ? UINT16_MAX : UINT32_MAX};
}

run_step *run_add(run_builder *self, run_function *execute, const void *detail)
{
    run_program *program = self->program;
    run_step step = {.execute = execute,
                     .detail = detail,
                     .insn = self->insn,
                     .mask = (uint32_t)run_offset_of(program, program->every_lane)};
    g_array_append_val(self->steps, step);
    return &g_array_index(self->steps, run_step, self->steps->len - 1);
}

static run_step *add_unary(run_builder *self, run_function *execute, run_value to, run_operand from)
{
    run_operand result = run_operand_of(self, to, to.words);
    run_step *step = run_add(self, execute, NULL);
    step->result = result;
    step->sources[0] = from;
    return step;
}

run_value run_rows(run_builder *self, run_value value, unsigned words)
{
    if (value.is_constant)
        return (run_value){.constant = (uintptr_t)constant_rows(self, value.constant),
                           .reg = TABLE_REGISTER,
                           .words = (uint8_t)words};
    if (!run_value_is_uniform(self, value))
        return value;
    run_value rows = run_temporary(self, words, false);
    add_unary(self, run_fill_step, rows, run_operand_of(self, value, words));
    return rows;
}

static unsigned modes_of(const run_builder *self, unsigned type, unsigned flushing)
{
    if (type == AS_f32 && self->is_half)
        return RUN_ROUNDING << RUN_NOT_SINGLE;
    unsigned modes = flushing | (flushing == RUN_FLUSH_RESULT ? RUN_ROUNDING : 0);
    if (type == AS_f32)
        return modes;
    return type == AS_f16 || type == AS_f64 ? modes << RUN_NOT_SINGLE : 0;
}

static unsigned modes_that_matter(const run_builder *self, lane_op op)
{
    const lane_signature *signature = &lane_signatures[op];
    unsigned modes = modes_of(self, signature->result, RUN_FLUSH_RESULT);
    for (size_t i = 0; i < 3; i++)
        if (signature->sources[i] != AS_f32 || !self->is_half)
            modes |= modes_of(self, signature->sources[i], RUN_FLUSH_SOURCES);
    return modes | (op == LANE_bf16_of_f32 || op == LANE_bf16_of_f64 ? RUN_ROUNDING : 0);
}

static uint64_t apply_now(const simd_backend *simd, lane_op op, const uint64_t *sources)
{
    uint32_t words[4][2] = {{0}};
    for (size_t i = 0; i < 3 && lane_signatures[op].sources[i]; i++) {
        words[i][0] = (uint32_t)sources[i];
        words[i][1] = (uint32_t)(sources[i] >> 32);
    }
    simd->uniform[op](words[3], words[0], words[1], words[2], 1);
    return words[3][0] | (uint64_t)words[3][1] << 32;
}

/* Compilers move halves about with plain shifts, and taint has to follow. */
static bool moves_half(run_builder *self, lane_op op, run_value a, run_value b, run_value *result)
{
    if (!b.is_constant || b.constant != 16 || (op != LANE_shl_32 && op != LANE_shr_u32))
        return false;
    *result = op == LANE_shl_32 ? APPLY(self, pack, run_constant(0), a) : APPLY(self, high_u16, a);
    return true;
}

run_value run_apply(run_builder *self, lane_op op, run_value a, run_value b, run_value c)
{
    const lane_signature *signature = &lane_signatures[op];
    run_value sources[] = {a, b, c}, result;
    unsigned modes = modes_that_matter(self, op);
    bool uniform = true, constant = !modes;
    for (size_t i = 0; i < 3 && signature->sources[i]; i++) {
        g_assert(sources[i].words >= lane_words(signature->sources[i]));
        uniform = uniform && run_value_is_uniform(self, sources[i]);
        constant = constant && sources[i].is_constant;
    }

    if (constant) {
        result = run_constant(
            apply_now(self->program->simd, op, (uint64_t[]){a.constant, b.constant, c.constant}));
        return result;
    }
    if (signature->dependence == LANE_SELECTS && a.is_constant)
        return (uint32_t)a.constant ? b : c;
    if (moves_half(self, op, a, b, &result))
        return result;

    run_operand operands[3] = {{0}};
    for (size_t i = 0; i < 3 && signature->sources[i]; i++) {
        unsigned words = lane_words(signature->sources[i]);
        operands[i] =
            run_operand_of(self, uniform ? sources[i] : run_rows(self, sources[i], words), words);
    }

    result = run_temporary(self, lane_words(signature->result), uniform);
    run_step *step =
        add_unary(self, uniform ? run_uniform_step : run_unmasked_step, result, operands[0]);
    memcpy(step->sources, operands, sizeof operands);
    step->function = (uniform ? self->program->simd->uniform : self->program->simd->unmasked)[op];
    step->number = op;
    step->mode = (uint8_t)(self->mode & modes);
    step->modes_heeded = (uint8_t)(self->modes_heeded & modes);
    return result;
}

run_value run_copy(run_builder *self, run_value value)
{
    return run_apply(self, value.words == 1 ? LANE_move_32 : LANE_move_64, value, RUN_NONE,
                     RUN_NONE);
}

void run_will_write(run_builder *self, uint32_t reg, unsigned count)
{
    for (uint32_t last = reg; last < MIN(reg + count, self->program->every_lane); last++) {
        _Atomic uint32_t *written = &self->program->rows_written[last / RUN_BANK_OF_ROWS];
        if (*written <= last % RUN_BANK_OF_ROWS)
            *written = last % RUN_BANK_OF_ROWS + 1;
    }
}

/* The last step, if all that it does is to make this temporary. */
static run_step *maker_of(run_builder *self, run_value value, unsigned words)
{
    if (!self->steps->len || value.is_constant || value.reg == TABLE_REGISTER ||
        value.reg < self->program->first_uniform_temporary || value.words != words)
        return NULL;
    run_step *last = &g_array_index(self->steps, run_step, self->steps->len - 1);
    bool is_plain = last->execute == run_unmasked_step || last->execute == run_uniform_step;
    return is_plain && last->insn == self->insn && last->result.reg == value.reg ? last : NULL;
}

void run_assign(run_builder *self, run_value to, run_value value, uint32_t mask)
{
    run_program *program = self->program;
    bool uniform = run_value_is_uniform(self, to);
    lane_op move = to.words == 1 ? LANE_move_32 : LANE_move_64;
    if (!uniform)
        value = run_rows(self, value, to.words);
    run_step *step = maker_of(self, value, to.words);
    if (!step) {
        step = add_unary(self, run_uniform_step, to, run_operand_of(self, value, to.words));
        step->function = (uniform ? program->simd->uniform : program->simd->unmasked)[move];
        step->number = move;
    }
    step->result = run_operand_of(self, to, to.words);
    step->execute = uniform ? run_uniform_step : run_masked_step;
    step->mask = (uint32_t)run_offset_of(program, uniform ? program->every_lane : mask);
    run_will_write(self, to.reg, to.words);
}

void run_ballot(run_builder *self, run_value to, run_value condition, uint32_t mask)
{
    run_operand from = run_operand_of(self, run_rows(self, condition, 1), 1);
    run_step *step = add_unary(self, run_ballot_step, to, from);
    step->mask = (uint32_t)run_offset_of(self->program, mask);
}

run_value run_expand(run_builder *self, run_value bits)
{
    run_value condition = run_temporary(self, 1, false);
    add_unary(self, run_expand_step, condition,
              run_operand_of(self, bits, self->program->machine->lanes / 32));
    return condition;
}

run_value run_shuffle(run_builder *self, run_value value, run_value from)
{
    if (run_value_is_uniform(self, value))
        return value;
    bool uniform = run_value_is_uniform(self, from);
    run_value result = run_temporary(self, value.words, uniform);
    run_operand index = run_operand_of(self, from, 1);
    add_unary(self, uniform ? run_pick_step : run_shuffle_step, result,
              run_operand_of(self, value, value.words))
        ->sources[1] = index;
    return result;
}

static size_t source_count(uint64_t op)
{
    const uint8_t *types = lane_signatures[op].sources;
    if (types[2])
        return 3;
    return types[1] ? 2 : 1;
}

/* A floating-point constant takes the type of the operation that uses it. */
static uint64_t float_constant_as(uint64_t bits, unsigned type)
{
    return lane_words(type) == 1 ? bits_of_float((float)double_of(bits)) : bits;
}

/* A formula repeats a term wherever it uses it, and each is worked out only once. */
typedef struct {
    struct {
        uint64_t op;
        run_value sources[3], result;
    } items[RUN_ROW_TEMPORARIES];
    size_t count;
} known_terms;

static bool are_same(run_value a, run_value b)
{
    return a.constant == b.constant && a.reg == b.reg && a.words == b.words &&
           a.is_constant == b.is_constant;
}

static run_value apply_once(run_builder *self, known_terms *known, uint64_t op,
                            const run_value given[3])
{
    for (size_t i = 0; i < known->count; i++) {
        const run_value *sources = known->items[i].sources;
        if (known->items[i].op == op && are_same(sources[0], given[0]) &&
            are_same(sources[1], given[1]) && are_same(sources[2], given[2]))
            return known->items[i].result;
    }
    run_value result = run_apply(self, (lane_op)op, given[0], given[1], given[2]);
    if (known->count < G_N_ELEMENTS(known->items)) {
        known->items[known->count].op = op;
        memcpy(known->items[known->count].sources, given, 3 * sizeof *given);
        known->items[known->count++].result = result;
    }
    return result;
}

run_value run_formula(run_builder *self, const run_term *terms, const run_value *sources)
{
    known_terms known;
    known.count = 0;
    run_value stack[DEEPEST_FORMULA + 2] = {{0}};
    bool is_float[DEEPEST_FORMULA] = {0};
    size_t depth = 0;
    for (const run_term *term = terms; term->kind != TERM_END; term++) {
        run_value value =
            term->kind == TERM_SOURCE ? sources[term->value] : run_constant(term->value);
        if (term->kind == TERM_OP) {
            size_t count = source_count(term->value);
            run_value given[3] = {{0}};
            depth -= count;
            for (size_t i = 0; i < count; i++) {
                given[i] = stack[depth + i];
                if (is_float[depth + i])
                    given[i].constant = float_constant_as(given[i].constant,
                                                          lane_signatures[term->value].sources[i]);
            }
            value = apply_once(self, &known, term->value, given);
        }
        is_float[depth] = term->kind == TERM_FLOAT;
        stack[depth++] = value;
    }
    return stack[0];
}

uint64_t run_evaluate(const simd_backend *simd, const run_term *terms, const uint64_t *sources)
{
    /* Most atomics are this one. */
    if (terms[0].kind == TERM_SOURCE && terms[1].kind == TERM_SOURCE && terms[2].kind == TERM_OP &&
        terms[2].value == LANE_add_32 && terms[3].kind == TERM_END)
        return (uint32_t)(sources[terms[0].value] + sources[terms[1].value]);

    uint64_t stack[DEEPEST_FORMULA] = {0};
    size_t depth = 0;
    for (const run_term *term = terms; term->kind != TERM_END; term++) {
        uint64_t value = term->kind == TERM_SOURCE ? sources[term->value] : term->value;
        if (term->kind == TERM_OP) {
            depth -= source_count(term->value);
            value = apply_now(simd, (lane_op)term->value, stack + depth);
        }
        stack[depth++] = value;
    }
    return stack[0];
}
