#include "isa/amdgpu/fix/round.h"

#include "isa/amdgpu/hazards/expert.h"
#include "isa/amdgpu/jobs/slack.h"
#include "isa/amdgpu/source/statement.h"

line_span fix_span_of_line(fix_round *self, const listing_line *line)
{
    if (line->file != self->module->source->files.items[0])
        return (line_span){0};
    if (self->distances.is_pinned[line - self->module->source->lines.items])
        return (line_span){0};
    ifl_place place = listing_place(line, &self->editor.memory);
    return (line_span){.line = place.line, .column = place.column - 1, .length = place.length};
}

line_span fix_span_of(fix_round *self, const trace_origin *origin)
{
    return origin && origin->line->role == LINE_STATEMENT ? fix_span_of_line(self, origin->line)
                                                          : (line_span){0};
}

const trace_origin *fix_origin_of(const fix_round *self, const ir_insn *insn)
{
    return trace_at(&self->module->trace, insn->address);
}

const ir_insn *fix_insn_at(const fix_round *self, uint32_t address)
{
    return ir_insn_at(self->check->function, self->by_address, address);
}

static bool has_label(const listing_line *line)
{
    return statement_start(line->code) != line->code + strspn(line->code, " \t");
}

bool fix_is_plain(fix_round *self, const listing_line *line)
{
    bool in_comment = false;
    const char *written = text_line(line->file, line->number);
    return statement_is_plain(line->code) &&
           statement_is_plain(statement_strip(&self->editor.memory, written, &in_comment));
}

void fix_decline(fix_round *self, uint32_t address, const char *rule, const char *reason)
{
    const trace_origin *origin = trace_at(&self->module->trace, address);
    if (origin && origin->line->file == self->module->source->files.items[0])
        reasons_add(self->reasons, origin->line->number, rule, reason);
}

bool fix_is_silenced(fix_round *self, const diagnostic *diag)
{
    const trace_origin *origin = trace_at(&self->module->trace, diag->at.address);
    return ignores_silence(&self->comments, origin, diagnostic_cause(diag));
}

const ir_insn *fix_neighbour_of(fix_round *self, const ir_insn *insn)
{
    const ir_insn *before = fix_insn_at(self, insn->address - 4);
    const trace_origin *own = fix_origin_of(self, insn),
                       *other = before ? fix_origin_of(self, before) : NULL;
    if (!other || before->size != 4 || other->call != own->call || other->line >= own->line ||
        !fix_span_of(self, other).line || builds_has_seam(self->module->builds, insn->address))
        return NULL;
    for (const listing_line *line = other->line + 1; line <= own->line; line++)
        if (has_label(line) ||
            (line < own->line && *statement_start(line->code) && !statement_is(line->code, ".loc")))
            return NULL;
    return fix_is_plain(self, other->line) ? before : NULL;
}

fix_request *fix_request_at(fix_round *self, line_span span)
{
    fix_request *request = g_hash_table_lookup(self->requests, GUINT_TO_POINTER(span.line));
    if (!request) {
        request = arena_copy(&self->editor.memory, &(fix_request){.span = span}, sizeof *request);
        memset(request->waits, IR_NO_WAIT, sizeof request->waits);
        g_hash_table_insert(self->requests, GUINT_TO_POINTER(span.line), request);
    }
    return request;
}

bool fix_is_within(const trace_origin *origin, const trace_origin *call)
{
    while (origin && origin != call)
        origin = origin->call;
    return origin;
}

/* Code for a macro's first instruction goes before the call, so other calls do not pay for it. */
fix_request *fix_request_before(fix_round *self, const ir_insn *insn, uint32_t after,
                                const char *rule, bool suits_every_target)
{
    const trace_origin *origin = fix_origin_of(self, insn);
    size_t index = ir_index_at(self->check->function, self->by_address, insn->address);
    const trace_origin *previous = index ? fix_origin_of(self, self->by_address[index - 1]) : NULL;
    const trace_origin *first =
        after == EDIT_NO_ADDRESS ? NULL : trace_at(&self->module->trace, after);
    if (!origin || ignores_silence(&self->comments, origin, rule))
        return NULL;

    bool starts_block = (index && self->is_start[insn - self->check->function->insns]) ||
                        builds_has_seam(self->module->builds, insn->address);
    while (origin->call && (fix_span_of(self, origin).line
                                ? !fix_is_within(previous, origin->call) && !starts_block &&
                                      fix_span_of(self, origin->call).line
                                : !fix_is_within(first, origin->call)))
        origin = origin->call;

    line_span span = fix_span_of(self, origin);
    const char *obstacle = NULL;
    if (origin->line->file != self->module->source->files.items[0])
        obstacle = "the repair belongs in an included file, which fix does not edit";
    else if (origin->line->role != LINE_STATEMENT)
        obstacle = "the instruction is written as data, so fix cannot put another before it";
    else if (!span.line)
        obstacle = "the instruction counts its distance from s_getpc_b64, which a new one would "
                   "change; put the repair before s_getpc_b64";
    else if (self->has_jump_table && self->routine->kind == IR_FRAGMENT)
        obstacle = "a computed jump may lead here by counting bytes, which a new instruction "
                   "would change";
    else if (!ifl_rule_matches(rule, "wait") && !ifl_rule_matches(rule, "hazard") &&
             builds_line_of(self->module->builds, origin->line)->has_more_uses)
        obstacle = "the repair belongs in a macro, and may not suit its calls in other builds";
    else if (self->has_several_targets && !suits_every_target &&
             !builds_line_of(self->module->builds, origin->line)->is_in_arm)
        obstacle = "the file is built for several targets, and not all of them may take the "
                   "instruction that this one needs";

    /* A finding that outlasts this round had the repair, and it did not work. */
    fix_decline(self, insn->address, rule,
                obstacle ? obstacle : "the repair that was tried did not put it right");
    return obstacle ? NULL : fix_request_at(self, span);
}

/* The place for the code of an edit, which is not a counted wait. Gives NULL if there is none. */
static fix_request *request_for(fix_round *self, const diagnostic *diag, bool suits_every_target)
{
    const ir_insn *insn = fix_insn_at(self, diag->edit.before);
    if (!insn)
        return NULL;
    fix_request *request = fix_request_before(self, insn, diag->edit.after, diagnostic_cause(diag),
                                              suits_every_target);
    return request && !request->code ? request : NULL;
}

static void add_instruction(fix_round *self, const diagnostic *diag, const char *code,
                            bool suits_every_target)
{
    fix_request *request = request_for(self, diag, suits_every_target);
    if (request && !request->padding)
        request->padding = arena_string(&self->editor.memory, code);
}

/* If the line above is an s_nop, that one is made longer instead. */
static void add_wait_states(fix_round *self, const diagnostic *diag)
{
    fix_request *request = request_for(self, diag, true);
    if (!request)
        return;
    const ir_insn *insn = fix_insn_at(self, diag->edit.before);
    bool is_at_own_line = request->span.line == fix_origin_of(self, insn)->line->number;
    const ir_insn *above = is_at_own_line ? fix_neighbour_of(self, insn) : NULL;
    bool merges = above && g_str_equal(check_mnemonic(self->check, above), "s_nop");

    unsigned count = diag->edit.wait_states + (merges ? above->wait_states : 0);
    if (count <= request->wait_states)
        return;
    request->wait_states = count;
    request->padding = self->check->machine->spell_wait_states(count, &self->editor.memory);
    request->replaced = merges ? fix_span_of(self, fix_origin_of(self, above)) : (line_span){0};
}

/* Lifting the bound would spoil any other use of that register. */
static bool has_only_bounds(const ir_function *function)
{
    for (const ir_insn *insn = function->insns; insn < function->insns + function->insn_count;
         insn++) {
        IR_EACH_OPERAND (operand, insn) {
            if (operand->access & IR_READ && ir_covers(operand, function->machine->bound) &&
                !(operand->roles & IR_BOUND && insn->detail == 32))
                return false;
        }
    }
    return true;
}

static void lift_bound(fix_round *self, const diagnostic *diag)
{
    if (self->module->builds->may_use_m0)
        fix_decline(self, diag->at.address, diag->rule,
                    "a conditional arm that this build leaves out uses m0 too");
    else if (!has_only_bounds(self->check->function))
        fix_decline(self, diag->at.address, diag->rule,
                    "m0 also serves as something other than the LDS bound");
    else
        add_instruction(self, diag, self->check->machine->unbounded, true);
}

static void make_request(fix_round *self, const diagnostic *diag)
{
    const code_edit *edit = &diag->edit;
    switch (edit->kind) {
    case EDIT_DECLINE:
        fix_decline(self, diag->at.address, diag->rule, edit->reason);
        break;
    case EDIT_WAIT_STATES:
        add_wait_states(self, diag);
        break;
    case EDIT_INSERT:
        add_instruction(self, diag, edit->code, statement_is(edit->code, "v_nop"));
        break;
    case EDIT_LIFT_BOUND:
        lift_bound(self, diag);
        break;
    case EDIT_SETTING:
        fix_settings(self, diag);
        break;
    default: /* Waits are planned all together, and barriers are tried in rounds of their own. */
        break;
    }
}

static void repair(fix_round *self, const ifl_summary *shared)
{
    const diagnostic_list *results = self->check->results;
    size_t count = results->diagnostics.count;
    fix_add_waits(self, !self->job.options.no_dry_run &&
                            shared->shared_resolved == shared->shared_accesses);
    for (size_t i = 0; i < count; i++) {
        const diagnostic *diag = &results->diagnostics.items[i];
        while (diag && fix_is_silenced(self, diag))
            diag = diag->lesser;
        if (diag && (diag->severity != IFL_NOTE || self->job.options.pedantic))
            make_request(self, diag);
    }
}

static void survey(fix_round *self)
{
    const listing *source = self->module->source;
    const amd_builds *builds = self->module->builds;
    bool has_wait = builds->may_wait;
    for (const listing_line *line = source->lines.items;
         line < source->lines.items + source->lines.count; line++) {
        if (line->role != LINE_STATEMENT)
            continue;
        has_wait |= statement_is_counted_wait(line->code);
        self->has_barrier |= statement_starts_with(line->code, "s_barrier");
    }
    self->distances = distances_read(builds, &self->editor.memory);
    self->distances.numbered = arena_string(&self->editor.memory, self->distances.numbered);
    self->has_several_targets = builds->has_several_targets;
    self->has_unseen_code = builds->unseen.count;
    self->orders_memory |= !has_wait && self->is_first;
    self->comments = ignores_read(source, &self->editor.memory);
    self->is_surveyed = true;
}

static void note_lost_jumps(fix_round *self)
{
    const ir_function *function = self->check->function;
    for (size_t i = 0; i < function->gaps.count; i++) {
        if (function->gaps.items[i].kind != IR_GAP_JUMP)
            continue;
        const ir_insn *insn = fix_insn_at(self, function->gaps.items[i].address);
        if (!insn)
            continue;
        uint32_t target = ir_with_role(insn, IR_CONDITION)->reg;
        self->has_lost_jump = true;
        while (!self->is_start[insn - function->insns] && !ir_writer(insn, target))
            insn--;
        self->has_jump_table |= insn->op == IR_OP_ADD && ir_writer(insn, target);
    }
}

static void add_score(fix_round *self)
{
    const diagnostic_list *results = self->check->results;
    fix_score score = {.cycles = slack_cycles(self->module, self->routine, &self->job.options)};
    for (size_t i = 0; i < results->diagnostics.count; i++)
        score.faults += results->diagnostics.items[i].severity != IFL_NOTE;
    g_array_append_val(self->scores, score);
}

static void visit_graph(job *owner, const checked_routine *checked)
{
    fix_round *self = (fix_round *)owner;
    const ir_function *function = checked->check->function;
    self->module = checked->module;
    self->routine = checked->routine;
    self->check = checked->check;
    self->machine = *(const amd_machine *)checked->check->machine;
    if (!self->is_surveyed)
        survey(self);
    if (self->distances.numbered || !function->insn_count)
        return;

    self->by_address = ir_by_address(function, self->check->scratch);
    self->is_start = ARENA_ZEROED(self->check->scratch, bool, function->insn_count);
    for (const ir_block *block = function->blocks; block < function->blocks + function->block_count;
         block++)
        self->is_start[block->first] = true;
    note_lost_jumps(self);
    self->sets_sched_mode |= amd_sched_mode_write(function) != NULL;
    self->has_calls = false;
    for (uint32_t i = 0; i < function->insn_count; i++)
        self->has_calls |= ir_is_call(&function->insns[i]);

    if (self->scores)
        add_score(self);
    if (self->task == FIX_REPAIRS)
        repair(self, checked->shared);
    else if (self->task == FIX_BARRIERS)
        fix_add_barriers(self);
    else if (self->task == FIX_SPLITS)
        fix_split_waits(self);
    else if (self->task == FIX_HOISTS)
        fix_hoist(self);
    else
        fix_weaken_waits(self);
    self->routines++;
}

/* Gives the number of edits made. A wait that is weakened to nothing is removed. */
static size_t write_code(fix_round *self, const fix_request *request, const char *code,
                         bool weakens)
{
    if (weakens && !*code)
        return lines_remove(&self->editor, request->span);
    if (weakens)
        return lines_replace(&self->editor, request->span, code);
    if (request->replaced.line)
        return lines_replace(&self->editor, request->replaced, code);
    return lines_insert(&self->editor, request->span, code);
}

/* A wait is a wait state too, so hazards are left to the round after the last wait. */
static void make_edits(fix_round *self)
{
    fix_move_waits_to_calls(self);
    g_autoptr(GList) all = g_hash_table_get_values(self->requests);
    bool has_code = false, weakens = self->task >= FIX_TIGHTENS;
    for (const GList *each = all; each; each = each->next)
        has_code |= ((const fix_request *)each->data)->code != NULL;
    for (const GList *each = all; each; each = each->next) {
        const fix_request *request = each->data;
        const char *code = has_code ? request->code : request->padding;
        if (request->doubt)
            reasons_remark(self->reasons, request->span.line,
                           arena_printf(&self->editor.memory,
                                        "this wait is not weakened further, because %s",
                                        request->doubt));
        if (code && !request->is_kept && !request->unvisited)
            self->repairs += write_code(self, request, code, weakens);
    }
}

GBytes *fix_run_round(fix_round *self, const fix_file *file, GBytes *text, ifl_report **report)
{
    g_autoptr(GHashTable) requests = g_hash_table_new(NULL, NULL),
                          visited = g_hash_table_new(NULL, NULL);
    lines_open(&self->editor, text);
    self->requests = requests;
    self->visited = visited;
    self->job = (job){.needs.in_order = true,
                      .visit_checked = visit_graph,
                      .needs.skips_dry_run = self->task > FIX_BARRIERS};

    ifl_report *made = fix_check(file, &self->job, text);
    if (!made->failure_count)
        make_edits(self);
    if (self->reasons && self->distances.numbered)
        self->reasons->for_all =
            arena_printf(&self->reasons->memory,
                         "`%s` jumps by a number and not to a label, so that a new instruction "
                         "anywhere in the file could move its target",
                         self->distances.numbered);

    if (self->is_surveyed)
        ignores_free(&self->comments);
    if (report)
        *report = made;
    else
        ifl_report_free(made);
    return lines_close(&self->editor);
}

void fix_explain(const fix_file *file, fix_task task, GBytes *text)
{
    const fix_state *state = file->state;
    g_autoptr(GArray) moves = g_array_new(FALSE, FALSE, sizeof(fix_move));
    fix_round round = {.task = task,
                       .orders_memory = state->orders_memory,
                       .reasons = file->reasons,
                       .moves = moves};
    g_bytes_unref(fix_run_round(&round, file, text, NULL));
    if (round.leaves_included)
        reasons_remark(file->reasons, 0,
                       "waits in included files are not weakened, because fix does not edit those");
}
