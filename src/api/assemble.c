/* Checks AMD source, and makes of it a code object or the code of a Catalyst kernel. */
#include "api/check.h"
#include "api/patch.h"
#include "base/error.h"
#include "isa/amdgpu/catalyst/catalyst.h"
#include "isa/amdgpu/jobs/input.h"
#include "isa/amdgpu/source/linker.h"
#include "isa/frontend.h"

typedef struct {
    job job; /* first, so that the job leads back here */
    const ifl_input *input;
    const amd_routine *replaced; /* or NULL */
    ifl_options options;
    ifl_report *report;
    GBytes *made;
    amd_patch counts;
} assembler;

static bool take_code(assembler *self, const amd_input *loaded, GError **error)
{
    const image *from = &loaded->image;
    if (loaded->program.mode.target.processor->isa != self->replaced->mode.target.processor->isa)
        return fail(error, "the source is for %s, and the binary for %s",
                    loaded->program.target_name, self->options.target);
    if (from->code_sections.count != 1 || from->code.size % 4 || !loaded->program.routines.count ||
        loaded->program.routines.items->address != from->code.address ||
        loaded->program.routines.items->descriptor.is_old)
        return fail(error, "--into takes one section of whole words, which starts with the "
                           "kernel's first instruction");
    for (size_t i = 0; i < from->references.count; i++)
        if (from->references.items[i].address - from->code.address < from->code.size &&
            from->references.items[i].target - from->code.address >= from->code.size)
            return fail(
                error,
                "--into replaces only code, and this code refers to something outside itself");
    self->made = g_bytes_new(from->code.bytes, from->code.size);
    return true;
}

static void take_object(job *owner, const amd_input *loaded)
{
    assembler *self = (assembler *)owner;
    g_autoptr(GError) error = NULL;
    GBytes *object = loaded->built.assembled.object;
    if (self->replaced)
        take_code(self, loaded, &error);
    else
        self->made = linker_run(&loaded->image, g_bytes_get_data(object, NULL),
                                g_bytes_get_size(object), &loaded->trace, &error);
    if (error)
        findings_add_failure(owner->found, loaded->unit.order, loaded->unit.path, error->message);
}

static void take_and_check(job *owner, code_unit *unit)
{
    if (unit->frontend == &amd_frontend && ((amd_input *)unit)->source)
        take_object(owner, (amd_input *)unit);
    unit->frontend->check(owner, unit);
}

static void count_registers(job *owner, const checked_routine *checked)
{
    uint32_t *counts = ((assembler *)owner)->counts.values;
    const ir_function *function = checked->check->function;
    for (const ir_insn *insn = function->insns; insn < function->insns + function->insn_count;
         insn++) {
        /* An index can reach any register that the old code had. */
        if (insn->roles & IR_INDEXED && ((assembler *)owner)->replaced) {
            const cal_kernel *old = &((assembler *)owner)->replaced->catalyst->kernel;
            counts[PATCH_VGPRS] = MAX(counts[PATCH_VGPRS], cal_get(old, CAL_VGPRS));
            counts[PATCH_SGPRS] = MAX(counts[PATCH_SGPRS], cal_get(old, CAL_SGPRS));
        }
        IR_EACH_OPERAND (operand, insn) {
            uint32_t end = (uint32_t)operand->reg + operand->count;
            if (operand->roles & IR_UNBOUNDED)
                continue;
            if (operand->access && operand->reg >= AMD_V0)
                counts[PATCH_VGPRS] = MAX(counts[PATCH_VGPRS], end - AMD_V0);
            else if (operand->access && operand->reg < AMD_FLAT_SCRATCH)
                counts[PATCH_SGPRS] = MAX(counts[PATCH_SGPRS], end);
        }
    }
}

static void check_something_was_made(job *owner, const char *path)
{
    if (!((assembler *)owner)->made)
        job_fail_idle(owner, path, "only AMD assembly source can be assembled");
}

static void assemble(assembler *self)
{
    self->job = (job){.needs.in_order = true,
                      .needs.compiles_nothing = true,
                      .visit = take_and_check,
                      .visit_checked = count_registers,
                      .conclude = check_something_was_made};
    self->report = check_run(&self->job, self->input, 1, &self->options);
}

/* The registers that the hardware fills count too, whether or not the code reads them. */
static bool replace_code(void *context, const amd_routine *kernel, GByteArray *file, GError **error)
{
    assembler *self = context;
    uint32_t rsrc2 = kernel->descriptor.rsrc2;
    if (!kernel->catalyst)
        return fail(
            error,
            "--into takes a Catalyst binary; for a code object, edit what `inflight dis` prints");
    self->replaced = kernel;
    self->options.target = kernel->mode.target.processor->name;
    self->options.target_is_default = true; /* take_code compares the instruction sets */
    self->counts = (amd_patch){
        .is_given = {[PATCH_VGPRS] = true, [PATCH_SGPRS] = true},
        .values = {[PATCH_VGPRS] = 1 + bit_field(rsrc2, 11, 2),
                   [PATCH_SGPRS] = MAX(
                       bit_field(rsrc2, 1, 5) + (uint32_t)__builtin_popcount(rsrc2 & 0x781), 1)}};
    assemble(self);
    if (self->report->failure_count)
        return fail(error, "the source does not assemble");
    amd_patch_catalyst(&self->counts, kernel, file);
    cal_replace(file, &kernel->catalyst->kernel, kernel->catalyst->kernel.code,
                g_bytes_get_data(self->made, NULL), (uint32_t)g_bytes_get_size(self->made));
    return true;
}

/* Only in the binary has the code its sizes and arguments, so that is what gets checked. */
static ifl_report *assemble_into(assembler *self, const ifl_input *into, const ifl_options *options,
                                 ifl_writer writer)
{
    g_autoptr(GByteArray) file = NULL;
    ifl_report *edited = patch_kernel(into, options, replace_code, self, &file);
    bool blames_source = self->report && self->report->failure_count;
    ifl_report_free(blames_source ? edited : self->report);
    if (!file)
        return blames_source ? self->report : edited;
    ifl_report_free(edited);
    writer.write(writer.context, (const char *)file->data, file->len);
    return ifl_check(&(ifl_input){into->path, file->data, file->len}, 1, options);
}

ifl_report *ifl_assemble(const ifl_input *input, const ifl_input *into, const ifl_options *options,
                         ifl_writer writer)
{
    assembler self = {.input = input, .options = options ? *options : (ifl_options){0}};
    ifl_report *report;
    if (into) {
        self.options.kernel = NULL;
        report = assemble_into(&self, into, options, writer);
    } else {
        assemble(&self);
        report = self.report;
        if (!report->failure_count)
            writer.write(writer.context, g_bytes_get_data(self.made, NULL),
                         g_bytes_get_size(self.made));
    }
    g_bytes_unref(self.made);
    return report;
}
