/* Reports and kernels as JSON. docs/output.md lists the members, which are a contract. */
#include "report/json.h"

#include "report/causes.h"
#include "report/repairs.h"
#include "report/severity.h"

#include <glib.h>

static void set_string(json_t *object, const char *key, const char *text)
{
    report_json_set(object, key, report_json_text(text));
}

static void set_number(json_t *object, const char *key, uint64_t number)
{
    report_json_set(object, key, json_integer((json_int_t)MIN(number, INT64_MAX)));
}

static void set_place(json_t *object, const ifl_place *place)
{
    set_string(object, "file", place->file);
    if (place->symbol) {
        set_string(object, "symbol", place->symbol);
        set_number(object, "offset", place->offset);
        set_string(object, "demangled", place->demangled);
        set_string(object, "target", place->target);
    } else if (place->line) {
        set_number(object, "line", place->line);
        set_number(object, "column", place->column);
    }
    set_string(object, "text", place->text);
    if (place->instruction)
        set_string(object, "instruction", place->instruction);
}

static json_t *finding_in_json(const ifl_finding *finding)
{
    json_t *object = json_object(), *notes = json_array(),
           *fix = finding->fix ? json_object() : json_null();
    set_string(object, "rule", finding->rule);
    set_string(object, "cause", cause_of(finding));
    set_string(object, "severity", severity_name(finding->severity));
    set_string(object, "message", finding->message);
    set_string(object, "kernel", finding->kernel);
    if (finding->distance)
        set_number(object, "distance", finding->distance);
    set_place(object, &finding->place);

    for (size_t i = 0; i < finding->note_count; i++) {
        json_t *note = json_object();
        set_string(note, "message", finding->notes[i].message);
        set_place(note, &finding->notes[i].place);
        report_json_append(notes, note);
    }
    if (finding->fix) {
        set_string(fix, "message", finding->fix);
        set_string(fix, "code", finding->fix_code);
    }
    report_json_set(object, "notes", notes);
    report_json_set(object, "fix", fix);
    return object;
}

static json_t *summary_in_json(const ifl_summary *summary)
{
    json_t *object = json_object();
    set_number(object, "files", summary->files);
    set_number(object, "kernels", summary->kernels);
    set_number(object, "functions", summary->functions);
    set_number(object, "instructions", summary->instructions);

    set_number(object, "errors", summary->errors);
    set_number(object, "warnings", summary->warnings);
    set_number(object, "notes", summary->notes);
    set_number(object, "unchecked", summary->unchecked);
    set_number(object, "failed", summary->failed);

    set_number(object, "statements", summary->statements);
    set_number(object, "without_memory", summary->without_memory);
    set_number(object, "untyped_statements", summary->untyped_statements);
    set_number(object, "numbered_statements", summary->numbered_statements);
    set_number(object, "unfollowed_carries", summary->unfollowed_carries);
    set_number(object, "other_targets", summary->other_targets);

    set_number(object, "shared_accesses", summary->shared_accesses);
    set_number(object, "shared_resolved", summary->shared_resolved);
    set_number(object, "shared_resolved_early", summary->shared_resolved_early);
    set_number(object, "global_judged_early", summary->global_judged_early);
    set_number(object, "shared_unreached", summary->shared_unreached);
    set_number(object, "dry_runs", summary->dry_runs);
    set_number(object, "guessed_sizes", summary->guessed_sizes);
    set_number(object, "single_waves", summary->single_waves);
    set_number(object, "without_pointers", summary->without_pointers);
    set_number(object, "shared_fragments", summary->shared_fragments);

    set_number(object, "sass_functions", summary->sass_functions);
    set_number(object, "unwritten_partly_checked", summary->unwritten_partly_checked);
    set_number(object, "arrays_partly_checked", summary->arrays_partly_checked);
    set_number(object, "global_partly_checked", summary->global_partly_checked);
    set_number(object, "barriers_partly_checked", summary->barriers_partly_checked);
    set_number(object, "flags_partly_checked", summary->flags_partly_checked);
    set_number(object, "approximations", summary->approximations);
    set_number(object, "fused_sums", summary->fused_sums);
    set_number(object, "uncompared_arguments", summary->uncompared_arguments);
    set_number(object, "tensor_copies", summary->tensor_copies);
    set_number(object, "workgroups", summary->workgroups);
    set_number(object, "executed", summary->executed);
    set_number(object, "dropped", summary->dropped);
    return object;
}

static void send_text(ifl_writer writer, const char *text)
{
    writer.write(writer.context, text, strlen(text));
}

/* Takes the value. ASCII only, so that nothing in it can act on a terminal. */
static void send(ifl_writer writer, const char *before, json_t *value)
{
    g_autofree char *text = report_json_dump(value, JSON_ENSURE_ASCII);
    send_text(writer, before);
    send_text(writer, text);
}

/* One at a time, since a large library can have very many. */
static void send_findings(ifl_writer writer, const char *opening, const ifl_finding *findings,
                          size_t count)
{
    send_text(writer, opening);
    for (size_t i = 0; i < count; i++)
        send(writer, i ? ",\n  " : "\n  ", finding_in_json(&findings[i]));
}

static void send_repairs(ifl_writer writer, const ifl_report *report)
{
    send_text(writer, "],\n \"edits\": [");
    for (size_t i = 0; i < report->edit_count; i++) {
        const ifl_edit *edit = &report->edits[i];
        json_t *object = json_object();
        set_string(object, "kind", edit_kind_name(edit->kind));
        set_string(object, "file", edit->file);
        set_number(object, "line", edit->line);
        set_number(object, "new_line", edit->new_line);
        set_string(object, "before", edit->before);
        set_string(object, "after", edit->after);
        send(writer, i ? ",\n  " : "\n  ", object);
    }
    send_text(writer, "],\n \"declined\": [");
    for (size_t i = 0; i < report->refusal_count; i++) {
        json_t *object = json_object();
        set_string(object, "rule", report->refusals[i].rule);
        set_string(object, "message", report->refusals[i].message);
        set_place(object, &report->refusals[i].place);
        send(writer, i ? ",\n  " : "\n  ", object);
    }
}

void ifl_write_json(const ifl_report *report, ifl_writer writer)
{
    send_findings(writer, "{\"findings\": [", report->findings, report->finding_count);
    send_findings(writer, "],\n \"unchecked\": [", report->unchecked, report->unchecked_count);
    send_text(writer, "],\n \"failures\": [");
    for (size_t i = 0; i < report->failure_count; i++) {
        json_t *failure = json_object();
        set_string(failure, "file", report->failures[i].file);
        set_string(failure, "message", report->failures[i].message);
        send(writer, i ? ",\n  " : "\n  ", failure);
    }
    if (report->edits)
        send_repairs(writer, report);
    send(writer, "],\n \"summary\": ", summary_in_json(&report->summary));
    send_text(writer, "}\n");
}

void ifl_write_kernel_json(const ifl_kernel *kernel, ifl_writer writer)
{
    json_t *object = json_object(), *arguments = json_array();
    set_string(object, "file", kernel->file);
    set_string(object, "name", kernel->name);
    set_string(object, "demangled", kernel->demangled);
    set_string(object, "target", kernel->target);
    set_number(object, "wave_size", kernel->wave_size);
    set_number(object, "vgprs", kernel->vgprs);
    set_number(object, "agprs", kernel->agprs);
    set_number(object, "sgprs", kernel->sgprs);
    set_number(object, "lds_bytes", kernel->lds_bytes);
    set_number(object, "scratch_bytes", kernel->scratch_bytes);
    set_number(object, "argument_bytes", kernel->argument_bytes);
    set_number(object, "max_workgroup_size", kernel->max_workgroup_size);

    for (const ifl_argument *from = kernel->arguments;
         from < kernel->arguments + kernel->argument_count; from++) {
        json_t *argument = json_object();
        set_string(argument, "name", from->name);
        set_string(argument, "type", from->type);
        set_string(argument, "kind", from->kind);
        set_string(argument, "address_space", from->address_space);
        set_number(argument, "offset", from->offset);
        set_number(argument, "size", from->size);
        report_json_append(arguments, argument);
    }
    report_json_set(object, "arguments", arguments);

    json_t *settings = json_array();
    for (size_t i = 0; i < kernel->setting_count; i++) {
        json_t *setting = json_object();
        set_string(setting, "name", kernel->settings[i].name);
        set_string(setting, "meaning", kernel->settings[i].meaning);
        set_number(setting, "key", kernel->settings[i].key);
        set_number(setting, "value", kernel->settings[i].value);
        set_number(setting, "offset", kernel->settings[i].offset);
        report_json_append(settings, setting);
    }
    report_json_set(object, "settings", settings);
    send(writer, "", object);
}
