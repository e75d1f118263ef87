// The acceleration of each body under the gravity of all the others.
//
// A body is a float4: its position, then its mass. The workgroup loads the bodies a tile at a time
// into LDS, from where every lane reads the same one at once.
#define TILE 64

typedef struct {
    float gravity;
    float softening; // Keeps the force finite at distance 0, so a body need not skip itself.
    uint bodies;     // A multiple of TILE.
} World;

kernel __attribute__((reqd_work_group_size(TILE, 1, 1)))
void nbody(global const float4 *bodies, global float *accelerations, World world) {
    local float4 tile[TILE];
    float3 position = bodies[get_global_id(0)].xyz;

    float3 pull = 0;
    for (uint base = 0; base < world.bodies; base += TILE) {
        tile[get_local_id(0)] = bodies[base + get_local_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = 0; i < TILE; i++) {
            float3 offset = tile[i].xyz - position;
            float inverse = rsqrt(dot(offset, offset) + world.softening * world.softening);
            pull += offset * (tile[i].w * inverse * inverse * inverse);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    vstore3(world.gravity * pull, get_global_id(0), accelerations);
}
