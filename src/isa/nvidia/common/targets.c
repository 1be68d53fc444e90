#include "isa/nvidia/common/targets.h"

#include "base/error.h"

static bool knows(const char *name, GError **error)
{
    (void)error;
    if (!g_str_has_prefix(name, "sm_") && !g_str_has_prefix(name, "compute_"))
        return false;
    const char *number = strchr(name, '_') + 1, *suffix = number + strspn(number, "0123456789");
    return suffix > number && (!*suffix || g_str_equal(suffix, "a") || g_str_equal(suffix, "f"));
}

static char suffix_of(const char *target)
{
    const char *number = target + strcspn(target, "0123456789");
    return number[strspn(number, "0123456789")];
}

/* PTX follows the rules of ptxas: "a" is for that target only, and "f" for its family. */
static bool suits(const char *own, const char *asked, code_standing standing)
{
    unsigned number = text_first_number(own), wanted = text_first_number(asked);
    bool is_newer = standing == CODE_PORTABLE_ALONE && wanted > number;
    switch (suffix_of(own)) {
    case 'a':
        return wanted == number && suffix_of(asked) == 'a';
    case 'f':
        return suffix_of(asked) && (wanted == number || (is_newer && wanted / 10 == number / 10));
    default:
        return wanted == number || is_newer;
    }
}

const target_scheme nvidia_targets = {.knows = knows, .suits = suits};

const char *nvidia_asked_target(const ifl_options *options)
{
    return options->target && knows(options->target, NULL) ? options->target : NULL;
}

bool nvidia_check_block(const uint32_t block[3], GError **error)
{
    enum { MOST_BLOCK_Z = 64 };
    return block[2] <= MOST_BLOCK_Z ||
           fail(error, "a block has at most %d threads along z, not %u", MOST_BLOCK_Z, block[2]);
}
