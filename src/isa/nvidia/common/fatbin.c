#include "isa/nvidia/common/fatbin.h"

#include "base/bits.h"
#include "base/error.h"
#include "base/guest.h"
#include "base/limits.h"
#include "isa/nvidia/common/formats.h"

#include <lz4.h>
#include <zstd.h>

/* Offsets in the header of the whole and of an entry, which begin alike. */
enum { WHOLE_HEADER_SIZE = 6, PAYLOAD_SIZE = 8, LEAST_WHOLE_HEADER = 16 };
enum {
    HEADER_SIZE = 4,
    PACKED_SIZE = 16,
    TARGET = 28,
    FLAGS = 40,
    PLAIN_SIZE = 56,
    LEAST_HEADER = 64
};
enum { KIND_PTX = 1, KIND_CUBIN = 2, KIND_NVVM = 8 };
enum { IS_LZ4 = 0x2000, IS_ZSTD = 0x8000, IS_SPECIFIC = 0x100000, IS_FOR_FAMILY = 0x200000 };

bool fatbin_is_at(const uint8_t *bytes, size_t size)
{
    return size >= sizeof(uint32_t) && read_u32(bytes) == FATBIN_MAGIC;
}

size_t fatbin_size_at(const uint8_t *bytes, size_t size)
{
    bool is_whole = size >= LEAST_WHOLE_HEADER && fatbin_is_at(bytes, size) &&
                    read_u16(bytes + WHOLE_HEADER_SIZE) == LEAST_WHOLE_HEADER &&
                    range_fits(LEAST_WHOLE_HEADER, read_u64(bytes + PAYLOAD_SIZE), size);
    return is_whole ? LEAST_WHOLE_HEADER + read_u64(bytes + PAYLOAD_SIZE) : 0;
}

bool fatbin_find_all(const uint8_t *bytes, size_t size, part_list *parts, arena *memory,
                     GError **error)
{
    for (size_t at = 0; at < size;) {
        const uint8_t *here = bytes + at;
        if (!*here) {
            at++;
            continue;
        }
        if (!fatbin_size_at(here, size - at))
            return fail(error, "a fat binary is truncated or corrupt");
        part found = {.kind = PART_CODE,
                      .format = &fatbin_format,
                      .bytes = here + LEAST_WHOLE_HEADER,
                      .size = read_u64(here + PAYLOAD_SIZE)};
        if (found.size)
            *LIST_ADD(memory, *parts) = found;
        at = (size_t)(found.bytes - bytes) + found.size;
    }
    return true;
}

static fatbin_kind kind_of(const uint8_t *header)
{
    switch (read_u16(header)) {
    case KIND_PTX:
        return FATBIN_PTX;
    case KIND_CUBIN:
        return FATBIN_CUBIN;
    case KIND_NVVM:
        return FATBIN_LTO;
    default:
        return FATBIN_OTHER;
    }
}

static const char *suffix_of(const uint8_t *header)
{
    uint64_t flags = read_u64(header + FLAGS);
    if (flags & IS_SPECIFIC)
        return "a";
    return flags & IS_FOR_FAMILY ? "f" : "";
}

static bool is_relocatable(const uint8_t *header)
{
    return memmem(header, read_u32(header + HEADER_SIZE), FATBIN_RELOCATABLE_OPTION,
                  strlen(FATBIN_RELOCATABLE_OPTION));
}

GArray *fatbin_entries(const uint8_t *bytes, size_t size, GError **error)
{
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(fatbin_entry));
    for (size_t at = 0; at < size;) {
        const uint8_t *header = bytes + at;
        if (size - at < LEAST_HEADER || read_u32(header + HEADER_SIZE) < LEAST_HEADER ||
            !range_fits(read_u32(header + HEADER_SIZE), read_u64(header + PAYLOAD_SIZE),
                        size - at)) {
            (void)fail(error, "an entry of a fat binary is truncated or corrupt");
            return NULL;
        }
        fatbin_entry entry = {.kind = kind_of(header),
                              .target = read_u32(header + TARGET),
                              .suffix = suffix_of(header),
                              .is_relocatable = is_relocatable(header),
                              .header = header};
        g_array_append_val(entries, entry);
        at += read_u32(header + HEADER_SIZE) + read_u64(header + PAYLOAD_SIZE);
    }
    return g_steal_pointer(&entries);
}

GBytes *fatbin_contents(const fatbin_entry *entry, GError **error)
{
    const uint8_t *header = entry->header, *payload = header + read_u32(header + HEADER_SIZE);
    uint64_t flags = read_u64(header + FLAGS), room = read_u64(header + PAYLOAD_SIZE),
             size = read_u64(header + PLAIN_SIZE);
    uint32_t packed = (uint32_t)MIN(MIN(read_u32(header + PACKED_SIZE), room), INT32_MAX);
    if (!(flags & (IS_LZ4 | IS_ZSTD)))
        return g_bytes_new_static(payload, room);
    bool is_allowed = size < MIB(LIMIT_CODE_OBJECT_MIB);
    g_autofree char *plain = is_allowed ? guest_allocate(size + 1, error) : NULL;
    if (is_allowed && !plain)
        return NULL;

    size_t made = SIZE_MAX;
    if (plain && flags & IS_ZSTD)
        made = ZSTD_decompress(plain, size, payload, packed);
    else if (plain)
        made = (size_t)LZ4_decompress_safe((const char *)payload, plain, (int)packed, (int)size);
    if (plain && made <= size)
        return g_bytes_new_take(g_steal_pointer(&plain), made);
    (void)fail(error, "a compressed entry of a fat binary is corrupt, or larger than %d MiB",
               LIMIT_CODE_OBJECT_MIB);
    return NULL;
}
