#include "isa/amdgpu/source/newer.h"

#include "isa/amdgpu/source/statement.h"

#include <stdlib.h>

/* Where the second operation of a dual-issue pair has its two sources, in the second word. */
static const unsigned second_source_bits[] = {0, 9};

/*
 * On gfx12 both operations may read one VGPR in the same place, which LLVM 22 takes for a bank
 * conflict. So the second is assembled with that register's neighbour, and the bit is flipped back.
 */
static void adapt_pair(listing_line *line, arena *memory)
{
    for (unsigned source = 0; source < G_N_ELEMENTS(second_source_bits); source++) {
        const char *code = line->code, *second = strstr(code, "::");
        if (!second || (source == 1 && strstr(code, "fmamk")))
            return;
        statement_span a =
            statement_operand(arena_slice(memory, code, (size_t)(second - code)), source + 1);
        statement_span b = statement_operand(second + 2, source + 1);
        const char *name = second + 2 + b.start;
        char *end;
        if (!b.length || a.length != b.length || *name != 'v' ||
            memcmp(code + a.start, name, b.length) != 0)
            continue;
        unsigned long number = strtoul(name + 1, &end, 10);
        if (end == name + b.length) {
            line->code =
                arena_printf(memory, "%.*sv%lu%s", (int)(name - code), code, number ^ 1, end);
            line->flipped_bits |= 1U << second_source_bits[source];
        }
    }
}

void newer_adapt(listing *source, amd_target target)
{
    for (listing_line *line = source->lines.items; line < source->lines.items + source->lines.count;
         line++) {
        /* How much code to prefetch matters to no check, and is an expression that LLVM 22 lacks.
         */
        if (line->role == LINE_DIRECTIVE && strstr(line->code, "instprefsize("))
            line->code = "";
        else if (line->role == LINE_STATEMENT &&
                 amd_processor_has(target.processor, FEATURE_DUAL_ISSUE_SHARES_SOURCES))
            adapt_pair(line, &source->memory);
    }
}

void newer_restore(const trace *origins, image *object)
{
    for (size_t i = 0; i < origins->rows.count; i++) {
        uint32_t offset = origins->rows.items[i].address - object->code.address;
        uint32_t bits = origins->origins[i] ? origins->origins[i]->line->flipped_bits : 0;
        /* The code of an object that we assembled is the image's own copy. */
        for (unsigned byte = 0; bits && byte < 2 && range_fits(offset, 8, object->code.size);
             byte++)
            ((uint8_t *)object->code.bytes)[offset + 4 + byte] ^= (uint8_t)(bits >> 8 * byte);
    }
}
