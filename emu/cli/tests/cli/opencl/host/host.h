// What the host programs share. Each names its cases, and runs the one that its argument gives.
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_int code;

#define SAME(got, wanted) same((long long)(got), (long long)(wanted), #got, __LINE__)
#define OK(call) SAME(call, CL_SUCCESS)
// For a call whose last argument is &code.
#define MADE(call) ({ __auto_type made = call; same(code, CL_SUCCESS, #call, __LINE__); made; })
#define REFUSED(call, wanted) ({ SAME(call, NULL); same(code, wanted, #call, __LINE__); })
#define ASK(type, function, ...) ({ type value; OK(function(__VA_ARGS__, sizeof value, &value, NULL)); value; })
#define SIZES(...) ((size_t[3]){__VA_ARGS__})
#define ALONE 0, NULL, NULL
#define SOURCE(...) #__VA_ARGS__

static void same(long long got, long long wanted, const char *what, int line) {
    if (got == wanted) return;
    fprintf(stderr, "line %d: %s is %lld, not %lld\n", line, what, got, wanted);
    exit(99);
}

static inline cl_program from_source(const char *source) {
    return MADE(clCreateProgramWithSource(context, 1, &source, NULL, &code));
}

static inline const char *log_of(cl_program program) {
    static char log[1 << 16];
    OK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    return log;
}

static inline cl_program built(cl_program program, const char *options) {
    cl_int outcome = clBuildProgram(program, 0, NULL, options, NULL, NULL);
    if (outcome != CL_SUCCESS) fputs(log_of(program), stderr);
    OK(outcome);
    return program;
}

// The kernel `k`, which alone keeps its program alive.
static inline cl_kernel kernel_of(const char *source, const char *options) {
    cl_program program = built(from_source(source), options);
    cl_kernel kernel = MADE(clCreateKernel(program, "k", &code));
    OK(clReleaseProgram(program));
    return kernel;
}

// Holds 0, 1, 2 …
static inline cl_mem counting(size_t count) {
    int *values = malloc(count * sizeof *values);
    for (size_t i = 0; i < count; i++) values[i] = i;
    cl_mem buffer = MADE(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, count * sizeof *values, values, &code));
    free(values);
    return buffer;
}

static inline int element(cl_mem buffer, size_t index) {
    int value;
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, index * sizeof value, sizeof value, &value, ALONE));
    return value;
}

static inline void run(cl_kernel kernel, cl_mem first, size_t items) {
    OK(clSetKernelArg(kernel, 0, sizeof first, &first));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, ALONE));
}

static inline int status_of(cl_event event) {
    return ASK(cl_int, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

static struct { const char *name; void (*run)(void); } cases[32];
static int case_count;

#define CASE(case_name) \
    static void case_name(void); \
    __attribute__((constructor)) static void add_##case_name(void) { \
        cases[case_count].name = #case_name, cases[case_count++].run = case_name; \
    } \
    static void case_name(void)

int main(int count, char **arguments) {
    cl_platform_id platform;
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL));
    context = MADE(clCreateContext(NULL, 1, &device, NULL, NULL, &code));
    queue = MADE(clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &code));
    for (int i = 0; i < case_count; i++) {
        if (count != 2 || strcmp(arguments[1], cases[i].name)) continue;
        cases[i].run();
        OK(clReleaseCommandQueue(queue));
        OK(clReleaseContext(context));
        puts("reached the end");
        return 0;
    }
    return 98;
}
