/*
 * A line in an arm is unsettled. So is the body of a macro that an unsettled line calls, and of a
 * repetition whose count varies. What an unsettled line defines varies, as does what -D defines,
 * and a line that names such a thing is unsettled in turn. A label that an unsettled line names may
 * be jumped to. Each line and each name is taken up once, so the work is linear.
 */
#include "isa/amdgpu/builds/outline.h"
#include "isa/amdgpu/source/statement.h"

typedef struct {
    outline *outline;
    arena *memory;
    GHashTable *users;           /* by name: the lines that name it */
    GHashTable *varying, *named; /* sets of names; the second by unsettled lines */
    LIST(uint32_t) open;         /* lines whose names are still to be followed */
    bool only_follows_calls;     /* the lines that are reached have more uses, but are settled */
    bool has_jump, has_pasted_jump;
} spread;

/* As in label_\n or label_ ## n, whose names cannot be read from the line. A register is none. */
static bool pastes_names(const char *code)
{
    for (const char *at = code; (at = strchr(at, '\\')); at++)
        if (at[1] == '(' || (at - code > 1 && statement_word_length(at - 2) > 2))
            return true;
    return strstr(code, "##");
}

static void reach(spread *self, uint32_t index)
{
    outline_line *line = &self->outline->lines.items[index];
    if (line->has_more_uses)
        return;
    line->has_more_uses = true;
    line->is_unsettled = !self->only_follows_calls;
    *LIST_ADD(self->memory, self->open) = index;
}

static void reach_body(spread *self, uint32_t head)
{
    for (uint32_t i = head + 1; i <= self->outline->lines.items[head].end; i++)
        reach(self, i);
}

static void vary_repetition(spread *self, uint32_t head)
{
    outline_line *lines = self->outline->lines.items;
    lines[head].follows_seam = true;
    lines[MAX(lines[head].end, head)].follows_seam = true;
    reach_body(self, head);
}

static void vary_line(spread *self, uint32_t index)
{
    outline_line *line = &self->outline->lines.items[index];
    if (line->varies)
        return;
    line->varies = true;
    reach(self, index);
    if (line->kind == OUTLINE_REPETITION)
        vary_repetition(self, index);
}

static void vary_name(spread *self, const char *name)
{
    if (!g_hash_table_add(self->varying, (char *)name))
        return;
    /* What a macro defines under a name that it is given may be any symbol. */
    bool is_any = strchr(name, '\\');
    if (is_any && g_hash_table_add(self->varying, ""))
        for (uint32_t i = 0; i < self->outline->lines.count; i++)
            vary_line(self, i);

    const GArray *users = g_hash_table_lookup(self->users, name);
    for (guint i = 0; users && i < users->len; i++) {
        uint32_t index = g_array_index(users, uint32_t, i);
        outline_line *line = &self->outline->lines.items[index];
        vary_line(self, index);
        /* A macro that varies may make any code. */
        if (line->kind == OUTLINE_CODE && statement_is(line->code, name))
            line[0].follows_seam = line[1].follows_seam = true;
    }
    /* The empty name stands for those that are pasted together. */
    users = g_hash_table_size(self->varying) == 1 ? g_hash_table_lookup(self->users, "") : NULL;
    for (guint i = 0; users && i < users->len; i++)
        vary_line(self, g_array_index(users, uint32_t, i));
}

/* Marks the names of a line, and through their definitions the names that those stand for. */
static void follow_names(spread *self, const char *code)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    g_ptr_array_add(texts, (char *)code);
    while (texts->len) {
        const char *at = statement_start(g_ptr_array_steal_index_fast(texts, texts->len - 1));
        for (const char *name; (name = outline_next_name(&at, self->memory));) {
            const GArray *definitions = g_hash_table_add(self->named, (char *)name)
                                            ? g_hash_table_lookup(self->outline->definitions, name)
                                            : NULL;
            for (guint i = 0; definitions && i < definitions->len; i++) {
                uint32_t index = g_array_index(definitions, uint32_t, i);
                if (self->outline->lines.items[index].kind == OUTLINE_MACRO)
                    reach_body(self, index);
                else
                    g_ptr_array_add(texts, (char *)self->outline->lines.items[index].code);
            }
        }
    }
}

static void follow_open_lines(spread *self)
{
    while (self->open.count) {
        uint32_t index = self->open.items[--self->open.count];
        const outline_line *line = &self->outline->lines.items[index];
        follow_names(self, line->code);
        if (self->only_follows_calls)
            continue;
        if (line->name)
            vary_name(self, line->name);
        if (line->kind == OUTLINE_REPETITION && strchr(line->code, '\\'))
            vary_repetition(self, index);
        bool jumps = strcasestr(line->code, "branch") || strcasestr(line->code, "s_call");
        self->has_jump |= jumps;
        self->has_pasted_jump |= jumps && pastes_names(line->code);
    }
}

static void index_users(spread *self)
{
    for (uint32_t i = 0; i < self->outline->lines.count; i++) {
        const outline_line *line = &self->outline->lines.items[i];
        const char *at = statement_start(line->code);
        if (line->kind == OUTLINE_NO_CODE)
            continue;
        for (const char *name; (name = outline_next_name(&at, self->memory));)
            outline_table_add(self->users, name, i);
        if (pastes_names(statement_start(line->code)))
            outline_table_add(self->users, "", i);
    }
}

static bool may_be_jumped_to(const spread *self, const char *code)
{
    const char *start = statement_start(code);
    for (const char *at = code + strspn(code, " \t"); at < start; at += strspn(at, ": \t")) {
        size_t length = MAX(statement_word_length(at), 1);
        const char *label = arena_slice(self->memory, at, length);
        if (self->has_pasted_jump || g_hash_table_contains(self->named, label) ||
            (self->has_jump && strchr(label, '\\')))
            return true;
        at += length;
    }
    return false;
}

/* A seam at the end of a repetition's body also lies before the start of its next round. */
static void add_remaining_seams(spread *self)
{
    outline *text = self->outline;
    outline_line *lines = text->lines.items;
    uint32_t next_seam = UINT32_MAX;
    for (uint32_t i = (uint32_t)text->lines.count; i-- > 0;) {
        lines[i].follows_seam |= may_be_jumped_to(self, lines[i].code) ||
                                 (lines[i].kind == OUTLINE_REPETITION && next_seam <= lines[i].end);
        next_seam = lines[i].follows_seam ? i : next_seam;
        text->has_outer_seam |= lines[i].follows_seam && !lines[i].macro;
    }
}

/* Includes are not traced to their files, so one in an arm or a macro unsettles all of them. */
static void reach_arms(spread *self)
{
    const outline *text = self->outline;
    bool includes_in_arm = false;
    for (uint32_t i = 0; i < text->lines.count; i++)
        includes_in_arm |= text->lines.items[i].kind == OUTLINE_INCLUDE &&
                           (text->lines.items[i].is_in_arm || text->lines.items[i].macro);
    for (uint32_t i = 0; i < text->lines.count; i++)
        if (text->lines.items[i].is_in_arm || (includes_in_arm && i >= text->first_included))
            reach(self, i);
}

void outline_spread(outline *self, const char *const *defines, const bool *is_assembled,
                    arena *memory)
{
    g_autoptr(GHashTable) users = outline_table_new(),
                          varying = g_hash_table_new(g_str_hash, g_str_equal),
                          named = g_hash_table_new(g_str_hash, g_str_equal);
    spread state = {
        .outline = self, .memory = memory, .users = users, .varying = varying, .named = named};
    reach_arms(&state);
    if (state.open.count || (defines && *defines))
        index_users(&state);
    for (; defines && *defines; defines++)
        vary_name(&state, arena_slice(memory, *defines, strcspn(*defines, "=(")));
    follow_open_lines(&state);
    add_remaining_seams(&state);

    /* Another file may include this one, and call the macros that nothing here calls. */
    state.only_follows_calls = true;
    for (uint32_t i = 0; i < self->lines.count; i++)
        if (self->lines.items[i].kind == OUTLINE_MACRO && !is_assembled[i])
            reach_body(&state, i);
    follow_open_lines(&state);
}
