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
mod driver_copy;
mod error;
mod event;
mod fork;
mod function;
mod handle;
mod image;
mod launch;
mod library;
mod limit;
mod memory;
mod module;
mod properties;
mod registry;
mod schedule;
mod stream;
mod symbol;
mod turn;

use error::Code;

type Hip<T = ()> = Result<T, Code>;

fn require(holds: bool, otherwise: Code) -> Hip {
    holds.then_some(()).ok_or(otherwise)
}

/// The same, for a mistake that the user is told of.
fn insist(holds: bool, otherwise: Code, cause: impl std::fmt::Display) -> Hip {
    match holds {
        true => Ok(()),
        false => Err(error::explained(otherwise, cause)),
    }
}

/// Sets a result that the program must ask for.
fn give<T: Copy>(out: crate::pointer::Out<T>, value: T) -> Hip {
    require(!out.is_null(), Code::InvalidValue).map(|()| out.set(value))
}
