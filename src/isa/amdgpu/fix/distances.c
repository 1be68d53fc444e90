#include "isa/amdgpu/fix/distances.h"

#include "isa/amdgpu/builds/outline.h"
#include "isa/amdgpu/source/statement.h"

/* The address from s_getpc_b64 is put to use within this many statements. */
enum { LONGEST_SEQUENCE = 6 };

typedef struct {
    const amd_builds *builds;
    arena *memory;
    fix_distances found;
    size_t getpc;  /* 1 + the index of the line with the latest one, or 0 once it is used */
    size_t since;  /* statements */
    bool has_base; /* a label follows it, so distances count from there */
    bool has_target;
} reader;

static bool is_numbered(const char *name, const char *file)
{
    return statement_starts_with(name, file) &&
           !name[strlen(file) + strspn(name + strlen(file), G_CSET_DIGITS)];
}

static bool is_scalar_register(const char *name)
{
    return is_numbered(name, "s") || is_numbered(name, "ttmp") ||
           statement_is(name, "vcc vcc_lo vcc_hi exec exec_lo exec_hi m0");
}

/* A relocation such as label@rel32@lo+4 has the distance from s_getpc_b64 written into it. */
static bool has_relative_address(const char *code)
{
    for (const char *at = code; (at = strchr(at, '@')); at++)
        if (statement_starts_with(at, "@rel32") || statement_starts_with(at, "@gotpcrel"))
            return true;
    return false;
}

/* A macro's parameter is taken to be given a label. */
static bool names_label(const reader *self, const char *code)
{
    const char *at = statement_rest(code);
    if (strchr(at, '\\'))
        return true;
    for (const char *name; (name = outline_next_name(&at, self->memory));)
        if (!g_str_equal(name, ".") && !is_scalar_register(name) &&
            !g_hash_table_contains(self->builds->assigned, name))
            return true;
    return false;
}

static bool jumps_by_number(const reader *self, const char *code)
{
    bool has_target = statement_is(code, "s_branch s_call_b64") ||
                      (statement_starts_with(code, "s_cbranch_") &&
                       !statement_is(code, "s_cbranch_join s_cbranch_g_fork"));
    /* "label + 8" counts from the label. */
    return has_target && (!names_label(self, code) ||
                          (strpbrk(statement_rest(code), "+-") && !strchr(code, '\\')));
}

/*
 * In `s_add_u32 s0, s0, label@rel32@lo+4` the 4 is the distance from s_getpc_b64. Tells whether
 * the statement is one that counts on it.
 */
static bool follow_getpc(reader *self, const char *code, size_t index)
{
    if (statement_is(code, "s_getpc_b64")) {
        self->getpc = index + 1;
        self->since = 0;
        self->has_base = self->has_target = false;
        return false;
    }
    if (++self->since > LONGEST_SEQUENCE ||
        statement_is(code, "s_setpc_b64 s_swappc_b64 s_branch s_endpgm"))
        self->getpc = 0;
    if (!self->getpc ||
        (!statement_starts_with(code, "s_add") && !statement_starts_with(code, "s_sub")))
        return false;
    bool has_label = names_label(self, code);
    if (!has_label && !self->has_target && !self->found.numbered)
        self->found.numbered = statement_start(code);
    self->has_target |= has_label;
    return has_label && (!self->has_base || strchr(code, '@'));
}

static bool read_statement(reader *self, const char *code, size_t index)
{
    if (!self->found.numbered && jumps_by_number(self, code))
        self->found.numbered = statement_start(code);
    return follow_getpc(self, code, index);
}

fix_distances distances_read(const amd_builds *builds, arena *memory)
{
    const listing *source = builds->source;
    reader self = {.builds = builds,
                   .memory = memory,
                   .found.is_pinned = ARENA_ZEROED(memory, bool, source->lines.count)};
    for (size_t i = 0; i < source->lines.count; i++) {
        const listing_line *line = &source->lines.items[i];
        self.has_base |= self.getpc && !self.since &&
                         statement_start(line->code) != line->code + strspn(line->code, " \t");
        if (line->role == LINE_STATEMENT && read_statement(&self, line->code, i))
            memset(self.found.is_pinned + self.getpc, true, i + 1 - self.getpc);
        self.found.is_pinned[i] |= has_relative_address(line->code);
    }
    self.getpc = 0;
    for (size_t i = 0; i < builds->unseen.count; i++)
        read_statement(&self, builds->unseen.items[i], 0);
    return self.found;
}
