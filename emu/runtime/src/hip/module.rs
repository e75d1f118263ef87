//! Loaded code, with its kernels and variables; and the calls that load it from a file or from memory.

use std::collections::HashMap;
use std::os::unix::ffi::OsStringExt;
use std::sync::{Arc, Mutex};

use gcnemu::inspect::{self, HostBytes};
use gcnemu::{BuildOptions, CodeObject, Error, ErrorKind};
use gcnemu_isa_decode::Target;
use gcnemu_object::SymbolKind;
use gcnemu_object::bundle::{self, Bundles};

use super::allocation::{self, Kind};
use super::function::{FUNCTIONS, Function};
use super::handle::Handles;
use super::image::Image;
use super::{Code, Hip, device, error, give, registry, require, schedule};
use crate::pointer::{In, Out};
use crate::{lock, machine};

/// Ends the name of the symbol that holds the first value of a `__managed__` variable.
const MANAGED: &str = ".managed";

static MODULES: Handles<Module> = Handles::new();

pub struct Module {
    code: Arc<machine::Code>,
    functions: Mutex<HashMap<String, usize>>,
    variables: Mutex<HashMap<String, Variable>>,
    /// Those that no host code has announced, so that the module owns them.
    managed: HashMap<String, Variable>,
}

#[derive(Clone, Copy)]
pub struct Variable {
    pub address: u64,
    pub size: usize,
}

impl Variable {
    fn bytes(self) -> Option<HostBytes> {
        allocation::containing(self.address)?.rest(self.address)
    }
}

impl Module {
    /// From a code object or a bundle.
    pub fn new(bytes: &[u8]) -> Result<Module, (Code, Error)> {
        let device = device::device().map_err(|code| (code, Error::input("there is no device")))?;
        let invalid = |error: Error| match error.kind() {
            ErrorKind::Unsupported => (Code::NoBinaryForGpu, error),
            _ => (Code::InvalidImage, error),
        };
        let hint = |error: Error| {
            let advice = match targets(bytes).is_empty() {
                true => {
                    "gcnemu has only wave64 processors; build with `--offload-arch=gfx90a`, for example"
                }
                false => "`--target` chooses the device",
            };
            (Code::NoBinaryForGpu, error.note(advice))
        };
        let file = match Bundles::find(bytes).map_err(invalid)? {
            Some(bundles) => bundles
                .code_objects(device.target)
                .map_err(hint)?
                .swap_remove(0)
                .into_owned(),
            None => bytes.to_vec(),
        };
        let kept = device
            .machine
            .settings
            .capture
            .as_ref()
            .map(|_| file.clone());
        let object = CodeObject::from_bytes(file, &BuildOptions::new()).map_err(invalid)?;
        let (built, wanted) = (inspect::units(&object)[0].target(), device.target);
        if !bundle::suits(built, wanted) {
            return Err(hint(Error::input(format!(
                "the code object is for {built}, not {wanted}"
            ))));
        }
        Ok(Module {
            code: Arc::new(machine::Code::new(object, kept.unwrap_or_default())),
            functions: Mutex::default(),
            variables: Mutex::default(),
            managed: HashMap::new(),
        })
    }

    /// Its handle, which is the same each time.
    pub fn function(&self, name: &str) -> Option<usize> {
        let mut functions = lock(&self.functions);
        if let Some(&handle) = functions.get(name) {
            return Some(handle);
        }
        let index = self
            .code
            .object
            .kernels()
            .iter()
            .position(|kernel| kernel.name == name)?;
        let handle = FUNCTIONS.add(Arc::new(Function::new(self.code.clone(), index)));
        functions.insert(name.to_owned(), handle);
        Some(handle)
    }

    pub fn variable(&self, name: &str) -> Hip<Option<Variable>> {
        let mut variables = lock(&self.variables);
        if let Some(&variable) = variables.get(name) {
            return Ok(Some(variable));
        }
        let mut symbols = inspect::units(&self.code.object)[0].symbols().iter();
        let Some(symbol) =
            symbols.find(|symbol| symbol.name == name && symbol.kind != SymbolKind::Function)
        else {
            return Ok(None);
        };
        let shared = device::machine()?.image(&self.code);
        let (base, image) = shared.map_err(|error| refusal((Code::InvalidImage, error)))?;
        let (address, size) = (base + symbol.offset, symbol.size as usize);
        let bytes = image
            .part(symbol.offset as usize, size)
            .ok_or(Code::InvalidImage)?;
        if size != 0 {
            allocation::add_variable(address, bytes);
        }
        variables.insert(name.to_owned(), Variable { address, size });
        Ok(Some(Variable { address, size }))
    }

    /// Kernels reach a `__managed__` variable through a pointer of its name.
    pub fn point_managed(&self, name: &str, address: u64) -> Hip {
        let pointer = self.variable(name)?.filter(|pointer| pointer.size == 8);
        if let Some(bytes) = pointer.and_then(Variable::bytes) {
            bytes.write(0, &address.to_le_bytes());
        }
        Ok(())
    }

    /// Moves the `__managed__` variables to where the host can touch them too.
    fn share_managed(&mut self) -> Hip {
        let code = self.code.clone();
        for symbol in inspect::units(&code.object)[0].symbols() {
            if let Some(name) = symbol.name.strip_suffix(MANAGED)
                && let Some(first) = self.variable(&symbol.name)?
            {
                let address = new_managed(first.size, first.bytes())?;
                (self.managed).insert(name.to_owned(), Variable { address, ..first });
                self.point_managed(name, address)?;
            }
        }
        Ok(())
    }

    fn variable_around(&self, address: u64) -> Option<Variable> {
        let symbols = inspect::units(&self.code.object)[0].symbols();
        let (base, _) = device::machine().ok()?.image(&self.code).ok()?;
        let offset = address.checked_sub(base)?;
        let symbol = (symbols
            .iter()
            .filter(|symbol| symbol.kind == SymbolKind::Data))
        .find(|symbol| offset.wrapping_sub(symbol.offset) < symbol.size)?;
        self.variable(&symbol.name).ok()?
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        for &handle in lock(&self.functions).values() {
            drop(FUNCTIONS.remove(handle));
        }
        for variable in lock(&self.variables).values().chain(self.managed.values()) {
            allocation::remove(variable.address, &[Kind::Variable, Kind::ManagedVariable]);
        }
    }
}

/// Gives the address of a new `__managed__` variable.
pub fn new_managed(size: usize, first: Option<HostBytes>) -> Hip<u64> {
    let address = allocation::allocate(Kind::ManagedVariable, size, 0)?;
    if let Some((bytes, first)) = (Variable { address, size }).bytes().zip(first) {
        bytes.copy_from(0, &first, 0, size);
    }
    Ok(address)
}

/// A variable joins the allocations when the host first names it. But a kernel may give the host
/// its address before that.
pub fn discover_variable(address: u64) {
    let is_on_device = device::machine().is_ok_and(|machine| machine.addresses.covers(address));
    if is_on_device && allocation::containing(address).is_none() {
        let modules = [registry::loaded_modules(), MODULES.all()].concat();
        (modules.iter()).find_map(|module| module.variable_around(address));
    }
}

/// Those of a code object or a bundle that gcnemu has.
fn targets(bytes: &[u8]) -> Vec<Target> {
    if let Ok(Some(bundles)) = Bundles::find(bytes) {
        let names = bundles.targets().unwrap_or_default();
        return names.iter().filter_map(|name| name.parse().ok()).collect();
    }
    let object = CodeObject::from_bytes(bytes.to_vec(), &BuildOptions::new());
    Vec::from_iter(object.map(|object| inspect::units(&object)[0].target()))
}

fn refusal((code, error): (Code, Error)) -> Code {
    error::explained(code, error.to_string().trim_start_matches("error: "))
}

fn load(out: Out<usize>, bytes: &[u8]) -> Hip {
    device::device_for(|| targets(bytes))?;
    let mut module = Module::new(bytes).map_err(refusal)?;
    module.share_managed()?;
    MODULES.create(out, Arc::new(module))
}

entries!(
    fn hipModuleLoad(out: Out<usize>, path: In<u8>) -> Hip {
        let path = std::ffi::OsString::from_vec(path.string().ok_or(Code::InvalidValue)?);
        let is_file = std::fs::metadata(&path).is_ok_and(|about| about.is_file());
        require(is_file, Code::FileNotFound)?;
        load(out, &std::fs::read(path).or(Err(Code::FileNotFound))?)
    }

    /// The options of the second are for a compiler, which machine code does not need.
    #[also = "hipModuleLoadDataEx"]
    #[also = "hipModuleLoadFatBinary"]
    fn hipModuleLoadData(out: Out<usize>, image: In<u8>) -> Hip {
        require(!image.is_null(), Code::InvalidValue)?;
        let image = Image::new(image);
        let size = image
            .size()
            .map_err(|error| refusal((Code::InvalidImage, error)))?;
        image.start().with_bytes(size, |bytes| load(out, bytes))
    }

    fn hipModuleUnload(module: usize) -> Hip {
        let _unloaded = MODULES.remove(module)?;
        schedule::finish_all()
    }

    fn hipModuleGetFunction(out: Out<usize>, module: usize, name: In<u8>) -> Hip {
        let name = name.text().ok_or(Code::InvalidValue)?;
        give(
            out,
            MODULES.get(module)?.function(&name).ok_or(Code::NotFound)?,
        )
    }

    fn hipModuleGetGlobal(address: Out<u64>, size: Out<usize>, module: usize, name: In<u8>) -> Hip {
        let (module, name) = (MODULES.get(module)?, name.text().ok_or(Code::InvalidValue)?);
        let managed = module.managed.get(&name).copied();
        let variable = managed.or(module.variable(&name)?).ok_or(Code::NotFound)?;
        address.set(variable.address);
        size.set(variable.size);
        Ok(())
    }
);
