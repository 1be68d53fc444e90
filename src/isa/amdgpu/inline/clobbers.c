/* The registers that an AMD template names itself. */
#include "diag/causes.h"
#include "inline/repair.h"
#include "ir/dataflow.h"
#include "isa/amdgpu/inline/code.h"

/* How many statements on to look for the other half of a pair, and back for a saved exec. */
enum { FARTHEST = 256, FARTHEST_SAVE = 16 };

/* "v[2:3]" and "{v2}" declare v2, and "vcc_lo" declares vcc. */
static bool covers(const char *declared, const char *name)
{
    declared += strspn(declared, "=+&{");
    size_t length = strlen(name);
    if (g_ascii_strncasecmp(declared, name, length) == 0)
        return !g_ascii_isalnum(declared[length]);
    if (declared[0] != name[0] || declared[1] != '[' || !g_ascii_isdigit(name[1]))
        return false;
    char *end;
    unsigned long number = strtoul(name + 1, NULL, 10), first = strtoul(declared + 2, &end, 10);
    return number >= first && number <= (*end == ':' ? strtoul(end + 1, NULL, 10) : first);
}

static bool has_operand_in(const asm_statement *statement, const char *name, bool as_output)
{
    for (size_t i = 0; i < statement->operands.count; i++) {
        const asm_operand *operand = &statement->operands.items[i];
        if (operand->letter == '{' && (as_output ? operand->is_output : operand->is_read) &&
            covers(operand->constraint, name))
            return true;
    }
    return false;
}

static bool is_declared(const asm_statement *statement, const char *name)
{
    for (size_t i = 0; i < statement->clobbers.count; i++)
        if (covers(statement->clobbers.items[i].constraint, name))
            return true;
    return has_operand_in(statement, name, true);
}

static const asm_code *next_in_function(const asm_checker *self, const asm_code *from,
                                        const asm_code *at)
{
    return ++at < self->codes + self->code_count && at - from < FARTHEST &&
                   at->statement->function == from->statement->function
               ? at
               : NULL;
}

static bool accesses_exec(const asm_code *code, const asm_step *step, unsigned access)
{
    for (uint32_t i = step->first_register; i < step->first_register + step->register_count; i++)
        if (code->registers.items[i].kind == ASM_LANE_MASK &&
            code->registers.items[i].access & access)
            return true;
    return false;
}

static bool is_same_expression(const asm_operand *a, const asm_operand *b)
{
    bool is_same = a && b && a->expression_length == b->expression_length;
    for (uint32_t i = 0; is_same && i < a->expression_length; i++)
        is_same =
            a->expression[i].length == b->expression[i].length &&
            memcmp(a->expression[i].text, b->expression[i].text, a->expression[i].length) == 0;
    return is_same;
}

/* Tells whether a statement copies exec to the variable or the SGPRs that a word of user names. */
static bool saves_exec_in(const asm_code *code, const asm_code *user, const amd_word *word)
{
    if (!asm_amd_of(code))
        return false;
    const asm_operand *variable = asm_amd_operand_in(user->statement, word);
    ASM_EACH_LINE (line, code) {
        const amd_word *result = line->insn.words.items;
        bool copies = line->insn.words.count > 1 &&
                      (line->insn.row->flags & IR_SAVES_LANES ||
                       (line->insn.row->op == IR_OP_MOVE &&
                        accesses_exec(code, &code->steps.items[line->step], ASM_READS)));
        if (copies &&
            (variable ? is_same_expression(variable, asm_amd_operand_in(code->statement, result))
                      : g_str_equal(result->text, word->text)))
            return true;
    }
    return false;
}

/*
 * The last write of exec in later has to turn all lanes on, or bring back lanes from outside that
 * statement. One that puts back a copy of its own only undoes its own change.
 */
static bool restores_exec(const asm_checker *self, const asm_code *changer, const asm_code *later)
{
    enum { OR = 14 }; /* its truth table */
    const amd_text_insn *last = NULL;
    if (!asm_amd_of(later))
        return false;
    ASM_EACH_LINE (line, later)
        if (accesses_exec(later, &later->steps.items[line->step], ASM_WRITES))
            last = &line->insn;
    if (!last || last->words.count < 2 || last->row->flags & IR_SAVES_LANES)
        return false;

    const amd_word *source = &last->words.items[last->words.count - 1];
    if (g_str_has_prefix(source->text, "exec"))
        source--;
    if (saves_exec_in(later, later, source))
        return false;
    if (last->row->op == IR_OP_BITWISE)
        return last->row->detail == OR;
    if (last->row->op != IR_OP_MOVE)
        return false;

    size_t at = (size_t)(changer - self->codes);
    for (size_t back = 0; back <= MIN(at, FARTHEST_SAVE); back++) {
        const asm_code *saver = changer - back;
        if (saver->statement->function == changer->statement->function &&
            saves_exec_in(saver, later, source))
            return true;
    }
    return g_str_equal(source->text, "-1");
}

static bool is_restored_later(const asm_checker *self, const asm_code *code)
{
    for (const asm_code *later = code; (later = next_in_function(self, code, later));)
        if (restores_exec(self, code, later))
            return true;
    return false;
}

typedef struct {
    const asm_register *used;
    const asm_step *first_write, *unset_read;
    bool is_changed; /* at the end, on some path */
} register_life;

static void report_clobber(asm_checker *self, const asm_code *code, const register_life *life,
                           const char *names)
{
    static const char *const harms[] = {
        [ASM_FLAG] = "the compiler may be keeping a comparison or a carry there",
        [ASM_SETTING] = "the compiler may have set it for its own instructions",
        [ASM_LANE_MASK] = "the code after the statement then runs on other lanes than it should",
        [ASM_NUMBERED] = "the compiler may be keeping a variable there"};
    static const cause_id causes[] = {[ASM_FLAG] = CAUSE_ASM_CLOBBER_FLAG,
                                      [ASM_SETTING] = CAUSE_ASM_CLOBBER_M0,
                                      [ASM_LANE_MASK] = CAUSE_ASM_CLOBBER_EXEC,
                                      [ASM_NUMBERED] = CAUSE_ASM_CLOBBER_NUMBERED};

    const asm_register *used = life->used;
    asm_diagnostic *diag = asm_report(self, code->statement, RULE_UNDECLARED_CLOBBER,
                                      used->kind == ASM_FLAG ? ASM_ERROR : ASM_WARNING,
                                      "%s writes %s, which the statement does not declare: %s",
                                      life->first_write->name, used->name, harms[used->kind]);
    diag->cause = cause_name(causes[used->kind]);
    diag->subject = used->kind == ASM_NUMBERED ? 0 : (unsigned)*used->name;
    asm_note_at(self, diag, asm_span_range(code, life->first_write->span),
                arena_printf(self->scratch, "writes %s", used->name), "%s is written here",
                used->name);

    if (used->kind == ASM_LANE_MASK) {
        diag->fix = "save exec and put it back within the statement";
        return;
    }
    diag->fix = arena_printf(
        self->memory, "add %s to the clobbers%s", names,
        used->kind == ASM_SETTING ? ", at which clang warns, or save m0 and put it back" : "");
    asm_add_clobbers((asm_repair){diag, code->statement, self->memory}, names);
}

/* Tells whether nothing in the statement after the write could use m0. */
static bool leaves_m0_for_later(const asm_code *code, const register_life *life)
{
    ASM_EACH_LINE (line, code)
        if (&code->steps.items[line->step] > life->first_write &&
            line->insn.row->kind != AMD_KIND_NOP)
            return false;
    return true;
}

/* The first call in the function of a builtin for which clang sets m0, or NULL. */
static const cxx_token *builtin_with_m0(const asm_checker *self, const asm_function *function)
{
    static const char *const parts[] = {"load_lds", "load_to_lds", "sendmsg", "ds_gws"};
    if (!function || !self->file->tokens.count)
        return NULL;
    for (uint32_t i = function->body; i < function->end && --self->file->effort > 0; i++) {
        const cxx_token *word = &self->file->tokens.items[i];
        if (word->kind != CXX_WORD || !memmem(word->text, word->length, "amdgcn", strlen("amdgcn")))
            continue;
        for (size_t n = 0; n < G_N_ELEMENTS(parts); n++)
            if (memmem(word->text, word->length, parts[n], strlen(parts[n])))
                return word;
    }
    return NULL;
}

/* A clobber does not help here, since the compiler would then set m0 again and lose the value. */
static void report_m0_for_later(asm_checker *self, const asm_code *code, const register_life *life)
{
    const cxx_token *builtin = builtin_with_m0(self, code->statement->function);
    asm_diagnostic *diag = asm_report(
        self, code->statement, RULE_UNDECLARED_CLOBBER,
        builtin ? ASM_WARNING : ASM_PEDANTIC_WARNING,
        "%s sets m0 for code after the statement: the compiler does not know that, and may set m0 "
        "itself on either side",
        life->first_write->name);
    diag->cause = cause_name(CAUSE_ASM_CLOBBER_M0_FOR_LATER);
    diag->subject = (unsigned)*life->used->name;
    asm_note_at(self, diag, asm_span_range(code, life->first_write->span), "writes m0",
                "m0 is written here");
    if (builtin)
        asm_note_at(self, diag, cxx_source_range_of(builtin, code->statement->file), "sets m0 too",
                    "the compiler sets m0 for this");
    diag->fix = "set m0 in the statement that uses it, or give the address to the builtin";
    asm_decline(diag, true,
                "with m0 as a clobber the compiler would set it again, over this value");
}

static void report_inherited(asm_checker *self, const asm_code *code, const register_life *life)
{
    const char *name = life->used->name;
    asm_diagnostic *diag = asm_report(
        self, code->statement, RULE_FLAG_REGISTER, ASM_ERROR,
        "%s reads %s, which this statement has not written: between two statements the compiler "
        "uses %s for itself, even if both are volatile",
        life->unset_read->name, name, name);
    diag->subject = (unsigned)*name;
    asm_note_at(self, diag, asm_span_range(code, life->unset_read->span),
                arena_printf(self->scratch, "reads %s", name), "%s is read here", name);
    diag->fix =
        "make the writer and the reader one statement, or pass the flag in an \"s\" operand";
}

/* What some path to a place has done to a register. */
enum { WRITTEN = 1, CHANGED = 2 };

typedef struct {
    const asm_graph *graph;
    arena *memory;
    register_life *lives; /* one for each name */
    size_t count;
    uint32_t *life_of; /* for each of the code's registers, its index among those */
    uint8_t *now;      /* one for each life */
} register_flow;

static void pass_step(register_flow *self, const asm_step *step, bool report)
{
    const asm_register *registers = self->graph->code->registers.items;
    uint32_t end = step->first_register + step->register_count;
    for (uint32_t i = step->first_register; report && i < end; i++) {
        register_life *life = &self->lives[self->life_of[i]];
        if (registers[i].access & ASM_READS && !(self->now[self->life_of[i]] & WRITTEN) &&
            !life->unset_read)
            life->unset_read = step;
        if (registers[i].access & ASM_WRITES && !life->first_write)
            life->first_write = step;
    }
    for (uint32_t i = step->first_register; i < end; i++)
        if (registers[i].access & ASM_WRITES)
            self->now[self->life_of[i]] = registers[i].restores ? WRITTEN : WRITTEN | CHANGED;
}

static void pass_block(void *data, const ir_block *block, bool report)
{
    register_flow *self = data;
    IR_EACH_INSN (insn, self->graph->function, block) {
        const asm_part *part = &self->graph->parts[insn->address];
        if (part->kind == ASM_STEP_DONE)
            pass_step(self, part->step, report);
        for (size_t i = 0; part->kind == ASM_EXIT && i < self->count; i++)
            self->lives[i].is_changed = self->now[i] & CHANGED;
    }
}

static void restore(void *data, const void *stored)
{
    register_flow *self = data;
    memcpy(self->now, stored, self->count);
}

static bool join(void *data, void **stored, const ir_block *from, ir_edge edge)
{
    register_flow *self = data;
    uint8_t *known = *stored;
    if (!known) {
        *stored = arena_copy(self->memory, self->now, self->count);
        return true;
    }

    /* A write late in a loop does not help a read in its first pass. */
    bool goes_back = &self->graph->function->blocks[edge.block] <= from, has_changed = false;
    for (size_t i = 0; i < self->count; i++) {
        uint8_t both = known[i] | (goes_back ? self->now[i] & CHANGED : self->now[i]);
        has_changed |= both != known[i];
        known[i] = both;
    }
    return has_changed;
}

static register_flow follow_registers(const asm_graph *graph, arena *memory)
{
    static const ir_dataflow problem = {.restore = restore, .step = pass_block, .join = join};
    const asm_code *code = graph->code;
    register_flow self = {.graph = graph,
                          .memory = memory,
                          .lives = ARENA_ZEROED(memory, register_life, code->registers.count),
                          .life_of = ARENA_ARRAY(memory, uint32_t, code->registers.count),
                          .now = ARENA_ZEROED(memory, uint8_t, code->registers.count)};
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < code->registers.count; i++) {
        const asm_register *used = &code->registers.items[i];
        register_life *life = g_hash_table_lookup(by_name, used->name);
        if (!life) {
            life = &self.lives[self.count++];
            life->used = used;
            g_hash_table_insert(by_name, (void *)used->name, life);
        }
        self.life_of[i] = (uint32_t)(life - self.lives);
    }
    ir_solve(graph->function, &problem, &self, memory);
    return self;
}

void asm_check_amd_clobbers(asm_checker *self, const asm_graph *graph)
{
    const asm_code *code = graph->code;
    if (!code->registers.count)
        return;
    register_flow done = follow_registers(graph, self->scratch);

    g_autoptr(GString) numbered = g_string_new(NULL);
    const register_life *first_numbered = NULL;
    for (const register_life *life = done.lives; life < done.lives + done.count; life++) {
        const asm_register *used = life->used;
        if (used->kind == ASM_FLAG && life->unset_read &&
            !has_operand_in(code->statement, used->name, false))
            report_inherited(self, code, life);
        if (!life->is_changed || is_declared(code->statement, used->name))
            continue;
        if (used->kind == ASM_NUMBERED) {
            g_string_append_printf(numbered, "%s\"%s\"", first_numbered ? ", " : "", used->name);
            first_numbered = first_numbered ? first_numbered : life;
        } else if (used->kind == ASM_SETTING && leaves_m0_for_later(code, life)) {
            report_m0_for_later(self, code, life);
        } else if (used->kind != ASM_LANE_MASK || !is_restored_later(self, code)) {
            report_clobber(self, code, life, arena_printf(self->scratch, "\"%s\"", used->name));
        }
    }
    if (first_numbered)
        report_clobber(self, code, first_numbered, numbered->str);
}
