// Draws the Mandelbrot set, one work-item for each pixel.
//
// Neighbouring pixels leave the loop at different times. Their lanes drop out of EXEC one by one,
// and the wave goes on until the last has left.

// Near the set's edge one rounding changes the colour. Without fused operations, every target
// draws the same picture.
#pragma OPENCL FP_CONTRACT OFF

static uint steps_to_escape(float2 c, uint limit) {
    float2 z = 0;
    uint steps = 0;
    for (; steps < limit && z.x * z.x + z.y * z.y <= 4; steps++)
        z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
    return steps;
}

// `corner` is the point at the top left, and `pixel` the distance between two pixels.
kernel void mandelbrot(global uchar *picture, float2 corner, float pixel, uint limit) {
    uint x = get_global_id(0), y = get_global_id(1);
    uint steps = steps_to_escape(corner + (float2)(x, -(float)y) * pixel, limit);

    // Black inside the set; outside, from dark blue through cyan to white.
    uint3 colour = steps == limit ? (uint3)0 : steps * (uint3)(5, 10, 16) + (uint3)(0, 0, 32);
    vstore3(convert_uchar3_sat(colour), y * get_global_size(0) + x, picture);
}
