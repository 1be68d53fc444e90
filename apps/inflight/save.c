/* The new contents are on disk in full before the old ones are touched. */
#include "guard.h"

#include "contents.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <linux/limits.h>
#include <stdlib.h>
#include <sys/xattr.h>

typedef struct {
    const char *path, *bytes;
    size_t size;
    const ifl_change *change; /* whose old text the file must still hold, or NULL */
    const GStatBuf *old;      /* NULL for a new file */
} saving;

static const int interruptions[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
static volatile sig_atomic_t interruption;

static void note_interruption(int number)
{
    interruption = number;
}

static bool write_all(FILE *stream, const char *bytes, size_t size)
{
    return (!size || fwrite(bytes, 1, size, stream) == size) && fflush(stream) == 0;
}

static bool write_range(int descriptor, const char *bytes, size_t from, size_t to)
{
    for (ssize_t written; from < to; from += (size_t)written)
        if ((written = pwrite(descriptor, bytes + from, to - from, (off_t)from)) < 0)
            return false;
    return true;
}

static bool refuse(const saving *self, const char *cause)
{
    cli_complain("%s: cannot write it: %s", self->path, cause);
    return false;
}

static bool is_as_read(const saving *self)
{
    g_autofree char *text = NULL;
    gsize size;
    return g_file_get_contents(self->path, &text, &size, NULL) &&
           size == self->change->before_size &&
           (!size || memcmp(text, self->change->before, size) == 0);
}

/* Access lists and security labels are extended attributes too. */
static bool copy_attributes(const char *path, int copy)
{
    g_autofree char *names = g_malloc(XATTR_LIST_MAX), *value = g_malloc(XATTR_SIZE_MAX);
    ssize_t length = listxattr(path, names, XATTR_LIST_MAX);
    if (length < 0)
        return errno == ENOTSUP;
    /* A new file inherits its folder's default list, which the old one may not have had. */
    fremovexattr(copy, "system.posix_acl_access");
    for (const char *name = names; name < names + length; name += strlen(name) + 1) {
        ssize_t size = getxattr(path, name, value, XATTR_SIZE_MAX);
        if (size < 0 || fsetxattr(copy, name, value, (size_t)size, 0) != 0)
            return false;
    }
    return true;
}

/* Tells whether the copy can stand in for the file, with nothing of it lost. */
static bool take_identity(const saving *self, int copy)
{
    const GStatBuf *old = self->old;
    return !old || (old->st_nlink == 1 && fchown(copy, old->st_uid, old->st_gid) == 0 &&
                    copy_attributes(self->path, copy) && fchmod(copy, old->st_mode & 07777) == 0);
}

/* The file grows first, so that a full disk shows while the old contents are still whole. */
static bool overwrite(const saving *self, const char *copy)
{
    int descriptor = g_open(self->path, O_WRONLY | O_CLOEXEC, 0);
    size_t shared = MIN((size_t)self->old->st_size, self->size);
    bool has_room = descriptor >= 0 && write_range(descriptor, self->bytes, shared, self->size),
         done = has_room && write_range(descriptor, self->bytes, 0, shared) &&
                ftruncate(descriptor, (off_t)self->size) == 0 && fsync(descriptor) == 0;
    const char *cause = g_strerror(errno);
    bool is_torn =
        !done && descriptor >= 0 && (has_room || ftruncate(descriptor, self->old->st_size) != 0);
    if (descriptor >= 0)
        close(descriptor);
    if (is_torn) {
        cli_complain("%s: only partly written (%s); all of it is in %s", self->path, cause, copy);
        return false;
    }
    g_unlink(copy);
    return done || refuse(self, cause);
}

/* g_file_set_contents would keep neither links, nor the owner, nor the mode past the umask. */
static bool replace(const saving *self, const char *resolved)
{
    g_autofree char *folder = g_path_get_dirname(resolved),
                    *copy = g_build_filename(folder, ".inflight-XXXXXX", NULL);
    int descriptor = g_mkstemp_full(copy, O_WRONLY | O_CLOEXEC, self->old ? 0600 : 0666);
    if (descriptor < 0) {
        cli_complain("%s: cannot write it: the folder %s: %s", self->path, folder,
                     g_strerror(errno));
        return false;
    }
    const char *cause = NULL;
    if (!write_range(descriptor, self->bytes, 0, self->size) || fsync(descriptor) != 0)
        cause = g_strerror(errno);
    else if (self->change && !is_as_read(self))
        cause = "something else has changed it meanwhile; run fix again";

    bool stands_in = !cause && take_identity(self, descriptor);
    close(descriptor);
    if (stands_in && g_rename(copy, resolved) == 0)
        return true;
    /* A file that is mounted on its own, as in a container, cannot be renamed over either. */
    if (!cause && self->old)
        return overwrite(self, copy);
    cause = cause ? cause : g_strerror(errno);
    g_unlink(copy);
    return refuse(self, cause);
}

/* Ctrl-C takes effect afterwards. A mask would not do, since it holds for one thread only. */
static bool replace_undisturbed(const saving *self, const char *resolved)
{
    struct sigaction later = {.sa_handler = note_interruption, .sa_flags = SA_RESTART},
                     usual[G_N_ELEMENTS(interruptions)];
    for (size_t i = 0; i < G_N_ELEMENTS(interruptions); i++)
        sigaction(interruptions[i], &later, &usual[i]);
    bool done = replace(self, resolved);
    for (size_t i = 0; i < G_N_ELEMENTS(interruptions); i++)
        sigaction(interruptions[i], &usual[i], NULL);
    if (interruption)
        raise(interruption);
    return done;
}

/* A plain open of a named pipe would wait for a reader for ever. */
static bool write_in_place(const saving *self)
{
    enum { RETRY_MS = 10 };
    int descriptor = -1;
    for (int waited = 0; descriptor < 0; waited += RETRY_MS) {
        descriptor = g_open(self->path, O_WRONLY | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0666);
        if (descriptor < 0 && errno != ENXIO)
            return refuse(self, g_strerror(errno));
        if (descriptor < 0 && waited >= CLI_PIPE_WAIT_MS)
            return refuse(self, "it is a pipe or a device that nothing reads");
        if (descriptor < 0)
            g_usleep(RETRY_MS * G_TIME_SPAN_MILLISECOND);
    }
    FILE *stream = fcntl(descriptor, F_SETFL, 0) == 0 ? fdopen(descriptor, "w") : NULL;
    bool done = stream && write_all(stream, self->bytes, self->size);
    bool is_closed = (stream ? fclose(stream) : close(descriptor)) == 0;
    return (done && is_closed) || refuse(self, g_strerror(errno));
}

static bool save(saving self)
{
    GStatBuf old;
    if (g_stat(self.path, &old) != 0 && !g_file_test(self.path, G_FILE_TEST_IS_SYMLINK))
        return replace_undisturbed(&self, self.path);
    g_autofree char *resolved = realpath(self.path, NULL);
    /* A device, a pipe, or a link to a file that is yet to be made: there is nothing to lose. */
    if (!resolved || !g_file_test(resolved, G_FILE_TEST_IS_REGULAR))
        return write_in_place(&self);
    self.old = &old;
    /* The mode is asked as well, because root may write anything. */
    if (!(old.st_mode & 0222))
        return refuse(&self, "it is read-only");
    if (g_access(resolved, W_OK) != 0)
        return refuse(&self, g_strerror(errno));
    return replace_undisturbed(&self, resolved);
}

bool cli_save(const char *path, const char *bytes, size_t size)
{
    return save((saving){.path = path, .bytes = bytes, .size = size});
}

bool cli_save_change(const ifl_change *change, const char *path)
{
    bool is_in_place = g_str_equal(path, change->path);
    return save((saving){.path = path,
                         .bytes = change->after,
                         .size = change->after_size,
                         .change = is_in_place ? change : NULL});
}

static void write_file(void *context, const char *bytes, size_t size)
{
    cli_output *out = context;
    if (g_str_equal(out->path, "-"))
        out->is_written = write_all(stdout, bytes, size);
    else if (guard_files_read(out->request, out->path))
        out->is_written = cli_save(out->path, bytes, size);
}

ifl_writer cli_file_writer(cli_output *out)
{
    return (ifl_writer){.write = write_file, .context = out};
}
