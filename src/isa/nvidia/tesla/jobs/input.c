#include "isa/nvidia/tesla/jobs/input.h"

#include "base/error.h"
#include "isa/nvidia/common/formats.h"
#include "isa/nvidia/common/targets.h"
#include "isa/nvidia/tesla/text_cubin.h"
#include "job/coverage.h"

static text_claim claim(const job *owner, const text_sample *sample)
{
    (void)owner;
    size_t size = strlen(sample->start);
    bool looks_like =
        is_text_cubin(sample->start, size) || tesla_looks_like_listing(sample->start, size);
    /* Only Tesla's cubins are text, and their reader names the encoding as the fault. */
    bool is_wide_cubin =
        sample->kind == NAMED_GPU_BINARY && text_is_utf16(sample->bytes, sample->size);
    return looks_like || is_wide_cubin ? CLAIM_CERTAIN : CLAIM_NONE;
}

static tesla_input *input_new(const char *path, findings_order order)
{
    static const code_unit_type type = {.frontend = &tesla_frontend, .size = sizeof(tesla_input)};
    return code_unit_new(&type, path, order, NULL);
}

static bool visit(job *owner, tesla_input *self, GError **error)
{
    if (owner->needs.form == FORM_MACHINE_CODE)
        return fail(error, "this is Tesla code, which check, dis, info and run read");
    tesla_kernel *kernels = self->read.kernels.items;
    owner->has_code |= self->read.kernels.count != 0;
    self->kernels = kernels;
    for (size_t i = 0; i < self->read.kernels.count; i++)
        if (job_selects_name(owner, kernels[i].facts.name))
            kernels[self->count++] = kernels[i];
    owner->visit(owner, &self->unit);
    return true;
}

static bool decode_kernels(tesla_input *self, GError **error)
{
    const cubin *module = &self->read.module;
    for (size_t i = 0; i < module->functions.count; i++) {
        tesla_kernel *kernel = LIST_ADD(&self->unit.memory, self->read.kernels);
        *kernel = (tesla_kernel){.facts = module->functions.items[i], .module = module};
        if (!tesla_decode_kernel(kernel, &self->unit.memory, error))
            return false;
    }
    return true;
}

static bool load_cubin(job *owner, code_part *code, GError **error)
{
    tesla_input *self = input_new(code->path, code->order);
    const uint8_t *bytes = code_unit_hold(&self->unit, owner, code->bytes, code->size, error);
    bool is_well = bytes &&
                   cubin_read(&self->read.module, bytes, code->size, &self->unit.memory, error) &&
                   decode_kernels(self, error) && visit(owner, self, error);
    if (is_well)
        coverage_note_analysed(owner, code->order);
    code_unit_unref(&self->unit);
    return is_well;
}

static void read_text(job *owner, tesla_input *self, const char *text, GError **error)
{
    arena *memory = &self->unit.memory;
    size_t size = strlen(text);
    if (!is_text_cubin(text, size)) {
        self->listing = text_split(memory, self->unit.path, text, size, error);
        if (self->listing && tesla_read_listing(&self->read, self->listing, memory, error))
            visit(owner, self, error);
        return;
    }
    if (!text_cubin_read(&self->read.module, text, size, memory, error))
        return;
    const char *target = arena_printf(memory, "sm_%u", self->read.module.target);
    if (coverage_admits(owner, self->unit.order, target, CODE_ALONE) && decode_kernels(self, error))
        visit(owner, self, error);
}

static bool load_text(job *owner, code_part *code)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *text = NULL;
    if (owner->rewrite && code->file->named)
        (void)fail(&error,
                   "this is Tesla code, which fix cannot edit; check, dis, info and run read it");
    else
        text = text_copy((const char *)code->bytes, code->size, &error);

    tesla_input *self = input_new(code->path, code->order);
    if (text)
        read_text(owner, self, arena_string(&self->unit.memory, text_drop_clutter(text)), &error);
    code_unit_unref(&self->unit);
    if (error)
        findings_add_failure(owner->found, code->order, code->path, error->message);
    return !error;
}

const code_reader tesla_code_reader = {
    .frontend = &tesla_frontend,
    .targets = &nvidia_targets,
    .endings = (const name_ending[]){{".decuda", NAMED_LISTING}, {0}},
    .claim = claim,
    .load_text = load_text,
    .parts = (const part_loader[]){{&tesla_cubin_format, load_cubin}, {0}},
};
