/* Prints what follows the operands. */
#include "isa/amdgpu/print.h"

/* A field of one bit prints its name if set; a wider one prints name:value unless it is 0. */
static const char *const plain_names[F_COUNT] = {
    [F_GLC] = "glc",
    [F_SLC] = "slc",
    [F_DLC] = "dlc",
    [F_SCC] = "scc",
    [F_SC0] = "sc0",
    [F_SC1] = "sc1",
    [F_NT] = "nt",
    [F_LDS] = "lds",
    [F_TFE] = "tfe",
    [F_LWE] = "lwe",
    [F_GDS] = "gds",
    [F_IDXEN] = "idxen",
    [F_OFFEN] = "offen",
    [F_ADDR64] = "addr64",
    [F_UNORM] = "unorm",
    [F_R128] = "r128",
    [F_A16] = "a16",
    [F_D16] = "d16",
    [F_DA] = "da",
    [F_DONE] = "done",
    [F_COMPR] = "compr",
    [F_VM] = "vm",
    [F_ROW_EN] = "row_en",
    [F_CLAMP] = "clamp",
    [F_HIGH] = "high",
    [F_OFFSET0] = "offset0",
    [F_OFFSET1] = "offset1",
    [F_CBSZ] = "cbsz",
    [F_ABID] = "abid",
    [F_BLGP] = "blgp",
    [F_BYTE_SEL] = "byte_sel",
    [F_INDEX_KEY] = "index_key",
    [F_NEG_LO] = "neg_lo",
    [F_NEG_HI] = "neg_hi",
    [F_MATRIX_NEG] = "neg",
};

static const char *const output_scales[] = {"", " mul:2", " mul:4", " div:2"};

static unsigned count_sources(const amd_insn *insn)
{
    unsigned count = 0;
    for (unsigned i = 0; i < insn->operand_count; i++)
        count = MAX(count, (unsigned)(amd_source_number(insn->operands[i].spec) + 1));
    return count;
}

static void print_list(GString *out, const char *name, uint32_t bits, unsigned count,
                       unsigned width)
{
    g_string_append_printf(out, " %s:[", name);
    for (unsigned i = 0; i < count; i++)
        g_string_append_printf(out, i ? ",%u" : "%u", bit_field(bits, i * width, width));
    g_string_append_c(out, ']');
}

/* One bit for each source, unless they are as usual. */
static void print_bits(GString *out, const char *name, uint32_t bits, unsigned count,
                       uint32_t usual)
{
    if (bit_field(bits ^ usual, 0, count))
        print_list(out, name, bits, count, 1);
}

static void print_op_sel(GString *out, const amd_insn *insn, uint32_t bits)
{
    unsigned count = count_sources(insn);
    if (insn->row->traits & T_LANE_OPTIONS) {
        print_bits(out, "op_sel", bits, 2, 0);
        return;
    }
    if (insn->row->traits & (T_BYTE_RESULT | T_NIBBLE_RESULT | T_HIDDEN_THIRD_SOURCE))
        count = 3;
    if (insn->row->traits & T_HIDDEN_THIRD_SOURCE &&
        amd_isa_has(insn->isa, FEATURE_OP_SEL_COPIES_RESULT))
        bits = (bits & ~4U) | (bits >> 1 & 4);
    /* LLVM gives a comparison's result a place in the list, unless it is v_cmpx or DPP. */
    bool compares = g_str_has_prefix(insn->row->mnemonic, "v_cmp");
    bool selects_result = insn->format->kind != AMD_VOP3P &&
                          !(compares && (insn->row->classes & C_CMPX || insn->extension));
    bits = bit_field(bits, 0, count) | (compares ? 0 : bits >> 3) << count;
    print_bits(out, "op_sel", bits, count + selects_result, 0);
}

static void print_offset(GString *out, const amd_insn *insn, uint32_t value)
{
    bool is_signed = insn->format->kind == AMD_FLAT
                         ? amd_flat_segment(insn) != AMD_GENERIC ||
                               amd_isa_has(insn->isa, FEATURE_SIGNED_VMEM_OFFSETS)
                         : insn->format->words == 3;
    if (value)
        g_string_append_printf(out, " offset:%d",
                               is_signed ? sign_extend(value, insn->format->fields[F_OFFSET].width)
                                         : (int32_t)value);
}

static void print_swizzle_mask(GString *out, uint32_t value)
{
    uint32_t keep = amd_extract(value, SWIZZLE_AND_MASK);
    uint32_t set = amd_extract(value, SWIZZLE_OR_MASK);
    uint32_t flip = amd_extract(value, SWIZZLE_XOR_MASK);
    uint32_t group = 32 - keep;
    bool only_flips = keep == 31 && !set && flip;
    if (only_flips && !(flip & (flip - 1))) {
        g_string_append_printf(out, "SWAP,%u", flip);
    } else if (only_flips && !(flip & (flip + 1))) {
        g_string_append_printf(out, "REVERSE,%u", flip + 1);
    } else if (group > 1 && !(group & (group - 1)) && set < group && !flip) {
        g_string_append_printf(out, "BROADCAST,%u,%u", group, set);
    } else {
        g_string_append(out, "BITMASK_PERM,\"");
        for (int bit = 4; bit >= 0; bit--) {
            uint32_t from_0 = (set ^ flip) >> bit & 1, from_1 = ((keep | set) ^ flip) >> bit & 1;
            g_string_append_c(out, "0pi1"[from_0 * 2 + from_1]);
        }
        g_string_append_c(out, '"');
    }
}

static void print_swizzle(GString *out, const amd_insn *insn, uint32_t value)
{
    bool has_newer_modes = amd_isa_has(insn->isa, FEATURE_SWIZZLE_ROTATE_FFT);
    if (!value)
        return;
    if (value > SWIZZLE_QUAD_MODE + UINT8_MAX &&
        !(has_newer_modes && value >= SWIZZLE_ROTATE_MODE)) {
        g_string_append_printf(out, " offset:%u", value);
        return;
    }
    g_string_append(out, " offset:swizzle(");
    if (value >= SWIZZLE_FFT_MODE)
        g_string_append_printf(out, "FFT,%u", value & 31);
    else if (value >= SWIZZLE_ROTATE_MODE)
        g_string_append_printf(out, "ROTATE,%u,%u", amd_extract(value, SWIZZLE_ROTATE_DIRECTION),
                               amd_extract(value, SWIZZLE_ROTATE_SIZE));
    else if (value >= SWIZZLE_QUAD_MODE)
        g_string_append_printf(out, "QUAD_PERM,%u,%u,%u,%u", value & 3, value >> 2 & 3,
                               value >> 4 & 3, value >> 6 & 3);
    else
        print_swizzle_mask(out, value);
    g_string_append_c(out, ')');
}

static void print_temporal_hint(GString *out, const amd_insn *insn, uint32_t value)
{
    static const char *const atomics[] = {NULL,         "RETURN", "NT",         "NT_RETURN",
                                          "CASCADE_RT", NULL,     "CASCADE_NT", NULL};
    static const char *const others[] = {NULL,    "NT",    "HT",    "LU",
                                         "NT_RT", "RT_NT", "NT_HT", "NT_WB"};
    enum { DEVICE = 2, SYSTEM = 3, LAST_USE = 3, CASCADE = 4, WRITE_BACK = 7 };
    bool is_atomic = strstr(insn->row->mnemonic, "_atomic_"), stores = insn->row->classes & C_STORE;
    uint32_t scope = amd_get(insn, F_SCOPE);
    const char *name = is_atomic ? atomics[value] : others[value];
    if (is_atomic ? value >= CASCADE && scope < DEVICE : value == WRITE_BACK && !stores)
        name = NULL;
    if (!is_atomic && value == LAST_USE && scope == SYSTEM)
        name = "BYPASS";
    else if (!is_atomic && value == LAST_USE && stores)
        name = "WB";

    const char *plain_kind = stores ? "STORE" : "LOAD";
    if (name)
        g_string_append_printf(out, " th:TH_%s_%s", is_atomic ? "ATOMIC" : plain_kind, name);
    else if (value)
        g_string_append_printf(out, " th:0x%x", value);
}

static void print_buffer_format(GString *out, const amd_insn *insn, uint32_t value)
{
    enum { USUAL = 1 };
    const char *name = amd_find_name(insn->isa, AMD_FORMAT_NAME, value);
    if (name)
        g_string_append_printf(out, " format:[%s]", name);
    else if (value != USUAL)
        g_string_append_printf(out, " format:%u", value);
}

static void print_modifier(GString *out, const amd_insn *insn, unsigned field, uint32_t value)
{
    static const char *const scopes[] = {"", " scope:SCOPE_SE", " scope:SCOPE_DEV",
                                         " scope:SCOPE_SYS"};
    static const char *const dimensions[] = {"1D",       "2D",       "3D",      "CUBE",
                                             "1D_ARRAY", "2D_ARRAY", "2D_MSAA", "2D_MSAA_ARRAY"};
    unsigned sources = count_sources(insn);
    switch (field) {
    case F_OP_SEL:
    case F_HALF_SEL:
        print_op_sel(out, insn, value);
        break;
    case F_OP_SEL_HI:
        print_bits(out, "op_sel_hi", amd_op_sel_hi(insn), sources,
                   insn->row->traits & T_MIXED_PRECISION ? 0 : 7);
        break;
    case F_NEG_LO:
    case F_NEG_HI:
    case F_MATRIX_NEG:
        print_bits(out, plain_names[field], value, sources, 0);
        break;
    case F_OMOD:
        g_string_append(out, output_scales[value]);
        break;
    case F_BITOP3:
        value = value << 6 | amd_get(insn, F_ABS) << 3 | amd_get(insn, F_NEG);
        if (value)
            g_string_append_printf(out, value <= 10 ? " bitop3:%u" : " bitop3:0x%x", value);
        break;
    case F_SOURCE_BYTE:
        if (value)
            g_string_append_printf(out, " byte_sel:%u", value >> 1 | (value & 1) << 1);
        break;
    case F_OFFSET:
        print_offset(out, insn, value);
        break;
    case F_SWIZZLE:
        print_swizzle(out, insn, value);
        break;
    case F_FORMAT:
        print_buffer_format(out, insn, value);
        break;
    case F_TH:
        print_temporal_hint(out, insn, value);
        break;
    case F_SCOPE:
        g_string_append(out, scopes[value]);
        break;
    case F_DMASK:
        if (value)
            g_string_append_printf(out, " dmask:0x%x", value);
        break;
    case F_DIM:
        g_string_append_printf(out, " dim:SQ_RSRC_IMG_%s", dimensions[value]);
        break;
    case F_WAIT_EXP:
        g_string_append_printf(out, " wait_exp:%u", value);
        break;
    case F_WAIT_VDST:
    case F_WAIT_VA_VDST:
        g_string_append_printf(out, field == F_WAIT_VDST ? " wait_vdst:%u" : " wait_va_vdst:%u",
                               value);
        break;
    case F_WAIT_VM_VSRC:
        g_string_append_printf(out, " wait_vm_vsrc:%u", value);
        break;
    default:
        if (value)
            g_string_append_printf(out, " %s", plain_names[field]);
        if (value && insn->format->fields[field].width > 1)
            g_string_append_printf(out, ":%u", value);
    }
}

static void print_sdwa(GString *out, const amd_insn *insn)
{
    static const char *const parts[] = {"BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3",
                                        "WORD_0", "WORD_1", "DWORD"};
    static const char *const rests[] = {"UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"};
    uint32_t word = insn->extra[0];
    bool compares = insn->format->kind == AMD_VOPC;
    if (amd_extract(word, SDWA_CLAMP) && !(compares && amd_isa_has(insn->isa, FEATURE_SDWA_SDST)))
        g_string_append(out, " clamp");
    if (!compares && amd_isa_has(insn->isa, FEATURE_SDWA_OMOD))
        g_string_append(out, output_scales[amd_extract(word, SDWA_OMOD)]);
    if (!compares && insn->operand_count && !(insn->row->traits & T_NO_RESULT_SELECT))
        g_string_append_printf(out, " dst_sel:%s dst_unused:%s",
                               parts[amd_sdwa_result_select(insn)],
                               rests[amd_extract(word, SDWA_DST_UNUSED)]);
    for (int source = 0; source < (int)count_sources(insn); source++)
        g_string_append_printf(out, " src%d_sel:%s", source,
                               parts[amd_sdwa_source_select(insn, source)]);
}

static void print_dpp_control(GString *out, const amd_insn *insn, uint32_t control)
{
    static const struct {
        amd_feature needs;
        uint32_t first, count, least;
        const char *name; /* ends in a colon if it takes a number */
    } controls[] = {
        {FEATURE_NONE, 0x101, 15, 1, "row_shl:"},
        {FEATURE_NONE, 0x111, 15, 1, "row_shr:"},
        {FEATURE_NONE, 0x121, 15, 1, "row_ror:"},
        {FEATURE_DPP_WAVE_SHIFTS, 0x130, 1, 1, "wave_shl:"},
        {FEATURE_DPP_WAVE_SHIFTS, 0x134, 1, 1, "wave_rol:"},
        {FEATURE_DPP_WAVE_SHIFTS, 0x138, 1, 1, "wave_shr:"},
        {FEATURE_DPP_WAVE_SHIFTS, 0x13c, 1, 1, "wave_ror:"},
        {FEATURE_NONE, 0x140, 1, 0, "row_mirror"},
        {FEATURE_NONE, 0x141, 1, 0, "row_half_mirror"},
        {FEATURE_DPP_WAVE_SHIFTS, 0x142, 1, 15, "row_bcast:"},
        {FEATURE_DPP_WAVE_SHIFTS, 0x143, 1, 31, "row_bcast:"},
        {FEATURE_DPP_NEW_BROADCAST, 0x150, 16, 0, "row_newbcast:"},
        {FEATURE_DPP_ROW_SHARE, 0x150, 16, 0, "row_share:"},
        {FEATURE_DPP_ROW_SHARE, 0x160, 16, 0, "row_xmask:"},
    };

    if (control <= 0xff) {
        print_list(out, "quad_perm", control, 4, 2);
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(controls); i++) {
        if (amd_isa_has(insn->isa, controls[i].needs) &&
            control - controls[i].first < controls[i].count) {
            g_string_append_printf(out, " %s", controls[i].name);
            if (g_str_has_suffix(controls[i].name, ":"))
                g_string_append_printf(out, "%u", control - controls[i].first + controls[i].least);
            return;
        }
    }
    g_string_append_printf(out, " invalid_dpp_ctrl:0x%x", control);
}

static void print_extension(GString *out, const amd_insn *insn)
{
    uint32_t word = insn->extra[0];
    if (insn->extension == AMD_SDWA) {
        print_sdwa(out, insn);
    } else if (insn->extension == AMD_DPP) {
        print_dpp_control(out, insn, amd_extract(word, DPP_CTRL));
        g_string_append_printf(out, " row_mask:0x%x bank_mask:0x%x",
                               amd_extract(word, DPP_ROW_MASK), amd_extract(word, DPP_BANK_MASK));
        if (amd_extract(word, DPP_BOUND_CTRL))
            g_string_append(out, " bound_ctrl:1");
        if (amd_extract(word, DPP_FI) && amd_isa_has(insn->isa, FEATURE_DPP_FETCH_INACTIVE))
            g_string_append(out, " fi:1");
    } else if (insn->extension == AMD_DPP8) {
        print_list(out, "dpp8", word >> DPP8_LANE_SEL.low, 8, DPP8_LANE_SEL.width);
        g_string_append(out, amd_get(insn, F_SRC0) == AMD_CODE_DPP8_FETCH_INACTIVE ? " fi:1" : "");
    }
}

static bool takes(const amd_insn *insn, unsigned field)
{
    switch (insn->format->kind) {
    case AMD_VOP3:
    case AMD_VOP3P:
    case AMD_VINTERP:
    case AMD_DS:
        return insn->row->modifiers & BIT(field);
    default:
        return field == F_A16 || !(insn->row->traits & T_TRACES_RAY);
    }
}

void amd_print_modifiers(GString *out, const amd_insn *insn)
{
    if (insn->extension == AMD_SCALED) {
        print_bits(out, "op_sel", amd_extract(insn->extra[0], SCALE0_OP_SEL), 3, 0);
        print_list(out, "op_sel_hi", amd_extract(insn->extra[1], SCALE1_OP_SEL_HI), 3, 1);
    }
    /* Where lds is part of the opcode, it stands before the cache bits. */
    bool lds_is_early = insn->row->traits & T_THROUGH_LDS && insn->format->kind == AMD_BUFFER;
    for (const uint8_t *field = insn->format->modifiers; *field != F_NONE; field++) {
        if (takes(insn, *field) && !(lds_is_early && *field == F_LDS))
            print_modifier(out, insn, *field, amd_get(insn, *field));
        if (lds_is_early && *field == F_OFFSET)
            print_modifier(out, insn, F_LDS, amd_get(insn, F_LDS));
    }
    if (insn->row->traits & T_LANE_SWAP && insn->format->kind == AMD_VOP3) {
        g_string_append(out, amd_get(insn, F_OP_SEL) & 2 ? " bound_ctrl:1" : "");
        g_string_append(out, amd_get(insn, F_OP_SEL) & 1 ? " fi:1" : "");
    }
    print_extension(out, insn);
}
