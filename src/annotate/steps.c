/* Fills each phrase in twice: with the operands as written, and with what they are known to be. */
#include "annotate/formula.h"
#include "annotate/known.h"

typedef struct {
    annotate_code *code;
    known_values known;
    const annotate_meaning *sources[SLOT_COUNT];
    GString *out, *scratch;
} narrator;

static size_t slot_named(char letter)
{
    static const char letters[] = SLOT_LETTERS;
    return (size_t)(strchr(letters, letter) - letters);
}

static formula formula_of(narrator *self, const char *text)
{
    return (formula){.sources = self->sources, .memory = self->code->memory, .at = text};
}

/* Compilers leave the high word of the addend unset when only the low word is wanted. */
static const annotate_meaning *evaluate_low(narrator *self, const annotate_step *step)
{
    const annotate_meaning *wide = self->sources[3];
    annotate_slot addend = {.reg = step->slots[3].reg, .count = step->slots[3].count != 0};
    self->sources[3] = known_of(&self->known, &addend);
    const annotate_meaning *low = formula_value(formula_of(self, "$1 * $2 + $3"));
    self->sources[3] = wide;
    return low;
}

/* What stands between braces is left out if one of its slots is empty. */
static void append_phrase(GString *out, const annotate_step *step)
{
    size_t opened = 0;
    bool is_complete = true;
    for (const char *at = step->phrase->text; *at; at++) {
        if (*at == '{') {
            opened = out->len;
            is_complete = true;
        } else if (*at == '}') {
            g_string_truncate(out, is_complete ? out->len : opened);
        } else if (*at == '$') {
            const char *text = step->slots[slot_named(*++at)].text;
            is_complete &= text != NULL;
            g_string_append(out, text ? text : "?");
        } else {
            g_string_append_c(out, *at);
        }
    }
}

static void append_sources(narrator *self, const annotate_step *step)
{
    const char *gap = "; ";
    for (size_t i = 0; i < SLOT_COUNT; i++) {
        const annotate_meaning *source = self->sources[i];
        bool is_new = source && !g_str_equal(source->text, step->slots[i].text);
        for (size_t earlier = 0; is_new && earlier < i; earlier++)
            is_new = !self->sources[earlier] ||
                     !g_str_equal(step->slots[earlier].text, step->slots[i].text);
        if (!is_new)
            continue;
        g_string_append_printf(self->out, "%s%s is %s", gap, step->slots[i].text, source->text);
        gap = ", ";
    }
}

static void learn_fetched(narrator *self, uint32_t index, const annotate_area *area)
{
    const annotate_step *step = &self->code->steps.items[index];
    arena *memory = self->code->memory;
    for (uint32_t done = 0, size; done < step->size; done += size) {
        uint32_t offset = step->offset + done;
        size = 4 * MEANING_DESCRIPTOR_WORDS;
        const annotate_meaning *descriptor =
            done + size <= step->size ? area_field(area, offset, size) : NULL;
        if (!descriptor)
            size = done + 8 <= step->size && area_field(area, offset, 8) ? 8 : MIN(step->size, 4);
        g_string_append_printf(self->out, "%s%s", done ? ", " : ": ",
                               area_read(area, offset, size, memory)->text);
        for (uint32_t word = 0; word < size; word += 4)
            known_learn(&self->known, index, step->slots[0].reg + (done + word) / 4,
                        descriptor ? descriptor
                                   : area_read(area, offset + word, MIN(size, 4), memory));
    }
}

static void learn_result(narrator *self, uint32_t index, const annotate_meaning *result)
{
    const annotate_step *step = &self->code->steps.items[index];
    const annotate_slot *slot = &step->slots[0];
    const char *said = self->out->str + strlen(slot->text) + strlen(" = ");
    size_t length = strcspn(said, ";");
    if (length != strlen(result->text) || strncmp(said, result->text, length) != 0)
        g_string_append_printf(self->out, "; now %s is %s", slot->text, result->text);
    for (uint32_t i = 0; i < slot->count && slot->count <= 2; i++)
        known_learn(&self->known, index, slot->reg + i,
                    slot->count == 1 ? result : meaning_half(self->code->memory, result, i));
}

static void learn_low(narrator *self, uint32_t index, const annotate_meaning *low)
{
    g_string_append_printf(self->out, "; now its low word is %s", low->text);
    known_learn(&self->known, index, self->code->steps.items[index].slots[0].reg, low);
}

static void narrate(narrator *self, uint32_t index)
{
    annotate_step *step = &self->code->steps.items[index];
    for (size_t i = 0; i < SLOT_COUNT; i++)
        self->sources[i] = step->slots[i].is_read ? known_of(&self->known, &step->slots[i]) : NULL;

    bool is_certain = !step->is_inexact && !step->guard && step->slots[0].count;
    phrase_kind kind = is_certain ? step->phrase->kind : PHRASE_PLAIN;
    bool has_formula = kind >= PHRASE_EXACT && kind <= PHRASE_CARRIES;
    formula own = formula_of(self, has_formula ? step->phrase->text + strlen("$0 = ") : NULL);
    const annotate_meaning *result = NULL;
    if (kind == PHRASE_CARRIES)
        result = formula_high_sum(own, known_carry(&self->known, step->carry_in));
    else if (has_formula)
        result = formula_value(own);
    const annotate_meaning *carry =
        kind == PHRASE_SUMS && step->carry_out.count ? formula_carry(own) : NULL;
    const annotate_meaning *low =
        kind == PHRASE_WIDENS && !result ? evaluate_low(self, step) : NULL;

    known_leave(&self->known, index);
    for (uint32_t i = 0; i < step->carry_out.count; i++)
        known_learn(&self->known, index, step->carry_out.reg + i, carry);

    g_string_truncate(self->out, 0);
    if (step->guard)
        g_string_append_printf(self->out, "if %s: ", step->guard);
    append_phrase(self->out, step);
    g_string_append(self->out, step->remark ? step->remark : "");

    if (result)
        learn_result(self, index, result);
    else if (low)
        learn_low(self, index, low);
    else if ((kind == PHRASE_FETCHES || kind == PHRASE_FETCHES_SHORT) && step->size &&
             self->sources[1] && self->sources[1]->points_to)
        learn_fetched(self, index, self->sources[1]->points_to);
    else
        append_sources(self, step);

    text_append_visible(g_string_truncate(self->scratch, 0),
                        g_strdelimit(self->out->str, "\t\r\n", ' '));
    step->words = arena_string(self->code->memory, self->scratch->str);
}

void annotate_steps(annotate_code *code)
{
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GString) scratch = g_string_new(NULL);
    narrator self = {.code = code, .out = out, .scratch = scratch};
    known_start(&self.known, code);
    for (uint32_t i = 0; i < code->steps.count; i++) {
        known_arrive(&self.known, i);
        if (code->steps.items[i].phrase)
            narrate(&self, i);
        else
            known_leave(&self.known, i);
    }
}
