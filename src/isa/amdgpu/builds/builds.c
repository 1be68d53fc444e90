#include "isa/amdgpu/builds/builds.h"

#include "isa/amdgpu/builds/outline.h"
#include "isa/amdgpu/source/statement.h"

static bool is_in_listing(const listing *source, const line_row *row)
{
    return row->line && row->line <= source->lines.count;
}

/* An included file that is all arms may leave no line in the listing, so its #include stands in. */
static void add_seams_of_includes(outline *text)
{
    bool has_seam = false;
    for (size_t i = text->first_included; i < text->lines.count; i++)
        has_seam |= text->lines.items[i].follows_seam && !text->lines.items[i].macro;
    for (size_t i = 0; has_seam && i < text->lines.count; i++)
        if (text->lines.items[i].kind == OUTLINE_INCLUDE)
            text->lines.items[i].follows_seam = true;
}

/* Where the listing has got to, outside every macro or in the body of one. */
typedef struct {
    const text_file *file; /* of the last line that was assembled */
    bool has_seam;         /* since that line */
} position;

/* Hands each seam on to the next line that was assembled. Gives a flag for each of the listing. */
static bool *place_seams(const amd_builds *self, const outline *text, arena *memory)
{
    const listing *source = self->source;
    bool *follows_seam = ARENA_ZEROED(memory, bool, source->lines.count);
    position *by_macro = ARENA_ZEROED(memory, position, source->lines.count + 1);
    g_autoptr(GHashTable) last_index = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < source->lines.count; i++) {
        const listing_line *line = &source->lines.items[i];
        position *at = &by_macro[line->macro];
        uint32_t index = outline_index(text, line),
                 from = GPOINTER_TO_UINT(g_hash_table_lookup(last_index, line->file));

        /* The preprocessor leaves lines out, and a file may be included again. */
        if (!from || from > index + 1)
            from = outline_index(text, &(listing_line){.file = line->file, .number = 1});
        for (from = MIN(from, index); from <= index; from++)
            at->has_seam |= text->lines.items[from].follows_seam;
        g_hash_table_insert(last_index, (void *)line->file, GUINT_TO_POINTER(index + 1));

        if (!self->lines[i].expansions || line->role == LINE_MACRO)
            continue;
        follows_seam[i] =
            at->has_seam || (at->file && at->file != line->file && text->has_outer_seam);
        *at = (position){.file = line->file};
    }
    return follows_seam;
}

#define HAS_PART(name, ...) has_part(name, (const char *const[]){__VA_ARGS__, NULL})

static bool has_part(const char *name, const char *const *parts)
{
    while (*parts && !strstr(name, *parts))
        parts++;
    return *parts;
}

static bool may_name_m0(const char *name)
{
    return statement_is(name, "m0 lds gds") || g_str_has_suffix(name, "_lds") ||
           g_str_has_suffix(name, "_gds") ||
           HAS_PART(name, "movrel", "gpr_idx", "sendmsg", "interp", "addtid", "_lds_");
}

/*
 * Code that was not assembled cannot be decoded, and a macro may put a mnemonic together from
 * pieces. So any name in it that has a part of a mnemonic counts as that instruction.
 */
static void note_unseen(amd_builds *self, const char *code)
{
    g_autofree char *lower = g_ascii_strdown(code, -1);
    g_strcanon(lower, G_CSET_a_2_z G_CSET_DIGITS "_", ' ');
    g_auto(GStrv) names = g_strsplit(lower, " ", -1);
    for (char **name = names; *name; name++) {
        self->may_set_modes |= HAS_PART(*name, "gpr_idx_on", "setvskip", "s_setreg");
        self->may_have_long_hazards |=
            HAS_PART(*name, "mfma", "wmma", "_direct_load", "_param_load");
        self->may_wait |= HAS_PART(*name, "s_wait") && !HAS_PART(*name, "_depctr", "s_wait_alu");
        self->may_use_m0 |= may_name_m0(*name);
        self->may_jump |= HAS_PART(*name, "branch", "s_setpc");
    }
}

amd_builds builds_read(const listing *source, const trace *assembled, arena *memory)
{
    const line_table *rows = &assembled->rows;
    outline text = outline_read(source, memory);
    amd_builds self = {.source = source,
                       .lines = ARENA_ZEROED(memory, builds_line, source->lines.count),
                       .assigned = g_hash_table_ref(text.definitions),
                       .has_several_targets = text.has_several_targets};
    bool *is_assembled = ARENA_ZEROED(memory, bool, text.lines.count);
    for (size_t i = 0; i < rows->count; i++) {
        if (!is_in_listing(source, &rows->items[i]))
            continue;
        self.lines[rows->items[i].line - 1].expansions++;
        is_assembled[outline_index(&text, &source->lines.items[rows->items[i].line - 1])] = true;
    }
    outline_spread(&text, source->options->defines, is_assembled, memory);
    add_seams_of_includes(&text);

    for (size_t i = 0; i < source->lines.count; i++) {
        const outline_line *line = &text.lines.items[outline_index(&text, &source->lines.items[i])];
        self.lines[i].is_in_arm = line->is_in_arm;
        self.lines[i].varies = line->varies;
        self.lines[i].has_more_uses = line->has_more_uses && line->macro;
    }
    for (size_t i = 0; i < text.lines.count; i++) {
        const outline_line *line = &text.lines.items[i];
        if (line->is_unsettled && !is_assembled[i] &&
            (line->kind == OUTLINE_CODE || line->kind == OUTLINE_DEFINITION))
            *LIST_ADD(memory, self.unseen) = line->code;
    }
    for (size_t i = 0; i < self.unseen.count; i++)
        note_unseen(&self, self.unseen.items[i]);
    const bool *follows_seam = place_seams(&self, &text, memory);
    for (size_t i = 0; i < rows->count; i++)
        if (is_in_listing(source, &rows->items[i]) && follows_seam[rows->items[i].line - 1])
            *LIST_ADD(memory, self.seams) = rows->items[i].address;
    outline_free(&text);
    return self;
}

void builds_free(amd_builds *self)
{
    g_clear_pointer(&self->assigned, g_hash_table_unref);
}

static int compare_addresses(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

bool builds_has_seam(const amd_builds *self, uint32_t address)
{
    return self->seams.count && bsearch(&address, self->seams.items, self->seams.count,
                                        sizeof address, compare_addresses);
}

bool builds_vary_at(const amd_builds *self, const trace_origin *origin)
{
    while (origin && !builds_line_of(self, origin->line)->varies)
        origin = origin->call;
    return origin;
}
