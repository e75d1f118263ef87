//! Arguments against the types that a kernel declares.

use gcnemu::{Error, KernelInfo, Parameter, ParameterKind, Result};

use crate::console::plural;
use crate::data::element::Element;
use crate::plan::{Argument, PlannedBuffer};

pub fn declared_element(parameter: &Parameter) -> Option<Element> {
    Element::named(gcnemu::inspect::declared_element(parameter)?)
}

/// Signs may differ, as in C; and kernels often carry 16-bit floats in `ushort`.
fn contradicts(given: Element, declared: Element) -> bool {
    if declared.is_float() {
        given != declared
    } else {
        given.size != declared.size || (given.is_float() && given.size != 2)
    }
}

/// Refuses a wrong number of arguments or a value of the wrong type, and returns a warning for each
/// buffer of the wrong type. The launch itself checks kinds and sizes.
pub fn check(
    kernel: &KernelInfo,
    arguments: &[Argument],
    buffers: &[PlannedBuffer],
) -> Result<Vec<String>> {
    if !kernel.has_metadata {
        return Ok(Vec::new());
    }
    let signature = kernel.signature();
    if arguments.len() != kernel.parameters.len() {
        return Err(Error::input(format!(
            "kernel `{}` takes {}, but was given {}",
            kernel.demangled(),
            plural(kernel.parameters.len(), "argument"),
            arguments.len()
        ))
        .note(signature));
    }
    let mut warnings = Vec::new();
    for (index, (argument, parameter)) in arguments.iter().zip(&kernel.parameters).enumerate() {
        let Some(declared) = declared_element(parameter) else {
            continue;
        };
        let name = (parameter.name.as_ref()).map_or(String::new(), |name| format!(" (`{name}`)"));
        let type_name = parameter.type_name.as_deref().unwrap_or_default();
        let mismatch = |given| {
            format!(
                "argument {index}{name} is declared `{type_name}`, which takes {declared}, but was given {given}"
            )
        };
        match (argument, &parameter.kind) {
            (Argument::Value(value), ParameterKind::Value) => {
                if let Some(given) = value.element.filter(|&given| contradicts(given, declared)) {
                    return Err(Error::input(mismatch(given)).note(signature));
                }
            }
            // The library would take eight bytes as an address, but here a user can know none but null.
            (Argument::Value(value), ParameterKind::Buffer) if value.bytes != [0; 8] => {
                let message =
                    format!("argument {index}{name} takes a buffer, but was given a value");
                return Err(Error::input(message).note(signature));
            }
            // A pointer to bytes may point to anything.
            (Argument::Buffer(buffer), ParameterKind::Buffer) if declared.size > 1 => {
                let array = &buffers[*buffer].array;
                if array.typed && contradicts(array.layout.element, declared) {
                    warnings.push(format!("{}\n  {signature}", mismatch(array.layout.element)));
                }
            }
            _ => {}
        }
    }
    Ok(warnings)
}
