/* Makes of AMD source a code object, or the code of a Catalyst kernel. */
#include "base/error.h"
#include "isa/amdgpu/catalyst/catalyst.h"
#include "isa/amdgpu/jobs/edit.h"
#include "isa/amdgpu/source/linker.h"
#include "job/load.h"

GBytes *amd_link_unit(code_unit *unit, GError **error)
{
    const amd_input *loaded = (const amd_input *)unit;
    if (!loaded->source)
        return NULL;
    size_t size;
    const uint8_t *object = g_bytes_get_data(loaded->built.assembled.object, &size);
    return linker_run(&loaded->image, object, size, &loaded->trace, error);
}

/* The job that checks the source of a kernel's new code. */
typedef struct {
    job job; /* first, so that the job leads back here */
    const code_reader *const *readers;
    replacement *source;
    const amd_routine *replaced;
    GBytes *made;
    amd_patch counts;
} assembler;

static bool take_code(assembler *self, const amd_input *loaded, GError **error)
{
    const image *from = &loaded->image;
    if (loaded->program.mode.target.processor->isa != self->replaced->mode.target.processor->isa)
        return fail(error, "the source is for %s, and the binary for %s",
                    loaded->program.target_name, self->job.options.target);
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

static void take_and_check(job *owner, code_unit *unit)
{
    g_autoptr(GError) error = NULL;
    const amd_input *loaded = unit->frontend == &amd_frontend ? (const amd_input *)unit : NULL;
    if (!loaded || !loaded->source)
        return;
    if (!take_code((assembler *)owner, loaded, &error))
        findings_add_failure(owner->found, unit->order, unit->path, error->message);
    amd_check(owner, unit);
}

static void count_registers(job *owner, const checked_routine *checked)
{
    uint32_t *counts = ((assembler *)owner)->counts.values;
    const ir_function *function = checked->check->function;
    for (const ir_insn *insn = function->insns; insn < function->insns + function->insn_count;
         insn++) {
        /* An index can reach any register that the old code had. */
        if (insn->roles & IR_INDEXED) {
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
        job_fail_idle(owner, path, "only " AMD_ASSEMBLES " can be assembled");
}

static void assemble(assembler *self)
{
    ifl_options options = self->source->options;
    options.kernel = NULL;
    options.target = self->replaced->mode.target.processor->name;
    options.target_is_default = true; /* take_code compares the instruction sets */
    self->job = (job){.needs = {.in_order = true, .compiles_nothing = true},
                      .visit = take_and_check,
                      .visit_checked = count_registers,
                      .conclude = check_something_was_made};
    self->source->report = load_inputs(&self->job, self->readers, self->source->input, 1, &options);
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

    uint32_t system_sgprs = rsrc2 & (amd_mask_of(RSRC2_TGID_EN) | amd_mask_of(RSRC2_TG_SIZE_EN) |
                                     amd_mask_of(RSRC2_SCRATCH_EN));
    uint32_t sgprs =
        amd_extract(rsrc2, RSRC2_USER_SGPR) + (uint32_t)__builtin_popcount(system_sgprs);
    uint32_t vgprs = 1 + amd_extract(rsrc2, RSRC2_TIDIG_COMP_CNT);
    self->counts = (amd_patch){.is_given = {[PATCH_VGPRS] = true, [PATCH_SGPRS] = true},
                               .values = {[PATCH_VGPRS] = vgprs, [PATCH_SGPRS] = MAX(sgprs, 1)}};
    assemble(self);
    if (self->source->report->failure_count)
        return fail(error, "the source does not assemble");
    amd_patch_catalyst(&self->counts, kernel, file);
    cal_replace(file, &kernel->catalyst->kernel, kernel->catalyst->kernel.code,
                g_bytes_get_data(self->made, NULL), (uint32_t)g_bytes_get_size(self->made));
    return true;
}

GBytes *amd_assemble_into(job *owner, code_unit *unit, replacement *source, GError **error)
{
    assembler self = {.readers = owner->readers, .source = source};
    GBytes *file = amd_edit_kernel(owner, (const amd_input *)unit, replace_code, &self, error);
    g_bytes_unref(self.made);
    return file;
}
