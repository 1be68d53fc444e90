/* Which line, through which macro calls, made each piece of code. */
#pragma once

#include "container/lines.h"
#include "isa/amdgpu/source/listing.h"

typedef struct trace_origin trace_origin;

struct trace_origin {
    const listing_line *line;
    const trace_origin *call; /* of the macro that the line is in, or NULL */
};

/* Read from the marks that the assembler was given. */
typedef struct {
    line_table rows;
    const trace_origin **origins; /* of each row, or NULL */
} trace;

trace trace_read(const listing *source, const image *object, arena *memory);

/* Returns NULL for code that no mark covers. */
const trace_origin *trace_at(const trace *self, uint32_t address);

/* A note for each macro call that leads to origin, innermost first. Returns how many. */
size_t trace_call_notes(const listing *source, const trace_origin *origin, ifl_note *notes,
                        size_t room, arena *memory);
