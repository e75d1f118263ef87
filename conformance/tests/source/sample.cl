#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#include "snapshot.h"

typedef float float3 __attribute__((ext_vector_type(3)));
typedef int int4 __attribute__((ext_vector_type(4)));
typedef struct { char tag; short pair[2]; float3 at; double weight; } Item;
enum Colour { RED, GREEN = 5, BLUE = -2 };

constant int table[3] = {10, 20, 30};
global long counter = -7;

INLINED int twice(int x) {
    return 2 * x + table[x & 1]; // inlined
}

CALLED int helper(global unsigned *out, int x, private int *mine, local int *shared, Item copy) { // helper
    int y = x + 100; // body of helper
    STOP(SECOND(out), 0);
    return twice(y) + *mine + *shared + copy.tag; // call in helper
}

kernel void sample(global unsigned *out, global const float *in, int n) {
    local int tile[64];
    local short narrow[4][2];
    local double one;
    int i = __builtin_amdgcn_workitem_id_x(); // body of sample
    bool odd = i & 1;
    half h = (half)i / 4;
    int4 v = {i, 2, 3, -i};
    enum Colour colour = odd ? GREEN : BLUE;
    Item item = {'a', {1, i}, {0.5f, i, 2}, 1e100};
    int squares[3] = {0, 1, i * i};
    int *anywhere = &squares[2];
    constant int *entry = &table[1];
    // comment

    tile[i] = 3 * i; // after comment
    narrow[i & 3][1] = i & 3;
    one = n;
    __builtin_amdgcn_s_barrier();
    {
        int n = i + 1000;
        STOP(out, (sizeof tile + sizeof narrow + sizeof one) / 4);
        out[8] = n;
    }
    out[9] = helper(out, i, &squares[2], &tile[63 - i], item) + *anywhere + *entry;
    out[10] = twice(n) + narrow[n & 3][1] + one + counter++ + in[i] + h + v.w + colour; // call in sample
    ((global unsigned long *)out)[7] = (unsigned long)&counter;
}
