/* Options of run, one to a line; and after a form feed a NumPy, project or baseline file. */
#include "../fuzz.h"

#include "cli.h"

static const char kernel[] =
    ".version 8.7\n.target sm_90\n.address_size 64\n.global .u32 n; .const .b8 table[16]; .global "
    ".u64 p;\n"
    ".entry k(.param .u64 a) { .reg .b32 %r<3>;\n"
    ".reg .f64 %d; .reg .pred %p; .shared .b32 s; mov.u32 %r1, %tid.x; st.shared.u32 [s+4], %r1; }";

/* With no descriptor it takes any arguments: gfx900, v_add_u32 v1, s4, v0 and s_endpgm. */
static const uint32_t fragment[] = {0x2002c, 0, 0, 0, 0, 0x68020004, 0xbf810000};

/* The others write files, or ask for work that rightly takes long. So does a large buffer. */
static bool is_harmless(const char *option)
{
    static GRegex *allowed, *large;
    if (!allowed) {
        allowed =
            g_regex_new("^--(arg|symbol|set|trace(-group|-wave)?|print|expect|[ar]tol|block|shared|"
                        "cluster|target|define|kernel|wave-size|format)=",
                        G_REGEX_RAW, 0, NULL);
        large = g_regex_new("\\[0*[1-9]\\d{4,9}\\]", G_REGEX_RAW, 0, NULL);
    }
    return g_regex_match(allowed, option, 0, NULL) && !g_regex_match(large, option, 0, NULL);
}

static void call(int (*command)(char ***), const char *const *words, char *const *options)
{
    g_autoptr(GStrvBuilder) line = g_strv_builder_new();
    g_strv_builder_addv(line, (const char **)words);
    for (; options && *options; options++)
        if (is_harmless(*options))
            g_strv_builder_add(line, *options);
    g_auto(GStrv) all = g_strv_builder_end(line);
    g_assert_cmpint(command(&all), <=, EXIT_FAILED);
}

static void run(const uint8_t *bytes, size_t size)
{
    static const char *ptx, *amd;
    if (!ptx) {
        g_autoptr(GBytes) object = fuzz_code_object((const uint8_t *)fragment, sizeof fragment);
        amd = fuzz_file("k.co", g_bytes_get_data(object, NULL), g_bytes_get_size(object));
        ptx = fuzz_file("k.ptx", kernel, strlen(kernel));
    }
    size_t options_size = size;
    g_autofree char *rest = fuzz_split(bytes, &options_size),
                    *text = g_strndup((const char *)bytes, options_size);
    g_auto(GStrv) options = g_strsplit(text, "\n", -1);
    size_t start = options_size + (rest != NULL);
    const char *file = fuzz_file("a.npy", bytes + start, size - start);
    if (!options_size) {
        call(cli_check, (const char *[]){"check", ptx, "--project", file, "--no-baseline", NULL},
             NULL);
        call(cli_check, (const char *[]){"check", ptx, "--no-project", "--baseline", file, NULL},
             NULL);
        return;
    }
    call(cli_run, (const char *[]){"run", amd, "--no-project", "--threads=1", NULL}, options);
    call(cli_run, (const char *[]){"run", ptx, "--no-project", "--threads=1", "--block=32", NULL},
         options);
}

const fuzz_target fuzz_command = {"command", run, .is_text = true};
