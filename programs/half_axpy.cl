// y = a x + y in half precision, two elements for each work-item.
//
// From gfx9 on, both halves of a register go through one v_pk_fma_f16. gfx8 computes them one at a
// time, and earlier targets convert to float and back.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void half_axpy(half a, global const half2 *x, global half2 *y) {
    size_t i = get_global_id(0);
    y[i] = fma((half2)a, x[i], y[i]);
}
