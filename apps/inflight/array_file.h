/* The files of arrays: NumPy's .npy, and raw bytes. These functions complain on failure. */
#pragma once

#include "arrays.h"

/* A NumPy file is known by its contents. Other formats are refused, unless is_raw is set. */
bool array_load(array *self, const char *path, bool is_raw);

/* The name's ending decides the format. */
bool array_can_save_as(const char *path);
bool array_save(const array *self, const char *path);
