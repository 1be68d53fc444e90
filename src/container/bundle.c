#include "container/bundle.h"

#include "base/bits.h"
#include "base/error.h"
#include "base/guest.h"
#include "base/limits.h"
#include "container/archive.h"
#include "container/image.h"

#include <gelf.h>
#include <zlib.h>
#include <zstd.h>

static const char bundle_magic[] = "__CLANG_OFFLOAD_BUNDLE__";
static const char compressed_magic[] = "CCOB";
static const char bitcode_magic[] = "BC\xc0\xde";
static const char wrapped_bitcode_magic[] = "\xde\xc0\x17\x0b";
static const char offload_magic[] = "\x10\xff\x10\xad";

enum { ZLIB = 0, ZSTD = 1, NEWEST_COMPRESSED_VERSION = 3 };

typedef struct {
    const part_format *const *formats;
    part_list *parts;
    arena *memory;
    GError **error;
} finder;

static bool starts_with(const uint8_t *bytes, size_t size, const char *magic)
{
    return size >= strlen(magic) && memcmp(bytes, magic, strlen(magic)) == 0;
}

static bool is_compressed(const uint8_t *bytes, size_t size)
{
    /* The magic is short, and is followed by a small version number. */
    return starts_with(bytes, size, compressed_magic) && (size < 6 || bytes[5] == 0);
}

static bool is_bitcode(const uint8_t *bytes, size_t size)
{
    return starts_with(bytes, size, bitcode_magic) ||
           starts_with(bytes, size, wrapped_bitcode_magic);
}

static const part_format *format_at(const part_format *const *formats, const uint8_t *bytes,
                                    size_t size, bool may_be_text)
{
    /* Text is known by a line somewhere in it, which a binary may quote, so binaries go first. */
    const part_format *text = NULL;
    for (; *formats; formats++) {
        const part_format *format = *formats;
        if (!format->is_at || (format->is_text && !may_be_text) || !format->is_at(bytes, size))
            continue;
        if (!format->is_text)
            return format;
        text = format;
    }
    return is_elf(bytes, size) ? NULL : text;
}

bool bundle_is_container(const part_format *const *formats, const uint8_t *bytes, size_t size)
{
    return is_elf(bytes, size) || starts_with(bytes, size, bundle_magic) ||
           is_compressed(bytes, size) || is_archive(bytes, size) || is_bitcode(bytes, size) ||
           starts_with(bytes, size, offload_magic) || format_at(formats, bytes, size, false);
}

static void add_part(finder *self, part added)
{
    *LIST_ADD(self->memory, *self->parts) = added;
}

static bool add_code(finder *self, const part_format *format, const uint8_t *bytes, size_t size,
                     const char *id)
{
    if (format->split)
        return format->split(bytes, size, self->parts, self->memory, self->error);
    add_part(self, (part){.kind = format->is_unfinished ? PART_OTHER : PART_CODE,
                          .format = format,
                          .bytes = bytes,
                          .size = size,
                          .id = id});
    return true;
}

static bool has_any(const uint8_t *bytes, size_t size, const char *const *signs)
{
    for (; signs && *signs; signs++)
        if (memmem(bytes, size, *signs, strlen(*signs)))
            return true;
    return false;
}

/* The string table of bitcode holds the triple, and any bundle's name, as plain text. */
static void read_bitcode(finder *self, const uint8_t *bytes, size_t size)
{
    static const char *const signs_of_host[] = {"__hip_fatbin", "__hipRegisterFatBinary",
                                                "__cudaRegisterF", "llvm.embedded.object", NULL};
    bool is_for_gpu = has_any(bytes, size, signs_of_host);
    for (const part_format *const *format = self->formats; *format && !is_for_gpu; format++)
        is_for_gpu = has_any(bytes, size, (*format)->bitcode_signs);
    if (is_for_gpu)
        add_part(self, (part){.kind = PART_OTHER, .bytes = bytes, .size = size});
}

static bool add_device_code(finder *self, const uint8_t *bytes, size_t size, const char *id)
{
    if (!size || (id && g_str_has_prefix(id, "host-")))
        return true;
    const part_format *format = format_at(self->formats, bytes, size, true);
    if (format)
        return add_code(self, format, bytes, size, id);
    add_part(self, (part){.kind = is_elf(bytes, size) ? PART_FOREIGN : PART_OTHER,
                          .bytes = bytes,
                          .size = size,
                          .id = id});
    return true;
}

/*
 * Each of these reads one thing at the start of the bytes, and returns its size, or 0 on failure.
 */

static size_t read_bundle(finder *self, const uint8_t *bytes, size_t size)
{
    enum { OFFSET = 0, LENGTH = 8, ID_LENGTH = 16, ENTRY_HEAD = 24 };
    size_t at = strlen(bundle_magic) + 8, end = at;
    bool is_intact = size >= at;
    for (uint64_t left = is_intact ? read_u64(bytes + at - 8) : 0; left; left--) {
        is_intact = range_fits(at, ENTRY_HEAD, size);
        if (!is_intact)
            break;
        uint64_t offset = read_u64(bytes + at + OFFSET), length = read_u64(bytes + at + LENGTH);
        uint64_t id_length = read_u64(bytes + at + ID_LENGTH);
        is_intact = range_fits(at + ENTRY_HEAD, id_length, size) &&
                    (!length || range_fits(offset, length, size));
        if (!is_intact)
            break;

        const char *id =
            arena_slice(self->memory, (const char *)bytes + at + ENTRY_HEAD, id_length);
        at += ENTRY_HEAD + id_length;
        end = MAX(end, at);
        if (length) {
            if (!add_device_code(self, bytes + offset, length, id))
                return 0;
            end = MAX(end, offset + length);
        }
    }
    return is_intact ? end : fail(self->error, "an offload bundle is truncated or corrupt");
}

typedef struct {
    unsigned method;
    uint64_t header_size, total_size, plain_size;
} compressed_header;

static bool read_compressed_header(const uint8_t *bytes, size_t size, compressed_header *header)
{
    static const uint8_t header_sizes[] = {0, 20, 24, 32};
    unsigned version = size >= 8 ? read_u16(bytes + 4) : 0;
    if (!version || version > NEWEST_COMPRESSED_VERSION || size < header_sizes[version])
        return false;
    *header =
        (compressed_header){.method = read_u16(bytes + 6), .header_size = header_sizes[version]};

    /* The sizes follow the first 8 bytes. Each version has its own layout of them. */
    const uint8_t *sizes = bytes + 8;
    if (version == 1) {
        header->total_size = size;
        header->plain_size = read_u32(sizes);
    } else if (version == 2) {
        header->total_size = read_u32(sizes);
        header->plain_size = read_u32(sizes + 4);
    } else {
        header->total_size = read_u64(sizes);
        header->plain_size = read_u64(sizes + 8);
    }

    /* Version 1 does not give its size, and another bundle may follow. */
    if (version == 1 && header->method == ZSTD) {
        size_t frame =
            ZSTD_findFrameCompressedSize(bytes + header->header_size, size - header->header_size);
        header->total_size = ZSTD_isError(frame) ? 0 : header->header_size + frame;
    }
    return header->method <= ZSTD && header->total_size > header->header_size &&
           header->total_size <= size;
}

static size_t read_compressed(finder *self, const uint8_t *bytes, size_t size)
{
    compressed_header header;
    if (!read_compressed_header(bytes, size, &header))
        return fail(self->error,
                    "a compressed offload bundle is truncated, corrupt or of a version past %d",
                    NEWEST_COMPRESSED_VERSION);
    add_part(self, (part){.kind = PART_COMPRESSED, .bytes = bytes, .size = header.total_size});
    return header.total_size;
}

/* LLVM puts the section headers last. */
size_t bundle_embedded_elf_size(const uint8_t *bytes, size_t size, GError **error)
{
    if (size < sizeof(Elf64_Ehdr))
        return fail(error, "an embedded code object is truncated");
    uint64_t table = read_u64(bytes + offsetof(Elf64_Ehdr, e_shoff));
    uint64_t count = read_u16(bytes + offsetof(Elf64_Ehdr, e_shnum));
    /* A count too large for the file's header stands in the first section header. */
    if (!count && table && range_fits(table, sizeof(Elf64_Shdr), size))
        count = MIN(read_u64(bytes + table + offsetof(Elf64_Shdr, sh_size)), UINT32_MAX);
    uint64_t table_size = count * sizeof(Elf64_Shdr);
    if (table < sizeof(Elf64_Ehdr) || !range_fits(table, table_size, size))
        return fail(error, "an embedded code object is truncated or corrupt");
    return table + table_size;
}

/* What clang's new offload driver embeds: a header, an entry, strings and one image. */
static size_t read_offload_binary(finder *self, const uint8_t *bytes, size_t size)
{
    enum { VERSION = 4, TOTAL_SIZE = 8, ENTRY = 16, HEADER_BYTES = 32 };
    enum { IMAGE = 24, IMAGE_SIZE = 32, ENTRY_BYTES = 40 };
    uint64_t total = size >= HEADER_BYTES ? read_u64(bytes + TOTAL_SIZE) : 0;
    if (total < HEADER_BYTES || total > size ||
        !range_fits(read_u64(bytes + ENTRY), ENTRY_BYTES, total))
        return fail(self->error, "an offload binary is truncated or corrupt");
    if (read_u32(bytes + VERSION) != 1) {
        add_part(self, (part){.kind = PART_OTHER, .bytes = bytes, .size = total});
        return total;
    }
    const uint8_t *entry = bytes + read_u64(bytes + ENTRY);
    uint64_t offset = read_u64(entry + IMAGE), length = read_u64(entry + IMAGE_SIZE);
    if (!range_fits(offset, length, total))
        return fail(self->error, "an offload binary is truncated or corrupt");
    /* OpenMP can offload to the host's processor too. */
    const uint8_t *image = bytes + offset;
    if (is_elf(image, length) && !format_at(self->formats, image, length, false))
        return total;
    return add_device_code(self, image, length, NULL) ? total : 0;
}

/* Code with nothing round it. Gives absent if none starts here. */
static size_t read_embedded(finder *self, const uint8_t *bytes, size_t size, size_t absent)
{
    for (const part_format *const *next = self->formats; *next; next++) {
        const part_format *format = *next;
        if (!format->embedded_size || format->first_byte != *bytes)
            continue;
        GError *damage = NULL;
        size_t taken = format->embedded_size(bytes, size, &damage);
        if (damage) {
            g_propagate_error(self->error, damage);
            return 0;
        }
        if (taken)
            return add_code(self, format, bytes, taken, NULL) ? taken : 0;
    }
    return absent;
}

/* Bundles one after another, with zeros between. */
static bool read_bundles(finder *self, const uint8_t *bytes, size_t size)
{
    for (size_t at = 0, taken; at < size; at += taken) {
        if (bytes[at] == 0)
            taken = 1;
        else if (starts_with(bytes + at, size - at, bundle_magic))
            taken = read_bundle(self, bytes + at, size - at);
        else if (is_compressed(bytes + at, size - at))
            taken = read_compressed(self, bytes + at, size - at);
        else if (starts_with(bytes + at, size - at, offload_magic))
            taken = read_offload_binary(self, bytes + at, size - at);
        else
            taken = read_embedded(self, bytes + at, size - at, SIZE_MAX);
        if (taken == SIZE_MAX)
            return fail(self->error, "the offload bundles are corrupt: byte %zu starts none", at);
        if (!taken)
            return false;
    }
    return true;
}

/* Code that a program embeds as plain data. Programs that only name the magic are common. */
static bool search_data(finder *self, const uint8_t *bytes, size_t size)
{
    enum { MOST_ENTRIES = 1024 };
    const size_t magic_size = strlen(bundle_magic);
    bool may_start[UINT8_MAX + 1] = {['_'] = true, ['C'] = true};
    for (const part_format *const *format = self->formats; *format; format++)
        may_start[(*format)->first_byte] |= (*format)->embedded_size != NULL;

    for (size_t at = 0, taken; at < size; at += taken) {
        const uint8_t *here = bytes + at;
        size_t left = size - at;
        compressed_header header;
        if (!may_start[*here])
            taken = 1;
        else if (left > magic_size + 8 && starts_with(here, left, bundle_magic) &&
                 read_u64(here + magic_size) - 1 < MOST_ENTRIES)
            taken = read_bundle(self, here, left);
        else if (is_compressed(here, left) && read_compressed_header(here, left, &header))
            taken = read_compressed(self, here, left);
        else
            taken = read_embedded(self, here, left, 1);
        if (!taken)
            return false;
    }
    return true;
}

static const part_format *format_of_section(const finder *self, const char *name)
{
    for (const part_format *const *format = self->formats; *format; format++)
        if ((*format)->sections && g_strv_contains((*format)->sections, name))
            return *format;
    return NULL;
}

static bool read_host_elf(finder *self, const uint8_t *bytes, size_t size)
{
    Elf *elf = open_elf(bytes, size, self->error);
    size_t names = 0;
    bool is_intact = elf != NULL;
    elf_getshdrstrndx(elf, &names);

    for (Elf_Scn *next = NULL; is_intact && (next = elf_nextscn(elf, next));) {
        GElf_Shdr header;
        const char *name = elf_strptr(elf, names, gelf_getshdr(next, &header)->sh_name);
        if (!name) {
            is_intact = fail(self->error, "the ELF file is corrupt: a section has no name");
        } else if (header.sh_type == SHT_NOBITS || header.sh_flags & SHF_EXECINSTR ||
                   g_str_has_prefix(name, ".debug")) {
            continue;
        } else if (strcmp(name, ".hip_fatbin") == 0 ||
                   (strcmp(name, ".llvm.offloading") == 0 &&
                    starts_with(bytes + header.sh_offset, header.sh_size, offload_magic))) {
            is_intact = read_bundles(self, bytes + header.sh_offset, header.sh_size);
        } else if (format_of_section(self, name)) {
            is_intact = add_code(self, format_of_section(self, name), bytes + header.sh_offset,
                                 header.sh_size, NULL);
        } else if (g_str_has_prefix(name, bundle_magic)) {
            is_intact = add_device_code(self, bytes + header.sh_offset, header.sh_size,
                                        arena_string(self->memory, name + strlen(bundle_magic)));
        } else if (header.sh_type == SHT_PROGBITS || strcmp(name, ".llvm.offloading") == 0) {
            is_intact = search_data(self, bytes + header.sh_offset, header.sh_size);
        }
    }

    elf_end(elf);
    return is_intact;
}

static bool read_file(finder *self, const uint8_t *bytes, size_t size)
{
    const part_format *format = format_at(self->formats, bytes, size, false);
    if (format)
        return add_code(self, format, bytes, size, NULL);
    if (is_bitcode(bytes, size)) {
        read_bitcode(self, bytes, size);
        return true;
    }
    if (is_elf(bytes, size))
        return read_host_elf(self, bytes, size);
    return read_bundles(self, bytes, size);
}

static bool read_archive(finder *self, const uint8_t *bytes, size_t size)
{
    archive_members members = {0};
    g_autoptr(GError) damage = NULL;
    archive_read(bytes, size, &members, self->memory, &damage);
    for (size_t i = 0; i < members.count; i++) {
        archive_member next = members.items[i];
        if (next.path) {
            add_part(self, (part){.kind = PART_MEMBER, .bytes = bytes, .size = 1, .id = next.path});
            continue;
        }
        bool is_known = bundle_is_container(self->formats, next.bytes, next.size) &&
                        !is_archive(next.bytes, next.size);
        if (!(is_known ? read_file : search_data)(self, next.bytes, next.size))
            return false;
    }
    return !damage || fail(self->error, "%s", damage->message);
}

bool bundle_find_parts(const part_format *const *formats, const uint8_t *bytes, size_t size,
                       part_list *parts, arena *memory, GError **error)
{
    finder self = {.formats = formats, .parts = parts, .memory = memory, .error = error};
    return (is_archive(bytes, size) ? read_archive : read_file)(&self, bytes, size);
}

GBytes *bundle_decompress(const part *compressed, GError **error)
{
    compressed_header header = {0};
    read_compressed_header(compressed->bytes, compressed->size, &header);
    if (header.plain_size > MIB(LIMIT_CODE_OBJECT_MIB)) {
        (void)fail(error,
                   "a compressed offload bundle claims %" G_GUINT64_FORMAT
                   " bytes; the limit is %d MiB",
                   header.plain_size, LIMIT_CODE_OBJECT_MIB);
        return NULL;
    }
    uint8_t *plain = guest_allocate(header.plain_size + 1, error);
    if (!plain)
        return NULL;

    const uint8_t *packed = compressed->bytes + header.header_size;
    uLongf size = header.plain_size, packed_size = header.total_size - header.header_size;
    if (header.method == ZSTD)
        size = ZSTD_decompress(plain, size, packed, packed_size);
    else if (uncompress(plain, &size, packed, packed_size) != Z_OK)
        size = 0;
    if (size == header.plain_size && starts_with(plain, size, bundle_magic))
        return g_bytes_new_take(plain, size);
    g_free(plain);
    (void)fail(error, "a compressed offload bundle is corrupt");
    return NULL;
}
