//! The spellings of images and samplers.

use crate::{Case, Scratch};

pub const CASES: &[Case] = &[("spellings", spellings), ("refusals", refusals)];

const SOURCE: &str = "
kernel void look(global float4 *out, read_only image1d_array_t image, sampler_t sampler, float x) {
    *out = read_imagef(image, sampler, (float2)(x, 1));
}
kernel void first(global float *out, global float *texels) { *out = *texels; }";

fn look(image: &str, sampler: &str, x: f32) -> String {
    format!(
        "run look.cl --kernel look --arg f32:4 --arg '{image}' --arg '{sampler}' --arg f32={x} --print out"
    )
}

fn spellings(scratch: &Scratch) {
    scratch.write("look.cl", SOURCE);
    let floats = "image1d_array:r:float:2x4=iota";
    for (image, sampler, x, wanted) in [
        (floats, "sampler:nearest", 2.5, "6 0 0 1"),
        (floats, "sampler:clamp_to_edge", 9.0, "7 0 0 1"),
        (floats, "sampler:normalized,linear,repeat", 1.0, "5.5 0 0 1"),
        (
            floats,
            "Sampler: CLK_FILTER_LINEAR, CLK_ADDRESS_CLAMP",
            4.0,
            "3.5 0 0 1",
        ),
        (
            "image1d_array_t:CL_BGRA:CL_UNORM_INT8:2x1=51,0,255,102",
            "sampler:none",
            0.0,
            "1 0 0.2 0.4",
        ),
        (
            "image1d_array:rgb:unorm_short_565:2x1=0x07e0",
            "sampler:none",
            0.0,
            "0 1 0 1",
        ),
    ] {
        scratch
            .gcnemu(&look(image, sampler, x))
            .exits(0)
            .says(&format!("[0] {wanted}\n"));
    }
    let shown = look("image1d_array:rg:half_float:2x3=iota", "sampler:none", 0.0)
        + " --print image --save image=in.npy";
    scratch.gcnemu(&shown).exits(0).says("image (f16:2x3x2)");
    let from_file = look(
        "image1d_array:ra:half_float:2x3=in.npy",
        "sampler:none",
        1.0,
    );
    scratch.gcnemu(&from_file).exits(0).says("[0] 8 0 0 9\n");
    let as_pointer =
        "run look.cl --kernel first --arg f32:1 --arg image2d:r:float:2x2=7 --print out";
    scratch.gcnemu(as_pointer).exits(0).says("[0] 7\n");
    scratch
        .gcnemu("info look.cl")
        .exits(0)
        .says("(image, 8 bytes)")
        .says("(sampler, 8 bytes)");
}

fn refusals(scratch: &Scratch) {
    scratch.write("look.cl", SOURCE);
    for (image, message) in [
        ("f32:2x4", "takes an image1d_array, but got a buffer"),
        (
            "image2d:r:float:2x4",
            "takes an image1d_array, but got an image2d",
        ),
        (
            "image1d_array:2x4",
            "needs a type, a channel order, a channel type and a shape",
        ),
        ("image4d:r:float:2x4", "unknown image type `image4d`"),
        (
            "image1d_array:cmyk:float:2x4",
            "unknown channel order `cmyk`",
        ),
        ("image1d_array:r:f32:2x4", "unknown channel type `f32`"),
        ("image1d_array:rgb:float:2x4", "rgb does not go with float"),
        (
            "image1d_array:rgba:float:2x4x4",
            "has 2 numbers, not counting its channels",
        ),
        (
            "image1d_array:r:float:2x16385",
            "is from 1 to 16384, not 16385",
        ),
        ("image1d_array:r:float:0x4", "at least one element"),
    ] {
        scratch
            .gcnemu(&look(image, "sampler:nearest", 0.0))
            .refuses(message);
    }
    for (sampler, message) in [
        ("u64=0", "takes a sampler, but got a value"),
        ("sampler:cubic", "no setting `cubic`"),
        (
            "sampler:linear,nearest",
            "`nearest` is the second setting of its kind",
        ),
    ] {
        scratch
            .gcnemu(&look("image1d_array:r:float:2x4", sampler, 0.0))
            .refuses(message);
    }
}
