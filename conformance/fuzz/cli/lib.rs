//! The `gcnemu` command's own sources, compiled as a library.

// They are linted as the program that they are.
#![allow(warnings, clippy::all)]

extern crate runtime as gcnemu_runtime;

include!(concat!(env!("OUT_DIR"), "/root.rs"));
