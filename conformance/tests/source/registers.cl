// Variables that optimised code keeps in registers. At each label, the kernel copies those out.
#define STOP(label, number) if (n) {                                                 \
    unsigned spare;                                                                  \
    __asm volatile(#label "%=:\n"                                                    \
        ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23\n"     \
        "global_store_dword %1, v\\n, off offset:4*\\n\n.endr\ns_waitcnt vmcnt(0)\n" \
        ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23\n"     \
        "v_mov_b32 %0, s\\n\nglobal_store_dword %1, %0, off offset:96+4*\\n\n.endr"  \
        : "=&v"(spare) : "v"(out + 48 * (64 * number + __builtin_amdgcn_workitem_id_x())) \
        : "v23", "s23", "memory");                                                   \
}

typedef struct { int a; float b; } Pair;

static inline __attribute__((always_inline)) int inner(global unsigned *out, int n, int x) {
    int y = x * x;
    __asm volatile("" :: "v"(y));
    STOP(second, 1);
    return y ^ x;
}

kernel void k(global unsigned *out, global const float *in, int n) {
    int i = __builtin_amdgcn_workitem_id_x();
    float f = in[i];
    long wide = (long)i << 33 | n;
    int uniform = n * n + 1;
    int fixed = -42;
    int dead = i * 7;
    short narrow = -i;
    char tiny = i * 60;
    double d = f * 3.0;
    Pair pair = {i + n, -f};
    global const float *p = in + i;
    __asm volatile("" :: "v"(i), "v"(wide), "s"(uniform), "v"((int)narrow), "v"((int)tiny), "v"(d), "v"(pair.a), "v"(pair.b), "v"(p));
    STOP(first, 0);
    int late = inner(out, n, i + 1);
    out[48 * 128 + i] = late + f + (wide >> n) + uniform * i + fixed + narrow + tiny + d + pair.a * pair.b + p[0];
}
