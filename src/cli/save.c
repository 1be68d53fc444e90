#include "cli/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <stdlib.h>

static bool write_all(FILE *stream, const char *bytes, size_t size)
{
    return fwrite(bytes, 1, size, stream) == size && fflush(stream) == 0;
}

/* g_file_set_contents would not keep the mode past the umask, nor the owner. */
static bool replace(const char *path, const GStatBuf *old, const char *bytes, size_t size)
{
    g_autofree char *temporary = g_strconcat(path, ".XXXXXX", NULL);
    int descriptor = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, old ? 0600 : 0666);
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (!stream)
        return false;
    bool done = (!old || ((fchown(descriptor, old->st_uid, old->st_gid) == 0 || errno == EPERM) &&
                          fchmod(descriptor, old->st_mode & 07777) == 0)) &&
                write_all(stream, bytes, size) && fsync(descriptor) == 0;
    done = fclose(stream) == 0 && done && g_rename(temporary, path) == 0;
    int cause = errno;
    if (!done)
        g_unlink(temporary);
    errno = cause;
    return done;
}

bool cli_save(const char *path, const char *bytes, size_t size)
{
    GStatBuf old;
    bool exists = g_stat(path, &old) == 0, done;
    if (exists && !S_ISREG(old.st_mode)) {
        FILE *stream = fopen(path, "we");
        done = stream && write_all(stream, bytes, size);
        done = stream && fclose(stream) == 0 && done;
    } else {
        g_autofree char *real = exists ? realpath(path, NULL) : g_strdup(path);
        done = real && (!exists || g_access(real, W_OK) == 0) &&
               replace(real, exists ? &old : NULL, bytes, size);
    }
    if (!done)
        cli_complain("%s: cannot write it: %s", path, g_strerror(errno));
    return done;
}

static void write_file(void *context, const char *bytes, size_t size)
{
    cli_output *out = context;
    out->is_written = g_str_equal(out->path, "-") ? write_all(stdout, bytes, size)
                                                  : cli_save(out->path, bytes, size);
}

ifl_writer cli_file_writer(cli_output *out)
{
    return (ifl_writer){write_file, out};
}
