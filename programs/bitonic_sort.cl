// Bitonic sort of a power of two of keys, one work-item for each pair.
//
// To merge runs of length `run`, keys are compared at distances run / 2, run / 4, ... 1. The short
// distances stay within a block, which a workgroup handles in LDS. Each longer one takes a launch of
// its own, since the end of a launch is the only barrier between workgroups.
#define BLOCK 256
#define PAIRS (BLOCK / 2)

// The lower index of pair number `pair`: a 0 is inserted at the bit `distance`.
static uint lower_index(uint pair, uint distance) {
    return 2 * pair - (pair & (distance - 1));
}

// Runs rise and fall in turn, so that two of them make the next bitonic sequence.
static uint2 ordered(uint a, uint b, uint index, uint run) {
    uint2 rising = (uint2)(min(a, b), max(a, b));
    return index & run ? rising.yx : rising;
}

// Does the short distances for every run length from `first_run` to `last_run`.
kernel __attribute__((reqd_work_group_size(PAIRS, 1, 1)))
void merge_near(global uint *keys, uint first_run, uint last_run) {
    local uint block[BLOCK];
    uint id = get_local_id(0), base = get_group_id(0) * BLOCK;
    block[id] = keys[base + id];
    block[id + PAIRS] = keys[base + id + PAIRS];

    for (uint run = first_run; run <= last_run; run *= 2) {
        for (uint distance = min(run, (uint)BLOCK) / 2; distance > 0; distance /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            uint i = lower_index(id, distance);
            uint2 pair = ordered(block[i], block[i + distance], base + i, run);
            block[i] = pair.x;
            block[i + distance] = pair.y;
        }
    }

    barrier(CLK_LOCAL_MEM_FENCE);
    keys[base + id] = block[id];
    keys[base + id + PAIRS] = block[id + PAIRS];
}

// Does one distance of BLOCK or more.
kernel void merge_far(global uint *keys, uint run, uint distance) {
    uint i = lower_index(get_global_id(0), distance);
    uint2 pair = ordered(keys[i], keys[i + distance], i, run);
    keys[i] = pair.x;
    keys[i + distance] = pair.y;
}
