#include "isa/amdgpu/inline/targets.h"

amd_target asm_target_for(unsigned isa)
{
    amd_target target = {0};
    amd_target_parse(amd_isas[isa].name, &target, NULL);
    return target;
}

const char *asm_spell_isas(uint32_t isas, arena *memory)
{
    g_autoptr(GString) text = g_string_new(NULL);
    while (isas) {
        unsigned first = (unsigned)__builtin_ctz(isas);
        unsigned run = (unsigned)__builtin_ctz(~(isas >> first));
        run = run > 2 ? run : 1;
        isas &= ~(((1U << run) - 1) << first);
        if (text->len)
            g_string_append(text, isas ? ", " : " and ");
        g_string_append(text, amd_isas[first].name);
        if (run > 1)
            g_string_append_printf(text, " to %s", amd_isas[first + run - 1].name);
    }
    return arena_string(memory, text->str);
}

uint32_t asm_isas_with_modifiers(const amd_text_insn *insn)
{
    static const struct {
        const char *name;
        amd_feature needs;
    } modifiers[] = {
        {"row_bcast", FEATURE_DPP_WAVE_SHIFTS},
        {"wave_shl", FEATURE_DPP_WAVE_SHIFTS},
        {"wave_shr", FEATURE_DPP_WAVE_SHIFTS},
        {"wave_rol", FEATURE_DPP_WAVE_SHIFTS},
        {"wave_ror", FEATURE_DPP_WAVE_SHIFTS},
        {"row_newbcast", FEATURE_DPP_NEW_BROADCAST},
        {"row_share", FEATURE_DPP_ROW_SHARE},
        {"row_xmask", FEATURE_DPP_ROW_SHARE},
        {"dpp8", FEATURE_DPP8},
        {"dlc", FEATURE_DLC_BIT},
        {"sc0", FEATURE_SC_BITS},
        {"sc1", FEATURE_SC_BITS},
        {"nt", FEATURE_SC_BITS},
        {"scope", FEATURE_TEMPORAL_HINTS},
        {"th", FEATURE_TEMPORAL_HINTS},
    };
    uint32_t isas = AMD_ALL_ISAS;
    for (size_t i = 0; i < G_N_ELEMENTS(modifiers); i++)
        if (amd_text_modifier(insn, modifiers[i].name))
            isas &= amd_isas_with(modifiers[i].needs);
    return isas;
}

/* Where a condition can be true, and where it can be false. What we do not know can be either. */
typedef struct {
    uint32_t holds, fails;
} outcomes;

static const outcomes either = {AMD_ALL_ISAS, AMD_ALL_ISAS};

static outcomes of_macro(const char *name, size_t length)
{
    /* clang's own, and those that Composable Kernel derives from them. */
    static const struct {
        const char *name;
        uint32_t isas;
    } families[] = {
        {"gfx6", ISA(600)},       {"gfx7", ISA(700)},          {"gfx8", ISAS(803, 810)},
        {"gfx9", ISAS(900, 950)}, {"gfx94", ISAS(942, 950)},   {"gfx10", ISAS(1010, 1030)},
        {"gfx103", ISA(1030)},    {"gfx11", ISAS(1100, 1150)}, {"gfx12", ISA(1200)}};
    if (length < strlen("__gfx9__") || g_ascii_strncasecmp(name, "__gfx", strlen("__gfx")) != 0)
        return either;
    g_autofree char *inner = g_ascii_strdown(name + 2, (gssize)length - 4);
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
        if (g_str_equal(inner, families[i].name))
            return (outcomes){families[i].isas, AMD_ALL_ISAS & ~families[i].isas};
    amd_target target;
    if (!amd_target_parse(inner, &target, NULL))
        return (outcomes){.fails = AMD_ALL_ISAS};
    uint32_t own = 1U << target.processor->isa;
    return (outcomes){own, AMD_ALL_ISAS & ~own};
}

static outcomes negated(outcomes of)
{
    return (outcomes){of.fails, of.holds};
}

static bool take(const char **at, const char *word)
{
    *at += strspn(*at, " \t\r\n\\");
    bool is_there = g_str_has_prefix(*at, word);
    *at += is_there ? strlen(word) : 0;
    return is_there;
}

static outcomes read_disjunction(const char **at, unsigned depth);

static outcomes read_term(const char **at, unsigned depth)
{
    enum { DEEPEST = 32 };
    if (depth > DEEPEST)
        return either;
    if (take(at, "!"))
        return negated(read_term(at, depth + 1));
    take(at, "defined");
    if (take(at, "(")) {
        outcomes inner = read_disjunction(at, depth + 1);
        return take(at, ")") ? inner : either;
    }
    const char *name = *at;
    while (cxx_in_word(**at))
        ++*at;
    return of_macro(name, (size_t)(*at - name));
}

static outcomes read_disjunction(const char **at, unsigned depth)
{
    outcomes any = {.fails = AMD_ALL_ISAS};
    do {
        outcomes all = {.holds = AMD_ALL_ISAS};
        do {
            outcomes term = read_term(at, depth);
            all = (outcomes){all.holds & term.holds, all.fails | term.fails};
        } while (take(at, "&&"));
        any = (outcomes){any.holds | all.holds, any.fails & all.fails};
    } while (take(at, "||"));
    return any;
}

/* Gives either for a condition with anything but names, "defined" and logical operators. */
static outcomes of_condition(const char *at)
{
    bool is_negated = take(&at, "ndef");
    take(&at, "def ");
    outcomes condition = read_disjunction(&at, 0);
    if (*at && !take(&at, "/"))
        return either;
    return is_negated ? negated(condition) : condition;
}

uint32_t asm_isas_under_conditions(const asm_statement *statement)
{
    const cxx_source *file = statement->file;
    uint32_t place = cxx_source_range_of(&statement->close, file).offset;
    uint32_t isas = AMD_ALL_ISAS;
    if (!statement->branch || cxx_source_range_of(&statement->close, file).source != file)
        return isas;

    /* Going backwards, the first arm of each open #if is taken, and those before it were not. */
    unsigned closed = 0;
    bool is_own_arm = true;
    for (size_t i = file->directives.count; i-- > 0;) {
        const cxx_directive *directive = &file->directives.items[i];
        if (directive->start > place || directive->kind == CXX_OTHER_DIRECTIVE)
            continue;
        if (closed || directive->kind == CXX_ENDIF) {
            closed += directive->kind == CXX_ENDIF;
            closed -= directive->kind == CXX_IF;
            continue;
        }

        g_autofree char *text =
            g_strndup(file->text + directive->start, directive->end - directive->start);
        const char *at = text;
        take(&at, "#");
        if (take(&at, "if") || take(&at, "elif")) {
            outcomes condition = of_condition(at);
            isas &= is_own_arm ? condition.holds : condition.fails;
        }
        is_own_arm = directive->kind == CXX_IF;
    }
    return isas;
}
