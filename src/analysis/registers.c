/* Finds registers past the share that a kernel declares. */
#include "analysis/check.h"

#include <glib.h>

typedef struct {
    const ir_insn *insn;
    const ir_operand *operand;
} use;

static const ir_operand *operand_in(const ir_insn *insn, uint32_t first, uint32_t count)
{
    IR_EACH_OPERAND (operand, insn) {
        if (operand->access && !(operand->roles & (IR_UNUSED | IR_UNBOUNDED)) &&
            ir_overlaps(operand, first, count))
            return operand;
    }
    return NULL;
}

static use first_use(const ir_function *function, uint32_t first, uint32_t count)
{
    use found = {0};
    for (const ir_insn *insn = function->insns; insn < function->insns + function->insn_count;
         insn++) {
        const ir_operand *operand = operand_in(insn, first, count);
        if (operand && (!found.insn || insn->address < found.insn->address))
            found = (use){.insn = insn, .operand = operand};
    }
    return found;
}

/* For each register, whether an operand ends with it. */
static bool *last_registers(const checker *check)
{
    const ir_function *function = check->function;
    bool *ends = ARENA_ZEROED(check->scratch, bool, check->machine->register_count);
    for (const ir_insn *insn = function->insns; insn < function->insns + function->insn_count;
         insn++) {
        IR_EACH_OPERAND (operand, insn) {
            if (operand->access && !(operand->roles & (IR_UNUSED | IR_UNBOUNDED)))
                ends[operand->reg + operand->count - 1] = true;
        }
    }
    return ends;
}

/* Gives the largest that the code names, or NULL. */
static const struct ir_reservation *reservation_in(const ir_allocation *file, const bool *ends)
{
    const struct ir_reservation *largest = NULL;
    for (const struct ir_reservation *next = file->reserved;
         next < file->reserved + G_N_ELEMENTS(file->reserved); next++)
        if (next->takes > (largest ? largest->takes : 0) &&
            memchr(ends + next->first, true, next->count))
            largest = next;
    return largest;
}

static void check_file(checker *check, const ir_entry *kernel, size_t index, const bool *ends,
                       const char *owner)
{
    const ir_allocation *file = &kernel->allocations[index];
    uint32_t needed = file->size;
    while (needed && !ends[file->first + needed - 1])
        needed--;
    const struct ir_reservation *reserved = reservation_in(file, ends);
    uint32_t usable = file->allocated - MIN(reserved ? reserved->takes : 0, file->allocated);
    bool fails = needed > usable;
    uint32_t limit = fails ? usable : file->declared;
    if (needed <= limit || (!fails && !check->pedantic))
        return;

    use found = first_use(check->function, file->first + limit, file->size - limit);
    g_assert(found.operand);
    const char *name =
        check_overlap_text(check, found.operand, file->first + limit, file->size - limit);
    const char *message, *cause = NULL;
    if (!fails) {
        message = check_text(check,
                             "%s is past the %u %s that %s declares in %s, and works only because "
                             "more are allocated",
                             name, limit, file->noun, owner, file->declarer);
    } else if (reserved &&
               found.operand->reg + found.operand->count <= file->first + file->allocated) {
        message = check_text(check,
                             "%s is past the %u %s that %s has by %s: the other %u of its %u "
                             "registers hold %s",
                             name, usable, file->noun, owner, reserved->setting,
                             file->allocated - usable, file->allocated, reserved->name);
        cause = reserved->cause;
    } else {
        message = check_text(check,
                             "%s is past the %u %s that %s is given by %s: a write is lost, and a "
                             "read gives another register",
                             name, file->allocated, file->noun, owner, file->setting);
        cause = file->cause;
    }

    rule_id rule = fails ? RULE_PAST_ALLOCATION : RULE_PAST_COUNT;
    ifl_severity severity = fails ? IFL_ERROR : IFL_NOTE;
    diagnostic *diag =
        check_report(check, rule, severity, found.insn, found.operand, "first used here", message);
    diag->cause = cause;
    diag->edit = edit_setting(EDIT_SETS_REGISTERS, needed);
    diag->edit.file = (uint8_t)index;
    diag->fix = check_text(
        check, "the code uses %u %s; make room for them in %s, and in the metadata's count", needed,
        file->noun, file->remedy);
}

static void check_allocations(checker *check, const ir_entry *kernel, const char *owner)
{
    const bool *ends = last_registers(check);
    for (size_t i = 0; i < IR_MAX_ALLOCATIONS; i++)
        check_file(check, kernel, i, ends, owner);
}

void check_registers(checker *check)
{
    if (check->function->entry->kind == IR_KERNEL)
        check_allocations(check, check->function->entry, "the kernel");
}

void check_callee_registers(checker *check, const ir_entry *kernel, const char *kernel_name)
{
    check_allocations(check, kernel, check_text(check, "the calling kernel %s", kernel_name));
}
