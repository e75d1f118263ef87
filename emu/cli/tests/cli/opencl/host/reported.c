// Programs that are judged by what gcnemu prints and saves, and so are run by name.
#include "host.h"
#include <sys/wait.h>
#include <unistd.h>

CASE(printing) {
    cl_kernel kernel = kernel_of(SOURCE(kernel void k(global int *x) { printf("%s %v2hld\n", "second", vload2(1, x)); }), "");
    puts("first");
    run(kernel, counting(4), 1);
    OK(clFinish(queue));
    puts("third");
}

CASE(strings) {
    const char *source = SOURCE(
        constant char word[] = "-four", many[301] = {[0 ... 299] = 'x'};
        void say(constant char *text) { printf("<%.4s>", text); }
        kernel void k(global int *x) {
            char own[] = {'a' + x[1], 0};
            say("passed");
            printf("%s %s %%s %3s %d C:\\new\\72 %s\n%s|\n", x[1] ? "yes" : "no", word + 1, own, 7, "\\n", many + x[1]);
        });
    run(kernel_of(source, ""), counting(2), 1);
    run(kernel_of(source, "-cl-opt-disable"), counting(2), 1);
}

CASE(forking) {
    cl_mem x = counting(1);
    cl_kernel kernel = kernel_of(SOURCE(kernel void k(global int *x) { ++*x; }), "");
    run(kernel, x, 1);
    OK(clFinish(queue));
    if (fork() == 0) exit(clEnqueueTask(queue, kernel, ALONE) == CL_OUT_OF_RESOURCES ? 0 : 1);
    wait(&code);
    SAME(code, 0), SAME(element(x, 0), 1);
}

CASE(leaving_early) {
    run(kernel_of(SOURCE(kernel void k(volatile global int *x) { while (*x == 0); }), ""), counting(1), 1);
    exit(0);
}

CASE(overrun) {
    cl_kernel kernel = kernel_of("kernel void k(global int *out) {\nout[get_global_id(0)] = 5;\n}", "");
    cl_mem out = counting(10);
    cl_event event;
    OK(clSetKernelArg(kernel, 0, sizeof out, &out));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(11), NULL, 0, NULL, &event));
    printf("waiting gave %d\n", clWaitForEvents(1, &event));
    run(kernel, out, 10);
    SAME(element(out, 9), 5);
}

CASE(overread) {
    cl_kernel kernel = kernel_of("kernel void k(global int *x, int by) {\nsize_t i = get_global_id(0);\nx[i] = 100 + x[i + by];\n}", "");
    cl_mem x = counting(10);
    OK(clSetKernelArg(kernel, 1, 4, &(int){1}));
    run(kernel, x, 10), run(kernel, x, 10);
    SAME(element(x, 7), 209), SAME(element(x, 8), 200), SAME(element(x, 9), 100);
    // Beyond what any driver's rounding would cover.
    OK(clSetKernelArg(kernel, 1, 4, &(int){64}));
    run(kernel, x, 1);
    SAME(element(x, 0), 202);
}

CASE(host_address) {
    int own = 1, *address = &own;
    cl_kernel kernel = kernel_of(SOURCE(kernel void k(ulong address) { *(global int *)address = 2; }), "");
    OK(clSetKernelArg(kernel, 0, sizeof address, &address));
    OK(clEnqueueTask(queue, kernel, ALONE));
    OK(clFinish(queue));
    SAME(own, 1);
}

CASE(endless) {
    run(kernel_of(SOURCE(kernel void k(volatile global int *x) { while (*x == 0); }), ""), counting(1), 1);
}

CASE(many_launches) {
    cl_program program = built(from_source(SOURCE(
        kernel void scale(global int *x, global int *same, local int *tile, float by, short2 more) {
            size_t i = get_global_id(0);
            tile[get_local_id(0)] = x[i] * by + more.y;
            same[i] = tile[get_local_id(0)];
        }
        kernel void sample(global int *x, image2d_t image, sampler_t sampler, global int *none) {
            *x = read_imagei(image, sampler, (float2)(1.75f, 0.25f)).x;
        })), "");
    cl_kernel scale = MADE(clCreateKernel(program, "scale", &code)), sample = MADE(clCreateKernel(program, "sample", &code));
    cl_mem x = counting(6);
    OK(clSetKernelArg(scale, 0, sizeof x, &x)), OK(clSetKernelArg(scale, 1, sizeof x, &x));
    OK(clSetKernelArg(scale, 2, 16, NULL)), OK(clSetKernelArg(scale, 3, 4, &(float){2}));
    OK(clSetKernelArg(scale, 4, 4, (short[]){0, -1}));
    for (int i = 0; i < 12; i++) OK(clEnqueueNDRangeKernel(queue, scale, 1, SIZES(2), SIZES(4), SIZES(2), ALONE));

    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 2, 3};
    cl_mem image = MADE(clCreateImage(context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_R, CL_SIGNED_INT16}, &shape,
                                      (short[]){11, -12, 21, 22, 31, 32}, &code));
    cl_sampler sampler = MADE(clCreateSampler(context, CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_NEAREST, &code));
    OK(clSetKernelArg(sample, 1, sizeof image, &image)), OK(clSetKernelArg(sample, 2, sizeof sampler, &sampler));
    OK(clSetKernelArg(sample, 3, sizeof x, NULL));
    run(sample, x, 1);
    SAME(element(x, 0), -12);
}

// The test makes the module from `*x = 6 * 7`.
CASE(spirv) {
    static char module[1 << 16];
    size_t size = fread(module, 1, sizeof module, fopen("k.spv", "rb"));
    REFUSED(clCreateProgramWithIL(context, module + 4, size - 4, &code), CL_INVALID_VALUE);
    cl_program program = built(MADE(clCreateProgramWithIL(context, module, size, &code)), NULL);
    cl_mem out = counting(1);
    run(MADE(clCreateKernel(program, "k", &code)), out, 1);
    SAME(element(out, 0), 42);
}
