#include "api/load.h"

#include "job/load.h"

ifl_report *job_run_with(job *self, const frontend *const *list, const ifl_input *inputs,
                         size_t count, const ifl_options *options)
{
    g_autoptr(GPtrArray) readers = g_ptr_array_new();
    for (; *list; list++)
        g_ptr_array_add(readers, (void *)(*list)->reader);
    g_ptr_array_add(readers, NULL);
    return load_inputs(self, (const code_reader *const *)readers->pdata, inputs, count, options);
}

ifl_report *job_run(job *self, const ifl_input *inputs, size_t count, const ifl_options *options)
{
    return job_run_with(self, frontends, inputs, count, options);
}

const char *ifl_version(void)
{
    return IFL_VERSION;
}
