#pragma once

#include "inline/explain.h"

#include <jansson.h>

void explanation_append(GString *out, const asm_explanation *self);
json_t *explanation_in_json(const asm_explanation *self);
