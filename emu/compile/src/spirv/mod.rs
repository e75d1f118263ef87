//! Reads SPIR-V modules, as far as is needed to check and specialise them. llvm-spirv does the rest.

mod requirements;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use gcnemu_diagnostic::{Error, Result};
use gcnemu_isa_decode::Processor;

use crate::source::MAX_SOURCE_BYTES;
use crate::tools;

const MAGIC: u32 = 0x0723_0203;
const HEADER_WORDS: usize = 5;
/// One of the specification's universal limits.
const MAX_BOUND: u32 = 0x3f_ffff;

const EXTENSION: u16 = 10;
const EXT_INST_IMPORT: u16 = 11;
const MEMORY_MODEL: u16 = 14;
const ENTRY_POINT: u16 = 15;
const CAPABILITY: u16 = 17;
const TYPE_BOOL: u16 = 20;
const TYPE_INT: u16 = 21;
const TYPE_FLOAT: u16 = 22;
const SPEC_CONSTANT_TRUE: u16 = 48;
const SPEC_CONSTANT_FALSE: u16 = 49;
const SPEC_CONSTANT: u16 = 50;
const FUNCTION: u16 = 54;
const FUNCTION_END: u16 = 56;
const FUNCTION_CALL: u16 = 57;
const DECORATE: u16 = 71;
const GROUP_DECORATE: u16 = 74;

const SPEC_ID: u32 = 1;
const KERNEL_MODEL: u32 = 6;
const PHYSICAL_32: u32 = 1;
const PHYSICAL_64: u32 = 2;
const OPENCL_MEMORY: u32 = 2;

/// The versions that can be compiled, each a major and a minor number.
pub fn spirv_versions() -> Vec<(u32, u32)> {
    let clang = tools::clangs().ok().and_then(<[_]>::first);
    let translator = clang.and_then(|clang| tools::translator(clang).ok());
    let minors = translator.into_iter().flat_map(|t| 0..=t.newest_minor());
    minors.map(|minor| (1, minor)).collect()
}

/// Checks that this is a kernel module, and gives each specialisation constant's id and size in bytes.
pub fn spirv_constants(module: &[u8]) -> Result<Vec<(u32, usize)>> {
    let constants = Module::read(module)?.constants;
    let sizes = BTreeMap::from_iter(constants.iter().map(|c| (c.id, c.size)));
    Ok(sizes.into_iter().collect())
}

/// A module that can run on `processor`, in the host's byte order and with `values` put in.
pub fn prepare(bytes: &[u8], values: &[(u32, Vec<u8>)], processor: Processor) -> Result<Vec<u8>> {
    let mut module = Module::read(bytes)?;
    requirements::check(&module, processor)?;
    for (id, value) in values {
        module.specialise(*id, value)?;
    }
    Ok(module.words.iter().flat_map(|w| w.to_ne_bytes()).collect())
}

/// The minor version of a result of [`prepare`].
pub fn minor_version(prepared: &[u8]) -> u32 {
    u32::from_ne_bytes(prepared.as_chunks().0[1]) >> 8 & 0xff
}

#[derive(Default)]
struct Module {
    words: Vec<u32>,
    capabilities: BTreeSet<u32>,
    extensions: BTreeSet<String>,
    instruction_sets: BTreeSet<String>,
    constants: Vec<Constant>,
}

struct Constant {
    id: u32,
    size: usize,
    /// Where its instruction is.
    words: Range<usize>,
}

fn damaged(reason: impl std::fmt::Display) -> Error {
    Error::input(format!("the SPIR-V module is damaged: {reason}"))
}

fn shader() -> Error {
    Error::input("this SPIR-V module is a shader; only OpenCL kernel modules can run")
}

fn words_of(bytes: &[u8]) -> Result<Vec<u32>> {
    if bytes.len() as u64 > MAX_SOURCE_BYTES {
        let limit = MAX_SOURCE_BYTES >> 20;
        return Err(Error::input(format!(
            "a SPIR-V module may have {limit} MiB"
        )));
    }
    let (chunks, rest) = bytes.as_chunks();
    let word = match chunks.first() {
        Some(first) if u32::from_le_bytes(*first) == MAGIC => u32::from_le_bytes,
        Some(first) if u32::from_be_bytes(*first) == MAGIC => u32::from_be_bytes,
        _ => return Err(Error::input("not a binary SPIR-V module")),
    };
    let words = Vec::from_iter(chunks.iter().copied().map(word));
    match words[..] {
        [_, version, _, bound, 0, ..] if rest.is_empty() => {
            if version & !0xff00 != 0x1_0000 || bound > MAX_BOUND {
                return Err(damaged("its header has an impossible version or bound"));
            }
            Ok(words)
        }
        _ => Err(damaged("its header or its length is wrong")),
    }
}

fn string(words: &[u32]) -> String {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes());
    let bytes = Vec::from_iter(bytes.take_while(|byte| *byte != 0));
    bytes.escape_ascii().to_string()
}

impl Module {
    fn read(bytes: &[u8]) -> Result<Module> {
        let words = words_of(bytes)?;
        let mut module = Module::default();
        let (mut sizes, mut spec_ids) = (BTreeMap::new(), BTreeMap::new());
        let (mut defined, mut used) = (BTreeSet::new(), BTreeSet::new());
        let (mut at, mut in_function, mut has_model) = (HEADER_WORDS, false, false);
        while let Some(first) = words.get(at) {
            let place = at..at + (first >> 16) as usize;
            let wrong = || damaged(format!("the instruction at byte {} is wrong", 4 * at));
            let operands = words.get(at + 1..place.end).ok_or_else(wrong)?;
            match (*first as u16, operands) {
                (CAPABILITY, &[number]) => _ = module.capabilities.insert(number),
                (EXTENSION, name) => _ = module.extensions.insert(string(name)),
                (EXT_INST_IMPORT, [_, name @ ..]) => {
                    _ = module.instruction_sets.insert(string(name))
                }
                (MEMORY_MODEL, [PHYSICAL_64, OPENCL_MEMORY]) => has_model = true,
                (MEMORY_MODEL, [PHYSICAL_32, OPENCL_MEMORY]) => {
                    return Err(Error::input(
                        "this SPIR-V module has 32-bit addresses; build it for spirv64",
                    ));
                }
                (ENTRY_POINT, &[KERNEL_MODEL, function, _, ..])
                | (FUNCTION_CALL, &[_, _, function, ..]) => _ = used.insert(function),
                (MEMORY_MODEL, [_, _]) | (ENTRY_POINT, [_, _, _, ..]) => return Err(shader()),
                (DECORATE, &[target, SPEC_ID, id]) => _ = spec_ids.insert(target, id),
                (GROUP_DECORATE, [group, targets @ ..]) => {
                    if let Some(&id) = spec_ids.get(group) {
                        spec_ids.extend(targets.iter().map(|&target| (target, id)));
                    }
                }
                (TYPE_BOOL, &[name]) => _ = sizes.insert(name, 1),
                (TYPE_INT | TYPE_FLOAT, &[name, bits, ..]) => {
                    sizes.insert(name, bits.div_ceil(8) as usize);
                }
                (code @ SPEC_CONSTANT_TRUE..=SPEC_CONSTANT, [kind, name, value @ ..]) => {
                    let size = *sizes.get(kind).ok_or_else(wrong)?;
                    if value.len() != usize::from(code == SPEC_CONSTANT) * size.div_ceil(4) {
                        return Err(wrong());
                    }
                    if let Some(&id) = spec_ids.get(name) {
                        let words = place.clone();
                        module.constants.push(Constant { id, size, words });
                    }
                }
                (FUNCTION, &[_, name, _, _]) if !in_function => {
                    in_function = true;
                    defined.insert(name);
                }
                (FUNCTION_END, []) if in_function => in_function = false,
                (CAPABILITY | MEMORY_MODEL | ENTRY_POINT | FUNCTION | FUNCTION_END, _) => {
                    return Err(wrong());
                }
                _ => {}
            }
            at = place.end;
        }
        if !has_model || in_function || !used.is_subset(&defined) {
            return Err(damaged("a part of it is missing"));
        }
        Ok(Module { words, ..module })
    }

    fn specialise(&mut self, id: u32, value: &[u8]) -> Result<()> {
        let mut constants = self.constants.iter().filter(|c| c.id == id).peekable();
        if constants.peek().is_none() {
            return Err(Error::input(format!(
                "there is no specialisation constant {id}"
            )));
        }
        for Constant { size, words, .. } in constants {
            if value.len() != *size {
                return Err(Error::input(format!(
                    "specialisation constant {id} has {size} bytes, not {}",
                    value.len()
                )));
            }
            match &mut self.words[words.clone()] {
                [first, _, _] => {
                    let is_true = value.iter().any(|byte| *byte != 0);
                    let code = [SPEC_CONSTANT_FALSE, SPEC_CONSTANT_TRUE][usize::from(is_true)];
                    *first = 3 << 16 | u32::from(code);
                }
                instruction => {
                    for (word, bytes) in instruction[3..].iter_mut().zip(value.chunks(4)) {
                        *word = bytes.iter().rfold(0, |word, b| word << 8 | u32::from(*b));
                    }
                }
            }
        }
        Ok(())
    }
}
