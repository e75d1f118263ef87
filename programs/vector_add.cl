// The first kernel that anyone writes: one work-item for each element.
kernel void vector_add(global const float *a, global const float *b, global float *sum, uint n) {
    size_t i = get_global_id(0);
    // The launch is rounded up to whole workgroups, so the last work-items may have nothing to do.
    // The compiler turns this test into a mask in EXEC.
    if (i < n)
        sum[i] = a[i] + b[i];
}
