/* Hands each instruction to the translator of its family, and deals with its guard. */
#include "isa/nvidia/ptx/run/translate.h"

#include "emu/lanes/numbers.h"
#include "emu/steps.h"
#include "isa/nvidia/ptx/run/tags.h"
#include "isa/nvidia/ptx/validate.h"

static void run_nothing(ptx_translation *self)
{
    (void)self;
}

static const run_step *prefetch_step(run_wave *wave, const run_step *step)
{
    if (run_lanes_of(wave, step))
        wave->last_work = step->insn;
    return step + 1;
}

static void run_prefetch(ptx_translation *self)
{
    nv_add_step(ptx_emitter(self), prefetch_step, NULL, RUN_NONE, RUN_NONE, RUN_NONE);
}

static void run_policy(ptx_translation *self)
{
    ptx_write(self, ptx_operand_at(self, 0), run_constant(0), PTX_TYPE(b64));
}

static void run_active_mask(ptx_translation *self)
{
    ptx_write(self, ptx_operand_at(self, 0), run_register(self->mask, 1), PTX_TYPE(b32));
}

typedef struct {
    const char *bases;
    ptx_translator *translate;
} family;

static const family families[] = {
    {"mov", ptx_run_move},
    {"set setp", ptx_run_comparison},
    {"lop3", ptx_run_truth_table},
    {"ld ldu", ptx_run_load},
    {"st", ptx_run_store},
    {"bra brx", ptx_run_branch},
    {"cvta isspacep mapa getctarank", ptx_run_address_space},
    {"bar barrier", ptx_run_barrier},
    {"atom red", ptx_run_atomic},
    {"fence membar", ptx_run_fence},
    {"exit", ptx_run_exit},
    {"trap brkpt", ptx_run_trap},
    {"alloca stacksave stackrestore", ptx_run_stack},
    {"nanosleep", ptx_run_sleep},
    {"shfl", ptx_run_shuffle},
    {"vote", ptx_run_vote},
    {"match", ptx_run_match},
    {"redux", ptx_run_redux},
    {"elect", ptx_run_elect},
    {"activemask", run_active_mask},
    {"mbarrier", ptx_run_mbarrier},
    {"cp", ptx_run_copy},
    {"tensormap", ptx_run_tensor_map},
    {"mma", ptx_run_mma},
    {"wmma", ptx_run_wmma},
    {"ldmatrix stmatrix movmatrix", ptx_run_matrix_move},
    {"wgmma", ptx_run_wgmma},
    {"setmaxnreg", ptx_run_setmaxnreg},
    {"createpolicy", run_policy},
    {"prefetch prefetchu", run_prefetch},
    {"applypriority discard pmevent griddepcontrol", run_nothing},
};

static ptx_translator *translator_for(const ptx_insn *insn)
{
    static ptx_translator *const by_kind[] = {[PTX_ENTERS] = ptx_run_entry,
                                              [PTX_LEAVES] = ptx_run_return,
                                              [PTX_CALLS] = ptx_run_call,
                                              [PTX_RESUMES] = ptx_run_resumption};
    static GHashTable *by_base;
    if (g_once_init_enter(&by_base)) {
        GHashTable *made = g_hash_table_new(g_str_hash, g_str_equal);
        for (const family *next = families; next < families + G_N_ELEMENTS(families); next++) {
            g_autofree char **bases = g_strsplit(next->bases, " ", -1);
            for (char **base = bases; *base; base++)
                g_hash_table_insert(made, *base, (void *)next);
        }
        g_once_init_leave(&by_base, made);
    }

    if (insn->kind != PTX_PLAIN)
        return by_kind[insn->kind];
    const char *base = insn->statement->opcode.base;
    const family *found = g_hash_table_lookup(by_base, base);
    if (found)
        return found->translate;
    return *base == 'v' ? ptx_run_video : ptx_run_arithmetic;
}

static void note_obstacle(ptx_translation *self, uint32_t offset, const char *message,
                          bool is_malformed)
{
    if (!self->obstacle.insn)
        self->obstacle =
            (ptx_obstacle){.insn = self->insn,
                           .error = {arena_string(&self->builder->program->memory, message), offset,
                                     ptx_module_of(self->insn)},
                           .is_malformed = is_malformed};
}

void ptx_malformed(ptx_translation *self, const ptx_value *at, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    bool has_place = at && at->written && at->written->span.end;
    note_obstacle(self, (has_place ? at->written->span : self->insn->statement->span).start,
                  message, true);
}

void ptx_lacks(ptx_translation *self, const char *feature)
{
    g_autofree char *message = g_strdup_printf("the emulator lacks %s", feature);
    note_obstacle(self, self->insn->statement->span.start, message, false);
}

void ptx_lacking(ptx_translation *self)
{
    if (self->insn->kind != PTX_CALLS || !self->insn->operands->written->name) {
        ptx_lacks(self, self->opcode->text);
        return;
    }
    g_autofree char *message =
        g_strdup_printf("the file does not define %s", self->insn->operands->written->name);
    note_obstacle(self, self->insn->statement->span.start, message, false);
}

/* Control flow and collective instructions need the lanes that a guard leaves out to be a path of
 * their own. */
static void apply_guard(ptx_translation *self)
{
    const ptx_insn *insn = self->insn;
    if (!insn->guard || ptx_is(insn, "bra"))
        return;
    if (insn->kind != PTX_PLAIN ||
        self->opcode->effects & (EFFECT_JUMPS | EFFECT_ENDS | EFFECT_COLLECTIVE)) {
        ptx_add_branch(self, insn->guard, NULL, insn + 1 + (insn->kind == PTX_CALLS));
        return;
    }
    run_ballot(self->builder, run_register(NV_GUARDED, 1),
               ptx_read(self, insn->guard, PTX_TYPE(pred)), NV_ACTIVE);
    self->mask = NV_GUARDED;
}

/* The emulator numbers registers by their rows, and only a trace looks at the operands. */
static void begin(run_builder *builder, const ptx_insn *insn)
{
    ir_operand operands[UINT8_MAX];
    ir_insn effects = *insn->lowered;
    effects.operands = operands;
    effects.operand_count = builder->program->reports_instructions ? effects.operand_count : 0;
    for (unsigned i = 0; i < effects.operand_count; i++) {
        operands[i] = insn->lowered->operands[i];
        if (!operands[i].count)
            continue;
        run_value rows = ptx_rows_of_virtual(insn->routine, operands[i].reg);
        operands[i].reg = rows.reg;
        operands[i].count = rows.words;
    }
    run_begin(builder, &effects);
    builder->modes_heeded = 0;
}

static ptx_translation translate(run_builder *builder, const ptx_insn *insn)
{
    ptx_translation self = {.builder = builder,
                            .kernel = (const ptx_kernel *)builder->program->machine,
                            .insn = insn,
                            .opcode = &insn->statement->opcode,
                            .mask = NV_ACTIVE};
    arena *memory = &builder->program->memory;
    ptx_verdict verdict = ptx_validate(ptx_module_of(insn), insn, memory);
    self.used_modifiers = self.inert_modifiers = verdict.inert_modifiers;
    self.single_as_double = verdict.single_as_double;

    begin(builder, insn);
    apply_guard(&self);
    guint first = builder->steps->len;
    if (verdict.error.message) {
        note_obstacle(&self, verdict.error.offset, verdict.error.message, verdict.is_malformed);
    } else {
        nv_address tagged = ptx_begin_tags(&self);
        ptx_check_ranges(&self);
        translator_for(insn)(&self);
        ptx_end_tags(&self, tagged);
    }

    const char *leftover =
        self.obstacle.insn ? NULL : ptx_find_leftover(&self, verdict.inert_operands, memory);
    if (leftover)
        note_obstacle(&self, insn->statement->span.start, leftover, false);
    if (self.obstacle.insn) {
        g_array_set_size(builder->steps, first);
        self.ends_block = false;
    }
    return self;
}

static const run_step *refusal_step(run_wave *wave, const run_step *step)
{
    return run_lanes_of(wave, step) ? run_obstacle_step(wave, step) : step + 1;
}

uint32_t ptx_translate(run_builder *builder, uint32_t address)
{
    const ptx_kernel *kernel = (const ptx_kernel *)builder->program->machine;
    const ptx_insn *insn = ptx_insn_at(kernel->code, address);
    ptx_translation done = translate(builder, insn);
    if (done.obstacle.insn)
        nv_add_step(ptx_emitter(&done), refusal_step, done.obstacle.error.message, RUN_NONE,
                    RUN_NONE, RUN_NONE);
    if (done.ends_block)
        return RUN_BLOCK_ENDS;
    if (!insn[1].starts_block)
        return insn[1].address;
    ptx_add_jump(&done, insn + 1);
    return RUN_BLOCK_ENDS;
}

void ptx_note_single_as_double(diagnostic_list *results, uint32_t address,
                               const ptx_operand *single)
{
    arena *memory = &results->memory;
    uint32_t bits = (uint32_t)single->value;
    double meant = float_of(bits);
    *LIST_ADD(memory, results->diagnostics) = (diagnostic){
        .rule = rule_name(RULE_SINGLE_AS_DOUBLE),
        .severity = IFL_NOTE,
        .at = {.address = address,
               .position = IR_IMPLICIT,
               .message = arena_printf(memory,
                                       "as a double, 0f%08X keeps its bits and is %g, not %g; "
                                       "ptxas does not convert it",
                                       bits, double_of(bits), meant)},
        .fix = arena_printf(memory, "write 0d%016" G_GINT64_MODIFIER "X", bits_of_double(meant)),
        .for_everyone = true};
}

GArray *ptx_find_obstacles(const ptx_code *code, diagnostic_list *results)
{
    GArray *obstacles = g_array_new(FALSE, FALSE, sizeof(ptx_obstacle));
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(run_step));
    ptx_kernel kernel;
    ptx_kernel_init(&kernel, code, (const uint32_t[3]){0});
    run_program *program = run_program_new(&kernel.machine.run);
    for (size_t i = 0; i < code->insns.count; i++) {
        ptx_translation done =
            translate(&(run_builder){.program = program, .steps = g_array_set_size(steps, 0)},
                      &code->insns.items[i]);
        ptx_obstacle found = done.obstacle;
        found.error.message = arena_string(&results->memory, found.error.message);
        if (done.single_as_double && done.insn->kind != PTX_RESUMES)
            ptx_note_single_as_double(results, done.insn->address, done.single_as_double);
        if (found.insn)
            g_array_append_val(obstacles, found);
    }
    run_program_unref(program);
    return obstacles;
}
