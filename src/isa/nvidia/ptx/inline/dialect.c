#include "isa/nvidia/ptx/inline/checks.h"

/* nvcc keeps integers and floats of one size in the same registers. */
static const asm_letter letters[] = {
    {.letter = 'h', .file = 'h', .bits = 16},
    {.letter = 'r', .file = 'r', .bits = 32},
    {.letter = 'f', .file = 'r', .bits = 32},
    {.letter = 'l', .file = 'l', .bits = 64},
    {.letter = 'd', .file = 'l', .bits = 64},
    {.letter = 'q', .file = 'q', .bits = 128},
    {0},
};

/* One pair of braces hides all the names. */
static void add_braces(asm_repair repair, const asm_code *code, const asm_name *const *names,
                       size_t count)
{
    (void)names;
    (void)count;
    uint32_t first = (uint32_t)strspn(code->statement->text, " \t\r\n");
    asm_decline(repair.diag, code->braces != 0, "the braces of the template are not balanced");
    asm_insert_in_template(repair, first, false, "{ ");
    asm_insert_in_template(repair, code->end, true, " }");
}

static void check_text(asm_checker *checker, const asm_code *code, size_t first)
{
    ptx_asm_check_spellings(checker, code);
    ptx_asm_check_types(checker, code);
    ptx_asm_check_assembly(checker, code, first);
}

static void check_file(asm_checker *checker)
{
    ptx_asm_check_carries(checker);
    ptx_asm_check_chains(checker);
    ptx_asm_check_deleted_loads(checker);
    ptx_asm_check_polls(checker);
}

const asm_dialect ptx_asm_dialect = {
    .name = "PTX",
    .platform = {.shared_asm = "\\.shared\\b|\\b(bar|m?barrier)\\.",
                 .target_macro = "(?<![A-Za-z0-9])SM_?\\d"},
    .read = ptx_asm_read,
    .is_tried_last = true,
    .letters = letters,
    .shares_only_round_loops = true,
    .judge_address = ptx_asm_judge_address,
    .collision = "defined outside braces",
    .collision_advice = "put { and } round all that uses it",
    .hide_names = add_braces,
    .check_text = check_text,
    .check_statement = ptx_asm_check_locals,
    .check_file = check_file,
    .helpers = &ptx_asm_link_helpers,
    .explain = ptx_asm_explain,
};
