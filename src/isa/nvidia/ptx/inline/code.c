/* Recognises a PTX template, and turns its statements into steps. */
#include "isa/nvidia/ptx/inline/checks.h"
#include "isa/nvidia/ptx/inline/predicates.h"

enum { REMEMBERED_GUARDS = 16 };

typedef struct {
    asm_code *code;
    arena *memory;
    asm_step *step;
    struct {
        const char *name;
        int32_t id;
    } guards[REMEMBERED_GUARDS];
    int32_t guard_count;
    GHashTable *registers; /* from a variable's name to 1 + its virtual register; or NULL */
} translator;

static int32_t guard_id(translator *self, const ptx_operand *guard)
{
    int32_t id = 0;
    for (int i = 0; i < MIN(self->guard_count, REMEMBERED_GUARDS); i++)
        id = strcmp(self->guards[i].name, guard->name) == 0 ? self->guards[i].id : id;
    if (!id) {
        int slot = self->guard_count++ % REMEMBERED_GUARDS;
        self->guards[slot].name = guard->name;
        self->guards[slot].id = id = self->guard_count;
    }
    return guard->inverted ? -id : id;
}

/* Outside braces, another statement may write a register before this one runs again. */
static bool is_private(const asm_code *code, const char *name)
{
    if (code->statement->is_partial || code->names.count > PTX_ASM_MOST_NAMES)
        return false;
    const asm_name *declared = asm_declaration_of(code, name);
    return declared && declared->is_register && declared->depth > 0;
}

/* A name that two blocks declare counts as one variable. That may hide a fault, but invents none.
 */
static uint32_t register_named(translator *self, const char *name)
{
    if (!self->registers)
        self->registers = g_hash_table_new(g_str_hash, g_str_equal);
    uint32_t known = GPOINTER_TO_UINT(g_hash_table_lookup(self->registers, name));
    if (known)
        return known - 1;
    asm_variable added = {.name = arena_string(self->memory, name),
                          .is_private = is_private(self->code, name)};
    uint32_t reg = asm_add_variable(self->code, added, self->memory);
    g_hash_table_insert(self->registers, (void *)added.name, GUINT_TO_POINTER(reg + 1));
    return reg;
}

static void add_name(translator *self, const ptx_operand *operand, asm_use use)
{
    int number = self->code->statement->colons ? asm_operand_number(operand->name) : -1;
    uint32_t effects = number < 0 ? ptx_special_effects(operand->name) : 0;
    use.span = (asm_span){operand->span.start, operand->span.end};
    use.bits = operand->selector ? 0 : use.bits;
    asm_add_use(self->code, number, use, self->memory);
    if (number < 0) {
        uint32_t reg = register_named(self, operand->name);
        asm_variable *variable = asm_variable_of(self->code, reg);
        variable->is_written |= (use.access & ASM_WRITES) != 0;
        *LIST_ADD(self->memory, self->code->locals) =
            (asm_local){.name = variable->name, .reg = reg, .access = use.access, .span = use.span};
        self->step->local_count++;
    }
    self->step->effects |= effects;
    if (effects)
        self->step->varying = arena_string(self->memory, operand->name);
    for (int i = 0; use.access & ASM_WRITES && i < MIN(self->guard_count, REMEMBERED_GUARDS); i++)
        if (strcmp(self->guards[i].name, operand->name) == 0)
            self->guards[i].name = "";
}

static void add_operand(translator *self, const ptx_operand *operand, asm_use use)
{
    if (operand->kind == PTX_NAME)
        add_name(self, operand, use);
    for (uint32_t i = 0; i < operand->count; i++) {
        add_operand(self, &operand->parts[i], use);
        if (operand->kind != PTX_VECTOR && operand->kind != PTX_LIST)
            use = (asm_use){.access = use.access};
    }
}

static asm_purpose purpose_of_address(const ptx_opcode *opcode, unsigned index)
{
    if (index < opcode->space_count && opcode->spaces[index] == PTX_GLOBAL)
        return ASM_GLOBAL_ADDRESS;
    if (index < opcode->space_count)
        return opcode->spaces[index] == PTX_SHARED ? ASM_SHARED_ADDRESS : ASM_OTHER_ADDRESS;
    return opcode->effects & EFFECT_GENERIC && !opcode->space_count && !opcode->has_gaps
               ? ASM_GENERIC_ADDRESS
               : ASM_OTHER_ADDRESS;
}

/* wgmma's scale-d is its first operand that is a predicate, 0 or 1. Only 1 surely reads. */
static bool accumulates(const ptx_statement *instruction)
{
    size_t scale = ptx_has(&instruction->opcode, "sp") ? 5 : 3;
    return scale < instruction->operands.count &&
           instruction->operands.items[scale].kind == PTX_INTEGER &&
           instruction->operands.items[scale].value;
}

/* As in `xor.b32 %0, %0, %0`. */
static bool cancels(const ptx_statement *instruction)
{
    const ptx_operand *operands = instruction->operands.items;
    const char *base = instruction->opcode.base;
    return instruction->operands.count == 3 && operands[1].kind == PTX_NAME &&
           operands[2].kind == PTX_NAME && strcmp(operands[1].name, operands[2].name) == 0 &&
           (strcmp(base, "xor") == 0 ||
            (g_str_has_prefix(base, "sub") && instruction->opcode.type_count &&
             instruction->opcode.types[0]->class != PTX_FLOAT));
}

static void add_operands(translator *self, const ptx_statement *instruction)
{
    const ptx_opcode *opcode = &instruction->opcode;
    size_t count = cancels(instruction) ? 1 : instruction->operands.count;
    unsigned addresses = 0;
    for (size_t i = 0; i < count; i++) {
        const ptx_operand *operand = &instruction->operands.items[i];
        ptx_role role = ptx_role_of(opcode, i);
        asm_use use = {.access = role.access == PTX_READ ? ASM_READS : ASM_WRITES,
                       .bits = role.bits,
                       .may_be_wider = role.fit == PTX_OR_WIDER || role.bits == 8};
        if (role.access == PTX_ACCUMULATE && accumulates(instruction))
            use.access |= ASM_READS;
        if (opcode->effects & EFFECT_CALLS && !i && operand->kind == PTX_LIST)
            use.access = ASM_WRITES;
        if (role.fit == PTX_SPLIT && operand->kind == PTX_VECTOR && operand->count)
            use.bits = opcode->modifiers.count == 1 ? (uint16_t)(use.bits / operand->count) : 0;
        if (operand->kind == PTX_ADDRESS)
            use =
                (asm_use){.access = ASM_READS, .purpose = purpose_of_address(opcode, addresses++)};
        add_operand(self, operand, use);
    }
}

static asm_link link_of(const ptx_statement *instruction)
{
    const ptx_opcode *opcode = &instruction->opcode;
    const ptx_type *type = opcode->type_count == 1 ? opcode->types[0] : NULL;
    if (!(opcode->effects & (EFFECT_ADDS | EFFECT_SUBTRACTS)) || !type || type->class > PTX_SIGNED)
        return (asm_link){0};
    if (!instruction->operands.count)
        return (asm_link){0};
    const ptx_operand *last = &instruction->operands.items[instruction->operands.count - 1];
    bool has_only_numbers = true;
    for (size_t i = 1; i < instruction->operands.count; i++)
        has_only_numbers &= instruction->operands.items[i].kind == PTX_INTEGER;
    return (asm_link){.kind = opcode->effects & EFFECT_ADDS ? ASM_CARRY_LINK : ASM_BORROW_LINK,
                      .adds_zero = last->kind == PTX_INTEGER && !last->value,
                      .only_reads_flag = has_only_numbers || cancels(instruction)};
}

/* Fills in what ptxas may do with the instruction, whatever the statement declares. */
static void add_freedoms(translator *self, const ptx_opcode *opcode)
{
    enum {
        HAS_EFFECT = EFFECT_WRITES | EFFECT_ACTS | EFFECT_HINT | EFFECT_KEPT | EFFECT_CARRY_OUT |
                     EFFECT_JUMPS | EFFECT_ASYNCHRONOUS,
        NOT_WEAK = EFFECT_ORDERS | EFFECT_CONSTANT | EFFECT_COLLECTIVE,
    };
    asm_step *step = self->step;
    /* If the result of ld.acquire is unused, ptxas keeps only its fence. */
    bool is_load = strcmp(opcode->base, "ld") == 0;
    step->has_no_effect = opcode->row && !opcode->has_gaps && !(opcode->effects & HAS_EFFECT) &&
                          (is_load || !(opcode->effects & EFFECT_ORDERS));
    step->is_weak_load = is_load && step->has_no_effect && !(opcode->effects & NOT_WEAK) &&
                         !ptx_has(opcode, "relaxed");
}

/* selp may name a value that it does not use. */
static void add_choice(translator *self, const ptx_statement *instruction)
{
    const ptx_operand *operands = instruction->operands.items;
    if (instruction->operands.count != 4 || operands[3].kind != PTX_NAME)
        return;
    self->step->selector = register_named(self, operands[3].name);
    int8_t first = operands[3].inverted ? -1 : 1;
    for (size_t i = self->step->first_local; i < self->code->locals.count; i++) {
        asm_local *local = &self->code->locals.items[i];
        if (local->span.start == operands[1].span.start)
            local->selected_if = first;
        else if (local->span.start == operands[2].span.start)
            local->selected_if = (int8_t)-first;
    }
}

static void add_instruction(translator *self, const ptx_statement *instruction)
{
    const ptx_opcode *opcode = &instruction->opcode;
    const char *text = self->code->statement->text;
    uint32_t start = instruction->guard ? instruction->guard->span.end : instruction->span.start;
    self->step->opcode_start = start + (uint32_t)strspn(text + start, " \t\r\n");
    self->step->effects = opcode->effects & ~(uint32_t)(EFFECT_ADDS | EFFECT_SUBTRACTS);
    self->step->link = link_of(instruction);
    self->step->picks_parts =
        strcmp(opcode->base, "prmt") == 0 ||
        (strcmp(opcode->base, "mov") == 0 && instruction->operands.count == 2 &&
         instruction->operands.items[1].kind == PTX_VECTOR);
    add_freedoms(self, opcode);
    if (!opcode->row && !self->code->trouble)
        self->code->trouble =
            arena_printf(self->memory, "%s is not a PTX instruction that we know", opcode->text);
    if (instruction->guard) {
        self->step->guard = guard_id(self, instruction->guard);
        self->step->predicate = register_named(self, instruction->guard->name);
        add_name(self, instruction->guard, (asm_use){.access = ASM_READS, .bits = 1});
    }
    if (opcode->row)
        add_operands(self, instruction);
    self->code->effects |= self->step->effects;

    if (opcode->effects & EFFECT_JUMPS)
        self->step->flow = IR_JUMP;
    else if (opcode->effects & EFFECT_ENDS)
        self->step->flow = IR_END;
    else if (strcmp(opcode->base, "selp") == 0)
        add_choice(self, instruction);
    else
        ptx_asm_lower_predicate(self->code, instruction, self->memory);
}

static asm_name *add_defined(translator *self, const char *name, ptx_span span)
{
    asm_name *defined = LIST_ADD(self->memory, self->code->names);
    *defined = (asm_name){.name = arena_string(self->memory, name),
                          .span = {span.start, span.end},
                          .depth = self->code->braces};
    return defined;
}

static void add_variable(translator *self, const ptx_variable *variable)
{
    if (variable->linkage == PTX_EXTERN)
        return;
    asm_name *defined = add_defined(self, variable->name, variable->span);
    defined->is_register = variable->space == PTX_REG;
    defined->range = variable->range;
}

/* nvcc's types for the constraints' registers. */
static ptx_template_operand describe_operand(const asm_operand *operand, arena *scratch)
{
    static const char letters[] = "hrlqfd";
    static const char *const types[] = {"b16", "b32", "b64", "b128", "f32", "f64"};
    const char *letter = operand->letter ? strchr(letters, operand->letter) : NULL;
    if (operand->class == ASM_REGISTER && letter)
        return (ptx_template_operand){.type = ptx_type_named(types[letter - letters])};
    if (operand->class != ASM_IMMEDIATE)
        return (ptx_template_operand){0};
    char *end;
    const char *text = cxx_spell(operand->expression, operand->expression_length, scratch);
    uint64_t value = g_ascii_strtoull(text, &end, 0);
    return (ptx_template_operand){
        .is_number = true, .is_known = end > text && !*end, .value = value};
}

/* Tells whether the text is what ptxas gets in some build. */
static bool is_final(const asm_statement *statement)
{
    bool is_uncalled_macro =
        statement->function && !statement->function->name && statement->keyword.expansion;
    for (size_t i = 0; is_uncalled_macro && i < statement->pieces.count; i++)
        if (statement->pieces.items[i].literal.is_made)
            return false;
    for (size_t i = 0; i < statement->operands.count; i++)
        if (statement->operands.items[i].class == ASM_TEXT)
            return false;
    for (size_t i = 0; i < statement->strays.count; i++)
        if (statement->strays.items[i].is_operand)
            return false;
    return !statement->trouble && !statement->is_partial && !asm_is_top_level(statement);
}

static void find_refusal(asm_code *code, ptx_text *parsed, arena *memory, arena *scratch)
{
    const asm_statement *statement = code->statement;
    if (!is_final(statement))
        return;
    size_t count = statement->operands.count;
    ptx_template_operand *operands = ARENA_ARRAY(scratch, ptx_template_operand, count);
    for (size_t i = 0; i < count; i++)
        operands[i] = describe_operand(&statement->operands.items[i], scratch);
    ptx_refusal refusal = ptx_check_template(statement->text, parsed, operands, count, scratch);
    if (!refusal.message)
        return;
    refusal.message = arena_string(memory, refusal.message);
    code->details = arena_copy(memory, &refusal, sizeof refusal);
    code->is_malformed = refusal.is_syntax;
}

/* A name may be defined again in a later block, so a jump takes the label that is nearest. */
static void link_jumps(asm_code *code, const ptx_text *text)
{
    g_autoptr(GHashTable) labels = g_hash_table_new(g_str_hash, g_str_equal);
    for (int backwards = 0; backwards < 2; backwards++) {
        uint32_t index = backwards ? (uint32_t)code->steps.count : 0;
        for (size_t n = 0; n < text->statements.count; n++) {
            const ptx_statement *next =
                &text->statements.items[backwards ? text->statements.count - 1 - n : n];
            if (next->kind != PTX_LABEL && next->kind != PTX_INSTRUCTION)
                continue;
            asm_step *step = &code->steps.items[backwards ? --index : index++];
            if (next->kind == PTX_LABEL)
                g_hash_table_insert(labels, (void *)next->name, step);
            if (!(step->effects & EFFECT_JUMPS) || !next->operands.count ||
                !next->operands.items->name)
                continue;
            const asm_step *label = g_hash_table_lookup(labels, next->operands.items->name);
            if (label && (step->target == ASM_NEVER ||
                          labs(label - step) < labs(code->steps.items + step->target - step)))
                step->target = (uint32_t)(label - code->steps.items);
        }
    }
}

/* Other processors' assembly has dotted opcodes too, but seldom PTX's types or semicolons. */
static bool looks_like_ptx(const char *text, const ptx_text *parsed, bool file_is_cuda,
                           arena *scratch)
{
    for (size_t i = 0; i < parsed->statements.count; i++) {
        const ptx_statement *next = &parsed->statements.items[i];
        const ptx_opcode *opcode = &next->opcode;
        if (next->kind == PTX_LABEL)
            continue;
        if (next->kind != PTX_INSTRUCTION || next->guard)
            return next->kind != PTX_DIRECTIVE || strcmp(next->name, "pragma") == 0;
        if (!opcode->modifiers.count)
            return opcode->row &&
                   (opcode->has_gaps || !opcode->row->role_count ||
                    opcode->effects & (EFFECT_ACTS | EFFECT_JUMPS)) &&
                   (file_is_cuda || !(opcode->effects & EFFECT_CALLS));
        /* Arm has vadd.f32, where PTX has vadd.u32.u32.u32. */
        if (opcode->type_count > (*opcode->base == 'v' && strcmp(opcode->base, "vote") != 0))
            return true;
        return strlen(opcode->modifiers.items[0]) > 1 && !(*opcode->base == 'v' && !file_is_cuda) &&
               (file_is_cuda || opcode->row);
    }

    if (!parsed->error)
        return parsed->statements.count && file_is_cuda;
    text += strspn(text, " \t\r\n");
    ptx_opcode first =
        ptx_opcode_read(arena_slice(scratch, text, strcspn(text, " \t\r\n")), scratch);
    return *text == '@' || g_str_has_prefix(text, ".reg") || (*text == '%' && file_is_cuda) ||
           (ptx_base_is_known(first.base) && first.modifiers.count &&
            (file_is_cuda || (first.type_count && *text != 'v')));
}

bool ptx_asm_read(asm_code *self, const asm_reading *reading)
{
    arena *memory = reading->memory, *scratch = reading->scratch;
    const char *text = self->statement->text;
    ptx_text parsed = ptx_parse(text, scratch);
    if (!looks_like_ptx(text, &parsed, reading->is_in_gpu_source, scratch))
        return false;
    translator state = {.code = self, .memory = memory};
    if (parsed.error) {
        const char *at = text + parsed.error_offset;
        self->trouble = *at ? arena_printf(memory, "its PTX cannot be read at `%.*s`: %s",
                                           (int)MIN(strcspn(at, "\r\n"), 30), at, parsed.error)
                            : arena_printf(memory, "its PTX ends early: %s", parsed.error);
        find_refusal(self, &parsed, memory, scratch);
        return true;
    }

    LIST_RESERVE(memory, self->steps, parsed.statements.count);
    for (size_t i = 0; i < parsed.statements.count; i++) {
        const ptx_statement *next = &parsed.statements.items[i];
        asm_span span = {next->span.start, next->span.end};
        self->end = span.end;
        self->braces += (next->kind == PTX_OPEN) - (next->kind == PTX_CLOSE);
        if (next->kind == PTX_LABEL || next->kind == PTX_INSTRUCTION)
            state.step = asm_add_step(self, next->opcode.text, span, memory);
        if (next->kind == PTX_LABEL)
            add_defined(&state, next->name, next->span)->is_label = true;
        if (next->kind == PTX_INSTRUCTION)
            add_instruction(&state, next);
        for (size_t v = 0; next->kind == PTX_DECLARATION && v < next->variables.count; v++)
            add_variable(&state, &next->variables.items[v]);
    }
    g_clear_pointer(&state.registers, g_hash_table_destroy);

    if (self->effects & EFFECT_JUMPS)
        link_jumps(self, &parsed);
    find_refusal(self, &parsed, memory, scratch);
    return true;
}
