/* PTX: parser, linker, dry run, repairs, plain words and the emulator. */
#include "../fuzz.h"

static void run(const uint8_t *bytes, size_t size)
{
    ifl_input input = {"in.ptx", bytes, size};
    fuzz_run(&input);
    if (size % 4 == 0)
        fuzz_check(&input, &(ifl_options){.threads = 1, .block = {size % 8 ? 0 : 64}});
    else if (size % 4 == 1)
        fuzz_disassemble(&input, true);
    else if (size % 16 == 2)
        fuzz_fix(&input, &(ifl_options){.threads = 1, .block = {64}});
}

const fuzz_target fuzz_ptx = {"ptx", run, .is_text = true};
