#include "isa/nvidia/sass/lower.h"

#include "base/bits.h"
#include "base/table.h"

enum {
    Q_SHARED,
    Q_GLOBAL,
    Q_STORE,
    Q_CONSTANT,
    Q_TEXTURE,
    Q_MUFU,
    Q_CONVERSION,
    Q_DOUBLE,
    Q_MMA,
    Q_WGMMA,
    Q_BULK,
    Q_SYSTEM,
    Q_OTHER,
    QUEUE_COUNT
};

G_STATIC_ASSERT(+QUEUE_COUNT <= +IR_MAX_QUEUES);
G_STATIC_ASSERT(+SASS_GROUP_COUNTER < +IR_MAX_COUNTERS);

#define Q(name) ((ir_queue_set)1 << Q_##name)
#define MEMORY (Q(SHARED) | Q(GLOBAL) | Q(STORE))
#define ROW(noun)                                                                                  \
    .operation = (noun), .completion = IR_BY_SCOREBOARD, .holds_results = true,                    \
    .holds_sources = true
#define IN_ORDER(name) .ordered_with = Q(name), .lands_before = Q(name)

static const char *const queue_names[] = {"shared", "global",     "store",  "constant", "texture",
                                          "mufu",   "conversion", "double", "mma",      "wgmma",
                                          "bulk",   "system",     "other"};
static const ir_queue queues[QUEUE_COUNT] = {
    [Q_SHARED] = {ROW("shared-memory access"), IN_ORDER(SHARED), .reads_before = MEMORY | Q(OTHER)},
    [Q_GLOBAL] = {ROW("load"), .reads_before = MEMORY | Q(OTHER), .safe_writers = Q(GLOBAL)},
    [Q_STORE] = {ROW("store"), .reads_before = MEMORY | Q(OTHER), .safe_writers = MEMORY},
    [Q_CONSTANT] = {ROW("constant load"), IN_ORDER(CONSTANT), .reads_before = Q(CONSTANT)},
    [Q_TEXTURE] = {ROW("texture access"), IN_ORDER(TEXTURE), .reads_before = Q(TEXTURE)},
    [Q_MUFU] = {ROW("special function"), IN_ORDER(MUFU), .reads_before = Q(MUFU)},
    [Q_CONVERSION] = {ROW("conversion"), IN_ORDER(CONVERSION), .reads_before = Q(CONVERSION)},
    [Q_DOUBLE] = {ROW("f64 operation"), IN_ORDER(DOUBLE), .reads_before = Q(DOUBLE)},
    [Q_MMA] = {ROW("MMA"), IN_ORDER(MMA), .reads_before = Q(MMA)},
    [Q_WGMMA] = {ROW("wgmma"), IN_ORDER(WGMMA), .chains = true},
    [Q_BULK] = {ROW("bulk copy"), .reads_before = Q(BULK)},
    [Q_SYSTEM] = {ROW("special-register read"), IN_ORDER(SYSTEM)},
    [Q_OTHER] = {ROW("operation"), .reads_before = Q(OTHER), .safe_writers = Q(OTHER)},
};

typedef struct {
    const char *pattern;
    char **roles;
    unsigned role_count;
    uint8_t flow, queue;
    ir_memory memory;
    bool may_be_fixed; /* it is in its queue only where the function gives it a scoreboard */
    bool waits, blocks, needs_all_done, has_early_flags;
} row;

typedef LIST(row) row_list;

static const struct {
    const char *word;
    ir_memory memory;
} memory_words[] = {
    {"loads", {.effects = EFFECT_READS}},
    {"stores", {.effects = EFFECT_WRITES}},
    {"reduces", {.effects = EFFECT_WRITES | EFFECT_ATOMIC}},
    {"atomic", {.effects = EFFECT_READS | EFFECT_WRITES | EFFECT_ATOMIC}},
    {"copies", {.effects = EFFECT_READS | EFFECT_WRITES, .spaces = IR_GLOBAL | IR_SHARED}},
    {"orders", {.effects = EFFECT_ORDERS}},
    {"global", {.spaces = IR_GLOBAL}},
    {"shared", {.spaces = IR_SHARED}},
    {"local", {.spaces = IR_PRIVATE}},
    {"constant", {.spaces = IR_CONSTANT_BANK}},
    {"generic", {.spaces = IR_GENERIC}},
};

static const struct {
    const char *word;
    uint8_t flow;
} flow_words[] = {
    {"jumps", IR_JUMP}, {"calls", IR_CALL}, {"returns", IR_JUMP_INDIRECT}, {"ends", IR_END}};

static void read_property(row *made, const char *word)
{
    for (size_t i = 0; i < QUEUE_COUNT && g_str_has_prefix(word, "queue="); i++)
        made->queue = g_str_has_prefix(word + strlen("queue="), queue_names[i]) ? i : made->queue;
    made->may_be_fixed |= g_str_has_suffix(word, "?");
    made->needs_all_done |= g_str_equal(word, "drained");
    made->blocks |= g_str_equal(word, "blocks");
    made->has_early_flags |= g_str_equal(word, "early");
    made->waits |= g_str_equal(word, "waits");
    for (size_t i = 0; i < G_N_ELEMENTS(memory_words); i++) {
        if (g_str_equal(word, memory_words[i].word)) {
            made->memory.effects |= memory_words[i].memory.effects;
            made->memory.spaces |= memory_words[i].memory.spaces;
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(flow_words); i++)
        if (g_str_equal(word, flow_words[i].word))
            made->flow = flow_words[i].flow;
}

/* Returns NULL for an opcode that the table lacks. */
static const row *find_row(const char *opcode)
{
    static arena memory;
    static row_list rows;
    static gsize is_read;
    if (g_once_init_enter(&is_read)) {
        const char *text = embedded_text("sass/instructions.txt");
        table_rows table = table_split(text_split(&memory, "", text, strlen(text), NULL), &memory);
        for (const table_row *from = table.items; from < table.items + table.count; from++) {
            row made = {.pattern = from->words[0], .roles = from->words + 1, .queue = IR_NO_QUEUE};
            for (char **word = made.roles; *word; word++) {
                made.role_count += !g_ascii_islower(**word);
                read_property(&made, *word);
            }
            *LIST_ADD(&memory, rows) = made;
        }
        g_once_init_leave(&is_read, 1);
    }
    for (size_t i = 0; i < rows.count; i++)
        if (table_matches(rows.items[i].pattern, opcode))
            return &rows.items[i];
    return NULL;
}

bool sass_has(const sass_insn *insn, const char *modifier)
{
    size_t length = strlen(modifier);
    for (const char *dot = insn->opcode; (dot = strchr(dot, '.'));)
        if (strncmp(++dot, modifier, length) == 0 && (!dot[length] || dot[length] == '.'))
            return true;
    return false;
}

typedef struct {
    const sass_insn *from;
    const row *row;
    ir_operand operands[IR_MAX_OPERANDS];
    uint8_t count, position;
} lowering;

static void add(lowering *self, uint32_t reg, unsigned count, unsigned access, uint32_t roles)
{
    if (reg == SASS_NONE || self->count == IR_MAX_OPERANDS)
        return;
    /* Predicates and uniform registers are read at issue. Only a bulk copy holds uniform ones. */
    bool is_held =
        access == IR_READ && (reg >= SASS_R0 || (reg < SASS_UP0 && self->row->queue == Q_BULK));
    is_held |= access == IR_WRITE && self->row->has_early_flags && reg >= SASS_UP0 && reg < SASS_R0;
    self->operands[self->count++] =
        (ir_operand){.reg = reg,
                     .roles = roles | (is_held ? IR_HELD : 0),
                     .count = (uint8_t)MIN(count, SASS_REGISTER_COUNT - reg),
                     .access = (uint8_t)access,
                     .halves = IR_BOTH_HALVES,
                     .position = self->position};
}

/* The registers that hold the data of a memory access. */
static unsigned data_words(const sass_insn *insn)
{
    if (sass_has(insn, "256"))
        return 8;
    if (sass_has(insn, "128") || sass_has(insn, "F32x4"))
        return 4;
    return table_matches("*.64|*.F64|*.S64|*.U64|*.F32x2", insn->opcode) ? 2 : 1;
}

static unsigned width_of(const sass_insn *insn, const sass_operand *operand, const char *role)
{
    enum { WIDEST = 128 };
    if (*role == 'V')
        return data_words(insn);
    const char *columns = *role == 'N' ? strchr(insn->opcode, 'x') : NULL;
    if (columns && operand->reg == insn->operands->reg)
        return (unsigned)MIN(strtoul(columns + 1, NULL, 10) / (sass_has(insn, "F16") ? 4 : 2),
                             WIDEST);
    return columns ? 4 : MAX((unsigned)strtoul(role, NULL, 10), 1);
}

static void add_address(lowering *self, const sass_operand *operand, bool is_global)
{
    add(self, operand->reg, operand->is_wide || (is_global && !operand->is_narrow) ? 2 : 1, IR_READ,
        IR_ADDRESS);
    add(self, operand->uniform, is_global ? 2 : 1, IR_READ, IR_ADDRESS);
    add(self, operand->descriptor, 2, IR_READ, 0);
}

static bool is_named(const sass_operand *operand, const char *name)
{
    return operand->length == strlen(name) && strncmp(operand->text, name, operand->length) == 0;
}

/*
 * Up to two predicates before the first source are results, such as a carry. A predicate that is
 * the last operand is a result only if the row says so.
 */
static void add_operands(lowering *self)
{
    const sass_insn *from = self->from;
    const sass_operand *last = from->operands + from->operand_count - 1;
    char **role = self->row->roles, **end = role + self->row->role_count;
    unsigned predicates_left = **role == '>' ? 2 : 0;
    role += g_str_equal(*role, ">p");
    for (const sass_operand *operand = from->operands; operand <= last;
         operand++, self->position++) {
        if (operand->kind == SASS_IS_PREDICATE) {
            bool is_result = predicates_left && (operand < last || (role < end && **role == '>'));
            predicates_left -= is_result;
            add(self, operand->reg, 1, is_result ? IR_WRITE : IR_READ, 0);
            continue;
        }

        const char *own = role < end ? *role++ : "1";
        unsigned access = *own == '>' ? IR_WRITE : IR_READ;
        predicates_left = access == IR_WRITE ? predicates_left : 0;
        if (operand->kind == SASS_IS_REGISTER)
            add(self, operand->reg, width_of(from, operand, own + (*own == '>')), access, 0);
        else if (operand->kind == SASS_IS_ADDRESS || operand->kind == SASS_IS_CONSTANT)
            add_address(self, operand, *own == 'G');
        for (unsigned bit = 0; bit < 7 && is_named(operand, "PR"); bit++)
            add(self,
                last->kind != SASS_IS_NUMBER || last->value >> bit & 1 ? SASS_P0 + bit : SASS_NONE,
                1, access, 0);
    }

    self->position = IR_IMPLICIT;
    add(self, from->guard.reg, 1, IR_READ, IR_CONDITION);
}

/* Gives IR_MAX_COUNTERS for an operand that names no scoreboard. */
static unsigned counter_named(const sass_operand *operand)
{
    if (is_named(operand, "gsb0"))
        return SASS_GROUP_COUNTER;
    return g_str_has_prefix(operand->text, "SB") ? (unsigned)(operand->text[2] - '0')
                                                 : IR_MAX_COUNTERS;
}

/* As in DEPBAR.LE SB0, 0x2, {3,1}. */
static void add_counted_waits(const sass_insn *from, ir_insn *insn)
{
    for (const sass_operand *operand = from->operands;
         operand < from->operands + from->operand_count; operand++) {
        bool has_count = operand + 1 < from->operands + from->operand_count;
        unsigned counter = counter_named(operand);
        if (has_count && counter <= SASS_GROUP_COUNTER)
            insn->waits[counter] = (uint8_t)MIN(operand[1].value, insn->waits[counter]);
        for (size_t i = 0; *operand->text == '{' && i < operand->length; i++)
            if ((unsigned)(operand->text[i] - '0') < SASS_SCOREBOARDS)
                insn->waits[operand->text[i] - '0'] = 0;
    }
}

static void add_control(const sass_insn *from, const row *known, ir_insn *insn)
{
    const sass_control *control = &from->control;
    for (unsigned i = 0; i < IR_MAX_COUNTERS; i++)
        insn->waits[i] = control->awaited >> i & 1 ? 0 : IR_NO_WAIT;
    if (known->waits)
        add_counted_waits(from, insn);

    insn->flags |= control->awaited || known->waits ? IR_WAITS : 0;
    insn->flags |= known->blocks ? IR_BLOCKS : 0;
    insn->flags |= known->needs_all_done ? IR_NEEDS_ALL_DONE : 0;

    /* The remainder turns SASS_NO_SCOREBOARD into the empty set. */
    insn->result_counters =
        (ir_counter_set)(BIT(control->result_scoreboard) % BIT(SASS_SCOREBOARDS));
    insn->source_counters =
        (ir_counter_set)(BIT(control->source_scoreboard) % BIT(SASS_SCOREBOARDS));
    if (known->queue == Q_WGMMA && from->operand_count &&
        is_named(&from->operands[from->operand_count - 1], "gsb0"))
        insn->result_counters |= BIT(SASS_GROUP_COUNTER);
}

/* Only an access whose data has the role V says how much it moves. */
static uint8_t bytes_moved(const sass_insn *from, const row *known)
{
    for (unsigned i = 0; i < known->role_count; i++) {
        if (!g_str_has_suffix(known->roles[i], "V"))
            continue;
        if (sass_has(from, "U8") || sass_has(from, "S8"))
            return 1;
        if (sass_has(from, "U16") || sass_has(from, "S16"))
            return 2;
        return (uint8_t)(4 * data_words(from));
    }
    return 0;
}

static void add_flow(sass_machine *machine, const sass_insn *from, ir_insn *insn)
{
    const sass_function *function = machine->function;
    const sass_operand *last =
        from->operand_count ? &from->operands[from->operand_count - 1] : NULL;
    bool has_condition =
        from->guard.reg || from->guard.is_inverted ||
        (insn->flow == IR_JUMP ? from->operand_count > 1 || table_matches("BRA.*", from->opcode)
                               : insn->flow == IR_END && last && last->reg);
    bool is_direct =
        last && (insn->flow == IR_JUMP
                     ? table_matches("BRA|JMP", from->opcode)
                     : insn->flow == IR_CALL && from->operand_count == 1 && sass_has(from, "REL"));
    ptrdiff_t target = is_direct ? sass_find_target(function, last->text, last->length) : -1;
    machine->targets[insn - machine->insns] = (uint32_t)target;
    insn->value = target < 0 ? IR_NO_TARGET : function->insns.items[target].address;
    if (table_matches("BRX|BRXU|JMX|JMXU", from->opcode))
        has_condition = from->guard.reg;
    insn->flags |= has_condition ? IR_GUARDED : 0;
    if (target < 0 && insn->flow == IR_CALL)
        insn->flow = IR_CALL_INDIRECT;
}

static const char *mnemonic(const ir_machine *machine, const ir_insn *insn, arena *memory)
{
    return arena_string(memory, sass_written((const sass_machine *)machine, insn)->opcode);
}

static const char *spell_registers(const ir_machine *machine, uint32_t reg, uint32_t count,
                                   arena *memory)
{
    static const struct {
        const char *prefix;
        uint32_t first;
    } files[] = {
        {"R", SASS_R0}, {"B", SASS_B0}, {"P", SASS_P0}, {"UP", SASS_UP0}, {"UR", SASS_UR0}};
    (void)machine;
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(files) && reg < files[i].first)
        i++;
    uint32_t number = reg - files[i].first;
    return arena_printf(memory, count > 1 ? "%s%u-%s%u" : "%s%u", files[i].prefix, number,
                        files[i].prefix, number + count - 1);
}

static void init_machine(sass_machine *machine, const sass_function *function, arena *memory)
{
    static const char *const names[] = {"SB0", "SB1", "SB2", "SB3", "SB4", "SB5", "gsb0"};
    *machine = (sass_machine){.ir = {.register_count = SASS_REGISTER_COUNT,
                                     .uniform_count = SASS_P0,
                                     .instruction_alignment = SASS_INSN_BYTES,
                                     .mnemonic = mnemonic,
                                     .spell_registers = spell_registers},
                              .function = function,
                              .insns = ARENA_ARRAY(memory, ir_insn, function->insns.count),
                              .targets = ARENA_ARRAY(memory, uint32_t, function->insns.count)};
    ir_set_queues(&machine->ir, queues, QUEUE_COUNT);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        machine->ir.counters[i] = (ir_counter){names[i], 63};
}

void sass_lower(sass_machine *machine, const sass_function *function, arena *memory)
{
    static char *const no_roles[] = {"1"};
    static const row unknown = {.roles = (char **)no_roles, .queue = Q_OTHER, .may_be_fixed = true};
    g_autoptr(GHashTable) rows = g_hash_table_new(g_str_hash, g_str_equal);
    ir_queue_set asynchronous = 0;
    init_machine(machine, function, memory);

    for (size_t i = 0; i < function->insns.count; i++) {
        const sass_insn *from = &function->insns.items[i];
        lowering made = {.from = from, .row = g_hash_table_lookup(rows, from->opcode)};
        if (!made.row) {
            made.row = find_row(from->opcode);
            made.row = made.row ? made.row : &unknown;
            g_hash_table_insert(rows, (void *)from->opcode, (void *)made.row);
        }
        add_operands(&made);

        unsigned flags = made.row == &unknown ? IR_UNMODELLED : 0;
        if (from->guard.is_inverted)
            flags |= IR_UNLESS;
        ir_insn *insn = &machine->insns[i];
        *insn = (ir_insn){.memory = made.row->memory,
                          .operands =
                              arena_copy(memory, made.operands, made.count * sizeof *made.operands),
                          .operand_count = made.count,
                          .address = from->address,
                          .size = SASS_INSN_BYTES,
                          .flow = made.row->flow,
                          .flags = flags,
                          .queues = made.row->queue == IR_NO_QUEUE ? 0 : BIT(made.row->queue),
                          .detail = made.row->may_be_fixed};
        if (insn->memory.spaces)
            insn->memory.bytes = bytes_moved(from, made.row);
        add_control(from, made.row, insn);
        add_flow(machine, from, insn);
        if (!insn->queues && (insn->result_counters || insn->source_counters))
            insn->queues = Q(OTHER);
        asynchronous |= insn->result_counters ? insn->queues & ~Q(OTHER) : 0;
    }

    /* Some opcodes are asynchronous only on some GPUs, which the function's scoreboards show. */
    for (ir_insn *insn = machine->insns; insn < machine->insns + function->insns.count; insn++)
        if (insn->detail && !insn->result_counters && !insn->source_counters)
            insn->queues &= asynchronous;
}

/* nvdisasm lists the targets of an indirect branch after it. */
static ir_jump_table listed_targets(const sass_function *function, const sass_insn *insn,
                                    arena *memory)
{
    LIST(uint32_t) targets = {0};
    const char *at = strstr(insn->text, "BRANCH_TARGETS ");
    for (at = at ? strchr(at, ' ') : ""; *at == ' ' || *at == ','; at += strcspn(at, ",\"")) {
        at += strspn(at, ", ");
        ptrdiff_t target = sass_find_target(function, at, strcspn(at, ",\""));
        *LIST_ADD(memory, targets) =
            target < 0 ? IR_NO_TARGET : function->insns.items[target].address;
    }
    return (ir_jump_table){targets.items, (uint32_t)targets.count};
}

ir_function *sass_build_graph(const sass_machine *machine, arena *memory)
{
    static const ir_entry entry = {.kind = IR_FRAGMENT, .compiled = true};
    const sass_function *function = machine->function;
    ir_jump_table *tables = ARENA_ZEROED(memory, ir_jump_table, function->insns.count);
    for (size_t i = 0; i < function->insns.count; i++)
        if (machine->insns[i].flow == IR_JUMP && machine->insns[i].value == IR_NO_TARGET)
            tables[i] = listed_targets(function, &function->insns.items[i], memory);

    ir_listing listing = {.insns = machine->insns,
                          .count = (uint32_t)function->insns.count,
                          .tables = tables,
                          .keeps_unreached = true};
    return ir_build_listing(&listing, &machine->ir, &entry, memory);
}
