#include "isa/amdgpu/source/targets.h"

#include "base/error.h"

#define OTHER_TARGET "this names the target %s, and the rest of the source is for "

bool targets_are_equal(amd_target a, amd_target b)
{
    return a.processor == b.processor && a.xnack == b.xnack && a.sramecc == b.sramecc;
}

/* The request supplies the features that a name for the same processor leaves open. */
static amd_target completed(amd_target named, amd_target asked)
{
    if (named.processor == asked.processor) {
        named.xnack = named.xnack ? named.xnack : asked.xnack;
        named.sramecc = named.sramecc ? named.sramecc : asked.sramecc;
    }
    return named;
}

static bool agrees_with(const char *name, amd_target other)
{
    amd_target named;
    return amd_target_parse(name, &named, NULL) &&
           targets_are_equal(completed(named, other), completed(other, named));
}

amd_target targets_guess(const target_request *asked, const char *bytes, size_t size)
{
    static const char directive[] = ".amdgcn_target \"";
    const char *end = bytes + size, *name = memmem(bytes, size, directive, strlen(directive));
    if (!name)
        return asked->target;
    name += strlen(directive);
    const char *quote = memchr(name, '"', (size_t)(end - name));
    if (!quote || memmem(name, (size_t)(end - name), directive, strlen(directive)) ||
        asked->is_binding)
        return asked->target;
    g_autofree char *text = g_strndup(name, (gsize)(quote - name));
    amd_target named;
    return amd_target_parse(text, &named, NULL) ? completed(named, asked->target) : asked->target;
}

/* Returns NULL to leave the choice to the request. */
static const char *likeliest_name(const listing *source, amd_target asked)
{
    const listing_target *all = source->targets.items;
    size_t count = source->targets.count;
    const char *directive = NULL, *metadata = NULL;
    for (size_t i = 0; i < count; i++)
        if (all[i].kind == TARGET_CERTAIN)
            return all[i].name;
    for (size_t i = 0; i < count; i++) {
        const char **best = all[i].kind == TARGET_METADATA ? &metadata : &directive;
        if (!*best || (!agrees_with(*best, asked) && agrees_with(all[i].name, asked)))
            *best = all[i].name;
    }
    if (!directive)
        return metadata;
    return asked.processor && !agrees_with(directive, asked) ? NULL : directive;
}

bool targets_choose(const listing *source, const target_request *asked, const char *reached,
                    amd_target *chosen, GError **error)
{
    const char *name = reached ? reached : likeliest_name(source, asked->target);
    *chosen = asked->target;
    if (!name)
        return chosen->processor ||
               fail(error,
                    "the file names no target%s; give one with --target, such as --target gfx90a",
                    asked->name ? ", and the one that is given is not AMD's" : "");
    if (!amd_target_parse(name, chosen, error))
        return false;
    if (asked->is_binding && !agrees_with(name, asked->target)) {
        g_autofree char *own = amd_target_name(*chosen);
        return fail(error, "the file is for %s, and --target asks for %s; leave the option out",
                    own, asked->name);
    }
    *chosen = completed(*chosen, asked->target);
    return true;
}

void targets_mark_others(listing *source, amd_target chosen)
{
    g_autofree char *own = amd_target_name(chosen);
    for (size_t i = 0; i < source->targets.count; i++) {
        const listing_target *each = &source->targets.items[i];
        listing_line *line = &source->lines.items[each->line];
        amd_target named;
        if (each->kind != TARGET_METADATA && (!amd_target_parse(each->name, &named, NULL) ||
                                              !targets_are_equal(completed(named, chosen), chosen)))
            line->code = arena_printf(&source->memory, "%s.error \"" OTHER_TARGET "%s\"",
                                      line->code, each->name, own);
    }
}

const char *targets_find_reached(const listing *source, const char *messages)
{
    enum { MOST_TRIED = 256 };
    for (size_t i = 0; i < MIN(source->targets.count, MOST_TRIED); i++) {
        const char *name = source->targets.items[i].name;
        g_autofree char *complaint = g_strdup_printf(": error: " OTHER_TARGET, name);
        if (source->targets.items[i].kind == TARGET_CONDITIONAL && strstr(messages, complaint))
            return name;
    }
    return NULL;
}
