/* Finds the GPU code in a binary of any kind, and has each part loaded. */
#pragma once

#include "job/files.h"
#include "job/job.h"

void parts_load(job *owner, const input_file *file, findings_order order, const uint8_t *bytes,
                size_t size);

/* Also for a loader that finds code of another format in its own, such as that of a fat binary. */
bool parts_load_code(job *owner, const part_format *format, code_part *code, GError **error);
