#include "isa/nvidia/ptx/run/launch.h"

#include "base/demangle.h"
#include "emu/build.h"
#include "isa/nvidia/common/tensor_map.h"

enum { POINTER = 8, MOST_SCRATCH_POINTERS = 2 };

static const ptx_statement *head_of(const ptx_code *code)
{
    return code->routines.items[0]->function->head;
}

/*
 * PTX does not say which arguments are pointers. So each register remembers the argument that it
 * was loaded from, through moves and sums, until it is used as an address.
 */
typedef struct {
    uint32_t offset; /* plus 1, or 0 for none */
    bool is_place;   /* the register holds the argument's address, and not its value */
} origin;

typedef struct {
    origin *origins; /* by row */
    GHashTable *pointers;
    GHashTable *floats; /* from the offset, plus 1, to the bits of a float that is loaded there */
} pointer_search;

static origin origin_of(const pointer_search *self, const ptx_value *value)
{
    if (value->kind == PTX_IS_SYMBOL && value->space == PTX_PARAM)
        return (origin){.offset = (uint32_t)value->value + 1, .is_place = true};
    origin found = value->kind == PTX_IS_REGISTER ? self->origins[value->reg] : (origin){0};
    found.offset += found.is_place ? (uint32_t)value->value : 0;
    return found;
}

static bool is_pointer(const pointer_search *self, origin value)
{
    return !value.is_place && g_hash_table_contains(self->pointers, GUINT_TO_POINTER(value.offset));
}

static void use_as_address(const pointer_search *self, origin value)
{
    if (value.offset % POINTER == 1 && !value.is_place)
        g_hash_table_add(self->pointers, GUINT_TO_POINTER(value.offset));
}

static origin moved_by(origin place, const ptx_value *distance)
{
    if (distance->kind != PTX_IS_NUMBER)
        return (origin){0};
    return (origin){.offset = place.offset + (uint32_t)distance->value, .is_place = true};
}

static origin origin_of_result(const pointer_search *self, const ptx_insn *insn)
{
    const ptx_value *operands = insn->operands;
    origin first = origin_of(self, &operands[1]),
           last = origin_of(self, &operands[insn->operand_count - 1]);
    if (ptx_is(insn, "ld") && operands[1].kind == PTX_IS_ADDRESS && operands[1].count) {
        const ptx_opcode *opcode = &insn->statement->opcode;
        first = origin_of(self, operands[1].parts);
        if (self->floats && first.is_place && opcode->type_count &&
            opcode->types[0]->class == PTX_FLOAT)
            g_hash_table_insert(self->floats, GUINT_TO_POINTER(first.offset),
                                GUINT_TO_POINTER(opcode->types[0]->bits));
        return (origin){first.is_place ? first.offset : 0};
    }

    if (ptx_is(insn, "cvta"))
        use_as_address(self, first);
    if (ptx_is(insn, "add") && first.is_place)
        return moved_by(first, &operands[insn->operand_count - 1]);
    if (ptx_is(insn, "mad") || (ptx_is(insn, "add") && (!first.offset || is_pointer(self, last))))
        return last;

    bool passes_first_on = ptx_is(insn, "mov") || ptx_is(insn, "cvta") || ptx_is(insn, "add") ||
                           ptx_is(insn, "sub") || ptx_is(insn, "selp");
    return passes_first_on ? first : (origin){0};
}

static void follow(const pointer_search *self, const ptx_insn *insn)
{
    for (const ptx_value *operand = insn->operands; operand < insn->operands + insn->operand_count;
         operand++)
        if (operand->kind == PTX_IS_ADDRESS && operand->count)
            use_as_address(self, origin_of(self, operand->parts));
    if (insn->kind != PTX_PLAIN || insn->operand_count < 2)
        return;
    origin made = origin_of_result(self, insn);
    bool is_vector = insn->operands->kind == PTX_IS_VECTOR;
    for (uint32_t i = 0; i < (is_vector ? insn->operands->count : 1); i++) {
        const ptx_value *result = is_vector ? &insn->operands->parts[i] : insn->operands;
        if (result->is_written)
            self->origins[result->reg] =
                result->bits == 64 && made.offset
                    ? (origin){.offset = made.offset + i * POINTER, .is_place = made.is_place}
                    : (origin){0};
    }
}

/* floats is filled in too, unless it is NULL. */
static GHashTable *find_pointers(const ptx_code *code, GHashTable *floats)
{
    g_autofree origin *origins = g_new0(origin, code->row_count + 1);
    pointer_search search = {
        .origins = origins, .pointers = g_hash_table_new(NULL, NULL), .floats = floats};
    for (uint32_t i = 0; i < code->routines.items[0]->count; i++)
        follow(&search, &code->insns.items[i]);
    return search.pointers;
}

static bool encode_map(const ifl_tensor_map *given, uint64_t address, uint8_t *to,
                       const char **fault)
{
    nv_tensor_map map = nv_tensor_map_of(given, address);
    memcpy(to, &map, sizeof map);
    return !(*fault = nv_tensor_map_fault(&map));
}

run_signature ptx_signature_of(const ptx_code *code, arena *memory)
{
    const ptx_statement *head = head_of(code);
    g_autoptr(GHashTable) floats = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) pointers = find_pointers(code, floats);
    run_parameter *parameters = ARENA_ARRAY(memory, run_parameter, head->variables.count + 1);
    ifl_argument *arguments = ARENA_ARRAY(memory, ifl_argument, head->variables.count + 1);
    const char *name = demangle(memory, head->name);
    run_signature signature = {.name = arena_slice(memory, name, strcspn(name, "(")),
                               .arguments = arguments,
                               .count = head->variables.count,
                               .encode_map = encode_map,
                               .symbol = head->name,
                               .parameters = parameters};

    for (size_t i = 0; i < signature.count; i++) {
        const ptx_variable *variable = &head->variables.items[i];
        uint32_t size = ptx_size_of(variable),
                 offset = ptx_place_parameter(&signature.bytes, size, ptx_alignment_of(variable));
        bool is_used = g_hash_table_contains(pointers, GUINT_TO_POINTER(offset + 1)),
             is_buffer = size == POINTER && (is_used || variable->is_pointer);
        uint32_t float_bits =
            GPOINTER_TO_UINT(g_hash_table_lookup(floats, GUINT_TO_POINTER(offset + 1)));
        parameters[i] = (run_parameter){
            .symbol = variable->name,
            .alignment = ptx_alignment_of(variable),
            .is_read_as_float = !variable->is_array && float_bits >= 32 && float_bits / 8 == size};

        arguments[i] = (ifl_argument){
            .kind = is_buffer ? "global_buffer" : "by_value", .offset = offset, .size = size};
        /* A compiler's names only repeat the kernel's. */
        if (!g_str_has_prefix(variable->name, head->name) || !strstr(variable->name, "_param_"))
            arguments[i].name = variable->name;
        if (!is_buffer && !variable->is_array)
            arguments[i].type = variable->type->name;

        /* Triton adds pointers to scratch memory, which few kernels use. */
        signature.optional = variable->is_pointer && !is_used && strstr(variable->name, "_param_")
                                 ? MIN(signature.optional + 1, MOST_SCRATCH_POINTERS)
                                 : 0;
    }
    return signature;
}

run_signature ptx_guess_pointers(const ptx_code *code, arena *memory)
{
    run_signature signature = ptx_signature_of(code, memory);
    g_autoptr(GHashTable) pointers = find_pointers(code, NULL);
    LIST(ifl_argument) found = {0};
    signature.bytes = MIN(signature.bytes, RUN_MOST_ARGUMENT_BYTES);
    *LIST_ADD(memory, found) = (ifl_argument){.kind = "by_value", .size = signature.bytes};
    for (size_t i = 0; i < signature.count; i++) {
        const ifl_argument *declared = &signature.arguments[i];
        for (uint64_t at = declared->offset;
             at + POINTER <= MIN(declared->offset + declared->size, signature.bytes); at += POINTER)
            if (*declared->kind == 'g' || g_hash_table_contains(pointers, GUINT_TO_POINTER(at + 1)))
                *LIST_ADD(memory, found) =
                    (ifl_argument){.name = declared->name ? declared->name
                                                          : arena_printf(memory, "argument %zu", i),
                                   .kind = "global_buffer",
                                   .offset = at,
                                   .size = POINTER};
    }
    signature.arguments = found.items;
    signature.parameters = NULL;
    signature.count = found.count;
    return signature;
}

void ptx_dispatch(run_launch *launch, const ptx_kernel *kernel, uint32_t dynamic_bytes,
                  const run_inputs *arguments)
{
    const ptx_code *code = kernel->code;
    nv_dispatch(launch, &kernel->machine, code->shared_bytes, dynamic_bytes, arguments);
    launch->entry = code->insns.items->address;
    launch->scratch_bytes = code->stack_bytes;
    run_will_write(&(run_builder){.program = launch->program}, NV_FIRST_FREE_ROW,
                   PTX_FIRST_OWN - NV_FIRST_FREE_ROW);
}
