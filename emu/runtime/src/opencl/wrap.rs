//! Gives a Rust function C's calling convention and OpenCL's way of reporting errors.
//!
//! A function item has no size, so each wrapper knows what it wraps from its type alone.

use std::panic::{AssertUnwindSafe, catch_unwind};

use opencl_sys::{CL_OUT_OF_HOST_MEMORY, CL_SUCCESS};

use super::Cl;
use super::pointer::Out;
use crate::report;
use crate::settings::Incident;

/// An entry point that returns its error code.
pub trait Status<Arguments> {
    fn status(self) -> usize;
}

/// An entry point that returns a handle or a pointer, and its error code through a last argument.
pub trait Creator<Arguments> {
    fn creator(self) -> usize;
}

/// A bug of gcnemu's must neither unwind into the program nor pass for success.
pub fn guarded<T>(call: impl FnOnce() -> Cl<T>) -> Cl<T> {
    catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|_| {
        report::record(Incident::Unsupported);
        Err(CL_OUT_OF_HOST_MEMORY)
    })
}

fn function<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0) };
    // SAFETY: the type has no bytes, and `status` or `creator` was given a value of it.
    unsafe { std::mem::zeroed() }
}

macro_rules! wrappers {
    ($($name:ident: $type:ident),*) => {
        impl<F: Fn($($type),*) -> Cl + Copy, $($type),*> Status<($($type,)*)> for F {
            fn status(self) -> usize {
                extern "C" fn entry<F: Fn($($type),*) -> Cl + Copy, $($type),*>(
                    $($name: $type),*
                ) -> i32 {
                    guarded(|| function::<F>()($($name),*)).err().unwrap_or(CL_SUCCESS)
                }
                (entry::<F, $($type),*> as *const ()).expose_provenance()
            }
        }

        impl<F, R, $($type),*> Creator<($($type,)*)> for F
        where
            F: Fn($($type),*) -> Cl<R> + Copy,
            R: Default,
        {
            fn creator(self) -> usize {
                extern "C" fn entry<F: Fn($($type),*) -> Cl<R> + Copy, R: Default, $($type),*>(
                    $($name: $type,)* code: Out<i32>,
                ) -> R {
                    let result = guarded(|| function::<F>()($($name),*));
                    code.set(result.as_ref().err().copied().unwrap_or(CL_SUCCESS));
                    result.unwrap_or_default()
                }
                (entry::<F, R, $($type),*> as *const ()).expose_provenance()
            }
        }

        wrappers!(@fewer $($name: $type),*);
    };
    (@fewer) => {};
    (@fewer $first:ident: $first_type:ident $(, $name:ident: $type:ident)*) => {
        wrappers!($($name: $type),*);
    };
}

wrappers!(a: A, b: B, c: C, d: D, e: E, g: G, h: H, i: I, j: J, k: K, l: L, m: M, n: N, o: O);
