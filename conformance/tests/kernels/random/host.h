// What the host needs to run a random program: OpenCL C's types, and its built-in functions
// written from their definitions in the specification.
#include <stdio.h>
#include <ucontext.h>

#define kernel static
#define global
#define local
#define constant const
#define LOCAL static
#define BARRIER wait_for_group()
#define BUILTIN __attribute__((overloadable)) static

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef _Float16 half;
typedef __int128 exact;

static uint current_group, current_item;
static void wait_for_group(void);
#define get_group_id(dimension) current_group
#define get_local_id(dimension) current_item
#define get_global_id(dimension) (current_group * GROUP_SIZE + current_item)

#define atom_xchg(p, v) __atomic_exchange_n(p, v, __ATOMIC_RELAXED)
#define atom_cmpxchg(p, old, v) __sync_val_compare_and_swap(p, old, v)

// Vector types of T, and functions on them that work lane by lane.
#define VECTORS(T) \
    typedef T T##2 __attribute__((ext_vector_type(2))); \
    typedef T T##4 __attribute__((ext_vector_type(4)));
#define LANES(V, call) { for (uint i = 0; i < sizeof a / sizeof a[0]; i++) a[i] = call; return a; }
#define UNARY(V, f) BUILTIN V f(V a) LANES(V, f(a[i]))
#define BINARY(V, f) BUILTIN V f(V a, V b) LANES(V, f(a[i], b[i]))
#define TERNARY(V, f) BUILTIN V f(V a, V b, V c) LANES(V, f(a[i], b[i], c[i]))

#define INTEGER_VECTOR(V) \
    BINARY(V, min) BINARY(V, max) BINARY(V, add_sat) BINARY(V, sub_sat) \
    UNARY(V, popcount) TERNARY(V, bitselect)
#define INTEGER(T, U, BITS, LOW, HIGH) \
    static T saturate_##T(exact a) { return a < (LOW) ? (LOW) : a > (HIGH) ? (HIGH) : a; } \
    BUILTIN T min(T a, T b) { return b < a ? b : a; } \
    BUILTIN T max(T a, T b) { return b > a ? b : a; } \
    BUILTIN T clamp(T a, T low, T high) { return min(max(a, low), high); } \
    BUILTIN U abs(T a) { return a < 0 ? -(exact)a : a; } \
    BUILTIN U abs_diff(T a, T b) { return (exact)max(a, b) - min(a, b); } \
    BUILTIN T add_sat(T a, T b) { return saturate_##T((exact)a + b); } \
    BUILTIN T sub_sat(T a, T b) { return saturate_##T((exact)a - b); } \
    BUILTIN T hadd(T a, T b) { return ((exact)a + b) >> 1; } \
    BUILTIN T rhadd(T a, T b) { return ((exact)a + b + 1) >> 1; } \
    BUILTIN T mul_hi(T a, T b) { return (unsigned __int128)a * (unsigned __int128)b >> BITS; } \
    BUILTIN T rotate(T a, T count) { return __builtin_rotateleft##BITS(a, count); } \
    BUILTIN T clz(T a) { return __builtin_clzg((U)a, BITS); } \
    BUILTIN T popcount(T a) { return __builtin_popcountg((U)a); } \
    BUILTIN T bitselect(T a, T b, T mask) { return (a & ~mask) | (b & mask); } \
    BUILTIN T mul24(T a, T b) { return (ulong)a * b; } \
    BUILTIN T mad24(T a, T b, T c) { return (ulong)a * b + c; } \
    VECTORS(T) INTEGER_VECTOR(T##2) INTEGER_VECTOR(T##4)
#define INTEGERS(T, BITS) \
    INTEGER(T, u##T, BITS, -((exact)1 << (BITS - 1)), ((exact)1 << (BITS - 1)) - 1) \
    INTEGER(u##T, u##T, BITS, 0, ((exact)1 << BITS) - 1)
INTEGERS(char, 8) INTEGERS(short, 16) INTEGERS(int, 32) INTEGERS(long, 64)

// Going through double and rounding again changes none of these results, except a float's fma.
#define THROUGH_DOUBLE(T, f) BUILTIN T f(T a) { return __builtin_##f((double)a); }
#define FLOAT_VECTOR(V) UNARY(V, fabs) BINARY(V, fmin) BINARY(V, fmax) TERNARY(V, fma)
#define FLOAT(T, FMA, BELOW_ONE) \
    THROUGH_DOUBLE(T, fabs) THROUGH_DOUBLE(T, sqrt) THROUGH_DOUBLE(T, floor) THROUGH_DOUBLE(T, ceil) \
    THROUGH_DOUBLE(T, trunc) THROUGH_DOUBLE(T, rint) THROUGH_DOUBLE(T, round) \
    BUILTIN T fma(T a, T b, T c) { return FMA(a, b, c); } \
    BUILTIN T fmin(T a, T b) { return a != a || b < a ? b : a; } \
    BUILTIN T fmax(T a, T b) { return a != a || b > a ? b : a; } \
    BUILTIN T fmod(T a, T b) { return __builtin_fmod(a, b); } \
    BUILTIN T fract(T a, T *whole) { return fmin((T)(a - (*whole = floor(a))), (T)BELOW_ONE); } \
    BUILTIN T copysign(T a, T b) { return __builtin_copysign(a, b); } \
    BUILTIN T ldexp(T a, int exponent) { return __builtin_ldexp(a, exponent); } \
    BUILTIN T frexp(T a, int *exponent) { return __builtin_frexp(a, exponent); } \
    BUILTIN int isfinite(T a) { return __builtin_isfinite(a); } \
    VECTORS(T) FLOAT_VECTOR(T##2) FLOAT_VECTOR(T##4)
FLOAT(half, __builtin_fma, 0x1.ffcp-1)
FLOAT(float, __builtin_fmaf, 0x1.fffffep-1)
FLOAT(double, __builtin_fma, 0x1.fffffffffffffp-1)
