// Enlarges a picture with a bilinear filter, one work-item for each new pixel.
//
// The texture unit does the work: it fetches four pixels, keeps to the edges, converts bytes to
// floats, and blends. Coordinates count pixels, and a pixel's centre is at one half.

static float2 place_in_source(float zoom) {
    return ((float2)(get_global_id(0), get_global_id(1)) + 0.5f) / zoom;
}

#ifdef __IMAGE_SUPPORT__

constant sampler_t bilinear = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

kernel void rescale(read_only image2d_t source, write_only image2d_t target, float zoom) {
    float4 colour = read_imagef(source, bilinear, place_in_source(zoom));
    write_imagef(target, (int2)(get_global_id(0), get_global_id(1)), colour);
}

#else

// gfx940 and later have no texture unit, so the same is done by hand.

static float4 pixel(global const uchar4 *source, float2 at, float2 size) {
    int2 inside = convert_int2(clamp(at, (float2)0, size - 1));
    return convert_float4(source[inside.y * (int)size.x + inside.x]);
}

kernel void rescale(global const uchar4 *source, global uchar4 *target, float zoom) {
    float2 size = rint((float2)(get_global_size(0), get_global_size(1)) / zoom);
    float2 place = place_in_source(zoom) - 0.5f, corner = floor(place), weight = place - corner;
    float4 above = mix(pixel(source, corner, size), pixel(source, corner + (float2)(1, 0), size), weight.x);
    float4 below = mix(pixel(source, corner + (float2)(0, 1), size), pixel(source, corner + 1, size), weight.x);
    target[get_global_id(1) * get_global_size(0) + get_global_id(0)] = convert_uchar4_rte(mix(above, below, weight.y));
}

#endif
