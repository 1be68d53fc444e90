#include "isa/nvidia/common/formats.h"

#include "isa/nvidia/common/cubin.h"
#include "isa/nvidia/common/fatbin.h"

static size_t embedded_fatbin_size(const uint8_t *bytes, size_t size, GError **error)
{
    /* Other data may start with the same four bytes, so one that does not fit is no damage. */
    (void)error;
    return fatbin_size_at(bytes, size);
}

const part_format fatbin_format = {
    .is_at = fatbin_is_at,
    .first_byte = FATBIN_MAGIC & UINT8_MAX,
    .embedded_size = embedded_fatbin_size,
    .split = fatbin_find_all,
    .sections = (const char *const[]){".nv_fatbin", "__nv_relfatbin", NULL},
};

const part_format cubin_format = {.is_at = is_cubin};

const part_format tesla_cubin_format = {0};

static bool is_ptx(const uint8_t *bytes, size_t size)
{
    enum { HEADING_BYTES = 4096 };
    static const char sign[] = "\n.target sm_";
    return memmem(bytes, MIN(size, HEADING_BYTES), sign, strlen(sign));
}

const part_format embedded_ptx_format = {
    .is_at = is_ptx,
    .is_text = true,
    .bitcode_signs = (const char *const[]){"nvptx64-", "nvptx-", NULL},
};

static bool is_lto_ir(const uint8_t *bytes, size_t size)
{
    static const char magic[] = "\xed\x43\x4e\x7f";
    return size >= strlen(magic) && memcmp(bytes, magic, strlen(magic)) == 0;
}

const part_format lto_ir_format = {.is_at = is_lto_ir, .is_unfinished = true};
