/* Follows undefined and guessed values through registers and memory. */
#pragma once

#include "emu/state.h"

static inline uint64_t run_undefined(run_taint taint)
{
    return taint.undefined[0] | taint.undefined[1];
}

static inline bool run_is_tainted(run_taint taint)
{
    return run_undefined(taint) | taint.guessed;
}

/* The bits that are undefined in any of these lanes. */
static inline uint32_t run_undefined_bits(run_taint taint, uint64_t lanes)
{
    uint32_t low = taint.undefined[0] & lanes ? 0xffffU : 0;
    uint32_t high = taint.undefined[1] & lanes ? 0xffff0000U : 0;
    return (low | high) & ~taint.defined_bits;
}

static inline run_taint run_taint_union(run_taint a, run_taint b)
{
    uint32_t defined = a.defined_bits | b.defined_bits;
    if (defined)
        defined &= ~(run_undefined_bits(a, UINT64_MAX) | run_undefined_bits(b, UINT64_MAX));
    return (run_taint){
        .undefined = {a.undefined[0] | b.undefined[0], a.undefined[1] | b.undefined[1]},
        .guessed = a.guessed | b.guessed,
        .inputs = a.inputs | b.inputs,
        .origin = run_undefined(a) ? a.origin : b.origin,
        .defined_bits = defined};
}

static inline run_taint run_taint_within(run_taint taint, uint64_t lanes)
{
    taint.undefined[0] &= lanes;
    taint.undefined[1] &= lanes;
    taint.guessed &= lanes;
    taint.inputs = taint.guessed ? taint.inputs : 0;
    return taint;
}

/* Makes the whole word undefined where any of it is. */
static inline run_taint run_taint_mixed(run_taint taint)
{
    taint.undefined[0] = taint.undefined[1] = run_undefined(taint);
    taint.defined_bits = 0;
    return taint;
}

static inline run_taint run_taint_of(const run_wave *wave, uint32_t reg)
{
    return wave->busy[reg] & RUN_TAINTED ? wave->taints[reg] : (run_taint){0};
}

/* Spreads each kind of taint that is there at all to every lane. */
run_taint run_taint_everywhere(run_taint taint);

/* Of several registers together, by lane even where they are uniform. */
run_taint run_taint_by_lane(const run_wave *wave, uint32_t reg, unsigned count);

static inline run_taint run_taint_of_operand(const run_wave *wave, run_operand operand)
{
    return run_taint_by_lane(wave, operand.reg, (operand.span != 0) + (operand.span == UINT32_MAX));
}

/* Gives the taint of the mask that selects the lanes of a step. */
run_taint run_taint_of_mask(const run_wave *wave, const run_step *step);

/* Makes these bits undefined in one more lane. */
void run_taint_add_lane(run_taint *taint, unsigned lane, uint32_t bits);

void run_taint_set(run_wave *wave, uint32_t reg, run_taint taint, uint64_t lanes);

/* Before a step runs, these give its result the taint that it will have. */
void run_taint_lane_step(run_wave *wave, const run_step *step, uint64_t lanes);
void run_taint_fill(run_wave *wave, uint32_t row, uint32_t uniform);
void run_taint_ballot(run_wave *wave, const run_step *step);
void run_taint_expand(run_wave *wave, const run_step *step);
void run_taint_shuffle(run_wave *wave, const run_step *step, bool uniform);

/* Of a uniform value as a condition: one bit that is surely set decides it. */
run_taint run_taint_of_test(const run_wave *wave, run_operand operand);

/* Reports the read that these lanes' undefined value came from. use is like "is stored". */
void run_taint_use(run_wave *wave, const run_insn *insn, run_taint taint, uint64_t lanes,
                   const char *use);

uint8_t run_origin_for(run_wave *wave, run_origin origin);

/* The front end numbers, from 0, all the registers of a program that may be read unwritten. */
uint32_t run_origin_for_register(run_wave *wave, uint32_t number, run_origin origin);

/* After the taints of up to 4 bytes have been stored, keeps the name of their register. The first
 * of them is this byte of the word. */
void run_store_origin(run_store *store, size_t place, unsigned size, const run_taint *taint,
                      unsigned first_byte);

/* A byte of taint in memory: 0, or these flags with an origin plus 1. */
enum { RUN_UNWRITTEN = 63, RUN_BYTE_ORIGIN = 63, RUN_BYTE_GUESSED = 64, RUN_BYTE_LOADED = 128 };

#define RUN_WORD_GUESSED ((RUN_BYTE_GUESSED | RUN_BYTE_LOADED) * 0x01010101U)

/* The input that stands for all data that vector loads bring. The guide numbers the others. */
#define RUN_LOADED_DATA BIT(63)

/* The four bytes for one lane of a word. */
static inline uint32_t run_taint_to_bytes(run_taint taint, unsigned lane)
{
    uint32_t loaded = taint.inputs & RUN_LOADED_DATA ? RUN_BYTE_LOADED : 0;
    uint32_t guess = taint.guessed >> lane & 1 ? RUN_BYTE_GUESSED | loaded : 0;
    uint32_t origin = MIN(taint.origin, RUN_SOME_REGISTER) + 1;
    uint32_t low = taint.undefined[0] >> lane & 1 ? origin : 0;
    uint32_t high = taint.undefined[1] >> lane & 1 ? origin : 0;
    return guess * 0x01010101 | low * 0x0101 | high * 0x01010000;
}

/*
 * Adds what size bytes (up to 4) say to one lane. Returns false if none was ever written.
 * origins is NULL if the memory has none.
 */
bool run_taint_add_bytes(run_taint *taint, unsigned lane, const uint8_t *bytes,
                         const run_byte_origin *origins, unsigned size, bool is_signed);
