/*
 * A compiler is a driver whose children do the work. They get no process group of their own, since
 * Ctrl-C would then not reach them, so they are found by their parents.
 */
#include "base/process_tree.h"

#include <glib.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* The fields of /proc/PID/stat that follow the name. */
enum { FIELD_STATE, FIELD_PARENT, FIELD_FIRST_TIME = 11, FIELD_LAST_TIME = 14 };

typedef struct {
    pid_t id, parent;
    process_tree_state state;
} member;

static bool read_member(const char *id, member *read)
{
    g_autofree char *path = g_build_filename("/proc", id, "stat", NULL), *text = NULL;
    if (!g_ascii_isdigit(*id) || !g_file_get_contents(path, &text, NULL, NULL))
        return false;
    const char *name_end = g_strrstr(text, ") ");
    g_auto(GStrv) fields = g_strsplit(name_end ? name_end + 2 : "", " ", -1);
    if (g_strv_length(fields) <= FIELD_LAST_TIME)
        return false;
    *read = (member){.id = (pid_t)strtol(id, NULL, 10),
                     .parent = (pid_t)strtol(fields[FIELD_PARENT], NULL, 10),
                     .state.is_asleep = strpbrk(fields[FIELD_STATE], "SZ") != NULL};
    for (int i = FIELD_FIRST_TIME; i <= FIELD_LAST_TIME; i++)
        read->state.ticks += strtoull(fields[i], NULL, 10);
    return true;
}

/* Parents come before their children. */
static GArray *members_of(pid_t root)
{
    GArray *members = g_array_new(FALSE, FALSE, sizeof(member));
    g_autoptr(GArray) others = g_array_new(FALSE, FALSE, sizeof(member));
    g_autoptr(GDir) folder = g_dir_open("/proc", 0, NULL);
    member read;
    for (const char *id; folder && (id = g_dir_read_name(folder));)
        if (read_member(id, &read))
            g_array_append_val(read.id == root ? members : others, read);
    for (guint i = 0; i < members->len; i++)
        for (guint n = 0; n < others->len; n++)
            if (g_array_index(others, member, n).parent == g_array_index(members, member, i).id)
                g_array_append_val(members, g_array_index(others, member, n));
    return members;
}

process_tree_state process_tree_look_at(pid_t root)
{
    g_autoptr(GArray) members = members_of(root);
    process_tree_state all = {.is_asleep = members->len > 0};
    for (guint i = 0; i < members->len; i++) {
        all.ticks += g_array_index(members, member, i).state.ticks;
        all.is_asleep &= g_array_index(members, member, i).state.is_asleep;
    }
    return all;
}

void process_tree_signal(pid_t root, int number)
{
    g_autoptr(GArray) members = members_of(root);
    kill(root, number);
    for (guint i = 1; i < members->len; i++)
        kill(g_array_index(members, member, i).id, number);
}
