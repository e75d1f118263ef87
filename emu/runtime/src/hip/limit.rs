//! The sizes that a program may ask for: of stacks, of printf's buffer and of the heap.

use std::sync::Mutex;

use super::{Code, Hip, give, require};
use crate::machine::memory_bytes;
use crate::pointer::Out;
use crate::{lock, report};

const STACK: u32 = 0;
const PRINTF: u32 = 1;
const HEAP: u32 = 2;
/// What kernels have, whatever the program asks for.
const STACK_BYTES: usize = 16 << 10;
const PRINTF_BYTES: usize = 16 << 20;
const USUAL: [usize; 3] = [STACK_BYTES, PRINTF_BYTES, 8 << 20];
const MAX_STACK_BYTES: usize = (128 << 10) - 16;

static ASKED: Mutex<[usize; 3]> = Mutex::new(USUAL);

pub fn reset() {
    *lock(&ASKED) = USUAL;
}

entries!(
    fn hipDeviceGetLimit(out: Out<usize>, name: u32) -> Hip {
        let value = lock(&ASKED).get(name as usize).copied();
        give(out, value.ok_or(Code::UnsupportedLimit)?)
    }

    /// Programs ask for far more than they use, and a kernel that runs out is reported anyway.
    fn hipDeviceSetLimit(name: u32, value: usize) -> Hip {
        let most = match name {
            STACK => MAX_STACK_BYTES as u64,
            PRINTF | HEAP => memory_bytes(),
            _ => return Err(Code::UnsupportedLimit),
        };
        require(value as u64 <= most, Code::InvalidValue)?;
        if name == STACK && value > STACK_BYTES {
            report::once(format!(
                "warning: gcnemu adds {STACK_BYTES} bytes to a stack of unknown size, \
                 not the {value} that the program asks for"
            ));
        }
        lock(&ASKED)[name as usize] = value;
        Ok(())
    }
);
