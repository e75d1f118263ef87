// Kernels with the geometry and the access patterns of eight programs that the MGPUSim project timed
// on an MI300A. Only those matter here: some of the patterns give no useful result.
#include <hip/hip_runtime.h>

#define KERNEL extern "C" __global__ void

typedef float Four __attribute__((ext_vector_type(4)));

static __device__ int across() { return blockIdx.x * blockDim.x + threadIdx.x; }
static __device__ int down() { return blockIdx.y * blockDim.y + threadIdx.y; }

KERNEL add(float *__restrict__ sum, const float *__restrict__ left, const float *__restrict__ right, int columns, int rows) {
    int at = down() * columns + across();
    if (at < columns * rows) sum[at] = left[at] + right[at];
}

KERNEL rectify(float *out, float *in, int count) {
    int at = across();
    if (at < count) out[at] = fmaxf(in[at], 0);
}

// One pixel for each work-item, with a square of weights whose size is known only at run time.
KERNEL convolve(int *out, unsigned *image, float *weights, unsigned side, unsigned taps, unsigned pitch) {
    unsigned pixel = across(), top = pixel / side, left = pixel % side;
    if (top >= side) return;
    float total = 0;
    int weight_row = 0;
    for (unsigned row = top; row < top + taps; row++, weight_row++) {
        int weight_column = 0;
        for (unsigned column = left; column < left + taps; column++, weight_column++)
            total += image[row * pitch + column] * weights[weight_row * taps + weight_column];
    }
    out[pixel] = total + 0.5f;
}

// All workgroups stage their bodies in the same tile of global memory.
KERNEL attract(Four *places, Four *speeds, Four *tile, Four *moved, int bodies, float softening) {
    Four own = places[across()];
    float pull[3] = {};
    for (int stage = 0; stage < int(bodies / blockDim.x); stage++) {
        tile[threadIdx.x] = places[stage * blockDim.x + threadIdx.x];
        __syncthreads();
        for (unsigned other = 0; other < blockDim.x; other++) {
            float to[3] = {tile[other].x - own.x, tile[other].y - own.y, tile[other].z - own.z};
            float nearness = 1 / sqrtf(to[0] * to[0] + to[1] * to[1] + to[2] * to[2] + softening);
            float strength = tile[other].w * (nearness * nearness * nearness);
            for (int axis = 0; axis < 3; axis++) pull[axis] += strength * to[axis];
        }
        __syncthreads();
    }
    speeds[across()] += Four{pull[0], pull[1], pull[2], 0};
    moved[across()] = own + speeds[across()];
}

// 4 by 4 floats for each work-item, through LDS, with the workgroups taken along diagonals.
KERNEL transpose(Four *__restrict__ out, Four *__restrict__ in, unsigned quads) {
    extern __shared__ Four square[];
    unsigned side = blockDim.x, band = blockIdx.x * side, column = (blockIdx.x + blockIdx.y) % gridDim.x * side;
    for (int row = 0; row < 4; row++)
        square[(4 * threadIdx.y + row) * side + threadIdx.x] = in[int((4 * (band + threadIdx.y) + row) * quads + column + threadIdx.x)];
    __syncthreads();
    Four block[4];
    for (int row = 0; row < 4; row++) block[row] = square[(4 * threadIdx.x + row) * side + threadIdx.y];
    for (int row = 0; row < 4; row++)
        out[int((4 * (column + threadIdx.y) + row) * quads + band + threadIdx.x)] = {block[0][row], block[1][row], block[2][row], block[3][row]};
}

// Nine points. A wave, whose lanes count along y, does 16 rows of 64, and its outer lanes fetch the edges.
KERNEL smooth(float *out, float *in, int pitch, float near, float far) {
    __shared__ float patch[18 * 66];
    int width = blockDim.y + 2, lane = threadIdx.y, corner = (16 * blockIdx.x + threadIdx.x) * pitch + down();
    auto fetch = [&](int shift) {
        for (int row = 0; row < 18; row++) patch[row * width + lane + shift] = in[corner + row * pitch + shift];
    };
    fetch(1);
    if (lane == 0)
        fetch(0);
    else if (lane == width - 3)
        fetch(2);
    __syncthreads();
    for (int row = 1; row <= 16; row++) {
        auto at = [&](int y, int x) { return patch[(row + y) * width + lane + 1 + x]; };
        float sides = at(-1, 0) + at(1, 0) + at(0, 1) + at(0, -1), corners = at(-1, 1) + at(1, 1) + at(-1, -1) + at(1, -1);
        out[corner + row * pitch + 1] = 0.25f * at(0, 0) + near * sides + far * corners;
    }
}

// A sparse matrix in compressed rows times a vector, with one row for each work-item.
KERNEL sparse(float *__restrict__ out, const float *__restrict__ entries, const int *__restrict__ columns,
              const int *__restrict__ starts, const float *__restrict__ vector, int rows) {
    int row = across();
    if (row >= rows) return;
    float dot = 0;
    for (int entry = starts[row]; entry < starts[row + 1]; entry++) dot += entries[entry] * vector[columns[entry]];
    out[row] = dot;
}

// 4 by 4 results for each work-item. All workgroups stage the same first rows of the left matrix, in the
// same tile of global memory.
KERNEL multiply(Four *product, Four *left, Four *right, Four *tile, int size) {
    int side = blockDim.x, quads = size / 4, first_row = 4 * threadIdx.y;
    Four sums[4] = {};
    for (int stage = 0; stage < quads / side; stage++) {
        for (int row = 0; row < 4; row++)
            tile[(first_row + row) * side + int(threadIdx.x)] = left[(first_row + row) * quads + stage * side + int(threadIdx.x)];
        __syncthreads();
        for (int step = 0; step < side; step++) {
            Four rows[4], columns[4];
            for (int n = 0; n < 4; n++) {
                rows[n] = tile[(first_row + n) * side + step];
                columns[n] = right[(4 * (stage * side + step) + n) * quads + across()];
            }
            for (int n = 0; n < 4; n++)
                sums[n] += rows[n].x * columns[0] + rows[n].y * columns[1] + rows[n].z * columns[2] + rows[n].w * columns[3];
        }
        __syncthreads();
    }
    for (int row = 0; row < 4; row++) product[(4 * down() + row) * quads + across()] = sums[row];
}
