/* PTX has no timing of its own, so explain times the SASS that ptxas makes of it. */
#include "base/limits.h"
#include "base/tool.h"
#include "isa/nvidia/common/architectures.h"
#include "isa/nvidia/common/formats.h"
#include "isa/nvidia/common/targets.h"
#include "isa/nvidia/ptx/jobs/input.h"
#include "job/parts.h"

/* An H100 runs older PTX as sm_90 code. */
static const char *target_for(const job *owner, const ptx_input *input)
{

    const char *asked = nvidia_asked_target(&owner->options), *own = input->module.target;
    if (asked && g_str_has_prefix(asked, "sm_"))
        return asked;
    return own && nvidia_has(text_first_number(own), NVIDIA_TIMED_AS_BUILT) ? own : "sm_90";
}

static bool load_as_sass(job *owner, const ptx_input *input, GError **error)
{
    g_autofree char *ptxas = tool_find_cuda("ptxas", error);
    if (!ptxas)
        return false;

    /* What ptxas says of a line has to fit the file, so it gets the earlier lines as empty ones. */
    g_autofree char *padding = g_strnfill(input->extent.first_line, '\n');
    g_autofree char *text = g_strconcat(padding, input->module.text, NULL);
    const char *target = target_for(owner, input);
    g_autofree char *architecture = g_strconcat("-arch=", target, NULL);
    g_autoptr(GPtrArray) command = g_ptr_array_new_with_free_func(g_free);
    compiler_add_words(command, (const char *[]){ptxas, architecture, "-lineinfo", "-w", "-o",
                                                 TOOL_OUTPUT, TOOL_INPUT, NULL});
    g_auto(tool_result) result = {0};
    if (!tool_convert(command, LIMIT_CUDA_SECONDS, text, strlen(text), &result, error))
        return false;

    bool has_source_lines = strstr(text, ".loc\t") || strstr(text, ".loc ");
    nvidia_details details = {.target = target,
                              .ptx = has_source_lines ? NULL : ptx_file_lines(input->file)};
    code_part made = {.path = input->unit.path,
                      .order = input->unit.order,
                      .bytes = (const uint8_t *)result.output,
                      .size = result.size,
                      .details = &details};
    return parts_load_code(owner, &cubin_format, &made, error);
}

void ptx_explain(job *owner, code_unit *base)
{
    const ptx_input *input = (const ptx_input *)base;
    g_autoptr(GError) error = NULL;
    bool is_wanted = false;
    for (size_t i = 0; i < input->module.functions.count; i++)
        is_wanted |= job_selects_name(owner, input->module.functions.items[i]->name);
    if (is_wanted && !load_as_sass(owner, input, &error))
        findings_add_failure(owner->found, base->order, base->path, error->message);
}
