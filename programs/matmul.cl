// C = A B for row-major matrices: A is m x k, B is k x n.
//
// A workgroup computes one tile of C. It walks along k, staging a tile of A and one of B in LDS,
// so that each value fetched from memory is used TILE times. Tiles may hang over the edges.
#define TILE 16

kernel __attribute__((reqd_work_group_size(TILE, TILE, 1)))
void matmul(global const float *a, global const float *b, global float *c, uint m, uint n, uint k) {
    local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    uint x = get_local_id(0), column = get_global_id(0);
    uint y = get_local_id(1), row = get_global_id(1);

    float sum = 0;
    for (uint base = 0; base < k; base += TILE) {
        a_tile[y][x] = row < m && base + x < k ? a[row * k + base + x] : 0;
        b_tile[y][x] = base + y < k && column < n ? b[(base + y) * n + column] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = 0; i < TILE; i++)
            sum += a_tile[y][i] * b_tile[i][x];
        // Nobody may overwrite the tiles while another wave still reads them.
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row < m && column < n)
        c[row * n + column] = sum;
}
