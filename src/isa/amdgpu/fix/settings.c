/* Sets a kernel's sizes, in its descriptor and in its metadata. Expressions are left alone. */
#include "diag/causes.h"
#include "isa/amdgpu/fix/round.h"
#include "isa/amdgpu/source/statement.h"

typedef struct {
    const listing_line *first, *end;
} line_range;

static line_range descriptor_of(const fix_round *self)
{
    const listing *source = self->module->source;
    const listing_line *first = source->lines.items, *all = first + source->lines.count;
    size_t length = strlen(self->routine->name);
    while (first < all && !(statement_is(first->code, ".amdhsa_kernel") &&
                            statement_word_length(statement_rest(first->code)) == length &&
                            g_str_has_prefix(statement_rest(first->code), self->routine->name)))
        first++;
    const listing_line *end = first;
    while (end < all && !statement_is(end->code, ".end_amdhsa_kernel"))
        end++;
    return (line_range){.first = first, .end = end};
}

/* Gives where the value of a directive or of a key of the metadata starts, or NULL. */
static const char *value_of(const char *code, const char *key)
{
    const char *rest = statement_past_word(code, key);
    return rest ? rest + strspn(rest, ": \t") : NULL;
}

static bool names_symbol(const char *code, const char *symbol)
{
    const char *value = value_of(code, ".symbol");
    if (!value)
        return false;
    value += *value == '"' || *value == '\'';
    return g_str_has_prefix(value, symbol) && !statement_word_length(value + strlen(symbol));
}

/* Tells whether only a comment or the metadata's next key follows, and no operator. */
static bool ends_value(const char *rest)
{
    rest += strspn(rest, " \t");
    return !*rest || strchr(",};#", *rest) || g_str_has_prefix(rest, "//") ||
           g_str_has_prefix(rest, "/*");
}

/* An entry of the list of kernels starts with a dash that is as far left as the first. */
static line_range metadata_of(fix_round *self)
{
    const listing *source = self->module->source;
    const listing_line *all = source->lines.items + source->lines.count;
    const char *symbol = arena_printf(&self->editor.memory, "%s.kd", self->routine->name);
    line_range entry = {0};
    size_t column = SIZE_MAX;
    bool is_found = false;
    for (const listing_line *line = source->lines.items; line < all; line++) {
        const char *text = line->role == LINE_VERBATIM ? line->code : "";
        size_t indent = strspn(text, " \t");
        column = statement_past_word(text, "amdhsa.kernels") ? SIZE_MAX : column;
        if (text[indent] == '-' && text[indent + 1] != '-' && indent <= column) {
            if (is_found)
                return (line_range){.first = entry.first, .end = line};
            column = indent;
            entry.first = line;
        }
        is_found |= entry.first && names_symbol(text, symbol);
    }
    return (line_range){.first = entry.first, .end = is_found ? all : entry.first};
}

/* Gives the value that the key had, or -1 if it has none that is a plain number. */
static int64_t clamp_to(fix_round *self, line_range range, const char *key, int64_t least,
                        int64_t most, bool *is_there)
{
    for (const listing_line *line = range.first; line < range.end; line++) {
        if (!value_of(line->code, key) || line->file != self->module->source->files.items[0])
            continue;
        const char *text = lines_text(&self->editor, line->number), *start = value_of(text, key);
        if (!start)
            continue;
        char *end;
        int64_t value = g_ascii_strtoll(start, &end, 0);
        *is_there = true;
        if (end == start || !ends_value(end))
            return -1;
        if (value < least || value > most)
            self->repairs += lines_replace(
                &self->editor,
                (line_span){.line = line->number,
                            .column = (uint32_t)(start - text),
                            .length = (uint32_t)(end - start)},
                arena_printf(&self->editor.memory,
                             start[1] == 'x' ? "0x%" G_GINT64_MODIFIER "x" : "%" G_GINT64_FORMAT,
                             CLAMP(value, least, most)));
        return value;
    }
    return -1;
}

static int64_t raise_to(fix_round *self, line_range range, const char *key, int64_t least,
                        bool *is_there)
{
    return clamp_to(self, range, key, least, INT64_MAX, is_there);
}

static int64_t raise_in(fix_round *self, line_range range, const char *key, int64_t least)
{
    return raise_to(self, range, key, least, &(bool){false});
}

/* Adds the directive if it is left out. Tells whether it now lies between the two. */
static bool put_directive(fix_round *self, line_range descriptor, const char *key, int64_t least,
                          int64_t most)
{
    bool is_there = false;
    if (clamp_to(self, descriptor, key, least, most, &is_there) >= 0)
        return true;
    line_span next = fix_span_of_line(self, descriptor.first + 1);
    if (is_there || !next.length)
        return false;
    self->repairs +=
        lines_insert(&self->editor, next,
                     arena_printf(&self->editor.memory, "%s %" G_GINT64_FORMAT, key, least));
    return true;
}

/* More memory than the code needs does no harm. */
static void raise_segment(fix_round *self, line_range descriptor, amd_setting setting,
                          const char *metadata_key, uint32_t bytes)
{
    const char *directive = amd_setting_name(&self->routine->descriptor, setting);
    if (put_directive(self, descriptor, directive, bytes, INT64_MAX))
        raise_in(self, metadata_of(self), metadata_key, bytes);
}

static void set_wave_size(fix_round *self, line_range descriptor, uint32_t size)
{
    const amd_routine *kernel = self->routine;
    if (size == kernel->mode.wave_size)
        clamp_to(self, metadata_of(self), ".wavefront_size", size, size, &(bool){false});
    else
        put_directive(self, descriptor, amd_setting_name(&kernel->descriptor, AMD_SETS_WAVE32),
                      size == 32, size == 32);
}

/* In a unified register file, the AGPRs follow the VGPRs, at an offset of their own. */
static void raise_vectors(fix_round *self, line_range descriptor, uint32_t count, bool is_for_agprs)
{
    enum { OFFSET_GRANULE = 4 };
    const line_range metadata = metadata_of(self);
    int64_t wanted = (count + OFFSET_GRANULE - 1) / OFFSET_GRANULE * OFFSET_GRANULE, total = count;
    bool has_offset = false;
    int64_t offset = raise_to(self, descriptor, ".amdhsa_accum_offset", is_for_agprs ? 0 : wanted,
                              &has_offset),
            before = raise_in(self, descriptor, ".amdhsa_next_free_vgpr", 0);
    if (has_offset && is_for_agprs)
        total = offset + count;
    else if (has_offset && before > offset)
        total = MAX(wanted, offset) + before - offset;
    if (before < 0 || (has_offset && offset < 0))
        return;
    raise_in(self, descriptor, ".amdhsa_next_free_vgpr", total);
    raise_in(self, metadata, ".vgpr_count", total);
    raise_in(self, metadata, ".agpr_count", is_for_agprs ? count : 0);
}

static void raise_scalars(fix_round *self, line_range descriptor, const diagnostic *diag)
{
    static const char *const reservations[] = {".amdhsa_reserve_vcc",
                                               ".amdhsa_reserve_flat_scratch"};
    enum { MOST_RESERVED = 6 };
    line_range metadata = metadata_of(self);
    int64_t before = raise_in(self, descriptor, ".amdhsa_next_free_sgpr", diag->edit.amount),
            counted = raise_in(self, metadata, ".sgpr_count", 0);
    if (before < 0)
        return;
    /* The metadata also counts VCC and its kin. */
    int64_t reserved = CLAMP(counted - before, 0, MOST_RESERVED);
    if (diag->cause == cause_name(CAUSE_RESERVED_SGPRS) && before >= diag->edit.amount) {
        for (size_t i = 0; i < G_N_ELEMENTS(reservations); i++)
            raise_in(self, descriptor, reservations[i], 1);
    }
    raise_in(self, metadata, ".sgpr_count", diag->edit.amount + reserved);
}

void fix_settings(fix_round *self, const diagnostic *diag)
{
    const code_edit *edit = &diag->edit;
    line_range descriptor = descriptor_of(self);
    fix_decline(self, diag->at.address, diag->rule,
                "the size is not written as a plain number in a .amdhsa_kernel block of this file");
    if (descriptor.first == descriptor.end)
        return;

    switch (edit->setting) {
    case EDIT_SETS_SHARED_BYTES:
        raise_segment(self, descriptor, AMD_SETS_LDS, ".group_segment_fixed_size", edit->amount);
        break;
    case EDIT_SETS_SCRATCH_BYTES:
        raise_segment(self, descriptor, AMD_SETS_SCRATCH, ".private_segment_fixed_size",
                      edit->amount);
        break;
    case EDIT_SETS_ARGUMENT_BYTES:
        raise_in(self, descriptor, ".amdhsa_kernarg_size", edit->amount);
        break;
    case EDIT_SETS_WAVE_SIZE:
        set_wave_size(self, descriptor, edit->amount);
        break;
    case EDIT_SETS_REGISTERS:
        if (edit->file == AMD_SGPR_FILE)
            raise_scalars(self, descriptor, diag);
        else
            raise_vectors(self, descriptor, edit->amount, edit->file == AMD_AGPR_FILE);
        break;
    }
}
