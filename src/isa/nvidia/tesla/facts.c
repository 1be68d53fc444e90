/* The names and properties of operations, types and conditions. */
#include "isa/nvidia/tesla/insn.h"

const tesla_operation tesla_operations[TESLA_OPS] = {
#define OP(id, ...) {__VA_ARGS__},
#include "isa/nvidia/tesla/operations.def"
};

const tesla_type_facts tesla_types[TESLA_TYPES] = {
    [TESLA_U8] = {.name = "u8", .bytes = 1},
    [TESLA_S8] = {.name = "s8", .bytes = 1, .is_signed = true},
    [TESLA_U16] = {.name = "u16", .bytes = 2},
    [TESLA_S16] = {.name = "s16", .bytes = 2, .is_signed = true},
    [TESLA_U32] = {.name = "u32", .bytes = 4},
    [TESLA_S32] = {.name = "s32", .bytes = 4, .is_signed = true},
    [TESLA_U64] = {.name = "u64", .bytes = 8},
    [TESLA_S64] = {.name = "s64", .bytes = 8, .is_signed = true},
    [TESLA_B128] = {.name = "b128", .bytes = 16},
    [TESLA_F16] = {.name = "f16", .bytes = 2, .is_float = true},
    [TESLA_F32] = {.name = "f32", .bytes = 4, .is_float = true},
    [TESLA_F64] = {.name = "f64", .bytes = 8, .is_float = true},
};

/* Truth tables of the four flags. */
enum { Z = 0xaaaa, S = 0xcccc, C = 0xf0f0, O = 0xff00, ALL = 0xffff };
enum { LESS = (S & ~Z) ^ O, EQUAL = Z & ~S, AT_MOST = S ^ (Z | O) };

const tesla_condition tesla_conditions[TESLA_CONDITIONS] = {
    {"fl", "in no relation to", 0},
    {"lt", "less than", LESS},
    {"eq", "equal to", EQUAL},
    {"le", "at most", AT_MOST},
    {"gt", "greater than", ALL & ~Z & ~(S ^ O)},
    {"ne", "different from", ALL ^ Z},
    {"ge", "at least", ALL ^ S ^ O},
    {"leg", "ordered with", ALL ^ (Z & S)},
    {"nan", "unordered with", (Z & S)},
    {"ltu", "not at least", S ^ O},
    {"equ", "not different from", Z},
    {"leu", "not greater than", Z | (S ^ O)},
    {"gtu", "not at most", ALL ^ AT_MOST},
    {"neu", "not equal to", ALL ^ EQUAL},
    {"geu", "not less than", ALL ^ LESS},
    {"tr", "in any relation to", ALL},
    {"of", "an overflow", O},
    {"cf", "a carry", C},
    {"ab", "a carry and no zero", C & ~Z},
    {"sf", "a sign bit", S},
    [28] = {"nsf", "no sign bit", ALL ^ S},
    {"ble", "no carry, or a zero", ALL ^ (C & ~Z)},
    {"ncf", "no carry", ALL ^ C},
    {"nof", "no overflow", ALL ^ O},
};

const char *const tesla_roundings[4] = {"rn", "rm", "rp", "rz"};
const char *const tesla_atomics[16] = {"iadd", "exch", "cas",        NULL, "inc", "dec",
                                       "imax", "imin", [10] = "and", "or", "xor"};
const char *const tesla_votes[2] = {"any", "all"};
const char *const tesla_specials[8] = {"%physid", "%clock", [4] = "%pm0", "%pm1", "%pm2", "%pm3"};

const tesla_header_field tesla_header[TESLA_HEADER_BYTES / 2] = {{"gridFlags", "%gridflags"},
                                                                 {"blockDim.x", "%ntid.y"},
                                                                 {"blockDim.y", "%nctaid.x"},
                                                                 {"blockDim.z", "%ctaid.x"},
                                                                 {"gridDim.x"},
                                                                 {"gridDim.y"},
                                                                 {"blockIdx.x"},
                                                                 {"blockIdx.y"}};
