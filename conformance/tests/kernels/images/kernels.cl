#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable

#define ID get_global_id(0)

#define SAMPLE(type, coordinates)                                                              \
    kernel void sample_##type(global float4 *out, global float4 *at, read_only type##_t image, \
                              sampler_t sampler) {                                             \
        out[ID] = read_imagef(image, sampler, at[ID].coordinates);                             \
    }

// Copies a texel to `target`, and reports it and what the image says of itself.
#define COPY(type, coordinates, height, slices)                                               \
    kernel void copy_##type(global float4 *out, global int4 *at, read_only type##_t source,   \
                            write_only type##_t target, global int *facts) {                  \
        out[ID] = read_imagef(source, at[ID].coordinates);                                    \
        write_imagef(target, at[ID].coordinates, out[ID]);                                    \
        vstore3((int3)(get_image_width(source), height, slices), 0, facts);                   \
    }

SAMPLE(image1d, x)
SAMPLE(image1d_array, xz)
SAMPLE(image2d, xy)
SAMPLE(image2d_array, xyzw)
SAMPLE(image3d, xyzw)

COPY(image1d, x, 1, 1)
COPY(image1d_buffer, x, 1, 1)
COPY(image1d_array, xz, 1, get_image_array_size(source))
COPY(image2d, xy, get_image_height(source), 1)
COPY(image2d_array, xyzw, get_image_height(source), get_image_array_size(source))
COPY(image3d, xyzw, get_image_dim(source).y, get_image_depth(source))

constant sampler_t smooth = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_MIRRORED_REPEAT | CLK_FILTER_LINEAR;

kernel void declared(global float4 *out, global float4 *at, read_only image2d_t image, int local_one) {
    const sampler_t sharp = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    out[ID] = local_one ? read_imagef(image, sharp, at[ID].xy) : read_imagef(image, smooth, at[ID].xy);
}

// Each moves its texel, as 32-bit values, out of one image and into another.
#define CONVERT(suffix, type, to_type, from_type)                                                    \
    kernel void read_##suffix(global uint4 *out, read_only image2d_t image, sampler_t sampler,       \
                              global int *facts) {                                                   \
        out[ID] = as_uint4(from_type(read_image##suffix(image, sampler, (int2)(ID, 0))));            \
        vstore2((int2)(get_image_channel_order(image), get_image_channel_data_type(image)), 0, facts); \
    }                                                                                                \
    kernel void write_##suffix(global type *in, write_only image2d_t image) {                        \
        write_image##suffix(image, (int2)(ID, 0), to_type(in[ID]));                                  \
    }

CONVERT(f, float4, , )
CONVERT(i, int4, , )
CONVERT(ui, uint4, , )
#if !defined(__GFX6__) && !defined(__GFX7__)
CONVERT(h, float4, convert_half4, convert_float4)
#endif

kernel void deepen(read_write image2d_depth_t image) {
    write_imagef(image, (int2)(ID, 0), read_imagef(image, (int2)(ID, 0)) + 1);
}
