/* Preprocessed C++, and after a form feed the demangled name of a kernel. */
#include "cxx/launches.h"
#include "../fuzz.h"
#include "cxx/interface.h"

static void read_interface(const uint8_t *bytes, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)bytes : "", size);
    arena memory = {0};
    cxx_interface found = cxx_read_interface(text, &memory);
    for (size_t i = 0; i < found.count; i++)
        for (size_t n = 0; n < found.items[i].parameters.count; n++) {
            const char *name = found.items[i].parameters.items[n].name;
            g_assert_true(!name || strstr(text, name));
        }
    arena_free(&memory);
}

static void run(const uint8_t *bytes, size_t size)
{
    g_autofree char *given = fuzz_split(bytes, &size);
    const char *names[] = {given ? given : "k", "void k<1>(int*)"};
    cxx_launch_finder finder;
    cxx_launch_finder_init(&finder, g_strndup(size ? (const char *)bytes : "", size), names,
                           G_N_ELEMENTS(names));
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        cxx_launches found = cxx_launches_of(&finder, names[i]);
        for (size_t n = 0; n < found.known.count; n++)
            g_assert_cmpint(found.known.items[n].block.axes[0].value, >, 0);
    }
    cxx_launch_finder_free(&finder);
    read_interface(bytes, size);
}

const fuzz_target fuzz_launches = {"launches", run, .is_text = true};
