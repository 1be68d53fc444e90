/* Compares what each AMD instruction is said to do to memory with what its name says. */
#include "isa/amdgpu/text_lower.h"

enum { LOAD = EFFECT_READS, STORE = EFFECT_WRITES, COPY = LOAD | STORE };
enum { ATOMIC = COPY | EFFECT_ATOMIC };

typedef struct {
    const char *pattern;
    unsigned value;
} naming;

/* From the manuals' chapters on memory. In each table the first pattern that matches holds. */
static const naming accesses[] = {
    {"^v_|^ds_(nop|swizzle|b?permute|gws)|^s_(set|get|wait|sendmsg)", 0},
    {"_(load|store)_lds_", COPY},
    {"xchg|_atomic_", ATOMIC},
    {"^ds_(read|load|param|direct)|_load(_|$)|^image_(sample|gather4|bvh)", LOAD},
    {"^ds_(write|store)|_store(_|$)", STORE},
    {"^ds_", ATOMIC},
    {"", 0},
};

static const naming spaces[] = {
    {"^scratch_load_lds", IR_PRIVATE | IR_SHARED},
    {"_(load|store)_lds_", IR_GLOBAL | IR_SHARED},
    {"^l?ds_", IR_SHARED},
    {"^(s_)?scratch_", IR_PRIVATE},
    {"^flat_", IR_GENERIC},
    {"", IR_GLOBAL},
};

static unsigned look_up(const naming *table, const char *mnemonic)
{
    static GHashTable *compiled;
    compiled = compiled ? compiled : g_hash_table_new(NULL, NULL);
    for (;; table++) {
        if (!g_hash_table_contains(compiled, table))
            g_hash_table_insert(compiled, (void *)table, g_regex_new(table->pattern, 0, 0, NULL));
        if (g_regex_match(g_hash_table_lookup(compiled, table), mnemonic, 0, NULL))
            return table->value;
    }
}

static amd_machine machine_for(const char *target)
{
    amd_mode mode = {.wave_size = 64};
    amd_machine machine;
    g_assert_true(amd_target_parse(target, &mode.target, NULL));
    amd_machine_init(&machine, mode);
    return machine;
}

static ir_memory memory_of(const amd_text_insn *text, const amd_machine *machine)
{
    ir_insn insn;
    ir_operand operands[IR_MAX_OPERANDS];
    amd_insn decoded = amd_text_decode(text, NULL, machine);
    amd_lower(&decoded, 0, &insn, operands);
    insn.memory.effects &= ATOMIC;
    return insn.memory;
}

static void test_rows(void)
{
    static const char *const targets[] = {"gfx600",  "gfx803",  "gfx90a", "gfx950",
                                          "gfx1030", "gfx1100", "gfx1200"};
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
        amd_machine machine = machine_for(targets[i]);
        unsigned accessing = 0;
        for (size_t n = 0; n < amd_encoding_count; n++) {
            const amd_row *row = &amd_rows[amd_encodings[n].row];
            if (!(amd_encodings[n].isas >> machine.isa & 1) ||
                g_str_has_prefix(row->mnemonic, "v_dual"))
                continue;
            amd_text_insn text = {
                .mnemonic = row->mnemonic, .row = row, .isas = amd_encodings[n].isas};
            ir_memory found = memory_of(&text, &machine);
            unsigned effects = look_up(accesses, row->mnemonic);
            if (found.effects != effects ||
                found.spaces != (effects ? look_up(spaces, row->mnemonic) : 0)) {
                g_test_message("%s on %s has effects %u in spaces %u", row->mnemonic, targets[i],
                               found.effects, found.spaces);
                g_test_fail();
            }
            accessing += effects != 0;
        }
        g_assert_cmpuint(accessing, >, 200);
    }
}

static void test_modifiers_and_widths(void)
{
    static const struct {
        const char *text;
        ir_memory memory;
    } cases[] = {
        {"ds_read_b128 v[0:3], v4", {LOAD, IR_SHARED, 16}},
        {"ds_write2_b64 v0, v[2:3], v[4:5] offset1:1", {STORE, IR_SHARED, 16}},
        {"ds_add_u32 v0, v1 gds", {ATOMIC, IR_GLOBAL, 4}},
        {"buffer_load_dword v1, v0, s[0:3], 0 offen", {LOAD, IR_GLOBAL, 4}},
        {"global_store_dwordx3 v[0:1], v[2:4], off", {STORE, IR_GLOBAL, 12}},
        {"s_load_dwordx8 s[8:15], s[0:1], 0", {LOAD, IR_GLOBAL, 32}},
        {"buffer_load_dword v0, s[0:3], 0 offen lds", {COPY, IR_GLOBAL | IR_SHARED}},
    };
    amd_machine machine = machine_for("gfx900");
    arena memory = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        amd_text_insn text = amd_text_read(cases[i].text, 1U << machine.isa, &memory);
        g_test_message("%s", cases[i].text);
        g_assert_nonnull(text.row);
        ir_memory found = memory_of(&text, &machine);
        g_assert_cmpuint(found.effects, ==, cases[i].memory.effects);
        g_assert_cmpuint(found.spaces, ==, cases[i].memory.spaces);
        g_assert_cmpuint(found.bytes, ==, cases[i].memory.bytes);
    }
    arena_free(&memory);
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    g_test_add_func("/rows", test_rows);
    g_test_add_func("/modifiers-and-widths", test_modifiers_and_widths);
    return g_test_run();
}
