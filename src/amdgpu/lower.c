/* A decoded instruction to its effects. */
#include "amdgpu/machine.h"
#include "amdgpu/waitcnt.h"

enum { HWREG_MODE = 1, HWREG_TRAPSTS = 3, MODE_VSKIP_BIT = 28, ABORTING_TRAP = 2 };

typedef struct {
    const amd_insn *from;
    ir_insn *insn;
    ir_operand *operands;
} lowering;

static ir_operand *add(lowering *self, uint32_t reg, unsigned count, unsigned access,
                       uint32_t roles)
{
    if (access & IR_READ && reg != AMD_SCC)
        roles |= reg >= AMD_V0 ? R_VECTOR_SOURCE : R_SCALAR_SOURCE;
    if (access & IR_WRITE && reg != AMD_SCC)
        roles |= reg >= AMD_V0 ? R_VECTOR_RESULT : R_SCALAR_RESULT;
    ir_operand *operand = &self->operands[self->insn->operand_count++];
    *operand =
        (ir_operand){reg, roles, (uint8_t)count, (uint8_t)access, IR_BOTH_HALVES, IR_IMPLICIT};
    return operand;
}

static uint8_t half(bool high)
{
    return high ? IR_HIGH_HALF : IR_LOW_HALF;
}

static uint8_t halves_of_sdwa_select(uint32_t select)
{
    return select == AMD_SDWA_DWORD ? IR_BOTH_HALVES
                                    : half(select == 2 || select == 3 || select == 5);
}

/* Narrows a source of the vector ALU to the part that it reads. */
static void narrow_source(const amd_insn *from, const amd_operand *named, int source,
                          ir_operand *operand)
{
    const amd_operand_spec *spec = named->spec;
    bool for_low = amd_op_sel(from) >> source & 1;
    if (from->extension == AMD_SDWA && source < 2) {
        operand->halves = halves_of_sdwa_select(amd_sdwa_source_select(from, source));
    } else if (from->format->kind != AMD_VOP3P) {
        if (spec->flags & AMD_IS_16_BIT)
            operand->halves = half(named->marks & AMD_HIGH || for_low);
    } else if (from->row->modifiers & BIT(F_OP_SEL_HI) &&
               !(from->row->classes & (C_DOT | C_WMMA))) {
        bool for_high = amd_op_sel_hi(from) >> source & 1;
        if (from->row->traits & T_MIXED_PRECISION) {
            operand->halves = for_high ? half(for_low) : IR_BOTH_HALVES;
        } else if (operand->count == 1) {
            operand->halves = half(for_low) | half(for_high);
        } else if (for_low == for_high || from->row->traits & T_ONE_PART_EACH) {
            operand->reg += for_low;
            operand->count = 1;
        }
    }
}

static void describe_vector_result(const amd_insn *from, const amd_operand *named,
                                   ir_operand *operand)
{
    enum { PRESERVE = 2 };
    uint64_t traits = from->row->traits;
    uint32_t op_sel = amd_op_sel(from);
    bool high = named->marks & AMD_HIGH || traits & T_HIGH_RESULT ||
                (op_sel & 8 && from->format->kind == AMD_VOP3);
    bool shifted = high || traits & T_NIBBLE_RESULT || (traits & T_BYTE_RESULT && op_sel & 4);
    /* gfx8 and gfx9 clear the other half, but for the instructions that can choose a half. */
    bool keeps_other_half = from->isa >= ISA_1010 || from->row->modifiers & BIT(F_OP_SEL);
    if (from->extension == AMD_SDWA) {
        shifted = amd_sdwa_result_select(from) != AMD_SDWA_DWORD;
        if (bit_field(from->extra[0], 11, 2) == PRESERVE)
            operand->halves = halves_of_sdwa_select(amd_sdwa_result_select(from));
    } else if (named->spec->flags & AMD_NAMES_HALF ||
               (traits & T_HALF_RESULT && keeps_other_half)) {
        operand->halves = half(high);
    }
    operand->roles |= shifted ? R_SHIFTED_RESULT : 0;
    operand->roles |=
        from->row->modifiers & BIT(F_OP_SEL_HI) && amd_op_sel_hi(from) & 1 ? R_PACKED_RESULT : 0;
}

static void describe_valu_operand(const amd_insn *from, const amd_operand *named,
                                  ir_operand *operand)
{
    uint64_t classes = from->row->classes;
    int source = amd_source_number(named->spec);
    if (source >= 0 && named->spec->type != AMD_MASK)
        narrow_source(from, named, source, operand);
    if (operand->reg >= AMD_V0) {
        if (source < 0)
            describe_vector_result(from, named, operand);
        if (source == 0 && (from->extension == AMD_DPP || from->extension == AMD_DPP8))
            operand->roles |= R_SHUFFLED_SOURCE;
        /* A sparse instruction accumulates in its result, and its third source is an index. */
        bool accumulates = source < 0 || (source == 2 && named->spec->type != AMD_VGPR);
        if (classes & (C_MFMA | C_WMMA | C_DOT) && operand->access & IR_READ)
            operand->roles |= accumulates ? R_MATRIX_C : R_MATRIX_AB;
    } else if (operand->access & IR_READ) {
        if (named->spec->type == AMD_MASK)
            operand->roles |= from->row->traits & T_CARRY_IN ? R_CARRY_IN : R_SELECT_MASK;
        else
            operand->roles |= R_SCALAR_DATA;
        if (source == 1 && classes & (C_READLANE | C_WRITELANE))
            operand->roles |= R_LANE_SELECT;
    }
}

static void describe_memory_data(const amd_insn *from, ir_operand *operand)
{
    uint64_t traits = from->row->traits;
    /* From gfx11 a load into one half can disturb the other. */
    bool whole =
        traits & T_WHOLE_REGISTERS || (operand->access & IR_WRITE && from->isa >= ISA_1100);
    if (traits & (T_LOW_DATA | T_HIGH_DATA) && !whole)
        operand->halves = half(traits & T_HIGH_DATA);
    if (traits & T_MASKED_BLOCK)
        operand->roles |= IR_UNUSED;
    if (!(operand->access & IR_READ) || traits & T_SHUFFLE)
        return;
    operand->roles |= IR_STORED;
    bool is_buffer = from->format->kind == AMD_BUFFER || from->format->kind == AMD_TBUFFER;
    bool has_offset_register = is_buffer && amd_get(from, F_SOFFSET) < AMD_CODE_ZERO;
    if (operand->count > 2 &&
        ((is_buffer && !has_offset_register) || from->format->kind == AMD_FLAT))
        operand->roles |= R_WIDE_DATA;
    if (from->isa == ISA_600 && from->row->classes & C_VMEM)
        operand->roles |= IR_HELD;
}

static void describe_memory_operand(lowering *self, const amd_operand *named, ir_operand *operand)
{
    const amd_insn *from = self->from;
    unsigned field = named->spec->field;
    bool is_address = field == F_VADDR || field == F_SADDR || field == F_SBASE ||
                      field == F_SRSRC || field == F_SSAMP || field == F_SOFFSET ||
                      field == F_OFFSET;
    if (!is_address)
        describe_memory_data(from, operand);
    else if (!(from->row->traits & T_SHUFFLE))
        operand->roles |= IR_ADDRESS;
    if (field == F_SRSRC && amd_get(from, F_R128))
        operand->count = 4;
    if (operand->access & IR_READ && (amd_modifier(from, F_GDS) || from->row->classes & C_EXPORT))
        operand->roles |= IR_HELD;
    /* An atomic that returns into its data takes that at issue, and gives the result later. */
    if (operand->access == (IR_READ | IR_WRITE) && !is_address) {
        unsigned returned =
            from->row->traits & T_COMPARE_SWAP ? MAX(operand->count / 2, 1) : operand->count;
        operand->access = IR_READ;
        operand->roles &= ~(uint32_t)(R_VECTOR_RESULT | R_SCALAR_RESULT);
        add(self, operand->reg, returned, IR_WRITE, 0)->position = operand->position;
    }
}

static void add_register(lowering *self, const amd_operand *named, unsigned position)
{
    const amd_insn *from = self->from;
    uint64_t traits = from->row->traits;
    ir_operand *operand = add(self, named->value, named->count, named->access, 0);
    operand->position = (uint8_t)position;
    if (from->row->classes & C_VALU)
        describe_valu_operand(from, named, operand);
    else if (!(from->row->classes & C_SALU))
        describe_memory_operand(self, named, operand);
    else if (named->access & AMD_WRITE && named->value >= AMD_EXEC)
        operand->roles |= R_NAMED_EXEC_RESULT;
    else if (named->access == AMD_READ &&
             (from->row->flow == IR_JUMP_INDIRECT || from->row->flow == IR_CALL_INDIRECT))
        operand->roles |= IR_CONDITION;
    if (traits & T_KEEPS_RESULT && named->access == (AMD_READ | AMD_WRITE))
        operand->roles |= IR_KEPT;
    if (traits & (position == 0 ? T_INDEXED_RESULT : T_INDEXED_SOURCE))
        operand->roles |= IR_INDEXED;
}

/* A constant that an op follows. Tells whether the operand has a value that we know. */
static bool add_constant(lowering *self, const amd_operand *named)
{
    uint32_t value = named->kind == AMD_IS_NULL ? 0 : named->value;
    if (named->kind == AMD_IS_CODE && !amd_is_integer_code(value))
        return false;
    if (named->kind == AMD_IS_CODE)
        value = (uint32_t)amd_integer_of_code(value);
    else if (named->spec->field == F_SIMM && !(self->from->row->traits & T_UNSIGNED_IMMEDIATE))
        value = (uint32_t)sign_extend(value, 16);
    add(self, value, 0, 0, IR_CONSTANT);
    return true;
}

static void add_other_operand(lowering *self, const amd_operand *named, unsigned position)
{
    ir_insn *insn = self->insn;
    unsigned mask_size = self->from->wave_size / 32U;
    uint32_t code = named->kind == AMD_IS_CODE ? named->value : 0;
    if (code == AMD_CODE_VCCZ || code == AMD_CODE_EXECZ)
        add(self, code == AMD_CODE_VCCZ ? AMD_VCC : AMD_EXEC, mask_size, IR_READ, R_ZERO_FLAG)
            ->position = (uint8_t)position;
    else if (code == AMD_CODE_SCC)
        add(self, AMD_SCC, 1, IR_READ, 0)->position = (uint8_t)position;
    else if (code == AMD_CODE_LDS_DIRECT)
        add(self, AMD_M0, 1, IR_READ, IR_SETTING);
    insn->classes |= code == AMD_CODE_LDS_DIRECT ? C_M0_INDEX : 0;
    insn->roles |= named->kind == AMD_IS_LITERAL || named->spec->field == F_LITERAL ? R_LITERAL : 0;

    bool is_source = !(named->access & AMD_WRITE) && named->spec->type != AMD_LABEL;
    if (insn->flow == IR_JUMP_INDIRECT || insn->flow == IR_CALL_INDIRECT) {
        if (is_source)
            insn->flow = IR_UNDECODED; /* no address is a constant */
    } else if (insn->op && (is_source ? !add_constant(self, named) : named->kind == AMD_IS_NULL)) {
        insn->op = IR_OP_OTHER;
    } else if (!insn->op && insn->flags & IR_CHOOSES && is_source) {
        add(self, 0, 0, 0, IR_CONSTANT);
    }
}

static void add_implicit(lowering *self)
{
    const amd_insn *from = self->from;
    unsigned implicit = from->row->implicit | (from->second_row ? from->second_row->implicit : 0);
    unsigned mask_size = from->wave_size / 32U;
    uint32_t branch = ir_is_conditional(self->insn) ? IR_CONDITION : 0;
    /* A scalar instruction that saves the lane mask has a width of its own. */
    unsigned exec_size = from->format->kind == AMD_SOP1 && from->operand_count
                             ? from->operands[0].spec->count
                             : mask_size;
    if (implicit & AMD_READS_EXEC && from->row->kind != AMD_KIND_MESSAGE)
        add(self, AMD_EXEC, exec_size, IR_READ, branch);
    if (implicit & AMD_READS_VCC)
        add(self, AMD_VCC, mask_size, IR_READ, branch ? branch : R_SELECT_MASK);
    if (implicit & AMD_READS_SCC)
        add(self, AMD_SCC, 1, IR_READ, branch);
    if (implicit & AMD_WRITES_VCC)
        add(self, AMD_VCC, mask_size, IR_WRITE, 0);
    if (implicit & AMD_WRITES_EXEC)
        add(self, AMD_EXEC, exec_size, IR_WRITE, 0);
    if (implicit & AMD_WRITES_SCC)
        add(self, AMD_SCC, 1, IR_WRITE, 0);
    if (implicit & AMD_WRITES_M0)
        add(self, AMD_M0, 1, IR_WRITE, 0);
}

static void wait_for(lowering *self, unsigned counter, unsigned count)
{
    static const uint64_t classes_at_zero[AMD_COUNTER_COUNT] = {C_VMCNT_ZERO, C_VSCNT_ZERO,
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
    } else if (kind == AMD_KIND_WAITCNT && from->isa < ISA_1200) {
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

static void lower_hardware_register(lowering *self, uint32_t immediate)
{
    uint32_t id = immediate & 63, offset = bit_field(immediate, 6, 5),
             width = bit_field(immediate, 11, 5) + 1;
    add(self, AMD_HWREG0 + id, 1, 0, R_HARDWARE_REGISTER);
    if (self->insn->classes & C_GETREG)
        self->insn->classes |= id == HWREG_MODE ? C_GETS_MODE : 0;
    else if (id == HWREG_MODE)
        self->insn->classes |= MODE_VSKIP_BIT - offset < width ? C_SETS_VSKIP : 0;
    else
        self->insn->classes |= id == HWREG_TRAPSTS ? C_SETS_TRAPSTS : 0;
}

static void lower_message(lowering *self, uint32_t immediate)
{
    enum { INTERRUPT = 1, GS = 2, DEALLOC_VGPRS = 3, GS_ALLOC = 9 };
    uint32_t id = immediate & 15;
    self->insn->queues = 1 << Q_MESSAGE;
    if (id == INTERRUPT || id == GS || id == GS_ALLOC)
        add(self, AMD_M0, 1, IR_READ, IR_SETTING);
    if (id == DEALLOC_VGPRS && self->from->isa >= ISA_1100)
        self->insn->classes |= C_FREES_VGPRS;
}

static void lower_kind(lowering *self)
{
    ir_insn *insn = self->insn;
    uint32_t immediate = amd_get(self->from, F_SIMM);
    switch (self->from->row->kind) {
    case AMD_KIND_NOP:
        insn->wait_states += immediate & (self->from->isa <= ISA_700 ? 7 : 15);
        break;
    case AMD_KIND_TRAP:
        insn->flow = (immediate & 0xff) == ABORTING_TRAP ? IR_END : IR_NEXT;
        break;
    case AMD_KIND_HARDWARE_REGISTER:
        lower_hardware_register(self, immediate);
        break;
    case AMD_KIND_MESSAGE:
        lower_message(self, immediate);
        break;
    case AMD_KIND_INDEX_ON:
        /* The instructions that follow may write any VGPR. */
        add(self, AMD_V0, 1, 0, IR_INDEXED);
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
    if (from->row->traits & (T_UNBOUNDED | T_NEEDS_M0) || !(global || from->isa <= ISA_810))
        return;
    add(self, AMD_M0, 1, IR_READ, IR_SETTING | IR_BOUND);
    /* A pair of offsets counts elements, which have at least four bytes. */
    insn->value = amd_modifier(from, F_OFFSET) +
                  4 * MAX(amd_modifier(from, F_OFFSET0), amd_modifier(from, F_OFFSET1));
    insn->detail = global ? 16 : 32;
}

static void lower_vmem(lowering *self)
{
    const amd_insn *from = self->from;
    ir_insn *insn = self->insn;
    uint64_t traits = from->row->traits;
    bool only_stores = insn->classes & C_STORE && !(ir_result(insn));
    unsigned queue = only_stores ? Q_STORE
                     : traits & T_SAMPLES && (from->isa >= ISA_1200 || amd_has(from, F_SSAMP))
                         ? Q_SAMPLE
                     : traits & T_TRACES_RAY ? Q_BVH
                                             : Q_LOAD;
    insn->queues = (uint16_t)(1 << queue);
    if (!(insn->classes & C_SEGMENT_VMEM)) {
        /* On gfx9 even a flat store may finish early, so it keeps order with nothing. */
        if (!only_stores || amd_isa_in(from->isa, ISAS(900, 950)))
            insn->queues = 1 << Q_FLAT_MEMORY;
        insn->queues |= from->isa >= ISA_900 ? 1 << Q_FLAT_LDS : 0;
    }
    if (from->isa == ISA_600 && insn->classes & C_STORE)
        insn->queues |= 1 << Q_STORE_SOURCES;
    if (traits & T_THROUGH_LDS || amd_get(from, F_LDS)) {
        add(self, AMD_M0, 1, IR_READ, IR_SETTING);
        insn->classes |= C_M0_INDEX;
    }
    bool is_buffer = from->format->kind == AMD_BUFFER || from->format->kind == AMD_TBUFFER;
    /* Before scratch instructions, the stack is a buffer that needs no address register. */
    if (is_buffer && only_stores && !amd_get(from, F_OFFEN) && !amd_get(from, F_IDXEN) &&
        !amd_get(from, F_ADDR64))
        insn->flags |= IR_SPILLS;
    insn->classes |= is_buffer && amd_get(from, F_OFFSET) & 6 ? C_ODD_BUFFER_OFFSET : 0;
    insn->classes |= amd_get(from, F_NSA) >= 2 ? C_LONG_IMAGE : 0;
}

static void lower_export(lowering *self)
{
    enum { FIRST_POSITION = 12, FIRST_PARAMETER = 32, PRIMITIVE = 20 };
    uint32_t target = amd_get(self->from, F_TARGET);
    unsigned queue = target >= FIRST_PARAMETER                         ? Q_PARAMETER_EXPORT
                     : target >= FIRST_POSITION && target <= PRIMITIVE ? Q_POSITION_EXPORT
                                                                       : Q_COLOR_EXPORT;
    self->insn->queues = (uint16_t)(1 << queue);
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
        /* The hazard table takes it that these wait for nothing, or else for enough. */
        bool waits_for_valu =
            MAX(amd_get(self->from, F_WAIT_VDST), amd_get(self->from, F_WAIT_VA_VDST)) < 15;
        bool waits_for_memory =
            amd_has(self->from, F_WAIT_VM_VSRC) && !amd_get(self->from, F_WAIT_VM_VSRC);
        insn->classes |=
            (waits_for_valu ? C_VA_VDST_ZERO : 0) | (waits_for_memory ? C_VM_VSRC_ZERO : 0);
    }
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

void amd_lower(const amd_insn *from, uint32_t address, ir_insn *insn, ir_operand *operands)
{
    const amd_row *row = from->row;
    lowering self = {from, insn, operands};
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
    /* An export's target has no comma after it. */
    unsigned unlisted = row->format == AMD_EXPORT;
    for (unsigned i = 0; i < from->operand_count; i++) {
        if (from->operands[i].kind == AMD_IS_REGISTER)
            add_register(&self, &from->operands[i], i - unlisted);
        else
            add_other_operand(&self, &from->operands[i], i);
    }
    if (row->implicit || from->second_row)
        add_implicit(&self);
    if (row->kind)
        lower_kind(&self);
    lower_unit(&self);
    if (row->traits & T_ONE_SOURCE)
        add(&self, 0, 0, 0, IR_CONSTANT);
    if (row->traits & T_NEEDS_M0)
        add(&self, AMD_M0, 1, IR_READ, IR_SETTING);
    if (row->traits & T_UNCOUNTED)
        insn->queues = 0;
    if (row->traits & T_CANCELS && has_twin_sources(from))
        insn->flags |= IR_CANCELS;
    summarise_operands(&self);
}
