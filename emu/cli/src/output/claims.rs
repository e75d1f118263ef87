//! Keeps one command's outputs from replacing its inputs, or each other.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use gcnemu::{Error, Result};

use super::Destination;
use super::sink::{STDOUT, Sink};

pub const SAVE: &str = "--save";

#[derive(Default)]
pub struct Claims {
    files: HashMap<PathBuf, Claim>,
    /// The option that writes to standard output.
    stdout: Option<&'static str>,
    /// Whether that is an output, which the command's text must keep out of.
    pub is_stdout_diverted: bool,
}

enum Claim {
    Input,
    /// A buffer's first contents, over which a buffer may be saved.
    Data,
    Output(&'static str),
}

impl Claims {
    pub fn protect(&mut self, input: &Path) {
        self.claim(input, Claim::Input);
    }

    pub fn protect_data(&mut self, input: &Path) {
        self.claim(input, Claim::Data);
    }

    fn claim(&mut self, path: &Path, claim: Claim) {
        if let Ok(file) = path.canonicalize() {
            self.files.entry(file).or_insert(claim);
        }
    }

    pub fn reserve_stdout(&mut self, owner: &'static str) {
        self.stdout = Some(owner);
    }

    /// Refuses what `option` could not write, or should not.
    pub fn open(&mut self, option: &'static str, path: &Path) -> Result<Destination> {
        let destination = Destination::new(path)?;
        let clash = match &destination.sink {
            Sink::File(file) => match self.files.insert(file.clone(), Claim::Output(option)) {
                Some(Claim::Data) if option == SAVE => None,
                Some(Claim::Input | Claim::Data) => {
                    Some(format!("{option} would replace the input"))
                }
                Some(Claim::Output(SAVE)) if option == SAVE => {
                    Some("it would be saved twice".into())
                }
                Some(Claim::Output(other)) => {
                    Some(format!("both {other} and {option} would write it"))
                }
                None => None,
            },
            &STDOUT => match self.stdout.replace(option) {
                Some(other) if other != option => {
                    let clash = format!("{other} has standard output; give {option} a file");
                    return Err(Error::input(clash));
                }
                _ => {
                    self.is_stdout_diverted = true;
                    None
                }
            },
            _ => None,
        };
        match clash {
            Some(clash) => Err(Error::input(clash).at(path.display())),
            None => Ok(destination),
        }
    }
}
