/* Matches an opcode with its form. As in ptxas, most modifiers may come in any order. */
#include "isa/nvidia/ptx/forms.h"

#include <glib.h>
#include <string.h>

/* The index of the first item not below name, in a table whose items start with their names. */
static size_t lower_bound(const char *name, const void *table, size_t count, size_t size)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = (low + count) / 2;
        const char *item = *(const char *const *)((const char *)table + middle * size);
        if (*item != *name ? (uint8_t)*item < (uint8_t)*name : strcmp(item, name) < 0)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static size_t number_of_word(const char *word)
{
    size_t at = lower_bound(word, ptx_form_words, ptx_form_word_count, sizeof *ptx_form_words);
    return at < ptx_form_word_count && strcmp(ptx_form_words[at], word) == 0 ? at : SIZE_MAX;
}

static bool takes(const ptx_slot *slot, size_t word)
{
    for (size_t i = 0; i < slot->count; i++)
        if (slot->choices[i] == word)
            return true;
    return false;
}

typedef struct {
    uint32_t inert, stray; /* sets of the opcode's modifiers */
    uint32_t missing;      /* a set of slots */
} match;

static match try_form(const ptx_form *form, const size_t *words, size_t count)
{
    match found = {0};
    uint32_t filled = 0;
    unsigned first_free[PTX_ORDERS] = {0};
    for (size_t i = 0; i < count; i++) {
        unsigned at = 0;
        while (at < form->slot_count &&
               (filled >> at & 1 || at < first_free[form->slots[at].order] ||
                !takes(&form->slots[at], words[i])))
            at++;
        if (at == form->slot_count) {
            found.stray |= (uint32_t)!form->is_open << i;
            continue;
        }
        filled |= 1U << at;
        found.inert |= (uint32_t)form->slots[at].is_inert << i;
        if (form->slots[at].order != PTX_ANYWHERE)
            first_free[form->slots[at].order] = at;
    }
    for (unsigned at = 0; at < form->slot_count; at++)
        found.missing |= (uint32_t)(!form->slots[at].is_optional && !(filled >> at & 1)) << at;
    return found;
}

static int faults_in(match found)
{
    return __builtin_popcount(found.stray) + __builtin_popcount(found.missing);
}

static const ptx_form *nearest_form(const ptx_opcode *opcode, match *best)
{
    size_t words[PTX_MOST_MODIFIERS], count = MIN(opcode->modifiers.count, PTX_MOST_MODIFIERS);
    const ptx_form *nearest = NULL;
    for (size_t i = 0; i < count; i++)
        words[i] = number_of_word(opcode->modifiers.items[i]);
    for (size_t at = lower_bound(opcode->base, ptx_forms, ptx_form_count, sizeof *ptx_forms);
         at < ptx_form_count && strcmp(ptx_forms[at].base, opcode->base) == 0; at++) {
        match found = try_form(&ptx_forms[at], words, count);
        if (!nearest || faults_in(found) < faults_in(*best)) {
            nearest = &ptx_forms[at];
            *best = found;
        }
        if (!faults_in(found))
            break;
    }
    return nearest;
}

const ptx_form *ptx_form_of(const ptx_opcode *opcode, uint32_t *inert)
{
    match found = {0};
    const ptx_form *form = nearest_form(opcode, &found);
    *inert = found.inert;
    return faults_in(found) ? NULL : form;
}

const char *ptx_describe_mismatch(const ptx_opcode *opcode, arena *memory)
{
    enum { MOST_SHOWN = 8 };
    match found = {0};
    const ptx_form *form = nearest_form(opcode, &found);
    if (!form)
        return arena_printf(memory, "PTX has no instruction %s", opcode->base);
    const char *stray = found.stray ? opcode->modifiers.items[__builtin_ctz(found.stray)] : NULL;
    if (stray && number_of_word(stray) == SIZE_MAX)
        return arena_printf(memory, "%s has no modifier .%s", opcode->base, stray);
    if (!found.missing)
        return arena_printf(memory, "%s cannot have .%s", opcode->text, stray);
    const ptx_slot *slot = &form->slots[__builtin_ctz(found.missing)];
    if (!stray && slot->order == PTX_AMONG_TYPES)
        return arena_printf(memory, "%s lacks a type, such as .%s", opcode->text,
                            ptx_form_words[slot->choices[0]]);
    g_autoptr(GString) choices = g_string_new(NULL);
    for (size_t i = 0; i < MIN(slot->count, MOST_SHOWN); i++) {
        const char *joint = i + 1 == slot->count ? " or " : ", ";
        g_string_append_printf(choices, "%s.%s", i ? joint : "", ptx_form_words[slot->choices[i]]);
    }
    g_string_append(choices, slot->count > MOST_SHOWN ? " or the like" : "");
    if (stray)
        return arena_printf(memory, "%s has .%s, where it could have %s", opcode->text, stray,
                            choices->str);
    return arena_printf(memory, "%s needs %s", opcode->text, choices->str);
}

static bool has_feature(const ptx_opcode *opcode, const char *word)
{
    return *word == 'g' && strcmp(word, "generic") == 0 ? !opcode->space_count
                                                        : ptx_has(opcode, word);
}

static bool applies_to(const ptx_feature *feature, const ptx_opcode *opcode)
{
    for (size_t i = 0; i < G_N_ELEMENTS(feature->modifiers) && feature->modifiers[i]; i++)
        if (!opcode || !has_feature(opcode, feature->modifiers[i]))
            return false;
    return true;
}

bool ptx_needs_more(const char *name, const ptx_opcode *opcode, ptx_requirement given)
{
    for (size_t at = lower_bound(name, ptx_features, ptx_feature_count, sizeof *ptx_features);
         at < ptx_feature_count && ptx_is_choice(name, ptx_features[at].name); at++) {
        ptx_requirement needed = ptx_features[at].needed;
        bool is_met = needed.version <= given.version &&
                      needed.architecture <= given.architecture &&
                      needed.is_specific <= given.is_specific;
        if (!is_met && applies_to(&ptx_features[at], opcode))
            return true;
    }
    return false;
}

ptx_requirement ptx_requirement_of(const char *name, const ptx_opcode *opcode)
{
    ptx_requirement needed = {0};
    for (size_t at = lower_bound(name, ptx_features, ptx_feature_count, sizeof *ptx_features);
         at < ptx_feature_count && ptx_is_choice(name, ptx_features[at].name); at++) {
        const ptx_feature *feature = &ptx_features[at];
        if (!applies_to(feature, opcode))
            continue;
        needed.version = MAX(needed.version, feature->needed.version);
        needed.architecture = MAX(needed.architecture, feature->needed.architecture);
        needed.is_specific |= feature->needed.is_specific;
    }
    return needed;
}
