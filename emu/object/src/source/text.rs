//! The source files themselves.

use std::fs::File;
use std::io::Read;
use std::path::Path;

const MAX_BYTES: u64 = 64 << 20;

/// `None` unless it is an ordinary file that can be read.
pub fn read_lines(path: &Path) -> Option<Vec<String>> {
    let (mut bytes, path) = (Vec::new(), Some(path).filter(|it| it.is_file())?);
    let mut file = File::open(path).ok()?.take(MAX_BYTES);
    file.read_to_end(&mut bytes).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let lines = text.trim_start_matches('\u{feff}').lines();
    Some(lines.map(String::from).collect())
}
