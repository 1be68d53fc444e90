/* AMD code of any generation: decoder, printer, lowering, static checks and timing. */
#include "../fuzz.h"

static void run(const uint8_t *bytes, size_t size)
{
    g_autoptr(GBytes) object = fuzz_code_object(bytes, size);
    ifl_input input = {"in.co", g_bytes_get_data(object, NULL), g_bytes_get_size(object)};
    if (!fuzz_check(&input, &fuzz_options))
        return;
    fuzz_disassemble(&input, size / 4 % 2);
    if (size / 4 % 5 == 0)
        fuzz_explain(&input, NULL);
}

const fuzz_target fuzz_amd_code = {"amd_code", run, .is_text = false};
