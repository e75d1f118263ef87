#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

// Applies operation `which` of OpenCL 1.2, in the order of OPERATIONS in atomics.rs.
#define APPLY(which, p, v) ( \
    which == 0 ? atom_add(p, v) : which == 1 ? atom_sub(p, v) : which == 2 ? atom_inc(p) : \
    which == 3 ? atom_dec(p) : which == 4 ? atom_min(p, v) : which == 5 ? atom_max(p, v) : \
    which == 6 ? atom_and(p, v) : which == 7 ? atom_or(p, v) : which == 8 ? atom_xor(p, v) : \
    which == 9 ? atom_xchg(p, v) : swap_in(p, v))

// A workgroup's 200 work-items share 4 cells of LDS, and all workgroups share 4 global ones.
#define KERNELS(T) \
    SWAP_IN(global, T) SWAP_IN(local, T) \
    kernel void global_##T(global T *seen, global T *cells, global const T *operands, uint which) { \
        size_t id = get_global_id(0); \
        seen[id] = APPLY(which, cells + id % 4, operands[id]); \
    } \
    kernel void local_##T(global T *seen, global T *cells, global const T *operands, uint which) { \
        local T shared[4]; \
        size_t id = get_global_id(0), slot = get_local_id(0); \
        if (slot < 4) shared[slot] = cells[get_group_id(0) * 4 + slot]; \
        barrier(CLK_LOCAL_MEM_FENCE); \
        seen[id] = APPLY(which, shared + id % 4, operands[id]); \
        barrier(CLK_LOCAL_MEM_FENCE); \
        if (slot < 4) cells[get_group_id(0) * 4 + slot] = shared[slot]; \
    }

// Replaces x by 3x + v with a compare-and-swap loop.
#define SWAP_IN(space, T) \
    __attribute__((overloadable)) static T swap_in(volatile space T *p, T v) { \
        T guess, found = 0; \
        do found = atom_cmpxchg(p, guess = found, (T)(3 * (ulong)found + v)); \
        while (found != guess); \
        return found; \
    }

KERNELS(int) KERNELS(uint) KERNELS(long) KERNELS(ulong)

#if __OPENCL_C_VERSION__ >= 200
// These take generic pointers. Odd work-items use LDS, which is then added to the global totals.
__attribute__((noinline)) static void tally(atomic_uint *count, atomic_long *lowest, atomic_float *sum, uint id) {
    atomic_fetch_add(count, id);
    atomic_fetch_min_explicit(lowest, -((long)id << 33), memory_order_relaxed);
    float old = atomic_load(sum);
    while (!atomic_compare_exchange_weak(sum, &old, old + 0.5f)) {}
}

struct totals { atomic_long lowest; atomic_uint count; atomic_float sum; atomic_flag flag; atomic_uint firsts; };

kernel void c11(global struct totals *all) {
    local struct totals group;
    uint id = get_global_id(0);
    if (get_local_id(0) == 0) {
        atomic_store(&group.count, 0);
        atomic_store(&group.lowest, 0);
        atomic_store(&group.sum, 0.0f);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    struct totals *mine = id & 1 ? (struct totals *)&group : (struct totals *)all;
    tally(&mine->count, &mine->lowest, &mine->sum, id);
    if (!atomic_flag_test_and_set(&all->flag))
        atomic_fetch_add(&all->firsts, 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        atomic_fetch_add(&all->count, atomic_exchange(&group.count, 0));
        atomic_fetch_min(&all->lowest, atomic_load(&group.lowest));
        atomic_fetch_add(&all->firsts, 4 * (uint)atomic_load(&group.sum));
    }
}
#endif
