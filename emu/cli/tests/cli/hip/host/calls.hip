// The calls of the runtime, checked against what HIP's headers say of them.
#include "host.h"

#include <hip/hip_cooperative_groups.h>
#include <hip/hip_ext.h>
#include <hip/hip_fp16.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

// HIP 5.2 lacks it.
extern "C" __attribute__((weak)) hipError_t hipDeviceSetLimit(hipLimit_t, size_t);

__device__ int counter = 5;
__constant__ int table[4] = {1, 2, 3, 4};
__managed__ int shared_by_both = 7;

__global__ void step(int *value, int digit) { *value = *value * 10 + digit; }
__global__ void count(int *out) { *out = (counter += table[2]) + shared_by_both++; }
__global__ void point(const int **out) { *out = table + 2; }
__global__ void wait_for(volatile int *flag) { while (!*flag) {} }
__global__ void __launch_bounds__(128) bounded(int *out) {
    __shared__ int room[2048];
    room[threadIdx.x] = threadIdx.x;
    __syncthreads();
    *out = room[*out];
}

struct Mixed { char small; double wide; int *out; };
__global__ void unpack(short first, Mixed mixed, char last) { *mixed.out = first + mixed.small + mixed.wide + last; }

__global__ void sizes(unsigned *out) {
    atomicAdd(out, 1);
    out[1] = gridDim.x, out[2] = gridDim.y, out[3] = blockDim.z;
}

__global__ void rotate(int *ring, int *valid) {
    auto grid = cooperative_groups::this_grid();
    *valid = grid.is_valid();
    for (int turn = 0; turn < 3 && grid.is_valid(); turn++) {
        int next = ring[(blockIdx.x + 1) % gridDim.x];
        grid.sync();
        ring[blockIdx.x] = next;
        grid.sync();
    }
}

CASE(device) {
    hipDeviceProp_t about[2];
    memset(about, 0x55, sizeof about);
    OK(hipGetDeviceProperties(about, 0));
    SAME(about->pageableMemoryAccessUsesHostPageTables, 0);
    SAME(about[1].name[0], 0x55);
    SAME(strcmp(about->gcnArchName, "gfx906"), 0);
    SAME(about->gcnArch, 906);
    SAME(about->major, 9);
    SAME(about->warpSize, 64);
    SAME(about->sharedMemPerBlock, 65536);
    SAME(about->maxThreadsPerMultiProcessor, 2560);
    SAME(about->arch.hasWarpShuffle && about->arch.has3dGrid && !about->arch.hasDynamicParallelism, 1);
#define AGREE(field, attribute) { \
    int value; \
    OK(hipDeviceGetAttribute(&value, hipDeviceAttribute##attribute, 0)); \
    SAME(about->field, value); \
    SAME(value > 0, 1); }
    AGREE(regsPerBlock, MaxRegistersPerBlock) AGREE(warpSize, WarpSize) AGREE(maxThreadsPerBlock, MaxThreadsPerBlock)
    AGREE(maxThreadsDim[2], MaxBlockDimZ) AGREE(maxGridSize[2], MaxGridDimZ) AGREE(clockRate, ClockRate)
    AGREE(memoryBusWidth, MemoryBusWidth) AGREE(totalConstMem, TotalConstantMemory) AGREE(l2CacheSize, L2CacheSize)
    AGREE(multiProcessorCount, MultiprocessorCount) AGREE(clockInstructionRate, ClockInstructionRate)
    AGREE(maxSharedMemoryPerMultiProcessor, MaxSharedMemoryPerMultiprocessor) AGREE(memPitch, MaxPitch)
    AGREE(canMapHostMemory, CanMapHostMemory) AGREE(cooperativeLaunch, CooperativeLaunch)
    AGREE(texturePitchAlignment, TexturePitchAlignment) AGREE(managedMemory, ManagedMemory)
    AGREE(concurrentManagedAccess, ConcurrentManagedAccess) AGREE(sharedMemPerBlock, MaxSharedMemoryPerBlock)
    int number;
    OK(hipGetDeviceCount(&number));
    SAME(number, 1);
    OK(hipRuntimeGetVersion(&number));
    SAME(number / 10000000, HIP_VERSION_MAJOR);
    SAME(hipSetDevice(1), hipErrorInvalidDevice);
    SAME(__half2float(__float2half(1.0009f)) * 1024, 1025);
}

CASE(errors) {
    int *value = on_device<int>(1), host[2];
    SAME(hipMemcpy(host, value, 8, hipMemcpyDeviceToHost), hipErrorInvalidValue);
    OK(hipDeviceSynchronize());
    std::thread([] { OK(hipGetLastError()); }).join();
    SAME(hipPeekAtLastError(), hipErrorInvalidValue);
    SAME(hipGetLastError(), hipErrorInvalidValue);
    OK(hipGetLastError());
    SAME(hipMemcpy(host, value, 4, (hipMemcpyKind)7), hipErrorInvalidMemcpyDirection);
    SAME(hipMemcpy(nullptr, value, 4, hipMemcpyDefault), hipErrorInvalidValue);
    SAME(hipMemset(host, 0, 4), hipErrorInvalidValue);
    SAME(hipFree(host), hipErrorInvalidValue);
    void *huge = host;
    SAME(hipMalloc(&huge, -1), hipErrorOutOfMemory);
    SAME(huge, 0);
    SAME(strcmp(hipGetErrorName(hipErrorOutOfMemory), "hipErrorOutOfMemory"), 0);

    SAME(hipHostMalloc(&huge, 4, hipHostMallocCoherent | hipHostMallocNonCoherent), hipErrorInvalidValue);
    SAME(hipEventElapsedTime(nullptr, nullptr, nullptr), hipErrorInvalidValue);
    SAME(hipMemset2D(value, 1, 0, 2, 1), hipErrorInvalidValue);

    step<<<0, 1>>>(value, 1);
    SAME(hipGetLastError(), hipErrorInvalidConfiguration);
    step<<<1, 1025>>>(value, 1);
    SAME(hipGetLastError(), hipErrorInvalidConfiguration);
    step<<<1 << 22, 1024>>>(value, 1);
    SAME(hipGetLastError(), hipErrorInvalidConfiguration);
    step<<<1, 1, 65537>>>(value, 1);
    SAME(hipGetLastError(), hipErrorInvalidValue);
    bounded<<<1, 256>>>(value);
    SAME(hipGetLastError(), hipErrorLaunchFailure);
    SAME(hipLaunchKernel(host, 1, 1, nullptr, 0, 0), hipErrorInvalidDeviceFunction);
    SAME(fetched(value), 0);

    OK(hipFree(value));
    SAME(hipFree(value), hipErrorInvalidValue);
    SAME(hipMemcpy(host, value, 4, hipMemcpyDefault), hipErrorInvalidValue);
    hipStream_t stream;
    OK(hipStreamCreate(&stream));
    SAME(hipEventRecord((hipEvent_t)stream), hipErrorInvalidHandle);
    OK(hipStreamDestroy(stream));
    SAME(hipStreamSynchronize(stream), hipErrorInvalidHandle);
}

CASE(kinds_of_memory) {
    int *device = on_device<int>(4), *host = pinned<int>(4), *managed, own[4] = {};
    OK(hipMallocManaged(&managed, 16));
    OK(hipHostRegister(own, sizeof own, 0));
    SAME(hipHostRegister(own + 3, 8, 0), hipErrorHostMemoryAlreadyRegistered);
    for (int *pointer : {device, host, managed, own}) {
        OK(hipMemsetD32(pointer, 4, 4));
        step<<<1, 1>>>(pointer + 3, 2);
        OK(hipDeviceSynchronize());
        SAME(pointer == device ? fetched(pointer + 3) : pointer[3], 42);
        hipPointerAttribute_t about;
        OK(hipPointerGetAttributes(&about, pointer + 1));
        SAME(about.memoryType, pointer == device ? hipMemoryTypeDevice : hipMemoryTypeHost);
        SAME(about.devicePointer, pointer + 1);
        SAME(about.isManaged, pointer == managed);
        void *base;
        size_t size;
        OK(hipMemGetAddressRange(&base, &size, pointer + 2));
        SAME(base, pointer);
        SAME(size, 16);
        // ROCm writes a bool and an unsigned.
        bool flags[2] = {false, true};
        unsigned sizes[2] = {0, 7};
        OK(hipPointerGetAttribute(flags, HIP_POINTER_ATTRIBUTE_IS_MANAGED, pointer));
        OK(hipPointerGetAttribute(sizes, HIP_POINTER_ATTRIBUTE_RANGE_SIZE, pointer));
        SAME(flags[0] * 10 + flags[1], pointer == managed ? 11 : 1);
        SAME(sizes[0] * 10 + sizes[1], 167);
    }
    OK(hipMemPrefetchAsync(managed, 16, hipCpuDeviceId, 0));
    OK(hipHostUnregister(own));
    SAME(hipHostUnregister(own), hipErrorHostMemoryNotRegistered);

    size_t before, during, after, total;
    OK(hipMemGetInfo(&before, &total));
    OK(hipMallocAsync((void **)&device, 1000, 0));
    OK(hipMemGetInfo(&during, &total));
    step<<<1, 1>>>(device, 1);
    OK(hipFreeAsync(device, 0));
    OK(hipDeviceSynchronize());
    OK(hipMemGetInfo(&after, &total));
    SAME(before - during, 1000);
    SAME(after, before);
}

CASE(ahead_of_its_frees) {
    size_t free, total;
    OK(hipMemGetInfo(&free, &total));
    int *flag = pinned<int>(1);
    wait_for<<<1, 1>>>(flag);
    std::thread([=] { usleep(100000), *flag = 1; }).detach();
    for (int turn = 0; turn < 40; turn++) {
        int *room;
        OK(hipMallocAsync((void **)&room, total / 16, 0));
        step<<<1, 1>>>(room, 1);
        OK(hipFreeAsync(room, 0));
    }
    OK(hipDeviceSynchronize());
}

CASE(limits) {
    const hipLimit_t stack = (hipLimit_t)0;
    size_t value;
    for (hipLimit_t limit : {stack, hipLimitMallocHeapSize}) {
        OK(hipDeviceSetLimit(limit, 65536));
        OK(hipDeviceGetLimit(&value, limit));
        SAME(value, 65536);
    }
    SAME(hipDeviceSetLimit(stack, 128 << 10), hipErrorInvalidValue);
}

CASE(forks) {
    int *flag = pinned<int>(1), status;
    wait_for<<<1, 1>>>(flag);
    for (bool uses_hip : {false, true}) {
        if (!fork()) {
            alarm(20);
            exit(uses_hip ? hipDeviceSynchronize() : 0);
        }
        wait(&status);
        SAME(status, (uses_hip ? hipErrorNotInitialized : 0) << 8);
    }
    *flag = 1;
}

CASE(boxes) {
    unsigned char host[4][5][6], back[4][5][6] = {};
    for (int at = 0; at < 120; at++) (&host[0][0][0])[at] = at + 1;
    hipPitchedPtr device;
    OK(hipMalloc3D(&device, make_hipExtent(7, 4, 3)));
    OK(hipMemset3D(device, 200, make_hipExtent(7, 4, 3)));
    hipMemcpy3DParms copy = {};
    copy.srcPtr = make_hipPitchedPtr(host, 6, 6, 5), copy.srcPos = make_hipPos(1, 2, 1);
    copy.dstPtr = device, copy.dstPos = make_hipPos(2, 1, 1);
    copy.extent = make_hipExtent(3, 2, 2), copy.kind = hipMemcpyHostToDevice;
    OK(hipMemcpy3D(&copy));
    for (int z = 0; z < 3; z++) {
        char *slice = (char *)device.ptr + z * 4 * device.pitch;
        OK(hipMemset2DAsync(slice + 5, device.pitch, 201, 1, 3, 0));
        OK(hipMemcpy2D(back[z], 6, slice, device.pitch, 6, 4, hipMemcpyDeviceToHost));
        for (int y = 0; y < 5; y++)
            for (int x = 0; x < 6; x++) {
                bool copied = z >= 1 && y >= 1 && y < 3 && x >= 2 && x < 5;
                SAME(back[z][y][x], y == 4 ? 0 : copied ? host[z][y + 1][x - 1] : x == 5 && y < 3 ? 201 : 200);
            }
    }
    hip_Memcpy2D plane = {};
    plane.srcMemoryType = hipMemoryTypeDevice, plane.srcDevice = device.ptr, plane.srcPitch = device.pitch;
    plane.dstMemoryType = hipMemoryTypeHost, plane.dstHost = back[3], plane.dstPitch = 6;
    plane.srcXInBytes = 2, plane.srcY = 5, plane.dstY = 1, plane.WidthInBytes = 2, plane.Height = 2;
    OK(hipMemcpyParam2D(&plane));
    SAME(back[3][2][1], host[1][3][2]);
    plane.dstY = plane.dstPitch = 0;
    OK(hipMemcpyParam2D(&plane));
    SAME(back[3][0][3], host[1][3][2]);
    HIP_MEMCPY3D box = {};
    unsigned char tight[2][2][3];
    box.srcMemoryType = hipMemoryTypeDevice, box.srcDevice = device.ptr, box.srcPitch = device.pitch, box.srcHeight = 4;
    box.dstMemoryType = hipMemoryTypeHost, box.dstHost = tight, box.dstPitch = 3, box.dstHeight = 2;
    box.srcXInBytes = 2, box.srcY = box.srcZ = 1, box.WidthInBytes = 3, box.Height = box.Depth = 2;
    OK(hipDrvMemcpy3D(&box));
    for (int at = 0; at < 12; at++) SAME((&tight[0][0][0])[at], host[1 + at / 6][2 + at / 3 % 2][1 + at % 3]);
    copy.dstPos.z = 2;
    SAME(hipMemcpy3D(&copy), hipErrorInvalidValue);
    SAME(hipMemcpy2D(back, 5, device.ptr, device.pitch, 6, 4, hipMemcpyDeviceToHost), hipErrorInvalidPitchValue);
    OK(hipMemsetD16(device.ptr, 0x1234, 3));
    SAME(fetched((unsigned *)device.ptr + 1), 0x00c81234);
}

CASE(symbols) {
    int *out = on_device<int>(1), value = 30, *address;
    SAME(shared_by_both++, 7);
    OK(hipMemcpyToSymbol(HIP_SYMBOL(table), &value, 4, 8));
    count<<<1, 1>>>(out);
    SAME(fetched(out), 35 + 8);
    SAME(shared_by_both, 9);
    OK(hipGetSymbolAddress((void **)&address, HIP_SYMBOL(counter)));
    step<<<1, 1>>>(address, 1);
    step<<<1, 1>>>(&shared_by_both, 2);
    OK(hipMemcpyFromSymbol(&value, HIP_SYMBOL(counter), 4));
    SAME(value, 351);
    SAME(shared_by_both, 92);
    size_t size;
    OK(hipGetSymbolSize(&size, HIP_SYMBOL(table)));
    SAME(size, 16);
    SAME(hipMemcpyToSymbol(HIP_SYMBOL(table), &value, 4, 14), hipErrorInvalidValue);
    SAME(hipGetSymbolSize(&size, (const void *)&value), hipErrorInvalidSymbol);
    OK(hipDeviceReset());
    SAME(hipFree(out), hipErrorInvalidValue);
    count<<<1, 1>>>(out = on_device<int>(1));
    SAME(fetched(out), 8 + 92);
}

CASE(address_from_a_kernel) {
    const int **address = pinned<const int *>(1);
    point<<<1, 1>>>(address);
    OK(hipDeviceSynchronize());
    SAME(fetched(*address), 3);
}

static void host_step(hipStream_t, hipError_t status, void *value) {
    OK(status);
    *(int *)value = *(int *)value * 10 + 3;
}

CASE(streams) {
    int *flag = pinned<int>(1), *value = pinned<int>(1), *other = on_device<int>(1);
    hipStream_t first, second, apart;
    hipEvent_t start, middle;
    OK(hipStreamCreate(&first));
    OK(hipStreamCreateWithFlags(&second, hipStreamNonBlocking));
    OK(hipStreamCreateWithFlags(&apart, hipStreamNonBlocking));
    OK(hipEventCreate(&start));
    OK(hipEventCreate(&middle));
    OK(hipEventRecord(start, first));
    wait_for<<<1, 1, 0, first>>>(flag);
    step<<<1, 1>>>(value, 1);
    step<<<1, 1, 0, hipStreamPerThread>>>(value, 2);
    OK(hipStreamAddCallback(hipStreamPerThread, host_step, value, 0));
    OK(hipEventRecord(middle, hipStreamPerThread));
    OK(hipStreamWaitEvent(second, middle, 0));
    step<<<1, 1, 0, second>>>(value, 4);
    OK(hipMemcpyAsync(other, value, 4, hipMemcpyHostToDevice, second));

    float milliseconds;
    SAME(hipStreamQuery(second), hipErrorNotReady);
    SAME(hipStreamQuery(0), hipErrorNotReady);
    SAME(hipEventQuery(middle), hipErrorNotReady);
    SAME(hipEventElapsedTime(&milliseconds, start, middle), hipErrorNotReady);
    OK(hipGetLastError());
    SAME(*value, 0);
    // The host allocates and copies while a kernel runs.
    int *one = on_device<int>(1);
    OK(hipMemsetD32Async(one, 1, 1, apart));
    OK(hipMemcpyAsync(flag, one, 4, hipMemcpyDeviceToHost, apart));
    OK(hipStreamSynchronize(second));
    SAME(fetched(other), 1234);
    OK(hipEventElapsedTime(&milliseconds, start, middle));
    SAME(milliseconds > 0, 1);
}

CASE(threads) {
    std::vector<std::thread> threads;
    for (int digit = 1; digit <= 4; digit++)
        threads.emplace_back([=] {
            for (int turn = 0; turn < 200; turn++) {
                int *value = on_device<int>(1);
                OK(hipMemsetD32Async(value, turn, 1, hipStreamPerThread));
                step<<<1, 1, 0, turn % 2 ? hipStreamPerThread : 0>>>(value, digit);
                SAME(fetched(value), 10 * turn + digit);
                OK(hipFree(value));
            }
        });
    for (auto &thread : threads) thread.join();
}

CASE(launches) {
    int *out = on_device<int>(1);
    unpack<<<1, 1>>>(1000, Mixed{20, 300, out}, 4);
    SAME(fetched(out), 1324);
    unsigned *seen = pinned<unsigned>(4);
    hipEvent_t before, after;
    OK(hipEventCreate(&before));
    OK(hipEventCreate(&after));
    hipExtLaunchKernelGGL(sizes, dim3(3, 5), dim3(2, 3, 7), 0, 0, before, after, 0, seen);
    OK(hipEventSynchronize(after));
    SAME(seen[0], 15 * 42);
    SAME(seen[1] * 100 + seen[2] * 10 + seen[3], 357);
}

CASE(cooperation) {
    int *ring = pinned<int>(100), *valid = pinned<int>(1), blocks;
    for (int at = 0; at < 100; at++) ring[at] = at;
    void *arguments[] = {&ring, &valid};
    OK(hipLaunchCooperativeKernel(rotate, 100, 128, arguments, 0, 0));
    OK(hipDeviceSynchronize());
    for (int at = 0; at < 100; at++) SAME(ring[at], (at + 3) % 100);
    rotate<<<100, 128>>>(ring, valid);
    SAME(fetched(valid), 0);
    OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, rotate, 128, 0));
    SAME(hipLaunchCooperativeKernel(rotate, 64 * blocks + 1, 128, arguments, 0, 0), hipErrorCooperativeLaunchTooLarge);
}

CASE(occupancy) {
    hipFuncAttributes about;
    OK(hipFuncGetAttributes(&about, (const void *)bounded));
    SAME(about.sharedSizeBytes, 8192);
    SAME(about.maxThreadsPerBlock, 128);
    SAME(about.maxDynamicSharedSizeBytes, 65536 - 8192);
    int blocks, size;
    OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, bounded, 64, 8192));
    SAME(blocks, 4);
    OK(hipOccupancyMaxPotentialBlockSize(&blocks, &size, bounded, 0, 0));
    SAME(size, 128);
    SAME(blocks, 8 * 64);
}
