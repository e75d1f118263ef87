// Inclusive prefix sums of a whole array in one launch, by decoupled look-back.
//
// Each workgroup scans its own tile and publishes the tile's total. It then walks back over the
// tiles before it, adding their totals, until it meets one that already knows its whole prefix.
// Where a tile has published nothing yet it waits, which is safe because the GPU starts workgroups
// in order: the one waited for is already running.
#define TILE 256

// A tile's status holds a flag and a sum in one word, so that both are seen together.
// It starts as 0, and sums must stay below 2^30.
#define TILE_TOTAL (1u << 30)
#define WHOLE_PREFIX (1u << 31)
#define SUM (TILE_TOTAL - 1)

static uint look_back(volatile global uint *status, uint tile) {
    uint prefix = 0, seen = 0;
    while (tile-- > 0 && !(seen & WHOLE_PREFIX)) {
        while ((seen = atomic_or(&status[tile], 0)) == 0)
            __builtin_amdgcn_s_sleep(1);
        prefix += seen & SUM;
    }
    return prefix;
}

kernel __attribute__((reqd_work_group_size(TILE, 1, 1)))
void lookback_scan(global const uint *in, global uint *out, volatile global uint *status) {
    local uint sums[TILE], prefix;
    uint id = get_local_id(0), tile = get_group_id(0);

    uint sum = in[get_global_id(0)];
    for (uint distance = 1; distance < TILE; distance *= 2) {
        sums[id] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id >= distance)
            sum += sums[id - distance];
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    if (id == TILE - 1) {
        atomic_xchg(&status[tile], TILE_TOTAL | sum);
        prefix = look_back(status, tile);
        atomic_xchg(&status[tile], WHOLE_PREFIX | (prefix + sum));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = prefix + sum;
}
