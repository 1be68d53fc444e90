/* What ptxas requires of directives and declarations, beyond their syntax. */
#pragma once

#include "isa/nvidia/ptx/module.h"

/* Reads .version, .target and .address_size, and gives the number of statements that they take. */
ptx_error ptx_read_header(ptx_module *module, size_t *count);

bool ptx_have_same_parameters(const ptx_statement *left, const ptx_statement *right);

/* The module's tables must hold what stands before the function or the variable, and no more. */
ptx_error ptx_check_function_name(ptx_module *module, const ptx_function *function);
ptx_error ptx_check_module_variable(ptx_module *module, const ptx_variable *variable);

/* The function has its statements, and so has its earlier declaration. */
ptx_error ptx_check_function(const ptx_function *function, arena *memory);
