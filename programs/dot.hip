// A dot product, as a template. This is also a whole program, which hipcc can build.
#include <hip/hip_runtime.h>

#include <cstdio>

namespace blas {

template <typename T> __global__ void dot(const T *x, const T *y, unsigned n, T *result) {
    T sum = 0;
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        sum += x[i] * y[i];
    for (int distance = warpSize / 2; distance > 0; distance /= 2)
        sum += __shfl_down(sum, distance);
    if (threadIdx.x % warpSize == 0) atomicAdd(result, sum);
}

} // namespace blas

// A template becomes a kernel only for the types that it is launched with.
template <typename T> bool sums_squares(unsigned n) {
    T *x;
    if (hipMallocManaged(&x, (n + 1) * sizeof(T)) != hipSuccess) return false;
    for (unsigned i = 0; i < n; i++) x[i] = i;
    x[n] = 0;
    blas::dot<<<4, 128>>>(x, x, n, x + n);
    const bool is_right = hipDeviceSynchronize() == hipSuccess && x[n] == (n - 1) * n * (2 * n - 1) / 6;
    return hipFree(x) == hipSuccess && is_right;
}

int main() {
    const bool is_right = sums_squares<int>(1000) && sums_squares<double>(1000);
    puts(is_right ? "right" : "wrong");
    return !is_right;
}
