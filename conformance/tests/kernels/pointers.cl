#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable
#define CALLED __attribute__((noinline))

global uint launches, zeroed[300], primes[] = {2, 3, 5, 7, 11, 13, 17, 19};
global uint *global ends[] = {&primes[0], &primes[7], &zeroed[299]};
struct link { global struct link *next; uint value; };
global struct link ring[3] = {{&ring[2], 100}, {&ring[0], 200}, {&ring[1], 300}};
constant char *constant words[] = {"wave", "lane", "exec"};

kernel void read_globals(global uint *out) {
    uint id = get_global_id(0);
    global struct link *at = ring;
    for (uint hop = 0; hop < id % 5; hop++)
        at = at->next;
    out[id] = *ends[id % 3] + at->value + 1000 * words[id % 3][id % 4] + zeroed[id] + launches;
}

kernel void write_globals(global uint *out) {
    uint id = get_global_id(0);
    zeroed[id] += id;
    atomic_inc(&launches);
    if (id == 0)
        *ends[1] = 23;
}

CALLED uint fibonacci(uint n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

// Each frame reads and writes its caller's.
CALLED uint descend(uint depth, private uint *above) {
    uint here[2] = {*above + depth, *above * 3};
    uint below = depth ? descend(depth - 1, &here[depth & 1]) : 1;
    *above += 1;
    return below * 5 + here[0] + here[1];
}

// clang takes OpenCL C to be free of recursion, and asks for a stack only if a callee is unknown.
uint (*global unknown)(uint) = fibonacci;

kernel void recurse(global uint *out) {
    uint id = get_global_id(0), top = id;
    out[id] = unknown(id % 11) + descend(id % 7, &top);
}

CALLED uint twice(uint x) { return 2 * x; }
CALLED uint square(uint x) { return x * x; }
CALLED uint with_id(uint x) { return x + get_local_id(0); }
typedef uint (*step)(uint);
global step steps[] = {twice, square, with_id};

// The first callee differs between lanes, and the second between workgroups.
kernel void call_pointers(global uint *out) {
    uint id = get_global_id(0);
    out[id] = steps[get_group_id(0) % 3](steps[id % 3](id));
}

struct many { uint words[40]; };

CALLED struct many running_sums(struct many in) {
    for (int i = 1; i < 40; i++)
        in.words[i] += in.words[i - 1];
    return in;
}

kernel void pass_struct(global uint *out) {
    uint id = get_global_id(0);
    struct many terms;
    for (int i = 0; i < 40; i++)
        terms.words[i] = id + i;
    out[id] = running_sums(terms).words[id % 40] + terms.words[39];
}

CALLED uint scramble(uint4 *p, uint id) {
    ((uchar *)p)[id % 16] = 0;
    ((ushort *)p)[7] += 1;
    uint4 v = *p;
    *p = v.wzyx;
    return v.x ^ v.w;
}

CALLED uint space_of(void *p) {
    return (to_global(p) != 0) + 2 * (to_local(p) != 0) + 3 * (to_private(p) != 0);
}

// The lanes of one instruction point into all three address spaces.
kernel void generic_pointers(global uint *out, global uint4 *far) {
    local uint4 near[100];
    uint id = get_global_id(0), slot = get_local_id(0);
    uint4 own[3], start = (uint4)(1, 2, 3, 4) * 0x01010101 + id;
    far[id] = near[slot] = own[id / 3 % 3] = start;
    uint4 *choices[] = {&far[id], &near[slot], &own[id / 3 % 3]}, *p = choices[id % 3];
    uint result = scramble(p, id);
    uint4 after = id % 3 == 0 ? far[id] : id % 3 == 1 ? near[slot] : own[id / 3 % 3];
    out[id] = result + 7 * after.x + after.z + space_of(p);
}
