#include <hip/hip_runtime.h>

__global__ void shift(int *values, int rounds) {
    __shared__ int tile[128];
    int id = threadIdx.x;
    for (int round = 0; round < rounds; round++) {
        tile[id] = values[id];
        __syncthreads();
        values[id] = tile[id ^ 64] + round;
        __syncthreads();
    }
}
