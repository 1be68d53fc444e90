/* Recognises an AMD template, and turns its lines into steps. */
#include "isa/amdgpu/inline/code.h"

#include "isa/amdgpu/inline/function.h"
#include "isa/amdgpu/inline/targets.h"
#include "isa/amdgpu/text_lower.h"

typedef struct {
    const char *text;
    uint32_t offset;
    bool is_label;
    bool is_second_half; /* of a dual instruction */
} line;

typedef LIST(line) line_list;

typedef struct {
    asm_code *code;
    asm_amd_code *amd;
    arena *memory, *scratch;
    asm_step *step;
    int32_t lane_guard;      /* while exec is not what it was */
    uint32_t lane_predicate; /* stands for whether a lane is active then */
    int32_t guard_count;
    bool m0_is_saved;
} translator;

static bool starts_line(const char *text, const char *at)
{
    while (at > text && (at[-1] == ' ' || at[-1] == '\t'))
        at--;
    return at == text || at[-1] == '\n';
}

/* Notes a semicolon that separates two instructions as in PTX, but starts a comment here. */
static void note_silenced(translator *self, const char *text, const char *semicolon)
{
    const char *next = semicolon + 1 + strspn(semicolon + 1, " \t");
    size_t length = strcspn(next, ";\r\n");
    if (self->amd->silenced.end || semicolon == text || g_ascii_isspace(semicolon[-1]) ||
        !amd_text_is_plausible(next))
        return;
    const char *rest = arena_slice(self->scratch, next, length);
    if (amd_text_read(rest, UINT32_MAX, self->scratch).row)
        self->amd->silenced = (asm_span){(uint32_t)(next - text), (uint32_t)(next - text + length)};
}

static char *without_comments(translator *self, const char *text)
{
    char *copy = arena_string(self->scratch, text);
    for (char *at = copy; *(at += strcspn(at, ";/#")); at++) {
        const char *end = at[0] == '/' && at[1] == '*' ? strstr(at, "*/") : NULL;
        bool takes_line = *at == '#' ? starts_line(copy, at) : *at == ';' || at[1] == '/';
        if (*at == ';')
            note_silenced(self, copy, at);
        if (end)
            memset(at, ' ', (size_t)(end + 2 - at));
        else if (takes_line)
            memset(at, ' ', strcspn(at, "\r\n"));
    }
    return copy;
}

static line_list split_lines(translator *self, const char *text)
{
    arena *scratch = self->scratch;
    line_list lines = {0};
    char *copy = without_comments(self, text);
    bool is_second_half = false;
    for (char *at = copy; *(at += strspn(at, " \t\r\n\f\v"));) {
        size_t length = strcspn(at, " \t\r\n:");
        bool is_label = length && at[length] == ':';
        length = is_label ? length : strcspn(at, "\r\n");
        const char *joint = is_label ? NULL : memmem(at, length, "::", 2);
        length = joint ? (size_t)(joint - at) : length;
        *LIST_ADD(scratch, lines) = (line){.text = g_strchomp(arena_slice(scratch, at, length)),
                                           .offset = (uint32_t)(at - copy),
                                           .is_label = is_label,
                                           .is_second_half = is_second_half};
        is_second_half = joint != NULL;
        at += length + (joint ? 2 : is_label);
    }
    return lines;
}

static void add_special(translator *self, const char *name, uint8_t access)
{
    asm_register_kind kind = ASM_FLAG;
    if (g_str_equal(name, "exec"))
        kind = ASM_LANE_MASK;
    else if (g_str_equal(name, "m0"))
        kind = ASM_SETTING;
    asm_add_register(self->code, (asm_register){.name = name, .kind = kind, .access = access},
                     self->memory);
}

/* As in v4, s[2:3] or a[0]. */
static void add_numbered(translator *self, const char *text, uint8_t access)
{
    enum { MOST = 32, FILE_SIZE = 256 };
    char *end;
    if (!*text || !strchr("vsa", *text) || !g_ascii_isdigit(text[1 + (text[1] == '[')]))
        return;
    uint64_t first = g_ascii_strtoull(text + 1 + (text[1] == '['), &end, 10);
    uint64_t last = *end == ':' ? g_ascii_strtoull(end + 1, &end, 10) : first;
    if ((text[1] == '[' ? *end != ']' : cxx_in_word(*end)) || last >= FILE_SIZE)
        return;
    self->code->names_by_number = true;
    for (uint64_t i = 0; i < MOST && first <= last && i <= last - first; i++)
        asm_add_register(self->code,
                         (asm_register){.name = arena_printf(self->memory, "%c%" G_GUINT64_FORMAT,
                                                             *text, first + i),
                                        .kind = ASM_NUMBERED,
                                        .access = access},
                         self->memory);
}

static void add_named_registers(translator *self, const char *text, uint8_t access)
{
    static const char *const specials[][2] = {
        {"vcc", "vcc"},   {"vcc_lo", "vcc"},   {"vcc_hi", "vcc"},   {"vccz", "vcc"},
        {"exec", "exec"}, {"exec_lo", "exec"}, {"exec_hi", "exec"}, {"m0", "m0"},
        {"scc", "scc"},   {"src_scc", "scc"}};
    text += strspn(text, "-|");
    add_numbered(self, text, access);
    for (size_t i = 0; i < G_N_ELEMENTS(specials); i++)
        if (strcmp(text, specials[i][0]) == 0)
            add_special(self, specials[i][1], access);
}

static asm_use use_for(const amd_text_insn *insn, const amd_operand_spec *spec)
{
    const amd_row *row = insn->row;
    bool is_written =
        spec->access & AMD_WRITE || (spec->access & AMD_WRITE_IF_RETURNS && insn->returns);
    bool is_read = spec->access & AMD_READ && !(is_written && row->traits & T_KEEPS_RESULT);
    asm_use use = {.access = is_read ? ASM_READS : 0};
    if (is_written)
        use.access |= ASM_WRITES;
    if (spec->type <= AMD_VGPR_OR_AGPR && spec->type != AMD_MASK)
        use.bits = (uint16_t)(32 * spec->count);
    if (is_written && spec->type >= AMD_SGPR && spec->type <= AMD_VGPR)
        use.file = spec->type == AMD_VGPR ? 'v' : 's';
    if (spec->field == F_VADDR && row->classes & C_DS && !(row->traits & T_SHUFFLE))
        use = (asm_use){.access = ASM_READS, .purpose = ASM_SHARED_ADDRESS};
    return use;
}

static void add_words(translator *self, const amd_text_insn *insn, uint32_t offset)
{
    const amd_word *words = insn->words.items;
    size_t count = insn->words.count;
    if (insn->row->traits & T_CANCELS && count == 3 && strcmp(words[1].text, words[2].text) == 0)
        count = 1;
    for (size_t i = 0; i < count; i++) {
        const char *text = words[i].text, *percent = strchr(text, '%');
        if (!words[i].spec || words[i].spec->type > AMD_EXPORT_SOURCE)
            continue;
        asm_use use = use_for(insn, words[i].spec);
        use.span.start = offset + words[i].offset;
        use.span.end = use.span.start + (uint32_t)strlen(text);
        add_named_registers(self, text, use.access);
        /* In v[%0] the operand is a register's number. */
        bool is_index = text[strspn(text, "-|")] != '%' && !strchr(text, '(') && *text != '[';
        self->code->names_by_number |= percent && is_index;
        for (; percent && !is_index; percent = strchr(percent + 1, '%'))
            asm_add_use(self->code, asm_operand_number(percent), use, self->memory);
    }
}

static void add_implicit(translator *self, const amd_text_insn *insn)
{
    static const struct {
        uint8_t bit, access;
        const char *name;
    } implied[] = {{AMD_READS_SCC, ASM_READS, "scc"},     {AMD_READS_VCC, ASM_READS, "vcc"},
                   {AMD_WRITES_SCC, ASM_WRITES, "scc"},   {AMD_WRITES_VCC, ASM_WRITES, "vcc"},
                   {AMD_WRITES_EXEC, ASM_WRITES, "exec"}, {AMD_WRITES_M0, ASM_WRITES, "m0"}};
    for (size_t i = 0; i < G_N_ELEMENTS(implied); i++)
        if (insn->implicit & implied[i].bit)
            add_special(self, implied[i].name, implied[i].access);
}

static uint32_t effects_of(const amd_text_insn *insn)
{
    const amd_row *row = insn->row;
    const char *last = insn->words.count ? insn->words.items[insn->words.count - 1].text : "";
    bool is_wait = row->kind >= AMD_KIND_WAITCNT && row->kind <= AMD_KIND_WAIT_IDLE;
    uint32_t effects = amd_access_effects(row, amd_text_modifier(insn, "lds") != NULL);

    if (row->traits & T_ORDERS || is_wait)
        effects |= EFFECT_ORDERS;
    if (row->traits & T_LOADS &&
        (insn->returns || amd_text_modifier(insn, "sc1") || amd_text_modifier(insn, "scope")))
        effects |= EFFECT_STRONG;

    if (row->traits & T_CLOCK || strstr(last, "realtime") || strstr(last, "shader_cycles"))
        effects |= EFFECT_VARIES | EFFECT_CLOCK;
    else if (row->classes & C_GETREG)
        effects |= EFFECT_DRIFTS;
    else if (row->classes & (C_SETREG | C_M0_MESSAGE) || row->kind == AMD_KIND_TRAP)
        effects |= EFFECT_ACTS;
    if (row->classes & (C_READLANE | C_PERMLANE | C_MFMA | C_WMMA) || row->traits & T_SHUFFLE ||
        amd_text_is_dpp(insn))
        effects |= EFFECT_COLLECTIVE;

    if (row->flow == IR_CALL || row->flow == IR_CALL_INDIRECT)
        effects |= EFFECT_CALLS | EFFECT_ACTS | EFFECT_READS | EFFECT_WRITES;
    if (row->classes & C_BRANCH)
        effects |= EFFECT_JUMPS;
    if (row->flow == IR_END || row->flow == IR_JUMP_INDIRECT)
        effects |= EFFECT_ENDS | EFFECT_ACTS;
    return effects;
}

/* Tells the writes that change m0 or exec from those that put them back. */
static void follow_saves(translator *self, const amd_text_insn *insn)
{
    const amd_row *row = insn->row;
    const char *source = insn->words.count > 1 ? insn->words.items[1].text : "";
    for (size_t i = self->step->first_register; i < self->code->registers.count; i++) {
        asm_register *used = &self->code->registers.items[i];
        if (used->kind == ASM_SETTING && used->access == ASM_READS && row->op == IR_OP_MOVE)
            self->m0_is_saved = true;
        if (used->kind == ASM_LANE_MASK && used->access == ASM_READS && row->op == IR_OP_MOVE) {
            self->step->effects |= EFFECT_VARIES;
            self->step->varying = "exec";
        }

        if (!(used->access & ASM_WRITES))
            continue;
        if (used->kind == ASM_SETTING) {
            int number = asm_operand_number(source);
            used->restores = self->m0_is_saved && row->op == IR_OP_MOVE &&
                             (number < 0 ? *source == 's'
                                         : (uint32_t)number < self->code->statement->output_count);
        } else if (used->kind == ASM_LANE_MASK) {
            enum { OR = 14 }; /* its truth table */
            used->restores =
                !(row->flags & IR_SAVES_LANES) &&
                ((row->op == IR_OP_BITWISE && row->detail == OR) ||
                 (row->op == IR_OP_MOVE && (self->lane_guard || strcmp(source, "-1") == 0)));
            self->lane_guard = used->restores ? 0 : ++self->guard_count;
            self->lane_predicate =
                asm_add_variable(self->code, (asm_variable){.name = "exec"}, self->memory);
        }
    }
}

/* Where no target would be left, the statement is read for those that were. */
static uint32_t narrowed(uint32_t isas, uint32_t allowed)
{
    return isas & allowed ? isas & allowed : isas;
}

static void add_instruction(translator *self, const line *text, uint32_t *isas)
{
    asm_code *code = self->code;
    amd_text_insn insn = amd_text_read(text->text, *isas, self->memory);
    asm_span span = {text->offset, text->offset + (uint32_t)strlen(text->text)};
    if (!insn.row) {
        code->trouble =
            arena_printf(self->memory,
                         insn.is_known ? "the operands of %s fit no form of it that we know"
                                       : "%s is not an AMD instruction that we know",
                         insn.mnemonic);
        return;
    }
    *isas = narrowed(narrowed(*isas, insn.isas), asm_isas_with_modifiers(&insn));
    if (!text->is_second_half || !self->step)
        self->step = asm_add_step(code, insn.mnemonic, span, self->memory);
    *LIST_ADD(self->memory, self->amd->lines) =
        (asm_amd_line){.insn = insn, .step = (uint32_t)code->steps.count - 1};
    self->step->effects = effects_of(&insn);
    self->step->guard = insn.row->flags & IR_PER_LANE ? self->lane_guard : 0;
    self->step->predicate = self->lane_predicate;
    add_words(self, &insn, text->offset);
    add_implicit(self, &insn);
    follow_saves(self, &insn);
}

bool asm_amd_waits_for(const asm_amd_line *wait, const asm_amd_line *load, unsigned isa)
{
    if (!load->queue)
        return false;
    int counts[AMD_COUNTER_COUNT];
    amd_text_waits(&wait->insn, isa, counts);
    /* Where operations finish in any order, only a count of 0 is for them. */
    int count = counts[load->queue->counter];
    return count == 0 || (count > 0 && load->queue->ordered_with);
}

/* Finds the first wait in the order of the text. Whether that is enough is checked later. */
static void find_wait(translator *self, const asm_amd_line *load, unsigned isa)
{
    enum { FARTHEST = 256 };
    asm_step *step = &self->code->steps.items[load->step];
    const asm_amd_line *end = self->amd->lines.items + self->amd->lines.count;
    bool loads_operand = false;
    ASM_EACH_USE (use, self->code, step)
        loads_operand |= (use->access & ASM_WRITES) != 0;
    if (!load->queue || !loads_operand)
        return;
    step->awaited_at = ASM_NEVER;
    for (const asm_amd_line *later = load + 1; later < end && later - load < FARTHEST; later++) {
        if (asm_amd_waits_for(later, load, isa)) {
            step->awaited_at = later->step;
            return;
        }
    }
}

/* A flat load is in a second queue too, which matters only if its address is in LDS. */
static const ir_queue *queue_of_result(const ir_machine *machine, const ir_insn *insn)
{
    const ir_operand *result = ir_result(insn);
    IR_EACH_MEMBER (number, insn->queues) {
        const ir_queue *queue = &machine->queues[number];
        if (result && ir_holds(queue, result) && !queue->doubtful)
            return queue;
    }
    return NULL;
}

static void lower_lines(translator *self)
{
    asm_amd_code *amd = self->amd;
    unsigned isa = (unsigned)__builtin_ctz(amd->isas);
    const asm_template_function *made =
        asm_build_function(self->code, (asm_build){.isa = isa}, self->memory);
    amd->first_function = made;
    for (uint32_t i = 0; made && i < made->sources.count; i++) {
        if (!made->sources.items[i].line)
            continue;
        asm_amd_line *own = &amd->lines.items[made->sources.items[i].line - amd->lines.items];
        own->lowered = &made->function->insns[i];
        own->queue = queue_of_result(&made->machine.ir, own->lowered);
    }
    for (size_t i = 0; i < amd->lines.count; i++)
        find_wait(self, &amd->lines.items[i], isa);
}

/* A computed jump is taken for a return only if the template calls a label of its own. */
static void set_flows(translator *self)
{
    asm_step *steps = self->code->steps.items;
    bool has_subroutine = false;
    ASM_EACH_LINE (each, self->code)
        has_subroutine |= each->insn.row->flow == IR_CALL && steps[each->step].target != ASM_NEVER;
    ASM_EACH_LINE (each, self->code) {
        uint8_t flow = each->insn.row->flow;
        if (flow == IR_IF_ZERO || flow == IR_IF_NONZERO)
            flow = IR_IF_OTHER;
        else if (flow == IR_JUMP_INDIRECT && !has_subroutine)
            flow = IR_END;
        steps[each->step].flow = flow;
    }
}

static void link_jumps(translator *self, const line_list *lines)
{
    asm_code *code = self->code;
    g_autoptr(GHashTable) labels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const char **names = ARENA_ZEROED(self->scratch, const char *, lines->count);
    for (size_t i = 0; i < code->steps.count; i++) {
        asm_span span = code->steps.items[i].span;
        if (!code->steps.items[i].name)
            names[i] = arena_slice(self->scratch, code->statement->text + span.start,
                                   span.end - span.start);
    }

    const char **last_words = ARENA_ZEROED(self->scratch, const char *, lines->count);
    ASM_EACH_LINE (each, code) {
        size_t count = each->insn.words.count;
        last_words[each->step] = count ? each->insn.words.items[count - 1].text : "";
    }

    /* 1b is the nearest label 1 before, and 1f the nearest after. */
    for (size_t n = 0; n < 2 * code->steps.count; n++) {
        bool backwards = n >= code->steps.count;
        size_t i = backwards ? 2 * code->steps.count - 1 - n : n;
        asm_step *step = &code->steps.items[i];
        if (names[i]) {
            g_autofree char *name = g_ascii_strdown(names[i], -1);
            const char *side = "";
            if (g_ascii_isdigit(*name))
                side = backwards ? "f" : "b";
            g_hash_table_insert(labels, g_strconcat(name, side, NULL), step);
        } else if (step->effects & (EFFECT_JUMPS | EFFECT_CALLS) && step->target == ASM_NEVER) {
            const asm_step *label = g_hash_table_lookup(labels, last_words[i]);
            step->target = label ? (uint32_t)(label - code->steps.items) : ASM_NEVER;
        }
    }
}

static void add_label(translator *self, const line *label)
{
    asm_span span = {label->offset, label->offset + (uint32_t)strlen(label->text)};
    asm_add_step(self->code, NULL, span, self->memory);
    self->step = NULL;
    if (!g_ascii_isdigit(*label->text))
        *LIST_ADD(self->memory, self->code->names) = (asm_name){
            .name = arena_string(self->memory, label->text), .span = span, .is_label = true};
}

/* A statement that narrows exec reads it only to save it. */
static void gather_effects(translator *self)
{
    bool writes_exec = false;
    for (size_t i = 0; i < self->code->registers.count; i++)
        writes_exec |= self->code->registers.items[i].kind == ASM_LANE_MASK &&
                       self->code->registers.items[i].access & ASM_WRITES;
    for (size_t i = 0; i < self->code->steps.count; i++) {
        asm_step *step = &self->code->steps.items[i];
        step->effects &= writes_exec && step->varying ? ~(uint32_t)EFFECT_VARIES : UINT32_MAX;
        self->code->effects |= step->effects;
    }
}

static bool has_amd_instruction(const char *text)
{
    for (const char *at = text; (at = strchr(at, '_')); at++) {
        const char *start = at;
        while (start > text && g_ascii_isalpha(start[-1]))
            start--;
        const char *before = start;
        while (before > text && (before[-1] == ' ' || before[-1] == '\t'))
            before--;
        if ((before == text || strchr("\r\n:/", before[-1])) && amd_text_is_plausible(start) &&
            !strchr(":.", start[strcspn(start, " \t\r\n:.,;")] | ' '))
            return true;
    }
    return false;
}

bool asm_amd_read(asm_code *self, const asm_reading *reading)
{
    arena *memory = reading->memory, *scratch = reading->scratch;
    if (!has_amd_instruction(self->statement->text))
        return false;
    asm_amd_code *amd = ARENA_ZEROED(memory, asm_amd_code, 1);
    translator state = {.code = self, .amd = amd, .memory = memory, .scratch = scratch};
    line_list lines = split_lines(&state, self->statement->text);
    self->dialect = &amd_asm_dialect;
    self->details = amd;
    amd->wave_size = reading->options->wave_size;
    if (reading->options->target)
        amd_target_parse(reading->options->target, &amd->asked, NULL);

    /* Code that an #if keeps from the given target is read for the targets that it is for. */
    uint32_t isas = narrowed(AMD_ALL_ISAS, asm_isas_under_conditions(self->statement));
    if (amd->asked.processor)
        isas = narrowed(isas, UINT32_C(1) << amd->asked.processor->isa);
    for (size_t i = 0; i < lines.count && !self->trouble; i++) {
        const line *next = &lines.items[i];
        if (next->is_label)
            add_label(&state, next);
        else if (*next->text != '.')
            add_instruction(&state, next, &isas);
        else if (!strstr(next->text, "align"))
            self->trouble = arena_printf(memory, "the directive %.*s is not followed",
                                         (int)strcspn(next->text, " \t"), next->text);
    }
    gather_effects(&state);
    /* Targets before gfx9 count only if no later one has these instructions. */
    amd->isas = narrowed(isas, amd_isas_with(FEATURE_IN_COMMON_USE));

    if (self->effects & (EFFECT_JUMPS | EFFECT_CALLS))
        link_jumps(&state, &lines);
    set_flows(&state);
    if (!self->trouble)
        lower_lines(&state);
    return true;
}
