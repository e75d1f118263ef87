//! Contexts.

use std::fmt::Display;
use std::sync::Arc;

use opencl_sys::*;

use super::device::{self, Device, device};
use super::event::call_back;
use super::handle::{Destructors, Handle, Object, Raw, publish};
use super::info::Info;
use super::platform::Platform;
use super::pointer::{In, UserData};
use super::{Cl, require};
use crate::report;

type Notify = Option<extern "C" fn(*const u8, *const u8, usize, UserData)>;

pub struct Context {
    destructors: Destructors<Context>,
    handle: Handle,
    properties: Vec<isize>,
    notify: Notify,
    data: UserData,
}

impl Context {
    pub fn check_same(self: &Arc<Context>, other: &Arc<Context>) -> Cl {
        require(Arc::ptr_eq(self, other), CL_INVALID_CONTEXT)
    }

    /// Tells the program, if it asked to be told of errors.
    pub fn notify(&self, message: impl Display) {
        if let Some(notify) = self.notify {
            let text = format!("{message}\0");
            call_back(|| notify(text.as_ptr(), std::ptr::null(), 0, self.data));
        }
    }

    /// For an error whose code alone would leave the user guessing.
    pub fn explain(&self, code: i32, message: impl Display) -> i32 {
        report::remark(&message);
        self.notify(message);
        code
    }
}

impl AsRef<Destructors<Context>> for Context {
    fn as_ref(&self) -> &Destructors<Context> {
        &self.destructors
    }
}

impl Object for Context {
    const INVALID: i32 = CL_INVALID_CONTEXT;

    fn handle(&self) -> &Handle {
        &self.handle
    }

    fn info(&self, name: u32) -> Cl<Info> {
        Ok(match name {
            CL_CONTEXT_REFERENCE_COUNT => self.handle.references().into(),
            CL_CONTEXT_NUM_DEVICES => 1u32.into(),
            CL_CONTEXT_DEVICES => device().raw().into(),
            CL_CONTEXT_PROPERTIES => Info::list(self.properties.iter().copied()),
            _ => return Err(CL_INVALID_VALUE),
        })
    }
}

/// Each name with its value, or `repeated` if a name is given twice.
pub fn pairs<T: Copy + PartialEq>(properties: &[T], repeated: i32) -> Cl<&[[T; 2]]> {
    let pairs = properties.as_chunks::<2>().0;
    let is_new = |index: usize| pairs[..index].iter().all(|pair| pair[0] != pairs[index][0]);
    require((0..pairs.len()).all(is_new), repeated).map(|()| pairs)
}

fn new(properties: In<isize>, notify: Notify, data: UserData) -> Cl<Context> {
    let properties = properties.properties();
    for &[name, value] in pairs(&properties, CL_INVALID_PROPERTY)? {
        match (name, value) {
            (CL_CONTEXT_PLATFORM, _) => drop(Raw::<Platform>::at(value as usize).get()?),
            (CL_CONTEXT_INTEROP_USER_SYNC, 0 | 1) => {}
            _ => return Err(CL_INVALID_PROPERTY),
        }
    }
    data.check_with(&notify)?;
    Ok(Context {
        destructors: Destructors::default(),
        handle: Handle::new(),
        properties,
        notify,
        data,
    })
}

pub fn create(
    properties: In<isize>,
    count: u32,
    devices: In<Raw<Device>>,
    notify: Notify,
    data: UserData,
) -> Cl<Raw<Context>> {
    let context = new(properties, notify, data)?;
    require(count != 0, CL_INVALID_VALUE)?;
    device::check_list(count, devices)?;
    Ok(publish(context))
}

pub fn create_from_type(
    properties: In<isize>,
    wanted: u64,
    notify: Notify,
    data: UserData,
) -> Cl<Raw<Context>> {
    let context = new(properties, notify, data)?;
    device::check_type(wanted)?;
    Ok(publish(context))
}
