/*
 * PTX text as a flat list of statements. Braces are statements too, so a whole module and the
 * template of an asm statement, whose braces need not balance, are read alike.
 */
#pragma once

#include "isa/nvidia/ptx/opcode.h"

enum { PTX_NEWEST_VERSION = 90, PTX_NEWEST_ARCHITECTURE = 90 }; /* that the tables describe */

typedef struct {
    uint32_t start, end; /* in bytes of the text */
} ptx_span;

typedef enum {
    PTX_INTEGER,
    PTX_DECIMAL_FLOAT, /* value has the bits of a double */
    PTX_SINGLE,        /* value has the bits of a float, as 0f3F800000 gives them */
    PTX_NAME,          /* plus value, as in table+8 */
    PTX_SINK,          /* _ */
    PTX_VECTOR,        /* {a, b} */
    PTX_ADDRESS,       /* [a+4] or [texture, {x, y}] */
    PTX_PAIR,          /* a|b */
    PTX_LIST,          /* (a, b) in a call */
    PTX_FORMULA, /* a[i], generic(a) or 0xFF(a); in a template, also any expression of names */
    PTX_BYTES, /* {1, 2} as the initial value of a .b8 array: name has the bytes, value their count
                */
} ptx_operand_kind;

typedef struct ptx_operand ptx_operand;

struct ptx_operand {
    uint8_t kind;
    bool inverted, negated; /* !a and -a */
    bool has_offset;        /* a+0 has one, and a has none */
    bool is_unsigned;       /* of an integer */
    bool is_in_parentheses; /* of a number */
    bool is_unified;        /* [a].unified */
    uint32_t count;
    ptx_operand *parts;
    const char *name;
    const char *selector; /* the x of %tid.x, or NULL */
    uint64_t value;
    ptx_span span;
};

/* Which other modules know a name. */
typedef enum { PTX_INTERNAL, PTX_EXTERN, PTX_VISIBLE, PTX_WEAK, PTX_COMMON } ptx_linkage;

typedef struct {
    const char *name;
    const ptx_type *type;
    uint8_t space, vector, linkage;
    bool is_array, is_pointer;
    uint32_t alignment;
    uint32_t range;    /* the 8 of %r<8>, or 0; in a module, only registers keep theirs */
    uint64_t elements; /* of an array; 0 if it is not given */
    LIST(uint64_t) dimensions;
    const ptx_operand *initial;
    ptx_span span;
    uint32_t declared_at; /* outside functions: the byte from which its name is known */
} ptx_variable;

typedef enum {
    PTX_INSTRUCTION,
    PTX_LABEL,
    PTX_DECLARATION,
    PTX_OPEN,
    PTX_CLOSE,
    PTX_FUNCTION,  /* its body, if it has one, follows as a block */
    PTX_DIRECTIVE, /* any other, with the numbers and names that follow it as operands */
} ptx_statement_kind;

typedef struct {
    uint8_t kind;
    uint8_t linkage; /* of a function */
    bool is_kernel;
    bool is_unknown; /* a directive of a newer version than the tables' */
    ptx_span span;
    const char *name; /* of a label, a function, or a directive without its dot */
    const ptx_operand *guard;
    ptx_opcode opcode;
    LIST(ptx_operand) operands;
    LIST(ptx_variable) variables; /* a function's results, and then its parameters */
    size_t result_count;
} ptx_statement;

typedef struct {
    LIST(ptx_statement) statements;
    const char *error; /* NULL if all of the text was read */
    uint32_t error_offset;
} ptx_text;

/* In a template a name may stand for a number, so that any operator may be applied to it. */
ptx_text ptx_parse(const char *text, arena *memory);

/* All of a module at once. Only the search for the first error of a malformed one needs that. */
ptx_text ptx_parse_module(const char *text, arena *memory);

/*
 * What stands outside a module's functions. A function may lack its parameters, and of its body
 * there are only the outer braces.
 */
ptx_text ptx_parse_outline(const char *text, arena *memory);

/* Parses one function of a module that has this version, and function_count functions in all. */
ptx_text ptx_parse_function(const char *text, ptx_span span, uint32_t version,
                            size_t function_count, arena *memory);
