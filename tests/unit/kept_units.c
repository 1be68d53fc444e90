/* A unit that a job has kept serves a later job, after its input has been overwritten and freed. */
#include "api/load.h"

#define AMD_SOURCE                                                                                 \
    ".amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"\n.globl f\n.type f,@function\nf:\n"              \
    "global_load_dword v1, v0, s[0:1]\nv_mov_b32 v2, v1\ns_endpgm\n"
#define TWO_PTX_MODULES                                                                            \
    ".version 8.0\n.target sm_80\n.address_size 64\n.entry first() { ret; }\n"                     \
    ".version 8.0\n.target sm_90\n.address_size 64\n.entry second() { exit; }\n"

typedef struct {
    job job; /* first, so that the job leads back here */
    GPtrArray *units;
} keeper;

static void append(void *out, const char *text, size_t size)
{
    g_string_append_len(out, text, (gssize)size);
}

static void keep(job *owner, code_unit *unit)
{
    g_ptr_array_add(((keeper *)owner)->units, code_unit_ref(unit));
}

static void release(void *unit)
{
    code_unit_unref(unit);
}

static void print_kept(job *owner, const char *path)
{
    (void)path;
    const GPtrArray *units = ((keeper *)owner)->units;
    for (guint i = 0; i < units->len; i++) {
        code_unit *unit = units->pdata[i];
        unit->frontend->disassemble(owner, unit);
    }
}

static void compare_with_one_job(const char *name, const char *bytes, size_t size)
{
    g_autoptr(GString) expected = g_string_new(NULL), printed = g_string_new(NULL);
    ifl_report_free(
        ifl_disassemble(&(ifl_input){name, bytes, size}, NULL, (ifl_writer){append, expected}));
    g_assert_cmpuint(expected->len, >, 0);

    g_autoptr(GPtrArray) units = g_ptr_array_new_with_free_func(release);
    char *path = g_strdup(name), *copy = g_memdup2(bytes, size);
    keeper first = {
        .job = {.needs = {.keeps_units = true, .keeps_literals = true, .in_order = true},
                .visit = keep},
        .units = units};
    ifl_report_free(job_run(&first.job, &(ifl_input){path, copy, size}, 1, NULL));
    /* A plain memset before a free would be optimised away. */
    explicit_bzero(path, strlen(path));
    explicit_bzero(copy, size);
    g_free(path);
    g_free(copy);

    keeper second = {.job = {.conclude = print_kept, .context = &(ifl_writer){append, printed}},
                     .units = units};
    ifl_report_free(job_run(&second.job, NULL, 0, NULL));
    g_assert_cmpstr(printed->str, ==, expected->str);
    for (guint i = 0; i < units->len; i++)
        g_assert_cmpstr(((const code_unit *)units->pdata[i])->path, ==, name);
}

static void test_source_and_code_object(void)
{
    g_autoptr(GString) object = g_string_new(NULL);
    ifl_input source = {.path = "f.s", .data = AMD_SOURCE, .size = strlen(AMD_SOURCE)};
    ifl_report_free(ifl_assemble(&source, NULL, NULL, (ifl_writer){append, object}));
    compare_with_one_job(source.path, source.data, source.size);
    compare_with_one_job("f.co", object->str, object->len);
}

static void test_modules_of_one_file(void)
{
    compare_with_one_job("two.ptx", TWO_PTX_MODULES, strlen(TWO_PTX_MODULES));
}

static void test_file(const void *name)
{
    g_autofree char *folder = g_path_get_dirname(__FILE__);
    g_autofree char *path = g_build_filename(folder, name, NULL), *bytes = NULL;
    size_t size;
    g_assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    compare_with_one_job(path, bytes, size);
}

int main(int count, char **arguments)
{
    g_test_init(&count, &arguments, NULL);
    g_test_add_func("/kept/source-and-code-object", test_source_and_code_object);
    g_test_add_func("/kept/modules-of-one-file", test_modules_of_one_file);
    g_test_add_data_func("/kept/sass", "../../examples/overlap.sass", test_file);
    g_test_add_data_func("/kept/tesla", "../../examples/offset.cubin", test_file);
    return g_test_run();
}
