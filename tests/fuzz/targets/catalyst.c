/* Catalyst binaries: their notes and metadata, read, run and patched. */
#include "../fuzz.h"

static void run(const uint8_t *bytes, size_t size)
{
    static const char *const settings[] = {"lds=1000", "vgprs=9", "workgroup=8,4,2", NULL};
    ifl_input input = {"in.co", bytes, size};
    if (!fuzz_list(&input))
        return;
    fuzz_check(&input, &fuzz_options);
    fuzz_disassemble(&input, size % 2);
    fuzz_run(&input);
    fuzz_finish(
        ifl_patch(&input, &(ifl_options){.kernel = "first", .threads = 1}, settings, fuzz_writer));
}

const fuzz_target fuzz_catalyst = {"catalyst", run, .is_text = false};
