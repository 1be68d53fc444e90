/*
 * Finds the variable that each address is derived from, by constant propagation of tags.
 *
 * A node is a register, a parameter or a kind of memory, and has one tag for the whole kernel. That
 * goes from unseen to a constant to PTX_TAG_VARIES and no further, so the search ends. Most
 * addresses get a constant, which costs a run nothing. Where a tag varies and an address depends on
 * it, the instructions that make it get rules, by which the run follows it in each lane.
 */
#include "isa/nvidia/ptx/provenance.h"

#define UNSEEN (UINT32_MAX - 1)

/* The first nodes. Then come the registers, and then the parameters and the constants. */
enum { NO_NODE, LOCAL_WORDS, LOCAL_PAIRS, OTHER_PAIRS, FIRST_REGISTER };

typedef struct {
    uint32_t tag;
    uint32_t same_as; /* of a parameter: another node that stands for it, or NO_NODE */
    bool is_read, is_needed;
} node;

/* A rule, between nodes. A load has memory as its sources, and a store has it as its result. */
typedef struct {
    ptx_insn *insn;
    ptx_tag_rule rule;
    uint32_t result, sources[PTX_MOST_TAG_SOURCES];
} flow;

typedef struct {
    ptx_code *code;
    LIST(node) nodes;
    LIST(flow) flows;
    GHashTable *parameters; /* nodes, by ptx_variable */
    bool calls_indirectly;
    ptx_insn *insn; /* in hand */
    arena memory;
} tracer;

static uint32_t add_node(tracer *self, uint32_t tag)
{
    *LIST_ADD(&self->memory, self->nodes) = (node){.tag = tag};
    return (uint32_t)self->nodes.count - 1;
}

static uint32_t node_of(tracer *self, const ptx_value *value)
{
    if (value && value->kind == PTX_IS_REGISTER)
        return FIRST_REGISTER + value->reg;
    return value && value->tag ? add_node(self, value->tag) : NO_NODE;
}

static uint32_t tag_of(const tracer *self, const ptx_value *value)
{
    return value->kind == PTX_IS_REGISTER ? self->nodes.items[FIRST_REGISTER + value->reg].tag
                                          : value->tag;
}

/* Gives LOCAL_WORDS for a parameter that counts as ordinary local memory. */
static uint32_t node_of_parameter(tracer *self, const ptx_variable *parameter)
{
    /* A struct holds values of several kinds, and an indirect call may reach any function. */
    if (self->calls_indirectly || ptx_size_of(parameter) > sizeof(uint64_t))
        return LOCAL_WORDS;
    uint32_t found = GPOINTER_TO_UINT(g_hash_table_lookup(self->parameters, parameter));
    if (!found) {
        found = add_node(self, UNSEEN);
        g_hash_table_insert(self->parameters, (void *)parameter, GUINT_TO_POINTER(found));
    }
    while (self->nodes.items[found].same_as)
        found = self->nodes.items[found].same_as;
    return found;
}

static void unite(tracer *self, uint32_t a, uint32_t b)
{
    if (a != b)
        self->nodes.items[MAX(a, b)].same_as = MIN(a, b);
}

/* What a caller passes and what the callee gets are one node. */
static void unite_passed(tracer *self, const ptx_insn *call, const ptx_value *list,
                         bool are_results)
{
    const ptx_insn *entry = call->operands->kind == PTX_IS_FUNCTION
                                ? ptx_insn_at(self->code, call->operands->value)
                                : NULL;
    const ptx_statement *head = entry ? entry->statement : NULL;
    for (uint32_t i = 0; i < list->count; i++) {
        if (list->parts[i].kind != PTX_IS_SYMBOL)
            continue;
        uint32_t passed = node_of_parameter(self, list->parts[i].variable);
        size_t index = head && !are_results ? head->result_count + i : i;
        if (head && index < head->variables.count &&
            head->variables.items[index].space == PTX_PARAM)
            unite(self, passed, node_of_parameter(self, &head->variables.items[index]));
        else
            self->nodes.items[passed].tag = RUN_NUMBER_TAG;
    }
}

static void unite_parameters(tracer *self, const ptx_insn *insn)
{
    if (insn->kind == PTX_CALLS) {
        unite_passed(self, insn, &insn->operands[1], false);
        unite_passed(self, insn, insn[1].operands, true);
    }
    /* A parameter whose address is taken can be reached by any access. */
    for (uint32_t i = 0; insn->kind == PTX_PLAIN && i < insn->operand_count; i++)
        if (insn->operands[i].kind == PTX_IS_SYMBOL && insn->operands[i].role != PTX_NO_PARAMETER)
            unite(self, LOCAL_WORDS, node_of_parameter(self, insn->operands[i].variable));
}

/* Sets the nodes that an element of a load or a store may lie in; the others stay NO_NODE. */
static void find_memory(tracer *self, const ptx_value *address, uint32_t found[2])
{
    const ptx_opcode *opcode = &self->insn->statement->opcode;
    const ptx_value *base = address->parts;
    ptx_space space = opcode->spaces[0];
    bool is_pair = opcode->types[0]->bits == 64;
    if ((!is_pair && opcode->types[0]->bits != 32) || opcode->types[0]->class == PTX_FLOAT)
        return;

    if (base->kind == PTX_IS_SYMBOL && base->role != PTX_NO_PARAMETER)
        found[0] = node_of_parameter(self, base->variable);
    else if (space == PTX_LOCAL || space == PTX_GENERIC)
        found[0] = LOCAL_WORDS;
    if (found[0] == LOCAL_WORDS && is_pair)
        found[0] = LOCAL_PAIRS;
    if (is_pair && (space == PTX_GENERIC || space == PTX_SHARED || space == PTX_GLOBAL))
        found[1] = OTHER_PAIRS;
}

static bool moves_data(const ptx_insn *insn, const char *base, uint32_t address)
{
    return ptx_is(insn, base) && insn->operand_count >= 2 && insn->statement->opcode.type_count &&
           insn->operands[address].kind == PTX_IS_ADDRESS && insn->operands[address].count;
}

static bool is_load(const ptx_insn *insn)
{
    return moves_data(insn, "ld", 1) || moves_data(insn, "ldu", 1);
}

static bool is_store(const ptx_insn *insn)
{
    return moves_data(insn, "st", 0) && !ptx_has(&insn->statement->opcode, "async");
}

static const ptx_value *elements_of(const ptx_value *data, uint32_t *count)
{
    *count = data->kind == PTX_IS_VECTOR ? data->count : 1;
    return data->kind == PTX_IS_VECTOR ? data->parts : data;
}

static void add_memory_flows(tracer *self, bool loads)
{
    ptx_insn *insn = self->insn;
    const ptx_value *address = &insn->operands[loads];
    uint32_t memory[2] = {NO_NODE, NO_NODE}, count;
    find_memory(self, address, memory);

    const ptx_value *elements = elements_of(&insn->operands[!loads], &count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t element = node_of(self, &elements[i]);
        ptx_tag_rule rule = {.operation = loads ? PTX_TAG_LOAD : PTX_TAG_STORE,
                             .offset = (uint8_t)(i * insn->statement->opcode.types[0]->bits / 8),
                             .subject = &elements[i],
                             .sources = {address}};
        if (loads && elements[i].kind == PTX_IS_REGISTER)
            *LIST_ADD(&self->memory, self->flows) = (flow){
                .insn = insn, .rule = rule, .result = element, .sources = {memory[0], memory[1]}};
        for (unsigned n = 0; !loads && n < 2; n++)
            if (memory[n])
                *LIST_ADD(&self->memory, self->flows) =
                    (flow){.insn = insn, .rule = rule, .result = memory[n], .sources = {element}};
    }
}

static void add_register_flow(void *context, ptx_value *reg)
{
    tracer *self = context;
    ptx_insn *insn = self->insn;
    self->nodes.items[node_of(self, reg)].is_read |= !reg->is_written;
    if (!reg->is_written || is_load(insn))
        return;

    flow made = {.insn = insn, .rule = {.subject = reg}, .result = node_of(self, reg)};
    if (insn->kind == PTX_PLAIN)
        made.rule = ptx_tag_rule_for(insn, reg);
    uint32_t fixed =
        ptx_is(insn, "alloca") ? RUN_LOST_TAG : ptx_tag_of_local_object(self->code, insn);
    if (fixed) {
        ptx_value object = {.kind = PTX_IS_NUMBER, .tag = fixed};
        made.rule =
            (ptx_tag_rule){.operation = PTX_TAG_SUM,
                           .subject = reg,
                           .sources = {arena_copy(&self->code->memory, &object, sizeof object)}};
    }
    for (unsigned i = 0; i < PTX_MOST_TAG_SOURCES; i++)
        made.sources[i] = node_of(self, made.rule.sources[i]);
    *LIST_ADD(&self->memory, self->flows) = made;
}

static uint32_t either(uint32_t a, uint32_t b)
{
    if (a == UNSEEN || b == UNSEEN)
        return a == UNSEEN ? b : a;
    return a == b ? a : PTX_TAG_VARIES;
}

static uint32_t masked(uint32_t tag, const ptx_value *mask)
{
    if (!tag)
        return tag;
    if (mask->kind != PTX_IS_NUMBER)
        return PTX_TAG_VARIES;
    uint32_t result = run_tag_masked(tag, (uint32_t)mask->value);
    return result && tag == PTX_TAG_VARIES ? tag : result;
}

static uint32_t tag_made_by(const tracer *self, const flow *made)
{
    const ptx_tag_rule *rule = &made->rule;
    uint32_t tags[PTX_MOST_TAG_SOURCES], sum = RUN_NUMBER_TAG;
    bool varies = false, is_unseen = false;
    for (unsigned i = 0; i < PTX_MOST_TAG_SOURCES; i++) {
        tags[i] = self->nodes.items[made->sources[i]].tag;
        varies |= tags[i] == PTX_TAG_VARIES;
        is_unseen |= tags[i] == UNSEEN;
        sum = run_tag_of_sum(sum, rule->scrambled >> i & 1 ? run_tag_scrambled(tags[i]) : tags[i]);
    }

    switch (rule->operation) {
    case PTX_TAG_STORE:
        /* Whoever loads it may have another frame. */
        return tags[0] != UNSEEN && ptx_tag_needs_frame(self->code, tags[0]) ? PTX_TAG_VARIES
                                                                             : tags[0];
    case PTX_TAG_LOAD:
        return made->sources[1] ? either(tags[0], tags[1]) : tags[0];
    case PTX_TAG_CHOICE:
        return either(tags[0], tags[1]);
    case PTX_TAG_MASK:
        if (is_unseen)
            return UNSEEN;
        return tags[1] ? masked(tags[1], rule->sources[0]) : masked(tags[0], rule->sources[1]);
    default:
        if (is_unseen || varies)
            return is_unseen ? UNSEEN : PTX_TAG_VARIES;
        return rule->operation == PTX_TAG_DIFFERENCE ? run_tag_of_difference(tags[0], tags[1])
                                                     : sum;
    }
}

static void propagate(tracer *self)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < self->flows.count; i++) {
            node *result = &self->nodes.items[self->flows.items[i].result];
            uint32_t merged = either(result->tag, tag_made_by(self, &self->flows.items[i]));
            changed |= merged != result->tag;
            result->tag = merged;
        }
    }
}

/* What nothing writes is a number, and so may change the tags that come from it. */
static void settle_tags(tracer *self)
{
    propagate(self);
    for (size_t i = 0; i < self->nodes.count; i++)
        if (self->nodes.items[i].tag == UNSEEN)
            self->nodes.items[i].tag = RUN_NUMBER_TAG;
    propagate(self);
}

static bool need(tracer *self, uint32_t index)
{
    node *own = &self->nodes.items[index];
    bool is_new = own->tag == PTX_TAG_VARIES && !own->is_needed;
    own->is_needed |= is_new;
    return is_new;
}

static void spread_needs(tracer *self)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = self->flows.count; i--;) {
            const flow *made = &self->flows.items[i];
            for (unsigned n = 0;
                 self->nodes.items[made->result].is_needed && n < PTX_MOST_TAG_SOURCES; n++)
                changed |= need(self, made->sources[n]);
        }
    }
}

static bool has_tagged_part(const tracer *self, const ptx_value *value)
{
    uint32_t count;
    const ptx_value *elements = elements_of(value, &count);
    for (uint32_t i = 0; i < count; i++)
        if (!elements[i].is_written && tag_of(self, &elements[i]))
            return true;
    return false;
}

/* An atomic may store an address, and a register may carry one to a callee or back. */
static bool may_lose_sight(const tracer *self, const ptx_insn *insn)
{
    bool passes_on = insn->kind != PTX_PLAIN ||
                     (ptx_is(insn, "atom") && ptx_has(&insn->statement->opcode, "exch|cas") &&
                      ptx_has(&insn->statement->opcode, "b64"));
    for (uint32_t i = insn->kind == PTX_CALLS; passes_on && i < insn->operand_count; i++)
        if (has_tagged_part(self, &insn->operands[i]))
            return true;
    return false;
}

static bool is_descriptor(const ptx_insn *insn, uint32_t operand)
{
    return ptx_is(insn, "wgmma") && (operand == 1 || operand == 2) &&
           insn->operands[operand].kind == PTX_IS_REGISTER;
}

static void examine_addresses(tracer *self, const ptx_insn *insn)
{
    ptx_code *code = self->code;
    const ptx_opcode *opcode = &insn->statement->opcode;
    code->has_unbounded_arrays |= may_lose_sight(self, insn);
    for (uint32_t i = 0; insn->kind == PTX_PLAIN && i < insn->operand_count; i++) {
        const ptx_value *operand = &insn->operands[i];
        if (!is_descriptor(insn, i) && (operand->kind != PTX_IS_ADDRESS || !operand->count))
            continue;
        const ptx_value *base = is_descriptor(insn, i) ? operand : operand->parts;
        if (base->kind == PTX_IS_REGISTER)
            need(self, node_of(self, base));

        /* The operands of a copy have their spaces in turn, and an mbarrier comes after them. */
        ptx_space space = opcode->spaces[opcode->space_count == 2 && i == 1];
        bool is_shared = space == PTX_SHARED || is_descriptor(insn, i);
        bool has_neighbours = is_shared ? ptx_has_shared_neighbours(code) : space == PTX_LOCAL;
        uint32_t tag = tag_of(self, base);
        code->has_unbounded_arrays |= tag == RUN_LOST_TAG || (!tag && has_neighbours);
    }
}

/* A compiler that widens a load to a vector leaves the elements that it adds unread. */
static void count_unused_bytes(const tracer *self, ptx_insn *load)
{
    uint32_t count;
    const ptx_value *elements = elements_of(load->operands, &count);
    while (count-- > 1 && (elements[count].kind != PTX_IS_REGISTER ||
                           !self->nodes.items[FIRST_REGISTER + elements[count].reg].is_read))
        load->unused_bytes += load->statement->opcode.types[0]->bits / 8;
}

/* An atomic on a byte or on half a word is made of accesses to the whole word around it. */
static bool rounds_to_word(const tracer *self, const flow *made)
{
    if (made->rule.operation != PTX_TAG_MASK || !self->nodes.items[made->result].tag)
        return false;
    const ptx_value *mask = made->rule.sources[1];
    uint32_t cleared = ~(uint32_t)mask->value;
    return mask->kind != PTX_IS_NUMBER || cleared == 2 || cleared == 3;
}

static void publish_tag(void *context, ptx_value *reg)
{
    tracer *self = context;
    const node *own = &self->nodes.items[node_of(self, reg)];
    reg->tag = own->tag == PTX_TAG_VARIES && !own->is_needed ? RUN_NUMBER_TAG : own->tag;
    self->code->registers.items[reg->reg].has_tag_row = own->is_needed;
}

/* A call copies the tags of these along with their bytes. */
static void mark_passed(tracer *self, ptx_value *list)
{
    for (ptx_value *passed = list->parts; passed < list->parts + list->count; passed++) {
        if (passed->kind != PTX_IS_SYMBOL)
            continue;
        uint32_t own = node_of_parameter(self, passed->variable);
        if (self->nodes.items[own].is_needed ||
            (own == LOCAL_WORDS && self->nodes.items[LOCAL_PAIRS].is_needed))
            passed->holds_tags = true;
    }
}

static void publish(tracer *self)
{
    ptx_code *code = self->code;
    bool has_cas = false, rounds = false;
    for (ptx_insn *insn = code->insns.items; insn < code->insns.items + code->insns.count; insn++) {
        ptx_each_register(insn, publish_tag, self);
        has_cas |= ptx_is(insn, "atom") && ptx_has(&insn->statement->opcode, "cas");
        if (is_load(insn))
            count_unused_bytes(self, insn);
        if (insn->kind == PTX_CALLS) {
            mark_passed(self, &insn->operands[1]);
            mark_passed(self, insn[1].operands);
        }
    }

    for (size_t i = 0; i < self->flows.count; i++) {
        flow *made = &self->flows.items[i];
        const ptx_tag_rule *last = made->insn->tag_rules;
        rounds |= rounds_to_word(self, made);
        /* A generic store has a flow for each memory, and needs one rule. */
        if (!self->nodes.items[made->result].is_needed ||
            (last && last->subject == made->rule.subject))
            continue;
        if (made->rule.operation == PTX_TAG_LOAD && !made->sources[0] && !made->sources[1])
            made->rule.operation = PTX_TAG_NUMBER;
        made->rule.next = last;
        made->insn->tag_rules = arena_copy(&code->memory, &made->rule, sizeof made->rule);
    }
    code->has_subword_atomics = has_cas && rounds;
}

void ptx_trace_addresses(ptx_code *code)
{
    /* Kernels carve up dynamic shared memory in ways that their code does not show. */
    code->has_unbounded_arrays = code->has_dynamic_shared;
    ptx_tag_variables(code);
    if (!code->variables.count)
        return;

    g_autoptr(GHashTable) parameters = g_hash_table_new(NULL, NULL);
    tracer self = {.code = code, .parameters = parameters};
    for (size_t i = 0; i < FIRST_REGISTER + code->registers.count; i++)
        add_node(&self, i < FIRST_REGISTER ? RUN_NUMBER_TAG : UNSEEN);
    g_assert(self.nodes.items);
    for (size_t i = 0; i < code->routines.count; i++)
        self.calls_indirectly |= code->routines.items[i]->calls_indirectly;

    ptx_insn *first = code->insns.items, *end = first + code->insns.count;
    for (const ptx_insn *insn = first; insn < end; insn++)
        unite_parameters(&self, insn);
    for (self.insn = first; self.insn < end; self.insn++) {
        ptx_each_register(self.insn, add_register_flow, &self);
        if (is_load(self.insn) || is_store(self.insn))
            add_memory_flows(&self, is_load(self.insn));
    }

    settle_tags(&self);
    for (const ptx_insn *insn = first; insn < end; insn++)
        examine_addresses(&self, insn);
    spread_needs(&self);
    publish(&self);
    ptx_share_tag_rows(code);
    arena_free(&self.memory);
}
