#include "isa/amdgpu/print.h"

static const struct {
    const char *name;
    uint32_t reg;
    amd_feature needs;
} register_pairs[] = {
    {"vcc", AMD_VCC},
    {"exec", AMD_EXEC},
    {"flat_scratch", AMD_XNACK_MASK, FEATURE_FLAT_SCRATCH_AT_104},
    {"flat_scratch", AMD_FLAT_SCRATCH, FEATURE_FLAT_SCRATCH_AT_102},
    {"xnack_mask", AMD_XNACK_MASK, FEATURE_FLAT_SCRATCH_AT_102},
    {"tba", AMD_TTMP0, FEATURE_TRAP_BASE_REGISTERS},
    {"tma", AMD_TTMP0 + 2, FEATURE_TRAP_BASE_REGISTERS},
};

/* From AMD_CODE_SHARED_BASE on. */
static const char *const code_names[] = {
    "src_shared_base",
    "src_shared_limit",
    "src_private_base",
    "src_private_limit",
    "src_pops_exiting_wave_id",
    "0.5",
    "-0.5",
    "1.0",
    "-1.0",
    "2.0",
    "-2.0",
    "4.0",
    "-4.0",
    "0.15915494",
    NULL,
    NULL,
    "src_vccz",
    "src_execz",
    "src_scc",
    "src_lds_direct",
};

/* The inline floats, from AMD_CODE_FIRST_FLOAT on. */
static const uint32_t float_bits[] = {0x3f000000, 0xbf000000, 0x3f800000, 0xbf800000, 0x40000000,
                                      0xc0000000, 0x40800000, 0xc0800000, 0x3e22f983};
static const uint32_t half_bits[] = {0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000,
                                     0xc000, 0x4400, 0xc400, 0x3118};

static void print_range(GString *out, const char *file, uint32_t number, uint32_t count)
{
    if (count == 1)
        g_string_append_printf(out, "%s%u", file, number);
    else
        g_string_append_printf(out, "%s[%u:%u]", file, number, number + count - 1);
}

void amd_print_registers(GString *out, unsigned isa, uint32_t reg, uint32_t count)
{
    if (reg >= AMD_V0) {
        print_range(out, reg >= AMD_A0 ? "a" : "v", reg % 256, count);
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(register_pairs); i++) {
        if (amd_isa_has(isa, register_pairs[i].needs) && (reg & ~1U) == register_pairs[i].reg &&
            reg % 2 + count <= 2) {
            g_string_append(out, register_pairs[i].name);
            if (count != 2)
                g_string_append(out, reg % 2 ? "_hi" : "_lo");
            return;
        }
    }

    uint32_t ttmp0 = amd_isa_has(isa, FEATURE_TRAP_BASE_REGISTERS) ? AMD_TTMP0 + 4 : AMD_TTMP0;
    if (reg >= AMD_HWREG0)
        g_string_append_printf(out, "hwreg(%u)", reg - AMD_HWREG0);
    else if (reg >= AMD_M0)
        g_string_append(out, reg == AMD_M0 ? "m0" : "scc");
    else if (reg >= ttmp0)
        print_range(out, "ttmp", reg - ttmp0, count);
    else
        print_range(out, "s", reg, count);
}

static void print_code(GString *out, const amd_operand *operand)
{
    unsigned type = operand->spec->type;
    if (amd_is_integer_code(operand->value))
        g_string_append_printf(out, "%d", amd_integer_of_code(operand->value));
    else if (operand->value == AMD_CODE_INVERSE_TWO_PI && (type == AMD_F64 || type == AMD_I64))
        g_string_append(out, "0.15915494309189532");
    else
        g_string_append(out, code_names[operand->value - AMD_CODE_SHARED_BASE]);
}

/* The assembler would shorten such a literal unless it is told not to. */
static bool has_inline_form(const amd_insn *insn, unsigned type, uint32_t bits)
{
    bool is_16_bit = type <= AMD_BF16;
    int32_t number = is_16_bit ? sign_extend(bits, 16) : (int32_t)bits;
    if (type == AMD_F64 || type == AMD_I64)
        return bits <= 64;
    size_t count = G_N_ELEMENTS(float_bits) - !amd_isa_has(insn->isa, FEATURE_INVERSE_TWO_PI);
    for (size_t i = 0; i < count; i++) {
        uint32_t inline_bits = float_bits[i];
        if (type == AMD_F16 || type == AMD_F16X2)
            inline_bits = half_bits[i];
        else if (type == AMD_BF16 || type == AMD_BF16X2)
            inline_bits >>= 16;
        if ((is_16_bit ? bits & 0xffff : bits) == inline_bits)
            return true;
    }
    return number >= -16 && number <= 64;
}

static void print_literal(GString *out, const amd_insn *insn, const amd_operand *operand)
{
    unsigned type = operand->spec->type;
    uint32_t bits = type <= AMD_BF16 ? operand->value & 0xffff : operand->value;
    g_string_append_printf(out, has_inline_form(insn, type, bits) ? "lit(0x%x)" : "0x%x", bits);
}

/* LLVM spells gfx12 without halves wherever that says the same. */
static bool names_halves(const amd_insn *insn)
{
    if (!amd_isa_has(insn->isa, FEATURE_FAKE16_SYNTAX))
        return true;
    for (unsigned i = 0; i < insn->operand_count; i++)
        if (insn->operands[i].marks & AMD_HIGH)
            return !(insn->row->modifiers & BIT(F_OP_SEL));
    return insn->row->traits & T_ALWAYS_NAMES_HALVES;
}

static void print_value(GString *out, const amd_insn *insn, const amd_operand *operand)
{
    switch (operand->kind) {
    case AMD_IS_REGISTER:
        amd_print_registers(out, insn->isa, operand->value, operand->count);
        if (operand->spec->flags & AMD_NAMES_HALF && operand->value >= AMD_V0 && names_halves(insn))
            g_string_append(out, operand->marks & AMD_HIGH ? ".h" : ".l");
        break;
    case AMD_IS_NULL:
    case AMD_IS_OFF:
        g_string_append(out, operand->kind == AMD_IS_NULL ? "null" : "off");
        break;
    case AMD_IS_CODE:
        print_code(out, operand);
        break;
    case AMD_IS_LITERAL:
        print_literal(out, insn, operand);
        break;
    default:
        amd_print_number(out, insn, operand);
    }
}

static bool is_bare_constant(const amd_insn *insn, const amd_operand *operand)
{
    uint32_t code = operand->value;
    return (operand->kind == AMD_IS_LITERAL && !has_inline_form(insn, operand->spec->type, code)) ||
           (operand->kind == AMD_IS_CODE &&
            (amd_is_integer_code(code) ||
             (code >= AMD_CODE_FIRST_FLOAT && code <= AMD_CODE_INVERSE_TWO_PI)));
}

void amd_print_operand(GString *out, const amd_insn *insn, const amd_operand *operand)
{
    uint8_t marks = operand->marks;
    /* A minus before a constant would make another constant. */
    bool spelled_neg = (marks & (AMD_NEG | AMD_ABS)) == AMD_NEG && is_bare_constant(insn, operand);
    g_string_append(out, marks & AMD_SEXT ? "sext(" : "");
    if (marks & AMD_NEG)
        g_string_append(out, spelled_neg ? "neg(" : "-");
    g_string_append(out, marks & AMD_ABS ? "|" : "");
    print_value(out, insn, operand);
    g_string_append(out, marks & AMD_ABS ? "|" : "");
    g_string_append(out, spelled_neg ? ")" : "");
    g_string_append(out, marks & AMD_SEXT ? ")" : "");
}

static const char *separator(const amd_insn *insn, unsigned index, unsigned first)
{
    const amd_operand *operand = &insn->operands[index];
    if (index == first || operand[-1].spec->type == AMD_EXPORT_TARGET)
        return " ";
    return operand->spec == operand[-1].spec && operand->kind == AMD_IS_NUMBER ? " offset:" : ", ";
}

static void print_operands(GString *out, const amd_insn *insn, unsigned first, unsigned end,
                           const char *label)
{
    for (unsigned i = first; i < end; i++) {
        const amd_operand *operand = &insn->operands[i];
        bool listed = operand->marks & AMD_LISTED;
        if (operand->spec->type == AMD_OPTIONAL && !operand->value)
            continue;
        g_string_append(out, separator(insn, i, first));
        g_string_append(out, listed && !(operand[-1].marks & AMD_LISTED) ? "[" : "");
        if (operand->spec->type == AMD_LABEL && label)
            g_string_append(out, label);
        else
            amd_print_operand(out, insn, operand);
        g_string_append(out, listed && !(operand[1].marks & AMD_LISTED) ? "]" : "");
    }
}

static const char *extension_suffix(const amd_insn *insn)
{
    bool compares = insn->format->kind == AMD_VOPC;
    if (insn->row->operand_count == 0)
        return "";
    if (insn->extension == AMD_SDWA)
        return compares && !amd_isa_has(insn->isa, FEATURE_SDWA_SDST) ? "" : "_sdwa";
    if (insn->format->words > 1)
        return "_e64_dpp";
    return compares ? "" : "_dpp";
}

void amd_print_mnemonic(GString *out, const amd_insn *insn)
{
    const char *mnemonic = insn->row->mnemonic;
    if (insn->extension == AMD_SCALED) {
        g_string_append_printf(out, "v_mfma_scale_%s", mnemonic + strlen("v_mfma_"));
        return;
    }
    g_string_append(out, mnemonic);
    if (insn->extension == AMD_PLAIN)
        return;
    if (g_str_has_suffix(mnemonic, "_e32") || g_str_has_suffix(mnemonic, "_e64"))
        g_string_truncate(out, out->len - strlen("_e32"));
    g_string_append(out, extension_suffix(insn));
}

void amd_print(GString *out, const amd_insn *insn, const char *label)
{
    amd_print_mnemonic(out, insn);
    print_operands(out, insn, 0, insn->second_row ? insn->first_of_second : insn->operand_count,
                   label);
    if (insn->second_row) {
        g_string_append_printf(out, " :: %s", insn->second_row->mnemonic);
        print_operands(out, insn, insn->first_of_second, insn->operand_count, NULL);
    }
    amd_print_modifiers(out, insn);
}
