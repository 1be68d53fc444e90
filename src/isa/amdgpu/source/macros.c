/* The macros that `clang -target amdgcn-amd-amdhsa -mcpu=TARGET` defines for a .S file. */
#include "base/table.h"
#include "isa/amdgpu/source/preprocess.h"

/* "9" for gfx90a and gfx9-4-generic, and "10" for gfx1030. */
static unsigned generation_of(const amd_processor *processor)
{
    const char *digits = processor->name + strlen("gfx");
    size_t length = strchr(digits, '-') ? strcspn(digits, "-") : strlen(digits) - 2;
    g_autofree char *major = g_strndup(digits, length);
    return text_first_number(major);
}

static void add_feature(GPtrArray *command, const char *name, amd_id_setting feature)
{
    if (feature != AMD_SETTING_ANY)
        g_ptr_array_add(command, g_strdup_printf("-D__amdgcn_feature_%s__=%d", name,
                                                 feature == AMD_SETTING_ON));
}

static void add_target(GPtrArray *command, amd_target target)
{
    bool is_cu_mode = !amd_processor_has(target.processor, FEATURE_WGP_MODE);
    unsigned generation = generation_of(target.processor);
    g_autofree char *name = g_strdelimit(g_strdup(target.processor->name), "-", '_');
    g_autofree char *whole = amd_target_name(target);
    g_ptr_array_add(command, g_strdup_printf("-D__%s__=1", name));
    g_ptr_array_add(command, g_strdup_printf("-D__GFX%u__=1", generation));
    g_ptr_array_add(command, g_strdup_printf("-D__amdgcn_processor__=\"%s\"", name));
    g_ptr_array_add(command, g_strdup_printf("-D__amdgcn_target_id__=\"%s\"", whole));
    g_ptr_array_add(command, g_strdup_printf("-D__AMDGCN_CUMODE__=%d", is_cu_mode));
    if (amd_processor_has(target.processor, FEATURE_FAST_FMA))
        g_ptr_array_add(command, g_strdup("-DFP_FAST_FMAF=1"));
    add_feature(command, "xnack", target.xnack);
    add_feature(command, "sramecc", target.sramecc);
}

void macros_add_predefined(GPtrArray *command, amd_target target)
{
    g_auto(GStrv) lines = g_strsplit(embedded_text("cpp/amdgcn.txt"), "\n", -1);
    for (char **line = lines; *line; line++)
        if (**line && **line != '#')
            g_ptr_array_add(command, g_strconcat("-D", *line, NULL));
    if (target.processor)
        add_target(command, target);
}
