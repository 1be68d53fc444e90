/* Arrays and vectors in registers, indexed at run time while other loads are in flight. */
typedef float float32 __attribute__((ext_vector_type(32)));
#define LANE __builtin_amdgcn_workitem_id_x()

kernel void read_uniform(global float16 *in, global float4 *other, global float *out, int i)
{
    float16 v = in[LANE];
    float4 later = other[LANE];
    float x = v[i] + v[i >> 4];
    out[LANE] = x;
    out[LANE + 64] = later.x * later.y + later.z * later.w;
}

kernel void read_unmasked(global float32 *in, global float4 *other, global float *out, int i)
{
    float32 v = in[LANE];
    float4 later = other[LANE];
    out[LANE] = v[i] + v[(i & 7) + 9];
    out[LANE + 64] = later.x * later.y + later.z * later.w;
}

kernel void two_arrays(global float16 *a, global float16 *b, global float *out, int i, uchar k)
{
    float16 first = a[LANE], second = b[LANE];
    out[LANE] = first[k];
    out[LANE + 64] = second[(i & 7) + 4];
}

kernel void write_divergent(global float16 *data, global int *index, global float *other)
{
    float16 v = data[LANE];
    int i = index[LANE];
    float later = other[LANE];
    v[i] = 1;
    data[LANE] = v;
    other[LANE] = later + 1;
}

kernel void guarded(global float *in, global float *out, local float *tile, uint i, int n)
{
    float a[12], sum = 0;
    for (int k = 0; k < 12; k++)
        a[k] = in[LANE * 12 + k];
    for (int turn = 0; turn < n; turn++) {
        float next = in[turn * 64 + LANE], shared = tile[LANE + turn];
        uint k = (i + turn) & 15;
        sum += k < 12 ? a[k] : 0;
        a[turn % 12] = sum;
        if (i & 32)
            sum += next * shared;
    }
    out[LANE] = sum;
}

kernel void scalars(constant int16 *table, constant int *more, global double8 *wide, int i)
{
    int16 v = *table;
    double8 d = wide[LANE];
    d[v[i] & 7] = more[i] + d[i];
    wide[LANE] = d;
}
