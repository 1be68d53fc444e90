#include "isa/nvidia/ptx/respell.h"

#include <glib.h>

#define SCOPES "cta|cluster|gpu"

static bool is_one_of(const char *word, const char *choices)
{
    for (; *choices; choices = ptx_next_choice(choices))
        if (ptx_is_choice(word, choices))
            return true;
    return false;
}

/* Puts replacement, which has its own dots, in the place of the first modifier among choices. */
static const char *replaced(const ptx_opcode *opcode, const char *choices, const char *replacement,
                            arena *memory)
{
    g_autoptr(GString) text = g_string_new(opcode->base);
    bool is_done = false;
    for (size_t i = 0; i < opcode->modifiers.count; i++) {
        const char *modifier = opcode->modifiers.items[i];
        if (!is_done && is_one_of(modifier, choices)) {
            g_string_append(text, replacement);
            is_done = true;
        } else {
            g_string_append_printf(text, ".%s", modifier);
        }
    }
    return is_done ? arena_string(memory, text->str) : NULL;
}

/* An mbarrier operation has to name its semantics and its scope together, before its space. */
static const char *mbarrier_with_scope(const ptx_opcode *opcode, arena *memory)
{
    const char *semantics = ".release";
    if (ptx_has(opcode, "try_wait|test_wait"))
        semantics = ".acquire";
    if (ptx_has(opcode, "acquire|release|relaxed"))
        semantics = "";

    const char *rest = strstr(opcode->text, ".shared");
    rest = rest ? rest : strstr(opcode->text, ".b64");
    return rest ? arena_printf(memory, "%.*s%s.cluster%s", (int)(rest - opcode->text), opcode->text,
                               semantics, rest)
                : NULL;
}

const char *ptx_with_scope(const ptx_opcode *opcode, edit_scope scope, arena *memory)
{
    bool is_cluster = scope == EDIT_SCOPE_CLUSTER;
    bool is_mbarrier = g_str_equal(opcode->base, "mbarrier");
    if (g_str_equal(opcode->base, "membar"))
        return "membar.gl";
    if (is_mbarrier && (!is_cluster || ptx_has(opcode, "noComplete")))
        return NULL;
    if (is_mbarrier && !ptx_has(opcode, SCOPES))
        return mbarrier_with_scope(opcode, memory);
    return replaced(opcode, SCOPES, is_cluster ? ".cluster" : ".gpu", memory);
}

const char *ptx_with_order(const ptx_opcode *opcode, edit_fence_kind order, arena *memory)
{
    if (!(opcode->effects & (EFFECT_BARRIER | EFFECT_MBARRIER)))
        return NULL;
    return replaced(opcode, "relaxed", order == EDIT_FENCE_RELEASE ? ".release" : ".acquire",
                    memory);
}

const char *ptx_as_coherent_load(const ptx_opcode *opcode, arena *memory)
{
    if (g_str_equal(opcode->base, "ldu"))
        return arena_printf(memory, "ld%s", opcode->text + strlen("ldu"));
    return replaced(opcode, "nc", "", memory);
}
