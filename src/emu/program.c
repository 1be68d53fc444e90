#include "emu/build.h"
#include "emu/steps.h"

/* A jump into the middle of a block translates its tail again, so blocks are kept short. */
enum { LONGEST_BLOCK = 256 };

run_program *run_program_new(const run_machine *machine)
{
    enum { WORDS_IN_LINE = 16 };
    run_program *self = g_atomic_rc_box_new(run_program);
    *self = (run_program){.machine = machine,
                          .simd = simd_backend_for_host(),
                          .every_lane = machine->ir->register_count,
                          .targets = g_hash_table_new(NULL, NULL),
                          .constants = g_hash_table_new(g_int64_hash, g_int64_equal),
                          .insns_by_address = g_hash_table_new(NULL, NULL),
                          .insns = g_ptr_array_new()};
    self->first_uniform_temporary = self->every_lane + 2;
    self->first_row_temporary = self->first_uniform_temporary + RUN_UNIFORM_TEMPORARIES;
    self->register_count = self->first_row_temporary + RUN_ROW_TEMPORARIES;
    self->uniform_words = (machine->first_row + 2 + RUN_UNIFORM_TEMPORARIES + WORDS_IN_LINE) /
                          WORDS_IN_LINE * WORDS_IN_LINE;

    /* With an odd number of rows, one register of successive waves falls in different cache sets.
     */
    size_t rows = (run_offset_of(self, self->register_count) + machine->lanes - 1) / machine->lanes;
    self->wave_stride = (rows | 1) * machine->lanes;

    self->rows_written =
        ARENA_ZEROED(&self->memory, _Atomic uint32_t, self->register_count / RUN_BANK_OF_ROWS + 1);
    g_mutex_init(&self->lock);
    return self;
}

run_program *run_program_ref(run_program *self)
{
    return g_atomic_rc_box_acquire(self);
}

static void clear_program(void *data)
{
    run_program *self = data;
    g_hash_table_unref(self->targets);
    g_hash_table_unref(self->constants);
    g_hash_table_unref(self->insns_by_address);
    g_ptr_array_unref(self->insns);
    g_mutex_clear(&self->lock);
    arena_free(&self->memory);
}

void run_program_unref(run_program *self)
{
    g_atomic_rc_box_release_full(self, clear_program);
}

static run_target *target_at(run_program *self, uint32_t address)
{
    run_target *target = g_hash_table_lookup(self->targets, GUINT_TO_POINTER(address));
    if (!target) {
        target = ARENA_ZEROED(&self->memory, run_target, 1);
        target->address = address;
        target->number = g_hash_table_size(self->targets);
        g_hash_table_insert(self->targets, GUINT_TO_POINTER(address), target);
    }
    return target;
}

run_target *run_target_in(run_builder *builder, uint32_t address)
{
    return target_at(builder->program, address);
}

run_target *run_target_at(run_program *self, uint32_t address)
{
    g_mutex_lock(&self->lock);
    run_target *target = target_at(self, address);
    g_mutex_unlock(&self->lock);
    return target;
}

const run_insn *run_insn_at_site(run_program *self, uint32_t site)
{
    g_mutex_lock(&self->lock);
    const run_insn *insn = self->insns->pdata[site];
    g_mutex_unlock(&self->lock);
    return insn;
}

void run_begin(run_builder *self, const ir_insn *effects)
{
    run_program *program = self->program;
    void *key = GUINT_TO_POINTER(effects->address);
    run_insn *insn = g_hash_table_lookup(program->insns_by_address, key);
    if (!insn) {
        insn = run_keep(self, &(run_insn){.effects = *effects, .site = program->insns->len},
                        sizeof *insn);
        if (effects->operand_count)
            insn->effects.operands =
                run_keep(self, effects->operands, effects->operand_count * sizeof(ir_operand));
        g_hash_table_insert(program->insns_by_address, key, insn);
        g_ptr_array_add(program->insns, insn);
    }
    if (program->block_sites)
        g_array_append_val(program->block_sites, insn->site);
    *self = (run_builder){.program = program,
                          .steps = self->steps,
                          .insn = insn,
                          .insn_count = self->insn_count + (effects->size != 0),
                          .next_uniform = program->first_uniform_temporary,
                          .next_row = program->first_row_temporary,
                          .modes_heeded = UINT8_MAX};
}

static void add_report(run_builder *self)
{
    if (self->program->reports_instructions && self->insn->effects.size)
        run_add(self, run_report_step, NULL);
}

const run_step *run_translate(run_program *self, run_target *target)
{
    g_mutex_lock(&self->lock);
    if (!target->first) {
        g_autoptr(GArray) steps = g_array_sized_new(FALSE, FALSE, sizeof(run_step), 64);
        run_builder builder = {.program = self, .steps = steps};
        g_autoptr(GArray) sites = g_array_sized_new(FALSE, FALSE, sizeof(uint32_t), 64);
        self->block_sites = sites;
        uint32_t address = target->address;
        while ((address = self->machine->translate(&builder, address)) != RUN_BLOCK_ENDS) {
            if (builder.insn_count >= LONGEST_BLOCK) {
                run_jump(&builder, address);
                break;
            }
            add_report(&builder);
        }
        self->block_sites = NULL;
        target->sites = run_keep(&builder, sites->data, sites->len * sizeof(uint32_t));
        target->site_count = sites->len;
        target->first = run_keep(&builder, steps->data, steps->len * sizeof(run_step));
    }
    g_mutex_unlock(&self->lock);
    return target->first;
}

run_step *run_add_last(run_builder *self, run_function *execute, const void *detail)
{
    add_report(self);
    run_step *step = run_add(self, execute, detail);
    step->number = self->insn_count;
    return step;
}

uint32_t run_jump(run_builder *self, uint32_t address)
{
    run_add_last(self, run_jump_step, target_at(self->program, address));
    return RUN_BLOCK_ENDS;
}

uint32_t run_jump_indirect(run_builder *self, run_value address)
{
    run_operand operand = run_operand_of(self, address, 2);
    run_add_last(self, run_indirect_step, NULL)->sources[0] = operand;
    return RUN_BLOCK_ENDS;
}

uint32_t run_branch(run_builder *self, run_value condition, uint32_t if_nonzero, uint32_t if_zero)
{
    run_target *targets[] = {target_at(self->program, if_zero),
                             target_at(self->program, if_nonzero)};
    run_operand operand = run_operand_of(self, condition, condition.words);
    run_add_last(self, run_branch_step, run_keep(self, targets, sizeof targets))->sources[0] =
        operand;
    return RUN_BLOCK_ENDS;
}

uint32_t run_end(run_builder *self)
{
    run_add_last(self, run_end_step, NULL);
    return RUN_BLOCK_ENDS;
}

uint32_t run_refuse(run_builder *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    run_add(self, run_refusal_step, arena_string(&self->program->memory, message));
    return RUN_BLOCK_ENDS;
}
