//! Expressions over a mock wave. Source variables are tested in `conformance/tests/source/`.

mod arithmetic;
mod assignment;
mod formats;
mod language;
mod mock;
