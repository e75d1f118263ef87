struct mixed { char tag; long big; short pair[2]; float4 vector; uchar tail; };

kernel void by_value(global long *out, char a, long b, ushort c, struct mixed m, uchar d, int3 e,
                     double f, short2 g) {
    long fields[] = {a, b, c, m.tag, m.big, m.pair[0], m.pair[1], m.vector.x, m.vector.w, m.tail,
                     d, e.x, e.y, e.z, f, g.x, g.y};
    out[get_global_id(0)] = fields[get_global_id(0)];
}

// The arguments must be aligned, and overlap neither each other nor the kernel's own array.
kernel void local_pointers(global uint *out, local uchar *bytes, local uint4 *quads, local ushort *shorts) {
    local uint fixed[75];
    uint id = get_global_id(0), slot = get_local_id(0), other = (slot + 70) % 75;
    fixed[slot] = id << 20;
    bytes[slot] = slot;
    quads[slot] = (uint4)(1, 2, 3, 4) * id;
    shorts[slot] = 3 * id;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint misaligned = (size_t)quads % 16 + (size_t)shorts % 2;
    out[id] = misaligned ? 0 : fixed[other] + bytes[other] + quads[other].x + quads[other].w + shorts[other];
}

// Keeps 64 values alive around a loop.
#define CHURN(seed) \
    uint v[64]; \
    _Pragma("unroll") for (uint i = 0; i < 64; i++) v[i] = (seed) * (2 * i + 1) ^ i; \
    for (uint round = 0; round < rounds; round++) \
        _Pragma("unroll") for (uint i = 0; i < 64; i++) v[i] = v[i] * 33 + (v[(i + 23) % 64] >> 3); \
    uint digest = get_global_id(0); \
    _Pragma("unroll") for (uint i = 0; i < 64; i++) digest = digest * 31 + v[i]; \
    out[get_global_id(0)] = digest;

__attribute__((amdgpu_num_vgpr(24))) kernel void few_vgprs(global uint *out, uint rounds) {
    CHURN(get_global_id(0))
}

__attribute__((amdgpu_num_sgpr(40))) kernel void few_sgprs(global uint *out, uint rounds) {
    CHURN(get_group_id(0))
}
