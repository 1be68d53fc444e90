/*
 * libFuzzer's entry points. Its own edits are of bytes, which seldom leave a program valid, so most
 * edits here are of whole lines, tokens or words. New pieces come from an earlier input.
 */
#include "fuzz.h"

#include <inttypes.h>
#include <stdio.h>

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);

static const fuzz_target *target;

int LLVMFuzzerInitialize(int *count G_GNUC_UNUSED, char ***words)
{
    target = fuzz_start((*words)[1]);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    target->run(bytes, size);
    return 0;
}

static unsigned state;

static size_t below(size_t end)
{
    return (size_t)rand_r(&state) % end;
}

static uint64_t edge_value(void)
{
    uint64_t power = UINT64_C(1) << (below(2) ? below(11) : (8U << below(4)) - below(2)) % 64;
    return below(8) ? power - below(3) + 1 : -power;
}

typedef enum { LINE, TOKEN, NUMBER, WORDS } unit;

typedef struct {
    size_t start, end;
} span;

static bool belongs(unit kind, char letter)
{
    return kind == LINE ? letter != '\n'
                        : g_ascii_isalnum(letter) || (kind == TOKEN && letter == '_');
}

static span pick(const GString *from, unit kind)
{
    size_t at = below(from->len + 1), words = 1 + below(3);
    if (kind == WORDS)
        return (span){at / 4 * 4, MIN((at / 4 + words) * 4, from->len)};
    while (at < from->len &&
           !(kind == NUMBER ? g_ascii_isdigit(from->str[at]) : belongs(kind, from->str[at])))
        at++;
    span found = {at, at};
    while (found.start &&
           (kind == NUMBER ? strchr("0123456789x", from->str[found.start - 1]) != NULL
                           : belongs(kind, from->str[found.start - 1])))
        found.start--;
    while (found.end < from->len && belongs(kind, from->str[found.end]))
        found.end++;
    found.end += kind == LINE && found.end < from->len;
    return found;
}

static void replace(GString *input, span old, const void *bytes, size_t size)
{
    g_autofree char *copy = g_memdup2(bytes, size);
    g_string_erase(input, (gssize)old.start, (gssize)(old.end - old.start));
    g_string_insert_len(input, (gssize)old.start, size ? copy : "", (gssize)size);
}

/* Puts a piece of the donor in the place of one, or before it, or takes that one out. */
static void graft(GString *input, const GString *donor, unit kind)
{
    span old = pick(input, kind), new = pick(donor, kind);
    size_t way = kind == TOKEN ? 0 : below(4);
    old.end = way >= 2 ? old.start : old.end;
    replace(input, old, donor->str + new.start, way == 1 ? 0 : new.end - new.start);
}

static void edit_text(GString *input, const GString *donor)
{
    char number[24];
    span old = pick(input, NUMBER);
    if (below(3)) {
        graft(input, below(2) ? donor : input, below(2) ? LINE : TOKEN);
    } else if (old.end - old.start >= strlen("0x00000000") && below(8)) {
        input->str[old.end - 1 - below(old.end - old.start - 2)] = "0123456789abcdef"[below(16)];
    } else {
        int size = snprintf(number, sizeof number, below(4) ? "%" PRId64 : "0x%" PRIx64,
                            (int64_t)edge_value());
        replace(input, old, number, (size_t)size);
    }
}

static void edit_binary(GString *input, const GString *donor)
{
    uint64_t value = edge_value();
    size_t width = 1U << below(4), at = below(input->len + 1) & -width;
    if (at + width > input->len || below(4) == 0)
        graft(input, below(2) ? donor : input, WORDS);
    else if (below(2))
        memcpy(input->str + at, &value, width);
    else
        input->str[at + below(width)] ^= (char)(1 << below(8));
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed)
{
    static GString *donor;
    state = seed;
    if (!donor || below(16) == 0)
        donor = g_string_append_len(donor ? g_string_truncate(donor, 0) : g_string_new(NULL),
                                    (const char *)bytes, (gssize)size);
    if (below(4) == 0)
        return LLVMFuzzerMutate(bytes, size, room);
    g_autoptr(GString) input = g_string_new_len((const char *)bytes, (gssize)size);
    (target->is_text ? edit_text : edit_binary)(input, donor);
    memcpy(bytes, input->str, MIN(input->len, room));
    return MIN(input->len, room);
}
