/*
 * The compiler pads no hazard within a template. Whether a pair is one depends on the target and on
 * the registers, which only the compiled code shows, so this picks out the pairs that may be.
 */
#include "inline/caveats_amdgpu.h"

#define GCN ISAS(600, 950)
#define CDNA3_ON ISAS(942, 950)

enum { LONGEST_HAZARD = 20 };

/* What the first instruction writes, and the second reads. */
typedef enum { ANYTHING, VECTOR, SCALAR, EXEC, M0 } hazard_link;

typedef struct {
    uint32_t isas;
    uint64_t first, not_first, second, not_second; /* classes */
    hazard_link link;
    unsigned wait_states; /* on the target that needs the most */
} close_pair;

/* clang-format off */
static const close_pair pairs[] = {
    {.isas = GCN, .first = C_VALU, .second = C_DPP, .link = VECTOR, .wait_states = 2},
    {.isas = GCN, .first = C_VALU, .second = C_DPP, .link = EXEC, .wait_states = 5},
    {.isas = GCN, .first = C_VALU, .second = C_VMEM, .link = SCALAR, .wait_states = 5},
    {.isas = GCN, .first = C_VALU, .second = C_READLANE | C_WRITELANE | C_DIV_FMAS, .link = SCALAR, .wait_states = 4},
    {.isas = GCN, .first = C_SALU, .second = C_M0_INDEX | C_M0_MESSAGE, .link = M0, .wait_states = 1},
    {.isas = GCN, .first = C_SETREG | C_SETVSKIP, .second = C_SETREG | C_GETREG, .wait_states = 2},
    {.isas = GCN, .first = C_VALU, .not_first = C_MFMA, .second = C_MFMA, .link = VECTOR, .wait_states = 2},
    {.isas = GCN, .first = C_MFMA, .second = C_VALU | C_VMEM | C_DS, .not_second = C_MFMA, .link = VECTOR, .wait_states = LONGEST_HAZARD - 1},
    {.isas = CDNA3_ON, .first = C_VALU, .second = C_READLANE | C_PERMLANE, .link = VECTOR, .wait_states = 1},
    {.isas = CDNA3_ON, .first = C_TRANS, .second = C_VALU, .not_second = C_TRANS, .link = VECTOR, .wait_states = 1},
    {.isas = CDNA3_ON, .first = C_DOT, .second = C_VALU | C_VMEM | C_DS, .not_second = C_DOT, .link = VECTOR, .wait_states = 3},
    {.isas = ISA(1100), .first = C_TRANS, .second = C_VALU, .link = VECTOR, .wait_states = 5},
};
/* clang-format on */

static bool is_shuffle(const amd_text_insn *insn)
{
    for (size_t i = 0; i < insn->words.count; i++) {
        const char *text = insn->words.items[i].text;
        if (g_str_has_prefix(text, "row_") || g_str_has_prefix(text, "wave_") ||
            g_str_has_prefix(text, "quad_perm"))
            return true;
    }
    return strstr(insn->mnemonic, "_dpp");
}

static uint64_t classes_of(const amd_text_insn *insn)
{
    bool loads_to_lds = insn->row->classes & C_VMEM && amd_text_modifier(insn, "lds");
    return insn->row->classes | (is_shuffle(insn) ? C_DPP : 0) | (loads_to_lds ? C_M0_INDEX : 0);
}

static bool uses(const amd_text_insn *insn, const char *text, unsigned access)
{
    for (size_t i = 0; i < insn->words.count; i++) {
        const amd_word *word = &insn->words.items[i];
        if (word->spec && word->spec->access & access && g_str_equal(word->text, text))
            return true;
    }
    return false;
}

static bool are_linked(const amd_text_insn *first, const amd_text_insn *second, hazard_link link)
{
    if (link == EXEC)
        return first->implicit & AMD_WRITES_EXEC || uses(first, "exec", AMD_WRITE);
    if (link == M0)
        return first->implicit & AMD_WRITES_M0 || uses(first, "m0", AMD_WRITE);
    if (link == SCALAR && second->implicit & AMD_READS_VCC &&
        (first->implicit & AMD_WRITES_VCC || uses(first, "vcc", AMD_WRITE)))
        return true;
    for (size_t i = 0; i < first->words.count; i++) {
        const amd_word *word = &first->words.items[i];
        if (!word->spec || !(word->spec->access & AMD_WRITE))
            continue;
        bool is_vector = word->spec->type >= AMD_VGPR && word->spec->type <= AMD_MATRIX;
        if (is_vector == (link == VECTOR) && uses(second, word->text, AMD_READ))
            return true;
    }
    return link == ANYTHING;
}

/* A count that is not a plain number, and a wait for dependences, are taken to be enough. */
static unsigned wait_states_of(const amd_text_insn *insn)
{
    if (strstr(insn->mnemonic, "_depctr") || g_str_equal(insn->mnemonic, "s_wait_alu"))
        return LONGEST_HAZARD;
    if (!g_str_equal(insn->mnemonic, "s_nop") || !insn->words.count)
        return 1;
    const char *count = insn->words.items[0].text;
    return g_ascii_isdigit(*count) ? 1 + (unsigned)MIN(strtoul(count, NULL, 0), LONGEST_HAZARD)
                                   : LONGEST_HAZARD;
}

static bool may_be_hazard(const amd_text_insn *first, const amd_text_insn *second,
                          unsigned distance, uint32_t isas)
{
    uint64_t before = classes_of(first), after = classes_of(second);
    for (const close_pair *pair = pairs; pair < pairs + G_N_ELEMENTS(pairs); pair++)
        if (isas & pair->isas && distance < pair->wait_states && before & pair->first &&
            !(before & pair->not_first) && after & pair->second && !(after & pair->not_second) &&
            are_linked(first, second, pair->link))
            return true;
    return false;
}

static const char *find_close_pair(const asm_code *code, const amd_text_insn *insns, uint32_t isas,
                                   arena *memory)
{
    for (size_t i = 0; i < code->steps.count; i++) {
        unsigned distance = 0;
        for (size_t n = i + 1; insns[i].row && n < code->steps.count && distance < LONGEST_HAZARD;
             n++) {
            if (!insns[n].row)
                continue;
            if (may_be_hazard(&insns[i], &insns[n], distance, isas))
                return arena_printf(memory,
                                    "%s follows %s closely enough to be a hazard on some targets, "
                                    "and the compiler adds no s_nop within a template",
                                    insns[n].mnemonic, insns[i].mnemonic);
            distance += wait_states_of(&insns[n]);
        }
    }
    return NULL;
}

/* Waits are read in the order of the text, which is wrong where a branch can avoid one. */
static const char *find_avoided_wait(const asm_code *code, arena *memory)
{
    for (uint32_t i = 0; code->effects & EFFECT_JUMPS && i < code->steps.count; i++) {
        const asm_step *load = &code->steps.items[i];
        for (uint32_t n = i + 1; load->lands != ASM_NEVER && n < load->lands; n++) {
            const asm_step *step = &code->steps.items[n];
            if (step->effects & EFFECT_JUMPS && (step->target < i || step->target > load->lands))
                return arena_printf(memory, "%s can lead past the wait for %s", step->name,
                                    load->name);
        }
    }
    return NULL;
}

const char *asm_find_caveat(const asm_code *code, const amd_text_insn *insns, uint32_t isas,
                            arena *memory)
{
    const char *found = find_close_pair(code, insns, isas, memory);
    return found ? found : find_avoided_wait(code, memory);
}
