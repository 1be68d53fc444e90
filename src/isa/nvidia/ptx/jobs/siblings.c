#include "isa/nvidia/ptx/jobs/siblings.h"

#include "isa/nvidia/ptx/jobs/input.h"

/* Of findings that look alike, how many an earlier module had at most, and the present one has. */
typedef struct {
    unsigned before, now;
    unsigned module;
} tally;

struct ptx_siblings {
    GHashTable *digests; /* of the modules' texts */
    GHashTable *tallies; /* by the findings' likeness */
    unsigned module;
};

ptx_siblings *ptx_siblings_new(void)
{
    ptx_siblings *self = g_atomic_rc_box_new0(ptx_siblings);
    self->digests = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    self->tallies = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return self;
}

ptx_siblings *ptx_siblings_ref(ptx_siblings *self)
{
    return g_atomic_rc_box_acquire(self);
}

static void clear(void *siblings)
{
    ptx_siblings *self = siblings;
    g_hash_table_unref(self->digests);
    g_hash_table_unref(self->tallies);
}

void ptx_siblings_unref(ptx_siblings *self)
{
    g_atomic_rc_box_release_full(self, clear);
}

bool ptx_siblings_add(ptx_siblings *self, const char *text)
{
    const char *target = strstr(text, "\n.target sm_");
    g_autofree char *code = g_strdup(target ? target + 1 + strcspn(target + 1, ",\n") : text);
    self->module++;
    return g_hash_table_add(self->digests,
                            g_compute_checksum_for_string(G_CHECKSUM_MD5, g_strchomp(code), -1));
}

/* Each target numbers its registers and labels in its own way, so digits are left out. */
static void append_likeness(GString *out, ptx_site site)
{
    const ptx_input *input = site.input;
    const ptx_statement *statement = site.statement;
    const ptx_function *function = ptx_function_around(&input->module, statement);
    g_string_append_printf(out, " %s %u ", function ? function->name : "",
                           ptx_provenance_of(&input->module, statement).outermost.line);
    for (uint32_t i = statement->span.start; i < statement->span.end; i++)
        if (!g_ascii_isdigit(input->module.text[i]))
            g_string_append_c(out, input->module.text[i]);
}

bool ptx_siblings_had(ptx_siblings *self, const ptx_program *program, const diagnostic *diag)
{
    if (!self)
        return false;
    g_autoptr(GString) likeness = g_string_new(diag->rule);
    g_string_append_printf(likeness, " %d", (int)diag->severity);
    append_likeness(likeness, ptx_site_at(program, diag->at.address));
    if (diag->partner)
        append_likeness(likeness, ptx_site_at(program, diag->partner));
    tally *known = g_hash_table_lookup(self->tallies, likeness->str);
    if (!known) {
        known = g_new0(tally, 1);
        g_hash_table_insert(self->tallies, g_strdup(likeness->str), known);
    }
    if (known->module != self->module)
        *known = (tally){.before = MAX(known->before, known->now), .module = self->module};
    return ++known->now <= known->before;
}
