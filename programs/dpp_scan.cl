// Inclusive prefix sums within each workgroup, by data-parallel primitives (DPP).
//
// DPP lets an instruction read its operand from another lane, at no cost in LDS traffic. A wave is
// four rows of 16 lanes: four shifts scan each row, and two broadcasts carry the totals onwards.
#define WAVES 4

#if !defined(__GFX6__) && !defined(__GFX7__)

#define ROW_SHR(lanes) (0x110 + (lanes))
#define ROW_BCAST15 0x142
#define ROW_BCAST31 0x143
// A lane that has no source, or whose row is not in the mask `rows`, gets 0.
#define DPP(x, control, rows) __builtin_amdgcn_update_dpp(0, x, control, rows, 0xf, false)

static int scan_wave(int x, uint lane) {
    x += DPP(x, ROW_SHR(1), 0xf);
    x += DPP(x, ROW_SHR(2), 0xf);
    x += DPP(x, ROW_SHR(4), 0xf);
    x += DPP(x, ROW_SHR(8), 0xf);
    x += DPP(x, ROW_BCAST15, 0xa); // Rows 1 and 3 add the last lane of the row before.
    x += DPP(x, ROW_BCAST31, 0xc); // Rows 2 and 3 add lane 31.
    return x;
}

#else

// DPP came with gfx8. Before it, each lane's value can go round through a scalar register.
static int scan_wave(int x, uint lane) {
    int sum = 0;
    for (uint other = 0; other < 64; other++)
        sum += __builtin_amdgcn_readlane(x, other) * (other <= lane);
    return sum;
}

#endif

kernel __attribute__((reqd_work_group_size(64 * WAVES, 1, 1)))
void dpp_scan(global const int *in, global int *out) {
    local int totals[WAVES];
    uint lane = get_local_id(0) % 64, wave = get_local_id(0) / 64;

    int sum = scan_wave(in[get_global_id(0)], lane);
    if (lane == 63)
        totals[wave] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint earlier = 0; earlier < wave; earlier++)
        sum += totals[earlier];
    out[get_global_id(0)] = sum;
}
