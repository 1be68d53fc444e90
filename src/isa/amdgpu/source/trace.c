#include "isa/amdgpu/source/trace.h"

#include "isa/amdgpu/source/assembler.h"

typedef struct {
    uint32_t macro; /* as in listing_line */
    const trace_origin *call;
} expansion;

trace trace_read(const listing *source, const image *object, arena *memory)
{
    trace self = {.rows = lines_read(object, memory)};
    LIST(expansion) open = {0};
    const trace_origin *last = NULL;
    self.origins = ARENA_ZEROED(memory, const trace_origin *, self.rows.count);
    for (size_t i = 0; i < self.rows.count; i++) {
        const line_row *row = &self.rows.items[i];
        if (!row->line || row->line > source->lines.count)
            continue;
        const listing_line *line = &source->lines.items[row->line - 1];
        if (row->column == MARK_ENTER_MACRO) {
            *LIST_ADD(memory, open) = (expansion){.macro = row->line, .call = last};
            continue;
        }

        /* A macro that changes section leaves some of its marks in the other one. */
        while (open.count && open.items[open.count - 1].macro != line->macro)
            open.count--;
        if (row->column == MARK_LEAVE_MACRO) {
            open.count -= open.count > 0;
            continue;
        }
        trace_origin origin = {.line = line,
                               .call = open.count ? open.items[open.count - 1].call : NULL};
        last = self.origins[i] = arena_copy(memory, &origin, sizeof origin);
    }
    return self;
}

const trace_origin *trace_at(const trace *self, uint32_t address)
{
    ptrdiff_t row = lines_find(&self->rows, address);
    return row < 0 ? NULL : self->origins[row];
}

size_t trace_call_notes(const listing *source, const trace_origin *origin, ifl_note *notes,
                        size_t room, arena *memory)
{
    size_t count = 0;
    for (; origin->call && origin->line->macro && count < room; origin = origin->call) {
        const char *name =
            listing_macro_name(&source->lines.items[origin->line->macro - 1], memory);
        notes[count++] =
            (ifl_note){.place = listing_place(origin->call->line, memory),
                       .message = arena_printf(memory, "in this call of the macro %s", name),
                       .label = "in this macro call"};
    }
    return count;
}
