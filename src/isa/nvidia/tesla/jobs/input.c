#include "isa/nvidia/tesla/jobs/input.h"

#include "base/error.h"
#include "container/text_cubin.h"
#include "job/coverage.h"

bool tesla_looks_like(const char *bytes, size_t size)
{
    return is_text_cubin(bytes, size) || tesla_looks_like_listing(bytes, size);
}

static bool visit(job *owner, tesla_input input, tesla_kernel *kernels, size_t count,
                  GError **error)
{
    if (!owner->visit_tesla)
        return fail(error, "this is Tesla code, which check, dis, info and run read");
    owner->has_code |= count != 0;
    input.kernels = kernels;
    for (size_t i = 0; i < count; i++)
        if (job_selects_name(owner, kernels[i].facts.name))
            kernels[input.count++] = kernels[i];
    owner->visit_tesla(owner, &input);
    return true;
}

bool tesla_load_cubin(job *owner, const char *path, findings_order order, const cubin *loaded,
                      GError **error)
{
    arena memory = {0};
    size_t count = loaded->functions.count;
    tesla_kernel *kernels = ARENA_ARRAY(&memory, tesla_kernel, count + 1);
    bool is_well = true;
    for (size_t i = 0; is_well && i < count; i++) {
        kernels[i] = (tesla_kernel){loaded->functions.items[i], loaded};
        is_well = tesla_decode_kernel(&kernels[i], &memory, error);
    }
    is_well = is_well &&
              visit(owner, (tesla_input){path, order, .memory = &memory}, kernels, count, error);
    arena_free(&memory);
    return is_well;
}

void tesla_load_text(job *owner, const char *path, findings_order order, const char *bytes,
                     size_t size)
{
    g_autoptr(GError) error = NULL;
    arena memory = {0};
    tesla_listing read;
    g_autofree char *text = text_copy(bytes, size, &error);
    size = text ? strlen(text_drop_clutter(text)) : 0;
    if (is_text_cubin(text, size)) {
        if (text_cubin_read(&read.module, text, size, &memory, &error) &&
            coverage_admits(owner, order, arena_printf(&memory, "sm_%u", read.module.target),
                            CODE_ALONE))
            tesla_load_cubin(owner, path, order, &read.module, &error);
    } else if (text) {
        const text_file *file = text_split(&memory, path, text, size, &error);
        if (file && tesla_read_listing(&read, file, &memory, &error))
            visit(owner, (tesla_input){path, order, file, .memory = &memory}, read.kernels.items,
                  read.kernels.count, &error);
    }
    if (error)
        findings_add_failure(owner->found, order, path, error->message);
    else
        findings_count(owner->found, &(ifl_summary){.files = 1});
    arena_free(&memory);
}
