// Programs, kernels and launches. Expected values follow from the OpenCL specification.
#include "host.h"

static cl_program through_binary(cl_program program, cl_program_binary_type type) {
    size_t size = ASK(size_t, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
    const unsigned char *bytes = malloc(size);
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, NULL));
    REFUSED(clCreateProgramWithBinary(context, 1, &device, &(size_t){size / 2}, &bytes, NULL, &code), CL_INVALID_BINARY);
    program = MADE(clCreateProgramWithBinary(context, 1, &device, &size, &bytes, NULL, &code));
    SAME(ASK(cl_program_binary_type, clGetProgramBuildInfo, program, device, CL_PROGRAM_BINARY_TYPE), type);
    return program;
}

static int result_of(cl_program program) {
    cl_mem out = counting(1);
    run(MADE(clCreateKernel(program, "k", &code)), out, 1);
    return element(out, 0);
}

CASE(build_log) {
    cl_program program = from_source("kernel void k(global int *x) {\r\n*x = MISSING(sizeof TEXT);\r\n}");
    SAME(clBuildProgram(program, 0, NULL, "", NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
    SAME(strstr(log_of(program), ":2:") && strstr(log_of(program), "TEXT"), 1);
    REFUSED(clCreateKernel(program, "k", &code), CL_INVALID_PROGRAM_EXECUTABLE);
    SAME(clBuildProgram(program, 0, NULL, "-no-such-option", NULL, NULL), CL_INVALID_BUILD_OPTIONS);
    SAME(result_of(built(program, "-D MISSING(n)=n\n-DTEXT=\"\\\"a b\\\"\"")), 4);
    SAME(clBuildProgram(program, 0, NULL, "", NULL, NULL), CL_INVALID_OPERATION);
}

CASE(text_is_kept) {
    cl_program program = from_source("// caf\xe9\nconstant uchar s[] = \"\xe9\x31\";\n"
                                     "kernel void k(global int *x) { *x = s[0] * 1000 + s[1] + DIGIT + TAB; }");
    SAME(clBuildProgram(program, 0, NULL, "-DDIGIT=0 -DTAB=0 #1", NULL, NULL), CL_INVALID_BUILD_OPTIONS);
    SAME(result_of(built(program, "-DDIGIT='1' -D TAB='\\t'")), 0xe9 * 1000 + '1' + '1' + '\t');
}

CASE(linking) {
    cl_program header = from_source("int triple(int);"), library = from_source("int triple(int x) { return 3 * x; }");
    cl_program user = from_source("#include \"my/triple.h\"\nkernel void k(global int *x) { *x = triple(14); }");
    OK(clCompileProgram(library, 0, NULL, "", 0, NULL, NULL, NULL, NULL));
    OK(clCompileProgram(user, 0, NULL, "", 1, &header, (const char *[]){"my/triple.h"}, NULL, NULL));
    cl_program failed = clLinkProgram(context, 0, NULL, "", 1, &user, NULL, NULL, &code);
    SAME(code, CL_LINK_PROGRAM_FAILURE), SAME(strstr(log_of(failed), "triple") != NULL, 1);
    library = MADE(clLinkProgram(context, 0, NULL, "-create-library", 1, &library, NULL, NULL, &code));
    cl_program parts[] = {through_binary(user, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT),
                          through_binary(library, CL_PROGRAM_BINARY_TYPE_LIBRARY)};
    cl_program linked = MADE(clLinkProgram(context, 0, NULL, "", 2, parts, NULL, NULL, &code));
    SAME(result_of(linked), 42);
    SAME(result_of(built(through_binary(linked, CL_PROGRAM_BINARY_TYPE_EXECUTABLE), NULL)), 42);
}

CASE(arguments) {
    cl_kernel kernel = kernel_of(SOURCE(
        typedef struct { char c; long l; } pair;
        kernel void k(global long *out, constant int *restrict none, local int *tile, pair p, float3 v) {
            tile[1] = p.c;
            barrier(CLK_LOCAL_MEM_FENCE);
            *out = tile[1] + p.l + (long)v.z + (none ? 0 : 1000);
        }), "-cl-kernel-arg-info");
    char name[8];
    OK(clGetKernelArgInfo(kernel, 3, CL_KERNEL_ARG_TYPE_NAME, sizeof name, name, NULL));
    SAME(strcmp(name, "pair"), 0);
    SAME(ASK(cl_uint, clGetKernelArgInfo, kernel, 1, CL_KERNEL_ARG_ADDRESS_QUALIFIER), CL_KERNEL_ARG_ADDRESS_CONSTANT);
    SAME(ASK(cl_ulong, clGetKernelArgInfo, kernel, 1, CL_KERNEL_ARG_TYPE_QUALIFIER),
         CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT);
    SAME(clEnqueueTask(queue, kernel, ALONE), CL_INVALID_KERNEL_ARGS);
    SAME(clSetKernelArg(kernel, 4, 12, name), CL_INVALID_ARG_SIZE);
    SAME(clSetKernelArg(kernel, 0, 8, &(long){12345}), CL_INVALID_MEM_OBJECT);
    OK(clSetKernelArg(kernel, 1, sizeof(cl_mem), NULL));
    OK(clSetKernelArg(kernel, 2, 8, NULL));
    OK(clSetKernelArg(kernel, 3, 16, &(struct { char c; cl_long l; }){1, 20}));
    OK(clSetKernelArg(kernel, 4, 16, (float[4]){0, 0, 300}));
    cl_mem out = counting(2);
    run(MADE(clCloneKernel(kernel, &code)), out, 1);
    SAME(element(out, 0), 1321);
    OK(clSetKernelArg(kernel, 0, sizeof out, &out)), OK(clSetKernelArg(kernel, 2, 1 << 20, NULL));
    SAME(clEnqueueTask(queue, kernel, ALONE), CL_OUT_OF_RESOURCES);
}

static const char *ids = SOURCE(kernel void k(global int *out) {
    size_t x = get_global_id(0), y = get_global_id(1) - get_global_offset(1);
    out[y * get_global_size(0) + x - get_global_offset(0)] = x + 1000 * y + 10000 * get_local_size(0);
});

CASE(grids) {
    cl_mem out = counting(60);
    cl_kernel old = kernel_of(ids, ""), recent = kernel_of(ids, "-cl-std=CL3.0");
    OK(clSetKernelArg(old, 0, sizeof out, &out)), OK(clSetKernelArg(recent, 0, sizeof out, &out));
    OK(clEnqueueNDRangeKernel(queue, old, 2, SIZES(100, 1ul << 40), SIZES(10, 6), SIZES(5, 2), ALONE));
    SAME(element(out, 59), 55109);
    SAME(clEnqueueNDRangeKernel(queue, old, 2, NULL, SIZES(10, 6), SIZES(4, 2), ALONE), CL_INVALID_WORK_GROUP_SIZE);
    OK(clEnqueueNDRangeKernel(queue, recent, 2, NULL, SIZES(10, 6), SIZES(4, 2), ALONE));
    SAME(element(out, 7), 40007), SAME(element(out, 59), 25009);
    OK(clEnqueueNDRangeKernel(queue, old, 1, NULL, SIZES(0), NULL, ALONE));
    SAME(clEnqueueNDRangeKernel(queue, old, 4, NULL, SIZES(1), NULL, ALONE), CL_INVALID_WORK_DIMENSION);
}

CASE(sub_groups) {
    cl_kernel kernel = kernel_of(SOURCE(kernel void k(global int *x) {
        x[get_global_id(0)] = sub_group_scan_inclusive_add(1) + 1000 * get_num_sub_groups();
    }), "-cl-std=CL3.0");
    cl_mem out = counting(150);
    size_t size = ASK(size_t, clGetKernelSubGroupInfo, kernel, device, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, 8, SIZES(150));
    size_t count = ASK(size_t, clGetKernelSubGroupInfo, kernel, device, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, 8, SIZES(150));
    OK(clSetKernelArg(kernel, 0, sizeof out, &out));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(150), SIZES(150), ALONE));
    for (size_t i = 0; i < 150; i++) SAME(element(out, i), i % size + 1 + 1000 * count);
}

CASE(constructors_run_once) {
    cl_program program = built(from_source(SOURCE(
        struct Counter { int n; Counter() { n = 40; } };
        Counter counter;
        kernel void k(global int *x) { *x = ++counter.n; })), "-cl-std=CLC++");
    SAME(ASK(size_t, clGetProgramInfo, program, CL_PROGRAM_NUM_KERNELS), 1);
    SAME(result_of(program), 41), SAME(result_of(program), 42);
}

CASE(extension_functions) {
    cl_platform_id platform = ASK(cl_platform_id, clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
    __typeof__(clCreateCommandQueueWithProperties) *create =
        clGetExtensionFunctionAddressForPlatform(platform, "clCreateCommandQueueWithPropertiesKHR");
    SAME(create != NULL, 1);
    OK(clFinish(MADE(create(context, device, NULL, &code))));
    SAME(clGetExtensionFunctionAddressForPlatform(platform, "clNothing"), NULL);
}

CASE(stale_handles) {
    cl_mem buffer = counting(1);
    cl_kernel kernel = kernel_of(ids, "");
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    OK(clReleaseMemObject(buffer));
    SAME(clReleaseMemObject(buffer), CL_INVALID_MEM_OBJECT);
    SAME(clEnqueueTask(queue, kernel, ALONE), CL_INVALID_KERNEL_ARGS);
    SAME(clFinish((cl_command_queue)kernel), CL_INVALID_COMMAND_QUEUE);
}
