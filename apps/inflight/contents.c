#include "cli.h"

#include "contents.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

enum { LONGEST_STREAM = 256 << 20, SAMPLED_BYTES = 1 << 16 };

/* A plain open of a named pipe would wait for a writer for ever. */
static FILE *open_for_reading(const char *path, struct stat *status)
{
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    bool is_open = fstat(descriptor, status) == 0;
    if (is_open && S_ISFIFO(status->st_mode))
        poll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, CLI_PIPE_WAIT_MS);
    /* From here a read waits for a writer that is slow, and ends at once if there is none. */
    FILE *stream = is_open && fcntl(descriptor, F_SETFL, 0) == 0 ? fdopen(descriptor, "r") : NULL;
    if (!stream)
        close(descriptor);
    return stream;
}

/* A pipe or a device has no size to go by, and may have no end. Returns what is wrong, or NULL. */
static const char *read_all(FILE *stream, const struct stat *status, char **bytes, size_t *size)
{
    bool is_file = S_ISREG(status->st_mode);
    size_t most = is_file ? (size_t)status->st_size : LONGEST_STREAM;
    *bytes = g_try_malloc(most + 1);
    if (!*bytes)
        return "the file is too large: it has to fit in memory";
    *size = fread(*bytes, 1, most + !is_file, stream);
    if (ferror(stream))
        return g_strerror(errno);
    if (*size > most)
        return "a pipe is limited to 256 MiB";
    if (!*size && S_ISFIFO(status->st_mode))
        return "it is a pipe to which nothing was written";
    *bytes = g_realloc(*bytes, *size + 1);
    (*bytes)[*size] = '\0';
    return NULL;
}

char *cli_read(const char *path, size_t *size)
{
    struct stat status;
    g_autofree char *bytes = NULL;
    FILE *stream = open_for_reading(path, &status);
    const char *trouble = stream ? read_all(stream, &status, &bytes, size) : g_strerror(errno);
    if (stream)
        fclose(stream);
    if (!trouble)
        return g_steal_pointer(&bytes);
    cli_complain("%s: %s", path, trouble);
    return NULL;
}

bool cli_has_ending(const char *path, const char *endings)
{
    g_autofree char *pattern = g_strdup_printf("\\.(%s)\\z", endings);
    return g_regex_match_simple(pattern, path, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/*
 * A few binary numbers can pass for letters, as the float 0.9 does for "fff?". So text must also
 * have a separator, and be UTF-8 or mostly ASCII.
 */
bool cli_is_text(const char *bytes, size_t size)
{
    const uint8_t *start = (const uint8_t *)bytes;
    bool is_little = size > 2 && start[0] == 0xff && start[1] == 0xfe;
    bool is_big = size > 2 && start[0] == 0xfe && start[1] == 0xff;
    size_t width = is_little || is_big ? 2 : 1, end = MIN(size, SAMPLED_BYTES);
    size_t letters = 0, foreign = 0, separators = 0;
    for (size_t at = width == 2 ? 2 : 0; at + width <= end; at += width) {
        unsigned letter = start[at + is_big] | (width == 2 ? start[at + is_little] << 8 : 0);
        if (letter < ' ' && !g_ascii_isspace(letter) && letter != '\033')
            return false;
        letters++;
        foreign += letter > '~';
        separators += letter <= ' ' || letter == ',' || letter == ';';
    }
    /* One value throughout is a filled buffer. */
    if (!separators || separators == letters)
        return false;
    return foreign <= letters / 8 || (width == 1 && g_utf8_validate_len(bytes, size, NULL));
}
