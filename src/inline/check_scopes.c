/* Labels and declarations that collide when the compiler makes a second copy of a statement. */
#include "inline/dialect.h"

static bool defines(const asm_code *code, const char *name)
{
    for (size_t i = 0; i < code->names.count; i++)
        if (strcmp(code->names.items[i].name, name) == 0)
            return true;
    return false;
}

/* If another statement uses the name, then making it local would break that statement. */
static bool is_used_elsewhere(asm_checker *self, const asm_code *code, const char *name)
{
    for (const asm_code *other = self->codes; other < self->codes + self->code_count; other++) {
        const char *text = other->statement->text;
        if ((self->file->effort -= 16 + (int64_t)other->names.count) < 0)
            return true;
        const char *found = strstr(text, name);
        /* .reg .b32 t<4> declares t0 to t3. */
        bool is_numbered = found && g_ascii_isdigit(found[strlen(name)]) &&
                           (found == text || !cxx_in_word(found[-1]));
        if (other != code && found && (is_numbered || asm_find_word(text, found, name)) &&
            !defines(other, name))
            return true;
    }
    return false;
}

static bool is_exposed(const asm_name *name, int32_t depth)
{
    return depth + name->depth <= 0 && !strstr(name->name, ASM_UNIQUE) &&
           !strchr(name->name + 1, '%');
}

static asm_diagnostic *report(asm_checker *self, const asm_code *code, const asm_name *name)
{
    asm_diagnostic *diag =
        asm_report(self, code->statement, RULE_UNSCOPED_NAME, ASM_WARNING,
                   "%s%s is %s: if the compiler inlines the function twice or unrolls a loop, the "
                   "copies collide and do not assemble",
                   name->is_label ? "the label " : "", name->name, code->dialect->collision);
    asm_note_at(self, diag, asm_span_range(code, name->span), "defined here", "it is defined here");
    diag->fix = code->dialect->collision_advice;
    return diag;
}

static void check_names(asm_checker *self, const asm_code *code, int32_t depth)
{
    enum { MOST_REPAIRED = 256 };
    const asm_name *exposed[MOST_REPAIRED];
    size_t count = 0;
    asm_diagnostic *diag = NULL;
    for (size_t i = 0; i < code->names.count; i++) {
        const asm_name *name = &code->names.items[i];
        if (!is_exposed(name, depth))
            continue;
        diag = diag ? diag : report(self, code, name);
        asm_decline(diag, i >= MOST_REPAIRED, "the template defines too many names");
        asm_decline(diag, !diag->obstacle && is_used_elsewhere(self, code, name->name),
                    "another statement uses the name");
        if (diag->obstacle)
            return;
        exposed[count++] = name;
    }
    if (diag)
        code->dialect->hide_names((asm_repair){diag, code->statement, self->memory}, code, exposed,
                                  count);
}

void asm_check_scopes(asm_checker *self)
{
    int32_t depth = 0, before = 0;
    for (const asm_code *code = self->codes; code < self->codes + self->code_count; code++) {
        const asm_statement *statement = code->statement;
        if (code > self->codes && code[-1].statement->function != statement->function)
            depth = before = 0;
        if (!statement->is_repeat) {
            before = depth;
            depth = MAX(0, depth + code->braces);
        }
        if (!asm_is_top_level(statement) && !code->trouble)
            check_names(self, code, before);
    }
}
