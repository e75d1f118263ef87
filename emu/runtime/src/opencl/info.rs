//! The answers of the `clGet…Info` calls.

use opencl_sys::{CL_INVALID_VALUE, CL_NAME_VERSION_MAX_NAME_SIZE};

use super::handle::{Object, Raw};
use super::pointer::Out;
use super::{Cl, require};

/// A value as C lays it out.
#[derive(Default)]
pub struct Info(pub Vec<u8>);

/// A `cl_name_version`.
pub struct Named<'a>(pub &'a str, pub u32);

macro_rules! numbers {
    ($($type:ty)*) => {$(
        impl From<$type> for Info {
            fn from(value: $type) -> Info {
                Info(value.to_ne_bytes().into())
            }
        }
    )*};
}

numbers!(i32 u32 u64 isize usize);

impl From<bool> for Info {
    fn from(value: bool) -> Info {
        u32::from(value).into()
    }
}

impl From<&str> for Info {
    fn from(text: &str) -> Info {
        Info::string(text.as_bytes())
    }
}

impl From<String> for Info {
    fn from(text: String) -> Info {
        Info::string(text.as_bytes())
    }
}

impl<T> From<Raw<T>> for Info {
    fn from(raw: Raw<T>) -> Info {
        raw.address().into()
    }
}

impl From<Named<'_>> for Info {
    fn from(Named(name, version): Named) -> Info {
        let mut bytes = [&version.to_ne_bytes(), name.as_bytes()].concat();
        bytes.resize(size_of::<u32>() + CL_NAME_VERSION_MAX_NAME_SIZE, 0);
        Info(bytes)
    }
}

impl Info {
    pub fn string(bytes: &[u8]) -> Info {
        Info([bytes, &[0]].concat())
    }

    pub fn list(values: impl IntoIterator<Item: Into<Info>>) -> Info {
        Info(
            values
                .into_iter()
                .flat_map(|value| value.into().0)
                .collect(),
        )
    }

    pub fn give(self, room: usize, value: Out<u8>, size: Out<usize>) -> Cl {
        require(value.is_null() || room >= self.0.len(), CL_INVALID_VALUE)?;
        value.set_all(&self.0);
        size.set(self.0.len());
        Ok(())
    }
}

pub fn get<T: Object>(raw: Raw<T>, name: u32, room: usize, value: Out<u8>, size: Out<usize>) -> Cl {
    raw.get()?.info(name)?.give(room, value, size)
}
