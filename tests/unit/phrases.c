#include "annotate/phrases.h"
#include "isa/amdgpu/tables.h"

static void test_every_amd_mnemonic(void)
{
    arena memory = {0};
    phrase_book book = phrase_book_open("annotate/amdgpu.txt", &memory);
    const char *unknown = phrase_for(&book, "nonsense")->text;
    g_assert_cmpstr(unknown, ==, "no description is known");
    for (size_t i = 0; i < amd_row_count; i++) {
        g_autoptr(GString) name = g_string_new(amd_rows[i].mnemonic);
        g_string_replace(name, "_e32", "", 1);
        g_string_replace(name, "_e64", "", 1);
        g_string_replace(name, "v_dual_", "v_", 1);
        if (g_str_equal(phrase_for(&book, name->str)->text, unknown))
            g_test_fail_printf("%s has no words", name->str);
    }
    phrase_book_close(&book);
    arena_free(&memory);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/phrases/amdgpu", test_every_amd_mnemonic);
    return g_test_run();
}
