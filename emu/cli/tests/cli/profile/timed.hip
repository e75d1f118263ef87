#include <hip/hip_runtime.h>
#include <cstdio>

extern "C" __global__ void count(int *counts) {
    int at = blockIdx.x * blockDim.x + threadIdx.x;
    if (++counts[at] == 3 && at == 0) printf("the first has %d\n", counts[at]);
}

int main() {
    hipDeviceProp_t card;
    hipEvent_t start, stop;
    int *counts;
    float milliseconds;
    if (hipGetDeviceProperties(&card, 0) || hipMalloc(&counts, 4 << 16) || hipMemset(counts, 0, 4 << 16)) return 1;
    printf("%d compute units at %d kHz\n", card.multiProcessorCount, card.clockRate);
    if (hipEventCreate(&start) || hipEventCreate(&stop) || hipEventRecord(start)) return 1;
    for (int launch = 0; launch < 3; launch++) count<<<256, 256>>>(counts);
    if (hipEventRecord(stop) || hipEventSynchronize(stop) || hipEventElapsedTime(&milliseconds, start, stop)) return 1;
    printf("%g\n", milliseconds / 1e3);
}
