// What HIP kernels commonly use, against the host. Numbers are whole, so no order of a sum rounds.
#include "check.h"

#include <hip/hip_cooperative_groups.h>
#include <hip/hip_fp16.h>

#include <algorithm>

using std::vector;
typedef unsigned long long u64;

__device__ int place() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void shuffle(const double *in, double *out) {
    const double own = in[place()];
    double *results = out + 4 * place();
    results[0] = __shfl(own, (threadIdx.x * 7 + 3) % 64);
    results[1] = __shfl_up(float(own), 5);
    results[2] = __shfl_down(int(own), 3, 16);
    results[3] = __shfl_xor(own, 33);
}

void shuffles() {
    const auto in = numbers<double>(384, -1000, 2000);
    vector<double> expected;
    for (int i = 0; i < 384; i++) {
        const int lane = i % 64, first = i - lane;
        expected.push_back(in[first + (lane * 7 + 3) % 64]);
        expected.push_back(in[lane < 5 ? i : i - 5]);
        expected.push_back(in[lane % 16 + 3 < 16 ? i + 3 : i]);
        expected.push_back(in[i ^ 33]);
    }
    OnDevice<double> from(in), out(expected.size());
    shuffle<<<3, 128>>>(from.data, out.data);
    same("shuffles", out, expected);
}

// Every fifth lane stays out, and the last wave of a workgroup is partial.
__global__ void vote(const int *in, u64 *out) {
    const int own = in[place()];
    u64 *results = out + 3 * place();
    results[2] = __syncthreads_count(own & 1);
    if (threadIdx.x % 5 == 0) return;
    results[0] = __ballot(own & 1);
    results[1] = __any(own == 7) + 2 * __all(own != 9);
}

void ballots() {
    const int block = 100, blocks = 6;
    const auto in = numbers<int>(block * blocks, 0, 64);
    vector<u64> expected(3 * in.size());
    for (size_t i = 0; i < in.size(); i++) {
        const int own = i % block;
        bool any = false, all = true;
        for (int other = 0; other < block; other++) {
            const int value = in[i - own + other];
            expected[3 * i + 2] += value & 1;
            if (other / 64 != own / 64 || other % 5 == 0 || own % 5 == 0) continue;
            expected[3 * i] |= u64(value & 1) << other % 64;
            any |= value == 7, all &= value != 9;
            expected[3 * i + 1] = any + 2 * all;
        }
    }
    OnDevice<int> from(in);
    OnDevice<u64> out(expected.size());
    vote<<<blocks, block>>>(from.data, out.data);
    same("ballots", out, expected);
}

// Dynamic LDS comes after the static.
__global__ void reverse(int *rows, int length) {
    extern __shared__ int row[];
    __shared__ int marks[33];
    if (threadIdx.x < 33) marks[threadIdx.x] = 1000000 * threadIdx.x;
    for (int i = threadIdx.x; i < length; i += blockDim.x) row[i] = rows[blockIdx.x * length + i];
    __syncthreads();
    for (int i = threadIdx.x; i < length; i += blockDim.x)
        rows[blockIdx.x * length + i] = row[length - 1 - i] + marks[i % 33];
}

void dynamic_lds() {
    const int length = 16000;
    const auto in = numbers<int>(3 * length, 0, 1000000);
    vector<int> expected;
    for (int row = 1; row <= 3; row++)
        for (int i = 0; i < length; i++) expected.push_back(in[row * length - 1 - i] + 1000000 * (i % 33));
    OnDevice<int> rows(in);
    reverse<<<3, 192, length * sizeof(int)>>>(rows.data, length);
    same("dynamic LDS", rows, expected);
}

__global__ void contend(const int *in, unsigned *words, u64 *wide, float *single, double *twice) {
    __shared__ unsigned bins[8];
    __shared__ float partial;
    if (threadIdx.x < 8) bins[threadIdx.x] = 0, partial = 0;
    __syncthreads();
    const unsigned own = in[place()];
    atomicAdd(&bins[own % 8], 1u);
    atomicAdd(&partial, float(own % 16));
    atomicMax(&words[8], own);
    atomicXor(&words[9], own);
    atomicInc(&words[10], 999u);
    if (threadIdx.x % 32 == 0)
        for (unsigned seen = 0, old; (old = atomicCAS(&words[11], seen, seen + 3)) != seen;) seen = old;
    atomicAdd(wide, u64(own) << 20);
    if (threadIdx.x % 16 == 0) atomicAdd(twice, double(own));
    __syncthreads();
    if (threadIdx.x < 8) atomicAdd(&words[threadIdx.x], bins[threadIdx.x]);
    if (threadIdx.x == 0) atomicAdd(single, partial);
}

void atomics() {
    const auto in = numbers<int>(50 * 256, 0, 1 << 24);
    vector<unsigned> expected(12);
    u64 sum = 0, small = 0, sampled = 0;
    for (size_t i = 0; i < in.size(); i++) {
        expected[in[i] % 8]++;
        expected[8] = std::max<unsigned>(expected[8], in[i]);
        expected[9] ^= in[i];
        sum += in[i], small += in[i] % 16, sampled += i % 16 ? 0 : in[i];
    }
    expected[10] = in.size() % 1000, expected[11] = in.size() / 32 * 3;
    OnDevice<int> from(in);
    OnDevice<unsigned> words(12);
    OnDevice<u64> wide(1);
    OnDevice<float> single(1);
    OnDevice<double> twice(1);
    contend<<<50, 256>>>(from.data, words.data, wide.data, single.data, twice.data);
    same("32-bit atomics", words, expected);
    same("64-bit atomics", wide, {sum << 20});
    same("float atomics", single, {float(small)});
    same("double atomics", twice, {double(sampled)});
}

__global__ void halve(const float *in, float *out) {
    const float a = in[2 * place()], b = in[2 * place() + 1];
    const __half2 pair = __floats2half2_rn(a, b);
    const __half2 fused = __hfma2(pair, __lowhigh2highlow(pair), pair);
    float *results = out + 4 * place();
    results[0] = __low2float(fused), results[1] = __high2float(fused);
    results[2] = __half2float(__hadd(__float2half(a), __float2half(2048)));
    results[3] = __hlt(__float2half(a), __float2half(b));
}

// To 11 significant bits, with ties to even.
float as_half(double value) {
    int exponent;
    const double fraction = frexp(value, &exponent);
    return ldexp(nearbyint(ldexp(fraction, 11)), exponent - 11);
}

void halves() {
    const auto in = numbers<float>(512, -200, 400);
    vector<float> expected;
    for (size_t i = 0; i < in.size(); i += 2) {
        const float a = in[i], b = in[i + 1];
        expected.insert(expected.end(), {as_half(a * b + a), as_half(a * b + b), as_half(a + 2048), float(a < b)});
    }
    OnDevice<float> from(in), out(expected.size());
    halve<<<2, 128>>>(from.data, out.data);
    same("halves", out, expected);
}

template <typename T, int N> using Vector = T __attribute__((ext_vector_type(N)));

// A lane's N neighbouring elements of one of 16 rows.
template <typename T, int N> __device__ Vector<T, N> part(const float *rows, int k) {
    Vector<T, N> values;
    for (int i = 0; i < N; i++) values[i] = rows[threadIdx.x % 16 * 64 + k + threadIdx.x / 16 * N + i];
    return values;
}

// Three copies of the product of a 16 x 64 matrix and the transpose of another.
__global__ void multiply(const float *a, const float *b, float *out) {
#if __gfx90a__ || __gfx942__ || __gfx950__
    Vector<float, 4> singles = 0, halves = 0;
    Vector<double, 4> doubles = 0;
    for (int k = 0; k < 64; k += 4) {
        const float x = part<float, 1>(a, k)[0], y = part<float, 1>(b, k)[0];
        singles = __builtin_amdgcn_mfma_f32_16x16x4f32(x, y, singles, 0, 0, 0);
        doubles = __builtin_amdgcn_mfma_f64_16x16x4f64(x, y, doubles, 0, 0, 0);
    }
#if __gfx950__
    for (int k = 0; k < 64; k += 32)
        halves = __builtin_amdgcn_mfma_f32_16x16x32_f16(part<_Float16, 8>(a, k), part<_Float16, 8>(b, k), halves, 0, 0, 0);
#else
    for (int k = 0; k < 64; k += 16)
        halves = __builtin_amdgcn_mfma_f32_16x16x16f16(part<_Float16, 4>(a, k), part<_Float16, 4>(b, k), halves, 0, 0, 0);
#endif
    const int column = threadIdx.x % 16, group = threadIdx.x / 16;
    for (int i = 0; i < 4; i++) {
        out[(4 * group + i) * 16 + column] = singles[i];
        out[256 + (4 * group + i) * 16 + column] = halves[i];
        out[512 + (4 * i + group) * 16 + column] = doubles[i];
    }
#endif
}

void matrices() {
    const auto a = numbers<float>(1024, -50, 100), b = numbers<float>(1024, -50, 100);
    vector<float> expected(768);
    for (int i = 0; i < 768; i++)
        for (int k = 0; k < 64; k++) expected[i] += a[i / 16 % 16 * 64 + k] * b[i % 16 * 64 + k];
    OnDevice<float> left(a), right(b), out(768);
    multiply<<<1, 64>>>(left.data, right.data, out.data);
    same("MFMA", out, expected);
}

// Each round reads what a later workgroup wrote in the round before.
__global__ void rotate(unsigned *ring, int rounds) {
    const auto grid = cooperative_groups::this_grid();
    for (int round = 0; round < rounds; round++) {
        const unsigned far = ring[(place() + 1001) % grid.size()];
        grid.sync();
        ring[place()] = 3 * ring[place()] + far;
        grid.sync();
    }
}

void grid_barrier() {
    int rounds = 5;
    auto expected = numbers<unsigned>(24 * 128, 0, 1000);
    OnDevice<unsigned> ring(expected);
    for (int round = 0; round < rounds; round++) {
        const auto before = expected;
        for (size_t i = 0; i < before.size(); i++) expected[i] = 3 * before[i] + before[(i + 1001) % before.size()];
    }
    void *arguments[] = {&ring.data, &rounds};
    OK(hipLaunchCooperativeKernel(rotate, dim3(24), dim3(128), arguments, 0, nullptr));
    same("grid barrier", ring, expected);
}

int main(int count, char **) {
    shuffles(), ballots(), dynamic_lds(), atomics(), halves(), grid_barrier();
    // Any argument says that the target has matrix cores.
    if (count > 1) matrices();
    puts("all agree");
}
