// What an empty launch costs on each OpenCL platform, and whether launches grow the memory.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ROUNDS = 5, LAUNCHES = 200000 };

static void check(cl_int code) {
    if (code == CL_SUCCESS) return;
    fprintf(stderr, "OpenCL error %d\n", code);
    exit(1);
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

static long resident_kib(void) {
    long pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    check(file && fscanf(file, "%*d %ld", &pages) == 1 ? CL_SUCCESS : CL_INVALID_OPERATION);
    fclose(file);
    return pages * 4;
}

// The best round's microseconds a launch.
static double measure(cl_command_queue queue, cl_kernel kernel, size_t items, int waits_for_each) {
    int launches = waits_for_each ? LAUNCHES / 10 : LAUNCHES;
    double best = 1e9;
    for (int round = 0; round < ROUNDS; round++) {
        double start = seconds();
        for (int i = 0; i < launches; i++) {
            check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
            if (waits_for_each) check(clFinish(queue));
        }
        check(clFinish(queue));
        double each = (seconds() - start) * 1e6 / launches;
        best = each < best ? each : best;
    }
    return best;
}

int main(void) {
    cl_platform_id platforms[8];
    cl_uint count;
    check(clGetPlatformIDs(8, platforms, &count));
    printf("%-30s %12s %12s %14s %14s\n", "microseconds", "queued", "each awaited", "1024 items", "KiB a million");
    for (cl_uint i = 0; i < count && i < 8; i++) {
        const char *source = "kernel void empty() {}";
        char name[256];
        cl_device_id device;
        cl_int code;
        check(clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL));
        check(clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL));
        cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
        cl_command_queue queue = clCreateCommandQueue(context, device, 0, &code);
        cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &code);
        check(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
        cl_kernel kernel = clCreateKernel(program, "empty", &code);
        check(code);

        double awaited = measure(queue, kernel, 1, 1), wide = measure(queue, kernel, 1024, 1);
        long before = resident_kib();
        double queued = measure(queue, kernel, 1, 0);
        printf("%-30s %12.1f %12.1f %14.1f %14ld\n", name, queued, awaited, wide, resident_kib() - before);
    }
}
