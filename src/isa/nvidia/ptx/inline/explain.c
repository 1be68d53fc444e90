/*
 * What nvcc, clang and ptxas each do with a PTX statement. The compilers go by what it declares and
 * never read its template. ptxas goes by its instructions, and never sees what it declares.
 */
#include "isa/nvidia/ptx/inline/checks.h"

/* What a compiler does with a statement that is plain, has only "memory", or is volatile. */
typedef struct {
    const char *plain, *with_memory, *when_volatile;
} habits;

static const char kept_by_memory[] = "It keeps the statement, because of \"memory\".";
static const char left_by_memory[] = "It leaves the statement there, because of \"memory\".";
static const char holds[] =
    "It holds ordinary loads and stores in place. Arithmetic still crosses.";
static const char moves[] = "It moves them, and deletes a store that only this statement reads.";

static const habits nvcc_habits[ASM_FREEDOMS] = {
    [ASM_DELETED] = {.plain = "It deletes the statement, even if that is an atomic.",
                     .with_memory = kept_by_memory,
                     .when_volatile = "It keeps the statement."},
    [ASM_MERGED] = {.plain = "It merges the statement from the two arms of a branch.",
                    .with_memory = "It merges the statement from the two arms of a branch.",
                    .when_volatile = "It runs each one."},
    [ASM_HOISTED] = {.plain = "It hoists the statement, even past __syncthreads and past a test "
                              "that guards it.",
                     .with_memory = left_by_memory,
                     .when_volatile = "It leaves the statement there."},
    [ASM_CROSSED] = {.plain = moves, .with_memory = holds, .when_volatile = holds},
};

static const habits clang_habits[ASM_FREEDOMS] = {
    [ASM_DELETED] = {.plain = "It deletes the statement, even if that is an atomic.",
                     .with_memory = kept_by_memory,
                     .when_volatile = "It keeps the statement."},
    [ASM_MERGED] = {.plain = "It merges the two, even across a store or a barrier.",
                    .with_memory = "It runs each one, because of \"memory\".",
                    .when_volatile = "It runs each one."},
    [ASM_HOISTED] = {.plain = "It has not been seen to hoist one past a barrier or a test.",
                     .with_memory = left_by_memory,
                     .when_volatile = "It leaves the statement there."},
    [ASM_CROSSED] = {.plain = moves,
                     .with_memory = holds,
                     .when_volatile = "It moves a load past the statement, into the branch that "
                                      "uses the value."},
};

static const char *habit_for(const asm_explanation *self, const habits *all, size_t freedom)
{
    /* "memory" decides what crosses a statement, and volatile decides the rest. */
    bool memory_decides = self->has_memory && (freedom == ASM_CROSSED || !self->is_volatile);
    if (memory_decides)
        return all[freedom].with_memory;
    return self->is_volatile ? all[freedom].when_volatile : all[freedom].plain;
}

/* The first instruction that ptxas may treat in that way, or NULL. A load comes before others. */
static const asm_step *free_step(const asm_code *code, size_t freedom)
{
    const asm_step *found = NULL;
    ASM_EACH_STEP (step, code) {
        bool is_repeatable =
            !(step->effects & (EFFECT_STRONG | EFFECT_VARIES | EFFECT_COLLECTIVE | EFFECT_DRIFTS));
        if (!step->has_no_effect ||
            (freedom != ASM_DELETED && !is_repeatable && !step->is_weak_load))
            continue;
        if (step->effects & EFFECT_READS)
            return step;
        found = found ? found : step;
    }
    return found;
}

static asm_tool crossing_in_ptxas(const asm_code *code)
{
    if (code->effects & EFFECT_ORDERS)
        return (asm_tool){.name = "ptxas",
                          .observed = "It keeps the order that the template's own fence, barrier "
                                      "or wait asks for, and no other."};
    if (code->effects & EFFECT_CLOCK)
        return (asm_tool){.name = "ptxas",
                          .observed = "It has been seen to leave loads and stores on their side of "
                                      "a clock read, but the read does not wait for them."};
    return (asm_tool){.name = "ptxas",
                      .may = true,
                      .observed = "It does not see \"memory\", and may reorder accesses as far as "
                                  "PTX's memory model allows for these instructions."};
}

static asm_tool freedom_of_ptxas(const asm_code *code, size_t freedom, arena *memory)
{
    static const char *const actions[][2] = {[ASM_DELETED] = {"deletes", "if its result is unused"},
                                             [ASM_MERGED] = {"may merge", "with one like it"},
                                             [ASM_HOISTED] = {"may move", "out of a loop"}};
    if (code->trouble)
        return (asm_tool){.name = "ptxas",
                          .may = true,
                          .observed =
                              "It goes by the instructions alone, which are unchecked here."};
    if (freedom == ASM_CROSSED)
        return crossing_in_ptxas(code);
    const asm_step *step = free_step(code, freedom);
    if (!step)
        return (asm_tool){.name = "ptxas",
                          .observed =
                              "It goes by the instructions alone, and these do not allow it."};

    const char *action =
        arena_printf(memory, "%s %s %s", actions[freedom][0], step->name, actions[freedom][1]);
    const char *hint = "";
    if (step->effects & EFFECT_READS && freedom == ASM_DELETED)
        hint = " Of loads, it keeps only ld.volatile and ld.mmio.";
    else if (step->is_weak_load && freedom == ASM_HOISTED)
        hint = " It removes a loop that only polls with this load.";
    return (asm_tool){.name = "ptxas",
                      .may = true,
                      .observed =
                          arena_printf(memory, "It sees neither volatile nor \"memory\", and %s.%s",
                                       action, hint)};
}

/* Tells nvcc, clang and ptxas apart in each freedom. */
static void add_tools(asm_explanation *self, const asm_code *code, arena *memory)
{
    for (size_t i = 0; i < ASM_FREEDOMS; i++) {
        asm_freedom *freedom = &self->freedoms[i];
        asm_tool ptxas = freedom_of_ptxas(code, i, memory);
        freedom->tools[0] = (asm_tool){
            .name = "nvcc", .may = freedom->may, .observed = habit_for(self, nvcc_habits, i)};
        freedom->tools[1] = (asm_tool){
            .name = "clang", .may = freedom->may, .observed = habit_for(self, clang_habits, i)};
        freedom->tools[2] = ptxas;
        freedom->tool_count = ASM_TOOLS;
        if (!ptxas.may)
            continue;
        if (!freedom->may)
            freedom->promised = arena_printf(memory, "%s That binds nvcc and clang, but not ptxas.",
                                             freedom->promised);
        freedom->observed =
            arena_printf(memory, "%s ptxas%s", freedom->observed, ptxas.observed + strlen("It"));
        freedom->may = true;
    }
}

/* tests/inline/model.py compiles this very code. */
static const asm_example clock_example = {
    .introduction = "An example in which \"memory\" matters:",
    .code = "asm volatile(\"mov.u32 %0, %%clock;\" : \"=r\"(start) :: \"memory\");\n"
            "int value = *p;\n"
            "asm volatile(\"mov.u32 %0, %%clock;\" : \"=r\"(stop) :: \"memory\");\n"
            "if (wanted) *out = value;",
    .outcome = "Without \"memory\", clang moves the load of *p into the if, after the second read, "
               "so that nothing is timed. With it, the load stays between the reads in the PTX. "
               "The second read still does not wait for the load: use the value before it."};

void ptx_asm_explain(asm_explanation *self, const asm_code *code, arena *memory)
{
    add_tools(self, code, memory);
    if (code->effects & EFFECT_CLOCK)
        self->example = clock_example;
    if (code->effects & EFFECT_READS && !(code->effects & (EFFECT_STRONG | EFFECT_WRITES)))
        asm_add_phrase(
            &self->remarks,
            "ptxas sees neither volatile nor \"memory\", and may merge this load with one like it. "
            "To poll, put .volatile, .relaxed or .acquire on the instruction.",
            memory);
    if (code->effects & (EFFECT_CARRY_IN | EFFECT_CARRY_OUT))
        asm_add_phrase(&self->remarks,
                       "The carry flag is no operand. It is safe only within one statement.",
                       memory);
}
