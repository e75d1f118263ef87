typedef struct { int count; float2 place; } Record;

__attribute__((always_inline)) int twice(int n) {
    return 2 * n;
}

int factorial(int n) {
    if (n < 2)
        return 1;
    return n * factorial(n - 1);
}

kernel void calls(global int *out, int depth) {
    local int tile[128];
    int id = get_local_id(0);
    Record record = {id, {0.5f, id}};
    tile[id] = twice(id);
    barrier(CLK_LOCAL_MEM_FENCE);
    int total = factorial(depth);
    if (id % 2)
        total += tile[127 - id];
    out[get_global_id(0)] = total + record.count;
}
