//! Files that are not code objects, or are broken ones.

use gcnemu_conformance::{Random, Trial, full, tool_output, trial};
use gcnemu_object::CodeObject;

use crate::support::*;

pub fn trials() -> Vec<Trial> {
    vec![
        trial("damage::other_files_say_what_they_are", LLVM, other_files),
        trial("damage::impossible_kernels", LLVM, impossible_kernels),
        trial("damage::mutations", OLD_LLVM, mutations),
    ]
}

fn other_files() -> Outcome {
    let refused = |bytes: &[u8], words: &[&str]| assert_fails(CodeObject::parse(bytes), words);
    refused(b"", &["Input", "empty"]);
    refused(b"kernel void k() {}\r\n", &["text"]);
    refused(&Random::new(1).bytes(500), &["not an ELF"]);
    let mc = |triple: &str| tool_output("llvm-mc-22", ["-filetype=obj", "-triple", triple], "");
    refused(&mc("aarch64")?, &["Input", "AArch64"]);
    refused(&mc("amdgcn-amd-amdpal")?, &["Unsupported", "PAL"]);
    for processor in ["gfx1010", "gfx1030", "gfx1100", "gfx1201", "gfx11-generic"] {
        refused(&assemble("", processor)?, &["Unsupported", processor]);
    }
    let whole = assemble("s_endpgm", "gfx900")?;
    refused(&whole[..whole.len() - 1], &["cut short"]);
    Ok(())
}

fn impossible_kernels() -> Outcome {
    let kernel = bare_kernel(FEW_REGISTERS);
    let described = |symbol: &str, segment: u32| {
        format!(
            "{kernel}.amdgpu_metadata\n{{ amdhsa.version: [1, 2], amdhsa.kernels: [{{
                .name: k, .symbol: {symbol}, .kernarg_segment_size: {segment},
                .args: [{{ .offset: 4, .size: 8, .value_kind: by_value }}],
                .kernarg_segment_align: 4, .group_segment_fixed_size: 0, .wavefront_size: 64,
                .private_segment_fixed_size: 0, .sgpr_count: 1, .vgpr_count: 1,
                .max_flat_workgroup_size: 64 }}] }}\n.end_amdgpu_metadata"
        )
    };
    CodeObject::parse(&assemble(&described("k.kd", 12), "gfx900")?)?;
    for (source, cause) in [
        (
            described("k.kd", 8),
            "kernel `k`: argument 0 ends at byte 12",
        ),
        (described("k.kd", 1 << 30), "the limit is 1048576"),
        (
            described("other.kd", 12),
            "`other.kd` is not among the symbols",
        ),
        (kernel.replace(".text", ".data"), "not in the code"),
        (kernel.replace("k: ", "s_nop 0\nk: "), "not aligned to 256"),
        (kernel.replace("k: ", ""), "undefined symbol `k`"),
        (".bss\n.zero 0x200000000".into(), "the limit is 4 GiB"),
    ] {
        assert_fails(CodeObject::parse(&assemble(&source, "gfx900")?), &[cause]);
    }
    Ok(())
}

/// Changes a few bytes or words, favouring the values that overflow and the tables at both ends.
pub fn mutate(original: &[u8], random: &mut Random) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..=random.below(3) {
        let last = bytes.len() - 8;
        let at = match random.below(3) {
            0 => random.below(last.min(700)),
            1 => last - random.below(last.min(2000)),
            _ => random.below(last),
        };
        let value = [
            0,
            1,
            u64::MAX,
            1 << 63,
            0xffff_fff8,
            random.u64(),
            random.u64() >> 52,
        ];
        let size = *random.pick(&[1, 1, 2, 4, 8]);
        let value = random.pick(&value).to_le_bytes();
        bytes[at / size * size..][..size].copy_from_slice(&value[..size]);
    }
    if random.chance(3) {
        bytes.truncate(random.below(bytes.len()));
    }
    bytes
}

/// Nothing panics, and whatever is accepted keeps the promises that the loader makes.
fn mutations() -> Outcome {
    let mut random = Random::new(2);
    let (mut accepted, mut refused) = (0, 0);
    for (version, linked, rounds) in [
        (2, true, 500),
        (2, false, 500),
        (5, true, 3000),
        (5, false, 3000),
    ] {
        let original = sample("gfx900", version, linked)?;
        for _ in 0..rounds * if full() { 40 } else { 1 } {
            let Ok(code) = CodeObject::parse(&mutate(&original, &mut random)) else {
                refused += 1;
                continue;
            };
            accepted += 1;
            let size = code.image_size();
            assert!(code.writable().start <= code.writable().end && code.writable().end <= size);
            assert!(
                code.executable()
                    .iter()
                    .all(|r| r.end <= code.contents().len() as u64)
            );
            assert!(code.symbols().iter().all(|s| s.offset + s.size <= size));
            for kernel in code.kernels() {
                assert!(
                    code.executable()
                        .iter()
                        .any(|r| r.contains(&kernel.entry_offset))
                );
                let mut arguments = kernel.arguments.iter().flatten();
                assert!(arguments.all(|a| a.offset + a.size <= kernel.descriptor.kernarg_bytes));
            }
            if size < 1 << 20 {
                let _ = image(&code, 1 << 40);
            }
        }
    }
    assert!(accepted > 1000 && refused > 1000, "{accepted} {refused}");
    Ok(())
}
