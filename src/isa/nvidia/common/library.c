#include "isa/nvidia/common/library.h"

#include "base/text.h"
#include "emu/faults.h"
#include "emu/guide.h"
#include "emu/lanes/numbers.h"
#include "emu/memory/global.h"
#include "isa/nvidia/common/pieces.h"

#include <inttypes.h>

enum { LONGEST_TEXT = 1 << 14, WIDEST_FIELD = 1024 };

static char *read_text(run_wave *wave, const run_insn *insn, unsigned lane, uint64_t address)
{
    GString *text = g_string_new(address ? "" : "(null)");
    for (char next; address && text->len < LONGEST_TEXT &&
                    (next = (char)nv_peek(wave, insn, lane, address + text->len, 1, "is printed"));)
        g_string_append_c(text, next);
    return g_string_free(text, FALSE);
}

typedef struct {
    run_wave *wave;
    const run_insn *insn;
    uint64_t next; /* the address of the next value */
    uint32_t count;
    GString *out;
    unsigned lane;
} printer;

static uint64_t take_value(printer *self, unsigned bytes)
{
    self->next = (self->next + bytes - 1) / bytes * bytes + bytes;
    self->count++;
    return nv_peek(self->wave, self->insn, self->lane, self->next - bytes, bytes, "is printed");
}

static int take_width(printer *self, const char **at)
{
    if (**at == '*') {
        int32_t given = (int32_t)take_value(self, 4);
        ++*at;
        return CLAMP(given, -WIDEST_FIELD, WIDEST_FIELD);
    }
    unsigned long written = g_ascii_isdigit(**at) ? strtoul(*at, (char **)at, 10) : 0;
    return (int)MIN(written, WIDEST_FIELD);
}

/* Reads a length modifier, such as ll or h, and gives the size of an integer that has it. */
static unsigned take_integer_bits(const char **at)
{
    bool is_long = false;
    unsigned shorts = 0;
    for (; **at && strchr("hlzjt", **at); ++*at) {
        is_long |= **at != 'h';
        shorts += **at == 'h';
    }
    return is_long ? 64 : 32U >> MIN(shorts, 2);
}

static long long take_integer(printer *self, unsigned bits, bool is_signed)
{
    unsigned unused = 64 - bits;
    uint64_t value = take_value(self, bits == 64 ? 8 : 4) << unused;
    return is_signed ? (long long)value >> unused : (long long)(value >> unused);
}

/* Gives the text of a %s, a %c or a %p. */
static char *take_text(printer *self, char kind)
{
    if (kind == 'c')
        return g_strnfill(1, (char)take_value(self, 4));
    uint64_t address = take_value(self, 8);
    return kind == 's' ? read_text(self->wave, self->insn, self->lane, address)
                       : g_strdup_printf("0x%" PRIx64, address);
}

/* The host sees only a format that is built here, from parts that have been checked. */
static const char *print_field(printer *self, const char *at)
{
    int flag_count = (int)strspn(at, "-+ #0");
    const char *flags = at, *start = at - 1;
    at += flag_count;
    int width = take_width(self, &at), precision = -1;
    if (*at == '.') {
        at++;
        precision = take_width(self, &at);
    }
    unsigned bits = take_integer_bits(&at);

    char kind = *at;
    bool is_integer = kind && strchr("diouxX", kind);
    g_autofree char *format =
        g_strdup_printf("%%%.*s*.*%s%c", flag_count, flags, is_integer ? "ll" : "", kind);
    if (is_integer) {
        g_string_append_printf(self->out, format, width, precision,
                               take_integer(self, bits, kind == 'd' || kind == 'i'));
    } else if (kind && strchr("fFeEgGaA", kind)) {
        g_string_append_printf(self->out, format, width, precision, double_of(take_value(self, 8)));
    } else if (kind && strchr("scp", kind)) {
        g_autofree char *text = take_text(self, kind);
        bool is_left_aligned = memchr(flags, '-', (size_t)flag_count);
        g_string_append_printf(self->out, "%*.*s", is_left_aligned ? -ABS(width) : width, precision,
                               text);
    } else {
        g_string_append_len(self->out, start, kind == '%' ? 1 : at - start + (kind != 0));
    }
    return at + (kind != 0);
}

static void write_visibly(ifl_writer output, const char *text)
{
    g_autoptr(GString) shown = g_string_new(NULL);
    for (size_t length; *text; text += length + (text[length] != 0)) {
        g_autofree char *piece = g_strndup(text, length = strcspn(text, "\n\t"));
        text_append_visible(shown, piece);
        g_string_append_len(shown, text + length, text[length] != 0);
    }
    if (output.write)
        output.write(output.context, shown->str, shown->len);
}

static const run_step *print_step(run_wave *wave, const run_step *step)
{
    if (run_has_guesses(wave->launch))
        return step + 1;
    run_take_turn(wave);
    EACH_LANE (lane, run_lanes_of(wave, step)) {
        g_autoptr(GString) out = g_string_new(NULL);
        g_autofree char *format =
            read_text(wave, step->insn, lane, nv_lane_value(wave, step->sources[0], lane));
        printer self = {.wave = wave,
                        .insn = step->insn,
                        .next = nv_lane_value(wave, step->sources[1], lane),
                        .out = out,
                        .lane = lane};
        for (const char *at = format; *at;) {
            if (*at == '%') {
                at = print_field(&self, at + 1);
            } else {
                g_string_append_c(out, *at);
                at++;
            }
        }

        g_mutex_lock(&wave->launch->lock);
        write_visibly(wave->launch->output, out->str);
        g_mutex_unlock(&wave->launch->lock);
        run_locate(wave, step->result)[lane] = self.count;
    }
    return step + 1;
}

/* The step's number says whether it is of an assertion. */
static const run_step *trap_step(run_wave *wave, const run_step *step)
{
    unsigned lane = first_lane(run_lanes_of(wave, step));
    run_fault *fault =
        run_lanes_of(wave, step) ? run_count_fault(wave, RULE_TRAP, step->insn, NULL, 0) : NULL;
    if (fault && step->number) {
        g_autofree char *claim =
            read_text(wave, step->insn, lane, nv_lane_value(wave, step->sources[0], lane));
        g_autofree char *file =
            read_text(wave, step->insn, lane, nv_lane_value(wave, step->sources[1], lane));
        run_describe(wave, fault, IFL_ERROR, lane, NULL,
                     run_text(wave, "the assertion `%s` at %s:%u fails", claim, file,
                              run_locate(wave, step->sources[2])[lane]));
    } else if (fault) {
        diagnostic *diag = run_describe(wave, fault, IFL_ERROR, lane, NULL, "the kernel traps");
        if (nv_machine_of(wave)->uses_grid_workspace && !wave->launch->is_cooperative)
            diag->fix = "a grid barrier traps unless the launch is cooperative: add --cooperative";
    }
    if (!run_lanes_of(wave, step))
        return step + 1;
    RUN_NOTIFY(halts, wave, step->insn, RUN_TRAPS);
    return run_stop(wave);
}

static const run_step *malloc_step(run_wave *wave, const run_step *step)
{
    uint32_t *rows = run_locate(wave, step->result);
    EACH_LANE (lane, run_lanes_of(wave, step)) {
        uint64_t address = run_malloc(wave, nv_lane_value(wave, step->sources[0], lane));
        rows[lane] = (uint32_t)address;
        rows[NV_LANES + lane] = (uint32_t)(address >> 32);
    }
    return step + 1;
}

static const run_step *free_step(run_wave *wave, const run_step *step)
{
    EACH_LANE (lane, run_lanes_of(wave, step))
        run_free(wave, step->insn, lane, nv_lane_value(wave, step->sources[0], lane));
    return step + 1;
}

static run_value add_call(nv_emitter out, run_function *execute, unsigned result_words, run_value a,
                          run_value b)
{
    run_value result = run_temporary(out.builder, result_words, false);
    run_assign(out.builder, result, run_constant(0), out.mask);
    run_step *step = nv_add_step(out, execute, NULL, a, b, RUN_NONE);
    step->result = run_operand_of(out.builder, result, result_words);
    return result;
}

run_value nv_add_vprintf(nv_emitter out, run_value format, run_value values)
{
    return add_call(out, print_step, 1, format, values);
}

run_value nv_add_malloc(nv_emitter out, run_value size)
{
    return add_call(out, malloc_step, 2, size, RUN_NONE);
}

void nv_add_free(nv_emitter out, run_value address)
{
    nv_add_step(out, free_step, NULL, address, RUN_NONE, RUN_NONE);
}

void nv_add_trap(nv_emitter out)
{
    nv_add_step(out, trap_step, NULL, RUN_NONE, RUN_NONE, RUN_NONE);
}

void nv_add_failed_assertion(nv_emitter out, run_value condition, run_value file, run_value line)
{
    nv_add_step(out, trap_step, NULL, condition, file, line)->number = true;
}
