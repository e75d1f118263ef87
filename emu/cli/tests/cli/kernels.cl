// Kernels for the tests of the command line.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void keep(global void *data) {}

kernel void twice(global float *data) { data[get_global_id(0)] *= 2; }

#define STORE(type) kernel void store_##type(global type *out, type value) { *out = value; }
STORE(char) STORE(short) STORE(int) STORE(long) STORE(uchar) STORE(ushort) STORE(uint) STORE(ulong)
STORE(half) STORE(float) STORE(double) STORE(float4)

typedef struct { char a; double b; } Inner;
typedef struct { uchar c; short d[3]; Inner e; char f; int3 g; half h; } Outer;

kernel void members(global double *out, Outer o, char last) {
    double all[] = {o.c, o.d[0], o.d[1], o.d[2], o.e.a, o.e.b, o.f, o.g.x, o.g.y, o.g.z, o.h, last};
    for (int i = 0; i < 12; i++)
        out[i] = all[i];
}

#define SIZES(out) \
    for (int i = 0; i < 3; i++) { out[i] = get_global_size(i); out[3 + i] = get_local_size(i); }

kernel void sizes(global uint *out) { SIZES(out) }

kernel __attribute__((reqd_work_group_size(4, 2, 1))) void required(global uint *out) { SIZES(out) }

kernel void reverse(global int *data, local int *room) {
    room[get_local_id(0)] = data[get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_local_id(0)] = room[get_local_size(0) - 1 - get_local_id(0)];
}

// The dispatch packet's group_segment_size.
kernel void lds_size(global uint *out) { *out = ((constant uint *)__builtin_amdgcn_dispatch_ptr())[7]; }

kernel void greet(global int *data) { printf("hello %d\n", data[0]); }

kernel void illegal(global int *data) { __asm volatile(".long 0xffffffff"); }

kernel void spin(volatile global int *flag) { while (*flag == 0) {} }
