/* Decodes a line of hexadecimal bytes at a time, and prints its size and text, or "0". */
#include "isa/amdgpu/print.h"

#include <stdio.h>
#include <stdlib.h>

int main(int count, char **words)
{
    amd_target target;
    if (count != 3 || !amd_target_parse(words[1], &target, NULL)) {
        fputs("usage: print_words TARGET WAVE_SIZE\n", stderr);
        return 2;
    }
    const amd_decoder *decoder =
        amd_decoder_for(target.processor->isa, strtoul(words[2], NULL, 10));
    g_autoptr(GString) text = g_string_new(NULL);
    for (char line[8 * AMD_MAX_WORDS + 2]; fgets(line, sizeof line, stdin);) {
        uint8_t bytes[4 * AMD_MAX_WORDS];
        size_t size = strlen(line) / 2;
        for (size_t i = 0; i < size; i++)
            bytes[i] = (uint8_t)(g_ascii_xdigit_value(line[2 * i]) * 16 +
                                 g_ascii_xdigit_value(line[2 * i + 1]));
        amd_insn insn;
        bool decoded = amd_decode(decoder, bytes, size, &insn);
        if (decoded)
            amd_print(g_string_truncate(text, 0), &insn, NULL);
        printf("%d %s\n", decoded ? insn.size : 0, decoded ? text->str : "");
    }
    return 0;
}
