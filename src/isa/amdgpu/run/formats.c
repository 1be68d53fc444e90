/* Typed buffer accesses, which convert between registers and a format in memory. */
#include "emu/lanes/numbers.h"
#include "emu/taint.h"
#include "isa/amdgpu/print.h"
#include "isa/amdgpu/run/memory.h"

typedef enum { UNORM, SNORM, USCALED, SSCALED, UINT, SINT, FLOAT } number_kind;

typedef struct {
    number_kind kind;
    unsigned count, bytes;
    unsigned widths[4], starts[4]; /* in bits */
} format;

/* A format's name says it all, as in BUF_FMT_2_10_10_10_UNORM. It lists the last channel first. */
static format format_named(const char *name)
{
    static const char *const kinds[] = {"_UNORM", "_SNORM", "_USCALED", "_SSCALED",
                                        "_UINT",  "_SINT",  "_FLOAT"};
    format found = {0};
    unsigned widths[4] = {8}, count = 0, bits = 0;
    if (strstr(name, "INVALID") || strstr(name, "RESERVED"))
        return found;
    for (unsigned kind = 0; kind < G_N_ELEMENTS(kinds); kind++)
        found.kind = strstr(name, kinds[kind]) ? kind : found.kind;
    for (char *digits = strpbrk(name, "123456789"); digits && count < 4;
         digits = strpbrk(digits, "123456789"))
        widths[count++] = (unsigned)strtoul(digits, &digits, 10);
    found.count = MAX(count, 1);
    for (unsigned i = 0; i < found.count; i++) {
        found.starts[i] = bits;
        bits += found.widths[i] = widths[found.count - 1 - i];
    }
    found.bytes = bits / 8;
    return found;
}

/* Numbered as the format field of a tbuffer instruction is. */
static uint32_t format_in_descriptor(unsigned isa, uint32_t last_word)
{
    enum { FORMAT = 12, NUM_FORMAT = 12, DATA_FORMAT = 15 };
    unsigned bits = amd_isas[isa].encoding.buffer_format_bits;
    if (bits)
        return bit_field(last_word, FORMAT, bits);
    return bit_field(last_word, DATA_FORMAT, 4) | bit_field(last_word, NUM_FORMAT, 3) << 4;
}

static format format_of(const amd_transfer *self, uint32_t last_word)
{
    enum { USUAL = 1 }; /* which has no name */
    uint32_t number =
        self->format >= 0 ? (uint32_t)self->format : format_in_descriptor(self->isa, last_word);
    const char *name = number == USUAL ? "8" : amd_find_name(self->isa, AMD_FORMAT_NAME, number);
    return name ? format_named(name) : (format){0};
}

static bool is_integer(const format *type)
{
    return type->kind == UINT || type->kind == SINT;
}

static bool is_signed(const format *type)
{
    return type->kind == SNORM || type->kind == SSCALED || type->kind == SINT;
}

/* To a 32-bit integer or float. Floats of 10 and 11 bits are halves with no sign. */
static uint32_t decode(const format *type, uint32_t bits, unsigned width)
{
    double value = is_signed(type) ? (double)sign_extend(bits, width) : bits;
    double most = (double)(BIT(width - is_signed(type)) - 1);
    if (type->kind == FLOAT && width == 32)
        return bits;
    if (type->kind == FLOAT)
        return bits_of_float(float_of_half(width == 16 ? bits : bits << (15 - width)));
    if (is_integer(type))
        return (uint32_t)(int64_t)value;
    return bits_of_float((float)(type->kind <= SNORM ? fmax(value / most, -1) : value));
}

static uint32_t encode_float(uint32_t bits, unsigned width)
{
    double value = float_of(bits);
    if (width == 32)
        return bits;
    if (width == 16)
        return narrow(value, 5, 10);
    return value < 0 ? 0 : narrow(fabs(value), 5, (int)MAX(width, 10) - 5);
}

static uint32_t encode(const format *type, uint32_t bits, unsigned width)
{
    if (type->kind == FLOAT)
        return encode_float(bits, width);

    double most = (double)(BIT(width - is_signed(type)) - 1), least = 0;
    if (is_signed(type))
        least = type->kind == SNORM ? -most : -most - 1;

    double value = float_of(bits);
    if (is_integer(type))
        value = is_signed(type) ? (double)(int32_t)bits : bits;
    else if (isnan(value))
        value = 0;
    else if (type->kind <= SNORM)
        value = nearbyint(value * most);
    return (uint32_t)(int64_t)CLAMP(value, least, most);
}

typedef struct {
    const amd_transfer *transfer;
    format type;
    uint32_t selects;
    unsigned lanes, packing; /* the bits of a register that each channel has */
    _Alignas(64) uint32_t memory[RUN_MOST_ROWS * MOST_LANES];
} conversion;

static void unpack(const conversion *self, unsigned lane, uint32_t *rows)
{
    enum { SELECTS_ONE = 1, SELECTS_FIRST = 4, FOURTH = 3 };
    const format *type = &self->type;
    for (unsigned i = 0; i < self->transfer->channels; i++) {
        unsigned select = bit_field(self->selects, 3 * i, 3), from = select - SELECTS_FIRST,
                 to = i * self->packing;
        uint32_t value = 0, *word = &rows[to / 32 * self->lanes + lane];
        if (from < type->count)
            value = decode(type,
                           bit_field(self->memory[type->starts[from] / 32 * self->lanes + lane],
                                     type->starts[from] % 32, type->widths[from]),
                           type->widths[from]);
        else if (select == SELECTS_ONE || (from == FOURTH && type->count))
            value = is_integer(type) ? 1 : bits_of_float(1);
        if (self->transfer->channel_bits == 16)
            value = is_integer(type) ? value & 0xffff : narrow(float_of(value), 5, 10);
        *word = (to % 32 ? *word : 0) | value << to % 32;
    }
}

static uint32_t widen_channel(const format *type, uint32_t half)
{
    if (!is_integer(type))
        return bits_of_float(float_of_half(half));
    return is_signed(type) ? (uint32_t)sign_extend(half, 16) : half & 0xffff;
}

static void pack(conversion *self, unsigned lane, const uint32_t *rows)
{
    const format *type = &self->type;
    for (unsigned i = 0; i < MIN(self->transfer->channels, type->count); i++) {
        uint32_t value =
            rows[i * self->packing / 32 * self->lanes + lane] >> i * self->packing % 32;
        if (self->transfer->channel_bits == 16)
            value = widen_channel(type, value);
        self->memory[type->starts[i] / 32 * self->lanes + lane] |=
            bit_field(encode(type, value, type->widths[i]), 0, type->widths[i])
            << type->starts[i] % 32;
    }
}

void amd_reach_typed(run_wave *wave, const run_transfer *transfer, run_access *access,
                     uint64_t offset)
{
    enum { IN_ORDER = 07654 };
    const amd_transfer *self = amd_transfer_of(transfer);
    uint32_t last_word = wave->words[self->resource + 3];
    unsigned packing = amd_isa_has(self->isa, FEATURE_UNPACKED_D16) ? 32 : self->channel_bits;
    conversion convert = {.transfer = self,
                          .type = format_of(self, last_word),
                          .selects = self->format < 0 ? last_word : IN_ORDER,
                          .lanes = wave->lanes,
                          .packing = packing};

    run_operation raw = transfer->operation;
    run_access inner = *access;
    raw.bytes = (uint8_t)convert.type.bytes;
    inner.operation = &raw;
    inner.data[0] = access->data[0] ? convert.memory : NULL;
    inner.result = access->result ? convert.memory : NULL;

    EACH_LANE (lane, access->data[0] ? access->lanes : 0)
        pack(&convert, (unsigned)lane, access->data[0]);
    if (raw.bytes)
        amd_reach_buffer(wave, transfer, &inner, offset);
    EACH_LANE (lane, access->result ? access->lanes : 0)
        unpack(&convert, (unsigned)lane, access->result);
    access->is_tainted = inner.is_tainted;
    for (unsigned word = 1; access->is_tainted && word < RUN_MOST_ROWS; word++)
        access->taints[word] = access->taints[0];
}
