/* Where the inputs of an AMD statement come from. */
#include "isa/amdgpu/inline/neighbours.h"
#include "isa/amdgpu/inline/paths.h"

/* What computes a value last, as far as its expression shows. */
static asm_producer producer_of(cxx_range value, char file)
{
    static const char transcendentals[] =
        " __builtin_amdgcn_exp2f __builtin_amdgcn_logf __builtin_amdgcn_rcpf __builtin_amdgcn_rsqf "
        "__builtin_amdgcn_sqrtf __builtin_amdgcn_sinf __builtin_amdgcn_cosf ";
    if (value.end - value.start < 3)
        return ASM_NO_PRODUCER;
    bool is_call = cxx_is_mark(value.start + 1, '(') &&
                   cxx_closing(value.start + 1, value.end) + 1 == value.end;
    if (file == 's')
        return is_call && asm_word_has(value.start, "readfirstlane") ? ASM_BY_VALU
                                                                     : ASM_NO_PRODUCER;
    if (is_call && asm_word_has(value.start, "amdgcn_mfma"))
        return ASM_BY_MFMA;
    if (is_call && cxx_is_among(value.start, transcendentals))
        return ASM_BY_TRANSCENDENTAL;
    if (is_call && cxx_is_among(value.start, " min max fminf fmaxf fmaf fma "))
        return ASM_BY_VALU;
    const cxx_token *after_first = value.start + 1 - cxx_nesting(value.start);
    return cxx_find_mark((cxx_range){after_first, value.end}, "+*^|") < value.end ? ASM_BY_VALU
                                                                                  : ASM_NO_PRODUCER;
}

static asm_past past_in_statement(const asm_code *before, cxx_range path)
{
    /* Only GCN and CDNA have such hazards. */
    if (!asm_amd_of(before) || !asm_amd_of(before)->lines.count ||
        !(asm_amd_of(before)->isas & ~amd_isas_with(FEATURE_INTERLOCKS)))
        return (asm_past){0};
    const amd_text_insn *last =
        &asm_amd_of(before)->lines.items[asm_amd_of(before)->lines.count - 1].insn;
    const asm_operand *result =
        last->words.count ? asm_amd_operand_in(before->statement, &last->words.items[0]) : NULL;
    /* A hazard that an MFMA leaves open is reported at the MFMA's own statement. */
    bool is_plain_valu = last->row->classes & C_VALU && !(last->row->classes & (C_MFMA | C_DOT));
    if (!result || !result->is_output || !is_plain_valu)
        return (asm_past){0};
    cxx_range written = asm_path_in(asm_expression_of(result));
    bool is_same = written.end - written.start == path.end - path.start;
    for (ptrdiff_t i = 0; is_same && i < path.end - path.start; i++)
        is_same = cxx_same(written.start + i, path.start + i);
    return is_same ? (asm_past){.producer = ASM_BY_STATEMENT, .place = written.start}
                   : (asm_past){0};
}

/* Looks in the last few C++ statements of some code. The compiler is free to order those. */
static asm_past last_assignment(cxx_range code, cxx_range path, char file)
{
    enum { MOST_TOKENS = 400 };
    unsigned passed = 0;
    for (const cxx_token *name = code.end - 1; name > code.start; name--) {
        bool ends_block = cxx_is_mark(name, '}') && !cxx_is_among(name + 1, " , ) ; ");
        passed += cxx_is_mark(name, ';');
        if (passed > ASM_NEARBY || code.end - name > MOST_TOKENS || ends_block ||
            asm_word_has(name, "s_nop"))
            return (asm_past){.place = name};

        cxx_range rest = {name, code.end};
        if (cxx_is_mark(name - 1, '.') || !asm_paths_overlap(rest, path) ||
            asm_subscripts_differ(rest, path))
            continue;

        const cxx_token *after = name + 1;
        while (after < code.end && cxx_is_among(after, " [ . "))
            after = cxx_is_mark(after, '[') ? cxx_closing(after, code.end) + 1 : after + 2;
        if (after + 2 >= code.end || !(cxx_is_mark(after, '=') ^ cxx_is_mark(after + 1, '=')))
            continue;

        if (cxx_is_among(after, " + - * ^ | & "))
            return (asm_past){.producer = file == 's' ? ASM_NO_PRODUCER : ASM_BY_VALU,
                              .place = name};
        if (!cxx_is_mark(after, '='))
            continue;
        cxx_range value = {after + 1, cxx_find_mark((cxx_range){after + 1, code.end}, ",;")};
        return (asm_past){.producer = producer_of(value, file), .place = name};
    }
    return (asm_past){0};
}

asm_past asm_past_of(const asm_checker *self, const asm_code *code, const asm_operand *operand)
{
    const asm_statement *statement = code->statement;
    char file = asm_amd_file_of(statement, operand);
    cxx_range path = asm_path_in(asm_expression_of(operand));
    if (!statement->function || !self->file->tokens.count || !file || path.start >= path.end ||
        (operand->is_output && !operand->is_read))
        return (asm_past){0};
    asm_producer own = producer_of(asm_expression_of(operand), file);
    if (own)
        return (asm_past){.producer = own, .place = operand->expression};

    const cxx_token *tokens = self->file->tokens.items, *body = tokens + statement->function->body;
    const cxx_token *at = tokens + statement->position;
    const asm_code *before = code;
    while (before > self->codes && before->statement->position == statement->position)
        before--;
    bool follows_statement = before->statement->position < statement->position &&
                             before->statement->function == statement->function;
    if (follows_statement && statement->position - before->statement->position == 1)
        return past_in_statement(before, path);

    const cxx_token *floor = follows_statement ? tokens + before->statement->position : body;
    asm_past assigned = last_assignment((cxx_range){floor, at}, path, file);
    if (assigned.place)
        return assigned;

    cxx_declaration declared = asm_declaration_at(self->file, statement->function, at, path.start);
    if (file != 'v' || follows_statement || !declared.name || declared.parameter < 0 ||
        declared.stars)
        return (asm_past){0};
    return (asm_past){.producer = ASM_BY_VALU, .is_parameter = true, .place = declared.name};
}

static const cxx_token *lane_index_in(asm_file *file, const asm_function *function,
                                      const cxx_token *place, cxx_range value, unsigned depth)
{
    for (const cxx_token *at = value.start; at < value.end && --file->effort > 0; at++) {
        if (at->kind != CXX_WORD || (at > value.start && cxx_is_mark(at - 1, '.')))
            continue;
        if (cxx_is_among(at, " threadIdx hipThreadIdx_x __builtin_amdgcn_workitem_id_x __lane_id "
                             "get_local_id get_global_id "))
            return at;
        /* Any function might make its argument uniform, as readfirstlane does. */
        if (at + 1 < value.end && cxx_is_mark(at + 1, '(')) {
            at = cxx_closing(at + 1, value.end);
            continue;
        }
        cxx_declaration declared = asm_declaration_at(file, function, place, at);
        if (depth >= ASM_DEEPEST || !declared.name || declared.is_assigned || declared.is_array ||
            !declared.initializer.start)
            continue;
        const cxx_token *found =
            lane_index_in(file, function, declared.name, declared.initializer, depth + 1);
        if (found)
            return found;
    }
    return NULL;
}

const cxx_token *asm_lane_index_in(const asm_checker *self, const asm_statement *statement,
                                   const asm_operand *operand)
{
    if (!statement->function || !self->file->tokens.count)
        return NULL;
    return lane_index_in(self->file, statement->function,
                         self->file->tokens.items + statement->position, asm_expression_of(operand),
                         0);
}
