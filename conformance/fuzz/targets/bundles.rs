//! An offload bundle, compressed or not, or a host's file with several.
//!
//! No mutant of a compressed bundle has the right checksum, so plain ones are also compressed here.

#![no_main]

use gcnemu::BuildOptions;
use gcnemu_fuzz::{files, target};
use gcnemu_object::bundle::{Bundle, Bundles};

target!(seeds, test, gcnemu_fuzz::guard::Bounded);

const WANTED: [&str; 3] = ["gfx900", "gfx906:xnack+", "gfx942:sramecc-"];

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = files(".", ".bundle");
    for plain in files(".", "plain.bundle") {
        let versions = [1, 2, 3].map(|version| compressed(&plain, version, 6));
        seeds.push(versions.join(&[0; 5][..]));
        seeds.extend(versions);
    }
    for zstd in files(".", "zstd2.bundle") {
        seeds.push([b"CCOB\x01\0\x01\0", &zstd[12..]].concat());
    }
    seeds
}

/// With zlib, which clang no longer writes.
fn compressed(plain: &[u8], version: u8, level: u8) -> Vec<u8> {
    let packed = miniz_oxide::deflate::compress_to_vec_zlib(plain, level);
    let number = |value: usize| value.to_le_bytes()[..if version == 3 { 8 } else { 4 }].to_vec();
    let total = match version {
        1 => Vec::new(),
        _ => number(8 + 8 * usize::from(version) + packed.len()),
    };
    let (start, digest) = ([*b"CCOB", [version, 0, 0, 0]].concat(), md5::compute(plain));
    [
        start,
        total,
        number(plain.len()),
        digest[..8].into(),
        packed,
    ]
    .concat()
}

fn contents(bundle: &Bundle) -> impl PartialEq + use<> {
    let code = |wanted: &str| Some(bundle.code_object(wanted.parse().ok()?).ok()??.into_owned());
    (bundle.targets().ok(), WANTED.map(code))
}

fn test(input: &[u8]) {
    let Ok(Some(bundles)) = Bundles::find(input) else {
        return;
    };
    let _ = bundles.code_objects(WANTED[1].parse().unwrap());
    if let Ok(code) = gcnemu::CodeObject::from_bytes(input.into(), &BuildOptions::new()) {
        code.target();
    }
    if let (Some(first), b'_') = (bundles.bundles().first(), input[0]) {
        let file = compressed(input, 1 + (input.len() % 3) as u8, 0);
        let (second, size) = Bundle::parse(&file).unwrap();
        assert!(size == file.len() && contents(first) == contents(&second));
    }
}
