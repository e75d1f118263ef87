//! A stand-in for libamdhip64, the runtime of HIP 5, 6 and 7, with one device.
//!
//! Each entry point is a safe function that returns [`Hip`], and [`entry`] exports it under its name.

#![expect(
    non_snake_case,
    clippy::too_many_arguments,
    reason = "HIP's headers give the names and signatures"
)]

#[macro_use]
mod entry;

mod absent;
mod allocation;
mod attribute;
mod context;
mod copy;
mod device;
mod error;
mod event;
mod function;
mod handle;
mod image;
mod launch;
mod library;
mod memory;
mod module;
mod properties;
mod registry;
mod schedule;
mod stream;
mod symbol;

use error::Code;

type Hip<T = ()> = Result<T, Code>;

fn require(holds: bool, otherwise: Code) -> Hip {
    holds.then_some(()).ok_or(otherwise)
}

/// Sets a result that the program must ask for.
fn give<T: Copy>(out: crate::pointer::Out<T>, value: T) -> Hip {
    require(!out.is_null(), Code::InvalidValue).map(|()| out.set(value))
}
