// Kernels that make clang insert wait states. SINCE_gfx900 is defined from that processor on.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define B(name) __builtin_amdgcn_##name
#define VECTOR(type, count) __typeof__(type __attribute__((ext_vector_type(count))))
#define LANE B(workitem_id_x)()

kernel void divide(global float *x, global double *y, global long *z) {
    x[LANE] /= x[LANE + 64];
    y[LANE] /= y[LANE + 64];
    z[LANE] /= z[LANE + 64];
}

kernel void lanes(global int *x, int n) {
    int a = x[LANE];
    for (int i = 0; i < n; i++) {
        a += B(readlane)(a, B(readfirstlane)(a * i));
        if (a & 1) a += x[B(readfirstlane)(a) + LANE];
    }
    x[LANE] = a;
}

kernel void hardware_registers(global int *x) {
    B(s_setreg)(1 | 3 << 11, 0);
    B(s_setreg)(1 | 4 << 6 | 3 << 11, 0);
    x[LANE] = B(s_getreg)(1 | 31 << 11);
    B(s_sendmsg)(1, 0);
}

kernel void wide_stores(global VECTOR(int, 4) *x, int n) {
    VECTOR(int, 4) a = x[LANE];
    for (int i = 0; i < n; i++) {
        x[LANE + 64 * i] = a;
        a = a * 3 + i;
    }
}

kernel void transcendental(global float *x) {
    x[LANE] = B(sinf)(B(rsqf)(x[LANE]) + 1) * B(rcpf)(x[LANE + 64]);
}

kernel void indexed(global VECTOR(int, 16) *x, int i) {
    x[1][0] = x[0][i];
    x[LANE][x[LANE].y] = 5;
}

kernel void narrow(global VECTOR(char, 4) *x, global VECTOR(half, 2) *y, float a) {
    VECTOR(char, 4) b = x[LANE];
    x[LANE] = b * b.yzwx + b.wxyz;
    VECTOR(half, 2) c = y[LANE] * y[LANE + 64];
    c.y = (half)__builtin_fmaf(c.x, a, a);
    y[LANE] = c / (c + c.yx);
}

#ifdef SINCE_gfx803
kernel void dpp(global int *x) {
    int a = x[LANE];
    a += B(update_dpp)(0, a, 0x111, 15, 15, 1);
    a *= B(update_dpp)(1, a, 0x112, 15, 15, 0);
    a += B(update_dpp)(0, a, 0x142, 10, 15, 0);
    x[LANE] = B(readlane)(a, 63);
}
#endif

#ifdef SINCE_gfx906
kernel void dots(global int *x) {
    int a = x[LANE], b = B(sdot4)(a, a, a, 0);
    x[LANE] = B(udot4)(a, a, B(sdot4)(b, a, b, 0), 1);
}
#endif

// A chain, a result that is changed and added to, a loop, and a store.
#define PRODUCT(name, Sum, First, Second, ...)                                                 \
    kernel void name(global Sum *sums, global First *first, global Second *second, int n) {    \
        First a = first[LANE];                                                                 \
        Second b = second[LANE];                                                               \
        Sum sum = B(name)(a, b, B(name)(a, b, sums[LANE], __VA_ARGS__), __VA_ARGS__) * 3;      \
        _Pragma("nounroll") for (int i = 0; i < n; i++) sum = B(name)(a, b, sum, __VA_ARGS__); \
        sums[LANE] = B(name)(a, b, sum, __VA_ARGS__);                                          \
    }
#define DENSE(name, Sum, Factor) PRODUCT(mfma_##name, Sum, Factor, Factor, 0, 0, 0)
#define SPARSE(name, Sum, First, Second) PRODUCT(smfmac_##name, Sum, First, Second, n, 0, 0)
#define F(count) VECTOR(float, count)
#define H(count) VECTOR(half, count)
#define I(count) VECTOR(int, count)
#define S(count) VECTOR(short, count)
#define BF(count) VECTOR(__bf16, count)

#ifdef SINCE_gfx908
DENSE(f32_32x32x1f32, F(32), float)
DENSE(f32_16x16x1f32, F(16), float)
DENSE(f32_4x4x1f32, F(4), float)
DENSE(f32_32x32x2f32, F(16), float)
DENSE(f32_16x16x4f32, F(4), float)
DENSE(f32_32x32x4f16, F(32), H(4))
DENSE(f32_16x16x4f16, F(16), H(4))
DENSE(f32_4x4x4f16, F(4), H(4))
DENSE(f32_32x32x8f16, F(16), H(4))
DENSE(f32_16x16x16f16, F(4), H(4))
DENSE(i32_32x32x4i8, I(32), int)
DENSE(i32_16x16x4i8, I(16), int)
DENSE(i32_4x4x4i8, I(4), int)
#ifndef SINCE_gfx942
DENSE(i32_32x32x8i8, I(16), int)
DENSE(i32_16x16x16i8, I(4), int)
DENSE(f32_32x32x2bf16, F(32), S(2))
DENSE(f32_16x16x2bf16, F(16), S(2))
DENSE(f32_4x4x2bf16, F(4), S(2))
DENSE(f32_32x32x4bf16, F(16), S(2))
DENSE(f32_16x16x8bf16, F(4), S(2))
#endif
#endif

#ifdef SINCE_gfx90a
DENSE(f32_32x32x4bf16_1k, F(32), S(4))
DENSE(f32_16x16x4bf16_1k, F(16), S(4))
DENSE(f32_4x4x4bf16_1k, F(4), S(4))
DENSE(f32_32x32x8bf16_1k, F(16), S(4))
DENSE(f32_16x16x16bf16_1k, F(4), S(4))
DENSE(f64_16x16x4f64, VECTOR(double, 4), double)
DENSE(f64_4x4x4f64, double, double)
#endif

#ifdef SINCE_gfx942
DENSE(i32_16x16x32_i8, I(4), long)
DENSE(i32_32x32x16_i8, I(16), long)
DENSE(f32_16x16x32_fp8_bf8, F(4), long)
DENSE(f32_32x32x16_fp8_bf8, F(16), long)
SPARSE(f32_16x16x32_f16, F(4), H(4), H(8))
SPARSE(f32_32x32x16_f16, F(16), H(4), H(8))
SPARSE(f32_16x16x32_bf16, F(4), S(4), S(8))
SPARSE(f32_32x32x16_bf16, F(16), S(4), S(8))
SPARSE(i32_16x16x64_i8, I(4), I(2), I(4))
SPARSE(i32_32x32x32_i8, I(16), I(2), I(4))
SPARSE(f32_16x16x64_bf8_fp8, F(4), I(2), I(4))
SPARSE(f32_32x32x32_bf8_fp8, F(16), I(2), I(4))
#ifndef SINCE_gfx950
DENSE(f32_16x16x8_xf32, F(4), F(2))
DENSE(f32_32x32x4_xf32, F(16), F(2))
#endif
#endif

#ifdef SINCE_gfx950
DENSE(f32_16x16x32_f16, F(4), H(8))
DENSE(f32_32x32x16_f16, F(16), H(8))
DENSE(f32_16x16x32_bf16, F(4), BF(8))
DENSE(f32_32x32x16_bf16, F(16), BF(8))
DENSE(i32_16x16x64_i8, I(4), I(4))
DENSE(i32_32x32x32_i8, I(16), I(4))
SPARSE(f32_16x16x64_f16, F(4), H(8), H(16))
SPARSE(f32_32x32x32_f16, F(16), H(8), H(16))
SPARSE(f32_16x16x64_bf16, F(4), BF(8), BF(16))
SPARSE(f32_32x32x32_bf16, F(16), BF(8), BF(16))
SPARSE(i32_16x16x128_i8, I(4), I(4), I(8))
SPARSE(i32_32x32x64_i8, I(16), I(4), I(8))
SPARSE(f32_16x16x128_fp8_fp8, F(4), I(4), I(8))
SPARSE(f32_32x32x64_fp8_fp8, F(16), I(4), I(8))
PRODUCT(mfma_scale_f32_16x16x128_f8f6f4, F(4), I(8), I(8), 2, 4, 0, n, 0, n)
PRODUCT(mfma_scale_f32_32x32x64_f8f6f4, F(16), I(8), I(8), 1, 4, 0, n, 0, n)
#endif
