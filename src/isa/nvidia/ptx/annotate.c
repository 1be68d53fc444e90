#include "isa/nvidia/ptx/annotate.h"

#include "annotate/steps.h"
#include "isa/nvidia/ptx/code.h"

enum { DEEPEST_SEARCH = 64 };

typedef struct {
    annotate_code code;
    phrase_book book;
    const ptx_module *module;
    const ptx_function *function;
    GHashTable *registers; /* by name, to 1 + a number */
    GHashTable *inner;     /* the stems of names that nested blocks declare, and may hide */
    GHashTable *labels;    /* by block and name, to 1 + a step */
    GHashTable *arguments; /* by name */
    uint32_t *blocks;      /* by step: the opening brace around it */
} reader;

typedef struct {
    const ptx_variable *variable;
    uint32_t offset;
} argument;

static char *stem_of(reader *self, const char *name)
{
    size_t length = strlen(name);
    while (length && g_ascii_isdigit(name[length - 1]))
        length--;
    return arena_slice(self->code.memory, name, length);
}

static char *label_key(reader *self, uint32_t block, const char *name)
{
    return arena_printf(self->code.memory, "%u %s", block, name);
}

static void survey(reader *self, uint32_t count)
{
    for (uint32_t i = 1, block = 0; i < count; i++) {
        const ptx_statement *statement = self->function->body + i;
        self->blocks[i] = block;
        if (statement->kind == PTX_OPEN)
            block = i;
        else if (statement->kind == PTX_CLOSE)
            block = self->blocks[block];
        else if (statement->kind == PTX_LABEL)
            g_hash_table_insert(self->labels, label_key(self, block, statement->name),
                                GSIZE_TO_POINTER(i + 1));
        for (size_t v = 0; block && v < statement->variables.count; v++)
            g_hash_table_add(self->inner, stem_of(self, statement->variables.items[v].name));
    }
    const ptx_statement *head = self->function->head;
    uint64_t end = 0;
    for (size_t i = 0; head->is_kernel && i < head->variables.count; i++) {
        const ptx_variable *variable = &head->variables.items[i];
        argument found = {
            .variable = variable,
            .offset = ptx_place_parameter(&end, ptx_size_of(variable), ptx_alignment_of(variable))};
        g_hash_table_insert(self->arguments, (void *)variable->name,
                            arena_copy(self->code.memory, &found, sizeof found));
    }
}

static uint32_t find_label(reader *self, uint32_t index, const char *name)
{
    for (unsigned depth = 0; index && depth < DEEPEST_SEARCH; depth++) {
        index = self->blocks[index];
        void *found = g_hash_table_lookup(self->labels, label_key(self, index, name));
        if (found)
            return (uint32_t)GPOINTER_TO_SIZE(found);
    }
    return 0;
}

static uint32_t register_named(reader *self, const char *name)
{
    size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(self->registers, name));
    if (!number) {
        number = ++self->code.register_count;
        g_hash_table_insert(self->registers, (void *)name, GSIZE_TO_POINTER(number));
    }
    return (uint32_t)number - 1;
}

static char *text_of(reader *self, ptx_span span)
{
    return arena_slice(self->code.memory, self->module->text + span.start, span.end - span.start);
}

static annotate_slot slot_of(reader *self, const ptx_operand *operand)
{
    annotate_slot slot = {text_of(self, operand->span)};
    const char *special = phrase_term("special", slot.text);
    if (special || operand->kind == PTX_INTEGER) {
        slot.fixed = meaning_new(self->code.memory, special ? special : slot.text);
    } else if (operand->kind == PTX_NAME && g_str_equal(operand->name, slot.text) &&
               !g_hash_table_contains(self->inner, stem_of(self, operand->name))) {
        slot.reg = register_named(self, operand->name);
        slot.count = 1;
    }
    return slot;
}

/* Names that a compiler has made up say less than the offset does. */
static const annotate_meaning *argument_at(reader *self, const ptx_opcode *opcode,
                                           const ptx_operand *base)
{
    const argument *found = g_hash_table_lookup(self->arguments, base->name);
    if (!found || !opcode->type_count || base->value > UINT16_MAX ||
        g_hash_table_contains(self->inner, stem_of(self, base->name)))
        return NULL;
    bool is_named = !base->value && !strstr(base->name, "_param_") &&
                    ptx_size_of(found->variable) * 8 == opcode->types[0]->bits;
    return meaning_new(self->code.memory,
                       is_named ? base->name
                                : arena_printf(self->code.memory, "argument[byte %u]",
                                               found->offset + (uint32_t)base->value));
}

static void fill_address(reader *self, annotate_step *step, const ptx_opcode *opcode,
                         const ptx_operand *operand, annotate_slot *slot)
{
    const ptx_operand *base = operand->parts;
    annotate_slot *place = &step->slots[step->slots[SLOT_MEMORY].text ? SLOT_DATA : SLOT_MEMORY];
    if (!place->text)
        place->text = text_of(self, (ptx_span){operand->span.start + 1, operand->span.end - 1});
    if (operand->count != 1 || base->kind != PTX_NAME)
        return;
    if (table_matches("ld.param", opcode->text)) {
        slot->fixed = argument_at(self, opcode, base);
    } else if (!g_hash_table_contains(self->inner, stem_of(self, base->name))) {
        *slot = (annotate_slot){
            .text = base->name, .reg = register_named(self, base->name), .count = 1};
    }
}

static void add_write(reader *self, annotate_step *step, const ptx_operand *operand)
{
    if (operand->kind == PTX_NAME)
        *LIST_ADD(self->code.memory, step->writes) =
            (annotate_range){.reg = register_named(self, operand->name), .count = 1};
    for (uint32_t i = 0; i < operand->count; i++)
        add_write(self, step, &operand->parts[i]);
}

static void add_insn(reader *self, uint32_t index)
{
    const ptx_statement *statement = self->function->body + index;
    const ptx_opcode *opcode = &statement->opcode;
    annotate_step *step = annotate_add(&self->code, phrase_for(&self->book, opcode->text));
    bool is_call = g_str_equal(opcode->base, "call");
    step->forgets |= !opcode->row;
    step->guard = statement->guard ? text_of(self, statement->guard->span) : NULL;

    for (size_t i = 0; i < statement->operands.count; i++) {
        const ptx_operand *operand = &statement->operands.items[i];
        bool is_written = is_call ? !i && operand->kind == PTX_LIST
                                  : opcode->row && ptx_role_of(opcode, i).access != PTX_READ;
        if (is_written)
            add_write(self, step, operand);
        if (is_call && !is_written && !step->slots[SLOT_MEMORY].text)
            step->slots[SLOT_MEMORY].text = text_of(self, operand->span);
        if (i >= SLOT_PREDICATE)
            continue;
        step->slots[i] = slot_of(self, operand);
        if (operand->kind == PTX_ADDRESS)
            fill_address(self, step, opcode, operand, &step->slots[i]);
        step->slots[i].is_read = !is_written;
    }

    if (g_str_equal(opcode->base, "bra") && statement->operands.count) {
        const char *label = statement->operands.items[0].name;
        step->target = label ? find_label(self, index, label) : 0;
        step->escapes |= !step->target;
    }
}

const char **annotate_ptx(const ptx_module *module, const ptx_function *function, arena *memory)
{
    uint32_t count = (uint32_t)(function->end - function->body) + 1;
    arena scratch = {0};
    g_autoptr(GHashTable) registers = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) inner = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) labels = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) arguments = g_hash_table_new(g_str_hash, g_str_equal);
    reader self = {.code = {.first_per_lane = UINT32_MAX, .memory = &scratch},
                   .book = phrase_book_open("annotate/ptx.txt", &scratch),
                   .module = module,
                   .function = function,
                   .registers = registers,
                   .inner = inner,
                   .labels = labels,
                   .arguments = arguments,
                   .blocks = ARENA_ZEROED(&scratch, uint32_t, count)};

    survey(&self, count);
    for (uint32_t i = 0; i < count; i++) {
        if (function->body[i].kind == PTX_INSTRUCTION)
            add_insn(&self, i);
        else
            annotate_add(&self.code, NULL);
    }
    annotate_steps(&self.code);

    const char **words = ARENA_ARRAY(memory, const char *, count);
    for (uint32_t i = 0; i < count; i++)
        words[i] = arena_string(memory, self.code.steps.items[i].words);
    phrase_book_close(&self.book);
    arena_free(&scratch);
    return words;
}
