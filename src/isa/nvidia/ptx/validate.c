#include "isa/nvidia/ptx/validate.h"

#include "base/text.h"
#include "isa/nvidia/common/architectures.h"
#include "isa/nvidia/ptx/variables.h"
#include "isa/nvidia/ptx/versions.h"

typedef struct {
    const ptx_module *module;
    const ptx_insn *insn;
    const ptx_opcode *opcode;
    arena *memory;
    ptx_verdict verdict;
} validation;

/* The first fault stays, but one that ptxas refuses replaces one that only we cannot run. */
static void note(validation *self, const ptx_value *at, const char *message, bool is_malformed)
{
    if (self->verdict.error.message && (self->verdict.is_malformed || !is_malformed))
        return;
    bool has_place = at && at->written && at->written->span.end;
    ptx_span span = has_place ? at->written->span : self->insn->statement->span;
    self->verdict.error = (ptx_error){.message = message, .offset = span.start};
    self->verdict.is_malformed = is_malformed;
}

#define REFUSE(self, at, ...) note(self, at, arena_printf((self)->memory, __VA_ARGS__), true)

static void note_lacking(validation *self, const char *feature)
{
    note(self, NULL, arena_printf(self->memory, "the emulator lacks %s", feature), false);
}

/* ptxas lets some operands through to which the manual gives no meaning. */
static void note_undefined(validation *self, const ptx_value *at)
{
    ptx_span span = at->written->span;
    note(self, at,
         arena_printf(self->memory, "the emulator lacks %s with an operand such as %.*s",
                      self->opcode->text, (int)MIN(span.end - span.start, 60),
                      self->module->text + span.start),
         false);
}

static void require(validation *self, const ptx_value *at, const char *name,
                    const ptx_opcode *opcode)
{
    ptx_requirement given = {.version = self->module->version,
                             .architecture = self->module->architecture,
                             .is_specific = self->module->is_specific};
    if (!ptx_needs_more(name, opcode, given))
        return;
    const char *shortfall = ptx_shortfall(self->module, ptx_requirement_of(name, opcode),
                                          opcode ? opcode->text : name, self->memory);
    if (shortfall)
        note(self, at, shortfall, true);
}

static bool is_integer(const ptx_type *type)
{
    return type->class == PTX_UNSIGNED || type->class == PTX_SIGNED;
}

static bool is_packed(const ptx_type *type)
{
    return strchr(type->name, 'x');
}

/* Section 9.4 of the manual. ptxas also takes an .f16x2 register for an integer. */
static bool is_compatible(const ptx_type *declared, const ptx_type *wanted)
{
    if (declared == wanted || declared->class == PTX_BITS || wanted->class == PTX_BITS)
        return true;
    return is_integer(wanted) &&
           (is_packed(declared) || (is_integer(declared) && !is_packed(wanted)));
}

static void check_size(validation *self, const ptx_value *reg, const ptx_type *type,
                       bool may_be_wide)
{
    const char *name = reg->written->name;
    if (reg->bits == 1 && type->bits != 1)
        REFUSE(self, reg, "%s is a predicate, and a number is wanted here", name);
    else if (reg->bits != 1 && type->bits == 1)
        REFUSE(self, reg, "%s is no predicate, and one is wanted here", name);
    else if (reg->bits < type->bits || (reg->bits > type->bits && !may_be_wide))
        REFUSE(self, reg, "%s has %u bits, and %u are wanted here", name, reg->bits, type->bits);
    else if (reg->bits > 64 && type->bits <= 64)
        note_undefined(self, reg);
}

static void check_register(validation *self, const ptx_value *reg, const ptx_type *type,
                           uint32_t traits)
{
    bool has_offset = reg->written_parts & PTX_PART_OFFSET,
         may_be_wide = traits & PTX_TRAIT_WIDE && !ptx_has(self->opcode, "bf16|bf16x2|tf32");
    /* With an offset, ptxas checks no size, and adds to a float or a predicate what it likes. */
    if (has_offset && (reg->bits == 1) == (type->bits == 1) &&
        (reg->bits != type->bits || type->class > PTX_SIGNED || reg->type->class > PTX_SIGNED ||
         is_packed(type) || type->bits > 64))
        note_undefined(self, reg);
    else
        check_size(self, reg, type, may_be_wide);
    if (!is_compatible(reg->type, type) && !(has_offset && reg->type->class == type->class))
        REFUSE(self, reg, "%s is declared .%s, and .%s is wanted here", reg->written->name,
               reg->type->name, type->name);
}

static void check_special(validation *self, const ptx_value *reg, const ptx_type *type,
                          uint32_t traits)
{
    const char *name = reg->written->name;
    /* Old PTX had narrower versions of these. */
    bool may_be_cut = reg->written->selector || strcmp(name, "%gridid") == 0;
    if (reg->written_parts & PTX_PART_OFFSET)
        check_register(self, reg, type, traits);
    else if (!(traits & PTX_TRAIT_SPECIAL))
        REFUSE(self, reg, "%s cannot read %s; move it to a register first", self->opcode->text,
               name);
    else
        check_size(self, reg, type, may_be_cut || traits & PTX_TRAIT_WIDE);
}

static bool is_among(int64_t number, const char *choices)
{
    for (char *end; *choices; choices = end + (*end == '|'))
        if (g_ascii_strtoll(choices, &end, 10) == number)
            return true;
    return false;
}

static void check_range(validation *self, const ptx_value *number, const ptx_operand_form *form)
{
    uint64_t value = number->value;
    if (form->most && value > form->most)
        REFUSE(self, number, "this operand is a number from 0 to %u", form->most);
    else if (form->choices && !is_among((int64_t)value, form->choices))
        REFUSE(self, number, "this operand has to be %s",
               g_strdelimit(arena_string(self->memory, form->choices), "|", '/'));
    else if (form->traits & PTX_TRAIT_THREADS && value % 32)
        REFUSE(self, number, "the number of threads is a multiple of 32");
    else if (form->traits & PTX_TRAIT_BYTES && value % 16)
        REFUSE(self, number, "the number of bytes is a multiple of 16");
    else if (form->traits & PTX_TRAIT_REGISTERS && (value % 8 || value < 24 || value > 256))
        REFUSE(self, number, "the number of registers is a multiple of 8 from 24 to 256");
}

static void note_single(validation *self, const ptx_value *number, const ptx_type *type)
{
    if (ptx_is_single_as_double(number->written, type))
        self->verdict.single_as_double = number->written;
}

static void check_number(validation *self, const ptx_value *number, const ptx_type *type)
{
    uint8_t kind = number->written->kind;
    bool is_float = strcmp(type->name, "f32") == 0 || strcmp(type->name, "f64") == 0;
    if (!is_float && (type->class == PTX_FLOAT || is_packed(type)))
        REFUSE(self, number, "an operand of type .%s has to be a register", type->name);
    else if (is_float && kind == PTX_INTEGER)
        REFUSE(self, number, "a float, such as 1.0, is wanted here");
    else if (!is_float && kind != PTX_INTEGER &&
             (type->class != PTX_BITS || type->bits != (kind == PTX_SINGLE ? 32 : 64)))
        REFUSE(self, number, "an integer is wanted here");
    else if (type->bits > 64)
        note_undefined(self, number);
    note_single(self, number, type);
}

static void check_symbol(validation *self, const ptx_value *symbol, const ptx_type *type,
                         uint32_t traits)
{
    if (type->class > PTX_SIGNED || !(traits & PTX_TRAIT_SYMBOL || symbol->written->has_offset))
        REFUSE(self, symbol, "%s is a variable, and a register is wanted here; load it with ld",
               symbol->written->name);
    else if (type->bits > 64)
        note_undefined(self, symbol);
}

/* The sign, the ! and the selector. */
static void check_marks(validation *self, const ptx_value *value, uint32_t traits)
{
    bool is_result = traits & PTX_IS_RESULT;
    if (value->written_parts & PTX_PART_NEGATION && !(traits & PTX_TRAIT_NEGATE))
        REFUSE(self, value, "%s cannot negate an operand; use neg", self->opcode->base);
    if (value->written_parts & PTX_PART_INVERSION && (is_result || value->bits != 1))
        REFUSE(self, value, "! stands only before a predicate that is read");
    if (value->written_parts & PTX_PART_SELECTOR && !(traits & PTX_TRAIT_SELECT))
        REFUSE(self, value, "%s has no part .%s that %s can use", value->written->name,
               value->written->selector, self->opcode->base);
    if (value->kind == PTX_IS_SPECIAL)
        require(self, value, value->written->name, NULL);
    if (is_result && (value->written->has_offset ||
                      (value->kind != PTX_IS_REGISTER && value->kind != PTX_IS_SINK)))
        REFUSE(self, value, "a register for the result is wanted here");
}

static void check_scalar(validation *self, const ptx_value *value, const ptx_type *type,
                         uint32_t traits)
{
    check_marks(self, value, traits);
    switch (value->kind) {
    case PTX_IS_REGISTER:
        check_register(self, value, type, traits);
        break;
    case PTX_IS_SPECIAL:
        check_special(self, value, type, traits);
        break;
    case PTX_IS_NUMBER:
        check_number(self, value, type);
        break;
    case PTX_IS_SYMBOL:
        check_symbol(self, value, type, traits);
        break;
    case PTX_IS_FUNCTION:
        if (!(traits & PTX_TRAIT_SYMBOL) || type->bits != 64)
            note_undefined(self, value);
        break;
    default:
        if (value->kind != PTX_IS_SINK || !(traits & PTX_TRAIT_SINK))
            REFUSE(self, value, "a register%s is wanted here",
                   traits & PTX_IS_RESULT ? " for the result" : " or a number");
    }
}

static bool is_vector(const ptx_value *value)
{
    return value->kind == PTX_IS_VECTOR && value->written->kind != PTX_PAIR &&
           value->written->kind != PTX_LIST;
}

/* Beside a register in braces, ptxas takes any literal, and crashes on some. */
static bool is_of_other_kind(const ptx_operand *literal, const ptx_type *type)
{
    if (literal->kind == PTX_INTEGER)
        return type->class == PTX_FLOAT && literal->value;
    return type->class != PTX_FLOAT && type->bits != (literal->kind == PTX_SINGLE ? 32 : 64);
}

/* The type that an element has beside another, or NULL if it has none. */
static const ptx_type *type_of_element(const ptx_value *element)
{
    if (element->kind == PTX_IS_NUMBER && element->written->kind == PTX_INTEGER)
        return ptx_type_named("s64");
    if (element->kind == PTX_IS_NUMBER)
        return ptx_type_named(element->written->kind == PTX_SINGLE ? "f32" : "f64");
    return element->kind == PTX_IS_REGISTER || element->kind == PTX_IS_SPECIAL ? element->type
                                                                               : NULL;
}

/* Of the elements in braces, ptxas compares the types only of neighbours. */
static void check_neighbours(validation *self, const ptx_value *vector)
{
    const ptx_type *before = NULL;
    for (const ptx_value *part = vector->parts; part < vector->parts + vector->count; part++) {
        const ptx_type *own = type_of_element(part);
        if (own && before && own->class != PTX_BITS && before->class != PTX_BITS) {
            if (is_packed(own) != is_packed(before))
                REFUSE(self, part, "a vector cannot have an .f16x2 beside another type");
            else if (is_integer(own) != is_integer(before))
                REFUSE(self, part, "a vector cannot have a float beside an integer");
        }
        before = own ? own : before;
    }
}

/* ptxas compares a vector's type with the instruction's only if all of it is of one float type. */
static void check_common_type(validation *self, const ptx_value *vector, const ptx_type *type)
{
    const ptx_type *common = NULL;
    for (const ptx_value *part = vector->parts; part < vector->parts + vector->count; part++) {
        const ptx_type *own = type_of_element(part);
        if (own && common && own != common)
            return;
        common = own ? own : common;
    }
    if (common && common->class == PTX_FLOAT && !is_compatible(common, type))
        REFUSE(self, vector, "this is a vector of .%s, and .%s is wanted here", common->name,
               type->name);
}

/* type is NULL for any. */
static void check_elements(validation *self, const ptx_value *vector, const ptx_type *type,
                           uint32_t traits)
{
    const ptx_value *first = NULL;
    bool has_value = false, has_number = false, has_axis = false;
    if (vector->written_parts != PTX_PART_VALUE)
        REFUSE(self, vector, "a vector takes no sign and no offset");

    for (const ptx_value *part = vector->parts; part < vector->parts + vector->count; part++) {
        bool is_register = part->kind == PTX_IS_REGISTER || part->kind == PTX_IS_SPECIAL;
        check_marks(self, part, traits & PTX_IS_RESULT);
        has_value |= part->kind != PTX_IS_SINK;
        has_number |= part->kind == PTX_IS_NUMBER;
        has_axis |= part->kind == PTX_IS_SPECIAL && part->written->selector;
        if (part->kind == PTX_IS_SYMBOL && !part->written->has_offset)
            note_undefined(self, part);
        else if (part->written->has_offset ||
                 !(is_register ||
                   part->kind == (traits & PTX_IS_RESULT ? PTX_IS_SINK : PTX_IS_NUMBER)))
            REFUSE(self, part, "an element of a vector is a register or a number");
        else if (is_register && first && part->bits != first->bits)
            REFUSE(self, part, "the registers of a vector have one size");
        else if (is_register && type)
            check_size(self, part, type, traits & PTX_TRAIT_WIDE || part->kind == PTX_IS_SPECIAL);
        first = is_register ? part : first;
    }

    check_neighbours(self, vector);
    if (first && traits & PTX_TRAIT_VECTOR)
        check_common_type(self, vector, type);
    for (uint32_t i = 0; type && i < vector->count; i++) {
        const ptx_value *part = &vector->parts[i];
        if (part->kind == PTX_IS_NUMBER && !first && type->class != PTX_BITS)
            check_number(self, part, type);
        else if (part->kind == PTX_IS_NUMBER && is_of_other_kind(part->written, type))
            note_undefined(self, part);
        else if (part->kind == PTX_IS_NUMBER)
            note_single(self, part, type);
    }

    if (!has_value)
        REFUSE(self, vector, "a vector needs a register");
    if (has_number && has_axis)
        REFUSE(self, vector, "a vector cannot have a number beside an element such as %%tid.x");
}

static void check_vector(validation *self, const ptx_value *value, const ptx_type *type,
                         uint32_t count, uint32_t traits)
{
    if (value->kind == PTX_IS_SINK && traits & PTX_TRAIT_SINK)
        return;
    if (!is_vector(value) && ptx_is(self->insn, "mov") && !(traits & PTX_IS_RESULT))
        note_undefined(self, value);
    else if (!is_vector(value) || value->count != count)
        REFUSE(self, value, "this operand needs %u element%s", count, count == 1 ? "" : "s");
    else
        check_elements(self, value, type, traits);
}

/* mov.b64 takes {a, b} for its two halves. */
static void check_packed(validation *self, const ptx_value *vector, const ptx_type *type,
                         uint32_t traits)
{
    uint32_t count = vector->count;
    if (count > 4 || !count || count == 3 || type->bits / count < 8) {
        REFUSE(self, vector, "%u bits cannot be moved as %u elements", type->bits, count);
        return;
    }
    char name[8];
    g_snprintf(name, sizeof name, "b%u", type->bits / count);
    check_elements(self, vector, ptx_type_named(name), traits);
    if (vector->written->kind == PTX_NAME && vector->parts->bits * count != type->bits)
        REFUSE(self, vector, "%s does not have %u bits", vector->written->name, type->bits);
    if (vector != self->insn->operands && is_vector(self->insn->operands))
        REFUSE(self, vector, "only one side of %s can be a vector", self->opcode->text);
}

static void check_index(validation *self, const ptx_value *index)
{
    check_marks(self, index, 0);
    bool is_register = index->kind == PTX_IS_REGISTER || index->kind == PTX_IS_SPECIAL;
    if (is_register &&
        (index->type->class > PTX_SIGNED || index->bits > 64 || index->written->selector))
        REFUSE(self, index, "an address or an index is an integer register with no selector");
    else if (!is_register || index->bits < 32)
        note_undefined(self, index);
}

static void check_address(validation *self, const ptx_value *value, uint32_t traits)
{
    bool has_coordinates = traits & PTX_TRAIT_TENSOR;
    bool takes_element = !ptx_is(self->insn, "cp") && !ptx_is(self->insn, "tensormap");
    if (value->kind == PTX_IS_SYMBOL && value->written->kind == PTX_FORMULA && takes_element)
        return;
    if (value->kind == PTX_IS_REGISTER && !has_coordinates && ptx_has(self->opcode, "tensor")) {
        note_undefined(self, value);
        return;
    }
    if (value->kind != PTX_IS_ADDRESS || value->count != 1U + has_coordinates) {
        REFUSE(self, value, "%s is wanted here",
               has_coordinates ? "a map with coordinates, such as [%rd1, {%r1, %r2}],"
                               : "an address such as [%rd1+4]");
        return;
    }

    const ptx_value *base = value->parts;
    ptx_space space = self->opcode->spaces[0];
    check_marks(self, base, 0);
    if (value->written->is_unified && !(traits & PTX_TRAIT_UNIFIED))
        REFUSE(self, value, "only a load from global memory can have .unified");
    if (base->kind == PTX_IS_REGISTER || base->kind == PTX_IS_SPECIAL) {
        if (base->bits != 16 || base->type->class > PTX_SIGNED)
            check_index(self, base);
    } else if (base->kind == PTX_IS_NUMBER) {
        if (base->written->kind != PTX_INTEGER || space != PTX_LOCAL)
            REFUSE(self, base, "only local memory has addresses that are plain numbers");
    } else if (base->kind != PTX_IS_SYMBOL || base->written->kind != PTX_NAME) {
        REFUSE(self, base, "an address is a register or a variable, and perhaps an offset");
    } else if (base->space == PTX_PARAM && (space != PTX_PARAM || ptx_is(self->insn, "st")) &&
               !(traits & (PTX_TRAIT_TENSOR | PTX_TRAIT_HINT))) {
        REFUSE(self, base, "a kernel's parameter can only be read, with ld.param");
    }

    if (has_coordinates) {
        uint32_t axes = 1;
        for (char word[] = "1d"; axes < 5 && !ptx_has(self->opcode, word); word[0]++)
            axes++;
        check_vector(self, &value->parts[1], ptx_type_named("s32"), axes, 0);
    }
}

static const ptx_type *type_of(const validation *self, const ptx_operand_form *form)
{
    const ptx_type *first = self->opcode->types[0];
    if (form->derived == PTX_OF_DOUBLE_TYPE)
        return ptx_type_named(first->bits == 16 ? "u32" : "u64");
    if (form->derived)
        return self->opcode->types[form->derived - PTX_OF_FIRST_TYPE];
    return form->type ? ptx_type_named(form->type) : NULL;
}

static uint32_t vector_size(const ptx_opcode *opcode)
{
    for (size_t i = 0; i < opcode->modifiers.count; i++) {
        const char *word = opcode->modifiers.items[i];
        if (word[0] == 'v' && g_ascii_isdigit(word[1]))
            return (uint32_t)(word[1] - '0');
    }
    return 1;
}

/* Rows alone do not tell, since registers that nothing reads may share them. */
static bool is_same_register(const ptx_value *one, const ptx_value *other)
{
    return one->kind == PTX_IS_REGISTER && other->kind == PTX_IS_REGISTER &&
           one->reg == other->reg && strcmp(one->written->name, other->written->name) == 0;
}

static void check_pair(validation *self, const ptx_value *pair, const ptx_type *type,
                       uint32_t traits)
{
    if (!(traits & (PTX_TRAIT_PAIR | PTX_TRAIT_PAIR_NEEDED)))
        REFUSE(self, pair, "%s has no second result", self->opcode->text);
    else if (pair->parts[0].kind == PTX_IS_SINK && pair->parts[1].kind == PTX_IS_SINK)
        REFUSE(self, pair, "one of the two results needs a register");
    else if (is_same_register(&pair->parts[0], &pair->parts[1]))
        note_undefined(self, pair);
    if (self->verdict.is_malformed)
        return;
    check_scalar(self, &pair->parts[0], type, traits);
    check_scalar(self, &pair->parts[1], ptx_type_named("pred"),
                 traits & PTX_TRAIT_PAIR_NEEDED ? PTX_IS_RESULT : traits);
}

/*
 * The manual has st take the low bits of a wider register. ptxas converts the value instead if it
 * stores an .f32, or if the value is a float to it. A vector has the type of its last element.
 */
static void check_narrow_store(validation *self, const ptx_value *value, const ptx_type *type)
{
    const ptx_value *last =
        is_vector(value) && value->count ? &value->parts[value->count - 1] : value;
    if (last->kind == PTX_IS_REGISTER && last->bits > type->bits &&
        (last->holds_float || type->class == PTX_FLOAT))
        note_lacking(self, arena_printf(self->memory,
                                        "%s of %s, which ptxas converts where the manual takes its "
                                        "low bits; narrow it with cvt first",
                                        self->opcode->text, last->written->name));
}

static void check_operand(validation *self, const ptx_value *value, const ptx_operand_form *form)
{
    const ptx_type *type = type_of(self, form);
    uint32_t traits = form->traits,
             count = traits & PTX_TRAIT_VECTOR ? vector_size(self->opcode) : 1;
    if (traits & PTX_TRAIT_OR_PRED && value->bits == 1)
        type = ptx_type_named("pred");
    if (value->index)
        check_index(self, value->index);
    if (value->kind == PTX_IS_NUMBER && value->written->kind == PTX_INTEGER)
        check_range(self, value, form);
    else if (value->kind == PTX_IS_NUMBER && traits & PTX_TRAIT_HINT)
        REFUSE(self, value, "an integer is wanted here");

    if (traits & (PTX_TRAIT_ADDRESS | PTX_TRAIT_TENSOR)) {
        check_marks(self, value, 0);
        check_address(self, value, traits);
    } else if (traits & PTX_TRAIT_LABEL) {
        if (value->kind != PTX_IS_LABEL || value->written_parts != PTX_PART_VALUE)
            REFUSE(self, value, "a label is wanted here");
    } else if (traits & PTX_TRAIT_CONST) {
        if (value->written->kind != PTX_INTEGER)
            REFUSE(self, value, "this operand has to be a number");
    } else if (value->written->kind == PTX_PAIR) {
        check_pair(self, value, type, traits);
    } else if (traits & PTX_TRAIT_SINK_NEEDED) {
        if (value->kind != PTX_IS_SINK)
            REFUSE(self, value, "%s gives no result, so this operand is _", self->opcode->text);
    } else if (traits & PTX_TRAIT_PAIR_NEEDED) {
        REFUSE(self, value, "%s has two results, as in %%r1|%%p1", self->opcode->text);
    } else if (traits & PTX_TRAIT_MANY || (traits & PTX_TRAIT_OR_MANY && is_vector(value))) {
        check_vector(self, value, traits & PTX_TRAIT_MANY ? type : NULL, MAX(value->count, 1),
                     traits);
    } else if (traits & PTX_TRAIT_PACKED && is_vector(value)) {
        check_packed(self, value, type, traits);
    } else if (count > 1 || (traits & PTX_TRAIT_VECTOR && is_vector(value))) {
        bool is_long = count * type->bits > 128 ||
                       (count == 8 && type->bits != 16 && !(traits & PTX_TRAIT_WIDE));
        if (!is_long)
            check_vector(self, value, type, count, traits);
        else if (ptx_is_newer_than_tables(self->module))
            note_lacking(self, self->opcode->text);
        else
            REFUSE(self, value, "before sm_100, a vector has at most 128 bits");
    } else {
        check_scalar(self, value, type, traits);
    }
    if (traits & PTX_TRAIT_WIDE && ptx_is(self->insn, "st"))
        check_narrow_store(self, value, type);
}

static void check_operands(validation *self, const ptx_form *form)
{
    uint32_t least = 0, most = 0, given = self->insn->operand_count;
    const ptx_operand_form *wanted[PTX_MOST_MODIFIERS];
    for (const ptx_operand_form *next = form->operands; next < form->operands + form->operand_count;
         next++) {
        if (next->condition && !ptx_has(self->opcode, next->condition))
            continue;
        wanted[most++] = next;
        least += !(next->traits & PTX_TRAIT_OPTIONAL);
    }

    if (given < least || given > most) {
        uint32_t nearest = CLAMP(given, least, most);
        const char *bound = "";
        if (least != most)
            bound = given < least ? "at least " : "at most ";
        if (ptx_is_newer_than_tables(self->module))
            note_lacking(self, arena_printf(self->memory, "%s with %u operand%s",
                                            self->opcode->text, given, given == 1 ? "" : "s"));
        else
            REFUSE(self, NULL, "%s takes %s%u operand%s, not %u", self->opcode->text, bound,
                   nearest, nearest == 1 ? "" : "s", given);
        return;
    }

    /* No form has more than one optional operand. */
    for (uint32_t i = 0, at = 0; i < most; i++) {
        if (wanted[i]->traits & PTX_TRAIT_OPTIONAL && given < most)
            continue;
        self->verdict.inert_operands |= wanted[i]->traits & PTX_TRAIT_HINT ? 1U << at : 0;
        check_operand(self, &self->insn->operands[at++], wanted[i]);
    }
}

/* parameter is NULL where the callee is one of a table. */
static void check_argument(validation *self, const ptx_value *value, const ptx_variable *parameter,
                           uint32_t traits)
{
    uint32_t size = parameter ? ptx_size_of(parameter) : 0;
    bool is_variable = value->kind == PTX_IS_SYMBOL && value->space == PTX_LOCAL &&
                       value->written->kind == PTX_NAME;
    if (value->written_parts != PTX_PART_VALUE || value->written->has_offset ||
        !(is_variable || value->kind <= PTX_IS_NUMBER || is_vector(value))) {
        REFUSE(self, value, "a call passes registers, numbers and .param variables");
    } else if (is_variable) {
        if (size && value->count != size)
            REFUSE(self, value, "%s has %u bytes, and the parameter has %u", value->written->name,
                   value->count, size);
    } else if (!parameter || value->kind == PTX_IS_SINK) {
        check_marks(self, value, is_vector(value) ? 0 : traits);
    } else if (is_vector(value)) {
        check_vector(self, value, parameter->type, parameter->vector, traits);
    } else if (parameter->is_array || parameter->vector > 1) {
        /* Between a scalar and a vector, ptxas passes the first element and loses the rest. */
        if (value->kind != PTX_IS_NUMBER && value->bits != 8 * size)
            REFUSE(self, value, "this does not have the parameter's %u bytes", size);
        else if (value->kind == PTX_IS_NUMBER || parameter->vector > 1)
            note_undefined(self, value);
    } else {
        check_scalar(self, value, parameter->type, traits);
    }
}

static void check_call(validation *self)
{
    const ptx_insn *call = self->insn;
    const ptx_statement *signature = call->signature;
    const ptx_value *callee = call->operands, *results = call[1].operands,
                    *arguments = &call->operands[1];
    if (callee->written_parts != PTX_PART_VALUE || (signature && signature->is_kernel) ||
        (callee->kind != PTX_IS_FUNCTION && callee->kind != PTX_IS_REGISTER)) {
        REFUSE(self, callee, "a .func, or a register with the address of one, is wanted here");
        return;
    }

    size_t count = signature ? signature->variables.count : 0;
    /* A last parameter of open size takes variadic arguments, and may be left out. */
    size_t least = count - (count && !signature->variables.items[count - 1].elements);
    if (signature &&
        (signature->result_count != results->count || results->count + arguments->count < least ||
         results->count + arguments->count > count)) {
        REFUSE(self, NULL, "%s takes %zu arguments and gives %zu results", callee->written->name,
               count - signature->result_count, signature->result_count);
        return;
    }

    for (uint32_t i = 0; i < results->count + arguments->count; i++) {
        const ptx_variable *parameter = signature ? &signature->variables.items[i] : NULL;
        if (i < results->count)
            check_argument(self, &results->parts[i], parameter, PTX_IS_RESULT);
        else
            check_argument(self, &arguments->parts[i - results->count], parameter, 0);
    }
}

/* What a row of the table cannot say. */
static void check_combinations(validation *self)
{
    const ptx_opcode *opcode = self->opcode;
    if (ptx_is(self->insn, "wmma") && ptx_version_has(self->module->version, PTX_ALIGNED_WMMA) &&
        !ptx_has(opcode, "aligned"))
        REFUSE(self, NULL, "since version 6.3, wmma needs .aligned");
    if (ptx_is(self->insn, "mbarrier") &&
        ptx_has(opcode, "cta|cluster") != ptx_has(opcode, "acquire|release|relaxed"))
        REFUSE(self, NULL, "mbarrier takes an order and a scope together, as in .release.cta");
    if ((ptx_is(self->insn, "atom") || ptx_is(self->insn, "red")) &&
        opcode->spaces[0] == PTX_SHARED && ptx_has(opcode, "L2::cache_hint"))
        REFUSE(self, NULL, ".L2::cache_hint is for global memory");
    if (ptx_is(self->insn, "barrier") && ptx_has(opcode, "cluster") &&
        !strstr(opcode->text, ".cluster.arrive") && !strstr(opcode->text, ".cluster.wait"))
        REFUSE(self, NULL, ".arrive or .wait comes straight after barrier.cluster");
    if (ptx_is(self->insn, "brx") && !g_str_has_prefix(opcode->text, "brx.idx"))
        REFUSE(self, NULL, ".idx comes straight after brx");
    if (ptx_is(self->insn, "wgmma") && ptx_has(opcode, "s32")) {
        uint64_t columns = text_first_number(strstr(opcode->text, "m64n") + strlen("m64n"));
        if (columns > 32 && columns % 16)
            REFUSE(self, NULL, "past 32, the columns of an integer wgmma are a multiple of 16");
    }
    if (opcode->spaces[0] == PTX_LOCAL &&
        !ptx_version_has(self->module->version, PTX_VOLATILE_LOCAL) && ptx_has(opcode, "volatile"))
        REFUSE(self, NULL, ".volatile with .local needs .version 9.1 or later");

    bool is_video = *opcode->base == 'v' && !ptx_is(self->insn, "vote");
    for (uint32_t i = 0; is_video && i < self->insn->operand_count; i++) {
        const ptx_value *value = &self->insn->operands[i];
        if (value->kind == PTX_IS_NUMBER && strpbrk(opcode->base, "24"))
            REFUSE(self, value, "%s takes only registers", opcode->base);
        /* The linker has used up the selector that names an element. */
        if (value->kind == PTX_IS_REGISTER && value->written->selector &&
            !(value->written_parts & PTX_PART_SELECTOR))
            REFUSE(self, value, "%s takes no element of a vector; move it to a register first",
                   opcode->base);
    }
}

static void check_platform(validation *self, const ptx_form *form)
{
    const ptx_module *module = self->module;
    ptx_requirement before = form->before;
    bool has_doubles = false;
    for (size_t i = 0; i < self->opcode->type_count; i++)
        has_doubles |= strcmp(self->opcode->types[i]->name, "f64") == 0;
    if (before.version && module->version >= before.version &&
        module->architecture >= before.architecture)
        REFUSE(self, NULL, "%s lacks a modifier, such as .rn or .sync, that newer PTX requires",
               self->opcode->text);
    if (has_doubles && !nvidia_has(module->architecture, NVIDIA_DOUBLES))
        note(self, NULL, "the emulator lacks the demotion of f64 to f32 before sm_13", false);
    require(self, NULL, self->opcode->base, self->opcode);
    check_combinations(self);
}

ptx_verdict ptx_validate(const ptx_module *module, const ptx_insn *insn, arena *memory)
{
    const ptx_statement *statement = insn->statement;
    validation self = {
        .module = module, .insn = insn, .opcode = &statement->opcode, .memory = memory};
    const ptx_statement *unknown = insn->routine->function->unknown_directive;
    if (insn->kind == PTX_ENTERS && unknown)
        note_lacking(&self, arena_printf(memory, "the directive .%s", unknown->name));
    if (statement->kind != PTX_INSTRUCTION)
        return self.verdict;
    const ptx_form *form = ptx_form_of(self.opcode, &self.verdict.inert_modifiers);
    /* What follows a call is as valid as the call. */
    if (insn->kind == PTX_RESUMES)
        self.insn = --insn;
    if (form)
        check_platform(&self, form);
    else if (!ptx_is_newer_than_tables(module))
        note(&self, NULL, ptx_describe_mismatch(self.opcode, memory), true);

    if (!form || form->is_lacking)
        note_lacking(&self, self.opcode->text);
    else if (insn->kind == PTX_CALLS)
        check_call(&self);
    else if (insn->kind == PTX_PLAIN)
        check_operands(&self, form);
    else if (statement->operands.count)
        REFUSE(&self, NULL, "ret takes no operands");
    /* A newer ptxas may allow more, and the meaning is plain. */
    if (!self.verdict.error.message && module->version <= PTX_NEWEST_VERSION) {
        self.verdict.error = ptx_check_variable_uses(module, insn, memory);
        self.verdict.is_malformed = self.verdict.error.message;
    }
    return self.verdict;
}
