// One kernel for each way in which a GPU program spends its time. The first argument is the result.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void stream(global float *total, global const float *step, float scale) {
    size_t id = get_global_id(0);
    total[id] += scale * step[id];
}

#define TILE 16
kernel void matmul(global float *product, global const float *left, global const float *right, int size) {
    local float rows[TILE][TILE], columns[TILE][TILE];
    int across = get_local_id(0), down = get_local_id(1);
    int j = get_global_id(0), i = get_global_id(1);
    float dot = 0.0f;
    for (int start = 0; start < size; start += TILE) {
        rows[down][across] = left[i * size + start + across];
        columns[down][across] = right[(start + down) * size + j];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++)
            dot += rows[down][k] * columns[k][across];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    product[i * size + j] = dot;
}

// A body is a position and, in w, a mass.
kernel void nbody(global float4 *pull, global const float4 *bodies, int count) {
    size_t id = get_global_id(0);
    float3 here = bodies[id].xyz, sum = 0.0f;
    for (int other = 0; other < count; other++) {
        float4 body = bodies[other];
        float3 to = body.xyz - here;
        float nearness = rsqrt(to.x * to.x + to.y * to.y + to.z * to.z + 0.015625f);
        sum += to * (body.w * nearness * nearness * nearness);
    }
    pull[id] = (float4)(sum, 0.0f);
}

// Explicit fma leaves the compiler nothing to contract, so the host can match every count.
kernel void mandelbrot(global uint *escape, float pixel, uint limit) {
    uint column = get_global_id(0), row = get_global_id(1), count = 0;
    float re0 = fma((float)column, pixel, -2.125f), im0 = fma((float)row, pixel, -1.5f);
    float re = 0.0f, im = 0.0f;
    while (count < limit && fma(re, re, im * im) <= 4.0f) {
        float next = fma(re, re, fma(-im, im, re0));
        im = fma(re + re, im, im0);
        re = next;
        count++;
    }
    escape[row * get_global_size(0) + column] = count;
}

#define GROUP 256
kernel void reduction(global uint *totals, global const uint *values) {
    local uint tree[GROUP];
    uint slot = get_local_id(0);
    tree[slot] = values[get_global_id(0)];
    for (uint width = GROUP / 2; width > 0; width /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (slot < width)
            tree[slot] += tree[slot + width];
    }
    if (slot == 0)
        totals[get_group_id(0)] = tree[0];
}

kernel void histogram(global uint *counts, global const uint *samples) {
    local uint tally[GROUP];
    uint slot = get_local_id(0);
    global const uint *mine = samples + get_group_id(0) * 16 * GROUP + slot;
    tally[slot] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int n = 0; n < 16; n++)
        atomic_inc(tally + mine[n * GROUP] % GROUP);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(counts + slot, tally[slot]);
}

kernel void hash(global uint *digests, uint rounds) {
    uint id = get_global_id(0), state = id;
    for (uint round = 0; round < rounds; round++) {
        state *= 0x9e3779b1u;
        state = rotate(state ^ state >> 13, 11u) + round;
    }
    digests[id] = state;
}

// A 3 by 3 box filter that repeats the edges.
kernel void stencil(global float *blurred, global const float *image, int size) {
    int column = get_global_id(0), row = get_global_id(1);
    float box = 0.0f;
    for (int i = row - 1; i <= row + 1; i++)
        for (int j = column - 1; j <= column + 1; j++)
            box += image[clamp(i, 0, size - 1) * size + clamp(j, 0, size - 1)];
    blurred[row * size + column] = box;
}

// A sparse matrix with 16 entries a row, stored by columns, times a vector.
kernel void gather(global float *result, global const uint *indices, global const float *weights,
                   global const float *vector) {
    size_t id = get_global_id(0), height = get_global_size(0);
    float dot = 0.0f;
    for (int entry = 0; entry < 16; entry++) {
        size_t place = entry * height + id;
        dot += weights[place] * vector[indices[place]];
    }
    result[id] = dot;
}

kernel void math64(global double *result, global const double *points) {
    size_t id = get_global_id(0);
    double t = points[id];
    result[id] = cos(t) * exp(-0.5 * t) + sqrt(t + 3.0) / log(t + 2.0);
}

// Alpha-blends RGBA pixels and brightens them.
kernel void bytes(global uchar4 *canvas, global const uchar4 *layer) {
    size_t id = get_global_id(0);
    ushort4 under = convert_ushort4(canvas[id]), over = convert_ushort4(layer[id]);
    ushort4 mixed = (over * over.wwww + under * ((ushort4)255 - over.wwww)) >> (ushort4)8;
    canvas[id] = add_sat(convert_uchar4(mixed), (uchar4)(40, 30, 20, 0));
}

kernel void wide(global ulong *digests, uint rounds) {
    ulong id = get_global_id(0), state = id, sum = 0;
    for (uint round = 0; round < rounds; round++) {
        state = state * 6364136223846793005ul + 1442695040888963407ul;
        sum += mul_hi(state, sum | id) ^ state >> (state >> 59);
    }
    digests[id] = sum;
}

// Each work-item shuffles a deck of its own, too large for registers.
#define DECK 160
kernel void scratch(global uint *digests) {
    uint id = get_global_id(0), deck[DECK], state = id, digest = 0;
    for (uint n = 0; n < DECK; n++) {
        state = state * 1664525u + 1013904223u;
        uint place = mul_hi(state, n + 1);
        deck[n] = n;
        deck[n] = deck[place];
        deck[place] = n;
    }
    for (uint n = 0; n < DECK; n++)
        digest = digest * 31 + deck[n];
    digests[id] = digest;
}

// Euclid's algorithm, adding up the quotients.
kernel void division(global uint *result, global const uint2 *pairs) {
    size_t id = get_global_id(0);
    uint a = pairs[id].x, b = pairs[id].y, quotients = 0;
    while (b != 0) {
        uint rest = a % b;
        quotients += a / b;
        a = b;
        b = rest;
    }
    result[id] = a + quotients;
}

kernel void math32(global float *result, global const float *points) {
    size_t id = get_global_id(0);
    float t = points[id];
    result[id] = sin(t) * exp(-0.25f * t) + pow(t + 1.0f, 0.75f) + atan(t) / log(t + 2.0f);
}
