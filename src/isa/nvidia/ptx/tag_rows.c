/*
 * Most tags that vary are copies: an index is added to a pointer, and the sum is used at once. Such
 * a register reads the row of the one that it is derived from, and a run has nothing to copy.
 */
#include "isa/nvidia/ptx/provenance.h"

typedef struct {
    uint32_t written_at; /* 1 + the last instruction so far that writes it, or 0 */
    bool is_seen;
} history;

typedef struct {
    ptx_register *registers;
    history *histories;
    const ptx_insn *insn;
    uint32_t position; /* 1 + its index */
    uint32_t label_at; /* the position of the last one that a jump leads to */
} sharer;

/* Gives the only source with a tag, if the rule passes that on unchanged; otherwise NULL. */
static const ptx_value *copied_source(const ptx_tag_rule *rule)
{
    const ptx_value *only = NULL;
    bool keeps = rule->operation == PTX_TAG_SUM || rule->operation == PTX_TAG_DIFFERENCE;
    for (unsigned i = 0; keeps && i < PTX_MOST_TAG_SOURCES; i++) {
        if (!rule->sources[i] || !rule->sources[i]->tag)
            continue;
        keeps = !only && !(rule->scrambled >> i & 1) && (rule->operation == PTX_TAG_SUM || !i);
        only = rule->sources[i];
    }
    return keeps && only && only->tag == PTX_TAG_VARIES ? only : NULL;
}

static void visit(void *context, ptx_value *reg)
{
    sharer *self = context;
    history *own = &self->histories[reg->reg];
    uint32_t *owner = &self->registers[reg->reg].tag_owner;
    const ptx_tag_rule *rule = self->insn->tag_rules;
    if (!reg->is_written) {
        bool is_stale = own->written_at < self->label_at ||
                        self->histories[*owner].written_at > own->written_at;
        *owner = is_stale ? reg->reg : *owner;
    } else {
        bool is_only_write = !own->is_seen && !self->insn->guard && rule && rule->subject == reg;
        const ptx_value *source = is_only_write ? copied_source(rule) : NULL;
        *owner = source ? self->registers[source->reg].tag_owner : reg->reg;
        own->written_at = self->position;
    }
    own->is_seen = true;
}

static void note_owner(void *context, ptx_value *reg)
{
    sharer *self = context;
    reg->tag_owner = self->registers[reg->reg].tag_owner;
}

void ptx_share_tag_rows(ptx_code *code)
{
    g_autofree history *histories = g_new0(history, code->registers.count + 1);
    sharer self = {.registers = code->registers.items, .histories = histories};
    for (uint32_t i = 0; i < code->registers.count; i++)
        self.registers[i].tag_owner = i;
    for (self.position = 1; self.position <= code->insns.count; self.position++) {
        self.insn = &code->insns.items[self.position - 1];
        self.label_at = self.insn->is_target ? self.position : self.label_at;
        ptx_each_register(self.insn, visit, &self);
    }

    for (size_t i = 0; i < code->insns.count; i++) {
        ptx_insn *insn = &code->insns.items[i];
        ptx_each_register(insn, note_owner, &self);
        const ptx_tag_rule *rule = insn->tag_rules;
        if (!rule || !copied_source(rule) || rule->subject->tag_owner == rule->subject->reg)
            continue;
        insn->tag_rules = rule->next;
        self.registers[rule->subject->reg].has_tag_row = false;
        self.registers[rule->subject->tag_owner].is_kept = true;
    }
}
