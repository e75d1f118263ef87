// Events, queues and threads. Expected values follow from the OpenCL specification.
#include "host.h"
#include <pthread.h>
#include <semaphore.h>

static const char *step = SOURCE(kernel void k(global int *x) { x[get_global_id(0)] += 1; });
static sem_t called;
static cl_int heard;

static void hear(cl_event, cl_int status, void *) {
    heard = status;
    sem_post(&called);
}

CASE(user_events) {
    cl_mem buffer = counting(4);
    cl_event gate = MADE(clCreateUserEvent(context, &code)), filled;
    int seen = 0;
    OK(clEnqueueFillBuffer(queue, buffer, &(int){9}, 4, 0, 16, 1, &gate, &filled));
    OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 4, &seen, ALONE));
    OK(clSetEventCallback(filled, CL_COMPLETE, hear, NULL));
    OK(clFlush(queue));
    SAME(status_of(filled) >= CL_SUBMITTED, 1), SAME(seen, 0);
    SAME(clGetEventProfilingInfo(filled, CL_PROFILING_COMMAND_END, 0, NULL, NULL), CL_PROFILING_INFO_NOT_AVAILABLE);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    SAME(clSetUserEventStatus(gate, CL_COMPLETE), CL_INVALID_OPERATION);
    sem_wait(&called);
    OK(clFinish(queue));
    SAME(heard, CL_COMPLETE), SAME(seen, 9);
    for (int name = CL_PROFILING_COMMAND_QUEUED; name < CL_PROFILING_COMMAND_END; name++)
        SAME(ASK(cl_ulong, clGetEventProfilingInfo, filled, name) <= ASK(cl_ulong, clGetEventProfilingInfo, filled, name + 1), 1);
}

CASE(failure_spreads) {
    cl_mem buffer = counting(4);
    cl_event gate = MADE(clCreateUserEvent(context, &code)), filled;
    OK(clEnqueueFillBuffer(queue, buffer, &(int){9}, 4, 0, 16, 1, &gate, &filled));
    OK(clSetEventCallback(filled, CL_COMPLETE, hear, NULL));
    OK(clSetUserEventStatus(gate, -7));
    SAME(clWaitForEvents(1, &filled), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    sem_wait(&called);
    SAME(heard < 0, 1), SAME(element(buffer, 3), 3);
}

CASE(out_of_order) {
    cl_command_queue loose = MADE(clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, &code));
    cl_mem buffer = counting(4);
    cl_event gate = MADE(clCreateUserEvent(context, &code)), free_to_go, behind;
    OK(clEnqueueFillBuffer(loose, buffer, &(int){7}, 4, 0, 4, 1, &gate, NULL));
    OK(clEnqueueFillBuffer(loose, buffer, &(int){8}, 4, 4, 4, 0, NULL, &free_to_go));
    OK(clEnqueueBarrierWithWaitList(loose, ALONE));
    OK(clEnqueueCopyBuffer(loose, buffer, buffer, 0, 8, 4, 0, NULL, &behind));
    OK(clWaitForEvents(1, &free_to_go));
    SAME(element(buffer, 0), 0), SAME(element(buffer, 1), 8), SAME(status_of(behind) > CL_RUNNING, 1);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(loose));
    SAME(element(buffer, 2), 7);
}

// More commands than a queue holds before it makes its caller wait.
CASE(long_backlog) {
    cl_mem buffer = counting(1);
    cl_kernel kernel = kernel_of(step, "");
    cl_event gate = MADE(clCreateUserEvent(context, &code));
    OK(clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL));
    for (int i = 0; i < 5000; i++) run(kernel, buffer, 1);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    SAME(element(buffer, 0), 5000);
}

CASE(queues_take_turns) {
    cl_command_queue queues[] = {queue, MADE(clCreateCommandQueue(context, device, 0, &code))};
    cl_mem buffer = counting(1);
    cl_kernel kernel = kernel_of(SOURCE(kernel void k(global uint *x, uint i) { *x = *x * 3 + i; }), "");
    cl_event last = MADE(clCreateUserEvent(context, &code)), first = last;
    cl_uint wanted = 0;
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    for (cl_uint i = 0; i < 500; wanted = wanted * 3 + i++) {
        OK(clSetKernelArg(kernel, 1, sizeof i, &i));
        OK(clEnqueueTask(queues[i % 2], kernel, 1, (cl_event[]){last}, &last));
    }
    OK(clSetUserEventStatus(first, CL_COMPLETE));
    OK(clWaitForEvents(1, &last));
    SAME((cl_uint)element(buffer, 0), wanted);
}

static void *work(void *shared) {
    cl_command_queue own = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &step, NULL, NULL);
    cl_kernel kernel = clCreateKernel(built(program, "-DTHREADS"), "k", NULL);
    for (int i = 0; i < 300; i++) {
        int values[64] = {i};
        cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof values, values, NULL);
        OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
        OK(clEnqueueNDRangeKernel(own, kernel, 1, NULL, SIZES(64), NULL, ALONE));
        OK(clEnqueueReadBuffer(own, buffer, CL_TRUE, 0, sizeof values, values, ALONE));
        SAME(values[0], i + 1);
        OK(clReleaseMemObject(buffer));
        run(kernel, shared, 1);
    }
    return NULL;
}

CASE(threads) {
    cl_mem shared = counting(1);
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, work, shared);
    for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
    SAME(element(shared, 0), 1200);
}

static long resident_bytes(void) {
    long pages;
    FILE *file = fopen("/proc/self/statm", "r");
    SAME(fscanf(file, "%*d %ld", &pages), 1);
    fclose(file);
    return pages * 4096;
}

// A leak of 32 bytes a launch would show.
CASE(launches_leak_nothing) {
    cl_kernel kernel = kernel_of(step, "");
    long before = 0;
    for (int i = 0; i < 110000; i++) {
        cl_mem buffer = counting(1);
        cl_event event;
        OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
        OK(clEnqueueTask(queue, kernel, 0, NULL, &event));
        OK(clReleaseEvent(event)), OK(clReleaseMemObject(buffer));
        if (i == 10000) before = resident_bytes();
    }
    SAME((resident_bytes() - before) / (3 << 20), 0);
}
