/* Finds runs of memory instructions that overwrite their own sources, and so cannot be replayed. */
#include "analysis/check.h"
#include "diag/causes.h"

#include <glib.h>

/*
 * How far back pairs are compared. LLVM looks no further, so the rest is not its promise. In
 * hand-written code a table of each register's last reader covers the rest of the run.
 */
enum { COMPILERS_WINDOW = 5, WINDOW = 64 };

static const ir_operand *overwritten_source(const ir_insn *writer, const ir_insn *reader,
                                            const ir_operand **result)
{
    IR_EACH_OPERAND (written, writer) {
        IR_EACH_OPERAND (source, reader) {
            if (written->access & IR_WRITE && source->access & IR_READ &&
                ir_overlaps(source, written->reg, written->count)) {
                *result = written;
                return source;
            }
        }
    }
    return NULL;
}

static void suggest_break(checker *check, diagnostic *diag, const ir_insn *earlier)
{
    diag->fix = "end the run before this instruction, or build for a target with xnack-";
    diag->fix_code = check->machine->spell_wait_states(1, &check->results->memory);
    diag->edit = edit_wait_states(earlier->address, diag->at.address, 1);
}

/* Tells whether it reported. last is the instruction that made the run unsafe. */
static bool check_pair(checker *check, const ir_insn *last, const ir_insn *writer,
                       const ir_insn *reader, ifl_severity severity)
{
    const ir_operand *result, *source = overwritten_source(writer, reader, &result);
    if (!source)
        return false;
    diagnostic *diag = check_report(
        check, RULE_REPLAY, severity, last, writer == last ? result : NULL, "joins the run",
        check_text(check,
                   "this run of memory instructions overwrites its own source %s, so a replay "
                   "after a page fault would go wrong",
                   check_overlap_text(check, source, result->reg, result->count)));
    check_note(diag, reader, source, "needed again for a replay",
               "with XNACK on, the whole run can be issued again");
    diag->cause = cause_name(CAUSE_REPLAY_SOURCE);
    diag->distance = (uint32_t)(last - MIN(reader, writer));
    suggest_break(check, diag, reader);
    return true;
}

/* Tells whether last may not join the run that starts at first. */
static bool check_run(checker *check, const ir_insn *first, const ir_insn *last,
                      ifl_severity severity)
{
    const ir_insn *load = NULL;
    for (const ir_insn *earlier = first; earlier < last; earlier++)
        load = ir_result(earlier) ? earlier : load;
    if (!load)
        return false;
    for (const ir_insn *reader = first; reader <= last; reader++)
        if (check_pair(check, last, last, reader, severity) ||
            (reader <= load && check_pair(check, last, load, reader, severity)))
            return true;
    severity = check_severity_for(check, IR_FOR_COMPILED);
    if ((severity == IFL_NOTE && !check->pedantic) ||
        !(last->classes & check->machine->replay.stores))
        return false;
    diagnostic *diag = check_report(check, RULE_REPLAY, severity, last, NULL, "joins the run",
                                    "this store is in one run with a load, which on a replay "
                                    "would see it if their addresses overlap");
    check_note(diag, load, NULL, "may be issued again",
               "with XNACK on, the whole run can be issued again");
    diag->cause = cause_name(CAUSE_REPLAY_STORE);
    diag->distance = (uint32_t)(last - load);
    suggest_break(check, diag, load);
    return severity != IFL_NOTE;
}

/* readers has the last instruction of any run that read each register. */
static bool check_distant_readers(checker *check, const ir_insn *const *readers,
                                  const ir_insn *first, const ir_insn *last, ifl_severity severity)
{
    IR_EACH_OPERAND (result, last) {
        for (unsigned i = 0; result->access & IR_WRITE && i < result->count; i++) {
            const ir_insn *reader = readers[result->reg + i];
            if (reader && reader >= first && reader < last &&
                check_pair(check, last, last, reader, severity))
                return true;
        }
    }
    return false;
}

static void note_reads(const ir_insn **readers, const ir_insn *insn)
{
    IR_EACH_OPERAND (source, insn) {
        for (unsigned i = 0; source->access & IR_READ && i < source->count; i++)
            readers[source->reg + i] = insn;
    }
}

void check_replay(checker *check)
{
    const ir_function *function = check->function;
    const ir_replay *replay = &check->machine->replay;
    ifl_severity severity = check_severity_for(check, replay->audience);
    ptrdiff_t window = function->entry->compiled ? COMPILERS_WINDOW : WINDOW;
    if (!replay->classes[0] || (severity == IFL_NOTE && !check->pedantic))
        return;
    const ir_insn **readers = NULL;
    if (!function->entry->compiled)
        readers = ARENA_ZEROED(check->scratch, const ir_insn *, check->machine->register_count);
    for (const ir_block *block = function->blocks; block < function->blocks + function->block_count;
         block++) {
        const ir_insn *first = NULL;
        IR_EACH_INSN (insn, function, block) {
            ir_class_set kind = insn->classes & (replay->classes[0] | replay->classes[1]);
            if (!first || !(first->classes & kind) ||
                check_run(check, insn - MIN(insn - first, window), insn, severity) ||
                (readers && insn - first > window &&
                 check_distant_readers(check, readers, first, insn, severity)))
                first = insn;
            if (readers && kind)
                note_reads(readers, insn);
        }
    }
}
