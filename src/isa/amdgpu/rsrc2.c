#include "isa/amdgpu/rsrc2.h"

const amd_rsrc2_field amd_rsrc2_fields[] = {
    {"scratch_en", "an SGPR holds the wave's offset in scratch memory", 0, 1},
    {"user_sgpr", "SGPRs that the driver fills", 1, 5},
    {"trap_present", "there is a trap handler", 6, 1},
    {"tgid_x_en", "an SGPR holds the workgroup's x", 7, 1},
    {"tgid_y_en", "an SGPR holds the workgroup's y", 8, 1},
    {"tgid_z_en", "an SGPR holds the workgroup's z", 9, 1},
    {"tg_size_en", "an SGPR holds the wave's place in the workgroup", 10, 1},
    {"tidig_comp_cnt", "VGPRs after v0 that hold the thread's y and z", 11, 2},
    {"excp_en_msb", "address and memory exceptions that trap", 13, 2},
    {"lds_size", "granules of LDS", 15, 9},
    {"excp_en", "arithmetic exceptions that trap", 24, 7},
    {0},
};
