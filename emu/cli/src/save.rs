//! Saving buffers: all of them, or none.

use std::io::Write;

use gcnemu::{Error, Result};

use crate::data::array::has_extension;
use crate::data::{image, npy};
use crate::output::{self, Destination, Draft};
use crate::session::Session;

pub struct Save {
    buffer: usize,
    to: Destination,
}

/// Refuses what could not be saved, before time is spent on the launches.
pub fn prepare(session: &mut Session) -> Result<Vec<Save>> {
    let mut saves: Vec<Save> = Vec::new();
    for (name, path) in session.plan.save.clone() {
        let buffer = session.select(&name)?;
        if has_extension(&path, "png") {
            let layout = &session.plan.buffers[buffer].array.layout;
            image::format(layout).map_err(|error| error.at(path.display()))?;
        }
        let to = session.plan.claims.open(output::SAVE, &path)?;
        if to.is_terminal() {
            return Err(Error::input("a buffer's bytes are not for the terminal")
                .note("give --save a file, or use --print"));
        }
        saves.push(Save { buffer, to });
    }
    Ok(saves)
}

pub fn save_all(session: &Session, saves: &[Save]) -> Result<()> {
    let drafts = saves.iter().map(|save| save.draft(session));
    output::publish(drafts.collect::<Result<Vec<_>>>()?)
}

impl Save {
    fn draft(&self, session: &Session) -> Result<Draft<'_>> {
        let view = session.view(self.buffer)?;
        self.to.draft(|out| {
            if has_extension(&self.to.path, "npy") {
                npy::write(out, view.layout(), view.bytes)
            } else if has_extension(&self.to.path, "png") {
                image::write(out, view.layout(), view.bytes)
            } else {
                out.write_all(view.bytes)
            }
        })
    }
}
