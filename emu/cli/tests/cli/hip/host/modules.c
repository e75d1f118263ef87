// The module interface of HIP 7, found by name as Triton finds it. Debian has no headers for it, so
// the offsets here are those of hip_runtime_api.h in HIP 7.1.
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SAME(got, wanted) \
    if ((long long)(got) != (long long)(wanted)) return fprintf(stderr, "line %d: %s\n", __LINE__, #got), 99
#define HIP(name) ((int (*)())entry(#name))
#define OK(call) SAME(call, 0)

static int (*find)(const char *, void **, int, uint64_t, int *);

static void *entry(const char *name) {
    void *address;
    if (find(name, &address, 701, 0, NULL)) abort();
    return address;
}

int main(int count, char **arguments) {
    void *library = dlopen(getenv("TRITON_LIBHIP_PATH"), RTLD_NOW), *nothing;
    find = dlsym(library, "hipGetProcAddress");
    int number;
    SAME(find("malloc", &nothing, 701, 0, &number), 1);
    SAME(number, 1);
    OK(HIP(hipDriverGetVersion)(&number));
    SAME(number / 10000000, 7);

    union { char bytes[1480]; int ints[370]; } about;
    memset(&about, 0x55, sizeof about);
    OK(HIP(hipGetDeviceProperties)(&about, 0));
    SAME(about.bytes[1471] + about.bytes[1472], 0x55);
    SAME(strcmp(about.bytes + 1160, "gfx942"), 0);
    SAME(about.ints[296 / 4], 65536); // sharedMemPerBlock
    SAME(about.ints[308 / 4], 64);    // warpSize
    SAME(about.ints[364 / 4], 4);     // minor
    SAME(about.ints[388 / 4], 304);   // multiProcessorCount
    SAME(about.ints[624 / 4], 2048);  // maxThreadsPerMultiProcessor
    SAME(about.ints[688 / 4], 1);     // cooperativeLaunch

    static char image[1 << 20];
    SAME(fread(image, 1, sizeof image, fopen(arguments[1], "rb")) > 0, 1);
    for (int from_file = 0; from_file < 2; from_file++) {
        void *module, *function;
        int *values, *bias;
        size_t size;
        OK(from_file ? HIP(hipModuleLoad)(&module, arguments[1]) : HIP(hipModuleLoadData)(&module, image));
        SAME(HIP(hipModuleGetFunction)(&function, module, "missing"), 500);
        OK(HIP(hipModuleGetFunction)(&function, module, "add"));
        OK(HIP(hipModuleGetGlobal)(&bias, &size, module, "bias"));
        SAME(size, 4);
        OK(HIP(hipMemsetD32)(bias, 100, (size_t)1));
        OK(HIP(hipMallocManaged)(&values, (size_t)400, 1));
        OK(HIP(hipPointerGetAttribute)(&number, 2, values));
        SAME(number, 3);

        struct { short amount; int *values; } packed = {7, values};
        size = sizeof packed;
        void *pointers[] = {&packed.amount, &packed.values}, *extra[] = {(void *)1, &packed, (void *)2, &size, (void *)3};
        OK(HIP(hipModuleLaunchKernel)(function, 2, 1, 1, 50, 1, 1, 0, NULL, pointers, NULL));
        OK(HIP(hipModuleLaunchKernel)(function, 1, 1, 1, 50, 1, 1, 0, NULL, NULL, extra));
        struct { unsigned sizes[7]; void *stream, *attributes; unsigned count; } shape = {{1, 1, 1, 10, 1, 1}};
        OK(HIP(hipDrvLaunchKernelEx)(&shape, function, pointers, NULL));
        size = 12;
        SAME(HIP(hipModuleLaunchKernel)(function, 1, 1, 1, 50, 1, 1, 0, NULL, NULL, extra), 1);
        OK(HIP(hipModuleUnload)(module));
        SAME(values[9] * 1000000 + values[49] * 1000 + values[99], 321214107);
        SAME(HIP(hipModuleLaunchKernel)(function, 1, 1, 1, 1, 1, 1, 0, NULL, pointers, NULL) != 0, 1);
    }
    // HIP_MEMCPY3D: two ends, each with origin, level, type, host, device, array, pitch and height.
    char from[2][2][4] = {{"abc", "def"}, {"ghi", "jkl"}}, to[9] = "";
    size_t box[] = {1, 0, 0, 0, 1, (size_t)from, 0, 0, 4, 2, 0, 0, 0, 0, 1, (size_t)to, 0, 0, 2, 2, 2, 2, 2};
    OK(HIP(hipDrvMemcpy3D)(box));
    SAME(strcmp(to, "bcefhikl"), 0);
    SAME(HIP(hipModuleLoadData)(&nothing, "not code"), 200);
    puts("reached the end");
}
