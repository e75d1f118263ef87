//! The table of docs/architecture.md has every crate, below all that it depends on.

use std::fs;

use crate::scratch::repository;

fn read(path: &str) -> String {
    fs::read_to_string(repository().join(path)).unwrap()
}

pub fn order() {
    let page = read("docs/architecture.md");
    let rows = page.lines().skip_while(|line| *line != "| Folder | Job |");
    let folders = (rows.skip(2)).map_while(|row| row.strip_prefix("| `")?.split('`').next());
    let mut above = Vec::new();
    for folder in folders {
        let manifest = read(&format!("{folder}/Cargo.toml"));
        let mut is_needed = false;
        for line in manifest.lines() {
            let key = line.split(['.', ' ']).next().unwrap();
            if line.starts_with('[') {
                // Any crate's tests may use what `conformance` shares.
                is_needed = line != "[dev-dependencies]";
            } else if is_needed && key.starts_with("gcnemu") {
                let is_above = above.iter().any(|name| name == key);
                assert!(is_above, "{folder} depends on {key}, which is not above it");
            }
        }
        let name = manifest.split("name = \"").nth(1).unwrap();
        above.push(name.split('"').next().unwrap().to_owned());
    }
    // The other two are isa-decode and conformance.
    let crates = repository().join("emu").read_dir().unwrap().count() + 2;
    assert_eq!(above.len(), crates, "the table has only {above:?}");
}
