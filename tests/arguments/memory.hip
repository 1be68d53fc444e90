// Kernels for one thread, which compile as HIP and as CUDA with no headers.
struct node {
    int value;
    node *next;
};
struct descriptor {
    char tag;
    int weights[3];
    short calls;
    int *data;
};

__constant__ float scale;
__constant__ float table[4] = {1, 1, 1, 1};
__constant__ descriptor settings;
__device__ int counter = -5;
__device__ float *target, sums[2];
namespace first {
__device__ int twin = 1;
}
namespace second {
__device__ int twin = 2;
}

__global__ void total(const int *begin, const int *end, int *out)
{
    for (const int *at = begin; at != end; at++)
        *out += *at;
}

__global__ void batched(float **in, float **out, int count, int size)
{
    for (int b = 0; b < count; b++)
        for (int i = 0; i < size; i++)
            out[b][i] = 2 * in[b][i];
}

__global__ void walk(node *list, int steps, int *out)
{
    for (int i = 0; i < steps && list; i++, list = list->next)
        out[i] = list->value++;
}

__global__ void weigh(descriptor *d)
{
    for (int i = 0; i < 3; i++)
        d->data[i] *= d->weights[i] + d->tag;
    d->calls++;
}

__global__ void copy(const char *from, char *to, int size)
{
    for (int i = 0; i < size; i++)
        to[i] = from[i];
}

__global__ void variables(float *out, int n)
{
    for (int i = 0; i < 4; i++)
        out[i] = scale * table[i];
    counter += n + first::twin * second::twin;
    sums[1] = out[3];
    if (target)
        target[n] = 7;
    if (settings.data)
        settings.data[0] = settings.weights[2];
}
