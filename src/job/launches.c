#include "job/launches.h"

#include "base/demangle.h"

cxx_launch_finder *launches_find(const job *owner, const kernel_source *source,
                                 const GPtrArray *symbols)
{
    /* Preprocessing takes a third of the time of compiling, so the source has to give a reason. */
    if (!source || owner->options.block[0] ||
        !g_regex_match_simple("<<\\s*<|hipLaunchKernelGGL|#\\s*include\\s*\"", source->text,
                              G_REGEX_RAW, 0))
        return NULL;
    g_autofree char *text = compiler_preprocess(owner, source);
    if (!text)
        return NULL;
    arena memory = {0};
    const char **names = ARENA_ARRAY(&memory, const char *, symbols->len + 1);
    cxx_launch_finder *finder = g_new(cxx_launch_finder, 1);
    for (guint i = 0; i < symbols->len; i++)
        names[i] = demangle(&memory, symbols->pdata[i]);
    cxx_launch_finder_init(finder, g_steal_pointer(&text), names, symbols->len);
    arena_free(&memory);
    return finder;
}

void launches_free(cxx_launch_finder *finder)
{
    if (finder)
        cxx_launch_finder_free(finder);
    g_free(finder);
}

cxx_launches launches_of(cxx_launch_finder *finder, const char *symbol)
{
    return finder ? cxx_launches_of(finder, demangle(&finder->unit.memory, symbol))
                  : (cxx_launches){0};
}

static bool is_one(cxx_extent extent)
{
    for (size_t axis = 0; axis < 3; axis++)
        if (!extent.axes[axis].is_known || extent.axes[axis].value != 1)
            return false;
    return true;
}

static const run_source_launch *stated_arguments(const cxx_launch *written,
                                                 const ifl_argument *parameters, size_t count,
                                                 arena *memory)
{
    run_stated_word *words = ARENA_ARRAY(memory, run_stated_word, 2 * count + 1);
    run_source_launch stated = {.words = words,
                                .states_all_integers = written->arguments.count == count,
                                .has_one_group = is_one(written->grid)};
    for (size_t i = 0; i < count && written->arguments.count == count; i++) {
        const ifl_argument *parameter = &parameters[i];
        cxx_number given = written->arguments.items[i];
        if (g_str_equal(parameter->kind, "global_buffer") ||
            (parameter->type && *parameter->type == 'f'))
            continue;
        bool is_stated = given.is_known && (parameter->size == 4 || parameter->size == 8);
        stated.states_all_integers &= is_stated;
        for (uint32_t at = 0; is_stated && at < parameter->size; at += 4)
            words[stated.word_count++] =
                (run_stated_word){.offset = (uint32_t)parameter->offset + at,
                                  .value = (uint32_t)((uint64_t)given.value >> 8 * at)};
    }
    return arena_copy(memory, &stated, sizeof stated);
}

dry_launches launches_for_dry_run(const cxx_launches *written, const ifl_argument *parameters,
                                  size_t count, arena *memory)
{
    if (!written->known.count || !parameters)
        return (dry_launches){0};
    dry_launch *items = ARENA_ARRAY(memory, dry_launch, written->known.count);
    for (size_t i = 0; i < written->known.count; i++) {
        const cxx_launch *launch = &written->known.items[i];
        items[i] = (dry_launch){.has_shared_bytes = launch->shared_bytes.is_known,
                                .shared_bytes = launch->shared_bytes.is_known
                                                    ? (uint32_t)launch->shared_bytes.value
                                                    : 0,
                                .source = stated_arguments(launch, parameters, count, memory)};
        for (size_t axis = 0; axis < 3; axis++)
            items[i].block[axis] = (uint32_t)launch->block.axes[axis].value;
    }
    return (dry_launches){
        .items = items, .count = written->known.count, .are_all_known = !written->has_others};
}
