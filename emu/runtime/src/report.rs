//! What the library has to say: to the user, and to `gcnemu exec`.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::fs::OpenOptions;
use std::io::Write;
use std::sync::Mutex;

use gcnemu::{Error, ErrorKind};

use crate::lock;
use crate::settings::{self, Incident};

unsafe extern "C" {
    #[cfg_attr(target_vendor = "apple", link_name = "__stdoutp")]
    static stdout: *mut libc::FILE;
}

/// Goes through the C library, so that it keeps its place among the program's own lines.
pub fn print(text: &str) {
    if !text.is_empty() {
        // SAFETY: the text has this many bytes, and the C library locks its own stream.
        unsafe {
            libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout);
            libc::fflush(stdout);
        }
    }
}

pub fn remark(message: impl Display) {
    // In one piece, since other threads write there too. If it fails, there is nowhere to say so.
    let _ = std::io::stderr().write_all(format!("gcnemu: {message}\n").as_bytes());
}

/// For what a program may do in a loop, with other numbers each time.
pub fn once(message: String) {
    const MOST: usize = 100;
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let mut said = lock(&SAID);
    if said.len() < MOST && said.insert(message.clone()) {
        remark(message);
        if said.len() == MOST {
            remark("further messages about the program's calls are left out");
        }
    }
}

/// A launch that did not run to its end.
pub fn failure(error: &Error) {
    remark(error);
    record(match error.kind() {
        ErrorKind::Unsupported => Incident::Unsupported,
        _ => Incident::Fault,
    });
}

pub fn record(incident: Incident) {
    if let Some(path) = settings::incidents_file()
        && let Ok(mut file) = OpenOptions::new().append(true).open(path)
    {
        let _ = file.write_all(&[incident as u8]);
    }
}
