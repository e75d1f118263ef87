// Sums an array, with lanes trading values through the LDS crossbar. No LDS memory is used.
//
// It is a butterfly: each lane adds the value of the lane whose number differs in one bit, and after
// six such steps every lane holds the wave's sum.

// ds_swizzle takes its pattern as a constant: within 32 lanes, read from (lane & 31) ^ bit.
#define SWIZZLE_XOR(x, bit) __builtin_amdgcn_ds_swizzle(x, (bit) << 10 | 31)

static int sum_wave(int x, uint lane) {
    x += SWIZZLE_XOR(x, 1);
    x += SWIZZLE_XOR(x, 2);
    x += SWIZZLE_XOR(x, 4);
    x += SWIZZLE_XOR(x, 8);
    x += SWIZZLE_XOR(x, 16);
#if !defined(__GFX6__) && !defined(__GFX7__)
    // ds_bpermute, new in gfx8, reads from any lane. It takes the lane's number times 4.
    return x + __builtin_amdgcn_ds_bpermute((lane ^ 32) * 4, x);
#else
    return __builtin_amdgcn_readlane(x, 0) + __builtin_amdgcn_readlane(x, 32);
#endif
}

// The workgroup's size must be a multiple of 64.
kernel void reduction(global const int *in, uint n, global int *total) {
    uint lane = get_local_id(0) % 64;
    int sum = 0;
    for (uint i = get_global_id(0); i < n; i += get_global_size(0))
        sum += in[i];
    sum = sum_wave(sum, lane);
    if (lane == 0)
        atomic_add(total, sum);
}
