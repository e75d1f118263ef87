//! Differences from LLVM, grouped so that one fault does not hide the rest.

use std::collections::BTreeMap;
use std::env;
use std::fmt::Display;

use gcnemu_conformance::Failed;

/// The examples shown of each kind of difference.
const SHOWN: usize = 5;

#[derive(Default)]
pub struct Report(BTreeMap<String, Vec<(Vec<u8>, String)>>);

impl Report {
    pub fn add(&mut self, kind: impl Into<String>, bytes: &[u8], detail: String) {
        let examples = self.0.entry(kind.into()).or_default();
        examples.push((bytes.to_vec(), detail));
    }

    pub fn cases(self) -> Vec<Vec<u8>> {
        let examples = self.0.into_values().flatten();
        examples.map(|(bytes, _)| bytes).collect()
    }

    pub fn finish(self) -> Result<(), Failed> {
        let mut text = String::new();
        for (kind, examples) in &self.0 {
            text += &format!("{kind} ({} cases)\n", examples.len());
            for (bytes, detail) in examples.iter().step_by(examples.len().div_ceil(SHOWN)) {
                let hex: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
                text += &format!("    {hex}: {detail}\n");
            }
        }
        if text.is_empty() {
            Ok(())
        } else {
            Err(text.into())
        }
    }
}

/// Shows a count, if the tests run with `--nocapture`.
pub fn note(count: impl Display) {
    if env::args().any(|argument| argument == "--nocapture") {
        println!("{count}");
    }
}
