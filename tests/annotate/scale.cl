kernel void scale(global float *data, float factor, unsigned n)
{
    unsigned i = __builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_workgroup_size_x() +
                 __builtin_amdgcn_workitem_id_x();
    if (i < n)
        data[i] *= factor;
}
