// Buffers and images. Expected values follow from the OpenCL specification.
#include "host.h"
#include <fenv.h>
#include <math.h>

static const char *twice = SOURCE(kernel void k(global int *x) { x[get_global_id(0)] *= 2; });

CASE(rectangles) {
    cl_mem grid = counting(1000), other = counting(1000);
    int box[2][3][5] = {0};
    OK(clEnqueueReadBufferRect(queue, grid, CL_TRUE, SIZES(4, 2, 3), SIZES(4, 1, 0), SIZES(12, 2, 2), 40, 400,
                               20, 60, box, ALONE));
    SAME(box[0][1][1], 321), SAME(box[1][2][3], 433), SAME(box[1][2][4], 0), SAME(box[1][0][1], 0);
    OK(clEnqueueWriteBufferRect(queue, other, CL_FALSE, SIZES(0), SIZES(4, 1, 1), SIZES(8, 2, 1), 0, 0, 20, 60,
                                box, ALONE));
    SAME(element(other, 1), 422), SAME(element(other, 2), 431), SAME(element(other, 4), 4);
    // Columns side by side share rows, but no byte.
    OK(clEnqueueCopyBufferRect(queue, grid, grid, SIZES(0), SIZES(8), SIZES(8, 5, 1), 40, 0, 40, 0, ALONE));
    SAME(element(grid, 43), 41);
    SAME(clEnqueueCopyBufferRect(queue, grid, grid, SIZES(0), SIZES(4), SIZES(8, 5, 1), 40, 0, 40, 0, ALONE),
         CL_MEM_COPY_OVERLAP);
    SAME(clEnqueueCopyBuffer(queue, grid, other, 4, 0, -1, ALONE), CL_INVALID_VALUE);
    OK(clEnqueueFillBuffer(queue, grid, (int[]){7, 8}, 8, 16, 3200, ALONE));
    SAME(element(grid, 4), 7), SAME(element(grid, 803), 8), SAME(element(grid, 804), 804);
    SAME(clEnqueueFillBuffer(queue, grid, (int[]){7, 8}, 8, 4, 8, ALONE), CL_INVALID_VALUE);
}

CASE(sub_buffers) {
    cl_mem whole = counting(256);
    cl_buffer_region region = {256, 128}, crooked = {4, 8};
    cl_mem part = MADE(clCreateSubBuffer(whole, CL_MEM_HOST_READ_ONLY, CL_BUFFER_CREATE_TYPE_REGION, &region, &code));
    run(kernel_of(twice, ""), part, 32);
    SAME(element(whole, 63), 63), SAME(element(whole, 65), 130), SAME(element(whole, 96), 96);
    SAME(clEnqueueCopyBuffer(queue, whole, part, 260, 0, 8, ALONE), CL_MEM_COPY_OVERLAP);
    SAME(clEnqueueWriteBuffer(queue, part, CL_TRUE, 0, 4, &code, ALONE), CL_INVALID_OPERATION);
    REFUSED(clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &crooked, &code),
            CL_MISALIGNED_SUB_BUFFER_OFFSET);
    OK(clReleaseMemObject(whole));
    SAME(element(part, 2), 132);
}

static void count_end(cl_mem, void *order) { *(int *)order = ++code; }

CASE(host_memory) {
    int own[101], ends[2] = {0};
    for (int i = 0; i < 101; i++) own[i] = i;
    cl_mem buffer = MADE(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 400, own + 1, &code));
    run(kernel_of(twice, ""), buffer, 100);
    int *mapped = MADE(clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 40, 8, ALONE, &code));
    SAME(mapped, own + 11), SAME(mapped[1], 24);
    SAME(ASK(cl_uint, clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT), 1);
    mapped[0] = -5;
    SAME(clEnqueueUnmapMemObject(queue, buffer, own, ALONE), CL_INVALID_VALUE);
    OK(clEnqueueUnmapMemObject(queue, buffer, mapped, ALONE));
    SAME(element(buffer, 10), -5);
    OK(clSetMemObjectDestructorCallback(buffer, count_end, &ends[0]));
    OK(clSetMemObjectDestructorCallback(buffer, count_end, &ends[1]));
    OK(clReleaseMemObject(buffer));
    SAME(ends[1], 1), SAME(ends[0], 2);
}

CASE(images) {
    float rows[4][6];
    for (int y = 0; y < 4; y++)
        for (int x = 0; x < 6; x++) rows[y][x] = 10 * y + x;
    cl_image_format single = {CL_R, CL_FLOAT}, bytes = {CL_BGRA, CL_UNORM_INT8};
    cl_image_desc padded = {CL_MEM_OBJECT_IMAGE2D, 4, 4, .image_row_pitch = sizeof rows[0]};
    cl_mem image = MADE(clCreateImage(context, CL_MEM_USE_HOST_PTR, &single, &padded, rows, &code)), out = counting(3);
    cl_sampler sampler = MADE(clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR, &code));
    cl_kernel kernel = kernel_of(SOURCE(kernel void k(global int *out, image2d_t image, sampler_t sampler) {
        out[0] = 2 * read_imagef(image, sampler, (float2)(2.0f, 2.5f)).x;
        out[1] = read_imagef(image, sampler, (float2)(9.0f, 9.0f)).x;
        out[2] = get_image_width(image);
    }), "");
    SAME(clSetKernelArg(kernel, 1, sizeof out, &out), CL_INVALID_MEM_OBJECT);
    OK(clSetKernelArg(kernel, 1, sizeof image, &image));
    OK(clSetKernelArg(kernel, 2, sizeof sampler, &sampler));
    run(kernel, out, 1);
    SAME(element(out, 0), 43), SAME(element(out, 1), 33), SAME(element(out, 2), 4);

    size_t pitch;
    OK(clEnqueueFillImage(queue, image, (float[4]){-1}, SIZES(1, 1, 0), SIZES(2, 2, 1), ALONE));
    float *mapped = MADE(clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_WRITE, SIZES(2, 2, 0), SIZES(2, 2, 1),
                                           &pitch, NULL, ALONE, &code));
    SAME(mapped, &rows[2][2]), SAME(pitch, sizeof rows[0]), SAME(mapped[0], -1), SAME(mapped[1], 23);
    rows[3][3] = 77;
    OK(clEnqueueUnmapMemObject(queue, image, mapped, ALONE));
    run(kernel, out, 1);
    SAME(element(out, 1), 77);

    cl_image_desc layered = {CL_MEM_OBJECT_IMAGE2D_ARRAY, 2, 2, .image_array_size = 3};
    cl_mem layers = MADE(clCreateImage(context, 0, &bytes, &layered, NULL, &code));
    OK(clEnqueueFillImage(queue, layers, (float[]){1, 0.2, 0, 2}, SIZES(0, 0, 2), SIZES(2, 2, 1), ALONE));
    OK(clEnqueueCopyImageToBuffer(queue, layers, out, SIZES(1, 1, 2), SIZES(1, 1, 1), 4, ALONE));
    SAME(element(out, 1), (int)0xffff3300);
    SAME(clEnqueueCopyImage(queue, image, layers, SIZES(0), SIZES(0), SIZES(1, 1, 1), ALONE), CL_IMAGE_FORMAT_MISMATCH);
    SAME(clEnqueueReadImage(queue, layers, CL_TRUE, SIZES(0, 0, 3), SIZES(1, 1, 1), 0, 0, rows, ALONE), CL_INVALID_VALUE);
}

CASE(fills_in_any_float_mode) {
    cl_image_desc one = {CL_MEM_OBJECT_IMAGE2D, 1, 1};
    cl_image_format formats[] = {{CL_RGBA, CL_UNORM_INT8}, {CL_sRGBA, CL_UNORM_INT8}};
    cl_uint wanted[] = {0x33ff0033, 0x33ff007c}, texel;
    fesetround(FE_UPWARD), feenableexcept(FE_INVALID | FE_OVERFLOW);
    for (int i = 0; i < 2; i++) {
        cl_mem image = MADE(clCreateImage(context, 0, &formats[i], &one, NULL, &code));
        OK(clEnqueueFillImage(queue, image, (float[]){0.2001f, NAN, 1e38f, 0.2f}, SIZES(0), SIZES(1, 1, 1), ALONE));
        OK(clEnqueueReadImage(queue, image, CL_TRUE, SIZES(0), SIZES(1, 1, 1), 0, 0, &texel, ALONE));
        SAME(texel, wanted[i]);
    }
    SAME(fegetround(), FE_UPWARD);
    one.buffer = counting(1);
    REFUSED(clCreateImage(context, 0, formats, &one, NULL, &code), CL_INVALID_OPERATION);
}
