//! Waves as threads, and their frames.

use gcnemu::{Error, Result};
use gcnemu_debug::{WaveId, WaveState};
use gcnemu_object::source::Position;
use serde_json::{Value, json};

use super::stopped::Stopped;
use super::wire::Request;

pub fn source_of(position: &Position) -> Value {
    let path = position
        .path
        .canonicalize()
        .unwrap_or(position.path.to_path_buf());
    let name = path.file_name().unwrap_or_default();
    json!({"name": name.to_string_lossy(), "path": path.to_string_lossy()})
}

impl Stopped<'_, '_, '_> {
    fn waves_in_group(&self) -> u64 {
        let (_, block) = self.session.shape();
        block.iter().product::<u32>().div_ceil(64).into()
    }

    /// The wave's place in the whole grid, from 1.
    pub fn thread_id(&self, id: WaveId) -> u64 {
        id.group
            .wrapping_mul(self.waves_in_group())
            .wrapping_add(id.wave as u64 + 1)
    }

    fn wave_of(&self, thread: u64) -> Result<WaveId> {
        let (index, count) = (thread.wrapping_sub(1), self.waves_in_group());
        let id = WaveId {
            group: index / count,
            wave: (index % count) as usize,
        };
        match self.session.frames_of(id).is_empty() {
            true => Err(Error::input(format!(
                "thread {thread} is no wave that is running"
            ))),
            false => Ok(id),
        }
    }

    pub fn turn_to(&mut self, thread: u64) -> Result<()> {
        let id = self.wave_of(thread)?;
        if id != self.session.focus.wave {
            self.session.focus_on(id)?;
        }
        self.session.focus.frame = 0;
        Ok(())
    }

    pub fn threads(&self) -> Value {
        let waves = self.session.waves().into_iter();
        let waves =
            waves.filter(|it| it.state != WaveState::Ended || it.id == self.session.focus.wave);
        let threads = waves.map(|wave| {
            let [x, y, z] = self.session.id_of(wave.id.group);
            let state = match wave.state {
                WaveState::Ready => "",
                WaveState::AtBarrier => ", at a barrier",
                WaveState::Ended => ", ended",
            };
            let name = format!("workgroup ({x}, {y}, {z}), wave {}{state}", wave.id.wave);
            json!({"id": self.thread_id(wave.id), "name": name})
        });
        json!({"threads": Value::from_iter(threads)})
    }

    pub fn stack_trace(&mut self, request: &Request) -> Result<Value> {
        let id = self.wave_of(request.get("threadId")?)?;
        let (all, base) = (self.session.frames_of(id), self.session.code().base);
        let levels = Some(request.or_default("levels")?).filter(|&levels| levels != 0);
        let wanted = all
            .iter()
            .enumerate()
            .skip(request.or_default("startFrame")?);
        let frames = wanted.take(levels.unwrap_or(usize::MAX)).map(|(index, frame)| {
            self.frames.push((id, index));
            let mut shown = json!({
                "id": self.frames.len(),
                "name": if frame.is_inlined { format!("{} [inlined]", frame.function) } else { frame.function.clone() },
                "line": 0,
                "column": 0,
                "instructionPointerReference": format!("{:#x}", base.wrapping_add(frame.offset)),
            });
            if let Some(position) = &frame.position {
                shown["line"] = (position.line + self.adapter.first_line - 1).into();
                (shown["column"], shown["source"]) = (1.into(), source_of(position));
            }
            shown
        });
        Ok(json!({"stackFrames": Value::from_iter(frames), "totalFrames": all.len()}))
    }

    /// By default the one in focus.
    pub fn frame_in(&self, request: &Request) -> Result<(WaveId, usize)> {
        let Some(id) = request.get::<Option<usize>>("frameId")? else {
            return Ok((self.session.focus.wave, self.session.focus.frame));
        };
        let frame = self.frames.get(id.wrapping_sub(1)).copied();
        frame.ok_or_else(|| Error::input(format!("frame {id} is from another stop")))
    }
}
