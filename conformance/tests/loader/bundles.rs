//! Offload bundles, from clang-offload-bundler and from a real HIP library.

use std::fs;
use std::process::Command;

use gcnemu_conformance::{Random, Trial, tool_output, tool_text, trial};
use gcnemu_object::CodeObject;
use gcnemu_object::bundle::{Bundles, suits};

use crate::damage::mutate;
use crate::support::*;

const BUNDLER: &str = "clang-offload-bundler-22";
const TOOLS: &[&str] = &[BUNDLER, "llvm-mc-22"];
const TARGETS: [&str; 7] = [
    "gfx1030",
    "gfx803",
    "gfx9-generic",
    "gfx906:xnack+",
    "gfx906:xnack-",
    "gfx90a:xnack+",
    "gfx942",
];

pub fn trials() -> Vec<Trial> {
    let rocrand = format!(
        "/usr/lib/{}-linux-gnu/librocrand.so.1",
        std::env::consts::ARCH
    );
    vec![
        trial("bundles::every_format", TOOLS, every_format),
        trial("bundles::mutations", TOOLS, mutations),
        trial(
            "bundles::rocrand",
            &[&rocrand.clone(), "llvm-readelf-22"],
            move || library(&rocrand),
        ),
    ]
}

fn payload(target: &str) -> Vec<u8> {
    format!("code for {target}; ").repeat(20).into()
}

fn bundle(compression_version: Option<&str>) -> Outcome<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    let ids = TARGETS.map(|target| format!("hipv4-amdgcn-amd-amdhsa--{target}"));
    let mut command = Command::new(BUNDLER);
    command
        .current_dir(&folder)
        .args(["--type=o", "--output=out", "--input=/dev/null"]);
    command.arg(format!(
        "--targets=host-x86_64-unknown-linux-gnu-,{}",
        ids.join(",")
    ));
    for target in TARGETS {
        fs::write(folder.path().join(target), payload(target))?;
        command.arg(format!("--input={target}"));
    }
    if let Some(version) = compression_version {
        command
            .arg("--compress")
            .env("COMPRESSED_BUNDLE_FORMAT_VERSION", version);
    }
    assert!(command.status()?.success());
    Ok(fs::read(folder.path().join("out"))?)
}

/// The bundler writes neither version 1 nor zlib any more. It does read them, which vouches for
/// the ones made here.
fn formats() -> Outcome<Vec<Vec<u8>>> {
    let (plain, second, third) = (bundle(None)?, bundle(Some("2"))?, bundle(Some("3"))?);
    assert_eq!(
        [&second[..8], &third[..8]],
        [b"CCOB\x02\0\x01\0", b"CCOB\x03\0\x01\0"]
    );
    let (size_and_digest, zstd) = (&second[12..24], &second[24..]);
    let zlib = miniz_oxide::deflate::compress_to_vec_zlib(&plain, 6);
    let total = (24 + zlib.len() as u32).to_le_bytes();
    let made = [
        [b"CCOB\x01\0\x01\0", size_and_digest, zstd].concat(),
        [b"CCOB\x01\0\0\0", size_and_digest, &zlib].concat(),
        [b"CCOB\x02\0\0\0", &total[..], size_and_digest, &zlib].concat(),
    ];
    for bytes in &made {
        let file = tempfile::NamedTempFile::new()?;
        fs::write(&file, bytes)?;
        let input = format!("--input={}", file.path().display());
        assert!(tool_text(BUNDLER, ["--type=o", "--list", &input], "")?.contains("gfx942"));
    }
    Ok([plain, second, third].into_iter().chain(made).collect())
}

fn every_format() -> Outcome {
    let formats = formats()?;
    let folder = tempfile::tempdir()?;
    let mut host = String::from(".section .hip_fatbin, \"a\"\n");
    for (index, bytes) in formats.iter().enumerate() {
        let path = folder.path().join(index.to_string());
        fs::write(&path, bytes)?;
        host += &format!(".p2align 12\n.incbin {path:?}\n");
    }
    let x86 = |source| tool_output("llvm-mc-22", ["-triple=x86_64", "-filetype=obj"], source);
    let host = x86(host.as_str())?;
    let files = formats.iter().map(|file| (file, 1));
    for (file, count) in files.chain([(&host, formats.len())]) {
        let bundles = Bundles::find(file)?.ok_or("not recognised")?;
        assert_eq!(bundles.targets()?, TARGETS);
        for (wanted, chosen) in [
            ("gfx803", "gfx803"),
            ("gfx906", "gfx906:xnack-"),
            ("gfx906:sramecc+:xnack+", "gfx906:xnack+"),
            ("gfx90a", "gfx90a:xnack+"),
            ("gfx942:xnack-", "gfx942"),
            ("gfx902", "gfx9-generic"),
        ] {
            assert_eq!(
                bundles.code_objects(wanted.parse()?)?,
                vec![payload(chosen); count]
            );
        }
        for wanted in ["gfx90a:xnack-", "gfx908"] {
            assert_fails(
                bundles.code_objects(wanted.parse()?),
                &[wanted, "gfx1030, gfx803"],
            );
        }
    }
    assert_fails(Bundles::find(&x86("")?), &["x86-64", ".hip_fatbin"]);
    assert!(Bundles::find(&assemble("", "gfx900")?)?.is_none());
    Ok(())
}

/// Nothing panics, and a compressed bundle never gives altered code.
fn mutations() -> Outcome {
    let mut random = Random::new(3);
    let wanted = "gfx803".parse()?;
    for (index, original) in formats()?.iter().enumerate() {
        for _ in 0..500 {
            let bytes = mutate(original, &mut random);
            if let Ok(Some(bundles)) = Bundles::find(&bytes)
                && let Ok(found) = bundles.code_objects(wanted)
            {
                assert!(index == 0 || found == [payload("gfx803")]);
            }
        }
    }
    Ok(())
}

fn library(path: &str) -> Outcome {
    let file = fs::read(path)?;
    let bundles = Bundles::find(&file)?.ok_or("not recognised")?;
    let targets = bundles.targets()?;
    assert!(
        targets.iter().any(|target| target == "gfx803"),
        "{targets:?}"
    );
    for wanted in targets.iter().filter_map(|target| target.parse().ok()) {
        let mut kernels = 0;
        for bytes in bundles.code_objects(wanted)? {
            let code = CodeObject::parse(&bytes)?;
            assert!(suits(code.target(), wanted));
            image(&code, 1 << 40)?;
            let listed = readelf("--notes", &bytes)?.matches(".symbol:").count();
            assert_eq!(code.kernels().len(), listed);
            kernels += listed;
        }
        assert!(kernels > 10, "{wanted}");
    }
    Ok(())
}
