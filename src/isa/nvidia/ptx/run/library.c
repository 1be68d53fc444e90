/* What the driver supplies to a kernel: printf, assert and malloc. */
#include "base/text.h"
#include "emu/faults.h"
#include "emu/guide.h"
#include "emu/lanes/numbers.h"
#include "emu/memory/backend.h"
#include "isa/nvidia/ptx/run/paths.h"
#include "isa/nvidia/ptx/run/pieces.h"

#include <inttypes.h>

enum { LONGEST_TEXT = 1 << 14, WIDEST_FIELD = 1024 };

static char *read_text(run_wave *wave, const run_insn *insn, unsigned lane, uint64_t address)
{
    GString *text = g_string_new(address ? "" : "(null)");
    for (char next; address && text->len < LONGEST_TEXT &&
                    (next = (char)ptx_peek(wave, insn, lane, address + text->len, 1));)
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
    return ptx_peek(self->wave, self->insn, self->lane, self->next - bytes, bytes);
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

/* The host sees only a format that is built here, from parts that have been checked. */
static const char *print_field(printer *self, const char *at)
{
    int flag_count = (int)strspn(at, "-+ #0"), shorts = 0;
    const char *flags = at, *start = at - 1;
    at += flag_count;
    int width = take_width(self, &at), precision = *at == '.' ? (at++, take_width(self, &at)) : -1;
    bool is_long = false;
    for (; *at && strchr("hlzjt", *at); at++) {
        is_long |= *at != 'h';
        shorts += *at == 'h';
    }
    char kind = *at;
    bool is_integer = kind && strchr("diouxX", kind);
    g_autofree char *format =
        g_strdup_printf("%%%.*s*.*%s%c", flag_count, flags, is_integer ? "ll" : "", kind);
    if (is_integer) {
        unsigned unused = is_long ? 0 : shorts > 1 ? 56 : shorts ? 48 : 32;
        uint64_t value = take_value(self, is_long ? 8 : 4) << unused;
        g_string_append_printf(self->out, format, width, precision,
                               strchr("di", kind) ? (long long)value >> unused
                                                  : (long long)(value >> unused));
    } else if (kind && strchr("fFeEgGaA", kind)) {
        g_string_append_printf(self->out, format, width, precision, double_of(take_value(self, 8)));
    } else if (kind && strchr("scp", kind)) {
        uint64_t value = take_value(self, kind == 'c' ? 4 : 8);
        g_autofree char *text = kind == 's'   ? read_text(self->wave, self->insn, self->lane, value)
                                : kind == 'c' ? g_strnfill(1, (char)value)
                                              : g_strdup_printf("0x%" PRIx64, value);
        g_string_append_printf(self->out, "%*.*s",
                               memchr(flags, '-', (size_t)flag_count) ? -ABS(width) : width,
                               precision, text);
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
            read_text(wave, step->insn, lane, ptx_lane_value(wave, step->sources[0], lane));
        printer self = {wave, step->insn, ptx_lane_value(wave, step->sources[1], lane),
                        0,    out,        lane};
        for (const char *at = format; *at;)
            at = *at == '%' ? print_field(&self, at + 1) : (g_string_append_c(out, *at), at + 1);
        g_mutex_lock(&wave->launch->lock);
        write_visibly(wave->launch->output, out->str);
        g_mutex_unlock(&wave->launch->lock);
        run_locate(wave, step->result)[lane] = self.count;
    }
    return step + 1;
}

static const run_step *trap_step(run_wave *wave, const run_step *step)
{
    unsigned lane = first_lane(run_lanes_of(wave, step));
    run_fault *fault =
        run_lanes_of(wave, step) ? run_count_fault(wave, RULE_TRAP, step->insn, NULL, 0) : NULL;
    if (fault && step->number) {
        g_autofree char *claim =
            read_text(wave, step->insn, lane, ptx_lane_value(wave, step->sources[0], lane));
        g_autofree char *file =
            read_text(wave, step->insn, lane, ptx_lane_value(wave, step->sources[1], lane));
        run_describe(wave, fault, IFL_ERROR, lane, NULL,
                     run_text(wave, "the assertion `%s` at %s:%u fails", claim, file,
                              run_locate(wave, step->sources[2])[lane]));
    } else if (fault) {
        diagnostic *diag = run_describe(wave, fault, IFL_ERROR, lane, NULL, "the kernel traps");
        if (ptx_kernel_of(wave)->uses_grid_workspace && !wave->launch->is_cooperative)
            diag->fix = "a grid barrier traps unless the launch is cooperative: add --cooperative";
    }
    if (!run_lanes_of(wave, step))
        return step + 1;
    RUN_NOTIFY(halts, wave, step->insn, RUN_TRAPS);
    return run_stop(wave);
}

void ptx_run_trap(ptx_translation *self)
{
    ptx_add_step(self, trap_step, NULL, RUN_NONE, RUN_NONE, RUN_NONE);
    if (ptx_is(self->insn, "trap"))
        ptx_run_exit(self);
}

static const run_step *malloc_step(run_wave *wave, const run_step *step)
{
    run_launch *launch = wave->launch;
    uint32_t *rows = run_locate(wave, step->result);
    run_take_turn(wave);
    EACH_LANE (lane, run_lanes_of(wave, step)) {
        uint64_t size = ptx_lane_value(wave, step->sources[0], lane);
        uint64_t address = launch->backend ? launch->backend->allocate(wave, size)
                                           : run_space_malloc(launch->space, size);
        rows[lane] = (uint32_t)address;
        rows[PTX_LANES + lane] = (uint32_t)(address >> 32);
    }
    return step + 1;
}

static const run_step *free_step(run_wave *wave, const run_step *step)
{
    run_address_space *space = wave->launch->space;
    EACH_LANE (lane, space ? run_lanes_of(wave, step) : 0) {
        uint64_t address = ptx_lane_value(wave, step->sources[0], lane);
        if (!address || run_space_free_later(space, address))
            continue;
        run_fault *fault = run_count_fault(wave, RULE_OUTSIDE_BUFFER, step->insn, NULL, 0);
        if (fault)
            run_describe(wave, fault, IFL_ERROR, lane, NULL,
                         "this frees a block twice, or an address that malloc did not give");
    }
    return step + 1;
}

static ptx_address variable_at(ptx_translation *self, const ptx_value *symbol)
{
    return ptx_read_address(
        self, &(ptx_value){PTX_IS_ADDRESS, .count = 1, .parts = (ptx_value *)symbol}, PTX_PARAM);
}

static run_value argument(ptx_translation *self, uint32_t index, const ptx_type *type)
{
    const ptx_value *list = &self->insn->operands[1],
                    *given = index < list->count ? &list->parts[index] : NULL;
    if (!given) {
        ptx_malformed(self, NULL, "this call has too few arguments");
        return run_constant(0);
    }
    return given->kind == PTX_IS_SYMBOL && given->space == PTX_LOCAL
               ? ptx_load(self, (run_operation){.bytes = type->bits / 8U}, variable_at(self, given))
               : ptx_read(self, given, type);
}

static void add_call(ptx_translation *self, run_function *execute, const ptx_type *type,
                     run_value a, run_value b)
{
    const ptx_value *results = self->insn[1].operands;
    run_value result = run_temporary(self->builder, ptx_words_in(type), false);
    run_assign(self->builder, result, run_constant(0), self->mask);
    ptx_add_step(self, execute, NULL, a, b, RUN_NONE)->result =
        run_operand_of(self->builder, result, result.words);
    if (results->count && results->parts->kind == PTX_IS_SYMBOL)
        ptx_store(self, (run_operation){.bytes = type->bits / 8U},
                  variable_at(self, results->parts), result);
    else if (results->count)
        ptx_write(self, results->parts, result, type);
}

void ptx_run_library_call(ptx_translation *self)
{
    const char *name = self->insn->operands->written->name;
    const ptx_type *pointer = PTX_TYPE(b64), *word = PTX_TYPE(b32);
    if (strcmp(name, "vprintf") == 0)
        add_call(self, print_step, word, argument(self, 0, pointer), argument(self, 1, pointer));
    else if (strcmp(name, "malloc") == 0)
        add_call(self, malloc_step, pointer, argument(self, 0, pointer), RUN_NONE);
    else if (strcmp(name, "__assertfail") == 0)
        ptx_add_step(self, trap_step, NULL, argument(self, 0, pointer), argument(self, 1, pointer),
                     argument(self, 2, word))
            ->number = true;
    else if (strcmp(name, "free") == 0)
        ptx_add_step(self, free_step, NULL, argument(self, 0, pointer), RUN_NONE, RUN_NONE);
    else
        ptx_lacking(self);
}
