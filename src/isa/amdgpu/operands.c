#include "isa/amdgpu/operands.h"

/* Where the codes of m0 and null are swapped, they are swapped back before they are looked at. */
enum { NULL_CODE = 125, NO_BASE = 127, FILE_SIZE = 256 };

static bool add(amd_insn *insn, const amd_operand_spec *spec, amd_operand_kind kind, uint32_t value,
                unsigned count)
{
    uint8_t access = spec->access;
    if (access & AMD_WRITE_IF_RETURNS)
        access = (access & AMD_READ) | (amd_get(insn, F_RETURNS) ? AMD_WRITE : 0);
    insn->operands[insn->operand_count++] = (amd_operand){.value = value,
                                                          .spec = spec,
                                                          .kind = kind,
                                                          .count = (uint8_t)count,
                                                          .access = access,
                                                          .marks = 0};
    return true;
}

static amd_operand *last_added(amd_insn *insn)
{
    return &insn->operands[insn->operand_count - 1];
}

bool amd_add_vector(amd_insn *insn, const amd_operand_spec *spec, uint32_t number, unsigned count,
                    bool accumulator)
{
    /* The short encodings name a half by the top bit of its register. */
    bool high = false;
    if (spec->flags & AMD_NAMES_HALF && insn->format->words == 1) {
        high = number >= FILE_SIZE / 2;
        number %= FILE_SIZE / 2;
    }
    add(insn, spec, AMD_IS_REGISTER, (accumulator ? AMD_A0 : AMD_V0) + number, count);
    last_added(insn)->marks = high ? AMD_HIGH : 0;
    return number + count <= FILE_SIZE;
}

static bool add_literal(amd_insn *insn, const amd_operand_spec *spec, amd_operand_kind kind)
{
    bool is_long = insn->format->words > 1;
    if (insn->extension != AMD_PLAIN ||
        (is_long &&
         (!amd_isa_has(insn->isa, FEATURE_VOP3_LITERAL) || !(insn->row->classes & C_VALU))))
        return false;
    insn->size = (uint8_t)(4 * (insn->format->words + 1));
    return add(insn, spec, kind, insn->words[insn->format->words], 0);
}

/* An operand cannot run on from one kind of scalar register into the next. */
static uint32_t end_of_scalar_range(uint32_t code)
{
    if (code < AMD_VCC)
        return AMD_VCC;
    if (code < AMD_TTMP0)
        return AMD_TTMP0;
    if (code < AMD_M0)
        return AMD_M0;
    return code == AMD_M0 ? AMD_M0 + 1 : AMD_SCC;
}

static bool add_scalar(amd_insn *insn, const amd_operand_spec *spec, uint32_t code, unsigned count)
{

    if (amd_isa_has(insn->isa, FEATURE_M0_AFTER_NULL) && (code == AMD_M0 || code == NULL_CODE))
        code ^= 1;
    if (code == NULL_CODE)
        return amd_isa_has(insn->isa, FEATURE_NULL_REGISTER) && add(insn, spec, AMD_IS_NULL, 0, 0);
    return code + count <= end_of_scalar_range(code) &&
           add(insn, spec, AMD_IS_REGISTER, code, count);
}

static bool is_constant_or_special(const amd_insn *insn, uint32_t code)
{
    if (code <= AMD_CODE_LAST_NEGATIVE || code >= AMD_CODE_VCCZ)
        return true;
    if (code < AMD_CODE_FIRST_FLOAT)
        return code >= AMD_CODE_SHARED_BASE && amd_isa_has(insn->isa, FEATURE_APERTURE_REGISTERS);
    return code < AMD_CODE_INVERSE_TWO_PI ||
           (code == AMD_CODE_INVERSE_TWO_PI && amd_isa_has(insn->isa, FEATURE_INVERSE_TWO_PI));
}

bool amd_add_source(amd_insn *insn, const amd_operand_spec *spec, uint32_t code, unsigned count)
{
    if (code >= FILE_SIZE)
        return amd_add_vector(insn, spec, code - FILE_SIZE, count, false);
    if (code < AMD_CODE_ZERO)
        return add_scalar(insn, spec, code, count);
    if (spec->access & AMD_WRITE)
        return false;
    if (code == AMD_CODE_LITERAL)
        return add_literal(insn, spec, AMD_IS_LITERAL);
    return is_constant_or_special(insn, code) && add(insn, spec, AMD_IS_CODE, code, 0);
}

static bool add_extended_source(amd_insn *insn, const amd_operand_spec *spec, int source)
{
    uint32_t word = insn->extra[0];
    uint32_t number = source == 0 ? word & 0xff : amd_get(insn, F_SRC1);
    bool is_scalar = insn->extension == AMD_SDWA && amd_isa_has(insn->isa, FEATURE_SDWA_SCALAR) &&
                     amd_extract_nth(word, SDWA_S0, (unsigned)source, SDWA_SOURCE_STRIDE);
    if (!amd_add_source(insn, spec, is_scalar ? number : FILE_SIZE + number, spec->count))
        return false;
    if (insn->extension == AMD_SDWA) {
        uint32_t bits =
            amd_extract_nth(word, SDWA_SRC0_SEXT_NEG_ABS, (unsigned)source, SDWA_SOURCE_STRIDE);
        last_added(insn)->marks |= (bits & 1 ? AMD_SEXT : 0) | bits >> 1;
    } else if (insn->extension == AMD_DPP && insn->format->words == 1) {
        last_added(insn)->marks |=
            amd_extract_nth(word, DPP_SRC0_NEG_ABS, (unsigned)source, DPP_SRC0_NEG_ABS.width);
    }
    return true;
}

static void add_long_marks(amd_insn *insn, const amd_operand_spec *spec, int source)
{
    amd_operand *operand = last_added(insn);
    /* The bits choose the halves even where the row prints no op_sel, as for v_cndmask_b16. */
    if (spec->flags & AMD_NAMES_HALF && amd_get(insn, F_OP_SEL) >> (source < 0 ? 3 : source) & 1)
        operand->marks |= AMD_HIGH;
    if (source < 0)
        return;
    uint32_t neg = amd_get(insn, F_NEG) >> source & 1, abs = amd_get(insn, F_ABS) >> source & 1;
    /* A scalar result takes the place of the abs bits. */
    if (insn->operand_count > 2 && insn->operands[1].spec->field == F_SDST)
        abs = 0;
    if (spec->flags & AMD_TAKES_NEG_ABS)
        operand->marks |= neg * AMD_NEG | abs * AMD_ABS;
    else if (spec->flags & AMD_TAKES_SEXT)
        operand->marks |= neg * AMD_SEXT;
}

static bool in_accumulators(const amd_insn *insn, const amd_operand_spec *spec, int source)
{
    if (spec->type == AMD_AGPR)
        return true;
    if (!(insn->row->classes & C_MFMA))
        return amd_get(insn, F_ACC) && insn->format->kind != AMD_VOP3P &&
               (spec->field != F_VADDR || spec->type == AMD_VGPR_OR_AGPR);
    if (source == 0 || source == 1)
        return amd_get(insn, F_ACC_SOURCES) >> source & 1;
    /* A sparse instruction's third source is an index, always in a VGPR. */
    return spec->type != AMD_VGPR &&
           (amd_isa_has(insn->isa, FEATURE_AGPR_ONLY_ACCUMULATORS) || amd_get(insn, F_ACC));
}

static unsigned matrix_size(const amd_insn *insn, int source)
{
    /* By input type: fp8, bf8, fp6, bf6, fp4. */
    static const uint8_t sizes[8] = {8, 8, 6, 6, 4, 8, 8, 8};
    return sizes[amd_get(insn, source == 0 ? F_CBSZ : F_BLGP)];
}

static bool add_register_or_constant(amd_insn *insn, const amd_operand_spec *spec)
{
    int source = amd_source_number(spec);
    unsigned count = spec->type == AMD_MATRIX ? matrix_size(insn, source) : spec->count;
    uint32_t code = amd_get(insn, spec->field);
    bool legal;
    if (insn->extension != AMD_PLAIN &&
        (source == 0 || (source == 1 && insn->format->words == 1))) {
        legal = add_extended_source(insn, spec, source);
    } else if (insn->format->fields[spec->field].width == 9 ? code < FILE_SIZE
                                                            : spec->type <= AMD_SGPR) {
        legal = (spec->type <= AMD_SGPR || code == AMD_CODE_LDS_DIRECT) &&
                amd_add_source(insn, spec, code, count);
    } else {
        bool has_status =
            spec->field == F_VDATA && spec->access == AMD_WRITE && amd_get(insn, F_TFE);
        legal = amd_add_vector(insn, spec, code % FILE_SIZE, count + has_status,
                               in_accumulators(insn, spec, source));
    }
    if (legal && spec->flags && insn->format->words > 1)
        add_long_marks(insn, spec, source);
    return legal;
}

static bool add_mask(amd_insn *insn, const amd_operand_spec *spec)
{
    uint32_t code = spec->field == F_VCC ? AMD_VCC : amd_get(insn, spec->field);
    bool names_result = insn->extension == AMD_SDWA && insn->format->kind == AMD_VOPC &&
                        amd_isa_has(insn->isa, FEATURE_SDWA_SDST) &&
                        amd_extract(insn->extra[0], SDWA_SD);
    if (names_result)
        code = amd_extract(insn->extra[0], SDWA_SDST);
    return code < FILE_SIZE && amd_add_source(insn, spec, code, insn->wave_size / 32U);
}

/* A scalar load adds a register, a number, or both. */
static bool add_scalar_offset(amd_insn *insn, const amd_operand_spec *spec)
{
    uint32_t offset = amd_get(insn, F_OFFSET);
    bool has_number = !amd_has(insn, F_IMM) || amd_get(insn, F_IMM);
    if (amd_isa_has(insn->isa, FEATURE_SMEM_LITERAL_OFFSET) && !has_number &&
        offset == AMD_CODE_LITERAL)
        return add_literal(insn, spec, AMD_IS_NUMBER);

    bool has_soffset = amd_isa_has(insn->isa, FEATURE_SMEM_ALWAYS_SOFFSET);
    if (has_soffset || amd_get(insn, F_SOE)) {
        if (!add_scalar(insn, spec, amd_get(insn, F_SOFFSET), 1))
            return false;
        bool shows_number =
            offset || !has_soffset || amd_isa_has(insn->isa, FEATURE_SMEM_PRINTS_ZERO_OFFSET);
        if (last_added(insn)->kind == AMD_IS_NULL && shows_number)
            insn->operand_count--;
        else if (!has_number || !shows_number)
            return true;
    } else if (!has_number) {
        return offset < AMD_CODE_ZERO && add_scalar(insn, spec, offset, 1);
    }
    if (amd_isa_has(insn->isa, FEATURE_SMEM_SIGNED_OFFSET))
        offset = (uint32_t)sign_extend(offset, insn->format->fields[F_OFFSET].width);
    return add(insn, spec, AMD_IS_NUMBER, offset, 0);
}

static bool add_address(amd_insn *insn, const amd_operand_spec *spec, unsigned count)
{
    return count ? amd_add_vector(insn, spec, amd_get(insn, F_VADDR), count, false)
                 : add(insn, spec, AMD_IS_OFF, 0, 0);
}

static bool has_flat_base(const amd_insn *insn)
{
    uint32_t code = amd_get(insn, F_SADDR);
    uint32_t null_code = amd_isa_has(insn->isa, FEATURE_M0_AFTER_NULL) ? AMD_M0 : NULL_CODE;
    bool is_null = amd_isa_has(insn->isa, FEATURE_NULL_REGISTER) && code == null_code;
    return amd_flat_segment(insn) != AMD_GENERIC && !is_null && code != NO_BASE;
}

static unsigned flat_address_size(const amd_insn *insn)
{
    if (amd_flat_segment(insn) != AMD_SCRATCH)
        return has_flat_base(insn) ? 1 : 2;
    if (amd_has(insn, F_SVE))
        return amd_get(insn, F_SVE);
    bool has_neither = amd_isa_has(insn->isa, FEATURE_SCRATCH_WITHOUT_ADDRESS) &&
                       amd_get(insn, F_SADDR) == NO_BASE;
    return !has_flat_base(insn) && !has_neither;
}

static bool add_flat_base(amd_insn *insn, const amd_operand_spec *spec)
{
    if (!has_flat_base(insn))
        return add(insn, spec, AMD_IS_OFF, 0, 0);
    return add_scalar(insn, spec, amd_get(insn, F_SADDR),
                      amd_flat_segment(insn) == AMD_GLOBAL ? 2 : 1);
}

static bool add_export_source(amd_insn *insn, const amd_operand_spec *spec)
{
    static const uint8_t fields[] = {F_SRC0, F_SRC1, F_SRC2, F_SRC3};
    unsigned channel = insn->operand_count - 1U;
    /* Compressed, each register holds two channels. */
    unsigned compressed = amd_get(insn, F_COMPR), source = channel >> compressed;
    if (!bit_field(amd_get(insn, F_ENABLE), source << compressed, 1 + compressed))
        return add(insn, spec, AMD_IS_OFF, 0, 0);
    return amd_add_vector(insn, spec, amd_get(insn, fields[source]), 1, false);
}

static bool add_operand(amd_insn *insn, const amd_operand_spec *spec)
{
    if (spec->field == F_LITERAL)
        return add_literal(insn, spec, AMD_IS_NUMBER);
    switch (spec->type) {
    case AMD_MASK:
        return add_mask(insn, spec);
    case AMD_SCALAR_OFFSET:
        return add_scalar_offset(insn, spec);
    case AMD_BUFFER_ADDRESS:
        return add_address(
            insn, spec,
            amd_get(insn, F_ADDR64) ? 2 : amd_get(insn, F_IDXEN) + amd_get(insn, F_OFFEN));
    case AMD_FLAT_ADDRESS:
        return add_address(insn, spec, flat_address_size(insn));
    case AMD_FLAT_BASE:
        return add_flat_base(insn, spec);
    case AMD_TEXELS:
        return amd_add_texels(insn, spec);
    case AMD_IMAGE_ADDRESS:
        return amd_add_image_address(insn, spec);
    case AMD_RAY:
        return amd_add_ray(insn, spec);
    case AMD_EXPORT_SOURCE:
        return add_export_source(insn, spec);
    default:
        return spec->type <= AMD_MATRIX
                   ? add_register_or_constant(insn, spec)
                   : add(insn, spec, AMD_IS_NUMBER, amd_get(insn, spec->field), 0);
    }
}

bool amd_resolve_operands(amd_insn *insn, const amd_row *row)
{
    const amd_operand_spec *spec = &amd_operands[row->first_operand],
                           *end = spec + row->operand_count;
    /* An atomic that returns nothing, or a load into LDS, has no result. */
    if (spec < end && ((spec->access == AMD_WRITE_IF_RETURNS && !amd_get(insn, F_RETURNS)) ||
                       (spec->access == AMD_WRITE && amd_get(insn, F_LDS))))
        spec++;
    for (; spec < end; spec++)
        if (!add_operand(insn, spec))
            return false;
    return true;
}
