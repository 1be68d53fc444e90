/* The parameters of an extern "C" kernel, whose symbol does not tell their types. */
#pragma once

#include "driver/compiler.h"

/* Gives a name such as "k(float*, int)" from the source that defines the kernel; or NULL. */
const char *declaration_of(const job *owner, const kernel_source *source, const char *name,
                           arena *memory);
