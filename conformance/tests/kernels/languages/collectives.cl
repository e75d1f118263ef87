// Uses the extensions and features that every target lists.
kernel void collectives(global uint *out, global atomic_uint *count) {
    uint id = get_global_id(0);
    out[id] = sub_group_scan_inclusive_add(id) + sub_group_reduce_max(id) +
              sub_group_broadcast(id, 3) + get_sub_group_size() + 1000 * get_sub_group_id() +
              work_group_scan_exclusive_add(id) + work_group_reduce_min(id) +
              work_group_broadcast(id, 70) + work_group_any(id == 150) + sub_group_all(id < 64);
    if (id % 2) {
        atomic_fetch_add_explicit(count, 1, memory_order_relaxed, memory_scope_work_group);
        return;
    }
    uint seen = 0;
    while (!atomic_compare_exchange_strong_explicit(count, &seen, seen + 1, memory_order_relaxed,
                                                    memory_order_relaxed, memory_scope_work_group)) {}
}

// SPIR-V has no such functions.
#if defined(cl_amd_media_ops2) && !defined(__SPIR__)
kernel void media(global uint *out) {
    uint id = get_global_id(0);
    out[id] = amd_bitalign(id, 0u, 28u) + amd_bfe(id, 2u, 3u) + amd_sad(id, 0u, 0u) +
              amd_median3(id, 10u, 20u);
}
#endif
