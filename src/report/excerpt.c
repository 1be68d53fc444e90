#include "report/excerpt.h"

#include "base/text.h"

enum { TAB_WIDTH = 4, WIDEST_LINE = 160, CONTEXT = 40, NUMBER_SIZE = 24 };

bool excerpt_can_join(const ifl_place *a, const ifl_place *b)
{
    return a->text && b->text && strcmp(a->file, b->file) == 0 &&
           g_strcmp0(a->symbol, b->symbol) == 0;
}

static uint64_t position_of(const ifl_place *place)
{
    return place->symbol ? place->offset : place->line;
}

static int compare_marks(const void *left, const void *right, void *unused)
{
    (void)unused;
    uint64_t a = position_of(((const excerpt_mark *)left)->place),
             b = position_of(((const excerpt_mark *)right)->place);
    return (a > b) - (a < b);
}

static size_t width_at(gunichar letter, size_t column)
{
    if (letter == '\t')
        return TAB_WIDTH - column % TAB_WIDTH;
    if (g_unichar_iszerowidth(letter))
        return 0;
    return g_unichar_iswide(letter) ? 2 : 1;
}

/* Appends some bytes of a line as they are to be shown, and returns the column after them. */
static size_t append_shown(GString *out, const char *text, size_t length, size_t column)
{
    g_autofree char *part = g_strndup(text, length);
    g_autoptr(GString) visible = g_string_new(NULL);
    text_append_visible(visible, part);
    for (const char *at = visible->str; *at; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        size_t width = width_at(letter, column);
        if (letter == '\t')
            g_string_append_printf(out, "%*s", (int)width, "");
        else
            g_string_append_unichar(out, letter);
        column += width;
    }
    return column;
}

static void begin_row(GString *out, const char *number, int width, const palette *colors)
{
    g_string_append_printf(out, "%s%*s |%s", colors->frame, width, number, colors->reset);
}

/* The part of a very long line that is shown. */
typedef struct {
    size_t start, end;
} window;

static window window_for(const ifl_place *place)
{
    size_t length = strlen(place->text);
    size_t start =
        length > WIDEST_LINE && place->column > CONTEXT ? MIN(place->column - CONTEXT, length) : 0;
    return (window){.start = start, .end = MIN(length, start + WIDEST_LINE)};
}

static void draw_mark(GString *out, const excerpt_mark *mark, window shown, int width,
                      const palette *colors)
{
    const ifl_place *place = mark->place;
    size_t start = CLAMP(place->column ? place->column - 1 : 0, shown.start, shown.end);
    size_t end = MIN(start + place->length, shown.end);
    g_autoptr(GString) unused = g_string_new(NULL);
    size_t left = append_shown(unused, place->text + shown.start, start - shown.start, 0);
    size_t right = append_shown(unused, place->text + start, end - start, left);

    begin_row(out, "", width, colors);
    g_string_append_printf(out, " %*s%s", (int)left, "", mark->color);
    for (size_t column = left; column < MAX(right, left + 1); column++)
        g_string_append_c(out, mark->underline);
    if (place->instruction) {
        g_string_append_printf(out, " %s%s%s%s", colors->reset, place->instruction, mark->color,
                               mark->label ? ":" : "");
    }
    if (mark->label) {
        g_string_append_c(out, ' ');
        text_append_visible(out, mark->label);
    }
    g_string_append_printf(out, "%s\n", colors->reset);
}

static int spell_number(char number[NUMBER_SIZE], const ifl_place *place)
{
    return g_snprintf(number, NUMBER_SIZE,
                      place->symbol ? "+0x%" G_GINT64_MODIFIER "x" : "%" G_GUINT64_FORMAT,
                      position_of(place));
}

void excerpt_draw(GString *out, excerpt_mark *marks, size_t count, const palette *colors)
{
    char number[NUMBER_SIZE];
    window shown = {0};
    g_qsort_with_data(marks, (int)count, sizeof *marks, compare_marks, NULL);
    int width = MAX(spell_number(number, marks[count - 1].place), 2);

    begin_row(out, "", width, colors);
    if (marks->place->symbol) {
        g_string_append(out, " in ");
        text_append_visible(out, marks->place->demangled);
        g_string_append_printf(out, ", for %s", marks->place->target);
    }
    g_string_append_c(out, '\n');

    for (size_t i = 0; i < count; i++) {
        const ifl_place *place = marks[i].place;
        uint64_t step = i ? position_of(place) - position_of(marks[i - 1].place) : 1;
        if (step > 1 && !place->symbol)
            g_string_append_printf(out, "%s...%s\n", colors->frame, colors->reset);
        if (step) {
            shown = window_for(place);
            spell_number(number, place);
            begin_row(out, number, width, colors);
            g_string_append_c(out, ' ');
            append_shown(out, place->text + shown.start, shown.end - shown.start, 0);
            g_string_append(out, place->text[shown.end] ? "...\n" : "\n");
        }
        if (step || g_strcmp0(marks[i].label, marks[i - 1].label) != 0 ||
            g_strcmp0(place->instruction, marks[i - 1].place->instruction) != 0)
            draw_mark(out, &marks[i], shown, width, colors);
    }
}
