extern "C" __global__ void moved(float *values, float factor, unsigned *time)
{
    unsigned start = clock();
    float result = factor * factor + 1;
    unsigned end = clock();
    if (values)
        values[threadIdx.x] = result;
    *time = end - start;
}
