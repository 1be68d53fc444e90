/* Lays out an argument or a variable's value in memory, with all that it points to. */
#pragma once

#include "runtime/launch.h"

enum { VALUE_MAP_BYTES = 128, VALUE_VECTOR_ALIGNMENT = 16, VALUE_DEEPEST_STRUCT = 16 };

/* What the members of a struct do not tell of its layout. */
typedef struct {
    uint32_t pointer_bytes;
    uint32_t map_alignment; /* a CUtensorMap has 128 from CUDA 13 on, and 64 before */
    bool has_vectors;       /* a struct of 2 or 4 like scalars is aligned as a float2 or int4 is */
} value_layout;

#define VALUE_PLAIN_LAYOUT ((value_layout){.pointer_bytes = 8, .map_alignment = 64})

typedef struct {
    uint64_t size, alignment;
} value_shape;

/* As a C compiler lays it out. Structs that are nested too deeply are larger than any memory. */
value_shape value_shape_of(const ifl_value *value, value_layout rules);

/* The plainest layout that gives the declared size, and the alignment unless that is 0. */
value_layout value_layout_for(const ifl_value *value, value_layout plain, value_shape declared);

/* The argument or the variable that a value is for. */
typedef struct {
    kernel_launch *launch;
    value_layout rules;
    size_t position;  /* of an argument */
    const char *name; /* may be NULL for an argument */
    bool is_variable;
    uint64_t *next_shared; /* where the next shared memory starts; NULL if there can be none */
} value_owner;

/* to has room for the value's shape. Its pointers are added to the launch's, and written later. */
bool value_place(const value_owner *owner, const ifl_value *value, uint8_t *to, GError **error);

/* Does the same for a pointer to a tensor map. */
bool value_place_map_pointer(const value_owner *owner, const ifl_value *map, uint8_t *to,
                             GError **error);

/* After the run, gives the caller's scalars what the kernel has made of their copies. */
void values_copy_back(const kernel_launch *launch);
