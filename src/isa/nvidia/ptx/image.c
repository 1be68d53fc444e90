#include "isa/nvidia/ptx/image.h"

#include "base/bits.h"
#include "isa/nvidia/ptx/constants.h"
#include "isa/nvidia/ptx/program.h"
#include "isa/nvidia/ptx/skim.h"

enum { LEAST_ALIGNMENT = 16, GLOBAL_ALIGNMENT = 1 << 16, MOST_KNOWN_BYTES = 16 << 20 };

/* A variable is followed by as much padding as it has bytes, within these bounds. */
enum { LEAST_PADDING = 1 << 10, MOST_PADDING = 1 << 16 };

typedef LIST(ptx_placed *) placed_list;

static void collect(ptx_program *program, const ptx_module *module, const ptx_statement *statement,
                    placed_list *found)
{
    for (size_t i = 0; statement->kind == PTX_DECLARATION && i < statement->variables.count; i++) {
        const ptx_variable *variable = &statement->variables.items[i];
        bool is_in_image = variable->space == PTX_GLOBAL || variable->space == PTX_CONST;
        if (!is_in_image || ptx_variable_definition(program, module, variable) != variable)
            continue;
        ptx_placed placed = {.variable = variable, .module = module, .statement = statement};
        *LIST_ADD(&program->memory, *found) = arena_copy(&program->memory, &placed, sizeof placed);
    }
}

/* A function may declare variables too. Compilers no longer do that, so few have to be parsed. */
static void collect_module(ptx_program *program, const ptx_module *module, placed_list *found)
{
    for (size_t i = 0; i < module->outline_count; i++)
        collect(program, module, &module->outline[i], found);
    for (size_t i = 0; i < module->functions.count; i++) {
        const ptx_function *function = module->functions.items[i];
        ptx_span span = function->span;
        if (!ptx_may_declare_data(module->text + span.start, span.end - span.start) ||
            ptx_function_parse(function).message)
            continue;
        for (const ptx_statement *at = function->body; at < function->end; at++)
            collect(program, module, at, found);
    }
}

static void place_space(ptx_program *program, const placed_list *found, ptx_space space)
{
    ptx_image *self = &program->image;
    for (size_t i = 0; i < found->count; i++) {
        ptx_placed *placed = found->items[i];
        const ptx_variable *variable = placed->variable;
        uint64_t start = round_up(self->size, MAX(ptx_alignment_of(variable), LEAST_ALIGNMENT)),
                 size = ptx_size_of(variable),
                 end = start + size + CLAMP(size, LEAST_PADDING, MOST_PADDING);
        if (variable->space != space || end > UINT32_MAX - GLOBAL_ALIGNMENT)
            continue;
        placed->offset = (uint32_t)start;
        self->size = (uint32_t)end;
        *LIST_ADD(&program->memory, self->variables) = placed;
        g_hash_table_insert(self->places, (void *)variable, placed);
    }
}

void ptx_image_lay_out(ptx_program *program)
{
    ptx_image *self = &program->image;
    placed_list found = {0};
    *self = (ptx_image){.size = PTX_FIRST_DATA, .places = g_hash_table_new(NULL, NULL)};
    for (size_t i = 0; i < program->unit_count; i++)
        collect_module(program, program->units[i].module, &found);

    place_space(program, &found, PTX_CONST);
    if (self->variables.count < found.count)
        self->size = (uint32_t)round_up(self->size, GLOBAL_ALIGNMENT);
    self->first_writable = self->size;
    self->known_size = MIN(self->size, MOST_KNOWN_BYTES);
    place_space(program, &found, PTX_GLOBAL);
}

void ptx_image_free(ptx_image *self)
{
    g_clear_pointer(&self->places, g_hash_table_unref);
    g_free(self->constants);
}

/* Writes the initial value of one variable. */
typedef struct {
    const ptx_program *program;
    const ptx_placed *placed;
    uint64_t image_address;
    uint8_t *next, *end;
} writer;

static uint64_t pointer_to(const writer *self, const char *name)
{
    const ptx_program *program = self->program;
    const ptx_module *module = self->placed->module;
    const ptx_function *function = g_hash_table_lookup(module->functions_by_name, name);
    if (function)
        return PTX_FUNCTION_BASE +
               ptx_entry_of(program, ptx_function_definition(program, function));
    const ptx_variable *variable = g_hash_table_lookup(module->variables_by_name, name);
    const ptx_placed *placed = g_hash_table_lookup(
        program->image.places, ptx_variable_definition(program, module, variable));
    return placed ? self->image_address + placed->offset : 0;
}

/* Constants and globals have generic addresses already, so generic(name) changes nothing. */
static uint64_t value_of(const writer *self, const ptx_operand *initial)
{
    if (initial->kind == PTX_NAME)
        return pointer_to(self, initial->name) + initial->value;
    if (initial->kind != PTX_FORMULA || initial->count != 1)
        return ptx_number_as(initial, self->placed->variable->type);

    uint64_t inner = value_of(self, initial->parts);
    bool is_mask = !initial->name && initial->value; /* as in 0xFF00(name), which picks one byte */
    return is_mask ? (inner & initial->value) >> __builtin_ctzll(initial->value)
                   : inner + initial->value;
}

/* As in ptxas, a short row is not padded: the next follows it at once. */
static void write_values(writer *self, const ptx_operand *initial)
{
    size_t size = MAX(self->placed->variable->type->bits / 8U, 1),
           room = (size_t)(self->end - self->next);
    if (initial->kind == PTX_BYTES) {
        memcpy(self->next, initial->name, MIN(initial->value, room));
    } else if (initial->kind == PTX_VECTOR) {
        for (uint32_t i = 0; i < initial->count; i++)
            write_values(self, &initial->parts[i]);
    } else if (size <= room) {
        uint64_t value = value_of(self, initial);
        memcpy(self->next, &value, MIN(size, sizeof value));
        self->next += size;
    }
}

static void write_up_to(const ptx_program *program, uint8_t *bytes, uint32_t size, uint64_t address)
{
    const ptx_image *image = &program->image;
    for (size_t i = 0; i < image->variables.count; i++) {
        const ptx_placed *placed = image->variables.items[i];
        if (!placed->variable->initial || placed->offset + ptx_size_of(placed->variable) > size)
            continue;
        writer values = {.program = program,
                         .placed = placed,
                         .image_address = address,
                         .next = bytes + placed->offset,
                         .end = bytes + placed->offset + ptx_size_of(placed->variable)};
        write_values(&values, placed->variable->initial);
    }
}

void ptx_image_write(const ptx_program *program, uint8_t *bytes, uint64_t address)
{
    write_up_to(program, bytes, program->image.size, address);
}

const uint8_t *ptx_image_constants(const ptx_program *program)
{
    ptx_image *self = (ptx_image *)&program->image;
    if (g_once_init_enter(&self->constants)) {
        uint8_t *bytes = g_malloc0(self->known_size);
        write_up_to(program, bytes, self->known_size, 0);
        g_once_init_leave(&self->constants, bytes);
    }
    return self->constants;
}
