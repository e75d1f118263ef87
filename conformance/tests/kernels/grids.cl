// Every work-item adds what it knows of its place to its own record, so one that runs twice shows.
kernel void describe(global uint *records, uint width, uint height) {
    size_t index = (get_global_id(2) * height + get_global_id(1)) * width + get_global_id(0);
    global uint *field = records + index * 35;
    *field++ += get_work_dim();
    *field++ += get_global_linear_id();
    *field++ += get_local_linear_id();
    // Dimension 3 does not exist, and has defined answers too.
    for (uint d = 0; d < 4; d++) {
        *field++ += get_global_id(d);
        *field++ += get_local_id(d);
        *field++ += get_group_id(d);
        *field++ += get_global_size(d);
        *field++ += get_local_size(d);
        *field++ += get_enqueued_local_size(d);
        *field++ += get_num_groups(d);
        *field++ += get_global_offset(d);
    }
}

// Reverses each workgroup's ids through LDS.
kernel void mirror(global uint *out) {
    local uint ids[256];
    ids[get_local_id(0)] = get_global_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = ids[get_local_size(0) - 1 - get_local_id(0)];
}
