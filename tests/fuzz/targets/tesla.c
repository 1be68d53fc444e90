/* Tesla's text cubins and listings: readers, decoder, printer, checks and the emulator. */
#include "../fuzz.h"

static void run(const uint8_t *bytes, size_t size)
{
    ifl_input input = {"in.cubin", bytes, size};
    if (!fuzz_list(&input))
        return;
    fuzz_disassemble(&input, size % 2);
    fuzz_run(&input);
    if (size % 3 == 0)
        fuzz_check(&input, &fuzz_options);
}

const fuzz_target fuzz_tesla = {"tesla", run, .is_text = true};
