// Transposes a row-major matrix.
//
// Done directly, either the reads or the writes would stride across memory. Turning each tile over
// in LDS lets neighbouring lanes touch neighbouring addresses both times.
#define TILE 16

kernel __attribute__((reqd_work_group_size(TILE, TILE, 1)))
void transpose(global const float *in, global float *out, uint rows, uint columns) {
    // The spare column spreads each column of the tile over the banks of LDS.
    local float tile[TILE][TILE + 1];
    uint x = get_local_id(0), left = get_group_id(0) * TILE;
    uint y = get_local_id(1), top = get_group_id(1) * TILE;

    if (top + y < rows && left + x < columns)
        tile[y][x] = in[(top + y) * columns + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (left + y < columns && top + x < rows)
        out[(left + y) * rows + top + x] = tile[x][y];
}
