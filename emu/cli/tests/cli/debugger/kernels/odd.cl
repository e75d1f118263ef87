int triangle(int n) {
    int sum = 0;
    for (int i = 0; i < n; i++)
        sum += i;
    return sum;
}

kernel void odd(global int *out) {
    int id = get_local_id(0), v = 7;
    if (id & 1) {
        int v = triangle(id);
        out[id] = v;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[id] += v;
}
