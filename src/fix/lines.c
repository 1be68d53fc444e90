#include "fix/lines.h"

void lines_open(line_editor *self, GBytes *text)
{
    *self = (line_editor){0};
    self->text = g_bytes_get_data(text, &self->size);
    const char *bytes = self->text;
    *LIST_ADD(&self->memory, self->starts) =
        self->size >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    for (uint32_t at = 0; at < self->size; at++) {
        if (bytes[at] != '\n' && bytes[at] != '\r')
            continue;
        bool is_pair = bytes[at] == '\r' && at + 1 < self->size && bytes[at + 1] == '\n';
        uint32_t length = is_pair ? 2 : 1;
        if (!self->line_end)
            self->line_end = arena_slice(&self->memory, bytes + at, length);
        at += length - 1;
        *LIST_ADD(&self->memory, self->starts) = at + 1;
    }
    *LIST_ADD(&self->memory, self->starts) = (uint32_t)self->size;
    self->line_end = self->line_end ? self->line_end : "\n";
}

GBytes *lines_close(line_editor *self)
{
    GString *text = text_edits_apply(&self->made, self->size ? self->text : "", self->size, 0);
    text_edits_clear(&self->made);
    arena_free(&self->memory);
    return g_string_free_to_bytes(text);
}

const char *lines_text(line_editor *self, uint32_t line)
{
    const uint32_t *start = &self->starts.items[line - 1];
    char *text = arena_slice(&self->memory, self->text + *start, start[1] - *start);
    text[strcspn(text, "\r\n")] = '\0';
    return text;
}

static bool add(line_editor *self, text_edit wanted)
{
    if (!text_edits_admit(&self->made, wanted))
        return false;
    text_edits_add(&self->made, wanted);
    self->count++;
    return true;
}

/*
 * Gives a line end and the statement's indentation. A label before the statement turns into blanks.
 */
static const char *next_line(line_editor *self, line_span span)
{
    char *indent =
        arena_slice(&self->memory, self->text + self->starts.items[span.line - 1], span.column);
    for (char *at = indent; *at; at++)
        *at = *at == '\t' ? '\t' : ' ';
    /* A label shorter than a tab takes no room of its own. */
    size_t blanks = strspn(indent, " ");
    indent += blanks < 8 && indent[blanks] == '\t' ? blanks : 0;
    return arena_printf(&self->memory, "%s%s", self->line_end, indent);
}

/* Gives code in the statement's indentation and letter case. */
static const char *styled(line_editor *self, line_span span, const char *code, bool ends_line)
{
    const char *statement = self->text + self->starts.items[span.line - 1] + span.column;
    g_auto(GStrv) lines = g_strsplit(code, "\n", -1);
    for (char **line = lines;
         span.length > 1 && g_ascii_isupper(*statement) && !g_ascii_islower(statement[1]) && *line;
         line++)
        for (char *at = *line; *at && *at != ' '; at++)
            *at = g_ascii_toupper(*at);
    g_autofree char *joined = g_strjoinv(next_line(self, span), lines);
    return arena_printf(&self->memory, "%s%s", joined, ends_line ? next_line(self, span) : "");
}

bool lines_replace(line_editor *self, line_span span, const char *code)
{
    return add(self, (text_edit){.offset = self->starts.items[span.line - 1] + span.column,
                                 .length = span.length,
                                 .text = styled(self, span, code, false)});
}

bool lines_insert(line_editor *self, line_span before, const char *code)
{
    return add(self, (text_edit){.offset = self->starts.items[before.line - 1] + before.column,
                                 .length = 0,
                                 .text = styled(self, before, code, true)});
}

bool lines_remove(line_editor *self, line_span span)
{
    const char *text = lines_text(self, span.line), *rest = text + span.column + span.length;
    const uint32_t *start = &self->starts.items[span.line - 1];
    size_t blanks = strspn(rest, " \t");
    return add(self, strspn(text, " \t") == span.column && !rest[blanks]
                         ? (text_edit){.offset = *start, .length = start[1] - *start, .text = ""}
                         : (text_edit){.offset = *start + span.column,
                                       .length = span.length + (uint32_t)blanks,
                                       .text = ""});
}

bool lines_move(line_editor *self, uint32_t first, uint32_t last, uint32_t before)
{
    const uint32_t *starts = self->starts.items;
    text_edit taken = {
        .offset = starts[first - 1], .length = starts[last] - starts[first - 1], .text = ""};
    text_edit passed = {
        .offset = starts[before - 1], .length = starts[last] - starts[before - 1], .text = ""};
    return text_edits_admit(&self->made, passed) &&
           add(self, (text_edit){.offset = starts[before - 1],
                                 .length = 0,
                                 .text = arena_slice(&self->memory, self->text + taken.offset,
                                                     taken.length)}) &&
           add(self, taken);
}

uint32_t lines_count(const char *code)
{
    uint32_t count = 1;
    for (; *code; code++)
        count += *code == '\n';
    return count;
}
