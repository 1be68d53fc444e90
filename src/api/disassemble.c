#include "api/load.h"
#include "base/guest.h"

static void disassemble_unit(job *owner, code_unit *unit)
{
    unit->frontend->disassemble(owner, unit);
}

ifl_report *ifl_disassemble(const ifl_input *input, const ifl_options *options, ifl_writer writer)
{
    GUEST_JOB(options);
    job self = {.needs = {.keeps_literals = true, .text_suffices = true, .in_order = true},
                .visit = disassemble_unit,
                .context = &writer};
    return job_run(&self, input, 1, options);
}
