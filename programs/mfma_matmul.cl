// C = A B on the matrix cores. A (m × k) and B (k × n) hold halves, C floats; all are row-major.
//
// One v_mfma_f32_16x16x16_f16 multiplies two 16 × 16 matrices that are spread over a whole wave.
// Each workgroup is one wave, which computes 2 × 2 such tiles of C and so uses each operand twice.
// m and n must be multiples of 32, and k of 16.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define TILE 16
#define TILES 2

// Lane l holds four elements of each matrix, in line l % 16 and from position 4 (l / 16) along it.
// The lines are the rows of A, but the columns of B and of C.
#if __has_builtin(__builtin_amdgcn_mfma_f32_16x16x16f16)

static float4 multiply_add(half4 a, half4 b, float4 c) {
    return __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, c, 0, 0, 0);
}

#else

// Before gfx908 there are no matrix cores. This spells out what they do.
static float4 of_lane(float4 x, uint wanted) {
    float4 result = 0;
    for (uint lane = 0; lane < 64; lane++)
        for (uint i = 0; i < 4; i++) {
            float value = as_float(__builtin_amdgcn_readlane(as_int(x[i]), lane));
            result[i] = lane == wanted ? value : result[i];
        }
    return result;
}

static float4 multiply_add(half4 a, half4 b, float4 c) {
    uint line = get_local_id(0) % TILE, along = get_local_id(0) / TILE * 4;
    for (uint quarter = 0; quarter < 4; quarter++) {
        float4 column = of_lane(convert_float4(b), TILE * quarter + line);
        for (uint i = 0; i < 4; i++)
            c[i] += dot(of_lane(convert_float4(a), TILE * quarter + along + i), column);
    }
    return c;
}

#endif

kernel __attribute__((reqd_work_group_size(64, 1, 1)))
void mfma_matmul(global const half *a, global const half *b, global float *c, uint n, uint k) {
    uint line = get_local_id(0) % TILE, along = get_local_id(0) / TILE * 4;
    uint top = get_group_id(1) * TILES * TILE, left = get_group_id(0) * TILES * TILE;

    float4 sums[TILES][TILES] = {0};
    for (uint start = 0; start < k; start += TILE) {
        uint depth = start + along;
        half4 rows[TILES], columns[TILES];
        for (uint t = 0; t < TILES; t++)
            for (uint i = 0; i < 4; i++) {
                rows[t][i] = a[(size_t)(top + t * TILE + line) * k + depth + i];
                columns[t][i] = b[(size_t)(depth + i) * n + left + t * TILE + line];
            }
        for (uint y = 0; y < TILES; y++)
            for (uint x = 0; x < TILES; x++)
                sums[y][x] = multiply_add(rows[y], columns[x], sums[y][x]);
    }

    for (uint y = 0; y < TILES; y++)
        for (uint x = 0; x < TILES; x++)
            for (uint i = 0; i < 4; i++)
                c[(size_t)(top + y * TILE + along + i) * n + left + x * TILE + line] = sums[y][x][i];
}
