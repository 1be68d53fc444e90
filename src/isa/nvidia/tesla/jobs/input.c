#include "isa/nvidia/tesla/jobs/input.h"

#include "base/error.h"
#include "container/text_cubin.h"
#include "job/coverage.h"

bool tesla_looks_like(const char *bytes, size_t size)
{
    return is_text_cubin(bytes, size) || tesla_looks_like_listing(bytes, size);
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

bool tesla_load_cubin(job *owner, const char *path, findings_order order, const uint8_t *bytes,
                      size_t size, GError **error)
{
    tesla_input *self = input_new(path, order);
    bytes = code_unit_hold(&self->unit, owner, bytes, size, error);
    bool is_well = bytes &&
                   cubin_read(&self->read.module, bytes, size, &self->unit.memory, error) &&
                   decode_kernels(self, error) && visit(owner, self, error);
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

void tesla_load_text(job *owner, const char *path, findings_order order, const char *bytes,
                     size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *text = text_copy(bytes, size, &error);
    tesla_input *self = input_new(path, order);
    if (text)
        read_text(owner, self, arena_string(&self->unit.memory, text_drop_clutter(text)), &error);
    if (error)
        findings_add_failure(owner->found, order, path, error->message);
    else
        findings_count(owner->found, &(ifl_summary){.files = 1});
    code_unit_unref(&self->unit);
}
