#include "results.h"

#include "array_file.h"
#include "guard.h"

/* One of the options. */
typedef struct {
    char *name;               /* such as "1.0" or "out" */
    const element_type *type; /* from NAME:TYPE, or NULL */
    const char *path;
    array expected;
    array found;        /* a view */
    uint8_t *read_back; /* the bytes of a variable, or NULL */
} result;

static void free_result(void *data)
{
    result *self = data;
    array_free(&self->expected);
    g_free(self->name);
    g_free(self->read_back);
    g_free(self);
}

static result *result_new(const char *option)
{
    result *self = g_new0(result, 1);
    const char *equals = strchr(option, '=');
    self->name = g_strndup(option, strcspn(option, "="));
    self->path = equals ? equals + 1 : NULL;

    char *colon = strrchr(self->name, ':');
    self->type = colon && colon > self->name && colon[-1] != ':' ? element_named(colon + 1) : NULL;
    if (self->type)
        *colon = '\0';
    return self;
}

static result *add_with_file(GPtrArray *list, const char *name, const char *option)
{
    result *added = result_new(option);
    g_ptr_array_add(list, added);
    if (added->path && *added->path)
        return added;
    cli_complain("%s takes NAME=FILE or INDEX=FILE, not %s", name, option);
    return NULL;
}

static bool may_save(const result_list *self, cli_request *request, const argument_list *arguments,
                     const result *last)
{
    const char *path = last->path;
    if (!arguments_allow_output(arguments, path))
        return false;
    for (guint i = 0; i < self->compared->len; i++)
        if (!guard_input(path, ((const result *)self->compared->pdata[i])->path))
            return false;

    /* Buffers may follow one another into a pipe, but in a file the last would replace the rest. */
    bool is_file =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) || !g_file_test(path, G_FILE_TEST_EXISTS);
    for (guint i = 0; is_file && self->saved->pdata[i] != last; i++) {
        if (g_str_equal(path, ((const result *)self->saved->pdata[i])->path)) {
            cli_complain("%s: --save names it twice", path);
            return false;
        }
    }
    return guard_output(request, path, OUTPUT_ARRAY) && array_can_save_as(path);
}

bool results_parse(result_list *self, cli_request *request, const argument_list *arguments)
{
    self->printed = g_ptr_array_new_with_free_func(free_result);
    self->compared = g_ptr_array_new_with_free_func(free_result);
    self->saved = g_ptr_array_new_with_free_func(free_result);
    self->registers = g_string_new(NULL);

    for (char **option = self->expects; option && *option; option++) {
        result *added = add_with_file(self->compared, "--expect", *option);
        if (!added)
            return false;
        bool is_raw = g_str_has_prefix(added->path, "raw:");
        added->path += is_raw ? strlen("raw:") : 0;
        if (!array_load(&added->expected, added->path, is_raw))
            return false;
    }
    for (char **option = self->saves; option && *option; option++) {
        const result *added = add_with_file(self->saved, "--save", *option);
        if (!added || !may_save(self, request, arguments, added))
            return false;
    }
    return true;
}

/* Compiled code may declare an int as unsigned, so a file of integers decides the sign. */
static const element_type *type_of_variable(const result *self, const argument_memory *memory)
{
    if (memory->numbers && memory->numbers->type)
        return memory->numbers->type;
    const element_type *declared = element_of_type(memory->variable.type);
    const element_type *expected = self->expected.type;
    bool are_like_integers = declared && expected && declared->size == expected->size &&
                             declared->kind != 'f' && expected->kind != 'f';
    return are_like_integers ? expected : declared;
}

static bool read_back(result *self, argument_list *arguments, const argument_memory *memory)
{
    const element_type *type = type_of_variable(self, memory);
    size_t size = memory->variable.size;
    self->read_back = g_try_malloc0(size + 1);
    if (!self->read_back) {
        cli_complain("there is not enough memory to read %s", self->name);
        return false;
    }
    self->found = (array){.type = type && size % type->size == 0 ? type : NULL,
                          .data = self->read_back,
                          .size = size};
    arguments_read_back(arguments, memory->variable_name, &self->found);
    return true;
}

static bool bind(result *self, argument_list *arguments, const char *option)
{
    argument_memory memory;
    if (!arguments_find(arguments, self->name, option, &memory))
        return false;
    if (memory.numbers &&
        (!memory.variable.address || memory.numbers->size == memory.variable.size))
        self->found = *memory.numbers;
    else if (!read_back(self, arguments, &memory))
        return false;

    if (self->type && self->found.size % self->type->size) {
        cli_complain("%s: %s has %zu bytes, which are no whole number of %s", option, self->name,
                     self->found.size, self->type->name);
        return false;
    }
    if (self->type)
        self->found =
            (array){.type = self->type, .data = self->found.data, .size = self->found.size};
    return true;
}

/* What is no parameter and no variable is left to the launch, as registers. */
static bool bind_print(result_list *self, argument_list *arguments, const char *option)
{
    if (g_ascii_isdigit(*option) || (*option && !strpbrk(option, "%[,"))) {
        g_ptr_array_add(self->printed, result_new(option));
        if (bind(self->printed->pdata[self->printed->len - 1], arguments, "--print"))
            return true;
        if (!arguments->failure || arguments->failure->failures->status != IFL_STATUS_NOT_FOUND)
            return false;
        g_ptr_array_set_size(self->printed, (int)self->printed->len - 1);
        ifl_report *unknown = g_steal_pointer(&arguments->failure);
        self->unknown_names =
            self->unknown_names ? ifl_report_join(self->unknown_names, unknown) : unknown;
    }
    g_string_append_printf(self->registers, "%s%s", self->registers->len ? "," : "", option);
    return true;
}

bool results_bind(result_list *self, argument_list *arguments)
{
    for (guint i = 0; i < self->saved->len; i++)
        if (!bind(self->saved->pdata[i], arguments, "--save"))
            return false;
    for (guint i = 0; i < self->compared->len; i++)
        if (!bind(self->compared->pdata[i], arguments, "--expect"))
            return false;
    for (char **option = self->prints; option && *option; option++)
        if (!bind_print(self, arguments, *option))
            return false;
    return true;
}

int results_write(const result_list *self, const cli_request *request, FILE *stream)
{
    int status = EXIT_CLEAN;
    for (guint i = 0; i < self->printed->len; i++) {
        const result *next = self->printed->pdata[i];
        array_print(&next->found, stream);
        fflush(stream);
        if (next->read_back && !next->found.type)
            cli_complain("the type of %s is not known, so those are its bytes; give one as in "
                         "--print %s:f32",
                         next->name, next->name);
    }

    for (guint i = 0; i < self->compared->len; i++) {
        const result *next = self->compared->pdata[i];
        g_autofree char *difference = array_compare(&next->found, &next->expected, self->allowed);
        if (difference) {
            cli_complain("%s%s is not as in %s: %s",
                         g_ascii_isdigit(*next->name) ? "argument " : "", next->name, next->path,
                         difference);
            status = EXIT_FINDINGS;
        }
    }

    for (guint i = 0; i < self->saved->len; i++) {
        const result *next = self->saved->pdata[i];
        if (!guard_files_read(request, next->path) || !array_save(&next->found, next->path))
            status = EXIT_FAILED;
    }
    return status;
}

void results_free(result_list *self)
{
    g_strfreev(self->prints);
    g_strfreev(self->expects);
    g_strfreev(self->saves);
    g_clear_pointer(&self->printed, g_ptr_array_unref);
    g_clear_pointer(&self->compared, g_ptr_array_unref);
    g_clear_pointer(&self->saved, g_ptr_array_unref);
    g_clear_pointer(&self->unknown_names, ifl_report_free);
    if (self->registers)
        g_string_free(self->registers, TRUE);
}
