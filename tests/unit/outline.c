/* Reading a PTX module by its outline gives what reading all of it at once does. */
#include "isa/nvidia/ptx/program.h"

static const char *const top_pieces[] = {
    ".global .b8 table#[] = {1, 0, 255,\n 300};\n",
    ".const .b8 octal#[4] = {010, 2};\n",
    ".extern .func (.param .b32 r) declared#(.param .b32 a);\n",
    ".file # \"a{b.cu\"\n",
    ".section .debug_str { $L#: .b8 1, 2 // }\n }\n",
    "// } \" /*\n",
    "/* { \n */\n",
};

static const char *const heads[] = {
    ".entry k#(.param .u64 .ptr .global .align 8 a) .maxntid 64, 1, 1\n",
    ".visible .func (.param .b32 r /* ) */) f#() .pragma \"nounroll\";\n",
    ".weak .func g#\n",
};

static const char *const body_pieces[] = {
    "ld.global.v2.u32 {%r1, %r2}, [%d]; // }\n",
    "{ .reg .b32 t; { mov.u32 t, 1; } }\n",
    ".pragma \"} // {\";\n",
    "/* } */ add.u32 %r1, 8 / 2, %r2;\n",
    "L#:.global .b32 inner#;\n",
    ".align 4.const .b32 inner# = 1;\n",
    "ld.const.u32 %r1, [%d];\n",
};

static int below(size_t count)
{
    return g_test_rand_int_range(0, (int)count);
}

/* Each # becomes a number that nothing else has. */
static void append_piece(GString *out, const char *piece)
{
    size_t number = out->len;
    for (; *piece; piece++)
        if (*piece == '#')
            g_string_append_printf(out, "%zu", number);
        else
            g_string_append_c(out, *piece);
}

#define APPEND_ANY(out, pieces) append_piece(out, (pieces)[below(G_N_ELEMENTS(pieces))])

static GString *random_module(void)
{
    GString *out = g_string_new(".version 8.0\n.target sm_90\n.address_size 64\n");
    for (int left = below(8); left > 0; left--) {
        APPEND_ANY(out, top_pieces);
        APPEND_ANY(out, heads);
        g_string_append(out, "{\n");
        for (int statements = below(5); statements > 0; statements--)
            APPEND_ANY(out, body_pieces);
        g_string_append(out, "}\n");
    }
    return out;
}

static void damage(GString *text)
{
    static const char marks[] = "{}()\";/*,. \n";
    size_t at = (size_t)below(text->len);
    if (below(2))
        g_string_erase(text, (gssize)at, 1);
    else
        g_string_insert_c(text, (gssize)at, marks[below(strlen(marks))]);
}

/* Goes backwards, so that the functions are parsed in another order than the text's. */
static void compare_statements(const ptx_module *module, const ptx_text *whole)
{
    size_t in_image = 0;
    for (size_t i = whole->statements.count; i-- > 0;) {
        const ptx_statement *expected = &whole->statements.items[i],
                            *found = ptx_statement_at(module, ptx_address_of(expected));
        g_assert_cmpuint(found->kind, ==, expected->kind);
        g_assert_cmpuint(found->span.start, ==, expected->span.start);
        g_assert_cmpuint(found->span.end, ==, expected->span.end);
        if (expected->kind == PTX_DECLARATION && expected->variables.items->space != PTX_REG)
            in_image += expected->variables.count;
    }

    ptx_program program;
    g_assert_true(ptx_program_link(&program, &(ptx_unit){.module = module}, 1, NULL));
    g_assert_cmpuint(program.image.variables.count, ==, in_image);
    ptx_program_free(&program);
}

static void test_same_as_whole(void)
{
    unsigned well_formed = 0, malformed = 0;
    for (int round = 0; round < 4000; round++) {
        g_autoptr(GString) text = random_module();
        for (int left = round % 3; left > 0; left--)
            damage(text);
        arena memory = {0};
        ptx_text whole = ptx_parse_module(text->str, &memory);
        ptx_module module, second;
        ptx_error error = ptx_module_open(&module, text->str);
        ptx_module_open(&second, text->str);
        error = error.message ? error : ptx_module_parse_all(&module, NULL);

        if (whole.error) {
            g_assert_cmpstr(error.message, ==, whole.error);
            g_assert_cmpuint(error.offset, ==, whole.error_offset);
        } else if (round % 3 == 0) {
            g_assert_cmpstr(error.message, ==, NULL);
        }
        if (!error.message)
            compare_statements(&second, &whole);
        *(error.message ? &malformed : &well_formed) += 1;
        ptx_module_free(&module);
        ptx_module_free(&second);
        arena_free(&memory);
    }
    g_assert_cmpuint(MIN(well_formed, malformed), >, 500);
}

/* The comment in the second list sends it the slow way, through the parser of operands. */
static void test_lists_of_bytes(void)
{
    enum { LONGEST = 16 };
    static const char *const formats[] = {"%u", " %u ", "\n%u", "0%o", "0x%x"};
    for (int round = 0; round < 500; round++) {
        g_autoptr(GString) list = g_string_new(NULL);
        uint8_t expected[LONGEST] = {0};
        for (int i = 0, count = 1 + below(LONGEST); i < count; i++) {
            unsigned value = (unsigned)below(400);
            g_string_append(list, i ? "," : "");
            g_string_append_printf(list, formats[below(round % 2 ? 3 : 5)], value);
            expected[i] = (uint8_t)value;
        }
        g_autofree char *text = g_strdup_printf(".version 8.0\n.target sm_90\n"
                                                ".const .b8 a[16] = {%s}, b[16] = {%s /**/};",
                                                list->str, list->str);
        ptx_module module;
        ptx_program program;
        g_assert_null(ptx_module_open(&module, text).message);
        ptx_program_link(&program, &(ptx_unit){.module = &module}, 1, NULL);
        g_assert_cmpuint(program.image.variables.count, ==, 2);
        for (size_t index = 0; index < 2; index++)
            g_assert_cmpmem(ptx_image_constants(&program) +
                                program.image.variables.items[index]->offset,
                            LONGEST, expected, LONGEST);
        ptx_program_free(&program);
        ptx_module_free(&module);
    }
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    g_test_add_func("/outline/same-as-whole", test_same_as_whole);
    g_test_add_func("/outline/lists-of-bytes", test_lists_of_bytes);
    return g_test_run();
}
