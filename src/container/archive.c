#include "container/archive.h"

#include "base/bits.h"
#include "base/error.h"

#include <ar.h>

#define THIN_MAGIC "!<thin>\n"

bool is_archive(const uint8_t *bytes, size_t size)
{
    return size >= SARMAG &&
           (memcmp(bytes, ARMAG, SARMAG) == 0 || memcmp(bytes, THIN_MAGIC, SARMAG) == 0);
}

static uint64_t number_in(const char *field, size_t width)
{
    uint64_t number = 0;
    for (size_t i = 0; i < width && g_ascii_isdigit(field[i]); i++)
        number = number * 10 + (uint64_t)(field[i] - '0');
    return number;
}

/* "/12" is the name at that offset in the table of long names, where each ends with "/\n". */
static const char *path_of(const struct ar_hdr *header, archive_member names, arena *memory)
{
    const char *name = header->ar_name;
    size_t room = sizeof header->ar_name;
    if (*name != '/') {
        const char *end = memchr(name, '/', room);
        return end ? arena_slice(memory, name, (size_t)(end - name)) : NULL;
    }
    uint64_t offset = number_in(name + 1, room - 1);
    if (offset >= names.size)
        return NULL;
    name = (const char *)names.bytes + offset;
    const char *end = memmem(name, MIN(names.size - offset, PATH_MAX), "/\n", 2);
    return end ? arena_slice(memory, name, (size_t)(end - name)) : NULL;
}

bool archive_read(const uint8_t *bytes, size_t size, archive_members *members, arena *memory,
                  GError **error)
{
    bool is_thin = memcmp(bytes, THIN_MAGIC, SARMAG) == 0;
    archive_member names = {0};
    for (size_t at = SARMAG; at < size; at += at % 2) {
        const struct ar_hdr *header = (const void *)(bytes + at);
        if (!range_fits(at, sizeof *header, size) || memcmp(header->ar_fmag, ARFMAG, 2) != 0)
            return fail(error, "the archive is truncated or corrupt");
        at += sizeof *header;

        const char *name = header->ar_name;
        bool is_table = name[0] == '/' && !g_ascii_isdigit(name[1]);
        archive_member member = {0};
        if (is_thin && !is_table)
            member.path = path_of(header, names, memory);
        else
            member = (archive_member){.bytes = bytes + at,
                                      .size = number_in(header->ar_size, sizeof header->ar_size)};
        if (member.bytes ? !range_fits(at, member.size, size) : !member.path)
            return fail(error, "the archive is truncated or corrupt");
        at += member.size;

        /* BSD's ar puts a long name before the contents, and "#1/" and its length in the header. */
        if (member.bytes && memcmp(name, "#1/", 3) == 0) {
            size_t length = MIN(number_in(name + 3, sizeof header->ar_name - 3), member.size);
            member.bytes += length;
            member.size -= length;
        }
        if (!is_table)
            *LIST_ADD(memory, *members) = member;
        else if (name[1] == '/')
            names = member;
    }
    return true;
}
