#include "isa/nvidia/tesla/text.h"

#include <inttypes.h>

static const char *spell_indexed(const char *space, tesla_operand operand, arena *memory)
{
    if (!operand.index)
        return arena_printf(memory, "%s[0x%04x]", space, operand.value);
    return arena_printf(memory, "%s[$ofs%u+%s0x%04x]", space, operand.index,
                        operand.post_increments ? "=" : "", operand.value);
}

static const char *spell_bare(tesla_operand operand, arena *memory)
{

    switch (operand.kind) {
    case TESLA_REGISTER:
        return arena_printf(memory, "$r%u", operand.value);
    case TESLA_HALF:
        return arena_printf(memory, "$r%u.%s", operand.value / 2, operand.value % 2 ? "hi" : "lo");
    case TESLA_DISCARD:
        return "$o127";
    case TESLA_IMMEDIATE:
        return arena_printf(memory, "0x%08x", operand.value);
    case TESLA_ADDRESS:
        return arena_printf(memory, "$ofs%u", operand.value);
    case TESLA_FLAGS:
        return arena_printf(memory, "$p%u", operand.value);
    case TESLA_SPECIAL:
        return tesla_specials[operand.value];
    case TESLA_GLOBAL:
        return operand.bank == TESLA_GLOBAL_SEGMENT
                   ? arena_printf(memory, "g[$r%u]", operand.value)
                   : arena_printf(memory, "g%u[$r%u]", operand.bank, operand.value);
    case TESLA_CONSTANT:
        return spell_indexed(arena_printf(memory, "c%u", operand.bank), operand, memory);
    case TESLA_SHARED:
        return spell_indexed("s", operand, memory);
    default:
        return spell_indexed("l", operand, memory);
    }
}

const char *tesla_spell_operand(tesla_operand operand, arena *memory)
{
    const char *sign = operand.inverted ? "~" : "";
    if (operand.negated)
        sign = "-";
    const char *bar = operand.absolute ? "|" : "";
    return arena_printf(memory, "%s%s%s%s", sign, bar, spell_bare(operand, memory), bar);
}

static void suffix(GString *out, bool is_wanted, const char *word)
{
    if (is_wanted)
        g_string_append_printf(out, ".%s", word);
}

/* One type stands for all, if they are the same. */
static void append_types(GString *out, const tesla_insn *insn)
{
    bool differ = false;
    for (size_t i = 0; i < 3; i++)
        differ |= insn->sources[i].kind && insn->sources[i].type != insn->result.type;
    suffix(out, insn->result.kind, tesla_types[insn->result.type].name);
    for (size_t i = 0; insn->result.kind && differ && i < 3; i++)
        suffix(out, insn->sources[i].kind, tesla_types[insn->sources[i].type].name);
}

static void append_mnemonic(GString *out, const tesla_insn *insn)
{
    bool is_mul24 = tesla_multiplies(insn) && !tesla_types[insn->result.type].is_float;
    g_string_append(out, tesla_operations[insn->op].name);
    g_string_append(out, is_mul24 ? "24" : "");
    suffix(out, insn->size == 4, "half");
    suffix(out, insn->exits, "end");
    suffix(out, insn->joins, "join");
    suffix(out, is_mul24, insn->is_high ? "hi" : "lo");
    suffix(out, insn->op == TESLA_SET, tesla_conditions[insn->variant].name);
    suffix(out, insn->op == TESLA_ATOMIC, tesla_atomics[insn->variant]);
    suffix(out, insn->op == TESLA_VOTE, tesla_votes[insn->variant & 1]);
    suffix(out, insn->locks, "lock");
    suffix(out, insn->unlocks, "unlock");
    suffix(out, insn->op == TESLA_RANGE_REDUCE, insn->variant ? "ex2" : "sin");
    suffix(out, insn->rounding || insn->rounds_to_integer, tesla_roundings[insn->rounding]);
    g_string_append(out, insn->rounds_to_integer ? "i" : "");
    suffix(out, insn->saturates, "sat");
    if (insn->carries)
        g_string_append_printf(out, ".carry%u", insn->guard);
}

static void append_texture(GString *out, const tesla_insn *insn)
{
    uint32_t first = insn->result.value, next = first;
    g_string_append_printf(out, ".%ud.b32.%s {", insn->sources[2].value,
                           tesla_types[insn->result.type].name);
    for (unsigned i = 0; i < 4; i++) {
        g_string_append(out, i ? "," : "");
        if (insn->variant >> i & 1)
            g_string_append_printf(out, "$r%u", next++);
        else
            g_string_append_c(out, '_');
    }
    g_string_append_printf(out, "}, $tex%u, {", insn->sources[0].value);
    for (unsigned i = 0; i < insn->sources[2].value; i++)
        g_string_append_printf(out, "%s$r%u", i ? "," : "", first + i);
    g_string_append_c(out, '}');
}

static void append_operands(GString *out, const tesla_insn *insn, arena *memory)
{
    append_types(out, insn);
    if (tesla_has_target(insn))
        g_string_append_printf(out, " 0x%06x", insn->target);
    if (insn->result.kind)
        g_string_append_printf(out, " %s%s",
                               insn->sets_flags ? arena_printf(memory, "$p%u|", insn->flags) : "",
                               tesla_spell_operand(insn->result, memory));
    for (size_t i = 0; i < 3 && insn->sources[i].kind; i++)
        g_string_append_printf(out, "%s %s", insn->result.kind ? "," : "",
                               tesla_spell_operand(insn->sources[i], memory));
}

const char *tesla_spell(const tesla_insn *insn, arena *memory)
{
    g_autoptr(GString) out = g_string_new(NULL);
    if (insn->text) {
        text_append_visible(out, insn->text);
        return arena_string(memory, out->str);
    }
    if (insn->condition != TESLA_ALWAYS)
        g_string_append_printf(out, "@$p%u.%s ", insn->guard,
                               tesla_conditions[insn->condition].name);
    append_mnemonic(out, insn);
    if (insn->op == TESLA_TEXTURE)
        append_texture(out, insn);
    else
        append_operands(out, insn, memory);
    if (insn->unknown)
        g_string_append_printf(out, " // unknown bits 0x%016" PRIx64, insn->unknown);
    return arena_string(memory, out->str);
}

static void print_constants(GString *out, const tesla_kernel *kernel)
{
    for (size_t i = 0; i < kernel->module->segments.count; i++) {
        const cubin_segment *segment = &kernel->module->segments.items[i];
        if (!segment->bytes || !cubin_segment_serves(segment, &kernel->facts))
            continue;
        g_string_append_printf(out, "// segment: const (%u:%04x)", segment->bank, segment->offset);
        for (uint32_t at = 0; at < segment->size; at += 4) {
            uint8_t word[4] = {0};
            memcpy(word, segment->bytes + at, MIN(4, segment->size - at));
            if (at % 16 == 0)
                g_string_append_printf(out, "\n%04x:", at);
            g_string_append_printf(out, " %08x", read_u32(word));
        }
        g_string_append_c(out, '\n');
    }
}

void tesla_print(GString *out, const tesla_kernel *kernel, bool annotates)
{
    arena memory = {0};
    const char **notes = annotates ? tesla_annotate(kernel, &memory) : NULL;
    g_string_append(out, "// Disassembling ");
    text_append_visible(out, kernel->facts.name);
    g_string_append_printf(out, "\n// code for sm_%u\n", kernel->module->target);
    if (annotates)
        g_string_append(
            out,
            "// At the start, $r0.lo is threadIdx.x, and $r0.hi holds threadIdx.y and "
            "threadIdx.z.\n"
            "// s[] is shared memory: the launch's sizes and ids, then from 0x10 the arguments.\n");

    for (size_t i = 0; i < kernel->insns.count; i++) {
        const tesla_insn *insn = &kernel->insns.items[i];
        g_string_append_printf(out, "%06x: ", insn->address);
        if (insn->has_bits)
            g_string_append_printf(
                out, "%08x %8s ", (uint32_t)insn->bits,
                insn->size == 8 ? arena_printf(&memory, "%08x", (uint32_t)(insn->bits >> 32)) : "");
        g_string_append_printf(out, "%s\n", tesla_spell(insn, &memory));

        g_auto(GStrv) lines = g_strsplit(notes ? notes[i] : "", "\n", -1);
        for (char **line = lines; *line && **line; line++)
            g_string_append_printf(out, "        // %s\n", *line);
    }

    print_constants(out, kernel);
    arena_free(&memory);
}
