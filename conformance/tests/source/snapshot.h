// Lets a kernel copy out all that a debugger would see at a line. snapshot.rs reads it.
#ifdef __HIP__
#define DEVICE __attribute__((device))
#define LOCAL __attribute__((address_space(3)))
#define PRIVATE __attribute__((address_space(5)))
#else
#define DEVICE
#define LOCAL local
#define PRIVATE private
#endif
#define CALLED DEVICE __attribute__((noinline))
#define INLINED DEVICE static inline __attribute__((always_inline))

#define LANE_DWORDS 1024
#define LDS_START 16

// Each lane writes its stack to its own part of `out`, after a part for the header and LDS.
CALLED void snapshot(unsigned *out, unsigned frame, unsigned lds_dwords) {
    volatile unsigned top = 0;
    volatile LOCAL unsigned *lds = (LOCAL unsigned *)(unsigned long)top;
    volatile PRIVATE unsigned *stack = (PRIVATE unsigned *)(unsigned long)top;
    unsigned long *header = (unsigned long *)out;
    header[0] = (unsigned long)__builtin_return_address(0);
    header[1] = frame;
    header[2] = (unsigned long)(volatile unsigned *)lds;
    header[3] = (unsigned long)(volatile unsigned *)stack;
    for (unsigned i = 0; i < lds_dwords; i++)
        out[LDS_START + i] = lds[i];
    out += LANE_DWORDS * (1 + __builtin_amdgcn_workitem_id_x());
    for (unsigned i = 0; 4 * i < (unsigned)(unsigned long)&top; i++)
        out[i] = stack[i];
}

#define STOP(out, lds_dwords) { unsigned s33; __asm volatile("s_mov_b32 %0, s33" : "=s"(s33)); snapshot(out, s33, lds_dwords); }
#define SECOND(out) (out + 65 * LANE_DWORDS)
