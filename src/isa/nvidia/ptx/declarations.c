#include "isa/nvidia/ptx/declarations.h"

#include "base/text.h"
#include "isa/nvidia/common/architectures.h"
#include "isa/nvidia/ptx/versions.h"

#include <string.h>

enum { MOST_CONSTANT_BYTES = 64 << 10 };

typedef struct {
    const ptx_module *module;
    arena *memory; /* for the message */
} checker;

__attribute__((format(printf, 3, 4))) static ptx_error refuse(const checker *self, ptx_span at,
                                                              const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return (ptx_error){.message = arena_string(self->memory, message), .offset = at.start};
}

static ptx_error require(const checker *self, const char *feature, ptx_span at)
{
    const char *message =
        ptx_shortfall(self->module, ptx_requirement_of(feature, NULL), feature, self->memory);
    return (ptx_error){.message = message, .offset = at.start};
}

static ptx_error read_target(ptx_module *module, const ptx_statement *directive)
{
    const checker *self = &(checker){.module = module, .memory = &module->memory};
    const char *name = directive->operands.items->name;
    if (!g_regex_match_simple("^(sm|compute)_\\d{2,3}[af]?$", name, G_REGEX_RAW, 0))
        return refuse(self, directive->span, ".target starts with an architecture such as sm_90");
    module->target = name;
    module->architecture = (uint32_t)text_first_number(name);
    module->is_specific = g_ascii_isalpha(name[strlen(name) - 1]);
    for (size_t i = 1; i < directive->operands.count; i++) {
        const ptx_operand *option = &directive->operands.items[i];
        module->maps_doubles |= strcmp(option->name, "map_f64_to_f32") == 0;
        if (!g_regex_match_simple("^(texmode_(unified|independent)|debug|map_f64_to_f32|sm_\\d+)$",
                                  option->name, G_REGEX_RAW, 0))
            return refuse(self, option->span, ".target has no option %s", option->name);
    }
    if (module->maps_doubles && nvidia_has(module->architecture, NVIDIA_DOUBLES))
        return refuse(self, directive->span, "map_f64_to_f32 is for targets before sm_13");
    const char *feature = arena_printf(&module->memory, "sm%s", strchr(name, '_'));
    if (!ptx_requirement_of(feature, NULL).version && !ptx_is_newer_than_tables(module))
        return refuse(self, directive->span, "there is no target %s", name);
    return require(self, feature, directive->span);
}

ptx_error ptx_read_header(ptx_module *module, size_t *count)
{
    static const uint8_t last_minors[] = {[1] = 5, 3, 2, 3, 1, 5, 8, 8}; /* by major version */
    const checker *self = &(checker){.module = module, .memory = &module->memory};
    const ptx_statement *at = module->outline, *end = at + module->outline_count;
    ptx_error error = {0};
    if (at == end || !ptx_is_directive(at, "version"))
        return (ptx_error){.message =
                               "PTX starts with .version and .target, and this has no .version"};

    module->version = (uint32_t)at->operands.items->value;
    uint32_t major = module->version / 10, minor = module->version % 10;
    if (!ptx_version_has(module->version, PTX_FIRST_VERSION) ||
        (major < G_N_ELEMENTS(last_minors) && minor > last_minors[major]))
        return refuse(self, at->span, "PTX has no such version");

    for (at++; at < end && !error.message && ptx_is_directive(at, "target"); at++)
        error = read_target(module, at);
    if (!module->target && !error.message)
        return (ptx_error){.message =
                               "PTX starts with .version and .target, and this has no .target"};

    if (at < end && !error.message && ptx_is_directive(at, "address_size")) {
        error = at->operands.items->value == 64
                    ? require(self, ".address_size", at->span)
                    : refuse(self, at->span, "only 64-bit addresses are supported");
        at++;
    }
    *count = (size_t)(at - module->outline);
    return error;
}

static const char *fault_of_address(const ptx_module *module, const ptx_operand *initial,
                                    const ptx_type *type, bool is_masked)
{
    if (initial->kind == PTX_FORMULA && !initial->name) {
        unsigned shift = initial->value ? (unsigned)__builtin_ctzll(initial->value) : 0;
        if (is_masked || initial->count != 1 || shift % 8 || initial->value >> shift != 0xff)
            return "a mask selects one byte, as 0xFF00 does";
        return initial->parts->kind == PTX_INTEGER
                   ? NULL
                   : fault_of_address(module, initial->parts, type, true);
    }
    if (initial->kind == PTX_FORMULA && strcmp(initial->name, "generic") == 0 &&
        initial->count == 1 && !initial->parts->has_offset)
        initial = initial->parts;
    if (initial->kind != PTX_NAME || initial->inverted || initial->negated || initial->selector)
        return "this is no initial value";
    const ptx_variable *named = g_hash_table_lookup(module->variables_by_name, initial->name);
    const ptx_function *function = g_hash_table_lookup(module->functions_by_name, initial->name);
    bool is_known = named ? named->space != PTX_SHARED && named->declared_at < initial->span.start
                          : function && function->declared_at < initial->span.start;
    if (!is_known)
        return "an initial value names a function, or a .global or .const variable, declared above";
    if (type->class == PTX_FLOAT || (type->bits < 32 && !is_masked))
        return "an address needs an integer type of 32 or 64 bits";
    return NULL;
}

/* Braces nest once for each dimension, and once more for a vector. */
static ptx_error check_initial(const checker *self, const ptx_variable *variable,
                               const ptx_operand *initial, size_t depth)
{
    const ptx_type *type = variable->type;
    size_t dimensions = variable->dimensions.count;
    bool wants_list = depth < dimensions + (variable->vector > 1);
    if (wants_list != (initial->kind == PTX_VECTOR || initial->kind == PTX_BYTES))
        return refuse(self, initial->span, "%s has %s here", variable->name,
                      wants_list ? "a list in braces" : "one value");
    if (!wants_list && initial->kind >= PTX_NAME)
        return (ptx_error){.message = fault_of_address(self->module, initial, type, false),
                           .offset = initial->span.start};
    if (!wants_list && type->class != PTX_BITS &&
        (type->class == PTX_FLOAT) == (initial->kind == PTX_INTEGER))
        return refuse(self, initial->span, "the initial value of a .%s is %s", type->name,
                      type->class == PTX_FLOAT ? "a float, such as 1.0" : "an integer");
    if (!wants_list)
        return (ptx_error){0};
    uint64_t room = depth < dimensions ? variable->dimensions.items[depth] : variable->vector;
    if (room && ptx_length_of(initial) > room)
        return refuse(self, initial->span, "there are more values than the variable holds");
    if (depth == dimensions && initial->count < room)
        return refuse(self, initial->span, "a vector needs a value for each element");
    ptx_error error = {0};
    for (uint32_t i = 0; i < initial->count && !error.message; i++)
        error = check_initial(self, variable, &initial->parts[i], depth + 1);
    return error;
}

static const char *fault_of_variable(const ptx_variable *variable, bool is_parameter)
{
    static const char *const types[] = {"b8",  "b16", "b32",  "b64",   "b128", "u8",  "u16",
                                        "u32", "u64", "s8",   "s16",   "s32",  "s64", "f16",
                                        "f32", "f64", "pred", "f16x2", NULL};
    const ptx_type *type = variable->type;
    bool is_extern = variable->linkage == PTX_EXTERN;

    if (type->class == PTX_OPAQUE)
        return NULL;
    if (!g_strv_contains(types, type->name))
        return "only instructions have this type; declare it as .b16 or .b32";
    if (type->class == PTX_PREDICATE && (variable->space != PTX_REG || variable->vector > 1))
        return "a predicate is a single register";
    if (variable->vector * type->bits > 128)
        return "a vector has at most 128 bits";

    if (variable->is_array && variable->space == PTX_REG)
        return "a register cannot be an array";
    if (variable->is_array && !variable->elements && !variable->initial && !is_extern &&
        !is_parameter)
        return "an array needs a size, unless it is .extern";
    if (variable->is_pointer && !is_parameter)
        return "only a parameter has .ptr";

    if (variable->initial &&
        (is_extern || (variable->space != PTX_GLOBAL && variable->space != PTX_CONST)))
        return "only the definition of a .global or .const variable has an initial value";
    if (variable->initial && g_str_has_prefix(type->name, "f16"))
        return "an .f16 has no initial value; declare it as .b16";
    return NULL;
}

static ptx_error check_variable(const checker *self, const ptx_variable *variable,
                                bool is_parameter)
{
    const char *fault = fault_of_variable(variable, is_parameter);
    if (fault)
        return (ptx_error){.message = fault, .offset = variable->span.start};
    if (variable->type->bits == 128 && !ptx_version_has(self->module->version, PTX_B128))
        return require(self, ".b128", variable->span);
    return variable->initial ? check_initial(self, variable, variable->initial, 0) : (ptx_error){0};
}

ptx_error ptx_check_module_variable(ptx_module *module, const ptx_variable *variable)
{
    const ptx_variable *known = g_hash_table_lookup(module->variables_by_name, variable->name);
    const checker *self = &(checker){.module = module, .memory = &module->memory};
    bool is_definition = variable->linkage != PTX_EXTERN;
    if (known && known->linkage != PTX_EXTERN && is_definition && !known->range == !variable->range)
        return refuse(self, variable->span, "%s is declared twice", variable->name);
    if (g_hash_table_contains(module->functions_by_name, variable->name))
        return refuse(self, variable->span, "%s is a function already", variable->name);
    if (variable->space == PTX_CONST && is_definition &&
        (module->constant_bytes += ptx_size_of(variable)) > MOST_CONSTANT_BYTES)
        return refuse(self, variable->span, "the .const variables have more than 64 KiB");
    /* Before the ABI of version 3.0, registers and local memory could belong to the module. */
    if (variable->space == PTX_PARAM ||
        (ptx_version_has(module->version, PTX_CALLING_ABI) &&
         (variable->space == PTX_REG || variable->space == PTX_LOCAL)))
        return refuse(self, variable->span,
                      "outside a function, a variable is .global, .const or .shared");
    return check_variable(self, variable, false);
}

static ptx_error check_attribute(const checker *self, const ptx_statement *head,
                                 const ptx_statement *directive)
{
    static const char *const conflicts[][2] = {{"maxntid", "reqntid"},
                                               {"reqnctapercluster", "maxclusterrank"}};
    const char *name = directive->name;
    bool is_for_functions = g_str_has_prefix(name, "abi_") || strcmp(name, "noreturn") == 0;
    if (directive->is_unknown ||
        g_strv_contains((const char *[]){"pragma", "language", "local_maxnreg", NULL}, name))
        return (ptx_error){0};

    if (is_for_functions == head->is_kernel)
        return refuse(self, directive->span, "only %s has .%s",
                      is_for_functions ? "a .func" : "an .entry", name);
    if (strcmp(name, "noreturn") == 0 && head->result_count)
        return refuse(self, directive->span, "a function with a result cannot be .noreturn");
    if (strcmp(name, "maxnctapersm") == 0 &&
        ptx_version_has(self->module->version, PTX_MINNCTAPERSM))
        return refuse(self, directive->span, "since version 2.1 this is called .minnctapersm");
    if (!is_for_functions && strcmp(name, "maxclusterrank") != 0)
        for (size_t i = 0; i < directive->operands.count; i++)
            if (!directive->operands.items[i].value)
                return refuse(self, directive->span, ".%s takes positive numbers", name);

    for (size_t i = 0; i < 2 * G_N_ELEMENTS(conflicts); i++) {
        const char *other = conflicts[i / 2][1 - i % 2];
        /* The search ends at the last one of the same name, which has had its own. */
        for (const ptx_statement *at = directive - 1;
             strcmp(name, conflicts[i / 2][i % 2]) == 0 && at > head && !ptx_is_directive(at, name);
             at--)
            if (ptx_is_directive(at, other))
                return refuse(self, directive->span, "a kernel has .%s or .%s, and not both", other,
                              name);
    }
    return require(self, arena_printf(self->memory, ".%s", name), directive->span);
}

static ptx_error check_inner_directive(const checker *self, const ptx_statement *directive)
{
    const char *name = directive->name;
    if (strcmp(name, "loc") == 0 || strcmp(name, "pragma") == 0 || strcmp(name, "target") == 0 ||
        strcmp(name, "file") == 0 || directive->is_unknown)
        return (ptx_error){0};
    if (!g_str_has_suffix(name, "targets") && strcmp(name, "callprototype") != 0)
        return refuse(self, directive->span, ".%s cannot stand in a function's body", name);
    if (directive[-1].kind != PTX_LABEL)
        return refuse(self, directive->span, ".%s needs a label before it", name);
    return require(self, arena_printf(self->memory, ".%s", name), directive->span);
}

bool ptx_have_same_parameters(const ptx_statement *left, const ptx_statement *right)
{
    bool is_same = left->variables.count == right->variables.count &&
                   left->result_count == right->result_count && left->is_kernel == right->is_kernel;
    for (size_t i = 0; is_same && i < left->variables.count; i++) {
        const ptx_variable *one = &left->variables.items[i], *other = &right->variables.items[i];
        is_same = one->type == other->type && one->space == other->space &&
                  ptx_size_of(one) == ptx_size_of(other);
    }
    return is_same;
}

static const char *fault_of_parameter(const ptx_statement *head, size_t index)
{
    const ptx_variable *parameter = &head->variables.items[index];
    if (head->is_kernel && (parameter->vector > 1 || !parameter->elements))
        return "a kernel's parameter is a scalar, or an array with a size";
    if (parameter->range || parameter->dimensions.count > 1)
        return "a parameter is no range, and has at most one dimension";
    if (!parameter->elements && index + 1 < head->variables.count)
        return "only the last parameter can have an open size";
    if (parameter->is_pointer && !head->is_kernel)
        return "only a kernel's parameter has .ptr";
    if (index < head->result_count && head->result_count > 1 && parameter->space != PTX_REG)
        return "where there are several results, they are declared with .reg";
    return NULL;
}

ptx_error ptx_check_function_name(ptx_module *module, const ptx_function *function)
{
    const checker *self = &(checker){.module = module, .memory = &module->memory};
    if (function->has_body && function->earlier && function->earlier->has_body)
        return refuse(self, function->span, "%s is defined twice", function->name);
    if (g_hash_table_contains(module->variables_by_name, function->name))
        return refuse(self, function->span, "%s is a variable already", function->name);
    return (ptx_error){0};
}

ptx_error ptx_check_function(const ptx_function *function, arena *memory)
{
    const checker *self = &(checker){.module = function->module, .memory = memory};
    const ptx_statement *head = function->head, *at = head + 1,
                        *last = head + function->statement_count;
    ptx_error error = {0};
    if (function->earlier && !ptx_have_same_parameters(function->earlier->head, head))
        return refuse(self, head->span, "%s was declared with other parameters", function->name);
    if (head->is_kernel && head->result_count)
        return refuse(self, head->span, "a kernel has no results");
    for (size_t i = 0; i < head->variables.count && !error.message; i++) {
        const ptx_variable *parameter = &head->variables.items[i];
        const char *fault = fault_of_parameter(head, i);
        error = fault ? (ptx_error){.message = fault, .offset = parameter->span.start}
                      : check_variable(self, parameter, true);
    }
    for (; at < last && !error.message && ptx_is_function_attribute(at); at++)
        error = check_attribute(self, head, at);
    for (; function->body && at < function->end && !error.message; at++) {
        if (at->kind == PTX_DIRECTIVE)
            error = check_inner_directive(self, at);
        for (size_t i = 0; at->kind == PTX_DECLARATION && i < at->variables.count; i++)
            error = error.message ? error : check_variable(self, &at->variables.items[i], false);
    }
    return error;
}
