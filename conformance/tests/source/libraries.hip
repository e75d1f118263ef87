#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>
#include "snapshot.h"

__device__ long counter;
struct Wide { int values[40]; };
struct Count { short low, high; };

__device__ int helper(unsigned *out, Wide wide, float3 at) {
    __shared__ int elsewhere[3];
    alignas(256) int aligned = elsewhere[0] = wide.values[39];
    STOP(SECOND(out), 0);
    return aligned + at.x;
}

__global__ void sample(unsigned *out, const float *in, Count n) {
    int i = threadIdx.x;
    float4 v = make_float4(i, 1, 2, in[i]);
    __half h = __float2half(in[i]);
    Wide wide = {};
    wide.values[39] = i;
    STOP(out, 0);
    out[9] = helper(out, wide, make_float3(1, 2, i));
    ((unsigned long *)out)[7] = (unsigned long)&counter;
}
