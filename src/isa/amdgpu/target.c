#include "isa/amdgpu/target.h"

#include "base/error.h"

static const amd_processor processors[] = {
    {"gfx600", 0x20, ISA_600, .own_features = {FEATURE_FAST_FMA}},
    {"gfx601", 0x21, ISA_600},
    {"gfx602", 0x3a, ISA_600},
    {"gfx700", 0x22, ISA_700},
    {"gfx701", 0x23, ISA_700, .own_features = {FEATURE_FAST_FMA}},
    {"gfx702", 0x24, ISA_700, .own_features = {FEATURE_FAST_FMA}},
    {"gfx703", 0x25, ISA_700},
    {"gfx704", 0x26, ISA_700},
    {"gfx705", 0x3b, ISA_700},
    {"gfx801", 0x28, ISA_803, .own_features = {FEATURE_FAST_FMA, FEATURE_XNACK}},
    {"gfx802", 0x29, ISA_803, .own_features = {FEATURE_SGPR_INIT_BUG}},
    {"gfx803", 0x2a, ISA_803},
    {"gfx805", 0x3c, ISA_803, .own_features = {FEATURE_SGPR_INIT_BUG}},
    {"gfx810", 0x2b, ISA_810},
    {"gfx900", 0x2c, ISA_900},
    {"gfx902", 0x2d, ISA_900},
    {"gfx904", 0x2e, ISA_904},
    {"gfx906", 0x2f, ISA_906},
    {"gfx908", 0x30, ISA_908},
    {"gfx909", 0x31, ISA_900},
    {"gfx90a", 0x3f, ISA_90A},
    {"gfx90c", 0x32, ISA_900},
    {"gfx940", 0x40, ISA_942, .assembled_as = "gfx942"},
    {"gfx941", 0x4b, ISA_942, .assembled_as = "gfx942"},
    {"gfx942", 0x4c, ISA_942},
    {"gfx950", 0x4f, ISA_950},
    {"gfx1010", 0x33, ISA_1010},
    {"gfx1011", 0x34, ISA_1011},
    {"gfx1012", 0x35, ISA_1011},
    {"gfx1013", 0x42, ISA_1013},
    {"gfx1030", 0x36, ISA_1030},
    {"gfx1031", 0x37, ISA_1030},
    {"gfx1032", 0x38, ISA_1030},
    {"gfx1033", 0x39, ISA_1030},
    {"gfx1034", 0x3e, ISA_1030},
    {"gfx1035", 0x3d, ISA_1030},
    {"gfx1036", 0x45, ISA_1030},
    {"gfx1100", 0x41, ISA_1100},
    {"gfx1101", 0x46, ISA_1100},
    {"gfx1102", 0x47, ISA_1100},
    {"gfx1103", 0x44, ISA_1100},
    {"gfx1150", 0x43, ISA_1150},
    {"gfx1151", 0x4a, ISA_1150},
    {"gfx1152", 0x55, ISA_1150},
    {"gfx1153", 0x58, ISA_1150},
    {"gfx1200", 0x48, ISA_1200},
    {"gfx1201", 0x4e, ISA_1200},
    {"gfx9-generic", 0x51, ISA_900},
    {"gfx9-4-generic", 0x5f, ISA_942,
     .own_features = {FEATURE_PACKED_OP_SEL_BUG, FEATURE_RUNS_ON_SLOWER_MFMA}},
    {"gfx10-1-generic", 0x52, ISA_1010},
    {"gfx10-3-generic", 0x53, ISA_1030},
    {"gfx11-generic", 0x54, ISA_1100},
    {"gfx12-generic", 0x59, ISA_1200},
};

/* The names that LLVM also takes for the older processors. */
static const struct {
    const char *alias, *name;
} aliases[] = {
    {"tahiti", "gfx600"},    {"pitcairn", "gfx601"}, {"verde", "gfx601"},
    {"oland", "gfx602"},     {"hainan", "gfx602"},   {"kaveri", "gfx700"},
    {"hawaii", "gfx701"},    {"kabini", "gfx703"},   {"mullins", "gfx703"},
    {"bonaire", "gfx704"},   {"carrizo", "gfx801"},  {"iceland", "gfx802"},
    {"tonga", "gfx802"},     {"fiji", "gfx803"},     {"polaris10", "gfx803"},
    {"polaris11", "gfx803"}, {"tongapro", "gfx805"}, {"stoney", "gfx810"},
};

static const amd_processor *processor_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++)
        if (g_strcmp0(name, aliases[i].alias) == 0)
            name = aliases[i].name;
    for (size_t i = 0; i < G_N_ELEMENTS(processors); i++)
        if (g_strcmp0(name, processors[i].name) == 0)
            return &processors[i];
    return NULL;
}

static bool fail_unknown(const char *what, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(processors); i++)
        g_string_append_printf(known, " %s", processors[i].name);
    return fail(error, "unknown target %s; the known targets are%s", what, known->str);
}

/* Reads "xnack+" from the current syntax, or "xnack" from the older "gfx906+xnack". */
static bool parse_feature(const char *text, amd_target *target)
{
    amd_id_setting state = g_str_has_suffix(text, "-") ? AMD_SETTING_OFF : AMD_SETTING_ON;
    if (g_regex_match_simple("^xnack[+-]?$", text, 0, 0))
        target->xnack = state;
    else if (g_regex_match_simple("^sram-?ecc[+-]?$", text, 0, 0))
        target->sramecc = state;
    else
        return false;
    return true;
}

bool amd_target_parse(const char *text, amd_target *target, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    const char *name = strstr(lower, "gfx") ? strstr(lower, "gfx") : lower;
    g_auto(GStrv) parts = g_strsplit(name, strchr(name, ':') ? ":" : "+", -1);
    *target = (amd_target){.processor = processor_named(parts[0])};
    if (!target->processor)
        return fail_unknown(text, error);
    for (char **feature = parts + 1; *feature; feature++)
        if (!parse_feature(*feature, target))
            return fail(error, "unknown feature in target %s; the features are xnack and sramecc",
                        text);
    return true;
}

/* number is 0 for xnack and 1 for sramecc, which is their order in e_flags. */
static amd_id_setting setting_in_flags(uint32_t flags, unsigned abi_version, unsigned number)
{
    enum { FIRST_SETTING_BIT = 8, ABI_OF_CODE_OBJECT_4 = 2 };
    if (abi_version < ABI_OF_CODE_OBJECT_4)
        return bit_field(flags, FIRST_SETTING_BIT + number, 1) ? AMD_SETTING_ON : AMD_SETTING_ANY;

    /* The first value means that the processor does not support it. */
    static const amd_id_setting settings[] = {AMD_SETTING_ANY, AMD_SETTING_ANY, AMD_SETTING_OFF,
                                              AMD_SETTING_ON};
    return settings[bit_field(flags, FIRST_SETTING_BIT + 2 * number, 2)];
}

bool amd_target_from_elf(uint32_t flags, unsigned abi_version, amd_target *target, GError **error)
{
    *target = (amd_target){.xnack = setting_in_flags(flags, abi_version, 0),
                           .sramecc = setting_in_flags(flags, abi_version, 1)};
    for (size_t i = 0; i < G_N_ELEMENTS(processors); i++)
        if (processors[i].elf_machine == (flags & 0xff))
            target->processor = &processors[i];
    if (target->processor)
        return true;
    g_autofree char *number = g_strdup_printf("(ELF machine 0x%x)", flags & 0xff);
    return fail_unknown(number, error);
}

char *amd_target_name(amd_target target)
{
    static const char *const sramecc[] = {"", ":sramecc-", ":sramecc+"};
    static const char *const xnack[] = {"", ":xnack-", ":xnack+"};
    return g_strconcat(target.processor->name, sramecc[target.sramecc], xnack[target.xnack], NULL);
}

bool amd_processor_has(const amd_processor *processor, amd_feature feature)
{
    for (size_t i = 0; i < G_N_ELEMENTS(processor->own_features); i++)
        if (processor->own_features[i] == feature)
            return true;
    return amd_isa_has(processor->isa, feature);
}

bool amd_can_replay(amd_target target)
{
    return target.xnack != AMD_SETTING_OFF && amd_processor_has(target.processor, FEATURE_XNACK);
}

bool amd_may_have_sram_ecc(amd_target target)
{
    return target.sramecc != AMD_SETTING_OFF &&
           amd_processor_has(target.processor, FEATURE_SRAM_ECC);
}
