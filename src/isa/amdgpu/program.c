#include "isa/amdgpu/program.h"

#include "base/error.h"
#include "isa/amdgpu/note.h"

#include <stdlib.h>

typedef struct {
    amd_program *program;
    GHashTable *metadata;
    GHashTable *in_code; /* name to image_symbol */
    GHashTable *entries; /* the addresses that have a routine */
} reader;

static bool read_metadata(reader *self, GError **error)
{
    image *from = self->program->image;
    for (size_t i = 0; i < from->notes.count; i++) {
        const image_note *note = &from->notes.items[i];
        if (note->type == NOTE_METADATA && strcmp(note->owner, "AMDGPU") == 0 &&
            !amd_metadata_read(self->metadata, note->bytes, note->size, &from->memory, error))
            return false;
    }
    return true;
}

static void add_routine(reader *self, amd_routine routine)
{
    *LIST_ADD(&self->program->image->memory, self->program->routines) = routine;
    g_hash_table_add(self->entries, GUINT_TO_POINTER(routine.address));
}

static uint32_t end_of(const image_symbol *symbol)
{
    return symbol && symbol->size ? symbol->address + symbol->size : 0;
}

static bool add_kernel(reader *self, const image_symbol *symbol, bool is_old, GError **error)
{
    amd_program *program = self->program;
    const ir_code *code = &program->image->code;
    if (symbol->available < (is_old ? AMD_OLD_HEADER_SIZE : AMD_DESCRIPTOR_SIZE))
        return fail(error, "the kernel descriptor %s is cut short", symbol->name);

    size_t name_length = strlen(symbol->name) - (is_old ? 0 : strlen(".kd"));
    amd_routine kernel = {
        .name = arena_slice(&program->image->memory, symbol->name, name_length),
        .kind = IR_KERNEL,
        .descriptor =
            is_old ? amd_descriptor_read_old(symbol->bytes) : amd_descriptor_read(symbol->bytes),
        .metadata = g_hash_table_lookup(self->metadata, symbol->name),
    };
    uint64_t address = symbol->address + (uint64_t)kernel.descriptor.entry_offset;
    if (address - code->address >= code->size || address % 4)
        return fail(error, "the descriptor of kernel %s does not point at code", kernel.name);
    const image_symbol *label = g_hash_table_lookup(self->in_code, kernel.name);
    kernel.address = (uint32_t)address;
    kernel.end = end_of(label) > address ? end_of(label) : 0;
    kernel.mode = amd_descriptor_mode(&kernel.descriptor, program->mode.target);
    program->compiled |= kernel.metadata && kernel.metadata->from_compiler;
    program->mode = kernel.mode;
    add_routine(self, kernel);
    return true;
}

static bool add_kernels(reader *self, GError **error)
{
    const image *from = self->program->image;
    for (size_t i = 0; i < from->symbols.count; i++)
        if (from->symbols.items[i].in_code)
            g_hash_table_insert(self->in_code, (void *)from->symbols.items[i].name,
                                &from->symbols.items[i]);
    for (size_t i = 0; i < from->symbols.count; i++) {
        const image_symbol *symbol = &from->symbols.items[i];
        bool is_old = symbol->type == SYMBOL_OLD_KERNEL;
        if ((is_old || g_str_has_suffix(symbol->name, ".kd")) &&
            !add_kernel(self, symbol, is_old, error))
            return false;
    }
    return true;
}

static void add_functions(reader *self)
{
    amd_program *program = self->program;
    const image *from = program->image;
    bool has_kernels = program->routines.count;
    for (size_t i = 0; i < from->symbols.count; i++) {
        const image_symbol *symbol = &from->symbols.items[i];
        if (symbol->type == STT_FUNC && symbol->in_code &&
            !g_hash_table_contains(self->entries, GUINT_TO_POINTER(symbol->address)))
            add_routine(self, (amd_routine){.name = symbol->name,
                                            .kind = IR_FUNCTION,
                                            .address = symbol->address,
                                            .end = end_of(symbol),
                                            .mode = program->mode});
    }

    for (size_t i = 0; !has_kernels && i < from->code_sections.count; i++) {
        const image_section *section = &from->code_sections.items[i];
        if (!g_hash_table_contains(self->entries, GUINT_TO_POINTER(section->address)) &&
            !(program->compiled && program->routines.count))
            add_routine(self, (amd_routine){.name = section->name,
                                            .kind = IR_FRAGMENT,
                                            .address = section->address,
                                            .end = section->address + section->size,
                                            .mode = program->mode});
    }
}

/* With no descriptor to say, the first scalar instruction that writes EXEC shows the wave size. */
static uint8_t wave_size_in_code(const ir_code *code, unsigned isa)
{
    const amd_decoder *decoder = amd_decoder_for(isa, 32);
    amd_insn insn;
    for (uint32_t at = 0; at + 4 <= code->size; at += insn.size) {
        if (!amd_decode(decoder, code->bytes + at, code->size - at, &insn))
            insn.size = 4;
        else if (insn.row->classes & C_SALU && insn.operand_count &&
                 insn.operands[0].access & AMD_WRITE &&
                 (insn.row->implicit & AMD_WRITES_EXEC || insn.operands[0].value == AMD_EXEC))
            return insn.operands[0].count == 2 ? 64 : 32;
    }
    return 32;
}

static int compare_routines(const void *left, const void *right)
{
    const amd_routine *a = left, *b = right;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return strcmp(a->name, b->name);
}

bool amd_program_read(amd_program *program, image *from, amd_target target, unsigned wave_size,
                      GError **error)
{
    g_autofree char *target_name = amd_target_name(target);
    bool is_wave32 = amd_processor_has(target.processor, FEATURE_WAVE32) && wave_size != 64;
    *program = (amd_program){.image = from,
                             .mode = {.target = target, .wave_size = is_wave32 ? 32 : 64},
                             .target_name = arena_string(&from->memory, target_name),
                             .compiled = from->made_by_compiler};
    g_autoptr(GHashTable) metadata = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) in_code = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) entries = g_hash_table_new(NULL, NULL);
    reader self = {
        .program = program, .metadata = metadata, .in_code = in_code, .entries = entries};
    if (!read_metadata(&self, error) || !add_kernels(&self, error))
        return false;
    if (is_wave32 && !wave_size && !program->routines.count)
        program->mode.wave_size = wave_size_in_code(&from->code, target.processor->isa);
    add_functions(&self);
    if (program->routines.count)
        qsort(program->routines.items, program->routines.count, sizeof(amd_routine),
              compare_routines);
    return true;
}

const amd_routine *amd_routine_at(const amd_program *program, uint32_t address)
{
    size_t low = 0, high = program->routines.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (program->routines.items[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &program->routines.items[low - 1] : NULL;
}

static void describe_inputs(ir_entry *entry, const amd_routine *kernel, unsigned isa)
{
    /* The user SGPRs start with these, where they are enabled. */
    enum { SCRATCH_BUFFER = 1, DISPATCH = 2, QUEUE = 4, ARGUMENTS = 8 };
    unsigned settings = kernel->descriptor.user_settings;
    entry->has_arguments = settings & ARGUMENTS;
    entry->argument_pointer = 4U * !!(settings & SCRATCH_BUFFER) + 2U * !!(settings & DISPATCH) +
                              2U * !!(settings & QUEUE);

    bool has_more_ids = amd_extract(kernel->descriptor.rsrc2, RSRC2_TIDIG_COMP_CNT);
    entry->packs_thread_ids = has_more_ids && amd_isa_has(isa, FEATURE_PACKED_THREAD_IDS);
    if (kernel->metadata)
        entry->most_threads = (uint32_t)MIN(kernel->metadata->max_workgroup_size, UINT32_MAX);
}

void amd_launch_init(amd_launch *launch, const amd_program *program, const amd_routine *routine)
{
    amd_machine_init(&launch->machine, routine->mode);
    launch->entry = (ir_entry){.kind = routine->kind,
                               .address = routine->address,
                               .end = routine->end,
                               .compiled = program->compiled,
                               .llvm_version = program->image->clang_version};
    if (routine->kind != IR_KERNEL)
        return;
    amd_descriptor_defined(&routine->descriptor, launch->machine.isa, launch->defined);
    amd_descriptor_allocations(&routine->descriptor, routine->metadata, routine->mode.target,
                               launch->entry.allocations);
    launch->entry.defined = launch->defined;
    describe_inputs(&launch->entry, routine, launch->machine.isa);
    launch->entry.shared_bytes = routine->descriptor.lds_bytes;
}
