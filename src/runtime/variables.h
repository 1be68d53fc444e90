/* The variables that the host can name, and those that a launch sets or reads back. */
#pragma once

#include "runtime/values.h"

/*
 * By its symbol, or by its C++ name with or without the namespaces. Gives NULL with an error that
 * lists the candidates, and whose status is IFL_STATUS_NOT_FOUND unless there are several.
 */
const executable_variable *variables_find(const executable_instance *instance, const char *name,
                                          GError **error);

/* Lays out the values aside, so that a launch which is refused changes no variable. */
bool variables_place(kernel_launch *launch, value_layout plain, GError **error);

/* The first is called before a run on the emulator, and the second after it. */
void variables_store(const kernel_launch *launch);
void variables_load(const kernel_launch *launch);

/* After a run elsewhere: bytes are what the variable then holds. */
void variables_take(const launch_variable *variable, const uint8_t *bytes);
