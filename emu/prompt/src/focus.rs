//! The commands that turn to another workgroup, wave or lane.

use std::sync::atomic::Ordering::Relaxed;

use gcnemu::{Error, Result};
use gcnemu_debug::{Travel, WaveId, WaveState};

use crate::Shell;
use crate::commands::find;
use crate::running::Detail;
use crate::shell::{first_word, split_name};

impl Shell<'_, '_, '_> {
    fn numbers(&self, text: &str) -> Result<Vec<u64>> {
        let text = text
            .strip_prefix('(')
            .and_then(|it| it.strip_suffix(')'))
            .filter(|it| it.contains(','))
            .unwrap_or(text);
        text.split(',').map(|part| self.number(part)).collect()
    }

    fn turn_to(&mut self, id: WaveId, lane: Option<usize>) -> Result<()> {
        self.session.debugger.interrupt.store(false, Relaxed);
        match self.session.focus_on(id)? {
            Travel::Nothing => {}
            Travel::Back => self.say("Going back to the start of that workgroup."),
            Travel::Forward => self.say("Going on to the start of that workgroup."),
            Travel::Started => self.say("Starting that workgroup before its turn."),
        }
        if let Some(lane) = lane {
            self.session.choose_lane(lane);
            self.announced_lane = lane;
        }
        (self.announced, self.has_stopped) = (None, true);
        self.show_place(Detail::Instruction, true)
    }

    pub(crate) fn workgroup(&mut self, id: &str) -> Result<()> {
        if id.is_empty() {
            return self.turn_to(self.session.focus.wave, None);
        }
        let group = self.session.workgroup_at(&self.numbers(id)?)?;
        self.turn_to(WaveId { group, wave: 0 }, None)
    }

    /// Runs a command in each wave that is running.
    fn apply(&mut self, text: &str) -> Result<()> {
        const SHOWING: [&str; 7] = [
            "print",
            "printf",
            "x",
            "info",
            "backtrace",
            "frame",
            "disassemble",
        ];
        let ("all", line) = first_word(text) else {
            return Err(Error::input("write `thread apply all COMMAND`"));
        };
        if line.is_empty() || !SHOWING.contains(&find(split_name(line).0)?.names[0]) {
            return Err(Error::input(format!("give one of {}", SHOWING.join(", "))));
        }
        let (own, waves) = (self.session.focus, self.session.waves());
        for wave in waves.iter().filter(|it| it.state != WaveState::Ended) {
            self.session.focus_on(wave.id)?;
            if wave.id == own.wave {
                self.session.focus = own;
            }
            self.say(format!("[{}]", self.wave_text(wave.id)));
            if let Err(error) = self.execute(line) {
                self.say(error);
            }
        }
        self.session.focus = own;
        Ok(())
    }

    pub(crate) fn wave(&mut self, number: &str) -> Result<()> {
        if let ("apply", rest) = first_word(number) {
            return self.apply(rest);
        }
        let own = self.session.focus.wave;
        let wave = if number.is_empty() {
            own.wave
        } else {
            self.number(number)? as usize
        };
        self.turn_to(WaveId { wave, ..own }, None)
    }

    pub(crate) fn work_item(&mut self, id: &str) -> Result<()> {
        let (wave, lane) = self.session.work_item_at(&self.numbers(id)?)?;
        self.turn_to(wave, Some(lane))?;
        self.lane("")
    }

    pub(crate) fn lane(&mut self, number: &str) -> Result<()> {
        if !number.is_empty() {
            let lane = Some(self.number(number)?).filter(|&lane| lane < 64);
            self.announced_lane =
                lane.ok_or_else(|| Error::input("a wave has lanes 0 to 63"))? as usize;
            self.session.choose_lane(self.announced_lane);
        }
        let [x, y, z] = ["x", "y", "z"].map(|axis| self.number(&format!("$global.{axis}")));
        let lane = self.session.focus.lane;
        let state = if self.session.view()?.exec() >> lane & 1 == 0 {
            ", inactive"
        } else {
            ""
        };
        self.say(format!(
            "[lane {lane}, work-item ({}, {}, {}){state}]",
            x?, y?, z?
        ));
        Ok(())
    }
}
