// Each of these is laid out or passed differently on spir64 and on amdgcn.
typedef struct { char tag; union { char small; long wide; } u; int list[3]; } Record;
typedef struct { local int *near; private int *own; int after; } Pointers;

constant int squares[4] = {0, 1, 4, 9};

__attribute__((noinline)) Record bump(Record record, int by) {
    record.list[by % 3] += by;
    return record;
}

kernel void by_value(global uint *out, char first, Record record) {
    uint id = get_global_id(0);
    Record bumped = bump(record, id);
    record.tag += first;
    out[id] = bumped.list[id % 3] + record.list[id % 3] + (record.u.wide >> 32) + record.tag;
}

kernel void calls_kernel(global uint *out, char first, Record record) {
    by_value(out, first, record);
    out[get_global_id(0)] += record.tag;
}

kernel void address_spaces(global uint *out, constant int *factor) {
    local int tile[100];
    int id = get_global_id(0), slot = get_local_id(0), own[5];
    for (int i = 0; i < 5; i++) own[i] = i * id;
    tile[slot] = id;
    barrier(CLK_LOCAL_MEM_FENCE);
    Pointers all[3] = {{tile, own, 1}, {0, own + 1, 2}, {tile + 99 - slot, own + 2, 3}};
    Pointers chosen = all[id % 3];
    float whole, part = fract(id + 0.5f, &whole);
    out[id] = (chosen.near ? *chosen.near : 7) + chosen.own[id % 2] + chosen.after +
              *factor * squares[id % 4] + (int)(whole + 2 * part);
}

global int total = 40;
global int *global where = &total;

__attribute__((noinline)) int describe(int *pointer) {
    return *pointer + (to_global(pointer) ? 100 : 0) + (to_local(pointer) ? 200 : 0) +
           (to_private(pointer) ? 300 : 0);
}

kernel void generic_pointers(global uint *out) {
    local int tile[100];
    int id = get_global_id(0), own = 2;
    tile[get_local_id(0)] = 1;
    int *pointers[3] = {where, tile + get_local_id(0), &own};
    out[id] = describe(pointers[id % 3]);
}
