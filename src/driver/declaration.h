/* The parameters of an extern "C" kernel, whose symbol does not tell their types. */
#pragma once

#include "driver/compiler.h"

/* Gives a name such as "k(float*, int)", or a mangled one with those parameters; or NULL. */
const char *declaration_of(const job *owner, const kernel_source *source, const char *name,
                           arena *memory);
