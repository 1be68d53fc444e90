/* C++ with inline asm, and after a form feed the header in.h: check, fix and explain. */
#include "../fuzz.h"

static void run(const uint8_t *bytes, size_t size)
{
    g_autofree char *header = fuzz_split(bytes, &size);
    g_autofree char *folder =
        g_path_get_dirname(fuzz_file("in.h", header, header ? strlen(header) : 0));
    g_autofree char *path = g_build_filename(folder, size % 4 ? "in.cu" : "in.hip", NULL);
    ifl_input input = {path, bytes, size};
    /* A fix starts and ends with a check. */
    fuzz_fix(&input, &fuzz_options);
    /* Python is only searched for kernels in its strings. */
    if (size % 3 == 2)
        fuzz_check(&(ifl_input){"in.py", bytes, size}, &fuzz_options);
    if (size % 3 == 0)
        fuzz_explain(&input, NULL);
    /* The header also serves as what a compiler says of the kernels. */
    if (size % 3 == 1) {
        fuzz_tool_answer = header;
        ifl_report_free(ifl_check(&input, 1, &fuzz_options));
        fuzz_tool_answer = NULL;
    }
}

const fuzz_target fuzz_cxx = {"cxx", run, .is_text = true};
