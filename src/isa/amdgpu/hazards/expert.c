/*
 * Follows the scheduling mode, and the VGPR accesses that are pending, along all paths.
 *
 * va_vdst counts VALU instructions until they are done, and vm_vsrc memory instructions until they
 * have read their VGPRs. While an access is pending, so are the younger ones of its pipe. So a wait
 * for at most that many covers it, whatever the other pipes do.
 *
 * The counters run in every mode. In normal mode the hardware itself waits on them.
 */
#include "isa/amdgpu/hazards/expert.h"

#include "analysis/indexed.h"
#include "diag/causes.h"
#include "ir/dataflow.h"
#include "ir/values.h"
#include "isa/amdgpu/modes.h"
#include "isa/amdgpu/waitcnt.h"

/* Bits 1:0 of SCHED_MODE, and sets of their values. Mode 1 also drops the checks on SGPRs. */
enum { HWREG_SCHED_MODE = 26, MODE_BITS = 3, NORMAL_MODE = 0, EXPERT_MODE = 2 };
enum { IN_NORMAL_MODE = 1 << NORMAL_MODE, IN_EXPERT_MODE = 1 << EXPERT_MODE };

/* A stored state starts with an access to no register, whose modes are those of the wave. */
enum { NO_REGISTER = 0 };

typedef struct {
    checker *checker;
    const ir_code *code;
    LIST(expert_access) now; /* in the order of key_of, so the one for the wave is first */
    ir_lists stored;
    bool follows_memory_wait;
} analysis;

#define EACH_ACCESS(access, self)                                                                  \
    for (expert_access *access = (self)->now.items + 1;                                            \
         access < (self)->now.items + (self)->now.count; access++)

static uint8_t *wave_modes(const analysis *self)
{
    return &self->now.items[0].modes;
}

static uint32_t key_of(const expert_access *access)
{
    return (uint32_t)access->reg << 16 | (uint32_t)access->pipes << 8 |
           (uint32_t)access->halves << 2 | (uint32_t)access->is_write << 1 | access->is_doubtful;
}

static int compare_accesses(const void *left, const void *right)
{
    uint32_t a = key_of(left), b = key_of(right);
    return (a > b) - (a < b);
}

/* Where it is not certain which of two pipes runs an instruction, it is in both. */
static uint8_t pipes_of(const ir_insn *insn)
{
    if (insn->classes & C_DS)
        return PIPE_LDS;
    if (insn->classes & C_VMEM)
        return insn->classes & C_RESOURCE_VMEM ? PIPE_RESOURCE : PIPE_FLAT;
    if (!(insn->classes & C_VALU_WORK))
        return 0;
    if (insn->classes & (C_WMMA | C_DOT))
        return insn->flags & IR_PAIRED ? PIPE_MATRIX | PIPE_CORE : PIPE_MATRIX;
    if (insn->classes & C_TRANS)
        return PIPE_TRANS;

    amd_trait_set traits = amd_rows[insn->opcode].traits;
    if (traits & T_CORE_OR_DOUBLE_PIPE)
        return PIPE_CORE | PIPE_DOUBLE;
    return traits & T_DOUBLE_PIPE ? PIPE_DOUBLE : PIPE_CORE;
}

static bool is_vgpr(const ir_operand *operand)
{
    return operand->count && operand->reg >= AMD_V0;
}

static void drop_settled(analysis *self)
{
    size_t kept = 1;
    EACH_ACCESS(access, self)
    {
        if (access->modes)
            self->now.items[kept++] = *access;
    }
    self->now.count = kept;
}

static expert_wait wait_of(const analysis *self, const ir_insn *insn)
{
    expert_wait wait;
    wait.va_vdst = insn->classes & C_VA_VDST_ZERO ? 0 : VA_VDST_NO_WAIT;
    wait.vm_vsrc = insn->classes & C_VM_VSRC_ZERO ? 0 : VM_VSRC_NO_WAIT;
    if (amd_rows[insn->opcode].kind == AMD_KIND_WAIT_ALU) {
        amd_insn decoded = amd_decode_again(self->checker->function, self->code, insn);
        uint32_t immediate = amd_get(&decoded, F_SIMM);
        wait.va_vdst = (uint8_t)amd_depctr_count(immediate, C_VA_VDST_ZERO);
        wait.vm_vsrc = (uint8_t)amd_depctr_count(immediate, C_VM_VSRC_ZERO);
    } else if (insn->classes & C_LDS_DIRECT) {
        wait.va_vdst = insn->detail;
    }
    return wait;
}

static bool is_covered(const expert_access *access, expert_wait wait)
{
    if (access->pipes & ALU_PIPES)
        return wait.va_vdst != VA_VDST_NO_WAIT && wait.va_vdst <= access->younger;
    return wait.vm_vsrc != VM_VSRC_NO_WAIT && wait.vm_vsrc <= access->younger;
}

/* A memory instruction that is complete has read its sources. */
static bool is_complete(const expert_access *access, const ir_insn *insn)
{
    for (unsigned c = 0; insn->flags & IR_WAITS && c < AMD_COUNTER_COUNT; c++)
        if (insn->waits[c] < access->covering_counts[c])
            return true;
    return false;
}

/* Settles what the instruction waits for before it issues, or the hardware does for it. */
static void apply_waits(analysis *self, const ir_insn *insn)
{
    expert_wait wait = wait_of(self, insn);
    uint8_t interlocked = 0;
    if (insn->classes & (C_VMEM | C_DS | C_EXPORT))
        interlocked = ALU_PIPES;
    else if (insn->classes & C_VALU)
        interlocked = MEMORY_PIPES;

    EACH_ACCESS(access, self)
    {
        if (is_covered(access, wait) || is_complete(access, insn))
            access->modes = 0;
        else if (access->pipes & interlocked)
            access->modes &= (uint8_t)~IN_NORMAL_MODE;
    }
    drop_settled(self);
}

static bool can_overtake(const ir_insn *insn, const ir_operand *operand,
                         const expert_access *access)
{
    bool is_interlocked =
        !(access->modes & ~IN_NORMAL_MODE) || (insn->classes & C_VALU && access->pipes & ALU_PIPES);
    return !is_interlocked && (access->is_write || operand->access & IR_WRITE) &&
           ir_covers(operand, access->reg) && operand->halves & access->halves;
}

static void report_doubt(checker *check, const expert_conflict *conflict)
{
    const char *name = check_registers_text(check, conflict->earlier.reg, 1);
    bool is_own = conflict->operand->roles & IR_UNBOUNDED;
    const ir_insn *indexed = is_own ? conflict->insn : conflict->earlier.insn;
    indexed_report_unknown(
        check, indexed, is_own ? conflict->operand : NULL,
        check_text(check, "%s, which in expert scheduling mode needs an s_wait_alu", name));
}

/* Reports the most severe conflict of an instruction, and of those the nearest. */
static void check_insn(analysis *self, const ir_insn *insn)
{
    checker *check = self->checker;
    expert_wait needed = {.va_vdst = VA_VDST_NO_WAIT, .vm_vsrc = VM_VSRC_NO_WAIT};
    expert_conflict worst = {0}, doubt = {0};
    ifl_severity worst_severity = IFL_NOTE;
    IR_EACH_OPERAND (operand, insn) {
        EACH_ACCESS(access, self)
        {
            if (!can_overtake(insn, operand, access))
                continue;
            expert_conflict conflict = {.earlier = *access,
                                        .insn = insn,
                                        .operand = operand,
                                        .is_same_pipe = access->pipes & pipes_of(insn),
                                        .follows_memory_wait = self->follows_memory_wait};
            if (access->is_doubtful || operand->roles & IR_UNBOUNDED) {
                doubt = conflict;
                continue;
            }
            if (access->pipes & ALU_PIPES)
                needed.va_vdst = MIN(needed.va_vdst, MIN(access->younger, VA_VDST_NO_WAIT - 1));
            else
                needed.vm_vsrc = MIN(needed.vm_vsrc, MIN(access->younger, VM_VSRC_NO_WAIT - 1));

            ifl_severity severity = expert_severity(check, &conflict);
            if (!worst.insn || severity > worst_severity ||
                (severity == worst_severity && access->distance < worst.earlier.distance)) {
                worst = conflict;
                worst_severity = severity;
            }
        }
    }

    /* A compiler knows which registers its arrays have. */
    if (doubt.insn && worst_severity == IFL_NOTE && !check->function->entry->compiled)
        report_doubt(check, &doubt);
    if (worst.insn &&
        (worst_severity != IFL_NOTE || check->pedantic || expert_is_always_shown(&worst)))
        expert_report(check, &worst, needed);
    if (worst_severity == IFL_NOTE)
        return;

    /* Go on as if the wait were there, so that one fault gives one finding. */
    EACH_ACCESS(access, self)
    {
        if (is_covered(access, needed))
            access->modes = 0;
    }
}

/* The memory counters that an instruction raises, and those on which it is sure to be last. */
typedef struct {
    ir_counter_set raised, completing;
} counter_sets;

static counter_sets counters_of(const ir_machine *machine, const ir_insn *insn)
{
    counter_sets sets = {0};
    for (unsigned queues = insn->queues; insn->classes & (C_VMEM | C_DS) && queues;
         queues &= queues - 1) {
        const ir_queue *queue = &machine->queues[__builtin_ctz(queues)];
        sets.raised |= BIT(queue->counter);
        if (!queue->doubtful)
            sets.completing |= BIT(queue->counter);
    }
    return sets;
}

/* A memory instruction that completes vouches for the reads of older ones in its pipe too. */
static void count_memory_insn(expert_access *access, counter_sets counters, uint8_t pipes)
{
    for (unsigned c = 0; c < AMD_COUNTER_COUNT; c++) {
        uint8_t *covering = &access->covering_counts[c];
        bool vouches = access->pipes & pipes && counters.completing >> c & 1;
        if ((vouches || (*covering && counters.raised >> c & 1)) && *covering < IR_NO_WAIT)
            ++*covering;
    }
}

/* The last writer of a register decides: whoever waits for it has waited for all before it. */
static bool is_replaced(const expert_access *access, const ir_insn *insn)
{
    IR_EACH_OPERAND (operand, insn) {
        if (operand->access & IR_WRITE && ir_covers(operand, access->reg) &&
            !(access->halves & ~operand->halves) && !(operand->roles & (IR_INDEXED | IR_UNUSED)))
            return true;
    }
    return false;
}

static void advance(analysis *self, const ir_insn *insn, uint8_t pipes, counter_sets counters)
{
    EACH_ACCESS(access, self)
    {
        access->distance += access->distance < UINT16_MAX;
        if (access->pipes & pipes && access->younger < VA_VDST_NO_WAIT)
            access->younger++;
        if (counters.raised && access->pipes & MEMORY_PIPES)
            count_memory_insn(access, counters, pipes);
        if (insn->roles & R_VECTOR_RESULT && is_replaced(access, insn))
            access->modes = 0;
    }
    drop_settled(self);
}

/* It takes the place of an older access of the same kind. */
static void add_access(analysis *self, expert_access added)
{
    size_t at = self->now.count;
    while (key_of(&self->now.items[at - 1]) > key_of(&added))
        at--;
    if (key_of(&self->now.items[at - 1]) == key_of(&added)) {
        self->now.items[at - 1] = added;
        return;
    }
    (void)LIST_ADD(self->checker->scratch, self->now);
    expert_access *place = &self->now.items[at];
    memmove(place + 1, place, (self->now.count - 1 - at) * sizeof *place);
    *place = added;
}

/* The results of memory instructions are the business of the wait check. */
static void add_accesses(analysis *self, const ir_insn *insn, uint8_t pipes, counter_sets counters)
{
    IR_EACH_OPERAND (operand, insn) {
        bool is_write = operand->access & IR_WRITE && pipes & ALU_PIPES;
        if (!is_vgpr(operand) || !(is_write || operand->access & IR_READ))
            continue;
        expert_access access = {.insn = insn,
                                .halves = operand->halves,
                                .pipes = pipes,
                                .is_write = is_write,
                                .is_doubtful = operand->roles & IR_UNBOUNDED,
                                .modes = *wave_modes(self),
                                .distance = 1};
        for (unsigned c = 0; c < AMD_COUNTER_COUNT; c++)
            access.covering_counts[c] = counters.completing >> c & 1;
        for (unsigned i = 0; i < operand->count; i++) {
            access.reg = (uint16_t)(operand->reg + i);
            add_access(self, access);
        }
    }
}

static bool sets_sched_mode(const ir_insn *insn)
{
    return insn->classes & C_SETREG &&
           ir_with_role(insn, R_HARDWARE_REGISTER)->reg == AMD_HWREG0 + HWREG_SCHED_MODE;
}

static ir_values values_written(const analysis *self, const ir_block *block, const ir_insn *insn,
                                const amd_insn *decoded)
{
    const ir_operand *source = ir_with_role(insn, R_SCALAR_SOURCE);
    if (source)
        return ir_values_nearby(self->checker->function, block, insn, source);
    const amd_operand *written = &decoded->operands[1];
    return (ir_values){.constants = {written->kind == AMD_IS_NULL ? 0 : written->value},
                       .count = 1};
}

/* Gives the modes that the write can leave, from a set of those before it. */
static uint8_t modes_after(uint8_t modes, amd_hardware_field field, const ir_values *values)
{
    uint32_t written = (uint32_t)(BIT(field.width) - 1) << field.start & MODE_BITS;
    uint8_t after = 0;
    for (uint32_t mode = 0; mode <= MODE_BITS; mode++)
        for (uint32_t i = 0; modes >> mode & 1 && i < values->count; i++)
            after |= 1U << ((mode & ~written) | (values->constants[i] << field.start & written));
    return after;
}

static void report_unchecked(checker *check, const ir_insn *insn, const char *message)
{
    diagnostic *diag = check_report(check, RULE_UNMODELLED, IFL_NOTE, insn, NULL, NULL, message);
    diag->cause = cause_name(CAUSE_SCHED_MODE);
    diag->fix = "write the constant 0 or 2";
}

static void set_mode(analysis *self, const ir_block *block, const ir_insn *insn, bool report)
{
    amd_insn decoded = amd_decode_again(self->checker->function, self->code, insn);
    amd_hardware_field field = amd_hardware_field_of(&decoded);
    if (!(MODE_BITS >> field.start))
        return;

    /* To take an unknown mode for expert mode would give false alarms. */
    ir_values values = values_written(self, block, insn, &decoded);
    bool is_known = values.count && !values.unknown && !values.from_entry && !values.return_address;
    if (!is_known)
        values = (ir_values){.constants = {NORMAL_MODE}, .count = 1};
    for (size_t i = 0; i < self->now.count; i++)
        self->now.items[i].modes = modes_after(self->now.items[i].modes, field, &values);

    if (report && !is_known)
        report_unchecked(self->checker, insn,
                         "this writes an unknown value to SCHED_MODE, so the waits that expert "
                         "scheduling mode would need from here are unchecked");
    else if (report && *wave_modes(self) & ~(IN_NORMAL_MODE | IN_EXPERT_MODE))
        report_unchecked(self->checker, insn,
                         "of the scheduling modes only 0 and 2 are modelled, so the waits that "
                         "this one needs for SGPRs and VCC are unchecked");
}

static bool waits_for_vector_memory(const ir_insn *insn)
{
    for (unsigned c = 0; insn->flags & IR_WAITS && c < AMD_COUNTER_COUNT; c++)
        if (c != AMD_SCALAR_COUNTER && c != AMD_EXPORT_COUNTER && insn->waits[c] != IR_NO_WAIT)
            return true;
    return false;
}

static void step_insn(analysis *self, const ir_block *block, const ir_insn *insn, bool report)
{
    uint8_t pipes = pipes_of(insn);
    counter_sets counters = counters_of(self->checker->machine, insn);
    apply_waits(self, insn);
    if (report && insn->roles & (R_VECTOR_SOURCE | R_VECTOR_RESULT))
        check_insn(self, insn);
    advance(self, insn, pipes, counters);
    if (pipes)
        add_accesses(self, insn, pipes, counters);
    if (sets_sched_mode(insn))
        set_mode(self, block, insn, report);

    if (waits_for_vector_memory(insn))
        self->follows_memory_wait = true;
    else if (insn->operand_count && insn->flow == IR_NEXT && !sets_sched_mode(insn))
        self->follows_memory_wait = false;
}

/* Such a call is reported as unchecked, and may well lead to code that expects the mode. */
static bool is_unfollowed(const ir_function *function, const ir_insn *call)
{
    for (size_t i = 0; i < function->gaps.count; i++)
        if (function->gaps.items[i].address == call->address)
            return true;
    return false;
}

/* The caller may go straight back into expert mode. */
static void check_return(const analysis *self, const ir_insn *insn)
{
    const expert_access *nearest = NULL;
    EACH_ACCESS(access, self)
    {
        /* LLVM 22 takes a wait on any memory counter to stand for one on vm_vsrc. */
        bool is_excused = self->follows_memory_wait && access->pipes & MEMORY_PIPES;
        if (!is_excused && (!nearest || access->distance < nearest->distance))
            nearest = access;
    }
    if (nearest)
        expert_report_pending(self->checker, insn, nearest);
}

static void step(void *data, const ir_block *block, bool report)
{
    analysis *self = data;
    const ir_function *function = self->checker->function;
    self->follows_memory_wait = false;
    IR_EACH_INSN (insn, function, block)
        step_insn(self, block, insn, report);

    /* By the calling convention, a function starts and ends in normal mode with nothing pending. */
    bool leaves = block->calls_opaque || (block->returns && function->entry->kind == IR_FUNCTION);
    if (!leaves)
        return;
    const ir_insn *last = ir_last(function, block);
    if (report && *wave_modes(self) & ~IN_NORMAL_MODE && !is_unfollowed(function, last))
        expert_report_left_on(self->checker, last);
    else if (report && !block->calls_opaque)
        check_return(self, last);
    self->now.count = 1;
}

static void restore(void *data, const void *stored)
{
    analysis *self = data;
    const ir_list *list = stored;
    const expert_access *items = list->items;
    self->now.count = 0;
    for (size_t i = 0; i < list->count; i++)
        *LIST_ADD(self->checker->scratch, self->now) = items[i];
}

/* Keeps the worse of the two in each respect, and tells whether known changed. */
static bool merge(expert_access *known, const expert_access *other)
{
    bool changed = other->modes & ~known->modes || other->younger < known->younger ||
                   other->distance < known->distance;
    if (other->distance < known->distance)
        known->insn = other->insn;
    known->modes |= other->modes;
    known->younger = MIN(known->younger, other->younger);
    known->distance = MIN(known->distance, other->distance);
    for (unsigned c = 0; c < AMD_COUNTER_COUNT; c++) {
        changed |= other->covering_counts[c] < known->covering_counts[c];
        known->covering_counts[c] = MIN(known->covering_counts[c], other->covering_counts[c]);
    }
    return changed;
}

static bool join(void *data, void **stored, const ir_block *from, ir_edge edge)
{
    (void)from;
    (void)edge;
    analysis *self = data;
    ir_list *list = *stored;
    if (!list) {
        *stored = ir_list_new(&self->stored, self->now.items, self->now.count);
        return true;
    }

    size_t sorted = list->count;
    bool changed = false;
    for (size_t i = 0; i < self->now.count; i++) {
        const expert_access *access = &self->now.items[i];
        expert_access *known =
            bsearch(access, list->items, sorted, sizeof *access, compare_accesses);
        if (known)
            changed |= merge(known, access);
        else
            *(expert_access *)ir_list_add(&self->stored, list) = *access;
    }
    if (list->count > sorted)
        qsort(list->items, list->count, sizeof(expert_access), compare_accesses);
    return changed || list->count > sorted;
}

const ir_insn *amd_sched_mode_write(const ir_function *function)
{
    if (!amd_isa_has(((const amd_machine *)function->machine)->isa, FEATURE_EXPERT_SCHEDULING))
        return NULL;
    for (uint32_t i = 0; function->classes & C_SETREG && i < function->insn_count; i++)
        if (sets_sched_mode(&function->insns[i]))
            return &function->insns[i];
    return NULL;
}

void amd_check_expert_mode(checker *check, const ir_code *code)
{
    static const ir_dataflow problem = {.restore = restore, .step = step, .join = join};
    const ir_insn *write = amd_sched_mode_write(check->function);
    if (!write)
        return;
    if (check->function->merged)
        check_report(check, RULE_UNFOLLOWED, IFL_NOTE, write, NULL, NULL,
                     "calls are recursive or nest too deeply to follow each by itself, so the "
                     "waits of expert scheduling mode are unchecked across them");

    analysis self = {
        .checker = check, .code = code, .stored = {.item_size = sizeof(expert_access)}};
    *LIST_ADD(check->scratch, self.now) =
        (expert_access){.reg = NO_REGISTER, .modes = IN_NORMAL_MODE};
    const ir_block *stop = ir_solve_lists(check->function, &problem, &self, &self.stored);
    if (stop)
        check_gave_up(check, stop, "the waits of expert scheduling mode");
}
