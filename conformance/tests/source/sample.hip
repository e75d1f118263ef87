#include "snapshot.h"
#define SHARED __attribute__((shared))

__attribute__((constant)) int table[3] = {10, 20, 30};
DEVICE long counter = -7;
enum class Colour : char { Red, Green = 5, Blue = -2 };

namespace shapes {
DEVICE int sides = 4;
struct Base { int id; };
struct Item : Base {
    unsigned low : 3;
    int high : 5;
    union { unsigned bits; float real; };

    CALLED int helper(unsigned *out, int x, int &mine, int *shared) { // helper
        int y = x + 100; // body of helper
        STOP(SECOND(out), 0);
        return twice(y) + mine + *shared + id + sides; // call in helper
    }

    INLINED int twice(int x) {
        return 2 * x + table[x & 1]; // inlined
    }
};
}

template <class T> __attribute__((global)) void sample(unsigned *out, const T *in, int n) {
    SHARED int tile[64];
    SHARED short narrow[4][2];
    SHARED double one;
    int i = __builtin_amdgcn_workitem_id_x(); // body of sample
    bool odd = i & 1;
    _Float16 h = (_Float16)i / 4;
    Colour colour = odd ? Colour::Green : Colour::Blue;
    shapes::Item item;
    item.id = i, item.low = i, item.high = -3, item.real = 1;
    int squares[3] = {0, 1, i * i};
    int *anywhere = &squares[2];
    const int *entry = &table[1];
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
    out[9] = item.helper(out, i, squares[2], &tile[63 - i]) + *anywhere + *entry;
    out[10] = item.twice(n) + narrow[n & 3][1] + one + counter++ + in[i] + h + int(colour); // call in sample
    ((unsigned long *)out)[7] = (unsigned long)&counter;
}

template __attribute__((global)) void sample<float>(unsigned *, const float *, int);
