#include "runtime/watch.h"

#include "base/error.h"
#include "emu/faults.h"
#include "emu/flight.h"
#include "emu/lanes/numbers.h"

#include <inttypes.h>

enum { LANES_IN_LINE = 16, MOST_NAMED = 1024 };

typedef enum { NATURAL, HEX, U32, I32, F32, F16, U64, I64, F64 } register_type;

static const char *const type_names[] = {"",    "hex", "u32", "i32", "f32",
                                         "f16", "u64", "i64", "f64"};

static unsigned words_of(const watched_register *named)
{
    return named->type >= U64 ? 2 : 1;
}

static bool find_register(run_launch *launch, watched_register *named, GError **error)
{
    const ir_machine *machine = launch->program->machine->ir;
    arena scratch = {0};
    bool is_found = false;
    for (uint32_t reg = 0; !is_found && reg + words_of(named) <= machine->register_count; reg++) {
        /* A pair with a name of its own is a lane mask, or a register of 64 bits. */
        for (uint32_t count = 1; !is_found && count <= 2; count++) {
            is_found = g_ascii_strcasecmp(machine->spell_registers(machine, reg, count, &scratch),
                                          named->name) == 0;
            named->reg = reg;
            named->is_mask = count == 2 && run_is_uniform(launch->program, reg);
            named->type =
                is_found && count == 2 && !named->is_mask && !named->type ? U64 : named->type;
        }
    }
    arena_free(&scratch);
    return is_found ||
           fail_with(error, IFL_STATUS_NOT_FOUND, "there is no register %s", named->name);
}

/* Reads "v2", "v[2:5]" or "v2:f32". */
static bool add_named(run_launch *launch, register_list *list, const char *text, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    g_auto(GStrv) parts = g_regex_split_simple(
        "^\\s*([%\\w$]+)(?:\\[(\\d{1,4})(?::(\\d{1,4}))?\\])?(?::(\\w+))?\\s*$", lower, G_REGEX_RAW,
        0);
    const char *groups[5] = {"", "", "", "", ""};
    for (size_t i = 1; parts[0] && parts[i] && i < G_N_ELEMENTS(groups); i++)
        groups[i] = parts[i];
    watched_register named = {0};
    while (named.type < G_N_ELEMENTS(type_names) && strcmp(type_names[named.type], groups[4]) != 0)
        named.type++;
    unsigned long first = strtoul(groups[2], NULL, 10),
                  last = *groups[3] ? strtoul(groups[3], NULL, 10) : first;
    if (!*groups[1] || named.type == G_N_ELEMENTS(type_names) || last < first ||
        list->count > MOST_NAMED)
        return fail(error, "registers are named as in v0, v[2:5] or v2:f32, not %s", text);
    for (unsigned long number = first; number <= last; number += words_of(&named)) {
        named.name = *groups[2] ? arena_printf(&launch->memory, "%s%lu", groups[1], number)
                                : arena_string(&launch->memory, groups[1]);
        if (!find_register(launch, &named, error))
            return false;
        *LIST_ADD(&launch->memory, *list) = named;
    }
    return true;
}

static bool add_list(run_launch *launch, register_list *list, const char *text, GError **error)
{
    g_auto(GStrv) names = g_strsplit(text ? text : "", ",", -1);
    for (char **name = names; *name; name++)
        if (!add_named(launch, list, *name, error))
            return false;
    return true;
}

static uint64_t bits_of_number(double value, unsigned type)
{
    if (type == F64)
        return bits_of_double(value);
    return type == F16 ? narrow(value, 5, 10) : bits_of_float((float)value);
}

static bool is_float(unsigned type)
{
    return type == F16 || type == F32 || type == F64;
}

static bool read_number(char *text, const watched_register *named, uint64_t *bits)
{
    char *end = g_strstrip(text);
    bool is_hex = strpbrk(text, "xX");
    errno = 0;
    if (!is_hex && (is_float(named->type) || (named->type == NATURAL && strchr(text, '.')))) {
        *bits = bits_of_number(g_ascii_strtod(text, &end), named->type);
        return end != text && !*end;
    }
    *bits = g_ascii_strtoull(text, &end, is_hex ? 16 : 10);
    return end != text && !*end && !errno &&
           (words_of(named) == 2 || named->is_mask || *bits <= UINT32_MAX ||
            *bits >= (uint64_t)INT32_MIN);
}

static bool add_setting(watch *self, run_launch *launch, const char *text, GError **error)
{
    g_auto(GStrv) sides = g_strsplit(text, "=", 2);
    size_t first = self->set.count;
    if (g_strv_length(sides) != 2 || !*sides[1])
        return fail(error, "a register is set as in s4=7, v1=iota or v2:f32=0.5,1, not %s", text);
    if (!add_named(launch, &self->set, sides[0], error))
        return false;
    g_auto(GStrv) numbers = g_strsplit(sides[1], ",", -1);
    size_t count = g_strv_length(numbers);
    uint64_t *values = ARENA_ZEROED(&launch->memory, uint64_t, count);
    bool counts_up = strcmp(sides[1], "iota") == 0;
    for (size_t i = 0; i < count && !counts_up; i++)
        if (!read_number(numbers[i], &self->set.items[first], &values[i]))
            return fail(error, "%s is no value for %s", numbers[i], sides[0]);
    for (watched_register *named = self->set.items + first;
         named < self->set.items + self->set.count; named++) {
        named->values = values;
        named->value_count = count;
        named->counts_up = counts_up;
    }
    return true;
}

static void set_registers(const watch *self, run_wave *wave)
{
    for (const watched_register *named = self->set.items; named < self->set.items + self->set.count;
         named++) {
        uint32_t *words = run_words_of(wave, named->reg),
                 lanes = run_is_uniform(wave->program, named->reg) ? 1 : wave->lanes;
        for (uint32_t lane = 0; lane < lanes; lane++) {
            uint32_t thread = wave->index * lanes + lane;
            uint64_t value = thread;
            if (!named->counts_up)
                value = named->values[thread % named->value_count];
            else if (is_float(named->type))
                value = bits_of_number(thread, named->type);
            words[lane] = (uint32_t)value;
            if (words_of(named) == 2 || named->is_mask)
                words[lanes + lane] = (uint32_t)(value >> 32);
        }
        wave->busy[named->reg] = 0;
        if (words_of(named) == 2)
            wave->busy[named->reg + 1] = 0;
    }
}

static void append_value(GString *out, uint64_t bits, unsigned type)
{
    enum { LARGEST_PLAIN = 1 << 20 };
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (type == NATURAL)
        type = bits + LARGEST_PLAIN - (bits >> 31 << 32) < 2 * LARGEST_PLAIN ? I32 : HEX;

    if (type == F64)
        g_string_append(out, g_ascii_dtostr(text, sizeof text, double_of(bits)));
    else if (type == F32)
        g_string_append(out, g_ascii_formatd(text, sizeof text, "%.9g", float_of((uint32_t)bits)));
    else if (type == F16)
        g_string_append(out,
                        g_ascii_formatd(text, sizeof text, "%.5g", float_of_half((uint32_t)bits)));
    else if (type == I32 || type == I64)
        g_string_append_printf(out, "%" PRId64, type == I32 ? (int32_t)bits : (int64_t)bits);
    else
        g_string_append_printf(out, type == HEX ? "0x%08" PRIx64 : "%" PRIu64, bits);
}

static bool find_arrival(run_wave *wave, const watched_register *named, run_arrival *arrival)
{
    bool is_pair = words_of(named) == 2 || (named->is_mask && wave->lanes > 32);
    return run_find_arrival(wave, named->reg, arrival) ||
           (is_pair && run_find_arrival(wave, named->reg + 1, arrival));
}

/* A register whose result has not arrived shows what it held before, if we still have that. */
static void append_register(GString *out, run_wave *wave, const watched_register *named,
                            const char *indent)
{
    const uint32_t *words = run_words_of(wave, named->reg);
    uint32_t lanes = run_is_uniform(wave->program, named->reg) ? 1 : wave->lanes;
    uint32_t shown = MIN(lanes, (uint32_t)__builtin_popcountll(wave->live_lanes));
    run_arrival arrival;
    bool is_in_flight = find_arrival(wave, named, &arrival);
    if (is_in_flight && arrival.is_held_early)
        shown = 0;

    size_t start = out->len;
    g_string_append_printf(out, "%s%s =", indent, named->name);
    int width = (int)(out->len - start);
    if (named->is_mask)
        g_string_append_printf(out, " 0x%0*" PRIx64, (int)wave->lanes / 4,
                               run_pair(words) & wave->all_lanes);
    for (uint32_t lane = 0; lane < shown && !named->is_mask; lane++) {
        if (lane && lane % LANES_IN_LINE == 0)
            g_string_append_printf(out, "\n%*s", width, "");
        g_string_append_c(out, ' ');
        append_value(out,
                     words[lane] | (words_of(named) == 2 ? (uint64_t)words[lanes + lane] << 32 : 0),
                     named->type);
    }

    if (is_in_flight) {
        g_autofree char *wait = g_strdelimit(g_strdup(arrival.wait), "\n", ' ');
        g_string_append_printf(out, "%s (in flight) until %s", shown ? " " : "", wait);
    }
    g_string_append_c(out, '\n');
}

static bool is_watched(const watch *self, const run_wave *wave)
{
    return wave->group->number == self->asked->watched_group &&
           wave->index == self->asked->watched_wave;
}

static void append_changes(GString *out, watch *self, run_wave *wave, const ir_insn *insn,
                           arena *scratch)
{
    const ir_machine *machine = run_machine_of(wave)->ir;
    for (uint32_t reg = 0; reg < machine->register_count; reg++) {
        size_t at = run_offset_of(wave->program, reg);
        size_t size = sizeof(uint32_t) * (run_is_uniform(wave->program, reg) ? 1 : wave->lanes);
        bool is_named = reg < machine->uniform_count || !run_is_uniform(wave->program, reg);
        if (is_named &&
            (ir_writer(insn, reg) || memcmp(self->before + at, wave->words + at, size) != 0)) {
            watched_register changed = {.name = machine->spell_registers(machine, reg, 1, scratch),
                                        .reg = reg};
            if (!*changed.name)
                changed =
                    (watched_register){.name = machine->spell_registers(machine, reg, 2, scratch),
                                       .reg = reg,
                                       .type = U64};
            if (*changed.name)
                append_register(out, wave, &changed, "    ");
        }
        memcpy(self->before + at, wave->words + at, size);
    }
}

static void send(const watch *self, const GString *out)
{
    if (self->asked->writer.write && out->len)
        self->asked->writer.write(self->asked->writer.context, out->str, out->len);
}

static void trace(void *context, run_wave *wave, const run_insn *insn)
{
    watch *self = context;
    if (!is_watched(self, wave))
        return;
    g_autoptr(GString) out = g_string_new(NULL);
    arena scratch = {0};
    const executable_ops *ops = self->kernel->executable->ops;
    uint32_t address = insn->effects.address;
    text_append_visible(out, ops->locate(self->kernel, address, &scratch));
    g_string_append_printf(out, ": %s\n", ops->spell(self->kernel, address, &scratch));
    for (size_t i = 0; i < self->traced.count; i++)
        append_register(out, wave, &self->traced.items[i], "    ");
    if (self->traces_changes)
        append_changes(out, self, wave, &insn->effects, &scratch);
    send(self, out);
    arena_free(&scratch);
}

static void begin(void *context, run_wave *wave)
{
    watch *self = context;
    set_registers(self, wave);
    if (self->traces_changes && is_watched(self, wave))
        memcpy(self->before, wave->words,
               run_offset_of(wave->program, wave->program->register_count) * sizeof(uint32_t));
}

/* Looking at a register is a use of it, as it would be for the code that comes after a fragment. */
static void report_in_flight(run_wave *wave, const register_list *list, GHashTable *issuers)
{
    for (size_t i = 0; i < list->count; i++) {
        run_arrival arrival;
        if (!find_arrival(wave, &list->items[i], &arrival) ||
            !g_hash_table_add(issuers, (void *)arrival.issuer))
            continue;
        run_fault *fault = run_count_fault(wave, RULE_EARLY_READ, arrival.issuer, NULL, 0);
        if (!fault)
            continue;
        diagnostic *diag = run_describe(wave, fault, IFL_ERROR, RUN_NO_LANE, "issued here",
                                        run_text(wave,
                                                 "the %s to %s is still in flight at the end, so "
                                                 "the register does not hold its result",
                                                 arrival.operation, list->items[i].name));
        diag->fix = "wait for it before the end";
        diag->fix_code = run_text(wave, "%s", arrival.wait);
    }
}

static void show(void *context, run_wave *wave)
{
    const watch *self = context;
    if (!is_watched(self, wave))
        return;
    g_autoptr(GString) out = g_string_new(NULL);
    for (size_t i = 0; i < self->shown.count; i++)
        append_register(out, wave, &self->shown.items[i], "");
    send(self, out);
    g_autoptr(GHashTable) issuers = g_hash_table_new(NULL, NULL);
    report_in_flight(wave, &self->shown, issuers);
    report_in_flight(wave, &self->traced, issuers);
}

bool watch_start(watch *self, run_launch *launch, const executable_kernel *kernel,
                 const ifl_launch *asked, GError **error)
{
    run_program *program = launch->program;
    *self = (watch){
        .kernel = kernel, .asked = asked, .traces_changes = g_strcmp0(asked->trace, "all") == 0};
    for (const char *const *setting = asked->settings; setting && *setting; setting++)
        if (!add_setting(self, launch, *setting, error))
            return false;
    if (!add_list(launch, &self->traced, self->traces_changes ? NULL : asked->trace, error) ||
        !add_list(launch, &self->shown, asked->show, error))
        return false;
    if (self->traces_changes)
        self->before =
            ARENA_ARRAY(&launch->memory, uint32_t, run_offset_of(program, program->register_count));
    self->observer = (run_observer){.context = self,
                                    .wave_starts = begin,
                                    .wave_ends = show,
                                    .executed = asked->trace ? trace : NULL};
    run_add_observer(launch, &self->observer);
    return true;
}
