/*
 * The program that calls us may round another way, flush denormals or trap on overflow. Each public
 * function works in the default floating-point environment, and then puts the caller's back.
 */
#pragma once

#include <fenv.h>

static inline fenv_t float_mode_enter(void)
{
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    return callers;
}

static inline void float_mode_leave(const fenv_t *callers)
{
    fesetenv(callers);
}

/* Holds until the end of the block that it stands in. */
#define USE_DEFAULT_FLOAT_MODE                                                                     \
    __attribute__((cleanup(float_mode_leave), unused)) const fenv_t callers_float_mode =           \
        float_mode_enter()
