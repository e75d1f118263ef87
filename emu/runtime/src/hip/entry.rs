//! Exports functions with C's calling convention and HIP's way of reporting errors.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{Code, Hip, error, fork};
use crate::report;
use crate::settings::Incident;

/// A bug of gcnemu's must neither unwind into the program nor pass for success.
pub fn status(call: impl FnOnce() -> Hip) -> i32 {
    let call = || fork::refuse_child().and_then(|()| call());
    let outcome = catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|_| {
        report::record(Incident::Unsupported);
        Err(Code::Unknown)
    });
    error::remember(outcome)
}

macro_rules! export {
    ($symbol:expr, ($($argument:ident: $type:ty),*) => $call:expr) => {
        const _: () = {
            #[unsafe(export_name = $symbol)]
            extern "C" fn entry($($argument: $type),*) -> i32 {
                $crate::hip::entry::status(|| $call)
            }
        };
    };
}

/// Exports each function under its name, and under those in its `also` attributes.
macro_rules! entries {
    ($($(#[doc = $doc:literal])* $(#[also = $other:literal])* fn $name:ident $signature:tt -> Hip $body:block)*) => {$(
        $(#[doc = $doc])*
        pub fn $name $signature -> Hip $body
        entries!(@export $name $signature stringify!($name));
        $(entries!(@export $name $signature $other);)*
    )*};
    (@export $name:ident ($($argument:ident: $type:ty),* $(,)?) $symbol:expr) => {
        export!($symbol, ($($argument: $type),*) => $name($($argument),*));
    };
}

/// The same for calls that use a stream. Each has a twin whose default stream is the thread's own.
macro_rules! stream_entries {
    ($($(#[doc = $doc:literal])* $(#[also = $other:literal])* fn $name:ident $signature:tt -> Hip $body:block)*) => {$(
        entries!($(#[doc = $doc])* $(#[also = $other])* fn $name $signature -> Hip $body);
        stream_entries!(@twin $name $signature);
    )*};
    (@twin $name:ident ($($argument:ident: $type:ty),* $(,)?)) => {
        export!(concat!(stringify!($name), "_spt"), ($($argument: $type),*) => {
            $crate::hip::stream::with_own_default(|| $name($($argument),*))
        });
    };
}
