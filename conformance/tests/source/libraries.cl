#include "snapshot.h"

global long counter;
typedef struct { int values[40]; } Wide;
typedef struct { short low, high; } Count;

int helper(global unsigned *out, Wide wide, float3 at) {
    int aligned __attribute__((aligned(256))) = wide.values[39];
    STOP(SECOND(out), 0);
    return aligned + at.x;
}

kernel void sample(global unsigned *out, global const float *in, Count n) {
    local int tile[64];
    size_t i = get_global_id(0);
    float4 v = (float4)(i, 1, 2, in[i]);
    Wide wide = {0};
    tile[i] = wide.values[39] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    STOP(out, 64);
    out[9] = helper(out, wide, (float3)(1, 2, i));
    ((global unsigned long *)out)[7] = (unsigned long)&counter;
}
