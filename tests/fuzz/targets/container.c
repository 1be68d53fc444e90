/* Code objects with metadata and DWARF, bundles, archives, fat binaries and cubins. */
#include "../fuzz.h"

static void run(const uint8_t *bytes, size_t size)
{
    static const char *const settings[] = {"lds=1000", "vgprs=40", NULL};
    ifl_input input = {"in.co", bytes, size};
    if (!fuzz_list(&input))
        return;
    fuzz_check(&input, &(ifl_options){.threads = 1, .deep = size % 16 == 8});
    fuzz_disassemble(&input, size % 32 == 8);
    fuzz_run(&input);
    fuzz_finish(ifl_patch(&input, &fuzz_options, settings, fuzz_writer));
}

const fuzz_target fuzz_container = {"container", run, .is_text = false};
