#include "fix/reasons.h"

#include <string.h>

static char *key_of(uint32_t line, const char *rule)
{
    return g_strdup_printf("%u %.*s", line, (int)strcspn(rule, "/"), rule);
}

void reasons_add(fix_reasons *self, uint32_t line, const char *rule, const char *reason)
{
    if (!self)
        return;
    if (!self->by_finding)
        self->by_finding = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *key = key_of(line, rule);
    if (!g_hash_table_contains(self->by_finding, key))
        g_hash_table_insert(self->by_finding, arena_string(&self->memory, key),
                            arena_string(&self->memory, reason));
}

void reasons_remark(fix_reasons *self, uint32_t line, const char *message)
{
    if (self)
        *LIST_ADD(&self->memory, self->remarks) =
            (fix_remark){.line = line, .message = arena_string(&self->memory, message)};
}

const char *reasons_find(const fix_reasons *self, uint32_t line, const char *rule)
{
    g_autofree char *key = key_of(line, rule);
    return self->by_finding ? g_hash_table_lookup(self->by_finding, key) : NULL;
}

void reasons_free(fix_reasons *self)
{
    g_clear_pointer(&self->by_finding, g_hash_table_destroy);
    arena_free(&self->memory);
}
