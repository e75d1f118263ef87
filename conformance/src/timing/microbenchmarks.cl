#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define UNROLLED(count) _Pragma("unroll") for (int step = 0; step < count; step++)

// 256 multiply-adds in a round.
#define PEAK(name, type, multiply_add)                  \
    kernel void name(global type *out, int rounds) {    \
        type x = (type)get_local_id(0), y = out[0];     \
        _Pragma("nounroll") for (int round = 0; round < rounds; round++) \
            UNROLLED(128) {                             \
                x = multiply_add(y, x, y);              \
                y = multiply_add(x, y, x);              \
            }                                           \
        out[1 + get_local_id(0)] = y;                   \
    }
#define PLAINLY(a, b, c) a * b + c

PEAK(f32, float, PLAINLY)
PEAK(f32x2, float2, PLAINLY)
PEAK(f16x2, half2, PLAINLY)
PEAK(f64, double, PLAINLY)
PEAK(i32, uint, PLAINLY)

#if defined(__gfx90a__) || defined(__gfx942__)
// 32 products in a round.
#define PRODUCTS(name, sum, factor, product)                \
    kernel void name(global sum *out, int rounds) {         \
        sum first = out[0], second = out[1];                \
        factor a = (factor)get_local_id(0);                 \
        _Pragma("nounroll") for (int round = 0; round < rounds; round++) \
            UNROLLED(16) {                                  \
                first = product(a, a, first, 0, 0, 0);      \
                second = product(a, a, second, 0, 0, 0);    \
            }                                               \
        out[2 + get_local_id(0)] = first + second;          \
    }
PRODUCTS(mfma_f16, float4, half4, __builtin_amdgcn_mfma_f32_16x16x16f16)
PRODUCTS(mfma_f32, float4, float, __builtin_amdgcn_mfma_f32_16x16x4f32)
PRODUCTS(mfma_f64, double4, double, __builtin_amdgcn_mfma_f64_16x16x4f64)
#endif

// Each link holds the address of the next. A round has 32 loads, each of which needs the last.
#define CHASE(name, space, first)                                       \
    kernel void name(global ulong *out, ulong start, int rounds) {      \
        ulong link = first;                                             \
        _Pragma("nounroll") for (int round = 0; round < rounds; round++) \
            UNROLLED(32) link = *(space ulong *)link;                   \
        *out = link;                                                    \
    }
CHASE(chase, global, start + get_local_id(0))
CHASE(chase_scalar, constant, start)

kernel void chase_lds(global ulong *out, ulong start, int rounds) {
    local uint links[64];
    links[get_local_id(0)] = (uint)links;
    uint link = (uint)(links + get_local_id(0));
#pragma nounroll
    for (int round = 0; round < rounds; round++)
        UNROLLED(32) link = *(volatile local uint *)link;
    *out = link;
}

#define STREAM(name) \
    __attribute__((amdgpu_flat_work_group_size(1, 1024))) kernel void name(global double *a, global double *b, global double *c, global double *d)
#define AT get_group_id(0) * (uint)get_enqueued_local_size(0) + get_local_id(0)

STREAM(init) { a[AT] = 0.5; }
STREAM(read) { if (b[AT] == 7) *a = 1; }
STREAM(scale) { a[AT] = 1.5 * b[AT]; }
STREAM(add) { a[AT] = b[AT] + c[AT]; }
STREAM(triad) { a[AT] = b[AT] * c[AT] + d[AT]; }

// A round has 16 loads. The workgroups go through `mask + 1` elements, each from a place of its own.
#define SWEEP(name, type)                                                                     \
    kernel void name(global type *out, global type *data, uint mask, uint stride, int rounds) { \
        type sum = 0;                                                                         \
        uint at = get_group_id(0) * 4096 * 37;                                                \
        _Pragma("nounroll") for (int round = 0; round < rounds; round++, at += 4096) {        \
            global type *row = data + (at & mask) + get_local_id(0) * stride;                 \
            UNROLLED(16) sum += row[step * 256];                                              \
        }                                                                                     \
        if (sum == 7) *out = sum;                                                             \
    }
SWEEP(sweep_f32, float)
SWEEP(sweep_f64, double)

kernel void sweep_lds(global float *out, int rounds) {
    local float data[1024];
    float sum = 0;
    data[get_local_id(0)] = *out;
#pragma nounroll
    for (int round = 0; round < rounds; round++)
        UNROLLED(16) sum += ((volatile local float *)data)[get_local_id(0) + 32 * step];
    if (sum == 7) *out = sum;
}
