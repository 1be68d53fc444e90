/* Loads, stores, atomics and fences. ptxas waits for a load itself, so its result lands at once. */
#include "isa/nvidia/common/fences.h"
#include "isa/nvidia/ptx/run/translate.h"

enum { WIDEST = 16 };

/* The data of an access. */
typedef struct {
    const ptx_type *type;
    const ptx_value *elements;
    unsigned count, size; /* of each, in bytes */
    run_operation operation;
} payload;

static run_purpose purpose_of(const ptx_insn *insn)
{
    static const run_purpose by_use[] = {
        [PTX_AS_FLAG] = RUN_SYNCHRONIZES,   [PTX_AS_TEST] = RUN_TESTS_ONCE,
        [PTX_AS_DATA] = RUN_MOVES_DATA,     [PTX_NOT_USED] = RUN_ONLY_UPDATES,
        [PTX_FOR_SWAP] = RUN_PRECEDES_SWAP, [PTX_AS_RESULT] = RUN_GIVES_RESULT};
    bool is_volatile_store = ptx_is(insn, "st") && ptx_has(&insn->statement->opcode, "volatile");
    return is_volatile_store && !insn->writes_flag ? RUN_MOVES_DATA : by_use[insn->use];
}

/* An instruction that names no scope has that of the device (PTX, "atom" and "red"). */
static run_scope scope_of(ptx_translation *self)
{
    static const run_scope scopes[] = {RUN_SCOPE_DEVICE, RUN_SCOPE_BLOCK, RUN_SCOPE_CLUSTER,
                                       RUN_SCOPE_DEVICE, RUN_SCOPE_SYSTEM};
    return scopes[ptx_choice(self, "cta|cluster|gpu|sys") + 1];
}

/* usual is what the instruction has if it names no semantics. */
static run_ordering ordering_of(ptx_translation *self, run_semantics usual)
{
    static const run_semantics named[] = {RUN_RELAXED, RUN_ACQUIRE, RUN_RELEASE, RUN_ACQ_REL};
    if (HAS(self, "volatile|mmio|cv") && !HAS(self, "relaxed"))
        return (run_ordering){RUN_VOLATILE, RUN_SCOPE_SYSTEM};
    if (HAS(self, "nc") || ptx_is(self->insn, "ldu"))
        return (run_ordering){RUN_READ_ONLY, RUN_SCOPE_LANE};

    int choice = ptx_choice(self, "relaxed|acquire|release|acq_rel");
    run_semantics semantics = choice < 0 ? usual : named[choice];
    return (run_ordering){semantics, semantics == RUN_WEAK ? RUN_SCOPE_LANE : scope_of(self)};
}

static bool read_payload(ptx_translation *self, payload *data, uint32_t index)
{
    const ptx_type *type = ptx_type_at(self, 0);
    unsigned count = 1U << (ptx_choice(self, "v2|v4|v8") + 1), size = type->bits / 8U;
    *data = (payload){.type = type,
                      .elements = ptx_elements(self, ptx_operand_at(self, index), count),
                      .count = count,
                      .size = size,
                      .operation = {.bytes = (uint8_t)(count * size),
                                    .is_signed = type->class == PTX_SIGNED && count == 1,
                                    .ordering = ordering_of(self, RUN_WEAK),
                                    .purpose = purpose_of(self->insn),
                                    .announces = self->insn->announces,
                                    .modifies = self->insn->modifies}};
    bool lacks_register =
        data->elements && size == WIDEST &&
        (data->elements->kind != PTX_IS_REGISTER || data->elements->bits != type->bits);
    if (count * size > WIDEST || lacks_register)
        ptx_lacking(self);
    return data->elements && !self->obstacle.insn;
}

/* The register itself, where an access can use it as it is. */
static run_value direct_rows(ptx_translation *self, const payload *data)
{
    const ptx_value *only = data->elements;
    bool fits = data->count == 1 && only->kind == PTX_IS_REGISTER &&
                only->written_parts == PTX_PART_VALUE && only->bits >= data->type->bits &&
                ptx_rows_in(only) == run_words_in(&data->operation);
    ptx_use(self, only, fits ? PTX_PART_VALUE : 0);
    return fits ? ptx_rows_of(only) : RUN_NONE;
}

static run_value gather(ptx_translation *self, const payload *data)
{
    run_builder *builder = self->builder;
    if (direct_rows(self, data).words)
        return direct_rows(self, data);
    run_value rows = run_temporary(builder, run_words_in(&data->operation), false);
    for (unsigned i = 0, at = 0; i < data->count; i++, at += data->size) {
        run_value to = run_register(rows.reg + at / 4, ptx_words_in(data->type));
        run_value value = ptx_read_loosely(self, &data->elements[i], data->type);
        if (at % 4 && data->size == 2)
            value = APPLY(builder, pack, to, value);
        else if (at % 4)
            value = APPLY(builder, insert, run_constant(0xffU << 8 * (at % 4)),
                          APPLY(builder, shl_32, value, run_constant(8 * (at % 4))), to);
        run_assign(builder, to, value, builder->program->every_lane);
    }
    return rows;
}

static void scatter(ptx_translation *self, const payload *data, run_value rows)
{
    static const lane_op halves[2][2] = {{LANE_low_u16, LANE_low_i16},
                                         {LANE_high_u16, LANE_high_i16}};
    bool is_signed = data->type->class == PTX_SIGNED;
    for (unsigned i = 0, at = 0; i < data->count; i++, at += data->size) {
        run_value value = run_register(rows.reg + at / 4, ptx_words_in(data->type));
        if (data->size == 2)
            value =
                run_apply(self->builder, halves[at % 4 / 2][is_signed], value, RUN_NONE, RUN_NONE);
        else if (data->size == 1)
            value = run_apply(self->builder, is_signed ? LANE_extract_i32 : LANE_extract_u32, value,
                              run_constant(8 * (at % 4)), run_constant(8));
        ptx_write_loosely(self, &data->elements[i], value, data->type);
    }
}

/* Its number is the offset among the arguments. */
static const run_step *argument_step(run_wave *wave, const run_step *step)
{
    const uint8_t *arguments = wave->launch->regions.items[RUN_ARGUMENT_REGION].bytes;
    uint32_t *words = run_locate(wave, step->result);
    for (unsigned word = 0; word <= (step->result.span == UINT32_MAX); word++) {
        words[word] = read_u32(arguments + step->number + 4 * word);
        wave->busy[step->result.reg + word] = 0;
    }
    return step + 1;
}

/* Nothing writes a kernel's arguments, so a load at a fixed place among them needs no checks. */
static bool load_argument(ptx_translation *self, const payload *data, nv_address address)
{
    run_builder *builder = self->builder;
    uint64_t offset = address.offset - run_address_of(RUN_ARGUMENT_REGION);
    if (address.value.words || data->size < 4 || data->size == WIDEST ||
        offset % data->operation.bytes ||
        !range_fits(offset, data->operation.bytes, self->kernel->argument_bytes))
        return false;

    for (unsigned i = 0; i < data->count; i++) {
        run_value value = run_temporary(builder, data->size / 4, true);
        run_operand result = run_operand_of(builder, value, value.words);
        run_step *step = run_add(builder, argument_step, NULL);
        step->result = result;
        step->number = (uint32_t)offset + i * data->size;
        ptx_write_loosely(self, &data->elements[i], value, data->type);
    }
    return true;
}

void ptx_run_load(ptx_translation *self)
{
    payload data;
    if (!read_payload(self, &data, 0))
        return;
    nv_address address = ptx_read_address(self, &self->insn->operands[1], ptx_space_at(self, 0));
    if (load_argument(self, &data, address))
        return;
    if (direct_rows(self, &data).words)
        nv_add_access(ptx_emitter(self), data.operation, address, (run_value[2]){{0}},
                      direct_rows(self, &data));
    else
        scatter(self, &data, nv_load(ptx_emitter(self), data.operation, address));
}

void ptx_run_store(ptx_translation *self)
{
    payload data;
    if (HAS(self, "async")) {
        ptx_run_remote_store(self);
        return;
    }
    if (!read_payload(self, &data, 1))
        return;
    nv_address address = ptx_read_address(self, self->insn->operands, ptx_space_at(self, 0));
    nv_store(ptx_emitter(self), data.operation, address, gather(self, &data));
}

run_operation ptx_atomic_operation(ptx_translation *self, const ptx_type *type, bool is_shared)
{
    static const struct {
        const char *name;
        bool exchanges, commutes; /* the latter only for integers */
    } kinds[] = {{"exch", .exchanges = true},
                 {"cas", .exchanges = true},
                 {"inc"},
                 {"dec"},
                 {"add", .commutes = true},
                 {"and", .commutes = true},
                 {"or", .commutes = true},
                 {"xor", .commutes = true},
                 {"min", .commutes = true},
                 {"max", .commutes = true}};
    run_operation operation = {
        .kind = RUN_ATOMIC, .bytes = type->bits / 8U, .ordering = ordering_of(self, RUN_RELAXED)};

    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (!HAS(self, kinds[i].name))
            continue;
        const char *modifiers[] = {kinds[i].name,
                                   is_shared && type == PTX_TYPE(f32) ? "shared" : NULL, NULL};
        const ptx_meaning *meaning = ptx_find_meaning("atom", modifiers, &type, 1);
        operation.formula = meaning ? meaning->value : NULL;
        operation.exchanges = kinds[i].exchanges;
        operation.is_float = type->class == PTX_FLOAT;
        operation.commutes = kinds[i].commutes && type->class != PTX_FLOAT;
        break;
    }
    if (!operation.formula)
        ptx_lacking(self);
    return operation;
}

void ptx_run_atomic(ptx_translation *self)
{
    if (HAS(self, "async")) {
        ptx_run_remote_store(self);
        return;
    }

    uint32_t returns = ptx_is(self->insn, "atom"), count = returns + 2 + HAS(self, "cas");
    payload data, result;
    if (!read_payload(self, &data, returns + 1) || !read_payload(self, &result, returns ? 0 : 1))
        return;

    nv_address address =
        ptx_read_address(self, &self->insn->operands[returns], ptx_space_at(self, 0));
    run_operation operation = ptx_atomic_operation(self, data.type, address.space == NV_SHARED);
    unsigned words = run_words_in(&operation);
    operation.purpose = purpose_of(self->insn);
    operation.announces = self->insn->announces;
    operation.only_reads = self->insn->only_reads;

    for (unsigned i = 0; operation.formula && i < data.count; i++, address.offset += data.size) {
        run_value given[2] = {
            nv_in_rows(self->builder, ptx_read(self, &data.elements[i], data.type), words)};
        if (HAS(self, "cas"))
            given[1] = nv_in_rows(
                self->builder, ptx_read(self, &self->insn->operands[count - 1], data.type), words);
        operation.returns = returns && result.elements[i].kind != PTX_IS_SINK;
        run_value old = operation.returns ? run_temporary(self->builder, words, false) : RUN_NONE;
        nv_add_access(ptx_emitter(self), operation, address, given, old);
        if (operation.returns)
            ptx_write(self, &result.elements[i], old, data.type);
    }
}

static ir_track_set marks_of_proxy_fence(ptx_translation *self)
{
    ptx_space space = ptx_space_at(self, 0);
    if (HAS(self, "tensormap::generic"))
        return BIT(NV_MAP_RELEASE_MARK);
    if (HAS(self, "async::generic"))
        return BIT(NV_SHARED_PROXY_MARK);
    if (!HAS(self, "async"))
        return 0;
    return (space == PTX_GLOBAL ? 0 : BIT(NV_SHARED_PROXY_MARK)) |
           (space == PTX_SHARED ? 0 : BIT(NV_GLOBAL_PROXY_MARK));
}

/* membar is fence.sc by an older name. Its level .gl is the scope of the device. */
void ptx_run_fence(ptx_translation *self)
{
    if (HAS(self, "proxy") && HAS(self, "tensormap::generic") && HAS(self, "acquire")) {
        nv_add_map_acquire(ptx_emitter(self), ptx_read_address_value(self, 0, PTX_GENERIC),
                           scope_of(self));
        return;
    }
    if (HAS(self, "proxy")) {
        nv_add_proxy_fence(ptx_emitter(self), marks_of_proxy_fence(self));
        return;
    }

    run_fence_kind kind = {.ordering = ordering_of(self, RUN_ACQ_REL),
                           .is_sequential = ptx_is(self->insn, "membar") || HAS(self, "sc")};
    if (HAS(self, "mbarrier_init"))
        kind.track = RUN_INITS;
    else if (HAS(self, "sync_restrict::shared::cta|sync_restrict::shared::cluster"))
        kind.track = RUN_SHARED_ONLY;
    nv_add_fence(ptx_emitter(self), kind);
}
