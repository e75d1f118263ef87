#ifdef __OPENCL_C_VERSION__
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF
#define LOCAL local
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#endif

// `in` and `table` are the same bytes. Uniform loads from `table` are always scalar loads.
#define BUFFERS global uchar *restrict out, global const uchar *restrict in, constant uchar *table
#define CONTEXT BUFFERS, uint id, uint group
#define PASS_CONTEXT out, in, table, id, group
#define FIND_IDS uint id = get_global_id(0), local_id = get_local_id(0), group = get_group_id(0)

#define SLOT(T, slot) ((global T *)(out + (slot) * SLOT_BYTES))
#define OUT(T, slot) SLOT(T, slot)[id]
#define INPUT(T, section, index) ((global const T *)(in + (section)))[(index) & 255]
// Narrow types stay out of `table`. LLVM 22 would reuse their addresses, splitting an aligned one
// into an unaligned base and offset, of which a scalar load drops the low bits separately.
#define TABLE(T, section, index) \
    (sizeof(T) < 4 ? INPUT(T, section, index) : ((constant T *)(table + (section)))[(index) & 255])
#define UNALIGNED(space, T, address) \
    ((space struct __attribute__((packed, may_alias)) { uchar before; T value; } *)(address))->value
// With the library's atom_* functions, clang turns many of these into compare-and-swap loops.
#ifdef __MEMORY_SCOPE_DEVICE
#define ATOMIC(operation, ...) \
    __scoped_atomic_fetch_##operation(__VA_ARGS__, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)
#else
#define ATOMIC(operation, ...) __atomic_fetch_##operation(__VA_ARGS__, __ATOMIC_RELAXED)
#endif
#define BITS(T, ...) __builtin_bit_cast(T, (__VA_ARGS__))

// Makes tiny values zero, so that it does not matter whether denormals are flushed.
#define TAME(T) \
    __attribute__((overloadable)) static T tame(T x) { return fabs(x) < (T)0x1p-100f ? (T)0.0f : x; }
TAME(float) TAME(float2) TAME(float4)
#define NORMAL(...) ({ half h = (half)(__VA_ARGS__); fabs(h) < (half)0x1p-14f ? (half)0 : h; })

// For the clang that builds the old code-object versions.
#if !__has_builtin(__builtin_ctzg)
#define __builtin_ctzg(x, if_zero) ({ ulong bits = (x); bits ? __builtin_ctzl(bits) : (if_zero); })
#define __builtin_clzg(x, if_zero) ({ uint bits = (x); bits ? __builtin_clz(bits) : (if_zero); })
#define __builtin_isfpclass(x, classes) ({ \
    __auto_type number = (x); \
    int size = __builtin_fpclassify(0, 3, 2, 1, 0, number), negative = __builtin_signbit(number); \
    number == number && (classes) >> (negative ? 5 - size : 6 + size) & 1; })
#endif
