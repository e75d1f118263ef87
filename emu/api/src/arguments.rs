//! Checks the explicit arguments of a launch, and lays them out.

use gcnemu_object as object;

use crate::image::Descriptor;
use crate::{Argument, Error, ImageType, Kernel, Launch, Parameter, ParameterKind, Result};

/// Arguments without metadata are aligned to their size, up to this.
const LARGEST_ALIGNMENT: usize = 16;

pub(crate) struct Arguments {
    /// The kernarg segment, with the hidden arguments still zero.
    pub bytes: Vec<u8>,
    /// Static, dynamic and for local pointers together.
    pub lds_bytes: u64,
    next_descriptor: u64,
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

impl Arguments {
    /// `descriptors` is the address of those of the images and samplers.
    pub fn new(kernel: &Kernel, launch: &Launch, descriptors: u64) -> Result<Arguments> {
        let (info, definition) = (kernel.info(), kernel.definition());
        let mut arguments = Arguments {
            bytes: vec![0; info.kernarg_bytes as usize],
            lds_bytes: Arguments::lds_before_pointers(kernel, launch),
            next_descriptor: descriptors,
        };
        let Some(declared) = &definition.arguments else {
            arguments.lay_out_in_order(&launch.arguments, info.kernarg_bytes)?;
            return Ok(arguments);
        };
        let with_signature = |error: Error| error.note(info.signature());
        if launch.arguments.len() != info.parameters.len() {
            let (wanted, given) = (
                count(info.parameters.len(), "argument"),
                launch.arguments.len(),
            );
            return Err(with_signature(Error::input(format!(
                "kernel `{}` takes {wanted}, but got {given}",
                info.demangled()
            ))));
        }
        let explicit = declared
            .iter()
            .filter(|argument| !argument.kind.is_hidden());
        for (index, (place, argument)) in explicit.zip(&launch.arguments).enumerate() {
            check(index, &info.parameters[index], argument).map_err(with_signature)?;
            let value = arguments.value_of(argument, place.pointee_alignment.unwrap_or(1));
            arguments.put(place, &value);
        }
        Ok(arguments)
    }

    /// The kernel's own LDS and the launch's dynamic LDS, which the blocks of local pointers follow.
    pub fn lds_before_pointers(kernel: &Kernel, launch: &Launch) -> u64 {
        u64::from(kernel.info().lds_bytes) + u64::from(launch.shared_bytes)
    }

    /// Writes as much of `value` as the argument has room for.
    pub fn put(&mut self, place: &object::Argument, value: &[u8]) {
        let room = self
            .bytes
            .iter_mut()
            .skip(place.offset as usize)
            .take(place.size as usize);
        room.zip(value).for_each(|(byte, &value)| *byte = value);
    }

    fn value_of(&mut self, argument: &Argument, lds_alignment: u32) -> Vec<u8> {
        match argument {
            Argument::Value(bytes) => bytes.clone(),
            Argument::Buffer(buffer) => buffer.address.to_le_bytes().into(),
            Argument::Local(bytes) => {
                let start = self.lds_bytes.next_multiple_of(lds_alignment.max(1).into());
                self.lds_bytes = start + u64::from(*bytes);
                (start as u32).to_le_bytes().into()
            }
            Argument::Image(_) | Argument::Sampler(_) => {
                let address = self.next_descriptor;
                self.next_descriptor += size_of::<Descriptor>() as u64;
                address.to_le_bytes().into()
            }
        }
    }

    /// `stated_size` is 0 if the descriptor leaves it open.
    fn lay_out_in_order(&mut self, arguments: &[Argument], stated_size: u32) -> Result<()> {
        self.bytes.clear();
        for argument in arguments {
            let value = self.value_of(argument, LARGEST_ALIGNMENT as u32);
            let alignment = value.len().next_power_of_two().min(LARGEST_ALIGNMENT);
            self.bytes
                .resize(self.bytes.len().next_multiple_of(alignment), 0);
            self.bytes.extend(value);
        }
        let (given, stated) = (self.bytes.len(), stated_size as usize);
        if stated != 0 && (given > stated || given.next_multiple_of(LARGEST_ALIGNMENT) < stated) {
            let message = format!(
                "the arguments take {}, but the kernel's descriptor says {stated}",
                count(given, "byte")
            );
            return Err(Error::input(message)
                .note("the kernel has no metadata, so its arguments are laid out in order"));
        }
        self.bytes.resize(given.max(stated), 0);
        Ok(())
    }
}

fn check(index: usize, parameter: &Parameter, argument: &Argument) -> Result<()> {
    let size = parameter.size as usize;
    // A typedef hides the type of an image.
    let image_type = parameter.type_name.as_deref().and_then(ImageType::declared);
    let wanted = match (parameter.kind, argument) {
        (ParameterKind::Value | ParameterKind::Buffer, Argument::Value(bytes))
            if bytes.len() == size =>
        {
            return Ok(());
        }
        (ParameterKind::Local, Argument::Local(0)) => {
            return Err(Error::input(format!(
                "argument {index} must have at least one byte of LDS"
            )));
        }
        (ParameterKind::Buffer, Argument::Buffer(_))
        | (ParameterKind::Local, Argument::Local(_))
        | (ParameterKind::Sampler, Argument::Sampler(_)) => return Ok(()),
        (ParameterKind::Image, Argument::Image(image))
            if image_type.is_none_or(|declared| declared == image.image_type) =>
        {
            return Ok(());
        }
        // Without a type it may be a struct that holds only a pointer.
        (ParameterKind::Value, Argument::Buffer(_))
            if size == 8 && parameter.type_name.is_none() =>
        {
            return Ok(());
        }
        (ParameterKind::Value, _) => format!("a value of {}", count(size, "byte")),
        (ParameterKind::Buffer, _) => "a buffer".to_owned(),
        (ParameterKind::Local, _) => "a size in LDS".to_owned(),
        (ParameterKind::Image, _) => {
            image_type.map_or("an image".into(), |known| format!("an {known}"))
        }
        (ParameterKind::Sampler, _) => "a sampler".to_owned(),
        (ParameterKind::Other, _) => {
            let declaration = parameter.declaration();
            return Err(Error::unsupported(format!(
                "argument {index}, `{declaration}`: arguments of this kind cannot be passed"
            )));
        }
    };
    let given = match argument {
        Argument::Value(bytes) => format!("a value of {}", count(bytes.len(), "byte")),
        Argument::Buffer(_) => "a buffer".to_owned(),
        Argument::Local(_) => "a size in LDS".to_owned(),
        Argument::Image(image) => format!("an {}", image.image_type),
        Argument::Sampler(_) => "a sampler".to_owned(),
    };
    Err(Error::input(format!(
        "argument {index}, `{}`, takes {wanted}, but got {given}",
        parameter.declaration()
    )))
}
