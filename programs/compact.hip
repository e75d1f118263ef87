// Keeps the multiples of `divisor`, in order. One workgroup walks the whole input.
#include <hip/hip_runtime.h>

extern "C" __global__ void compact(const int *in, int n, int divisor, int *out, int *count) {
    extern __shared__ int kept_by_wave[];
    const int lane = threadIdx.x % warpSize, wave = threadIdx.x / warpSize;
    const int waves = blockDim.x / warpSize;
    int total = 0;
    for (int first = 0; first < n; first += blockDim.x) {
        const int i = first + threadIdx.x;
        const bool keep = i < n && in[i] % divisor == 0;
        const unsigned long long votes = __ballot(keep);
        if (lane == 0) kept_by_wave[wave] = __popcll(votes);
        __syncthreads();
        int place = total + __popcll(votes & ((1ull << lane) - 1));
        for (int other = 0; other < waves; other++) {
            if (other < wave) place += kept_by_wave[other];
            total += kept_by_wave[other];
        }
        if (keep) out[place] = in[i];
        __syncthreads();
    }
    if (threadIdx.x == 0) *count = total;
}
