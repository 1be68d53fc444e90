/*
 * Repairs PTX by trial: for each fault, the weakest change after which the check finds less. The
 * faults come from runs, dry or real, which see that an order is missing but not the best way to
 * get it.
 */
#include "isa/nvidia/ptx/fix/repair.h"

#include "diag/causes.h"
#include "fix/lines.h"
#include "isa/nvidia/ptx/fix/trials.h"
#include "isa/nvidia/ptx/jobs/input.h"

enum { MOST_TRIALS = 400 };

/* What is kept of a diagnostic once its module has gone. */
typedef struct {
    const char *rule;
    line_span place, partner; /* the second is the other access of a race, or zeroed */
    bool is_note, has_trials;
    const char *obstacle;
    /* Of a fault that names one missing piece of an order: its edit, and where that goes. */
    code_edit piece;
    line_span place_of_piece;
} fault;

typedef struct {
    size_t fault;
    line_span span; /* of no length, to insert */
    const char *code;
} trial;

typedef struct {
    LIST(fault) faults;
    LIST(trial) trials;
} details;

static line_span span_in_lines(const ptx_input *input, ptx_span span)
{
    ifl_place place = ptx_place_at(input, span.start, span.end - span.start);
    return (line_span){.line = place.line,
                       .column = place.column - 1,
                       .length = span.end > span.start ? place.length : 0};
}

/* A label stands at the margin, so code before one is indented as the faulty statement is. */
static const char *indented(line_span span, const char *model, const char *code, arena *memory)
{
    if (span.column || span.length)
        return code;
    return arena_printf(memory, "%.*s%s", (int)strspn(model, " \t"), model, code);
}

static bool names_piece(const diagnostic *diag)
{
    if (diag->edit.kind == EDIT_BARRIER)
        return (diag->rule == rule_name(RULE_GROUP_RACE) && diag->edit.scope == EDIT_SCOPE_GROUP) ||
               diag->cause == cause_name(CAUSE_LANE_SIGNALS) ||
               diag->cause == cause_name(CAUSE_LANE_WAITS);
    return diag->edit.kind == EDIT_WIDEN_SCOPE || diag->edit.kind == EDIT_COHERENT_LOAD ||
           (diag->edit.kind == EDIT_FENCE && diag->edit.fence != EDIT_FENCE_PROXY);
}

static void add_fault(fix_version *version, const ptx_input *input, ptx_planner *planner,
                      const diagnostic *diag)
{
    details *found = version->details;
    arena *memory = &version->memory;
    ptx_trials planned = ptx_plan_trials(planner, &diag->edit, diag->at.address);
    ptx_span faulty = ptx_statement_at(&input->module, diag->at.address)->span;
    fault added = {.rule = diag->rule,
                   .place = span_in_lines(input, faulty),
                   .is_note = diag->severity == IFL_NOTE,
                   .has_trials = planned.changes.count && diag->severity != IFL_NOTE,
                   .obstacle = arena_string(memory, planned.obstacle)};
    if (diag->partner)
        added.partner = span_in_lines(input, ptx_statement_at(&input->module, diag->partner)->span);
    if (names_piece(diag)) {
        uint32_t address =
            diag->edit.before == EDIT_NO_ADDRESS ? diag->edit.after : diag->edit.before;
        added.piece = diag->edit;
        added.place_of_piece =
            span_in_lines(input, ptx_statement_at(&input->module, address)->span);
    }
    if (added.is_note && planned.changes.count)
        added.obstacle = "in PTX only errors and warnings are repaired";

    for (size_t i = 0; added.has_trials && i < planned.changes.count; i++) {
        const ptx_change *change = &planned.changes.items[i];
        line_span span = span_in_lines(input, change->span);
        const char *code =
            indented(span, ptx_place_at(input, faulty.start, 1).text, change->code, memory);
        *LIST_ADD(memory, found->trials) =
            (trial){.fault = found->faults.count, .span = span, .code = code};
    }
    *LIST_ADD(memory, found->faults) = added;
}

static uint32_t line_of(const ptx_input *input, uint32_t offset)
{
    return ptx_place_at(input, offset, 1).line;
}

/* The faults are in the order of their lines, and so are the functions. */
static void add_kernels(fix_version *version, const ptx_input *input)
{
    const details *found = version->details;
    size_t next = 0;
    uint32_t taken = 0;
    for (size_t i = 0; i < input->module.functions.count; i++) {
        const ptx_function *function = input->module.functions.items[i];
        fix_kernel kernel = {.first = line_of(input, function->span.start),
                             .last = line_of(input, function->span.end - 1)};
        for (; next < found->faults.count; next++) {
            const fault *at = &found->faults.items[next];
            if (at->place.line > kernel.last)
                break;
            kernel.has_trials |= at->has_trials && at->place.line >= kernel.first;
        }
        if (function->is_kernel && kernel.first > taken)
            *LIST_ADD(&version->memory, version->kernels) = kernel;
        taken = kernel.last;
    }
}

static void visit_module(job *owner, const code_unit *unit, diagnostic *shown, size_t count)
{
    const ptx_input *input = (const ptx_input *)unit;
    fix_version *version = owner->context;
    ptx_planner planner = ptx_planner_new(ptx_program_alone(input), &version->memory);
    for (size_t i = 0; i < count; i++)
        add_fault(version, input, &planner, &shown[i]);
    ptx_planner_free(&planner);
    /* A launch is of one kernel, which has to stay in the text. */
    if (!owner->options.launch)
        add_kernels(version, input);
}

static ifl_report *check(fix_file *file, fix_version *version, fix_version *next)
{
    (void)next;
    job checking = {
        .needs.accounts_for_kernels = true, .visit_reported = visit_module, .context = version};
    version->details = ARENA_ZEROED(&version->memory, details, 1);
    return fix_check(file, &checking, version->text);
}

static bool propose(fix_file *file, const fix_version *kept, size_t number, fix_version *next)
{
    (void)file;
    const details *found = kept->details;
    if (number >= found->trials.count)
        return false;
    const trial *wanted = &found->trials.items[number];
    line_editor editor;
    lines_open(&editor, kept->text);
    if (wanted->span.length)
        lines_replace(&editor, wanted->span, wanted->code);
    else
        lines_insert(&editor, wanted->span, wanted->code);
    *next = (fix_version){.text = lines_close(&editor), .repairs = 1};
    return true;
}

static uint32_t line_after(const trial *made, line_span place)
{
    bool is_above = made->span.line != place.line ? made->span.line < place.line
                                                  : made->span.column <= place.column;
    return place.line + (is_above && !made->span.length ? lines_count(made->code) : 0);
}

static bool are_of_one_family(const char *rule, const char *other)
{
    return strncmp(rule, other, strcspn(rule, "/") + 1) == 0;
}

/* One pair of accesses may lack several pieces, such as a release and an acquire. */
static bool lacks_other_piece(const trial *made, const fault *aim, const fault *left)
{
    if (!aim->piece.kind || !left->piece.kind)
        return false;
    return left->piece.kind != aim->piece.kind || left->piece.fence != aim->piece.fence ||
           left->place_of_piece.line != line_after(made, aim->place_of_piece);
}

/* A change can alter which of two accesses runs first, and so where their race is reported. */
static bool has_only_moved(const trial *made, const fault *aim, const fault *left)
{
    return aim->partner.line && left->place.line == line_after(made, aim->partner) &&
           left->partner.line == line_after(made, aim->place);
}

/* A change may uncover the next fault, as a wait does its barrier, so long as its own is gone. */
static bool has_gained(const fix_version *kept, size_t number, const fix_version *tried)
{
    const details *before = kept->details, *after = tried->details;
    const trial *made = &before->trials.items[number];
    const fault *aim = &before->faults.items[made->fault];
    uint32_t line = line_after(made, aim->place);
    for (size_t i = 0; i < after->faults.count; i++) {
        const fault *left = &after->faults.items[i];
        bool is_in_place = left->place.line == line && are_of_one_family(left->rule, aim->rule);
        if (!left->is_note && (is_in_place || has_only_moved(made, aim, left)) &&
            !lacks_other_piece(made, aim, left))
            return false;
    }
    return tried->unchecked <= kept->unchecked;
}

static void explain(fix_file *file, const fix_version *kept)
{
    const details *found = kept->details;
    for (size_t i = 0; i < found->faults.count; i++) {
        const fault *left = &found->faults.items[i];
        const char *obstacle = left->obstacle;
        if (left->has_trials && file->is_out_of_trials)
            obstacle =
                "fix has tried as many edits as it does in one run; run it again for the rest";
        if (obstacle)
            reasons_add(file->reasons, left->place.line, left->rule, obstacle);
    }
}

const fix_repairer ptx_repairer = {.most_trials = MOST_TRIALS,
                                   .takes_launch = true,
                                   .check = check,
                                   .propose = propose,
                                   .has_gained = has_gained,
                                   .explain = explain};
