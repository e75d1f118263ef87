//! The folders of builds that are under way, which a process that ends early should not leave behind.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempDir;

static IN_USE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn in_use() -> MutexGuard<'static, Vec<PathBuf>> {
    IN_USE.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Folder(Option<TempDir>);

impl Folder {
    pub fn new() -> io::Result<Folder> {
        let mut in_use = in_use();
        let folder = TempDir::with_prefix("gcnemu-")?;
        in_use.push(folder.path().into());
        Ok(Folder(Some(folder)))
    }

    pub fn path(&self) -> &Path {
        self.0.as_ref().expect("it is there until dropped").path()
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        let mut in_use = in_use();
        in_use.retain(|path| path != self.path());
        self.0 = None;
    }
}

/// For a process that is about to end: it removes the folders, and no build returns from then on.
pub fn abandon_builds() {
    let in_use = in_use();
    for path in in_use.iter() {
        // The build may add a file meanwhile.
        let _ = std::fs::remove_dir_all(path).or_else(|_| std::fs::remove_dir_all(path));
    }
    std::mem::forget(in_use);
}
