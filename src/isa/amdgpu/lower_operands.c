/* The registers that an instruction reads and writes, and their roles. */
#include "isa/amdgpu/lower.h"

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
    amd_trait_set traits = from->row->traits;
    uint32_t op_sel = amd_op_sel(from);
    bool high = named->marks & AMD_HIGH || traits & T_HIGH_RESULT ||
                (op_sel & 8 && from->format->kind == AMD_VOP3);
    bool shifted = high || traits & T_NIBBLE_RESULT || (traits & T_BYTE_RESULT && op_sel & 4);
    /* gfx8 and gfx9 clear the other half, but for the instructions that can choose a half. */
    bool keeps_other_half =
        amd_isa_has(from->isa, FEATURE_KEEPS_OTHER_HALF) || from->row->modifiers & BIT(F_OP_SEL);
    if (from->extension == AMD_SDWA) {
        shifted = amd_sdwa_result_select(from) != AMD_SDWA_DWORD;
        if (amd_extract(from->extra[0], SDWA_DST_UNUSED) == PRESERVE)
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
    ir_class_set classes = from->row->classes;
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
    amd_trait_set traits = from->row->traits;
    if (traits & (T_LOW_DATA | T_HIGH_DATA) && !(traits & T_WHOLE_REGISTERS))
        operand->halves = half(traits & T_HIGH_DATA);
    if (traits & T_MASKED_BLOCK)
        operand->roles |= IR_UNUSED;
    if (!(operand->access & IR_READ) || traits & T_SHUFFLE)
        return;
    operand->roles |= IR_STORED;
    bool is_buffer = from->format->kind == AMD_BUFFER || from->format->kind == AMD_TBUFFER;
    if (operand->count > 2 && (is_buffer || from->format->kind == AMD_FLAT))
        operand->roles |= R_WIDE_DATA;
    if (amd_isa_has(from->isa, FEATURE_STORE_HOLDS_DATA) && from->row->classes & C_VMEM)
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
        add_operand(self, operand->reg, returned, IR_WRITE, 0)->position = operand->position;
    }
}

static void add_register(lowering *self, const amd_operand *named, unsigned position)
{
    const amd_insn *from = self->from;
    amd_trait_set traits = from->row->traits;
    ir_operand *operand = add_operand(self, named->value, named->count, named->access, 0);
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
    add_operand(self, value, 0, 0, IR_CONSTANT);
    return true;
}

static void add_other_operand(lowering *self, const amd_operand *named, unsigned position)
{
    ir_insn *insn = self->insn;
    unsigned mask_size = self->from->wave_size / 32U;
    uint32_t code = named->kind == AMD_IS_CODE ? named->value : 0;
    if (code == AMD_CODE_VCCZ || code == AMD_CODE_EXECZ)
        add_operand(self, code == AMD_CODE_VCCZ ? AMD_VCC : AMD_EXEC, mask_size, IR_READ,
                    R_ZERO_FLAG)
            ->position = (uint8_t)position;
    else if (code == AMD_CODE_SCC)
        add_operand(self, AMD_SCC, 1, IR_READ, 0)->position = (uint8_t)position;
    else if (code == AMD_CODE_LDS_DIRECT)
        add_operand(self, AMD_M0, 1, IR_READ, IR_SETTING);
    insn->classes |= code == AMD_CODE_LDS_DIRECT ? C_M0_INDEX : 0;

    bool is_source = !(named->access & AMD_WRITE) && named->spec->type != AMD_LABEL;
    if (insn->flow == IR_JUMP_INDIRECT || insn->flow == IR_CALL_INDIRECT) {
        if (is_source)
            insn->flow = IR_UNDECODED; /* no address is a constant */
    } else if (insn->op && (is_source ? !add_constant(self, named) : named->kind == AMD_IS_NULL)) {
        insn->op = IR_OP_OTHER;
    } else if (!insn->op && insn->flags & IR_CHOOSES && is_source) {
        add_operand(self, 0, 0, 0, IR_CONSTANT);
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
        add_operand(self, AMD_EXEC, exec_size, IR_READ, branch);
    if (implicit & AMD_READS_VCC)
        add_operand(self, AMD_VCC, mask_size, IR_READ, branch ? branch : R_SELECT_MASK);
    if (implicit & AMD_READS_SCC)
        add_operand(self, AMD_SCC, 1, IR_READ, branch);

    if (implicit & AMD_WRITES_VCC)
        add_operand(self, AMD_VCC, mask_size, IR_WRITE, 0);
    if (implicit & AMD_WRITES_EXEC)
        add_operand(self, AMD_EXEC, exec_size, IR_WRITE, 0);
    if (implicit & AMD_WRITES_SCC)
        add_operand(self, AMD_SCC, 1, IR_WRITE, 0);
    if (implicit & AMD_WRITES_M0)
        add_operand(self, AMD_M0, 1, IR_WRITE, 0);
}

void amd_lower_operands(lowering *self)
{
    const amd_insn *from = self->from;
    const amd_row *row = from->row;
    /* An export's target has no comma after it. */
    unsigned unlisted = row->format == AMD_EXPORT;
    for (unsigned i = 0; i < from->operand_count; i++) {
        if (from->operands[i].kind == AMD_IS_REGISTER)
            add_register(self, &from->operands[i], i - unlisted);
        else
            add_other_operand(self, &from->operands[i], i);
    }
    if (row->implicit || from->second_row)
        add_implicit(self);
}
