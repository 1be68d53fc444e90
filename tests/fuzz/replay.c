/* Runs a target on files, with no libFuzzer. Usage: fuzz --target=NAME FILE... */
#include "fuzz.h"

#include <stdio.h>

int main(int count, char **words)
{
    const fuzz_target *target = fuzz_start(words[1]);
    for (int i = 2; i < count; i++) {
        g_autoptr(GMappedFile) file = g_mapped_file_new(words[i], FALSE, NULL);
        g_assert_nonnull(file);
        /* On the heap, the sanitizer knows where the input ends. */
        size_t size = g_mapped_file_get_length(file);
        g_autofree uint8_t *bytes = g_memdup2(g_mapped_file_get_contents(file), size);
        fprintf(stderr, "%s\n", words[i]);
        target->run(bytes, size);
    }
    return count <= 2;
}
