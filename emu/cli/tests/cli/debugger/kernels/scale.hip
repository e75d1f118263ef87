#include <hip/hip_runtime.h>

namespace demo {
template <typename T> __device__ T square(T value) {
    return value * value;
}

__global__ void scale(float *values, float factor) {
    unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
    float old = values[id];
    values[id] = factor * square(old);
}
}
