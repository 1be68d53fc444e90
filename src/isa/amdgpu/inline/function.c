#include "isa/amdgpu/inline/function.h"

#include "ir/build.h"
#include "isa/amdgpu/inline/targets.h"
#include "isa/amdgpu/text_lower.h"

enum { INSN_SIZE = 4, FILE_SIZE = 256, MOST_LINES = 4096, MOST_OPERANDS = 256 };

typedef struct {
    asm_template_function *made;
    const asm_code *code;
    asm_build build;
    arena *memory;
    bool is_taken[AMD_REGISTER_COUNT];
    bool is_full;
    LIST(ir_insn) insns;
    LIST(amd_insn) parsed;
} builder;

static const asm_operand *operand_at(const builder *self, const char *percent)
{
    const asm_statement *statement = self->code->statement;
    int number = asm_operand_number(percent);
    if (number < 0 || (size_t)number >= statement->operands.count)
        return NULL;
    const asm_operand *operand = &statement->operands.items[number];
    return operand->tie < 0 ? operand : &statement->operands.items[operand->tie];
}

static void take_if_register(builder *self, const char *text)
{
    uint32_t first;
    unsigned count;
    if (amd_text_register(text, &first, &count))
        memset(self->is_taken + first, true, MAX(count, 1));
}

static uint32_t allocate(builder *self, char file, unsigned count)
{
    uint32_t vector_start = file == 'v' ? AMD_V0 : AMD_A0;
    uint32_t start = file == 's' ? 0 : vector_start;
    uint32_t end = file == 's' ? AMD_FLAT_SCRATCH : start + FILE_SIZE;
    /* Some hazards are of aligned pairs of SGPRs, which two operands must not share. */
    count += file == 's' && count % 2;
    for (uint32_t first = start; first + count <= end; first += file == 's' ? 2 : 1) {
        if (!memchr(self->is_taken + first, true, count)) {
            memset(self->is_taken + first, true, count);
            return first;
        }
    }
    self->is_full = true;
    return start;
}

/* Words that differ only in the end of their range name the same register. */
static asm_stand_in *stand_in_for_word(const asm_template_function *made, const char *word)
{
    size_t length = strcspn(word, ":]");
    for (size_t i = 0; i < made->stand_ins.count; i++) {
        const char *known = made->stand_ins.items[i].word;
        if (known && strcspn(known, ":]") == length && memcmp(known, word, length) == 0)
            return &made->stand_ins.items[i];
    }
    return NULL;
}

static const asm_stand_in *stand_in_for(const builder *self, const asm_operand *operand)
{
    for (size_t i = 0; i < self->made->stand_ins.count; i++)
        if (self->made->stand_ins.items[i].operand == operand)
            return &self->made->stand_ins.items[i];
    return NULL;
}

/* The most registers that any instruction takes the operand to have, or 0 if none names it. */
static unsigned width_of(const builder *self, const asm_operand *operand)
{
    unsigned width = 0;
    ASM_EACH_LINE (line, self->code) {
        for (size_t i = 0; i < line->insn.words.count; i++) {
            const amd_word *word = &line->insn.words.items[i];
            for (const char *at = word->text; word->spec && (at = strchr(at, '%')); at++)
                if (operand_at(self, at) == operand)
                    width = MAX(width, amd_text_width(&line->insn, word));
        }
    }
    return width;
}

static const char *spell_plainly(const asm_template_function *made, uint32_t reg, uint32_t count,
                                 arena *memory)
{
    return made->spell_registers(&made->machine.ir, reg, count, memory);
}

static void place_operands(builder *self)
{
    const asm_statement *statement = self->code->statement;
    for (size_t i = 0; i < self->code->registers.count; i++)
        take_if_register(self, self->code->registers.items[i].name);
    for (size_t i = 0; i < statement->operands.count; i++)
        if (strchr(statement->operands.items[i].constraint, '{'))
            take_if_register(self, strchr(statement->operands.items[i].constraint, '{') + 1);

    for (size_t i = 0; i < statement->operands.count && !self->is_full; i++) {
        const asm_operand *operand = &statement->operands.items[i];
        const char *pin = strchr(operand->constraint, '{');
        asm_stand_in place = {.operand = operand};
        char file = asm_amd_file_of(statement, operand);
        unsigned width = operand->tie < 0 ? width_of(self, operand) : 0;
        if (pin && amd_text_register(pin + 1, &place.first, &place.count)) {
            place.count = MAX(place.count, 1);
        } else if (file && width) {
            place.first = allocate(self, file, width);
            place.count = width;
        } else {
            continue;
        }
        place.name = spell_plainly(self->made, place.first, place.count, self->memory);
        *LIST_ADD(self->memory, self->made->stand_ins) = place;
    }
}

const asm_stand_in *asm_stand_in_with(const asm_template_function *self, uint32_t reg)
{
    for (size_t i = 0; i < self->stand_ins.count; i++)
        if (reg - self->stand_ins.items[i].first < self->stand_ins.items[i].count)
            return &self->stand_ins.items[i];
    return NULL;
}

static const char *spell_stand_in(const ir_machine *machine, uint32_t reg, uint32_t count,
                                  arena *memory)
{
    const asm_template_function *made = ((const amd_machine *)machine)->owner;
    const asm_stand_in *place = asm_stand_in_with(made, reg);
    if (!place)
        return spell_plainly(made, reg, count, memory);
    if (!place->operand)
        return arena_string(memory, place->word);
    return asm_operand_label(made->statement,
                             (size_t)(place->operand - made->statement->operands.items), memory);
}

/* The operand's value, if it is written as a number. */
static const char *number_in(const builder *self, const asm_operand *operand)
{
    const cxx_token *token = operand->expression;
    if (operand->expression_length != 1 || token->kind != CXX_NUMBER)
        return NULL;
    const char *digits = arena_slice(self->memory, token->text, token->length);
    return arena_printf(self->memory, "%" G_GUINT64_FORMAT, g_ascii_strtoull(digits, NULL, 0));
}

static const char *value_of(builder *self, const asm_operand *operand, const amd_text_insn *insn)
{
    const amd_row *row = insn->row;
    const asm_stand_in *place = stand_in_for(self, operand);
    if (place)
        return place->name;
    if (number_in(self, operand))
        return number_in(self, operand);
    /* A 0 in m0 would put every LDS access out of bounds. */
    if (g_str_equal(insn->words.items[0].text, "m0"))
        return "-1";
    bool is_wait = row->kind >= AMD_KIND_WAITCNT && row->kind <= AMD_KIND_WAIT_ALU;
    if (!is_wait && row->kind != AMD_KIND_NOP)
        return "0";
    self->made->has_unknown_count = true;
    return is_wait == self->build.weakens_counts ? "15" : "0";
}

/* Tells whether a word is a register whose number the source does not show, as v[%0:%1] may be. */
static bool is_pinned(const builder *self, const amd_word *word)
{
    const char *text = word->text + strspn(word->text, "-|");
    if (!word->spec || !*text || !strchr("vas", *text) || !text[1] || !strchr("[%", text[1]))
        return false;
    for (const char *percent = strchr(text, '%'); percent; percent = strchr(percent + 1, '%'))
        if (!operand_at(self, percent) || !number_in(self, operand_at(self, percent)))
            return true;
    return strpbrk(text, "+*") != NULL;
}

/* Two such registers are taken to be the same only if they are written alike. */
static const char *place_pinned(builder *self, const asm_amd_line *line, const amd_word *word)
{
    const char *text = word->text + strspn(word->text, "-|");

    asm_stand_in *place = stand_in_for_word(self->made, text);
    if (!place) {
        unsigned width = amd_text_width(&line->insn, word);
        place = LIST_ADD(self->memory, self->made->stand_ins);
        *place =
            (asm_stand_in){.first = allocate(self, *text, width), .count = width, .word = text};
    }
    return spell_plainly(self->made, place->first, 1, self->memory);
}

/* The line as the assembler would see it. */
static const char *fill_in(builder *self, const asm_amd_line *line)
{
    g_autoptr(GString) text = g_string_new(line->insn.mnemonic);
    for (size_t i = 0; i < line->insn.words.count; i++) {
        const amd_word *word = &line->insn.words.items[i];
        g_string_append(text, i ? ", " : " ");
        if (is_pinned(self, word)) {
            g_string_append(text, place_pinned(self, line, word));
            continue;
        }
        for (const char *at = word->text; *at;) {
            const asm_operand *operand = operand_at(self, at);
            if (operand)
                g_string_append(text, value_of(self, operand, &line->insn));
            else
                g_string_append_c(text, *at);
            at += 1 + (operand ? strspn(at + 1, "0123456789") : 0);
        }
    }
    return arena_string(self->memory, text->str);
}

static amd_text_insn read_line(builder *self, const char *text)
{
    amd_text_insn read = amd_text_read(text, 1U << self->build.isa, self->memory);
    if (read.row)
        return read;
    self->made->caveat =
        arena_printf(self->memory, "the operands of %s are not understood", read.mnemonic);
    return amd_text_read("s_nop 0", 1U << self->build.isa, self->memory);
}

static ir_insn *add_parsed(builder *self, amd_insn parsed, asm_source source)
{
    ir_operand operands[IR_MAX_OPERANDS];
    uint32_t address = INSN_SIZE * (uint32_t)self->insns.count;
    ir_insn *insn = LIST_ADD(self->memory, self->insns);
    amd_lower(&parsed, address, insn, operands);
    if (self->made->machine.has_sram_ecc)
        amd_clear_other_half(insn, operands);
    insn->operands = arena_copy(self->memory, operands, insn->operand_count * sizeof *operands);
    *LIST_ADD(self->memory, self->parsed) = parsed;
    *LIST_ADD(self->memory, self->made->sources) = source;
    return insn;
}

/* Adds an instruction of the compiler's. Each may be the one that is nearest to the template. */
static void add_insn(builder *self, const char *text, asm_source source)
{
    amd_text_insn read = read_line(self, text);
    ir_insn *insn = add_parsed(self, amd_text_decode(&read, NULL, &self->made->machine), source);
    if (read.row->kind != AMD_KIND_NOP)
        insn->wait_states = 0;
}

static void add_lines(builder *self)
{
    const asm_amd_line *line = asm_amd_of(self->code)->lines.items;
    size_t count = asm_amd_of(self->code)->lines.count;
    for (size_t i = 0; i < count && !self->is_full; i++) {
        asm_source source = {.side = ASM_WITHIN, .line = &line[i]};
        amd_text_insn first = read_line(self, fill_in(self, &line[i])), second;
        bool is_dual = i + 1 < count && line[i + 1].step == line[i].step;
        if (is_dual)
            second = read_line(self, fill_in(self, &line[++i]));
        add_parsed(self, amd_text_decode(&first, is_dual ? &second : NULL, &self->made->machine),
                   source);
    }
}

static const char *mnemonic_of_producer(const builder *self, asm_producer producer,
                                        const asm_stand_in *place)
{
    if (place->first < AMD_V0)
        return "v_readfirstlane_b32";
    if (producer == ASM_BY_TRANSCENDENTAL)
        return "v_rcp_f32";
    if (producer != ASM_BY_MFMA)
        return "v_mov_b32";
    /* This MFMA is the quickest that all of CDNA has. */
    return amd_isa_has(self->build.isa, FEATURE_MFMA_NAMES_BLOCKS) ? "v_mfma_f32_4x4x4_16b_f16"
                                                                   : "v_mfma_f32_4x4x4f16";
}

static void add_producers(builder *self)
{
    const asm_statement *statement = self->code->statement;
    asm_source last_by_statement = {.side = ASM_WITHIN};
    for (uint32_t i = 0; self->build.producers && i < statement->operands.count; i++) {
        const asm_operand *operand = &statement->operands.items[i];
        asm_producer producer = self->build.producers[i];
        const asm_stand_in *place = stand_in_for(
            self, operand->tie < 0 ? operand : &statement->operands.items[operand->tie]);
        if (!producer || !place)
            continue;
        const char *name = mnemonic_of_producer(self, producer, place);
        const char *result = place->name;
        asm_source source = {.side = ASM_BEFORE, .operand = i};
        add_insn(self,
                 arena_printf(self->memory, "%s %s, %s", name, result,
                              strstr(name, "mfma") ? "0, 0, 0" : "0"),
                 source);
        if (producer == ASM_BY_STATEMENT)
            last_by_statement = source;
    }
    /* clang leaves one wait state, however many operands have the value. */
    if (last_by_statement.side == ASM_BEFORE &&
        amd_isa_has(self->build.isa, FEATURE_CLANG_PADS_STATEMENTS))
        add_insn(self, "s_nop 0", last_by_statement);
}

/* An instruction that reads an output, or overwrites an input. */
static const char *consumer_of(const builder *self, const asm_stand_in *place)
{
    bool is_agpr = place->first >= AMD_A0;
    if (place->operand->is_output)
        return arena_printf(self->memory, "%s null, %s",
                            is_agpr ? "v_accvgpr_read_b32" : "v_mov_b32", place->name);
    return arena_printf(self->memory, "%s %s, 0", is_agpr ? "v_accvgpr_write_b32" : "v_mov_b32",
                        place->name);
}

static void add_consumers(builder *self)
{
    const asm_statement *statement = self->code->statement;
    for (uint32_t i = 0; i < statement->operands.count; i++) {
        const asm_operand *operand = &statement->operands.items[i];
        const asm_stand_in *place = stand_in_for(self, operand);
        if (!place || (!operand->is_output && place->first < AMD_V0))
            continue;
        const char *text = consumer_of(self, place);
        add_insn(self, text, (asm_source){.side = ASM_AFTER, .operand = i});
    }
    add_insn(self, "s_endpgm", (asm_source){.side = ASM_AFTER});
}

/* A jump to a label that is not in the statement leads to what follows the template. */
static uint32_t target_of(const builder *self, uint32_t index)
{
    const asm_source *sources = self->made->sources.items;
    uint32_t label = self->code->steps.items[sources[index].line->step].target;
    uint32_t low = 0, high = (uint32_t)self->insns.count - 1;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        bool is_before = sources[middle].side == ASM_BEFORE ||
                         (sources[middle].side == ASM_WITHIN && sources[middle].line->step < label);
        if (is_before)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Text has no sizes, so only a jump to a label can be followed. */
static void aim_jump(builder *self, uint32_t index)
{
    ir_insn *insn = &self->insns.items[index];
    const asm_amd_line *line = self->made->sources.items[index].line;
    const asm_step *step = &self->code->steps.items[line->step];
    bool has_label = step->target != ASM_NEVER;
    if (ir_is_call(insn) && !has_label) {
        insn->value = IR_NO_TARGET;
        self->made->caveat = "it calls code that is not in the template";
    } else if (insn->flow == IR_JUMP_INDIRECT && step->flow == IR_END) {
        insn->flow = IR_END;
        self->made->caveat = "it jumps to an address in a register";
    } else if (insn->flow == IR_JUMP || insn->flow == IR_CALL || ir_is_conditional(insn)) {
        insn->value = INSN_SIZE * target_of(self, index);
        if (asm_amd_jumps_by_number(self->code, line))
            self->made->caveat = "it jumps by a number of bytes";
    }
}

static void build_graph(builder *self)
{
    asm_template_function *made = self->made;
    ir_insn *insns = self->insns.items;
    uint32_t count = (uint32_t)self->insns.count;
    bool *starts_block = ARENA_ARRAY(self->memory, bool, count);
    for (uint32_t i = 0; i < count; i++) {
        /* Within a block, the search for hazards takes each instruction to last a wait state. */
        starts_block[i] = !insns[i].wait_states;
        if (made->sources.items[i].line)
            aim_jump(self, i);
    }

    ir_listing listing = {
        .insns = insns, .count = count, .starts_block = starts_block, .copies_callees = true};
    ir_function *function =
        ir_build_listing(&listing, &made->machine.ir, &made->entry, self->memory);
    made->machine.parsed = self->parsed.items;
    made->machine.ir.refine(function, insns, NULL, self->memory);
    made->function = function;
}

/* From gfx10 on, a wave has 32 lanes, unless an option or a mask in the template says 64. */
static uint8_t wave_size_of(const asm_code *code, unsigned isa)
{
    ASM_EACH_LINE (line, code)
        for (size_t i = 0; i < line->insn.words.count; i++)
            if (g_str_equal(line->insn.words.items[i].text, "vcc") ||
                g_str_equal(line->insn.words.items[i].text, "exec"))
                return 64;
    return amd_isa_has(isa, FEATURE_WAVE32) && asm_amd_of(code)->wave_size != 64 ? 32 : 64;
}

/* Tells whether a pinned register is written, and then another named that may be the same. */
static bool may_have_aliases(const builder *self)
{
    const char *written = NULL;
    ASM_EACH_LINE (line, self->code) {
        const char *earlier = written;
        for (size_t i = 0; i < line->insn.words.count; i++) {
            const amd_word *word = &line->insn.words.items[i];
            if (!is_pinned(self, word))
                continue;
            if (earlier && *earlier == *word->text && !g_str_equal(earlier, word->text))
                return true;
            /* Only the result of a slow or a cross-lane instruction could then come too late. */
            if (word->spec->access & AMD_WRITE &&
                line->insn.row->classes & (C_MFMA | C_DOT | C_TRANS | C_VMEM | C_DS | C_SMEM))
                written = word->text;
        }
    }
    return false;
}

/* --target may say more than the instruction set does, such as whether XNACK is on. */
static amd_mode mode_of(const asm_code *code, unsigned isa)
{
    amd_target asked = asm_amd_of(code)->asked;
    bool is_asked = asked.processor && asked.processor->isa == isa;
    return (amd_mode){.target = is_asked ? asked : asm_target_for(isa),
                      .wave_size = wave_size_of(code, isa)};
}

asm_template_function *asm_build_function(const asm_code *code, asm_build build, arena *memory)
{
    if (asm_amd_of(code)->lines.count > MOST_LINES ||
        code->statement->operands.count > MOST_OPERANDS)
        return NULL;
    asm_template_function *made = ARENA_ZEROED(memory, asm_template_function, 1);
    builder self = {.made = made, .code = code, .build = build, .memory = memory};
    /* As in a function, an address may be any pointer and the registers have no allocation. */
    made->routine =
        (amd_routine){.name = "", .kind = IR_FUNCTION, .mode = mode_of(code, build.isa)};
    made->statement = code->statement;
    made->entry = (ir_entry){.kind = IR_FRAGMENT};
    amd_machine_init_for_text(&made->machine, made->routine.mode);
    made->spell_registers = made->machine.ir.spell_registers;
    made->machine.owner = made;
    made->machine.ir.spell_registers = spell_stand_in;

    place_operands(&self);
    add_producers(&self);
    add_lines(&self);
    if (self.is_full)
        return NULL;
    add_consumers(&self);
    build_graph(&self);

    /* Which register lies next to an operand's is for the compiler to choose. */
    if (made->function->roles & IR_INDEXED && made->stand_ins.count)
        made->caveat = "an index chooses some of its registers";
    else if (may_have_aliases(&self))
        made->caveat = "registers whose numbers are operands may be the same";
    return made;
}

const asm_source *asm_source_at(const asm_template_function *self, uint32_t address)
{
    return &self->sources.items[address / INSN_SIZE];
}
