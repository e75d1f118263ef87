//! Samplers.

use std::sync::Arc;

use gcnemu::{Addressing, Filter};
use opencl_sys::*;

use super::context::{Context, pairs};
use super::device::device;
use super::handle::{Handle, Object, Raw, publish};
use super::info::Info;
use super::pointer::In;
use super::{Cl, require};

const SETTINGS: [u32; 3] = [
    CL_SAMPLER_NORMALIZED_COORDS,
    CL_SAMPLER_ADDRESSING_MODE,
    CL_SAMPLER_FILTER_MODE,
];

pub struct Sampler {
    handle: Handle,
    context: Arc<Context>,
    /// The values of [`SETTINGS`].
    codes: [u32; 3],
    properties: Vec<u64>,
    pub value: gcnemu::Sampler,
}

impl Object for Sampler {
    const INVALID: i32 = CL_INVALID_SAMPLER;

    fn handle(&self) -> &Handle {
        &self.handle
    }

    fn info(&self, name: u32) -> Cl<Info> {
        Ok(match name {
            CL_SAMPLER_REFERENCE_COUNT => self.handle.references().into(),
            CL_SAMPLER_CONTEXT => self.context.raw().into(),
            CL_SAMPLER_PROPERTIES => Info::list(self.properties.iter().copied()),
            _ => self.codes[setting(name.into())?].into(),
        })
    }
}

fn setting(name: u64) -> Cl<usize> {
    let index = SETTINGS.iter().position(|&known| u64::from(known) == name);
    index.ok_or(CL_INVALID_VALUE)
}

fn new(context: Arc<Context>, codes: [u32; 3], properties: Vec<u64>) -> Cl<Raw<Sampler>> {
    require(device().has_images, CL_INVALID_OPERATION)?;
    let addressing = match codes[1] {
        CL_ADDRESS_NONE => Addressing::None,
        CL_ADDRESS_CLAMP_TO_EDGE => Addressing::ClampToEdge,
        CL_ADDRESS_CLAMP => Addressing::Clamp,
        CL_ADDRESS_REPEAT => Addressing::Repeat,
        CL_ADDRESS_MIRRORED_REPEAT => Addressing::MirroredRepeat,
        _ => return Err(CL_INVALID_VALUE),
    };
    let filter = match codes[2] {
        CL_FILTER_NEAREST => Filter::Nearest,
        CL_FILTER_LINEAR => Filter::Linear,
        _ => return Err(CL_INVALID_VALUE),
    };
    let value = match codes[0] {
        CL_FALSE => gcnemu::Sampler::new(addressing, filter),
        CL_TRUE => gcnemu::Sampler::new(addressing, filter).normalized(),
        _ => return Err(CL_INVALID_VALUE),
    };
    Ok(publish(Sampler {
        handle: Handle::new(),
        context,
        codes,
        properties,
        value,
    }))
}

pub fn create(
    context: Raw<Context>,
    is_normalized: u32,
    addressing: u32,
    filter: u32,
) -> Cl<Raw<Sampler>> {
    new(
        context.get()?,
        [is_normalized, addressing, filter],
        Vec::new(),
    )
}

pub fn create_with_properties(context: Raw<Context>, properties: In<u64>) -> Cl<Raw<Sampler>> {
    let (context, properties) = (context.get()?, properties.properties());
    let mut codes = [CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST];
    for &[name, value] in pairs(&properties, CL_INVALID_VALUE)? {
        codes[setting(name)?] = value.try_into().or(Err(CL_INVALID_VALUE))?;
    }
    new(context, codes, properties)
}
