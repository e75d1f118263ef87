// A whole OpenCL program, for `gcnemu exec`. It adds 2x to y three times, and checks the result.
// Build it with: cc saxpy.c -o saxpy -lOpenCL
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1024, LAUNCHES = 3 };

static const char *source =
    "kernel void saxpy(float a, global const float *x, global float *y) {\n"
    "    size_t i = get_global_id(0);\n"
    "    y[i] += a * x[i];\n"
    "}\n";

static void check(cl_int code, const char *what) {
    if (code == CL_SUCCESS) return;
    fprintf(stderr, "cannot %s: OpenCL error %d\n", what, code);
    exit(1);
}

int main(void) {
    cl_platform_id platform;
    cl_device_id device;
    cl_int code;
    char name[256];
    check(clGetPlatformIDs(1, &platform, NULL), "find a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL), "find a GPU");
    check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL), "ask for its name");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
    check(code, "make a context");
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &code);
    check(code, "make a queue");

    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &code);
    check(code, "make the program");
    if ((code = clBuildProgram(program, 0, NULL, NULL, NULL, NULL)) != CL_SUCCESS) {
        char log[4096] = "";
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        fprintf(stderr, "%s\n", log);
    }
    check(code, "build the program");
    cl_kernel kernel = clCreateKernel(program, "saxpy", &code);
    check(code, "find the kernel");

    float a = 2, values[COUNT];
    for (int i = 0; i < COUNT; i++) values[i] = i;
    cl_mem x = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, &code);
    check(code, "make x");
    cl_mem y = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, &code);
    check(code, "make y");
    check(clSetKernelArg(kernel, 0, sizeof a, &a), "pass a");
    check(clSetKernelArg(kernel, 1, sizeof x, &x), "pass x");
    check(clSetKernelArg(kernel, 2, sizeof y, &y), "pass y");

    size_t items = COUNT;
    for (int i = 0; i < LAUNCHES; i++)
        check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL), "launch");
    check(clEnqueueReadBuffer(queue, y, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL), "read y");

    int wrong = 0;
    for (int i = 0; i < COUNT; i++) wrong += values[i] != (1 + LAUNCHES * a) * i;
    printf("%s on %s\n", wrong ? "wrong" : "right", name);
    return wrong != 0;
}
