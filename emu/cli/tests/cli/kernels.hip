// For the tests of HIP as an input.
#include <hip/hip_runtime.h>

#include <hip/hip_fp16.h>

#include <iostream>

namespace outer {
template <typename T, unsigned N> __global__ void add(const T *from, T *to) {
    to[threadIdx.x] += from[threadIdx.x] + N;
}
namespace inner {
__global__ void mark(int *x) { *x = 1; }
__global__ void deep(int *x) { *x = 2; }
} // namespace inner
} // namespace outer

namespace {
__global__ void hidden(int *x) { *x = 3; }
} // namespace

__global__ void mark(int *x) { *x = 4; }
__global__ void twin(int *x) { *x = 5; }
__global__ void twin(const int *x, unsigned *y) { *y = *x + 6; }
__global__ void scale(float *x, float4 by) { *x *= by.w; }
extern "C" __global__ void answer(long *out) { *out = 42; }

__global__ void halves(__half2 *x) {
    x[0] = h2rcp(x[0]);
    x[1] = h2sin(x[1]);
    x[2] = __halves2half2(hrcp(__low2half(x[2])), hsin(__high2half(x[2])));
}

__global__ void floats(float *x) {
    x[0] = sqrtf(x[0]), x[1] = expf(x[1]), x[2] *= x[3];
    __threadfence();
}

__managed__ int managed = 10;
__device__ int variable = 200;
__constant__ int constants[] = {0, 3000};
__global__ void variables(int *x) { *x = managed++ + variable++ + constants[*x]; }

// Nothing calls this, so its callee need not exist.
#ifdef __OPTIMIZE__
__device__ int elsewhere();
__device__ int unused() { return elsewhere(); }
#endif

int main() {
    outer::add<float, 1><<<1, 1>>>(nullptr, nullptr);
    outer::add<int, 2><<<1, 1>>>(nullptr, nullptr);
    hidden<<<1, 1>>>(nullptr);
    std::cout << "host code\n";
}
