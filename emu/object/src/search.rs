//! Finds the kernels by pairing the metadata with the descriptors' symbols, and checks them.

use std::collections::{HashMap, HashSet};

use gcnemu_diagnostic::{Error, Result};
use gcnemu_isa_decode::Processor;

use crate::image::Image;
use crate::metadata::DescribedKernel;
use crate::{Descriptor, Kernel, KernelKind, MAX_KERNARG_BYTES, Metadata, SymbolKind};

pub fn kernels(
    image: &Image,
    described: Vec<DescribedKernel>,
    version: u32,
    processor: Processor,
) -> Result<Vec<Kernel>> {
    let symbols: Vec<(&str, u64)> = if version == 2 {
        let headers = image.kernel_headers.iter();
        headers.map(|(name, at)| (name.as_str(), *at)).collect()
    } else {
        let data = (image.symbols.iter()).filter(|symbol| symbol.kind != SymbolKind::Function);
        data.map(|data| (data.name.as_str(), data.offset)).collect()
    };
    let offsets: HashMap<&str, u64> = symbols.iter().copied().collect();
    let bare = |name: &str, descriptor_offset: u64| -> Result<Kernel> {
        let (descriptor, entry_offset) =
            Descriptor::read(&image.contents, descriptor_offset, version, processor)?;
        Ok(Kernel {
            name: name.to_owned(),
            kind: KernelKind::Normal,
            descriptor_offset,
            entry_offset,
            descriptor,
            arguments: None,
            metadata: Metadata::default(),
        })
    };
    let about = |name: &str, error: Error| error.at(format_args!("kernel `{name}`"));

    let mut kernels = Vec::with_capacity(described.len());
    let mut names = HashSet::new();
    for description in described {
        let name = description.name.as_str();
        // Version 2's `SymbolName` names no symbol in the file.
        let symbol = description.metadata.symbol.as_deref();
        let symbol = symbol.filter(|_| version > 2).unwrap_or(name);
        let Some(&offset) = offsets.get(symbol) else {
            let missing = format!("its descriptor `{symbol}` is not among the symbols");
            return Err(about(name, Error::input(missing)));
        };
        // Each object that instantiates a template describes it, and the linker keeps every note.
        if names.insert(name.to_owned()) {
            let kernel = bare(name, offset).map_err(|error| about(name, error))?;
            kernels.push(describe(kernel, description));
        }
    }
    let mut seen: HashSet<u64> = kernels.iter().map(|k| k.descriptor_offset).collect();
    for (symbol, offset) in symbols {
        if let Some(name) = symbol.strip_suffix(if version == 2 { "" } else { ".kd" })
            && seen.insert(offset)
        {
            kernels.push(bare(name, offset).map_err(|error| about(name, error))?);
        }
    }
    for kernel in &kernels {
        validate(kernel, image).map_err(|error| about(&kernel.name, error))?;
    }
    Ok(kernels)
}

fn describe(mut kernel: Kernel, description: DescribedKernel) -> Kernel {
    let descriptor = &mut kernel.descriptor;
    descriptor.kernarg_bytes = descriptor.kernarg_bytes.max(description.kernarg_bytes);
    descriptor.dynamic_stack |= description.dynamic_stack;
    kernel.kind = description.kind;
    kernel.arguments = Some(description.arguments);
    kernel.metadata = description.metadata;
    // Zeros stand for no requirement.
    let metadata = &mut kernel.metadata;
    (metadata.required_workgroup_size).take_if(|size| *size == [0; 3]);
    metadata.max_workgroup_size.take_if(|size| *size == 0);
    kernel
}

fn validate(kernel: &Kernel, image: &Image) -> Result<()> {
    let fail = |message| Err(Error::input(message));
    let entry = kernel.entry_offset;
    if !image.is_code(entry) {
        let outside = Error::input(format!("its entry, at {entry:#x}, is not in the code"));
        return Err(image.undefined_symbols().unwrap_or(outside));
    }
    // The hardware drops the low bits of the address.
    if !entry.is_multiple_of(256) {
        return fail(format!(
            "its entry, at {entry:#x}, is not aligned to 256 bytes (`.p2align 8`)"
        ));
    }
    let segment = kernel.descriptor.kernarg_bytes;
    if segment > MAX_KERNARG_BYTES {
        return fail(format!(
            "its arguments take {segment} bytes; the limit is {MAX_KERNARG_BYTES}"
        ));
    }
    for (index, argument) in kernel.arguments.iter().flatten().enumerate() {
        let end = u64::from(argument.offset) + u64::from(argument.size);
        if end > u64::from(segment) {
            return fail(format!(
                "argument {index} ends at byte {end} of a kernarg segment of {segment}"
            ));
        }
    }
    match kernel.metadata.required_workgroup_size {
        Some(size) if size.contains(&0) => fail(format!("it requires workgroups of {size:?}")),
        _ => Ok(()),
    }
}
