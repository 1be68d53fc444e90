#include "fuzz.h"

enum { MOST_ARGUMENTS = 8, BUFFER_BYTES = 8192, MAP_BYTES = 128, STEPS = 1500 };

/* Copies the text, so that the sanitizer sees each byte read. */
static void discard(void *context, const char *text, size_t size)
{
    (void)context;
    g_free(g_memdup2(text, size));
}

const ifl_writer fuzz_writer = {discard};
const ifl_options fuzz_options = {.threads = 1, .pedantic = true};

void fuzz_finish(ifl_report *report)
{
    const ifl_summary *summary = &report->summary;
    g_assert_cmpuint(summary->errors + summary->warnings + summary->notes, ==,
                     report->finding_count);
    for (size_t i = 0; i < report->finding_count; i++)
        g_assert_true(report->findings[i].rule && report->findings[i].message);
    for (size_t i = 0; i < report->failure_count; i++)
        g_assert_true(*report->failures[i].message);
    ifl_write_findings(report, report->finding_count % 2, fuzz_writer);
    ifl_write_failures(report, fuzz_writer);
    ifl_write_caveats(report, fuzz_writer);
    ifl_write_summary(report, fuzz_writer);
    if (report->finding_count % 4 == 1)
        ifl_write_json(report, fuzz_writer);
    if (report->finding_count == 2)
        ifl_write_sarif(report, NULL, 0, fuzz_writer);
    ifl_report_free(report);
}

static bool finish_if_read(ifl_report *report)
{
    bool is_read = !report->failure_count;
    fuzz_finish(report);
    return is_read;
}

bool fuzz_check(const ifl_input *input, const ifl_options *options)
{
    return finish_if_read(ifl_check(input, 1, options));
}

static void write_kernel(void *context, const ifl_kernel *kernel)
{
    (void)context;
    ifl_write_kernel(kernel, fuzz_writer);
    ifl_write_kernel_json(kernel, fuzz_writer);
}

bool fuzz_list(const ifl_input *input)
{
    return finish_if_read(ifl_list_kernels(input, &fuzz_options, write_kernel, NULL));
}

static void write_diff(void *context, const ifl_change *change)
{
    (void)context;
    ifl_write_diff(change, fuzz_writer);
}

void fuzz_fix(const ifl_input *input, const ifl_options *options)
{
    fuzz_finish(ifl_fix(input, 1, options, write_diff, NULL));
}

void fuzz_disassemble(const ifl_input *input, bool annotates)
{
    ifl_options options = fuzz_options;
    options.annotates = annotates;
    fuzz_finish(ifl_disassemble(input, &options, fuzz_writer));
}

void fuzz_explain(const ifl_input *input, const char *gpu)
{
    ifl_options options = fuzz_options;
    options.timing = (ifl_timing){gpu, .warps = 1 + input->size / 4 % 2 * 4, .trips = 2};
    fuzz_finish(ifl_explain(input, 0, &options, input->size / 8 % 3, fuzz_writer));
}

typedef struct {
    char *name;
    uint32_t threads;
    size_t count;
    ifl_value values[MOST_ARGUMENTS], buffers[MOST_ARGUMENTS];
} call;

/* PTX takes the address of a tensor map as it does any other, so the name has to tell. */
static ifl_value value_for(const ifl_argument *argument, const ifl_value *buffer)
{
    static ifl_tensor_map map = {IFL_F16, 2, {64, 40}, {32, 8}, .swizzle = 64};
    static uint32_t scalar[MAP_BYTES] = {40};
    if (argument->size == MAP_BYTES || g_strcmp0(argument->name, "map") == 0)
        return (ifl_value){IFL_TENSOR_MAP, &map, sizeof map, buffer, 1};
    if (g_strcmp0(argument->kind, "dynamic_shared_pointer") == 0)
        return (ifl_value){IFL_SHARED, .size = 512};
    if (argument->size == sizeof(uint64_t) || g_strcmp0(argument->kind, "global_buffer") == 0)
        return *buffer;
    return (ifl_value){IFL_SCALAR, scalar, MIN(argument->size, sizeof scalar)};
}

static void prepare_call(void *context, const ifl_kernel *kernel)
{
    call *self = context;
    if (self->name)
        return;
    self->name = g_strdup(kernel->name);
    self->threads = MIN(kernel->max_workgroup_size - 1, 63) + 1;
    self->count =
        MIN(kernel->arguments ? kernel->argument_count : kernel->argument_bytes / sizeof(uint64_t),
            MOST_ARGUMENTS);
    for (size_t i = 0; i < self->count; i++) {
        uint32_t *words = g_malloc(BUFFER_BYTES);
        for (uint32_t word = 0; word < BUFFER_BYTES / sizeof *words; word++)
            words[word] = word % 2 ? word * 0x9e3779b9 : word;
        self->buffers[i] = (ifl_value){IFL_BUFFER, words, BUFFER_BYTES};
        self->values[i] = kernel->arguments ? value_for(&kernel->arguments[i], &self->buffers[i])
                                            : self->buffers[i];
    }
}

void fuzz_run(const ifl_input *input)
{
    call first = {0};
    ifl_options options = fuzz_options;
    ifl_report_free(ifl_list_kernels(input, &options, prepare_call, &first));
    options.kernel = first.name;
    ifl_launch launch = {.grid = {2},
                         .block = {first.threads},
                         .shared_bytes = 256,
                         .arguments = first.values,
                         .argument_count = first.count,
                         .no_checks = input->size / 4 % 8 == 0,
                         .max_steps = STEPS,
                         .writer = fuzz_writer};
    fuzz_finish(ifl_run(input, &options, &launch));
    for (size_t i = 0; i < first.count; i++)
        g_free(first.buffers[i].data);
    g_free(first.name);
}

char *fuzz_split(const uint8_t *text, size_t *size)
{
    const uint8_t *feed = memchr(text, '\f', *size), *end = text + *size;
    if (!feed)
        return NULL;
    *size = (size_t)(feed - text);
    return g_strndup((const char *)feed + 1, (size_t)(end - feed) - 1);
}
