/* Prints a line for each target: its name, its features, and its quantities as NAME=VALUE. */
#include "isa/amdgpu/target.h"

#include <stdio.h>

static const char *const names[AMD_FEATURE_COUNT] = {
#define FEATURE(name, llvm_name) [FEATURE_##name] = #name,
#include "isa/amdgpu/features.def"
#undef FEATURE
};

int main(int count, char **words)
{
    for (int i = 1; i < count; i++) {
        amd_target target;
        if (!amd_target_parse(words[i], &target, NULL))
            return 2;
        const amd_isa *isa = &amd_isas[target.processor->isa];
        printf("%s lds=%u vmcnt=%u lgkmcnt=%u", words[i], isa->lds.bytes,
               isa->counter_maxima[AMD_LOAD_COUNTER], isa->counter_maxima[AMD_DS_COUNTER]);
        for (amd_feature feature = FEATURE_NONE + 1; feature < AMD_FEATURE_COUNT; feature++)
            if (amd_processor_has(target.processor, feature))
                printf(" %s", names[feature]);
        putchar('\n');
    }
    return 0;
}
