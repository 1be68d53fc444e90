/*
 * A declared type is a name: from the mangled symbol of a C++ kernel if there is one, and otherwise
 * from the code or its metadata. Only what would misread numbers counts as a contradiction. The
 * sign of an integer does not, nor do the usual ways to carry narrow numbers in wider integers.
 */
#include "runtime/types.h"

#include "base/demangle.h"
#include "base/error.h"
#include "runtime/parameters.h"

typedef struct {
    const char *name;
    uint8_t size;
    bool is_float;
    const char *spellings; /* in C++, OpenCL, assembly and metadata */
} number_type;

static const number_type number_types[] = {
    [IFL_TYPE_RAW] = {"raw bytes", 0, false, ""},
    [IFL_TYPE_BOOL] = {"bool", 1, false, "bool"},
    [IFL_TYPE_I8] =
        {"i8", 1, false,
         "signed char|s8|int8_t|__nv_fp8_e4m3|__nv_fp8_e5m2|__hip_fp8_e4m3|__hip_fp8_e5m2|"
         "__hip_fp8_e4m3_fnuz|__hip_fp8_e5m2_fnuz"},
    [IFL_TYPE_U8] = {"u8", 1, false, "char|unsigned char|uchar|i8|u8"},
    [IFL_TYPE_I16] = {"i16", 2, false, "short|s16|i16|int16_t"},
    [IFL_TYPE_U16] = {"u16", 2, false, "unsigned short|ushort|u16|uint16_t"},
    [IFL_TYPE_I32] = {"i32", 4, false, "int|s32|i32|atomic_int|int32_t"},
    [IFL_TYPE_U32] = {"u32", 4, false, "unsigned int|unsigned|uint|u32|atomic_uint|uint32_t"},
    [IFL_TYPE_I64] = {"i64", 8, false, "long|long long|longlong|s64|i64|atomic_long|int64_t"},
    [IFL_TYPE_U64] = {"u64", 8, false,
                      "unsigned long|unsigned long long|ulong|ulonglong|u64|atomic_ulong|uint64_t"},
    [IFL_TYPE_F16] = {"f16", 2, true, "half|__half|_Float16|f16|c10::Half|cutlass::half_t"},
    [IFL_TYPE_BF16] = {"bf16", 2, true,
                       "__nv_bfloat16|__hip_bfloat16|hip_bfloat16|__bf16|std::bfloat16_t|"
                       "c10::BFloat16|cutlass::bfloat16_t"},
    [IFL_TYPE_F32] = {"f32", 4, true, "float|f32|atomic_float"},
    [IFL_TYPE_F64] = {"f64", 8, true, "double|f64|atomic_double"},
};

unsigned run_size_of_type(ifl_type type)
{
    return type < G_N_ELEMENTS(number_types) ? number_types[type].size : 0;
}

typedef struct {
    ifl_type number;    /* raw for void, a struct, a pointer to pointers or an unknown name */
    ifl_type innermost; /* of a pointer to pointers, to which is_vector then applies */
    bool is_pointer, is_vector;
    bool is_long; /* which has 32 bits where the host is Windows or has 32 bits */
} declared_type;

static ifl_type number_named(const char *name)
{
    for (ifl_type type = IFL_TYPE_BOOL; type < G_N_ELEMENTS(number_types); type++) {
        g_auto(GStrv) spellings = g_strsplit(number_types[type].spellings, "|", -1);
        if (g_strv_contains((const char *const *)spellings, name))
            return type;
    }
    return IFL_TYPE_RAW;
}

/* The element of float4, float __vector(4), HIP_vector_type<float, 4u> or std::complex<float>. */
static ifl_type element_of_vector(const char *name, bool is_cxx)
{
    /* Only OpenCL has so long vectors. In C++, a float16 or an int8 is someone's narrow number. */
    if (is_cxx && g_regex_match_simple("^[a-z]+(8|16)$", name, G_REGEX_RAW, 0))
        return IFL_TYPE_RAW;
    static const char *const forms[] = {"^(\\w+?)(?:[23468]|16)(?:_(?:16|32)a)?$",
                                        "^(\\w*bfloat16)2$", "^([\\w ]+) __vector\\(\\d+\\)$",
                                        "^HIP_vector_type<([\\w ]+),", "::complex<(\\w+)>$"};
    ifl_type element = IFL_TYPE_RAW;
    for (size_t i = 0; i < G_N_ELEMENTS(forms) && !element; i++) {
        g_auto(GStrv) parts = g_regex_split_simple(forms[i], name, G_REGEX_RAW, 0);
        if (g_strv_length(parts) > 1)
            element = number_named(parts[1]);
    }
    return element;
}

static declared_type read_type(const char *text, bool is_cxx)
{
    /* Qualifiers, address spaces, and the rows of a pointer to arrays say nothing of the numbers.
     */
    g_autoptr(GRegex) noise = g_regex_new(
        "\\b(const|volatile|(__)?restrict(__)?|AS\\d+)\\b|\\[\\d+\\]|\\((?=\\*)|(?<=\\*)\\)",
        G_REGEX_RAW, 0, NULL);
    g_autofree char *name = g_regex_replace_literal(noise, text, -1, 0, "", 0, NULL);
    if (!name)
        return (declared_type){0};

    size_t length = strlen(g_strstrip(name));
    declared_type type = {.is_pointer = length && strchr("*&", name[length - 1])};
    name[length - type.is_pointer] = '\0';
    type.number = number_named(g_strchomp(name));
    if (type.is_pointer && g_str_has_suffix(name, "*")) {
        declared_type inner = read_type(name, is_cxx);
        type.innermost = inner.number;
        type.is_vector = inner.is_vector;
        return type;
    }
    type.is_long = is_cxx && (g_str_equal(name, "long") || g_str_equal(name, "unsigned long"));
    if (!type.number) {
        type.number = element_of_vector(name, is_cxx);
        type.is_vector = type.number != IFL_TYPE_RAW;
    }
    return type;
}

ifl_type run_type_named(const char *type)
{
    declared_type declared = read_type(type ? type : "", true);
    return declared.is_pointer ? IFL_TYPE_RAW : declared.number;
}

bool run_types_differ(const char *one, const char *other)
{
    declared_type a = read_type(one, true), b = read_type(other, true);
    /* The bounds of an array parameter are not in its written type, so pointers are not compared.
     */
    return a.number && b.number && (a.number != b.number || a.is_vector != b.is_vector);
}

static bool numbers_agree(ifl_type given, ifl_type declared)
{
    const number_type *one = &number_types[given], *other = &number_types[declared];
    if (one->is_float && other->is_float)
        return given == declared;
    /* Most languages have no 16-bit floats, and hold their bits in integers. */
    return one->size == other->size && (one->size == 2 || one->is_float == other->is_float);
}

static bool buffer_agrees(ifl_type given, declared_type declared)
{
    const number_type *held = &number_types[given];
    bool is_bytes = given == IFL_TYPE_U8 || declared.number == IFL_TYPE_U8;
    bool is_word = declared.number == IFL_TYPE_I32 || declared.number == IFL_TYPE_U32;
    /* Kernels read pairs of halves and fours of i8 as words, and move any floats as int4. */
    bool is_packed = given == IFL_TYPE_I8 || (held->is_float && held->size == 2);
    bool is_carried = is_word && (is_packed || (declared.is_vector && held->is_float));
    return is_bytes || is_carried || numbers_agree(given, declared.number);
}

/* Gives the value, or the member of it, that contradicts the type; or NULL. */
static const ifl_value *find_contradiction(const ifl_value *value, declared_type declared)
{
    if (value->kind == IFL_STRUCT && declared.is_vector && !declared.is_pointer) {
        for (const ifl_value *member = value->members;
             member < value->members + value->member_count; member++)
            if (member->kind == IFL_SCALAR && find_contradiction(member, declared))
                return member;
        return NULL;
    }
    if (value->kind == IFL_BUFFER && value->member_count && declared.innermost) {
        declared_type inner = {
            .number = declared.innermost, .is_pointer = true, .is_vector = declared.is_vector};
        for (size_t i = 0; i < value->member_count; i++)
            if (find_contradiction(&value->members[i], inner))
                return &value->members[i];
        return NULL;
    }
    if (value->kind == IFL_BUFFER && !declared.is_pointer)
        return number_types[declared.number].is_float ? value : NULL;
    if (!run_size_of_type(value->type) || value->kind > IFL_BUFFER)
        return NULL;
    if (value->kind == IFL_BUFFER)
        return !declared.number || buffer_agrees(value->type, declared) ? NULL : value;
    if (declared.is_pointer)
        return number_types[value->type].is_float ? value : NULL;

    bool is_packed =
        declared.is_vector && run_size_of_type(value->type) != run_size_of_type(declared.number);
    bool is_short_long = declared.is_long && numbers_agree(value->type, IFL_TYPE_I32);
    bool is_free = !declared.number || is_packed || is_short_long;
    return is_free || numbers_agree(value->type, declared.number) ? NULL : value;
}

/* subject is such as "argument 1", and declarer such as the kernel's name. */
static bool refuse(const char *subject, const char *declarer, const ifl_value *value,
                   const char *text, declared_type declared, GError **error)
{
    const char *given = number_types[run_size_of_type(value->type) ? value->type : 0].name;
    ifl_type wanted = declared.innermost ? declared.innermost : declared.number;
    const char *holder = value->kind == IFL_BUFFER ? "a buffer of" : "a scalar of type";
    if ((value->kind == IFL_BUFFER) != declared.is_pointer)
        return fail(error, "%s is %s %s, but %s declares it as %s; give %s", subject, holder, given,
                    declarer, text, declared.is_pointer ? "a buffer" : "a scalar");
    return fail(error,
                "%s is %s %s, but %s declares it as %s, and would misread it; give %s, or pass raw "
                "bytes on purpose (raw:SPEC, or in Python %s)",
                subject, holder, given, declarer, text, number_types[wanted].name,
                declared.is_pointer ? ".view(numpy.uint8)" : ".tobytes()");
}

bool run_check_variable_type(const ifl_value *value, const char *type, GError **error)
{
    if (!type)
        return true;
    declared_type declared = read_type(type, true);
    bool is_array = value->kind == IFL_SCALAR && value->size > run_size_of_type(value->type);
    bool is_number = value->kind == IFL_SCALAR && run_size_of_type(value->type);
    if (declared.is_pointer && is_array && is_number && number_types[value->type].is_float)
        return fail(error,
                    "%s is declared as %s, and is given floats; a pointer to a buffer is given as "
                    "in --symbol 'p=&f32[64]=0'",
                    value->name, type);

    /* An array has the freedom of a buffer, such as to be given as bytes. */
    ifl_value compared = *value;
    if (is_array && !declared.is_pointer) {
        compared.kind = IFL_BUFFER;
        declared.is_pointer = true;
    }
    const ifl_value *wrong = find_contradiction(&compared, declared);
    return !wrong || refuse(value->name, "the code", wrong, type, declared, error);
}

/* The type that the code or its metadata gives, or NULL. */
static const char *described_type(const run_signature *signature, size_t index)
{
    const ifl_argument *argument = &signature->arguments[index];
    if (!signature->parameters || !signature->parameters[index].is_read_as_float)
        return argument->type;
    /* Plain bits take the type of their load. An integer that is loaded as a float may be either.
     */
    if (argument->type && strchr("su", *argument->type))
        return NULL;
    return argument->size == sizeof(double) ? "f64" : "f32";
}

static bool has_known_numbers(declared_type type)
{
    return type.number || type.innermost;
}

bool run_check_types(kernel_launch *launch, const char *symbol, GError **error)
{
    const run_signature *signature = &launch->signature;
    const ifl_launch *given = launch->asked;
    arena memory = {0};
    g_auto(GStrv) mangled =
        demangle_split_parameters(symbol ? demangle(&memory, symbol) : "", NULL);
    /* A compiler may drop or split a parameter, and the name's list is then out of step. */
    bool is_in_step =
        g_strv_length(mangled) == (signature->arguments ? signature->count : given->argument_count);
    bool agrees = true;
    for (size_t i = 0; i < given->argument_count && agrees; i++) {
        const char *text = is_in_step ? mangled[i] : NULL;
        /* Source, unlike a mangled name, has typedefs. */
        if (text && g_str_has_suffix(symbol, ")") && !has_known_numbers(read_type(text, true)))
            text = NULL;
        if (!text && signature->arguments)
            text = described_type(signature, i);
        if (!text)
            continue;

        declared_type declared = read_type(text, is_in_step);
        declared.is_pointer |=
            signature->arguments && g_strcmp0(signature->arguments[i].kind, "global_buffer") == 0;
        const ifl_value *wrong = find_contradiction(&given->arguments[i], declared);
        if (!wrong)
            continue;
        const char *label = parameters_label(launch, i);
        if (declared.innermost && wrong != &given->arguments[i])
            label = arena_printf(&memory, "member %td of %s", wrong - given->arguments[i].members,
                                 label);
        agrees = refuse(label, signature->name, wrong, text, declared, error);
    }
    arena_free(&memory);
    return agrees;
}
