/*
 * A trial costs a check of the whole text. In a file of many kernels, each is therefore repaired in
 * a text of its own, which also has everything that is no kernel, and then put back.
 */
#include "base/guest.h"
#include "fix/lines.h"
#include "fix/rounds.h"

typedef struct {
    uint32_t start, length;
} byte_span;

static byte_span span_of(const line_editor *lines, const fix_kernel *kernel)
{
    uint32_t start = lines->starts.items[kernel->first - 1];
    return (byte_span){.start = start, .length = lines->starts.items[kernel->last] - start};
}

/* Gives the text with no kernels, and sets the offset in it at which each stood. */
static GString *without_kernels(const line_editor *lines, const fix_version *whole, size_t *places)
{
    GString *rest = g_string_new(NULL);
    size_t done = 0;
    for (size_t i = 0; i < whole->kernels.count; i++) {
        byte_span kernel = span_of(lines, &whole->kernels.items[i]);
        g_string_append_len(rest, lines->text + done, (gssize)(kernel.start - done));
        places[i] = rest->len;
        done = kernel.start + kernel.length;
    }
    return g_string_append_len(rest, lines->text + done, (gssize)(lines->size - done));
}

/* Adds the kernel's new lines as an edit, and gives the number of repairs in them. */
static size_t repair_alone(fix_file *file, line_editor *lines, byte_span kernel,
                           const GString *rest, size_t place)
{
    GString *joined = g_string_new_len(rest->str, (gssize)rest->len);
    g_string_insert_len(joined, (gssize)place, lines->text + kernel.start, kernel.length);
    fix_version alone = fix_settle(file, (fix_version){.text = g_string_free_to_bytes(joined)});
    if (alone.is_sound)
        fix_run_trials(file, &alone);

    /* A function that it calls may have other callers, and so has to wait for the whole text. */
    size_t size, tail = rest->len - place;
    const char *text = g_bytes_get_data(alone.text, &size);
    bool is_confined = size >= rest->len && memcmp(text, rest->str, place) == 0 &&
                       memcmp(text + size - tail, rest->str + place, tail) == 0;
    size_t repairs = is_confined ? alone.repairs : 0;
    if (repairs) {
        const char *repaired = arena_slice(&lines->memory, text + place, size - rest->len);
        text_edits_add(
            &lines->made,
            (text_edit){.offset = kernel.start, .length = kernel.length, .text = repaired});
    }
    fix_version_free(&alone);
    return repairs;
}

void fix_each_kernel(fix_file *file, fix_version *kept)
{
    if (kept->kernels.count < 2)
        return;
    line_editor lines;
    lines_open(&lines, kept->text);
    g_autofree size_t *places = g_new(size_t, kept->kernels.count);
    g_autoptr(GString) rest = without_kernels(&lines, kept, places);

    size_t repairs = 0;
    for (size_t i = 0; i < kept->kernels.count; i++) {
        const fix_kernel *kernel = &kept->kernels.items[i];
        if (kernel->has_trials && !guest_must_stop())
            repairs += repair_alone(file, &lines, span_of(&lines, kernel), rest, places[i]);
    }

    fix_version all = {.text = lines_close(&lines), .repairs = kept->repairs + repairs};
    if (repairs)
        all = fix_settle(file, all);
    if (fix_is_no_worse(&all, kept) && all.unchecked <= kept->unchecked)
        fix_replace(kept, all);
    else
        fix_version_free(&all);
}
