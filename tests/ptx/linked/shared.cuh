// Each unit that uses these has a weak copy, and the link keeps one.
template <class T> __device__ __noinline__ T next_ticket()
{
    static T issued = 100;
    return issued++;
}

struct Shape {
    __device__ virtual int corners() const = 0;
};

extern __device__ int total;
extern __constant__ int weights[];
__device__ int from_second(int x);
__device__ int ticket_of_second();
__device__ const Shape *square();
__device__ int neighbour(int value);
__device__ void store_far(int *out);
