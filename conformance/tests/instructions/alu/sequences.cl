#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// Each group of four holds two operands, and receives their quotient and the first one's root.
#define SEQUENCES(name, type, root)                                                         \
    kernel void name(global type *all) {                                                    \
        global type *x =                                                                    \
            all + 4 * (64 * __builtin_amdgcn_workgroup_id_x() + __builtin_amdgcn_workitem_id_x()); \
        x[2] = x[0] / x[1];                                                                 \
        x[3] = root(x[0]);                                                                  \
    }

SEQUENCES(f16, half, __builtin_sqrtf16)
SEQUENCES(f32, float, __builtin_sqrtf)
SEQUENCES(f64, double, __builtin_sqrt)
