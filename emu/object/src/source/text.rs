//! The source files themselves.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use gcnemu_input::Limit;

const LIMIT: Limit = Limit {
    what: "a source file that is shown",
    mib: 64,
};

type Version = (PathBuf, u64, Option<SystemTime>);

thread_local! {
    /// A report asks for one file again for each kernel in it.
    static LATEST: RefCell<Option<(Version, Arc<[String]>)>> = const { RefCell::new(None) };
}

/// `None` unless it is an ordinary file that can be read.
pub fn read_lines(path: &Path) -> Option<Arc<[String]>> {
    let about = path.metadata().ok().filter(|about| about.is_file())?;
    let version = (path.to_owned(), about.len(), about.modified().ok());
    LATEST.with_borrow_mut(|latest| {
        if latest.as_ref().is_none_or(|(known, _)| *known != version) {
            let text = gcnemu_input::text(&LIMIT.read(path).ok()?);
            *latest = Some((version, text.lines().map(String::from).collect()));
        }
        latest.as_ref().map(|(_, lines)| lines.clone())
    })
}
