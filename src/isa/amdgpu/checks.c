#include "isa/amdgpu/checks.h"

#include "isa/amdgpu/aperture.h"
#include "isa/amdgpu/errata.h"
#include "isa/amdgpu/ordering.h"

void amd_check_function(checker *check, const amd_routine *routine, bool may_have_lds)
{
    check_function(check);
    amd_check_errata(check, check->function->code, routine);
    amd_excuse_flat_loads(check, check->function->code, routine, may_have_lds);
    amd_check_write_backs(check);
}
