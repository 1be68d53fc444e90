#include "isa/nvidia/ptx/jobs/ids.h"

#include <glib.h>

static unsigned axes_in(const ptx_value *value)
{
    unsigned axes = 1;
    if (value->kind == PTX_IS_SPECIAL && g_str_equal(value->written->name, "%tid")) {
        const char *selector = value->written->selector;
        axes = 3;
        if (selector && strchr("xr", *selector))
            axes = 1;
        else if (selector && strchr("yg", *selector))
            axes = 2;
    }
    for (uint32_t i = 0; value->parts && i < value->count; i++)
        axes = MAX(axes, axes_in(&value->parts[i]));
    return axes;
}

unsigned ptx_axes_read_by(const ptx_code *code)
{
    unsigned axes = 1;
    for (size_t i = 0; i < code->insns.count; i++)
        for (uint32_t n = 0; n < code->insns.items[i].operand_count; n++)
            axes = MAX(axes, axes_in(&code->insns.items[i].operands[n]));
    return axes;
}

static bool is_first_of(const ptx_value *value, const char *names)
{
    for (uint32_t i = 0; value->parts && i < value->count; i++)
        if (is_first_of(&value->parts[i], names))
            return true;
    if (value->kind != PTX_IS_SPECIAL ||
        (value->written->selector && !strchr("xr", *value->written->selector)))
        return false;
    for (; *names; names = ptx_next_choice(names))
        if (ptx_is_choice(value->written->name, names))
            return true;
    return false;
}

typedef struct {
    GHashTable *dependent; /* the names of registers */
    bool reads_dependent, has_changed;
} spread;

/* Those that are read come first. */
static void pass_on(void *context, ptx_value *reg)
{
    spread *self = context;
    void *name = reg->written ? (void *)reg->written->name : NULL;
    if (name && !reg->is_written)
        self->reads_dependent |= g_hash_table_contains(self->dependent, name);
    else if (name && self->reads_dependent)
        self->has_changed |= g_hash_table_add(self->dependent, name);
}

bool ptx_depends_on(const ptx_code *code, const char *specials)
{
    const uint32_t shows = EFFECT_READS | EFFECT_WRITES | EFFECT_JUMPS | EFFECT_ENDS;
    g_autoptr(GHashTable) dependent = g_hash_table_new(g_str_hash, g_str_equal);
    spread self = {.dependent = dependent};
    do {
        self.has_changed = false;
        for (size_t i = 0; i < code->insns.count; i++) {
            const ptx_insn *insn = &code->insns.items[i];
            self.reads_dependent = false;
            for (uint32_t n = 0; n < insn->operand_count; n++)
                self.reads_dependent |= is_first_of(&insn->operands[n], specials);
            ptx_each_register(insn, pass_on, &self);
            if (self.reads_dependent &&
                (insn->kind != PTX_PLAIN || insn->statement->opcode.effects & shows))
                return true;
        }
    } while (self.has_changed);
    return false;
}
