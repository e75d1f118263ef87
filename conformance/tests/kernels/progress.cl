#define LOAD(p) __atomic_load_n(p, __ATOMIC_ACQUIRE)
#define STORE(p, v) __atomic_store_n(p, v, __ATOMIC_RELEASE)
#define PARTIAL (1u << 30)
#define COMPLETE (1u << 31)

// A single-pass prefix sum: a workgroup publishes its own total, then adds up earlier ones' until
// it meets one that is complete.
kernel void look_back(global uint *sums, global uint *status) {
    local uint scan[128], before;
    uint id = get_global_id(0), slot = get_local_id(0), group = get_group_id(0), sum = id % 13;
    for (uint reach = 1; reach < 128; reach *= 2) {
        scan[slot] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += slot >= reach ? scan[slot - reach] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (slot == 127) {
        STORE(status + group, PARTIAL | sum);
        uint earlier = 0, word = 0;
        for (uint other = group; other > 0 && !(word & COMPLETE); other--) {
            while ((word = LOAD(status + other - 1)) == 0) {}
            earlier += word & (PARTIAL - 1);
        }
        STORE(status + group, COMPLETE | (earlier + sum));
        before = earlier;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    sums[id] = before + sum;
}

static void wait_for_grid(global uint *arrivals, uint times) {
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        __atomic_fetch_add(arrivals, 1, __ATOMIC_ACQ_REL);
        while (LOAD(arrivals) < times * get_num_groups(0)) {}
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
}

// Passes values around the grid. LDS and scratch must survive while a workgroup waits.
kernel void grid_barrier(global uint *values, global uint *arrivals) {
    volatile local uint kept[128];
    volatile uint own = get_global_id(0);
    uint id = get_global_id(0), value = id;
    kept[get_local_id(0)] = 3 * id;
    for (uint round = 0; round < 3; round++) {
        STORE(values + id, value);
        wait_for_grid(arrivals, 2 * round + 1);
        value = LOAD(values + (id + 300) % get_global_size(0));
        wait_for_grid(arrivals, 2 * round + 2);
    }
    values[id] = value + kept[get_local_id(0)] + own;
}

// Each wave spins until the next one has passed it a token, so the last must get to run first.
kernel void relay(global uint *out) {
    local uint tokens[5];
    uint slot = get_local_id(0), wave = slot / 64, token;
    if (slot < 5)
        tokens[slot] = slot == 4;
    barrier(CLK_LOCAL_MEM_FENCE);
    while ((token = LOAD(tokens + wave + 1)) == 0) {}
    STORE(tokens + wave, 2 * token + wave);
    out[get_global_id(0)] = token;
}

// One wave ends before each barrier. OpenCL leaves this open, but the hardware counts only the rest.
kernel void leave_early(global uint *out) {
    local uint board[2][256];
    uint slot = get_local_id(0), wave = __builtin_amdgcn_readfirstlane(slot / 64), value = slot;
    for (uint round = 0; round < wave; round++) {
        board[round & 1][slot] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        value += board[round & 1][slot | 192];
    }
    out[get_global_id(0)] = value;
}
