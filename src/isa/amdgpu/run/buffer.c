/* Addresses through a buffer descriptor, and the check against its size. */
#include "emu/taint.h"
#include "isa/amdgpu/run/memory.h"

typedef enum {
    BY_INDEX_AND_OFFSET,
    BY_INDEX,
    BY_ANY_SIZE,
    BY_OFFSET,
    BY_BYTES,
    BY_NOTHING
} range_check;

typedef struct {
    uint64_t base;
    uint32_t stride, records, scalar_offset;
    /* Of a swizzled buffer: how many bytes and how many indices are interleaved. */
    uint32_t element_size, index_stride;
    bool adds_lane;
    range_check check;
} buffer;

static buffer read_descriptor(const run_wave *wave, const amd_transfer *self)
{
    const uint32_t *words = wave->words + self->resource;
    buffer read = {.base = run_pair(words) & (BIT(48) - 1),
                   .stride = amd_extract(words[1], BUFFER1_STRIDE),
                   .records = words[2],
                   .scalar_offset = *run_locate(wave, self->transfer.base),
                   .index_stride = 8U << amd_extract(words[3], BUFFER3_INDEX_STRIDE),
                   .adds_lane = amd_extract(words[3], BUFFER3_ADD_TID_ENABLE)};

    enum { SWIZZLE_ENABLE = 2 }; /* where only the higher bit is for swizzling */
    static const uint8_t sizes_by_swizzle[] = {0, 4, 4, 16};
    uint32_t swizzle = amd_extract(words[1], BUFFER1_SWIZZLE_ENABLE);
    if (amd_isa_has(self->isa, FEATURE_BUFFER_SWIZZLE_SIZE))
        read.element_size = sizes_by_swizzle[swizzle];
    else if (swizzle & SWIZZLE_ENABLE)
        read.element_size = amd_isa_has(self->isa, FEATURE_BUFFER_ELEMENT_SIZE)
                                ? 2U << amd_extract(words[3], BUFFER3_ELEMENT_SIZE)
                                : 4;

    if (amd_isa_has(self->isa, FEATURE_BUFFER_OOB_SELECT)) {
        read.check = (range_check)amd_extract(words[3], BUFFER3_OOB_SELECT);
        read.check = read.check == BY_OFFSET && read.element_size && read.stride
                         ? BY_INDEX_AND_OFFSET
                         : read.check;
    } else if (self->is_addr64 || (read.adds_lane && !self->has_index)) {
        read.check = BY_NOTHING;
    } else if (read.stride && self->has_index) {
        read.check = amd_isa_has(self->isa, FEATURE_BUFFER_SIZE_IN_BYTES) && !read.element_size
                         ? BY_BYTES
                         : BY_INDEX;
    } else {
        read.check = BY_OFFSET;
    }
    return read;
}

static bool is_inside(const buffer *self, uint32_t index, uint64_t offset, unsigned bytes)
{
    switch (self->check) {
    case BY_INDEX_AND_OFFSET:
        return index < self->records && offset + bytes <= self->stride;
    case BY_INDEX:
        return index < self->records;
    case BY_ANY_SIZE:
        return self->records;
    case BY_OFFSET:
        return offset + self->scalar_offset + bytes <= self->records;
    case BY_BYTES:
        return (uint64_t)index * self->stride + offset + self->scalar_offset + bytes <=
               self->records;
    default:
        return true;
    }
}

static uint32_t place_of(const buffer *self, uint32_t index, uint32_t offset)
{
    if (!self->element_size)
        return index * self->stride + offset;
    return (index / self->index_stride * self->stride +
            offset / self->element_size * self->element_size) *
               self->index_stride +
           index % self->index_stride * self->element_size + offset % self->element_size;
}

typedef struct {
    _Alignas(64) uint32_t low[MOST_LANES], high[MOST_LANES];
    uint64_t inside, partly_inside;
} addresses;

static void find_addresses(const run_wave *wave, const amd_transfer *self, const buffer *through,
                           const run_access *access, uint32_t added, addresses *found)
{
    const uint32_t *rows = run_locate(wave, self->transfer.address);
    const uint32_t *offsets = rows + (self->has_index ? wave->lanes : 0);
    unsigned bytes = access->operation->bytes;
    found->inside = found->partly_inside = 0;
    memset(found->low, 0, sizeof found->low);
    memset(found->high, 0, sizeof found->high);
    EACH_LANE (lane, access->lanes) {
        uint32_t index = self->has_index ? rows[lane] : 0;
        index += through->adds_lane ? (uint32_t)lane : 0;
        uint32_t offset = (self->has_offset ? offsets[lane] : 0) + added;
        uint64_t address =
            through->base + through->scalar_offset + place_of(through, index, offset);
        if (self->is_addr64)
            address += rows[lane] | (uint64_t)rows[wave->lanes + lane] << 32;
        found->low[lane] = (uint32_t)address;
        found->high[lane] = (uint16_t)(address >> 32);
        found->inside |= (uint64_t)is_inside(through, index, offset, bytes) << lane;
        found->partly_inside |= (uint64_t)is_inside(through, index, offset, MIN(bytes, 4)) << lane;
    }
}

/* What the descriptor's size cuts off is no fault: kernels rely on it. */
static void cut_off(run_wave *wave, run_access *access, uint64_t inside)
{
    uint64_t outside = access->lanes & ~inside;
    if (outside)
        run_clear_results(wave, access, outside);
    if (access->result)
        run_mark_guessed(access, outside & access->unresolved);
    access->lanes &= inside;
}

static void reach_found(run_wave *wave, run_access *access, const addresses *found)
{
    uint64_t all = access->lanes;
    cut_off(wave, access, found->inside);
    run_access_anywhere(wave, access, found->high, found->low);
    access->lanes = all;
}

static void reach_each_word(run_wave *wave, const amd_transfer *self, const buffer *through,
                            run_access *access, uint32_t offset)
{
    run_operation one_word = *access->operation;
    one_word.bytes = 4;
    for (unsigned word = 0; word < run_words_in(access->operation); word++) {
        run_taint taints[RUN_MOST_ROWS] = {run_taints_of(access)[word]};
        run_access part = *access;
        addresses found;
        part.operation = &one_word;
        part.taints = taints;
        part.data[0] = access->data[0] ? access->data[0] + (size_t)word * wave->lanes : NULL;
        part.result = access->result ? access->result + (size_t)word * wave->lanes : NULL;
        find_addresses(wave, self, through, &part, offset + 4 * word, &found);
        reach_found(wave, &part, &found);
        access->taints[word] = taints[0];
    }
}

/* The usual buffer is a plain array of bytes. Tells whether the access has been made. */
static bool reach_plain(run_wave *wave, const amd_transfer *self, const buffer *through,
                        run_access *access, uint32_t offset)
{
    _Alignas(64) uint32_t offsets[MOST_LANES];
    uint64_t start = through->base + through->scalar_offset, all = access->lanes;
    int64_t room = (int64_t)through->records - through->scalar_offset;
    unsigned bytes = access->operation->bytes;
    wave->simd->offset(offsets, run_locate(wave, self->transfer.address), offset, wave->lanes);
    uint64_t inside =
        all & wave->simd->below(offsets, (uint32_t)MAX(room - bytes + 1, 0), wave->lanes);
    if (inside != all &&
        (all & ~inside & wave->simd->below(offsets, (uint32_t)MAX(room, 0), wave->lanes)))
        return false;
    wave->simd->offset(offsets, offsets, (uint32_t)start, wave->lanes);
    if ((uint32_t)start && inside & wave->simd->below(offsets, (uint32_t)start, wave->lanes))
        return false;
    cut_off(wave, access, inside);
    run_access_within(wave, access, (uint32_t)(start >> 32), offsets);
    access->lanes = all;
    return true;
}

void amd_reach_buffer(run_wave *wave, const run_transfer *transfer, run_access *access,
                      uint64_t offset)
{
    const amd_transfer *self = amd_transfer_of(transfer);
    buffer through = read_descriptor(wave, self);
    addresses found;
    if (through.check == BY_OFFSET && !self->has_index && !through.adds_lane &&
        !through.element_size && reach_plain(wave, self, &through, access, (uint32_t)offset))
        return;
    find_addresses(wave, self, &through, access, (uint32_t)offset, &found);
    /* Scratch memory knows its own interleaving. */
    bool is_interleaved = through.element_size && through.base >> 32 != RUN_SCRATCH_REGION
                                                                            << RUN_REGION_SHIFT;
    if (access->operation->bytes > 4 && access->operation->bytes % 4 == 0 &&
        access->operation->kind != RUN_ATOMIC &&
        (found.inside != found.partly_inside || is_interleaved))
        reach_each_word(wave, self, &through, access, (uint32_t)offset);
    else
        reach_found(wave, access, &found);
}
