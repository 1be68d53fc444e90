#include "isa/nvidia/sass/annotate.h"

#include "annotate/steps.h"
#include "emu/lanes/numbers.h"

/* Where the driver puts things in constant bank 0, from a target on. */
typedef struct {
    unsigned target;
    uint32_t block, grid, stack, arguments;
} bank_layout;

static const bank_layout layouts[] = {
    {.target = 100, .block = 0x360, .grid = 0x370, .stack = 0x37c, .arguments = 0x380},
    {.target = 90, .block = 0x0, .grid = 0xc, .stack = 0x28, .arguments = 0x210},
    {.target = 70, .block = 0x0, .grid = 0xc, .stack = 0x28, .arguments = 0x160},
};

typedef struct {
    annotate_code code;
    phrase_book book;
    const bank_layout *layout; /* NULL if the target is not known */
    annotate_area launch, arguments;
} reader;

static void name_constants(reader *self, unsigned target)
{
    for (size_t i = G_N_ELEMENTS(layouts); i-- > 0;)
        self->layout = target >= layouts[i].target ? &layouts[i] : self->layout;
    if (!self->layout)
        return;
    area_add(&self->launch, self->layout->stack, 4, "the top of the stack");
    area_add_axes(&self->launch, self->layout->block, 4, "blockDim", self->code.memory);
    area_add_axes(&self->launch, self->layout->grid, 4, "gridDim", self->code.memory);
}

static const annotate_meaning *constant_at(reader *self, const sass_operand *operand, uint32_t size)
{
    if (!self->layout || operand->bank || operand->reg || operand->uniform || operand->descriptor ||
        operand->value > UINT16_MAX)
        return NULL;
    if (operand->value >= self->layout->arguments)
        return area_read(&self->arguments, operand->value - self->layout->arguments, size,
                         self->code.memory);
    return area_field(&self->launch, operand->value, size);
}

static annotate_slot slot_of(reader *self, const sass_insn *insn, const ir_insn *lowered,
                             uint32_t position)
{
    const sass_operand *operand = &insn->operands[position];
    arena *memory = self->code.memory;
    char *text = arena_slice(memory, operand->text, operand->length);
    if (g_str_has_suffix(text, ".reuse"))
        text[operand->length - strlen(".reuse")] = '\0';
    annotate_slot slot = {.text = text, .is_read = true};

    bool is_bare = !operand->is_negated && !operand->is_inverted && !strpbrk(text, "|.");
    const sass_operand *first = insn->operands;
    while (first < operand && first->kind == SASS_IS_PREDICATE)
        first++;
    bool is_result = first == operand && !table_matches("*SETP*", insn->opcode);

    const char *special = phrase_term("special", text);
    if (special) {
        slot.fixed = meaning_new(memory, special);
    } else if (!is_result && (g_str_equal(text, "RZ") || g_str_equal(text, "URZ"))) {
        slot.text = "0";
        slot.fixed = meaning_new(memory, slot.text);
    } else if (operand->kind == SASS_IS_NUMBER && strstr(text, "0x")) {
        slot.fixed = meaning_new(memory, text);
    } else if (operand->kind == SASS_IS_CONSTANT && is_bare) {
        bool is_wide = table_matches("*.64|DFMA|DADD|DMUL|DMNMX|DSETP", insn->opcode) ||
                       (table_matches("*IMAD.WIDE|*IMAD.HI", insn->opcode) && position >= 3);
        slot.fixed = constant_at(self, operand, is_wide ? 8 : 4);
    }

    IR_EACH_OPERAND (named, lowered) {
        if (named->position != position || named->reg != operand->reg ||
            operand->kind != SASS_IS_REGISTER || !is_bare)
            continue;
        slot.reg = named->reg;
        slot.count = named->count;
        slot.is_read = named->access & IR_READ;
    }
    return slot;
}

/* The last pair of brackets has the address. */
static void fill_address(reader *self, annotate_step *step, const sass_operand *operand,
                         const ir_insn *lowered, annotate_slot *slot)
{
    const char *sum = strrchr(slot->text, '[') + 1;
    annotate_slot *place = &step->slots[step->slots[SLOT_MEMORY].text ? SLOT_DATA : SLOT_MEMORY];
    if (!place->text)
        place->text = arena_slice(self->code.memory, sum, strcspn(sum, "]"));
    IR_EACH_OPERAND (named, lowered) {
        if (named->roles & IR_ADDRESS && named->reg == operand->reg && named->reg >= SASS_R0)
            *slot = (annotate_slot){
                .text = arena_printf(self->code.memory, "R%u", named->reg - SASS_R0),
                .reg = named->reg,
                .count = named->count,
                .is_read = true};
    }
}

static bool is_place(const sass_operand *operand)
{
    return operand->kind != SASS_IS_NUMBER && operand->kind != SASS_IS_OTHER;
}

static void fill_slots(reader *self, annotate_step *step, const sass_insn *insn,
                       const ir_insn *lowered)
{
    bool takes_pairs = table_matches("HADD2|HMUL2|HFMA2|HMNMX2|HSETP2", insn->opcode);
    bool needs_true = table_matches("*.OR|*.XOR|*SEL|*MNMX|*.X|VOTE*", insn->opcode);
    for (uint32_t i = 0, next = 0, predicate = SLOT_PREDICATE; i < insn->operand_count; i++) {
        const sass_operand *operand = &insn->operands[i];
        annotate_slot slot = slot_of(self, insn, lowered, i);
        if (operand->kind == SASS_IS_ADDRESS && strchr(slot.text, '['))
            fill_address(self, step, operand, lowered, &slot);
        /* A constant for a pair of halves is written as two operands. */
        if (takes_pairs && !is_place(operand) && i + 1 < insn->operand_count &&
            !is_place(operand + 1))
            slot.text = arena_printf(self->code.memory, "(%s, %s)", slot.text,
                                     slot_of(self, insn, lowered, ++i).text);
        if (operand->kind != SASS_IS_PREDICATE && next < SLOT_PREDICATE)
            step->slots[next++] = slot;
        else if (operand->kind == SASS_IS_PREDICATE && predicate < SLOT_MEMORY)
            step->slots[predicate++].text =
                operand->reg || operand->is_inverted || needs_true ? slot.text : NULL;
    }
}

/* Carries are written before the sources and read after them. One that is not used is PT or !PT. */
static void find_carries(annotate_step *step, const sass_insn *insn)
{
    unsigned values = 0, counts[2] = {0};
    annotate_range *carries[] = {&step->carry_out, &step->carry_in};
    for (const sass_operand *operand = insn->operands;
         operand < insn->operands + insn->operand_count; operand++) {
        values += operand->kind != SASS_IS_PREDICATE;
        bool is_read = values > 1;
        if (operand->kind != SASS_IS_PREDICATE ||
            (!operand->reg && operand->is_inverted == is_read))
            continue;
        *carries[is_read] = (annotate_range){operand->reg, !counts[is_read]++ && operand->reg &&
                                                               !operand->is_inverted};
    }
}

/* Compilers set a register to any number with -0 * 0 + two 16-bit floats. */
static bool read_halves(reader *self, const sass_insn *insn, annotate_step *step)
{
    uint32_t bits = 0;
    if (insn->operand_count != 5 || g_strcmp0(step->slots[1].text, "-RZ") != 0 ||
        g_strcmp0(step->slots[2].text, "0") != 0)
        return false;
    for (const sass_operand *operand = insn->operands + 3; operand < insn->operands + 5;
         operand++) {
        char *end = NULL;
        bits = bits << 16 | narrow(g_ascii_strtod(operand->text, &end), 5, 10);
        if (end != operand->text + operand->length)
            return false;
    }
    const char *text = arena_printf(self->code.memory, "0x%x", bits);
    step->slots[3] = (annotate_slot){
        .text = text, .fixed = meaning_new(self->code.memory, text), .is_read = true};
    return true;
}

/* Some opcodes say what they do only with their operands. */
static const char *refine(reader *self, const sass_insn *insn, annotate_step *step)
{
    if ((g_str_equal(insn->opcode, "HFMA2") || g_str_equal(insn->opcode, "HFMA2.MMA")) &&
        read_halves(self, insn, step))
        return "HFMA2.MOV";
    const char *first = step->slots[1].text, *table = step->slots[4].text;
    if (table_matches("LOP3.LUT|ULOP3.LUT", insn->opcode) && table)
        return arena_printf(self->code.memory, "LOP3.%s", table);
    if (g_str_equal(insn->opcode, "IMAD.U32") && first && g_str_equal(first, "0"))
        return "IMAD.MOV";
    return insn->opcode;
}

static void add_insn(reader *self, const sass_machine *machine, size_t index)
{
    const sass_function *function = machine->function;
    const sass_insn *insn = &function->insns.items[index];
    const ir_insn *lowered = &machine->insns[index];
    annotate_step named = {0};
    fill_slots(self, &named, insn, lowered);
    annotate_step *step =
        annotate_add(&self->code, phrase_for(&self->book, refine(self, insn, &named)));
    memcpy(step->slots, named.slots, sizeof named.slots);
    find_carries(step, insn);

    if (table_matches("LOP3|ULOP3", insn->opcode) && step->slots[SLOT_PREDICATE].text &&
        insn->operands->kind == SASS_IS_PREDICATE)
        step->remark = arena_printf(self->code.memory, "; %s = whether that is not 0",
                                    step->slots[SLOT_PREDICATE].text);

    annotate_writes(&self->code, step, lowered);
    step->forgets |= (lowered->flags & IR_UNMODELLED) != 0;
    if (insn->guard.kind == SASS_IS_PREDICATE)
        step->guard = arena_slice(self->code.memory, insn->guard.text, insn->guard.length);
    step->stops =
        !(lowered->flags & IR_GUARDED) && lowered->flow != IR_NEXT && !ir_is_call(lowered);
    if (lowered->flow != IR_JUMP && lowered->flow != IR_CALL)
        return;

    bool is_found = lowered->value != IR_NO_TARGET;
    step->target = is_found ? machine->targets[index] + 1 : 0;
    step->escapes |= !is_found;
    step->slots[SLOT_MEMORY].text =
        is_found ? arena_printf(self->code.memory, "0x%04x", lowered->value) : "other code";
}

const char **annotate_sass(const sass_machine *machine, arena *memory)
{
    size_t count = machine->function->insns.count;
    reader self = {.code = {.register_count = SASS_REGISTER_COUNT,
                            .first_per_lane = SASS_REGISTER_COUNT,
                            .memory = memory},
                   .book = phrase_book_open("annotate/sass.txt", memory),
                   .launch = area_open("launch"),
                   .arguments = area_open("argument")};
    name_constants(&self, machine->function->target);
    for (size_t i = 0; i < count; i++)
        add_insn(&self, machine, i);
    annotate_steps(&self.code);
    const char **words = ARENA_ARRAY(memory, const char *, count);
    for (size_t i = 0; i < count; i++)
        words[i] = self.code.steps.items[i].words;
    phrase_book_close(&self.book);
    area_close(&self.launch);
    area_close(&self.arguments);
    return words;
}
