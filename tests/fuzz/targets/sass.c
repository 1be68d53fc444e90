/* A SASS listing, and after a form feed a timing table: check, plain words and explain. */
#include "../fuzz.h"

static void run(const uint8_t *bytes, size_t size)
{
    g_autofree char *table = fuzz_split(bytes, &size);
    ifl_input input = {"in.sass", bytes, size};
    if (!fuzz_check(&input, &fuzz_options))
        return;
    fuzz_disassemble(&input, true);
    fuzz_explain(&input, table ? fuzz_file("table.txt", table, strlen(table)) : NULL);
}

const fuzz_target fuzz_sass = {"sass", run, .is_text = true};
