/* What the other arms of an #if within a statement have, which an edit must not break. */
#pragma once

#include "inline/statement.h"

/* What varies among the builds that contain a given token: some have it, and others lack it. */
typedef struct {
    bool changes_sections; /* a colon, a macro that may give one, or the start of the statement */
    bool changes_template;
    bool has_percent; /* a piece of the template that varies has a % */
    bool has_tie;     /* an input that is tied to an output */
    bool adds_after;  /* anything that follows the token */
    /* If all that follows is one arm with no #else, its #endif; or NULL. */
    const cxx_directive *final_endif;
} asm_arms;

asm_arms asm_arms_round(const asm_statement *statement, const cxx_token *token, arena *memory);

/* Tells whether any arm has volatile, or a macro, between the keyword and a parenthesis. */
bool asm_may_have_qualifier(cxx_source_range keyword);

/* Tells whether a name that gave no token stands just before the closing parenthesis. */
bool asm_ends_in_empty_macro(const asm_statement *statement);
