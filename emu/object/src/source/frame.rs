//! Where a function's frame lies in private memory, and when it is there.

use gcnemu_isa_decode::{Generation, decode};

use super::Source;
use super::entries::Id;
use super::location::{self, Location, NO_FRAME};

const FRAME_POINTER: u8 = 33;

/// The most instructions between the restoring of the frame pointer and the return.
const EPILOGUE_TAIL: usize = 6;

impl Source {
    pub(super) fn frame_register(&self, function: Id) -> Option<u8> {
        let entry = &self.entries[function];
        location::frame_register(entry.locations.first()?, &self.entries.units[entry.unit])
    }

    /// The bytes of LDS that a function declares, if it is a kernel.
    pub(super) fn kernel_lds_bytes(&self, function: Id) -> Option<u32> {
        let mut kernels = self.kernels.iter();
        let kernel = kernels.find(|(entry, _)| self.entries[function].covers(*entry));
        kernel.map(|&(_, lds_bytes)| lds_bytes)
    }

    /// The place `offset` bytes into the frame of `function`, which is running at `at`.
    pub(super) fn in_frame(&self, function: Id, at: u64, offset: i64) -> Location {
        if self.body_start(function).is_some_and(|start| at < start) {
            return Location::Missing(NO_FRAME);
        }
        // A kernel's frame is the first, whether or not a register points at it.
        if self.kernel_lds_bytes(function).is_some() {
            return Location::Frame {
                register: None,
                scale: 1,
                offset,
            };
        }
        let register = self.frame_register(function);
        if register.is_none() || (register == Some(FRAME_POINTER) && self.has_left_frame(at)) {
            return Location::Missing(NO_FRAME);
        }
        // With buffer instructions the stack pointer counts the bytes of all 64 lanes.
        let scale = if self
            .processor
            .is_some_and(|processor| processor.generation() < Generation::Cdna3)
        {
            64
        } else {
            1
        };
        Location::Frame {
            register,
            scale,
            offset,
        }
    }

    /// Whether the function returns from here without restoring its caller's frame pointer, and so
    /// has done that already. clang marks no epilogues, so only the code can tell.
    fn has_left_frame(&self, at: u64) -> bool {
        let Some(processor) = self.processor else {
            return false;
        };
        let mut code = self.code.get(at as usize..).unwrap_or_default();
        for _ in 0..EPILOGUE_TAIL {
            let Ok(instruction) = decode(processor, code) else {
                return false;
            };
            let text = instruction.display(processor).to_string();
            match text.split_once(' ') {
                Some(("s_setpc_b64", target)) => return target == "s[30:31]",
                Some((name, operands))
                    if name.contains("branch") || operands.starts_with("s33,") =>
                {
                    return false;
                }
                _ => code = code.get(instruction.size.into()..).unwrap_or_default(),
            }
        }
        false
    }
}
