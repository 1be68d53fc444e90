#include "isa/amdgpu/run/survey.h"

#include "isa/amdgpu/run/polling.h"
#include "isa/amdgpu/run/translate.h"

/* Callees are not told apart. Past so many bytes of them, they are taken to do anything. */
enum { MOST_CALLED_BYTES = 1 << 18 };

typedef struct {
    const amd_kernel *kernel;
    amd_survey found;
    bool leaves; /* control may go past the bounds of the code that has been read */
} surveyor;

static void note_wait(surveyor *self, const ir_insn *read)
{
    self->found.reads_flags = true;
    self->found.awaits_shared |= (read->memory.spaces & IR_SHARED) != 0;
    self->found.awaits_global |= read->memory.spaces != IR_SHARED;
}

static void look_for_polls(surveyor *self, uint32_t start, uint32_t end)
{
    amd_insn insn;
    for (uint32_t at = start; at < end && amd_kernel_decode(self->kernel, at, &insn);
         at += insn.size) {
        ir_operand operands[IR_MAX_OPERANDS];
        ir_insn effects;
        amd_poll poll;
        if (!(insn.row->traits & T_LOADS))
            continue;
        amd_lower(&insn, at, &effects, operands);
        if (amd_find_poll(self->kernel, &effects, &poll))
            note_wait(self, &effects);
    }
}

static void note_access(surveyor *self, const amd_insn *insn, uint32_t address)
{
    const amd_meaning *meaning = amd_meaning_of(insn->row);
    bool is_atomic = meaning->value.terms, writes = insn->row->traits & T_STORES;
    self->found.writes_global |= writes && insn->format->kind != AMD_DS;
    self->found.has_scalar_store |= writes && insn->format->kind == AMD_SMEM;
    if (writes && !is_atomic)
        return;
    run_ordering as_load = amd_ordering_of(insn, RUN_LOAD, false);
    bool is_marked = is_atomic || run_is_strong_ordering(as_load);
    if (!is_marked && (!self->kernel->program->compiled || insn->format->kind == AMD_SMEM))
        return;

    ir_operand operands[IR_MAX_OPERANDS];
    ir_insn effects;
    amd_lower(insn, address, &effects, operands);
    if (!ir_result(&effects))
        return;
    if (!is_marked) {
        if (amd_acquire_sign_of(self->kernel, &effects) != AMD_NO_SIGN)
            note_wait(self, &effects);
        return;
    }
    if (is_atomic) {
        self->found.reads_flags = true;
        if (meaning->exchanges)
            note_wait(self, &effects);
        return;
    }

    bool is_data = amd_stores_untested(self->kernel, &effects);
    self->found.reads_flags |= !is_data || as_load.semantics != RUN_VOLATILE;
    if (!is_data && (effects.memory.bytes <= sizeof(uint64_t) ||
                     amd_use_of(self->kernel, &effects) == AMD_IS_TESTED))
        note_wait(self, &effects);
}

static void note_branch(surveyor *self, const amd_insn *insn, uint32_t address, uint32_t start,
                        uint32_t end)
{
    ir_operand operands[IR_MAX_OPERANDS];
    ir_insn effects;
    amd_lower(insn, address, &effects, operands);
    /* In a compiled kernel, an indirect jump is a long branch. */
    bool is_long_branch = effects.flow == IR_JUMP_INDIRECT && self->kernel->program->compiled &&
                          self->kernel->routine->kind == IR_KERNEL;
    if (effects.flow == IR_END || is_long_branch)
        return;
    bool is_indirect = effects.flow == IR_JUMP_INDIRECT || effects.flow == IR_CALL_INDIRECT;
    self->leaves |= is_indirect || effects.value < start || effects.value >= end;
    if (!is_indirect && address - effects.value < AMD_LONGEST_POLL)
        look_for_polls(self, effects.value, address);
}

static void read_code(surveyor *self, uint32_t start, uint32_t end)
{
    for (uint32_t at = start, size; at < end; at += size) {
        amd_insn insn;
        size = 4;
        if (!amd_kernel_decode(self->kernel, at, &insn))
            continue;
        size = insn.size;
        amd_translator *translate = amd_meaning_of(insn.row)->translate;
        self->found.has_barrier |= translate == amd_run_barrier;
        self->found.reads_flags |= translate == amd_run_gws;
        if (insn.row->traits & (T_LOADS | T_STORES))
            note_access(self, &insn, at);
        else if (insn.row->flow != IR_NEXT)
            note_branch(self, &insn, at, start, end);
    }
}

/* Hand-written code may run on through its labels, and so ends only at the next kernel. */
static uint32_t end_of(const amd_program *program, const amd_routine *routine)
{
    const ir_code *code = &program->image->code;
    const amd_routine *first = program->routines.items;
    const amd_routine *next = amd_routine_at(program, routine->address);
    if (program->compiled && routine->end > routine->address)
        return routine->end;
    for (size_t i = next ? (size_t)(next - first) + 1 : 0; i < program->routines.count; i++)
        if (first[i].address > routine->address &&
            (program->compiled || first[i].kind == IR_KERNEL))
            return first[i].address;
    return code->address + (uint32_t)code->size;
}

/* Compiled code calls only functions. Returns false if there is too much to read. */
static bool read_callees(surveyor *self)
{
    const amd_program *program = self->kernel->program;
    const ir_code *code = &program->image->code;
    if (!program->compiled) {
        if (code->size > MOST_CALLED_BYTES)
            return false;
        read_code(self, code->address, code->address + (uint32_t)code->size);
        return true;
    }

    uint64_t bytes = 0;
    for (size_t i = 0; i < program->routines.count && bytes <= MOST_CALLED_BYTES; i++) {
        const amd_routine *routine = &program->routines.items[i];
        bytes += routine->kind == IR_KERNEL ? 0 : end_of(program, routine) - routine->address;
    }
    for (size_t i = 0; i < program->routines.count && bytes <= MOST_CALLED_BYTES; i++) {
        const amd_routine *routine = &program->routines.items[i];
        if (routine->kind != IR_KERNEL)
            read_code(self, routine->address, end_of(program, routine));
    }
    /* A stripped file may have functions that no symbol names. */
    return bytes && bytes <= MOST_CALLED_BYTES;
}

amd_survey amd_survey_kernel(const amd_kernel *kernel)
{
    surveyor self = {.kernel = kernel};
    read_code(&self, kernel->routine->address, end_of(kernel->program, kernel->routine));
    if (!self.leaves || read_callees(&self))
        return self.found;
    return (amd_survey){.reads_flags = true,
                        .awaits_shared = true,
                        .awaits_global = true,
                        .has_barrier = true,
                        .writes_global = true,
                        .has_scalar_store = true};
}
