/* Prints immediate operands, many of which have a syntax of their own. */
#include "isa/amdgpu/print.h"
#include "isa/amdgpu/waitcnt.h"

const char *amd_find_name(unsigned isa, unsigned kind, uint32_t number)
{
    for (size_t i = 0; i < amd_name_count; i++)
        if (amd_names[i].kind == kind && amd_names[i].number == number &&
            amd_isa_in(isa, amd_names[i].isas))
            return amd_names[i].name;
    return NULL;
}

typedef struct {
    const char *name;
    unsigned value, maximum;
} count;

/* A count at its maximum waits for nothing and is left out, unless all are. */
static void print_counts(GString *out, const count *counts, size_t size)
{
    bool any_waits = false;
    for (size_t i = 0; i < size; i++)
        any_waits |= counts[i].value != counts[i].maximum;
    const char *separator = "";
    for (size_t i = 0; i < size; i++) {
        if (counts[i].value != counts[i].maximum || !any_waits) {
            g_string_append_printf(out, "%s%s(%u)", separator, counts[i].name, counts[i].value);
            separator = " ";
        }
    }
}

static void print_waitcnt(GString *out, unsigned isa, uint32_t value)
{
    static const uint8_t counters[] = {AMD_LOAD_COUNTER, AMD_EXPORT_COUNTER, AMD_DS_COUNTER};
    count counts[G_N_ELEMENTS(counters)];
    for (size_t i = 0; i < G_N_ELEMENTS(counters); i++)
        counts[i] = (count){.name = amd_waitcnt_name(counters[i]),
                            .value = amd_waitcnt_field(isa, value, counters[i]),
                            .maximum = amd_counter_maximum(isa, counters[i])};
    print_counts(out, counts, G_N_ELEMENTS(counts));
}

static void print_depctr(GString *out, unsigned isa, uint32_t value)
{
    count counts[AMD_DEPCTR_FIELDS];
    size_t size = 0;
    uint32_t unexplained = value;
    for (size_t i = 0; i < AMD_DEPCTR_FIELDS; i++) {
        const amd_depctr_field *field = &amd_depctr_fields[i];
        unsigned maximum = (1U << field->width) - 1;
        if (amd_isa_has(isa, field->needs)) {
            counts[size++] = (count){
                .name = field->name, .value = value >> field->low & maximum, .maximum = maximum};
            unexplained &= ~(maximum << field->low);
        }
    }
    if (unexplained)
        g_string_append_printf(out, "0x%x", value);
    else
        print_counts(out, counts, size);
}

static void print_delay(GString *out, uint32_t value)
{
    static const char *const dependences[] = {NULL,
                                              "VALU_DEP_1",
                                              "VALU_DEP_2",
                                              "VALU_DEP_3",
                                              "VALU_DEP_4",
                                              "TRANS32_DEP_1",
                                              "TRANS32_DEP_2",
                                              "TRANS32_DEP_3",
                                              "FMA_ACCUM_CYCLE_1",
                                              "SALU_CYCLE_1",
                                              "SALU_CYCLE_2",
                                              "SALU_CYCLE_3"};
    static const char *const skips[] = {NULL, "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"};
    static const char *const names[] = {"instid0", "instskip", "instid1"};

    uint32_t first = amd_extract(value, DELAY_INSTID0);
    uint32_t skip = amd_extract(value, DELAY_INSTSKIP);
    uint32_t second = amd_extract(value, DELAY_INSTID1);
    if (!value || MAX(first, second) >= G_N_ELEMENTS(dependences) || skip >= G_N_ELEMENTS(skips)) {
        g_string_append_printf(out, "%u", value);
        return;
    }

    const char *parts[] = {dependences[first], skips[skip], dependences[second]}, *separator = "";
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (parts[i]) {
            g_string_append_printf(out, "%s%s(%s)", separator, names[i], parts[i]);
            separator = " | ";
        }
    }
}

static void print_message(GString *out, unsigned isa, uint32_t value)
{
    const char *name = amd_find_name(isa, AMD_MESSAGE_NAME, value);
    uint32_t fields =
        amd_mask_of(MESSAGE_ID) | amd_mask_of(MESSAGE_OPERATION) | amd_mask_of(MESSAGE_STREAM);
    if (name)
        g_string_append_printf(out, "sendmsg(%s)", name);
    else if (amd_isa_has(isa, FEATURE_WIDE_MESSAGE_IDS) && value <= 0xff)
        g_string_append_printf(out, "sendmsg(%u, 0, 0)", value);
    else if (!amd_isa_has(isa, FEATURE_WIDE_MESSAGE_IDS) && !(value & ~fields))
        g_string_append_printf(out, "sendmsg(%u, %u, %u)", amd_extract(value, MESSAGE_ID),
                               amd_extract(value, MESSAGE_OPERATION),
                               amd_extract(value, MESSAGE_STREAM));
    else
        g_string_append_printf(out, "%u", value);
}

static void print_hwreg(GString *out, unsigned isa, uint32_t value)
{
    amd_hardware_field field = amd_hardware_field_in(value);
    const char *name = amd_find_name(isa, AMD_HWREG_NAME, field.id);
    if (name)
        g_string_append_printf(out, "hwreg(%s", name);
    else
        g_string_append_printf(out, "hwreg(%u", field.id);
    if (field.width != 32 || field.start)
        g_string_append_printf(out, ", %u, %u", field.start, field.width);
    g_string_append_c(out, ')');
}

static void print_index_mode(GString *out, uint32_t value)
{
    static const char *const names[] = {"SRC0", "SRC1", "SRC2", "DST"};
    if (value > 15) {
        g_string_append_printf(out, "0x%x", value);
        return;
    }
    g_string_append(out, "gpr_idx(");
    for (unsigned i = 0; i < G_N_ELEMENTS(names); i++)
        if (value >> i & 1)
            g_string_append_printf(out, "%s%s", value & (BIT(i) - 1) ? "," : "", names[i]);
    g_string_append_c(out, ')');
}

static void print_export_target(GString *out, unsigned isa, uint32_t value)
{
    static const struct {
        const char *name;
        uint32_t first, count;
        amd_feature needs;
    } targets[] = {
        {"mrt", 0, 8},
        {"mrtz", 8, 1},
        {"null", 9, 1, FEATURE_PARAMETER_EXPORT},
        {"pos", 12, 4},
        {"pos", 12, 5, FEATURE_PRIMITIVE_EXPORT},
        {"prim", 20, 1, FEATURE_PRIMITIVE_EXPORT},
        {"dual_src_blend", 21, 2, FEATURE_DUAL_SOURCE_EXPORT},
        {"param", 32, 32, FEATURE_PARAMETER_EXPORT},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
        if (amd_isa_has(isa, targets[i].needs) && value - targets[i].first < targets[i].count) {
            g_string_append(out, targets[i].name);
            if (targets[i].count > 1)
                g_string_append_printf(out, "%u", value - targets[i].first);
            return;
        }
    }
    g_string_append_printf(out, "invalid_target_%u", value);
}

static void print_signed(GString *out, int32_t value)
{
    if (value < 0)
        g_string_append_printf(out, "-0x%x", -(uint32_t)value);
    else
        g_string_append_printf(out, "0x%x", (uint32_t)value);
}

void amd_print_number(GString *out, const amd_insn *insn, const amd_operand *operand)
{
    static const char *const parameters[] = {"p10", "p20", "p0", "invalid_param"};
    uint32_t value = operand->value;
    switch (operand->spec->type) {
    case AMD_WAITCNT:
        print_waitcnt(out, insn->isa, value);
        break;
    case AMD_DEPCTR:
        print_depctr(out, insn->isa, value);
        break;
    case AMD_DELAY:
        print_delay(out, value);
        break;
    case AMD_MESSAGE:
        print_message(out, insn->isa, value);
        break;
    case AMD_HWREG:
        print_hwreg(out, insn->isa, value);
        break;
    case AMD_INDEX_MODE:
        print_index_mode(out, value);
        break;
    case AMD_EXPORT_TARGET:
        print_export_target(out, insn->isa, value);
        break;
    case AMD_ATTRIBUTE:
        g_string_append_printf(out, "attr%u.%c", value, "xyzw"[amd_get(insn, F_ATTR_CHAN)]);
        break;
    case AMD_PARAMETER:
        g_string_append(out, parameters[MIN(value, 3)]);
        break;
    case AMD_SIGNED:
        print_signed(out, sign_extend(value, insn->format->fields[operand->spec->field].width));
        break;
    case AMD_SCALAR_OFFSET:
        if (amd_isa_has(insn->isa, FEATURE_SMEM_SIGNED_OFFSET))
            print_signed(out, (int32_t)value);
        else
            g_string_append_printf(out, "0x%x", value);
        break;
    case AMD_I32:
        g_string_append_printf(out, value + 16 <= 80 ? "%d" : "0x%x", value);
        break;
    case AMD_SMALL:
    case AMD_DECIMAL:
        g_string_append_printf(out, value <= 64 ? "%u" : "0x%x", value);
        break;
    case AMD_OPTIONAL:
    case AMD_LABEL:
        g_string_append_printf(out, "%u", value);
        break;
    default:
        g_string_append_printf(out, "0x%x",
                               operand->spec->type == AMD_K16 ? value & 0xffff : value);
    }
}
