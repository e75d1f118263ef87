//! Kernels, arguments and symbols, against what llvm-readelf shows.

use gcnemu_conformance::{Trial, trial};
use gcnemu_object::{Access, AddressSpace, CodeObject, Kernel, KernelKind, SymbolKind, ValueKind};
use pretty_assertions::assert_eq;

use crate::support::*;

pub fn trials() -> Vec<Trial> {
    let mut trials = vec![
        trial(
            "metadata::version_2_agrees_with_version_3",
            OLD_LLVM,
            version_2,
        ),
        trial("metadata::symbols", LLVM, symbols),
        trial("metadata::targets", OLD_LLVM, targets),
        trial("metadata::init_kernel", LLVM, init_kernel),
        trial(
            "metadata::several_objects_and_stripping",
            LLVM,
            several_objects,
        ),
    ];
    for (version, target) in [(3, "gfx803"), (4, "gfx906"), (5, "gfx803"), (6, "gfx90a")] {
        let tools = if version == 3 { OLD_LLVM } else { LLVM };
        let name = format!("metadata::version_{version}");
        trials.push(trial(name, tools, move || against_readelf(target, version)));
    }
    trials
}

/// The values of a key throughout llvm-readelf's YAML.
fn values<'a>(yaml: &'a str, key: &str) -> Vec<&'a str> {
    let pairs = yaml.lines().filter_map(|line| line.split_once(": "));
    let pairs = pairs.filter(|(name, _)| name.trim_start_matches([' ', '-']) == key);
    pairs
        .map(|(_, value)| value.trim().trim_start_matches("!str ").trim_matches('\''))
        .collect()
}

fn against_readelf(target: &str, version: u32) -> Outcome {
    let bytes = sample(target, version, true)?;
    let (code, yaml) = (CodeObject::parse(&bytes)?, readelf("--notes", &bytes)?);
    assert_eq!(code.version(), version);
    let kernels = code.kernels();
    let arguments = Vec::from_iter(kernels.iter().flat_map(|k| k.arguments.iter().flatten()));
    macro_rules! compare {
        ($key:literal, $item:ident in $items:ident => $value:expr) => {
            let ours = $items.iter().filter_map(|$item| Some($value.to_string()));
            assert!(!values(&yaml, $key).is_empty(), $key);
            assert_eq!(Vec::from_iter(ours), values(&yaml, $key), $key);
        };
    }
    compare!(".symbol", k in kernels => k.metadata.symbol.as_ref()?);
    compare!(".language", k in kernels => k.metadata.language.as_ref()?);
    compare!(".sgpr_count", k in kernels => k.metadata.sgprs?);
    compare!(".vgpr_count", k in kernels => k.metadata.vgprs?);
    compare!(".max_flat_workgroup_size", k in kernels => k.metadata.max_workgroup_size?);
    compare!(".kernarg_segment_align", k in kernels => k.metadata.kernarg_alignment?);
    compare!(".vec_type_hint", k in kernels => k.metadata.vector_type_hint.as_ref()?);
    compare!(".type_name", a in arguments => a.type_name.as_ref()?);
    compare!(".pointee_align", a in arguments => a.pointee_alignment?);
    compare!(".address_space", a in arguments => format!("{:?}", a.address_space?).to_lowercase());
    let always = |key, ours: Vec<String>| assert_eq!(ours, values(&yaml, key), "{key}");
    let of_kernels = |field: fn(&Kernel) -> u32| kernels.iter().map(move |k| field(k).to_string());
    always(
        ".group_segment_fixed_size",
        of_kernels(|k| k.descriptor.lds_bytes).collect(),
    );
    always(
        ".private_segment_fixed_size",
        of_kernels(|k| k.descriptor.scratch_bytes).collect(),
    );
    always(
        ".kernarg_segment_size",
        of_kernels(|k| k.descriptor.kernarg_bytes).collect(),
    );
    always(
        ".offset",
        arguments.iter().map(|a| a.offset.to_string()).collect(),
    );
    always(
        ".size",
        arguments.iter().map(|a| a.size.to_string()).collect(),
    );
    always(
        ".value_kind",
        arguments.iter().map(|a| a.kind.name().into()).collect(),
    );
    assert!(
        !arguments
            .iter()
            .any(|a| matches!(a.kind, ValueKind::Unknown(_)))
    );

    // The rest is as the source has it.
    let names = Vec::from_iter(arguments.iter().filter_map(|a| a.name.as_deref()));
    assert_eq!(names.join(" "), "y n null d p out image s v in out");
    let (input, output, image) = (arguments[0], arguments[5], arguments[6]);
    assert!(input.is_const && input.is_restrict && !input.is_volatile && output.is_volatile);
    assert_eq!(input.address_space, Some(AddressSpace::Global));
    assert_eq!(image.access, Some(Access::ReadOnly));
    let first = &kernels[0];
    assert_eq!(first.metadata.language_version, Some([2, 0]));
    assert_eq!(first.metadata.required_workgroup_size, Some([64, 2, 1]));
    assert_eq!(first.metadata.workgroup_size_hint, Some([1, 2, 3]));
    assert_eq!(first.entry_offset, offset_of(&code, "first"));
    assert_eq!(first.descriptor_offset, offset_of(&code, "first.kd"));
    Ok(())
}

/// One compiler describes the same kernels in both formats, and states the offsets in one.
fn version_2() -> Outcome {
    for linked in [false, true] {
        let old = CodeObject::parse(&sample("gfx900", 2, linked)?)?;
        let new = CodeObject::parse(&sample("gfx900", 3, linked)?)?;
        assert_eq!((old.version(), old.kernels().len()), (2, 2));
        for (kernel, expected) in old.kernels().iter().zip(new.kernels()) {
            assert_eq!(kernel.descriptor_offset, offset_of(&old, &kernel.name));
            assert_eq!(kernel.entry_offset, kernel.descriptor_offset + 256);
            let mut expected = expected.clone();
            expected.metadata.symbol = Some(format!("{}@kd", expected.name));
            expected.descriptor_offset = kernel.descriptor_offset;
            expected.entry_offset = kernel.entry_offset;
            let arguments = expected.arguments.iter_mut().flatten();
            for (new, old) in arguments.zip(kernel.arguments.iter().flatten()) {
                assert_eq!(old.alignment.map(|bytes| new.offset % bytes), Some(0));
                (new.alignment, new.value_type) = (old.alignment, old.value_type.clone());
            }
            assert_eq!(*kernel, expected);
        }
    }
    Ok(())
}

fn symbols() -> Outcome {
    let bytes = sample("gfx900", 5, true)?;
    let listing = readelf("--symbols", &bytes)?;
    let mut expected = Vec::new();
    for line in listing
        .split_once("'.symtab'")
        .ok_or("no symbols")?
        .1
        .lines()
    {
        let fields: Vec<&str> = line.split_whitespace().collect();
        if let [_, value, size, kind @ ("FUNC" | "OBJECT"), _, _, _, name] = fields[..] {
            expected.push((
                u64::from_str_radix(value, 16)?,
                name,
                size.parse()?,
                kind == "FUNC",
            ));
        }
    }
    expected.sort();
    let code = CodeObject::parse(&bytes)?;
    let typed = code
        .symbols()
        .iter()
        .filter(|s| s.kind != SymbolKind::Label);
    let ours = typed.map(|s| (s.offset, &*s.name, s.size, s.kind == SymbolKind::Function));
    assert!(expected.len() >= 9);
    assert_eq!(Vec::from_iter(ours), expected);
    let in_code = |name| {
        code.executable()
            .iter()
            .any(|r| r.contains(&offset_of(&code, name)))
    };
    let writable = |name| code.writable().contains(&offset_of(&code, name));
    assert_eq!(
        ["scale", "table", "counter"].map(in_code),
        [true, false, false]
    );
    assert_eq!(
        ["scale", "table", "counter", "zeros"].map(writable),
        [false, false, true, true]
    );
    Ok(())
}

fn targets() -> Outcome {
    for (version, asked, expected) in [
        (2, "gfx803", "gfx803"),
        (2, "gfx900:xnack+", "gfx900:xnack+"),
        (2, "gfx906:xnack-", "gfx906:sramecc-:xnack-"),
        (3, "gfx906:sramecc+:xnack-", "gfx906:sramecc+:xnack-"),
        (4, "gfx908:sramecc-", "gfx908:sramecc-"),
        (5, "gfx90a:xnack+", "gfx90a:xnack+"),
        (6, "gfx9-4-generic", "gfx9-4-generic"),
    ] {
        let version = format!("-mcode-object-version={version}");
        let bytes = build("kernel void k() {}", asked, &["-c", &version])?;
        assert_eq!(CodeObject::parse(&bytes)?.target().to_string(), expected);
    }
    Ok(())
}

fn init_kernel() -> Outcome {
    let source = "struct S { volatile int x; S() { x = 3; } }; S s;
                  kernel void k(global int *out) { *out = s.x; }";
    let code = CodeObject::parse(&build(source, "gfx900", &["-cl-std=CLC++"])?)?;
    let init = code.kernels().iter().filter(|k| k.kind == KernelKind::Init);
    assert_eq!(
        Vec::from_iter(init.map(|k| &k.name)),
        ["amdgcn.device.init"]
    );
    image(&code, 1 << 40)?;
    Ok(())
}

fn several_objects() -> Outcome {
    let a = build("kernel void a(int x) {}", "gfx900", &["-c"])?;
    let b = build("kernel void b(long x) {}", "gfx900", &["-c"])?;
    let k = assemble(&bare_kernel(FEW_REGISTERS), "gfx900")?;
    let code = CodeObject::parse(&lld(&[&a, &b, &k], &["--strip-all"])?)?;
    let size = |kernel: &Kernel| Some(kernel.arguments.as_ref()?[0].size);
    let found = Vec::from_iter(code.kernels().iter().map(|k| (&*k.name, size(k))));
    assert_eq!(found, [("a", Some(4)), ("b", Some(8)), ("k", None)]);
    Ok(())
}
