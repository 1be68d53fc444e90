/* AMD code of any generation in the emulator: a run, and the dry run. */
#include "../fuzz.h"

static void run(const uint8_t *bytes, size_t size)
{
    g_autoptr(GBytes) object = fuzz_code_object(bytes, size);
    ifl_input input = {"in.co", g_bytes_get_data(object, NULL), g_bytes_get_size(object)};
    fuzz_run(&input);
    if (size / 4 % 3 == 0)
        fuzz_check(&input, &(ifl_options){.threads = 1, .block = {96}});
}

const fuzz_target fuzz_amd_run = {"amd_run", run, .is_text = false};
