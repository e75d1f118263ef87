// Cases whose output, or whose failure, the test looks at.
#include "host.h"

#include <cassert>
#include <unistd.h>

#define FORMAT "%s|%5d|%-6.2f|%llx|%c|%*d|%e|%hhu|%%|%.3s\n"
#define VALUES(id) "a string of more than fifty-six bytes, which takes two packets", -id, id / 3.0f, \
    0x123456789abull << id, 'a' + id, 4, id, 1e100 * id, 300 + id, "abcdef"

__global__ void talk(int *lengths) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    if (id % 50 < 2) lengths[id] = printf("%d " FORMAT, id, VALUES((id % 9)));
}

__global__ void spell(void *null) {
    printf("%p %c", null, 0xc3);
    printf("%c\n", 0xa9);
}

__global__ void insist(int limit) { assert(threadIdx.x < limit); }
__global__ void hold(volatile int *flags) { flags[1] = 1; while (!flags[0]) {} }
__global__ void wait_for_all() { __ockl_grid_sync(); }

namespace demo {
template <typename T> __global__ void reverse(T *values, T factor) {
    extern __shared__ T room[];
    room[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    values[threadIdx.x] = factor * room[blockDim.x - 1 - threadIdx.x];
}
}

static void reverse(float *values, int count) { demo::reverse<<<1, count, 4 * count>>>(values, 2.0f); }

CASE(printing) {
    int *lengths = pinned<int>(1000);
    talk<<<5, 200>>>(lengths);
    OK(hipDeviceSynchronize());
    for (int id = 0; id < 1000; id++)
        if (id % 50 < 2) SAME(lengths[id], fprintf(stderr, "%d " FORMAT, id, VALUES((id % 9))));
}

CASE(printing_at_exit) { talk<<<1, 1>>>(on_device<int>(1)); }

CASE(spelling) { spell<<<1, 1>>>(nullptr); }

CASE(unwritten) {
    float *values = on_device<float>(64), *copy = on_device<float>(64);
    OK(hipMemset(values, 0, 4 * 60));
    OK(hipMemcpy(copy, values, 4 * 64, hipMemcpyDeviceToDevice));
    reverse(copy, 60);
    OK(hipDeviceSynchronize());
    fputs("sixty were written\n", stderr);
    for (int again = 0; again < 2; again++) reverse(values, 64);
}

CASE(freed) {
    float *values = on_device<float>(64);
    OK(hipFree(values));
    reverse(values, 64);
    SAME(hipDeviceSynchronize(), hipErrorIllegalAddress);
}

CASE(assertion) {
    insist<<<1, 64>>>(64);
    OK(hipDeviceSynchronize());
    insist<<<4, 64>>>(10);
    SAME(hipDeviceSynchronize(), hipErrorAssert);
    OK(hipDeviceReset());
    talk<<<1, 1>>>(on_device<int>(1));
    OK(hipDeviceSynchronize());
}

CASE(overrun) {
    float *values = on_device<float>(64), value;
    reverse(values, 128);
    SAME(hipMemcpy(&value, values, 4, hipMemcpyDeviceToHost), hipErrorIllegalAddress);
    SAME(hipGetLastError(), hipErrorIllegalAddress);
    SAME(hipGetLastError(), hipErrorIllegalAddress);
    SAME(hipMalloc(&values, 4), hipErrorIllegalAddress);
    OK(hipDeviceReset());
    reverse(on_device<float>(64), 64);
    OK(hipDeviceSynchronize());
}

CASE(host_pointer) {
    std::vector<float> values(64, 1);
    OK(hipHostRegister(values.data(), 256, 0));
    OK(hipHostUnregister(values.data()));
    reverse(values.data(), 64);
    SAME(hipDeviceSynchronize(), hipErrorIllegalAddress);
    SAME(values[0], 1);
}

CASE(uncooperative) {
    wait_for_all<<<4, 64>>>();
    SAME(hipDeviceSynchronize() != hipSuccess, 1);
}

__device__ int variable;

CASE(refusals) {
    int host[4] = {}, *device = on_device<int>(4);
    hipStream_t stream;
    OK(hipStreamCreate(&stream));
    OK(hipStreamDestroy(stream));
    SAME(hipMemcpy(nullptr, host, 4, hipMemcpyHostToDevice), hipErrorInvalidValue);
    SAME(hipMemcpy(host, device, -4, hipMemcpyDeviceToHost), hipErrorInvalidValue);
    SAME(hipMemcpy(host, device, 4, (hipMemcpyKind)7), hipErrorInvalidMemcpyDirection);
    SAME(hipMemcpy2D(host, 4, device, 8, 8, 2, hipMemcpyDeviceToHost), hipErrorInvalidPitchValue);
    SAME(hipMemcpyToSymbol(HIP_SYMBOL(variable), host, 8), hipErrorInvalidValue);
    SAME(hipMemcpyToSymbol("variable", host, 4), hipErrorInvalidSymbol);
    SAME(hipLaunchKernel(host, 1, 1, nullptr, 0, 0), hipErrorInvalidDeviceFunction);
    insist<<<1, 1, 0, stream>>>(1);
}

CASE(turns) {
    volatile int *flags = pinned<int>(2);
    hipStream_t other;
    OK(hipStreamCreateWithFlags(&other, hipStreamNonBlocking));
    hold<<<1, 1>>>(flags);
    while (!flags[1]) usleep(1000);
    insist<<<1, 1, 0, other>>>(1);
    sleep(7);
    flags[0] = 1;
}

CASE(graphs) {
    hipGraph_t graph;
    SAME(hipGraphCreate(&graph, 0), hipErrorNotSupported);
    SAME(hipGraphCreate(&graph, 0), hipErrorNotSupported);
}

CASE(target) {
    hipDeviceProp_t about;
    OK(hipGetDeviceProperties(&about, 0));
    reverse(on_device<float>(4), 4);
    printf("%s: %s\n", about.gcnArchName, hipGetErrorName(hipGetLastError()));
}

CASE(captured) {
    float *values = pinned<float>(6);
    for (int at = 0; at < 6; at++) values[at] = at;
    insist<<<1, 1>>>(1);
    reverse(values + 2, 4);
    OK(hipDeviceSynchronize());
}
