//! What a program and its libraries announce as they start: bundles of code, kernels and variables.
//!
//! A library may have gigabytes of code, so a bundle is not read until one of its names is used.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use gcnemu::Error;
use gcnemu_isa_decode::Target;
use gcnemu_object::bundle::Bundle;

use super::entry::status;
use super::handle::Handles;
use super::image::Image;
use super::module::{self, Module, Variable};
use super::{Code, Hip, error, fork, library, schedule};
use crate::pointer::{HostPointer, In, Out};
use crate::settings::Incident;
use crate::{lock, report};

static BINARIES: Handles<FatBinary> = Handles::new();
/// By the address of the host's stand-in. Each file that instantiates a template announces it.
static NAMES: Mutex<BTreeMap<usize, Vec<Name>>> = Mutex::new(BTreeMap::new());

/// The bundle of one source file.
struct FatBinary {
    address: usize,
    module: Mutex<Option<Hip<Arc<Module>>>>,
    stand_ins: Mutex<Vec<usize>>,
    managed: Mutex<Vec<(String, u64)>>,
}

#[derive(Clone)]
struct Name {
    binary: usize,
    symbol: Arc<str>,
    managed: Option<Variable>,
}

impl FatBinary {
    fn with_bytes<T>(&self, read: impl FnOnce(&[u8]) -> T) -> gcnemu::Result<T> {
        let image = Image::new(In::announced(self.address));
        Ok(image.start().with_bytes(image.size()?, read))
    }

    fn targets(&self) -> Option<Vec<Target>> {
        let names = self
            .with_bytes(|bytes| Bundle::parse(bytes)?.0.targets())
            .flatten()
            .ok()?;
        Some(names.iter().filter_map(|name| name.parse().ok()).collect())
    }

    fn module(&self) -> Hip<Arc<Module>> {
        lock(&self.module)
            .get_or_insert_with(|| self.load())
            .clone()
    }

    fn load(&self) -> Hip<Arc<Module>> {
        let read = self
            .with_bytes(Module::new)
            .map_err(|error| (Code::InvalidImage, error));
        let module = read
            .flatten()
            .map_err(|(code, error)| self.refuse(code, error))?;
        for (name, address) in &*lock(&self.managed) {
            module.point_managed(name, *address)?;
        }
        Ok(Arc::new(module))
    }

    /// ROCm aborts here, so programs do not expect to go on.
    fn refuse(&self, code: Code, error: Error) -> Code {
        let file = library::file_of(self.address).unwrap_or_default();
        report::once(error.at(file.to_string_lossy()).to_string());
        report::record(Incident::BadInput);
        code
    }
}

/// The targets of the program and of each library, going by one of its bundles.
pub fn targets_by_file() -> Vec<Vec<Target>> {
    let binaries = BINARIES.all().into_iter();
    let by_file =
        BTreeMap::from_iter(binaries.map(|binary| (library::file_of(binary.address), binary)));
    by_file
        .values()
        .filter_map(|binary| binary.targets())
        .collect()
}

/// Variables start again from their initial values.
pub fn unload_all() {
    for binary in BINARIES.all() {
        *lock(&binary.module) = None;
    }
}

pub fn loaded_modules() -> Vec<Arc<Module>> {
    let loaded = |binary: Arc<FatBinary>| lock(&binary.module).clone()?.ok();
    BINARIES.all().into_iter().filter_map(loaded).collect()
}

fn name(stand_in: usize) -> Option<Name> {
    lock(&NAMES).get(&stand_in)?.first().cloned()
}

/// The handle of the kernel that a host function stands for.
pub fn function(stand_in: usize) -> Hip<usize> {
    let name = name(stand_in).ok_or_else(|| {
        let cause = format!("{stand_in:#x} is no kernel of the program, or of a loaded module");
        error::explained(Code::InvalidDeviceFunction, cause)
    })?;
    let module = BINARIES.get(name.binary)?.module()?;
    module.function(&name.symbol).ok_or_else(|| {
        let cause = format!(
            "the program's code for this target has no kernel `{}`",
            name.symbol
        );
        error::explained(Code::InvalidDeviceFunction, cause)
    })
}

pub fn variable(stand_in: usize) -> Hip<Variable> {
    let name = name(stand_in).ok_or_else(|| {
        let cause = "a symbol must be the address of a `__device__`, `__constant__` or \
                     `__managed__` variable, not its name or its value";
        error::explained(Code::InvalidSymbol, cause)
    })?;
    let in_code = || {
        let module = BINARIES.get(name.binary)?.module()?;
        module.variable(&name.symbol)?.ok_or_else(|| {
            let symbol = gcnemu_compile::demangled(&name.symbol);
            let cause = format!("the program's code for this target has no variable `{symbol}`");
            error::explained(Code::InvalidSymbol, cause)
        })
    };
    name.managed.map_or_else(in_code, Ok)
}

fn announce(binary: usize, stand_in: usize, symbol: In<u8>, managed: Option<Variable>) -> Hip {
    lock(&BINARIES.get(binary)?.stand_ins).push(stand_in);
    let symbol = symbol.text().ok_or(Code::InvalidValue)?.into();
    lock(&NAMES).entry(stand_in).or_default().push(Name {
        binary,
        symbol,
        managed,
    });
    Ok(())
}

#[unsafe(no_mangle)]
extern "C" fn __hipRegisterFatBinary(wrapper: usize) -> usize {
    BINARIES.add(Arc::new(FatBinary {
        address: wrapper,
        module: Mutex::default(),
        stand_ins: Mutex::default(),
        managed: Mutex::default(),
    }))
}

#[unsafe(no_mangle)]
extern "C" fn __hipUnregisterFatBinary(handle: usize) {
    // A child that only exits has done nothing wrong.
    if fork::is_child() {
        return;
    }
    status(|| {
        schedule::finish_before_exit();
        let binary = BINARIES.remove(handle)?;
        let mut names = lock(&NAMES);
        for stand_in in &*lock(&binary.stand_ins) {
            let others = names.entry(*stand_in).or_default();
            others.retain(|name| name.binary != handle);
            if others.is_empty() {
                names.remove(stand_in);
            }
        }
        Ok(())
    });
}

entries!(
    #[also = "__hipRegisterVar"]
    fn __hipRegisterFunction(binary: usize, stand_in: usize, _name: In<u8>, symbol: In<u8>) -> Hip {
        announce(binary, stand_in, symbol, None)
    }

    fn __hipRegisterManagedVar(
        binary: usize,
        pointer: Out<u64>,
        initial: HostPointer,
        symbol: In<u8>,
        size: usize,
    ) -> Hip {
        // Each file that shares a variable announces it.
        let known = name(pointer.address()).and_then(|name| name.managed);
        let address = match known {
            Some(variable) => variable.address,
            None => module::new_managed(size, initial.bytes(size))?,
        };
        pointer.set(address);
        lock(&BINARIES.get(binary)?.managed).push((symbol.text().unwrap_or_default(), address));
        let variable = Some(Variable { address, size });
        // In host code, the variable's address is that of its value.
        announce(binary, pointer.address(), symbol, variable)?;
        announce(binary, address as usize, symbol, variable)
    }
);
