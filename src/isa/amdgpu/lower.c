/* Lowers a decoded instruction to the effects that the IR records. */
#include "isa/amdgpu/lower.h"

#include "isa/amdgpu/modes.h"
#include "isa/amdgpu/waitcnt.h"

enum { ABORTING_TRAP = 2 };

static void wait_for(lowering *self, unsigned counter, unsigned count)
{
    static const ir_class_set classes_at_zero[AMD_COUNTER_COUNT] = {C_VMCNT_ZERO, C_VSCNT_ZERO,
                                                                    C_LGKMCNT_ZERO};
    ir_insn *insn = self->insn;
    unsigned maximum = amd_counter_maximum(self->from->isa, counter);
    if (!(insn->flags & IR_WAITS))
        memset(insn->waits, IR_NO_WAIT, sizeof insn->waits);
    insn->flags |= IR_WAITS;
    insn->classes |= insn->classes & C_SALU ? C_WAIT : 0;
    if ((count & maximum) == maximum)
        return;
    insn->waits[counter] = (uint8_t)(count & maximum);
    insn->classes |= insn->waits[counter] ? 0 : classes_at_zero[counter];
}

static void lower_wait(lowering *self, uint32_t immediate)
{
    static const uint8_t combined[] = {AMD_LOAD_COUNTER, AMD_DS_COUNTER, AMD_EXPORT_COUNTER};
    const amd_insn *from = self->from;
    unsigned kind = from->row->kind;
    if (kind == AMD_KIND_WAIT_ONE) {
        wait_for(self, from->row->detail, immediate);
        /* A register adds to the count. */
        self->insn->flags |= self->insn->operand_count ? IR_UNMODELLED : 0;
    } else if (kind == AMD_KIND_WAIT_WITH_DS) {
        wait_for(self, from->row->detail, immediate >> 8);
        wait_for(self, AMD_DS_COUNTER, immediate);
    } else if (kind == AMD_KIND_WAITCNT && !amd_isa_has(from->isa, FEATURE_SPLIT_COUNTERS)) {
        for (size_t i = 0; i < G_N_ELEMENTS(combined); i++)
            wait_for(self, combined[i], amd_waitcnt_field(from->isa, immediate, combined[i]));
        self->insn->classes |= immediate ? 0 : C_ALL_COUNTS_ZERO;
    } else {
        /* On gfx12 s_waitcnt ignores its operand and is s_wait_idle. */
        for (unsigned counter = 0; kind != AMD_KIND_WAIT_ALU && counter < AMD_COUNTER_COUNT;
             counter++)
            wait_for(self, counter, 0);
        for (size_t i = 0; i < AMD_DEPCTR_FIELDS; i++)
            if (kind != AMD_KIND_WAIT_ALU ||
                !bit_field(immediate, amd_depctr_fields[i].low, amd_depctr_fields[i].width))
                self->insn->classes |= amd_depctr_fields[i].class_at_zero;
    }
}

static void lower_hardware_register(lowering *self)
{
    amd_hardware_field field = amd_hardware_field_of(self->from);
    ir_insn *insn = self->insn;
    add_operand(self, AMD_HWREG0 + field.id, 1, 0, R_HARDWARE_REGISTER);
    if (insn->classes & C_GETREG) {
        insn->classes |= field.id == AMD_HWREG_MODE ? C_GETS_MODE : 0;
    } else if (field.id == AMD_HWREG_MODE) {
        bool has_indexing = amd_isa_has(self->from->isa, FEATURE_GPR_INDEXING);
        insn->classes |= AMD_VSKIP_BIT - field.start < field.width ? C_SETS_VSKIP : 0;
        insn->roles |=
            has_indexing && AMD_INDEXING_BIT - field.start < field.width ? IR_INDEXED : 0;
    } else {
        insn->classes |= field.id == AMD_HWREG_TRAPSTS ? C_SETS_TRAPSTS : 0;
    }
}

static void lower_message(lowering *self, uint32_t immediate)
{
    enum { INTERRUPT = 1, GS = 2, DEALLOC_VGPRS = 3, GS_ALLOC = 9 };
    uint32_t id = amd_extract(immediate, MESSAGE_ID);
    self->insn->queues = 1 << Q_MESSAGE;
    if (id == INTERRUPT || id == GS || id == GS_ALLOC)
        add_operand(self, AMD_M0, 1, IR_READ, IR_SETTING);
    if (id == DEALLOC_VGPRS && amd_isa_has(self->from->isa, FEATURE_DEALLOC_VGPRS))
        self->insn->classes |= C_FREES_VGPRS;
}

static void lower_kind(lowering *self)
{
    ir_insn *insn = self->insn;
    uint32_t immediate = amd_get(self->from, F_SIMM);
    switch (self->from->row->kind) {
    case AMD_KIND_NOP:
        insn->wait_states += immediate & (amd_isas[self->from->isa].encoding.longest_nop - 1U);
        break;
    case AMD_KIND_TRAP:
        insn->flow = (immediate & 0xff) == ABORTING_TRAP ? IR_END : IR_NEXT;
        break;
    case AMD_KIND_HARDWARE_REGISTER:
        lower_hardware_register(self);
        break;
    case AMD_KIND_MESSAGE:
        lower_message(self, immediate);
        break;
    case AMD_KIND_INDEX_ON:
    case AMD_KIND_INDEX_OFF:
    case AMD_KIND_SET_INDEX:
    case AMD_KIND_SET_INDEXED:
        /* This has amd_apply_modes look at the function, and nothing is moved past it. */
        insn->roles |= IR_INDEXED;
        break;
    case AMD_KIND_SIGNAL_IF_FIRST:
        insn->queues = 1 << Q_BARRIER_SIGNAL;
        break;
    case AMD_KIND_BARRIER_WAIT:
        insn->drains = 1 << Q_BARRIER_SIGNAL;
        break;
    case AMD_KIND_MATRIX_SCALE:
        break;
    default:
        lower_wait(self, immediate);
    }
}

static void lower_ds(lowering *self)
{
    const amd_insn *from = self->from;
    ir_insn *insn = self->insn;
    bool global = amd_modifier(from, F_GDS);
    insn->queues = global ? 1 << Q_GDS | 1 << Q_GDS_SOURCES : 1 << Q_LDS;
    insn->classes |= global ? C_M0_MESSAGE : 0;
    if (from->row->traits & (T_UNBOUNDED | T_NEEDS_M0) ||
        !(global || amd_isa_has(from->isa, FEATURE_M0_BOUNDS_LDS)))
        return;
    add_operand(self, AMD_M0, 1, IR_READ, IR_SETTING | IR_BOUND);
    /* A pair of offsets counts elements, which have at least four bytes. */
    insn->value = amd_modifier(from, F_OFFSET) +
                  4 * MAX(amd_modifier(from, F_OFFSET0), amd_modifier(from, F_OFFSET1));
    insn->detail = global ? 16 : 32;
}

static unsigned queue_of_load(const amd_insn *from)
{
    amd_trait_set traits = from->row->traits;
    bool counts_as_sample =
        amd_isa_has(from->isa, FEATURE_MSAA_LOAD_IS_SAMPLE) || amd_has(from, F_SSAMP);
    if (traits & T_SAMPLES && counts_as_sample)
        return Q_SAMPLE;
    return traits & T_TRACES_RAY ? Q_BVH : Q_LOAD;
}

static void lower_vmem(lowering *self)
{
    const amd_insn *from = self->from;
    ir_insn *insn = self->insn;
    amd_trait_set traits = from->row->traits;
    bool only_stores = insn->classes & C_STORE && !(ir_result(insn));
    unsigned queue = only_stores ? Q_STORE : queue_of_load(from);
    insn->queues = (ir_queue_set)1 << queue;
    if (!(insn->classes & C_SEGMENT_VMEM)) {
        /* Where even a flat store may finish early, it keeps order with nothing. */
        if (!only_stores || amd_isa_has(from->isa, FEATURE_FLAT_OUT_OF_ORDER))
            insn->queues = 1 << Q_FLAT_MEMORY;
        insn->queues |= amd_isa_has(from->isa, FEATURE_GLOBAL_INSTRUCTIONS) ? 1 << Q_FLAT_LDS : 0;
    }
    if (amd_isa_has(from->isa, FEATURE_STORE_HOLDS_DATA) && insn->classes & C_STORE)
        insn->queues |= 1 << Q_STORE_SOURCES;

    if (traits & T_THROUGH_LDS || amd_get(from, F_LDS)) {
        add_operand(self, AMD_M0, 1, IR_READ, IR_SETTING);
        insn->classes |= C_M0_INDEX;
    }

    bool is_buffer = from->format->kind == AMD_BUFFER || from->format->kind == AMD_TBUFFER;
    /* Before scratch instructions, the stack is a buffer that needs no address register. */
    if (is_buffer && only_stores && !amd_get(from, F_OFFEN) && !amd_get(from, F_IDXEN) &&
        !amd_get(from, F_ADDR64))
        insn->flags |= IR_SPILLS;
    insn->classes |= is_buffer && amd_get(from, F_SOFFSET) < AMD_CODE_ZERO ? C_SGPR_OFFSET : 0;
    insn->classes |= is_buffer && amd_get(from, F_OFFSET) & 6 ? C_ODD_BUFFER_OFFSET : 0;
    insn->classes |= amd_get(from, F_NSA) >= 2 ? C_LONG_IMAGE : 0;
}

static void lower_export(lowering *self)
{
    enum { FIRST_POSITION = 12, FIRST_PARAMETER = 32, PRIMITIVE = 20 };
    uint32_t target = amd_get(self->from, F_TARGET);
    unsigned queue = Q_COLOR_EXPORT;
    if (target >= FIRST_PARAMETER)
        queue = Q_PARAMETER_EXPORT;
    else if (target >= FIRST_POSITION && target <= PRIMITIVE)
        queue = Q_POSITION_EXPORT;
    self->insn->queues = (ir_queue_set)1 << queue;
}

static void lower_valu(lowering *self)
{
    enum { FIRST_NARROW_FORMAT = 2 };
    const amd_insn *from = self->from;
    ir_insn *insn = self->insn;
    if (from->extension == AMD_DPP || from->extension == AMD_DPP8) {
        insn->classes |= C_DPP;
        insn->flags &= (uint16_t)~IR_PER_LANE;
    }
    if (from->row->traits & T_MATRIX_FORMATS)
        insn->weight += MIN(amd_get(from, F_CBSZ), amd_get(from, F_BLGP)) < FIRST_NARROW_FORMAT;
    if (from->format->kind == AMD_VINTERP)
        wait_for(self, AMD_EXPORT_COUNTER, amd_get(from, F_WAIT_EXP));
    if (from->second_row) {
        insn->classes |= from->second_row->classes;
        insn->flags =
            IR_PER_LANE | IR_PAIRED |
            ((insn->flags | from->second_row->flags) & (IR_MASKS | IR_CHOOSES) ? IR_MIXES : 0);
        insn->detail = from->first_of_second;
    }
}

static void lower_unit(lowering *self)
{
    ir_insn *insn = self->insn;
    if (insn->classes & C_VALU)
        lower_valu(self);
    else if (insn->classes & C_VMEM)
        lower_vmem(self);
    else if (insn->classes & C_DS)
        lower_ds(self);
    else if (insn->classes & C_SMEM)
        insn->queues = 1 << Q_SMEM;
    else if (insn->classes & C_EXPORT)
        lower_export(self);
    else if (insn->classes & C_LDS_DIRECT) {
        insn->queues = 1 << Q_LDS_DIRECT;
        /* It waits until at most so many VALU instructions are running. */
        insn->detail =
            (uint8_t)MAX(amd_get(self->from, F_WAIT_VDST), amd_get(self->from, F_WAIT_VA_VDST));
        bool waits_for_valu = insn->detail == 0;
        bool waits_for_memory =
            amd_has(self->from, F_WAIT_VM_VSRC) && !amd_get(self->from, F_WAIT_VM_VSRC);
        insn->classes |= waits_for_valu ? C_VA_VDST_ZERO : 0;
        insn->classes |= waits_for_memory ? C_VM_VSRC_ZERO : 0;
    }
}

static uint8_t spaces_of(const lowering *self)
{
    const ir_insn *insn = self->insn;
    if (insn->classes & C_DS)
        return amd_modifier(self->from, F_GDS) ? IR_GLOBAL : IR_SHARED;
    if (insn->classes & C_LDS_DIRECT)
        return IR_SHARED;
    if (!(insn->classes & C_VMEM))
        return g_str_has_prefix(self->from->row->mnemonic, "s_scratch_") ? IR_PRIVATE : IR_GLOBAL;
    if (!(insn->classes & C_SEGMENT_VMEM))
        return IR_GENERIC;
    bool is_scratch = g_str_has_prefix(self->from->row->mnemonic, "scratch_");
    unsigned spaces = is_scratch ? IR_PRIVATE : IR_GLOBAL;
    return insn->classes & C_M0_INDEX ? spaces | IR_SHARED : spaces;
}

unsigned amd_access_effects(const amd_row *row, bool has_lds_modifier)
{
    unsigned effects = row->traits & T_LOADS ? EFFECT_READS : 0;
    effects |= row->traits & T_STORES ? EFFECT_WRITES : 0;
    if (effects && (has_lds_modifier || row->traits & T_THROUGH_LDS))
        return EFFECT_READS | EFFECT_WRITES;
    return effects == (EFFECT_READS | EFFECT_WRITES) ? effects | EFFECT_ATOMIC : effects;
}

static void lower_memory(lowering *self)
{
    ir_insn *insn = self->insn;
    const amd_row *row = self->from->row;
    unsigned effects =
        amd_access_effects(row, insn->classes & C_VMEM && insn->classes & C_M0_INDEX);
    if (effects) {
        const ir_operand *result = ir_result(insn);
        unsigned stored = 0;
        IR_EACH_OPERAND (operand, insn) {
            stored += operand->roles & IR_STORED ? operand->count : 0;
        }
        insn->memory.spaces = spaces_of(self);
        insn->memory.bytes = (uint8_t)(4 * MAX(stored, result ? result->count : 0));
    }
    if (row->traits & T_ORDERS || insn->classes & C_WAIT)
        effects |= EFFECT_ORDERS;
    insn->memory.effects = (uint8_t)effects;
}

/* The classes that depend on which scalar registers the operands are. */
static void summarise_operands(lowering *self)
{
    ir_insn *insn = self->insn;
    IR_EACH_OPERAND (operand, insn) {
        insn->roles |= operand->roles;
        if (!(operand->roles & (R_SCALAR_RESULT | R_SCALAR_SOURCE)))
            continue;
        if (operand->reg >= AMD_EXEC) {
            insn->classes |= operand->access & IR_WRITE ? C_WRITES_EXEC : 0;
            insn->classes |= operand->access & IR_READ ? C_READS_EXEC : 0;
        } else if (operand->access & IR_WRITE && operand->reg == AMD_VCC && operand->count == 2) {
            insn->classes |= C_WRITES_WHOLE_VCC;
        } else if (operand->access & IR_WRITE && operand->reg == AMD_M0) {
            insn->classes |= C_WRITES_M0;
        }
    }
    if (insn->classes & C_VALU && insn->roles & R_SCALAR_RESULT)
        insn->classes |= C_WRITES_SGPR;
}

static bool has_twin_sources(const amd_insn *from)
{
    const amd_operand *second = &from->operands[from->operand_count - 1], *first = second - 1;
    return first->kind == AMD_IS_REGISTER && second->kind == AMD_IS_REGISTER &&
           first->value == second->value && first->marks == second->marks &&
           from->extension == AMD_PLAIN;
}

static bool has_zero_source(const amd_insn *from)
{
    for (unsigned i = 1; i < from->operand_count && from->extension == AMD_PLAIN; i++) {
        const amd_operand *source = &from->operands[i];
        if (source->kind == AMD_IS_CODE ? source->value == AMD_CODE_ZERO
                                        : source->kind == AMD_IS_LITERAL && !source->value)
            return !source->marks;
    }
    return false;
}

void amd_lower(const amd_insn *from, uint32_t address, ir_insn *insn, ir_operand *operands)
{
    const amd_row *row = from->row;
    lowering self = {.from = from, .insn = insn, .operands = operands};
    *insn = (ir_insn){.classes = row->classes,
                      .operands = operands,
                      .address = address,
                      .opcode = row->first_of_name,
                      .flags = row->flags,
                      .size = from->size,
                      .flow = row->flow,
                      .op = row->op,
                      .detail = row->detail,
                      .wait_states = 1,
                      .weight = row->weight};
    if (row->flow != IR_NEXT)
        insn->value = amd_branch_target(from, address);

    amd_lower_operands(&self);
    if (row->kind)
        lower_kind(&self);
    lower_unit(&self);

    if (row->traits & T_ONE_SOURCE)
        add_operand(&self, 0, 0, 0, IR_CONSTANT);
    if (row->traits & T_NEEDS_M0)
        add_operand(&self, AMD_M0, 1, IR_READ, IR_SETTING);
    if (row->traits & T_UNCOUNTED)
        insn->queues = 0;
    if ((row->traits & T_CANCELS && has_twin_sources(from)) ||
        (row->traits & T_ZERO_ABSORBS && has_zero_source(from)))
        insn->flags |= IR_CANCELS;
    if (!(row->classes & C_VALU))
        lower_memory(&self);
    summarise_operands(&self);
}

void amd_clear_other_half(ir_insn *insn, ir_operand *operands)
{
    for (unsigned i = 0; insn->queues && i < insn->operand_count; i++) {
        ir_operand *operand = &operands[i];
        if (operand->access & IR_WRITE && operand->halves != IR_BOTH_HALVES) {
            operand->roles |= operand->halves == IR_LOW_HALF ? IR_FILLS_LOW : IR_FILLS_HIGH;
            operand->halves = IR_BOTH_HALVES;
            insn->roles |= operand->roles;
        }
    }
}
