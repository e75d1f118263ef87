#include <hip/hip_runtime.h>

__managed__ int value = 20;

extern "C" __global__ void twice() { value *= 2; }
