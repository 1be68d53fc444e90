/* cp in all its forms, and st.async and red.async. */
#include "isa/nvidia/common/copies.h"
#include "emu/commit_groups.h"
#include "isa/nvidia/common/tensors.h"
#include "isa/nvidia/ptx/run/tags.h"

/* The optional fourth operand is a number of bytes, or a predicate that says to read none. */
static run_value read_source_size(ptx_translation *self, uint32_t size)
{
    if (self->insn->operand_count <= 3U + HAS(self, "L2::cache_hint"))
        return run_constant(size);
    const ptx_value *given = &self->insn->operands[3];
    if (given->kind == PTX_IS_REGISTER && given->bits == 1)
        return APPLY(self->builder, select_32, READ(self, 3, pred), run_constant(0),
                     run_constant(size));
    return READ(self, 3, u32);
}

static void run_async_copy(ptx_translation *self)
{
    const ptx_value *operands = self->insn->operands;
    nv_async_copy copy = {.size = (uint32_t)ptx_immediate(self, &operands[2])};
    copy.source = ptx_read_address(self, &operands[1], PTX_GLOBAL);
    copy.source_size = read_source_size(self, copy.size);
    copy.destination = ptx_read_address(self, &operands[0], PTX_SHARED);
    nv_add_async_copy(ptx_emitter(self), &copy);
}

/* The mbarrier and the multicast mask, if the form has them, are the operands from index on. */
static nv_bulk_form read_bulk_form(ptx_translation *self, uint32_t index)
{
    run_value mbarrier = RUN_NONE, multicast_mask = RUN_NONE;
    if (!HAS(self, "bulk_group"))
        mbarrier = ptx_read_shared_address(self, index);
    if (HAS(self, "multicast::cluster"))
        multicast_mask = ptx_read_loosely(self, ptx_operand_at(self, index + 1), PTX_TYPE(b16));

    nv_bulk_form form = nv_bulk_form_of(self->builder, mbarrier, multicast_mask);
    form.from_shared = ptx_space_at(self, 1) == PTX_SHARED;
    return form;
}

static run_value read_generic_address(ptx_translation *self, uint32_t index)
{
    ptx_space space = ptx_space_at(self, index);
    if (space != PTX_SHARED)
        return ptx_read_address_value(self, index, space);
    return APPLY(self->builder, join, ptx_read_shared_address(self, index),
                 run_constant(nv_generic(0) >> 32));
}

static void run_bulk_copy(ptx_translation *self)
{
    nv_bulk_form form = read_bulk_form(self, 3);
    if (HAS(self, "reduce")) {
        run_operation reduction = ptx_atomic_operation(self, ptx_type_at(self, 0), false);
        form.formula = reduction.formula;
        form.element_bytes = reduction.bytes;
    }

    run_value destination = read_generic_address(self, 0);
    run_value source = read_generic_address(self, 1);
    nv_add_bulk_copy(ptx_emitter(self), &form, destination, source, READ(self, 2, u32));
}

/* Gives NULL if elements of this type do not allow the reduction. */
static const run_term *reduction_formula(const char *reduction, unsigned element)
{
    /* Each has the type for arithmetic, and that for and, or and xor. */
    static const char *const types[NV_ELEMENT_TYPES][2] = {
        [IFL_U32] = {"u32", "b32"}, [IFL_I32] = {"s32", "b32"}, [IFL_U64] = {"u64", "b64"},
        [IFL_I64] = {"s64", "b64"}, [IFL_F16] = {"f16"},        [IFL_F32] = {"f32"},
        [IFL_F32_FTZ] = {"f32"},    [IFL_F64] = {"f64"},        [IFL_BF16] = {"bf16"},
        [IFL_TF32] = {"f32"},       [IFL_TF32_FTZ] = {"f32"},
    };
    for (size_t i = 0; i < 2 && types[element][i]; i++) {
        const ptx_type *type = ptx_type_named(types[element][i]);
        const ptx_meaning *meaning =
            ptx_find_meaning("atom", (const char *[]){reduction, NULL}, &type, 1);
        if (meaning)
            return meaning->value;
    }
    return NULL;
}

static void run_tensor_copy(ptx_translation *self)
{
    static const char *const reductions[] = {"add", "min", "max", "inc", "dec", "and", "or", "xor"};
    nv_tensor_copy copy = {.form = read_bulk_form(self, 2),
                           .dimensions = (uint32_t)(ptx_choice(self, "1d|2d|3d|4d|5d") + 1)};
    int reduction = ptx_choice(self, "add|min|max|inc|dec|and|or|xor");
    copy.reduces = reduction >= 0;
    for (unsigned element = 0; copy.reduces && element < NV_ELEMENT_TYPES; element++)
        copy.formulas[element] = reduction_formula(reductions[reduction], element);

    /* The destination is the first operand, and the source the second. */
    uint32_t tensor_index = copy.form.to_shared ? 1 : 0;
    const ptx_value *tensor = ptx_operand_at(self, tensor_index);
    const ptx_value *coordinates = ptx_elements(self, &tensor->parts[1], copy.dimensions);
    copy.coordinates = run_temporary(self->builder, NV_MOST_DIMENSIONS, false).reg;
    for (uint32_t axis = 0; coordinates && axis < copy.dimensions; axis++)
        run_assign(self->builder, run_register(copy.coordinates + axis, 1),
                   ptx_read(self, &coordinates[axis], PTX_TYPE(s32)), self->mask);

    run_value box = ptx_read_shared_address(self, 1 - tensor_index);
    copy.box_bounds = ptx_bounds_of(self, ptx_operand_at(self, 1 - tensor_index)->parts);
    run_value map = ptx_read_address_value(self, tensor_index, PTX_GENERIC);
    nv_add_tensor_copy(ptx_emitter(self), &copy, box, map);
}

void ptx_use_wait_operands(ptx_translation *self)
{
    if (!HAS(self, "wait_group"))
        return;
    HAS(self, "read");
    ptx_immediate(self, ptx_operand_at(self, 0));
}

void ptx_run_copy(ptx_translation *self)
{
    bool is_bulk = HAS(self, "bulk");
    if (HAS(self, "prefetch")) {
        if (!HAS(self, "tensor"))
            nv_add_bulk_prefetch(ptx_emitter(self), ptx_read_address_value(self, 0, PTX_GLOBAL));
        return;
    }
    if (HAS(self, "mbarrier")) {
        ptx_run_mbarrier(self);
        return;
    }

    if (HAS(self, "commit_group|wait_group|wait_all"))
        ptx_use_wait_operands(self);
    else if (!is_bulk)
        run_async_copy(self);
    else if (HAS(self, "tensor"))
        run_tensor_copy(self);
    else
        run_bulk_copy(self);
    nv_add_step(ptx_emitter(self), run_commit_groups_step, NULL, RUN_NONE, RUN_NONE, RUN_NONE);
}

void ptx_run_remote_store(ptx_translation *self)
{
    const ptx_type *type = ptx_type_at(self, 0);
    unsigned count = 1U << (ptx_choice(self, "v2|v4") + 1), words = ptx_words_in(type);
    const ptx_value *elements = ptx_elements(self, ptx_operand_at(self, 1), count);
    if (!HAS(self, "mbarrier::complete_tx::bytes") || count * words > RUN_MOST_ROWS ||
        type->bits < 32)
        ptx_lacking(self);
    if (!elements || self->obstacle.insn)
        return;

    nv_remote_store store = {
        .operation = {.kind = RUN_STORE, .bytes = (uint8_t)(4 * count * words)},
        .data = run_temporary(self->builder, count * words, false)};
    if (ptx_is(self->insn, "red"))
        store.operation = ptx_atomic_operation(self, type, true);
    for (unsigned i = 0; i < count; i++)
        run_assign(self->builder, run_register(store.data.reg + i * words, words),
                   ptx_read(self, &elements[i], type), self->mask);

    store.address = ptx_read_shared_address(self, 0);
    store.mbarrier = ptx_read_shared_address(self, 2);
    nv_add_remote_store(ptx_emitter(self), &store);
}
