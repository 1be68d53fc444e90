#include "timing/gpu.h"

#include "base/error.h"
#include "base/table.h"

#include <stddef.h>

#define FORMAT_VERSION "1"

enum { MOST_CYCLES = 100000 };

typedef struct {
    const char *name;
    size_t offset;
    double most;
} setting;

#define OF_GPU(name, most)                                                                         \
    {                                                                                              \
#name, offsetof(timing_gpu, name), most                                                    \
    }
#define OF_OP(name)                                                                                \
    {                                                                                              \
#name, offsetof(timing_op, name), MOST_CYCLES                                              \
    }

static const setting gpu_settings[] = {OF_GPU(schedulers, TIMING_MOST_SCHEDULERS),
                                       OF_GPU(interval, MOST_CYCLES),
                                       OF_GPU(taken, MOST_CYCLES),
                                       OF_GPU(taken_spread, MOST_CYCLES),
                                       OF_GPU(bank_window, MOST_CYCLES),
                                       OF_GPU(jitter, MOST_CYCLES),
                                       OF_GPU(code_line, 1e9),
                                       OF_GPU(near_cache, 1e9),
                                       OF_GPU(icache_miss_interval, 1e9),
                                       /* Stored tables have it by this name. */
                                       {"hiccups", offsetof(timing_gpu, icache_miss_interval), 1e9},
                                       OF_GPU(code_cache, 1e9),
                                       OF_GPU(far_fetch, MOST_CYCLES),
                                       OF_GPU(l2, MOST_CYCLES),
                                       OF_GPU(dram, MOST_CYCLES),
                                       OF_GPU(backlog, MOST_CYCLES),
                                       OF_GPU(warps, 1024),
                                       OF_GPU(registers, 1e9),
                                       OF_GPU(register_granule, 1024),
                                       OF_GPU(shared_bytes, 1e9),
                                       {0}};
static const setting op_settings[] = {OF_OP(every),   OF_OP(hold),  OF_OP(pass),   OF_OP(unit_pass),
                                      OF_OP(latency), OF_OP(frees), OF_OP(delay),  OF_OP(replay),
                                      OF_OP(meets),   OF_OP(turn),  OF_OP(sector), OF_OP(drains),
                                      OF_OP(blocks),  {0}};

static bool read_number(const char *text, double most, double *number, GError **error)
{
    char *end = NULL;
    *number = text ? g_ascii_strtod(text, &end) : 0;
    return (text && end > text && !*end && *number >= 0 && *number <= most) ||
           fail(error, "a number from 0 to %.0f is wanted, not '%s'", most, text ? text : "");
}

static bool set_number(const setting *known, void *owner, const char *name, const char *text,
                       GError **error)
{
    while (known->name && strcmp(known->name, name) != 0)
        known++;
    return known->name
               ? read_number(text, known->most, (double *)((char *)owner + known->offset), error)
               : fail(error, "there is no setting %s", name);
}

static bool find_resource(const timing_gpu *gpu, const char *name, uint8_t *number, GError **error)
{
    for (*number = 1; *number <= gpu->resource_count; ++*number)
        if (strcmp(gpu->resources[*number].name, name) == 0)
            return true;
    return fail(error, "no earlier line declares %s", name);
}

static bool set_in_op(const timing_gpu *gpu, timing_op *op, char *word, GError **error)
{
    char *value = strchr(word, '='), *second = value ? strchr(value, '|') : NULL;
    if (!value)
        return fail(error, "NAME=VALUE is wanted, not %s", word);
    *value++ = '\0';
    if (second)
        *second++ = '\0';
    if (g_str_equal(word, "pipe"))
        return find_resource(gpu, value, &op->pipes[0], error) &&
               find_resource(gpu, second ? second : value, &op->pipes[1], error);
    if (g_str_equal(word, "queue"))
        return find_resource(gpu, value, &op->queue, error) &&
               (gpu->resources[op->queue].depth >= 1 || fail(error, "%s is no queue", value));
    return g_str_equal(word, "unit") ? find_resource(gpu, value, &op->unit, error)
                                     : set_number(op_settings, op, word, value, error);
}

static const char *joined(char **words, arena *memory)
{
    g_autofree char *text = g_strjoinv(" ", words);
    return arena_string(memory, text);
}

static bool add_resource(timing_gpu *gpu, const table_row *row, arena *memory, GError **error)
{
    bool is_queue = g_str_equal(*row->words, "queue");
    if (row->count < 3U + is_queue || gpu->resource_count + 1 == TIMING_MOST_RESOURCES)
        return fail(error,
                    "each of at most %d pipes, units and queues has a name and a description, and "
                    "a queue its depth between",
                    TIMING_MOST_RESOURCES - 1);
    gpu->resources[++gpu->resource_count].name = row->words[1];
    gpu->resources[gpu->resource_count].description = joined(row->words + 2 + is_queue, memory);
    return !is_queue || read_number(row->words[2], TIMING_DEEPEST_QUEUE,
                                    &gpu->resources[gpu->resource_count].depth, error);
}

static bool read_row(timing_gpu *gpu, const table_row *row, arena *memory, GError **error)
{
    char **words = row->words;
    if (g_str_equal(*words, "version"))
        return g_strcmp0(words[1], FORMAT_VERSION) == 0 ||
               fail(error, "this release reads tables of version " FORMAT_VERSION);
    if (g_strv_contains((const char *[]){"pipe", "unit", "queue", NULL}, *words))
        return add_resource(gpu, row, memory, error);
    if (g_str_equal(*words, "name") || g_str_equal(*words, "measured")) {
        *(**words == 'n' ? &gpu->name : &gpu->measured_on) = joined(words + 1, memory);
        return true;
    }
    if (!g_str_equal(*words, "op") || row->count < 2)
        return set_number(gpu_settings, gpu, *words, words[1], error);
    timing_op *op = LIST_ADD(memory, gpu->ops);
    *op = (timing_op){.pattern = words[1]};
    for (words += 2; *words; words++)
        if (!set_in_op(gpu, op, *words, error))
            return false;
    return true;
}

static const text_file *find_table(const char *name, arena *memory, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    const char *text = embedded_text(arena_printf(memory, "timing/%s.txt", lower));
    if (text)
        return text_split(memory, name, text, strlen(text), error);
    if (g_file_test(name, G_FILE_TEST_EXISTS))
        return text_read(memory, name, error);
    g_autoptr(GString) known = g_string_new(NULL);
    for (const embedded_file *file = embedded_files; file->name; file++)
        if (g_str_has_prefix(file->name, "timing/"))
            g_string_append_printf(known, "%.*s, ",
                                   (int)(strlen(file->name) - strlen("timing/.txt")),
                                   file->name + strlen("timing/"));
    (void)fail(error, "--gpu takes %sor the file of a table; not %s", known->str, name);
    return NULL;
}

const timing_gpu *timing_gpu_read(const char *name, arena *memory, GError **error)
{
    const text_file *file = find_table(name, memory, error);
    table_rows rows = file ? table_split(file, memory) : (table_rows){0};
    timing_gpu *gpu = ARENA_ZEROED(memory, timing_gpu, 1);
    gpu->name = name;
    for (size_t i = 0; i < rows.count; i++) {
        if (!read_row(gpu, &rows.items[i], memory, error)) {
            g_prefix_error(error, "%s:%u: ", name, rows.items[i].line);
            return NULL;
        }
    }
    if (file && (gpu->schedulers < 1 || gpu->warps < 1 || !gpu->ops.count)) {
        (void)fail(error, "%s is no timing table: it needs schedulers, warps and op lines", name);
        return NULL;
    }
    return file ? gpu : NULL;
}

const timing_op *timing_op_for(const timing_gpu *gpu, const char *opcode)
{
    for (size_t i = 0; i < gpu->ops.count; i++)
        if (table_matches(gpu->ops.items[i].pattern, opcode))
            return &gpu->ops.items[i];
    return NULL;
}
