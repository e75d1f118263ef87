//! SPIR-V modules.

use gcnemu_diagnostic::{Error, Result};
use gcnemu_isa_decode::Processor;

pub fn spirv_versions() -> Vec<(u32, u32)> {
    Vec::new()
}

pub fn spirv_constants(_: &[u8]) -> Result<Vec<(u32, usize)>> {
    Err(Error::unsupported("SPIR-V"))
}

pub fn prepare(_: &[u8], _: &[(u32, Vec<u8>)], _: Processor) -> Result<Vec<u8>> {
    Err(Error::unsupported("SPIR-V"))
}
