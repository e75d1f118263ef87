// Counts bytes into `bins` bins of equal width.
//
// Atomics on global memory are slow when many work-items hit one address. So each workgroup counts
// in LDS first, and adds to the global result once for each bin. The host sizes `partial`.
kernel void histogram(global const uchar *data, uint n, global uint *counts, uint bins,
                      local uint *partial) {
    uint id = get_local_id(0), size = get_local_size(0);

    for (uint bin = id; bin < bins; bin += size)
        partial[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    // Striding by the whole launch lets any grid cover any amount of data.
    for (uint i = get_global_id(0); i < n; i += get_global_size(0))
        atomic_inc(&partial[data[i] * bins / 256]);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint bin = id; bin < bins; bin += size)
        atomic_add(&counts[bin], partial[bin]);
}
