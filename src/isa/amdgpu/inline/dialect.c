#include "isa/amdgpu/inline/dialect.h"

#include "isa/amdgpu/inline/neighbours.h"

static const asm_letter letters[] = {
    {.letter = 'v', .file = 'v', .noun = "a VGPR"},
    {.letter = 's', .file = 's', .noun = "an SGPR"},
    {0},
};

/*
 * An unused input ties a clock read to the work that it times. Composable Kernel ties a load into
 * LDS to a pointer with an output that nothing writes.
 */
static bool is_dummy(const asm_checker *checker, const asm_code *code, const asm_operand *operand)
{
    if (!operand->is_output)
        return code->effects & EFFECT_CLOCK;
    return code->effects & EFFECT_WRITES && asm_is_unused_afterwards(checker, code, operand);
}

/* Only LDS instructions give their addresses a purpose. */
static asm_diagnostic *judge_address(asm_checker *checker, const asm_code *code,
                                     const asm_step *step, const asm_use *use, asm_origin origin)
{
    bool is_pointer = origin.value == ASM_SOME_POINTER || origin.value == ASM_SHARED_POINTER;
    if (!is_pointer || origin.is_cast)
        return NULL;
    asm_diagnostic *diag =
        asm_report(checker, code->statement, RULE_GENERIC_AS_SHARED, ASM_ERROR,
                   "%s is a 64-bit flat pointer, but %s takes a 32-bit offset in LDS",
                   asm_operand_label(code->statement, use->operand, checker->scratch), step->name);
    diag->fix = "cast it to a pointer with __attribute__((address_space(3)))";
    return diag;
}

/* The assembler has no scopes, but clang gives %= another number in each copy. */
static void make_unique(asm_repair repair, const asm_code *code, const asm_name *const *names,
                        size_t count)
{
    const char *text = code->statement->text;
    asm_decline(repair.diag, !code->statement->colons,
                "%= has no meaning in a statement with no colon");
    for (size_t i = 0; i < count; i++) {
        const char *name = names[i]->name;
        for (const char *at = text; (at = asm_find_word(text, at, name)); at++)
            asm_insert_in_template(repair, (uint32_t)(at - text + strlen(name)), true, "%=");
    }
}

static void check_statement(asm_checker *checker, const asm_graph *graph)
{
    const asm_code *code = graph->code;
    if (asm_is_top_level(code->statement))
        return;
    asm_check_amd_clobbers(checker, graph);
    asm_check_amd_operands(checker, code);
    asm_check_amd_carries(checker, code);
    asm_check_amd_ordering(checker, code);
}

static void explain(asm_explanation *explanation, const asm_code *code, arena *memory)
{
    if (code->effects & EFFECT_READS)
        asm_add_phrase(&explanation->remarks, "The compiler adds no wait for a load in a template.",
                       memory);
}

const asm_dialect amd_asm_dialect = {
    .name = "AMDGPU",
    .platform =
        {
            /* The one macro of clang's own that templates are built from. */
            .macros = "#if __AMDGCN_WAVEFRONT_SIZE == 64\n"
                      "#define __AMDGCN_WAVEFRONT_SIZE 64\n#else\n"
                      "#define __AMDGCN_WAVEFRONT_SIZE 32\n#endif\n"
                      "#define __AMDGCN_WAVEFRONT_SIZE__ __AMDGCN_WAVEFRONT_SIZE\n",
            .barriers = " __builtin_amdgcn_s_barrier ",
            .shared_asm = "\\b(s_barrier|ds_)",
            .target_macro = "(?<![A-Za-z0-9])(GFX\\d|AMDGCN)|__gfx\\d",
        },
    .read = asm_amd_read,
    .letters = letters,
    .least_bits_by_type = 32,
    .needs_waits = true,
    .is_dummy = is_dummy,
    .judge_address = judge_address,
    .collision = "the same in every copy",
    .collision_advice = "end the label with %=, or use a number as the label",
    .hide_names = make_unique,
    .check_statement = check_statement,
    .explain = explain,
};
