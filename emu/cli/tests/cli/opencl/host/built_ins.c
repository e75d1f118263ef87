// Built-in functions that the device libraries get wrong. Expected values follow from the OpenCL C specification.
#include "host.h"

// `zero` hides the arguments from the optimiser.
#define ALL_HOLD(...) all_hold((const char *[]){__VA_ARGS__, NULL})

static void all_hold(const char **claims) {
    char source[4096] = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
                        "kernel void k(global int *x) { int zero = x[0]; float nan = as_float(zero - 1), minus = -(float)zero;\n";
    int count = 0;
    for (; claims[count]; count++) sprintf(source + strlen(source), "x[%d] = %s;\n", count, claims[count]);
    strcat(source, "}");
    for (int is_optimised = 0; is_optimised < 2; is_optimised++) {
        cl_mem out = counting(count);
        run(kernel_of(source, is_optimised ? "" : "-cl-opt-disable"), out, 1);
        for (int i = 0; i < count; i++) same(element(out, i) == 1, 1, claims[i], __LINE__);
    }
}

CASE(conversions) {
    ALL_HOLD("convert_int_sat(nan) == 0", "convert_char_sat_rtn((double)nan) == 0", "convert_long_sat((half)nan) == 0",
             "all(convert_short3_sat_rte((float3)(nan, -1e9f, 2.5f)) == (short3)(0, -32768, 2))",
             "convert_half_rtn((short)(zero - 9015)) == -9016", "convert_half_rtz(zero + 70000) == 65504",
             "all(convert_half2_rtp((long2)(zero + 40001, zero - 40001)) == (half2)(40032, -40000))");
}

CASE(signs) {
    ALL_HOLD("signbit(expm1(minus))", "signbit(log1p((double)minus))", "signbit(sinh((half)minus))",
             "all(signbit(tanh((half2)minus)))", "fabs(expm1(minus + 1) - (M_E_F - 1)) < 1e-6f",
             "abs_diff(INT_MIN + zero, INT_MAX) == UINT_MAX");
}
