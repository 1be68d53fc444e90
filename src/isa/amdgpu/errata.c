/* The sources are LLVM's hazard recogniser and SIInsertWaitcnts, whose output avoids all of these.
 */
#include "isa/amdgpu/errata.h"

#include "diag/causes.h"
#include "isa/amdgpu/aperture.h"
#include "isa/amdgpu/hazards/errata.h"
#include "isa/amdgpu/hazards/expert.h"
#include "isa/amdgpu/modes.h"

enum { VGPR_BLOCK = 8, LAST_VGPR = AMD_A0 - 1 };

static bool names_register(const ir_function *function, uint32_t reg)
{
    for (uint32_t i = 0; i < function->insn_count; i++) {
        IR_EACH_OPERAND (operand, &function->insns[i]) {
            if (ir_covers(operand, reg) && !(operand->roles & IR_UNBOUNDED))
                return true;
        }
    }
    return false;
}

static const ir_operand *shift_amount(const ir_insn *insn)
{
    IR_EACH_OPERAND (operand, insn) {
        if (operand->position == 1 && operand->reg - AMD_V0 <= LAST_VGPR - AMD_V0 &&
            operand->count == 1)
            return operand;
    }
    return NULL;
}

/* gfx90a reads the amount of a 64-bit shift as a pair, which goes wrong if the next block is not
 * there. */
static void check_wide_shifts(checker *check)
{
    const ir_function *function = check->function;
    const ir_allocation *vgprs = &function->entry->allocations[AMD_VGPR_FILE];
    bool is_kernel = function->entry->kind == IR_KERNEL;
    uint32_t judged = 0; /* the set of blocks */
    for (const ir_insn *insn = function->insns; insn < function->insns + function->insn_count;
         insn++) {
        const ir_operand *amount =
            amd_rows[insn->opcode].traits & T_WIDE_SHIFT ? shift_amount(insn) : NULL;
        if (!amount || (amount->reg + 1) % VGPR_BLOCK)
            continue;

        uint32_t next = amount->reg + 1 - AMD_V0, block = 1U << (next / VGPR_BLOCK - 1);
        const char *name = check_registers_text(check, amount->reg, 1);
        diagnostic *diag = NULL;
        if (is_kernel && next == vgprs->allocated)
            diag = check_report(
                check, RULE_PAST_ALLOCATION, IFL_ERROR, insn, amount, "the shift amount",
                check_text(check,
                           "%s is the last VGPR that the kernel is given, and on gfx90a a "
                           "64-bit shift by that register gives a wrong result",
                           name));
        else if (!is_kernel && !(judged & block) &&
                 (amount->reg == LAST_VGPR || !names_register(function, amount->reg + 1)))
            diag = check_report(
                check, RULE_UNMODELLED, IFL_NOTE, insn, amount, "the shift amount",
                check_text(check,
                           "on gfx90a a 64-bit shift by %s goes wrong if that is the last VGPR "
                           "allocated, which only a kernel descriptor tells",
                           name));

        judged |= block;
        if (!diag)
            continue;
        diag->cause = cause_name(is_kernel ? CAUSE_WIDE_SHIFT : CAUSE_UNCHECKED_WIDE_SHIFT);
        diag->fix = "keep the amount in another register";
    }
}

/* Recent LLVM guards gfx942 and gfx950 against the same fault, which nobody has reported there. */
static void note_wide_shifts(checker *check)
{
    const ir_function *function = check->function;
    uint32_t last = AMD_V0 + function->entry->allocations[AMD_VGPR_FILE].allocated - 1;
    for (const ir_insn *insn = function->insns; insn < function->insns + function->insn_count;
         insn++) {
        const ir_operand *amount =
            amd_rows[insn->opcode].traits & T_WIDE_SHIFT ? shift_amount(insn) : NULL;
        if (!amount || amount->reg != last || (last + 1) % VGPR_BLOCK)
            continue;
        diagnostic *diag = check_report(
            check, RULE_PAST_ALLOCATION, IFL_NOTE, insn, amount, "the shift amount",
            check_text(check,
                       "%s is the last VGPR that the kernel is given; a 64-bit shift by that "
                       "register goes wrong on gfx90a, and recent LLVM avoids it here too",
                       check_registers_text(check, last, 1)));
        diag->cause = cause_name(CAUSE_WIDE_SHIFT);
        diag->fix = "keep the amount in another register";
    }
}

/* Other waves of the kernel may be at an MFMA at any time, so no distance makes this safe. */
static void check_packed_op_sel(checker *check, const ir_code *code)
{
    enum { FIRST_TWO_SOURCES = 3, SECOND_SOURCE = 2 };
    const ir_function *function = check->function;
    const ir_insn *end = function->insns + function->insn_count, *mfma = function->insns;
    while (!(mfma->classes & C_MFMA))
        mfma++;

    for (const ir_insn *insn = function->insns; insn < end; insn++) {
        mfma = insn->classes & C_MFMA ? insn : mfma;
        if (!(amd_rows[insn->opcode].traits & T_PACKED_F32))
            continue;
        amd_insn decoded = amd_decode_again(function, code, insn);
        if ((amd_op_sel(&decoded) & FIRST_TWO_SOURCES) != SECOND_SOURCE)
            continue;

        diagnostic *diag = check_report(
            check, RULE_MATRIX, IFL_WARNING, insn, NULL, "may lose its low half",
            "on gfx950, packed f32 arithmetic with op_sel:[0,1] can lose the low half of its "
            "result while the matrix unit is at work");
        diag->cause = cause_name(CAUSE_PACKED_OP_SEL);
        diag->edit = edit_decline("no wait helps here; the instruction has to be rewritten, which "
                                  "may take a spare register");
        diag->fix = function->entry->compiled
                        ? "compile with -Xclang -target-feature -Xclang -packed-fp32-ops"
                        : "compute the two halves with one unpacked instruction each";
        check_note(diag, mfma, NULL, "matrix work",
                   "this wave, or another one, may be running an MFMA such as this");
    }
}

static bool lowers_priority(const checker *check, const ir_code *code, const ir_insn *insn)
{
    if (!g_str_equal(amd_rows[insn->opcode].mnemonic, "s_setprio") || insn->flow != IR_NEXT)
        return false;
    amd_insn decoded = amd_decode_again(check->function, code, insn);
    return !amd_get(&decoded, F_SIMM);
}

static void check_export_priority(checker *check, const ir_code *code)
{
    const ir_function *function = check->function;
    const ir_insn **by_address = ir_by_address(function, check->scratch);
    for (uint32_t i = 0; i < function->insn_count; i++) {
        bool has_next = i + 1 < function->insn_count;
        if (!(by_address[i]->classes & C_EXPORT) ||
            (has_next && (by_address[i + 1]->classes & C_EXPORT ||
                          lowers_priority(check, code, by_address[i + 1]))))
            continue;
        diagnostic *diag =
            check_report(check, RULE_UNMODELLED, IFL_NOTE, by_address[i], NULL, NULL,
                         "gfx11.5 needs the wave's priority lowered after its exports, and "
                         "priorities are not modelled");
        diag->cause = cause_name(CAUSE_EXPORT_PRIORITY);
        diag->fix = "follow the exports as LLVM does, in a shader that runs at priority 2";
        diag->fix_code = "s_setprio 0\ns_waitcnt_expcnt null, 0x0\ns_nop 0\ns_nop 0\ns_setprio 2";
    }
}

/* gfx11.5 may serve a point sample as a load, which can overtake an earlier sample to its
 * registers. */
static void check_point_samples(checker *check)
{
    const ir_function *function = check->function;
    unsigned samples = 0;
    for (uint32_t i = 0; i < function->insn_count; i++)
        samples += function->insns[i].queues >> Q_SAMPLE & 1;
    if (!samples)
        return;

    amd_machine unordered = *(const amd_machine *)check->machine;
    diagnostic_list results = {0};
    unordered.ir.queues[Q_SAMPLE].lands_before = 0;
    check_waits(&(checker){.function = function,
                           .machine = &unordered.ir,
                           .scratch = check->scratch,
                           .results = &results});

    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < check->results->diagnostics.count; i++)
        g_hash_table_add(known, GUINT_TO_POINTER(check->results->diagnostics.items[i].at.address));
    for (size_t i = 0; i < results.diagnostics.count; i++) {
        const diagnostic *found = &results.diagnostics.items[i];
        if (found->rule != rule_name(RULE_EARLY_WRITE) ||
            g_hash_table_contains(known, GUINT_TO_POINTER(found->at.address)))
            continue;
        diagnostic *diag = check_report(check, RULE_UNMODELLED, IFL_NOTE,
                                        &(ir_insn){.address = found->at.address}, NULL, NULL,
                                        "an earlier sample to these registers is in flight, and "
                                        "on gfx11.5 this one overtakes it if "
                                        "its sampler makes it a point sample");
        diag->cause = cause_name(CAUSE_POINT_SAMPLE);
        diag->distance = found->distance;
        diag->fix = "wait before this instruction";
        diag->fix_code = arena_string(&check->results->memory, found->fix_code);
    }
    arena_free(&results.memory);
}

static void check_shared_vgprs(checker *check, const amd_routine *routine)
{
    const ir_function *function = check->function;
    for (const ir_insn *insn = function->insns; insn < function->insns + function->insn_count;
         insn++) {
        const ir_operand *shared = amd_shared_vgpr_in(&routine->descriptor, routine->mode, insn);
        if (!shared)
            continue;
        diagnostic *diag = check_report(
            check, RULE_UNMODELLED, IFL_NOTE, insn, shared, "first used here",
            "this is a shared VGPR, which both halves of the wave use, and what one half does "
            "to the other's values is not modelled");
        diag->cause = cause_name(CAUSE_SHARED_VGPRS);
        return;
    }
}

static void check_old_flat(checker *check, const amd_routine *kernel)
{
    const ir_function *function = check->function;
    const ir_insn *insn = function->insns, *end = insn + function->insn_count;
    while (insn < end && (insn->classes & (C_VMEM | C_SEGMENT_VMEM)) != C_VMEM)
        insn++;
    if (insn == end || !amd_may_load_aperture(function, kernel))
        return;
    diagnostic *diag = check_report(
        check, RULE_UNMODELLED, IFL_NOTE, insn, NULL, "the first flat access",
        "this kernel can form flat addresses in LDS, which need lgkmcnt(0) and a limit in m0, "
        "but on gfx7 and gfx8 flat accesses are checked as ones to global memory");
    diag->cause = cause_name(CAUSE_FLAT_TO_LDS);
}

void amd_check_errata(checker *check, const ir_code *code, const amd_routine *routine)
{
    const amd_processor *processor = routine->mode.target.processor;
    if (amd_shared_vgprs(&routine->descriptor, routine->mode))
        check_shared_vgprs(check, routine);
    /* A compiled function cannot know its kernel's allocation, and avoids the fault in all of them.
     */
    if (amd_processor_has(processor, FEATURE_WIDE_SHIFT_BUG) &&
        (routine->kind == IR_KERNEL || !check->function->entry->compiled))
        check_wide_shifts(check);
    if (amd_processor_has(processor, FEATURE_SUSPECTED_WIDE_SHIFT_BUG) &&
        routine->kind == IR_KERNEL && check->pedantic)
        note_wide_shifts(check);
    if (check->function->classes & C_MFMA &&
        amd_processor_has(processor, FEATURE_PACKED_OP_SEL_BUG))
        check_packed_op_sel(check, code);
    if (!amd_processor_has(processor, FEATURE_GLOBAL_INSTRUCTIONS) && routine->kind == IR_KERNEL &&
        !check->function->entry->compiled)
        check_old_flat(check, routine);
    amd_check_faulty_forms(check, code);
    amd_check_freed_scratch(check);
    amd_check_expert_mode(check, code);

    if (check->function->entry->compiled)
        return;
    if (amd_processor_has(processor, FEATURE_EXPORT_PRIORITY_BUG) &&
        check->function->classes & C_EXPORT)
        check_export_priority(check, code);
    if (amd_processor_has(processor, FEATURE_POINT_SAMPLE_ACCELERATION))
        check_point_samples(check);
}
