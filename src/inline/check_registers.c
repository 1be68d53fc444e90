/* AMD templates: registers that they name themselves, and loads that they leave in flight. */
#include "inline/repair.h"

/* How many statements on to look for the other half of a pair. */
enum { FARTHEST = 256 };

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

static bool is_restored_later(const asm_checker *self, const asm_code *code)
{
    for (const asm_code *later = code; (later = next_in_function(self, code, later));)
        for (size_t i = 0; i < later->registers.count; i++)
            if (later->registers.items[i].kind == ASM_LANE_MASK &&
                later->registers.items[i].access & ASM_WRITES)
                return true;
    return false;
}

typedef struct {
    const asm_register *used;
    const asm_step *first_write, *unset_read;
    bool is_changed; /* at the end */
} register_life;

static void report_clobber(asm_checker *self, const asm_code *code, const register_life *life,
                           const char *names)
{
    static const char *const harms[] = {
        [ASM_FLAG] = "the compiler may be keeping a comparison or a carry there",
        [ASM_SETTING] = "the compiler may have set it for its own instructions",
        [ASM_LANE_MASK] = "the code after the statement then runs on other lanes than it should",
        [ASM_NUMBERED] = "the compiler may be keeping a variable there"};
    const asm_register *used = life->used;
    asm_draft *draft = asm_report(self, code->statement, RULE_UNDECLARED_CLOBBER,
                                  used->kind == ASM_FLAG ? ASM_ERROR : ASM_WARNING,
                                  "%s writes %s, which the statement does not declare: %s",
                                  life->first_write->name, used->name, harms[used->kind]);
    draft->subject = used->kind == ASM_NUMBERED ? 0 : (unsigned)*used->name;
    asm_note_at(self, draft, asm_span_spot(code, life->first_write->span),
                arena_printf(self->scratch, "writes %s", used->name), "%s is written here",
                used->name);
    if (used->kind == ASM_LANE_MASK) {
        draft->fix = "save exec and put it back within the statement";
        return;
    }
    draft->fix = arena_printf(
        self->memory, "add %s to the clobbers%s", names,
        used->kind == ASM_SETTING ? ", at which clang warns, or save m0 and put it back" : "");
    asm_add_clobbers((asm_repair){draft, code->statement, self->memory}, names);
}

static void report_inherited(asm_checker *self, const asm_code *code, const register_life *life)
{
    const char *name = life->used->name;
    asm_draft *draft = asm_report(
        self, code->statement, RULE_FLAG_REGISTER, ASM_ERROR,
        "%s reads %s, which this statement has not written: between two statements the compiler "
        "uses %s for itself, even if both are volatile",
        life->unset_read->name, name, name);
    draft->subject = (unsigned)*name;
    asm_note_at(self, draft, asm_span_spot(code, life->unset_read->span),
                arena_printf(self->scratch, "reads %s", name), "%s is read here", name);
    draft->fix =
        "make the writer and the reader one statement, or pass the flag in an \"s\" operand";
}

static void check_named_registers(asm_checker *self, const asm_code *code)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    register_life *lives = ARENA_ZEROED(self->scratch, register_life, code->registers.count);
    size_t count = 0;
    ASM_EACH_STEP (step, code) {
        /* Reads come before writes. */
        for (uint32_t n = 0; n / 2 < step->register_count; n++) {
            const asm_register *used =
                &code->registers.items[step->first_register +
                                       (n < step->register_count ? n : n - step->register_count)];
            register_life *life = g_hash_table_lookup(by_name, used->name);
            if (!life) {
                *(life = &lives[count++]) = (register_life){used};
                g_hash_table_insert(by_name, (void *)used->name, life);
            }
            if (n < step->register_count) {
                if (used->access & ASM_READS && !life->first_write && !life->unset_read)
                    life->unset_read = step;
            } else if (used->access & ASM_WRITES) {
                life->first_write = life->first_write ? life->first_write : step;
                life->is_changed = !used->restores;
            }
        }
    }
    g_autoptr(GString) numbered = g_string_new(NULL);
    const register_life *first_numbered = NULL;
    for (const register_life *life = lives; life < lives + count; life++) {
        const asm_register *used = life->used;
        if (used->kind == ASM_FLAG && life->unset_read &&
            !has_operand_in(code->statement, used->name, false))
            report_inherited(self, code, life);
        if (!life->is_changed || is_declared(code->statement, used->name))
            continue;
        if (used->kind == ASM_NUMBERED) {
            g_string_append_printf(numbered, "%s\"%s\"", first_numbered ? ", " : "", used->name);
            first_numbered = first_numbered ? first_numbered : life;
        } else if (used->kind != ASM_LANE_MASK || !is_restored_later(self, code)) {
            report_clobber(self, code, life, arena_printf(self->scratch, "\"%s\"", used->name));
        }
    }
    if (first_numbered)
        report_clobber(self, code, first_numbered, numbered->str);
}

static bool names_value(const asm_statement *statement, const asm_operand *value)
{
    for (size_t i = 0; i < statement->output_count; i++) {
        const asm_operand *other = &statement->operands.items[i];
        bool is_same = other->is_read && other->expression_length == value->expression_length;
        for (uint32_t n = 0; is_same && n < value->expression_length; n++)
            is_same = cxx_same(&other->expression[n], &value->expression[n]);
        if (is_same)
            return true;
    }
    return false;
}

static bool is_awaited_later(const asm_checker *self, const asm_code *code, size_t operand)
{
    for (const asm_code *later = code; (later = next_in_function(self, code, later));)
        if (later->effects & EFFECT_ORDERS &&
            names_value(later->statement, &code->statement->operands.items[operand]))
            return true;
    return false;
}

static const asm_use *early_read(const asm_code *code, const asm_step *load, const asm_use *result)
{
    const asm_step *end = code->steps.items + MIN(load->lands, code->steps.count);
    for (const asm_step *step = load + 1; step < end && step - load < FARTHEST; step++) {
        ASM_EACH_USE (use, code, step)
            if (use->operand == result->operand && use->access & ASM_READS)
                return use;
        if (step->effects & EFFECT_JUMPS)
            break;
    }
    return NULL;
}

static void report_wait(asm_checker *self, const asm_code *code, const asm_step *load,
                        const asm_use *result, const asm_use *read)
{
    const asm_statement *statement = code->statement;
    const char *label = asm_operand_label(statement, result->operand, self->scratch);
    asm_draft *draft =
        read ? asm_report(
                   self, statement, RULE_EARLY_READ, ASM_ERROR,
                   "%s is read while the %s to it is still in flight, so it has its old value",
                   label, load->name)
             : asm_report(self, statement, RULE_NOT_AWAITED,
                          is_awaited_later(self, code, result->operand) ? ASM_PEDANTIC_WARNING
                                                                        : ASM_WARNING,
                          "the statement ends with the %s to %s still in flight: the compiler adds "
                          "no wait for it, and may use or copy the register at once",
                          load->name, label);
    asm_note_at(self, draft, asm_span_spot(code, load->span), "issued here",
                "the load is issued here");
    if (read)
        asm_note_at(self, draft, asm_span_spot(code, read->span), "read here", "it is read here");
    draft->fix = read ? "wait before the read" : "wait within the statement";
    draft->fix_code = arena_string(self->memory, load->wait);
}

static void check_waits(asm_checker *self, const asm_code *code)
{
    ASM_EACH_STEP (step, code) {
        ASM_EACH_USE (use, code, step) {
            if (!step->lands || !(use->access & ASM_WRITES))
                continue;
            const asm_use *read = early_read(code, step, use);
            if (read || step->lands == ASM_NEVER) {
                report_wait(self, code, step, use, read);
                return;
            }
        }
    }
}

void asm_check_registers(asm_checker *self, const asm_code *code)
{
    if (code->dialect != ASM_AMDGPU || asm_is_top_level(code->statement))
        return;
    if (code->registers.count)
        check_named_registers(self, code);
    check_waits(self, code);
}
