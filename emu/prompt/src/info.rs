//! `info`.

use gcnemu::Result;
use gcnemu_debug::{Access, Trigger, WaveState};
use gcnemu_expression::{Format, locals};

use crate::Shell;
use crate::commands::choose;
use crate::data::split_format;
use crate::listing::line_text;
use crate::shell::lanes_text;

const LONGEST_VALUE: usize = 100;
const SPECIAL: [&str; 5] = ["exec", "vcc", "scc", "m0", "mode"];

type Topic = (
    &'static str,
    &'static str,
    fn(&mut Shell, &str) -> Result<()>,
);

#[rustfmt::skip]
pub static TOPICS: &[Topic] = &[
    ("waves", "the waves of the workgroups that are running", |it, _| it.waves()),
    ("threads", "the same", |it, _| it.waves()),
    ("lanes", "which lanes are active", |it, _| it.lanes()),
    ("registers", "[/FORMAT] [NAME…]: the scalar registers, or those named", |it, names| it.registers(names, false)),
    ("all-registers", "[/FORMAT]: the vector registers too", |it, names| it.registers(names, true)),
    ("counters", "vmcnt, lgkmcnt and expcnt, with the instructions that they wait for", |it, _| it.counters()),
    ("locals", "the frame's variables", |it, _| it.variables(false)),
    ("args", "its arguments", |it, _| it.variables(true)),
    ("frame", "the frame in focus", |it, _| it.frame("")),
    ("stack", "the backtrace", |it, count| it.backtrace(count)),
    ("line", "[PLACE]: its line and address", |it, place| it.line(place)),
    ("breakpoints", "[N…]: breakpoints and watchpoints", |it, ids| it.points(ids)),
    ("watchpoints", "the same", |it, ids| it.points(ids)),
    ("display", "the values that are shown at every stop", |it, _| it.displays()),
    ("launch", "the kernel, its sizes, and how far it has come", |it, _| it.launch()),
    ("record", "the same", |it, _| it.launch()),
];

impl Shell<'_, '_, '_> {
    pub(crate) fn info(&mut self, text: &str) -> Result<()> {
        let (word, rest) = text.split_at(text.find([' ', '/']).unwrap_or(text.len()));
        let name = match word {
            "" => return self.execute("help info"),
            "r" | "re" => "registers",
            "w" => "waves",
            _ => choose(word, "topic", TOPICS.iter().map(|topic| topic.0))?,
        };
        let topic = TOPICS.iter().find(|topic| topic.0 == name);
        topic.map_or(Ok(()), |topic| topic.2(self, rest.trim()))
    }

    fn waves(&mut self) -> Result<()> {
        self.say("  workgroup   wave  state       exec                place");
        for wave in self.session.waves() {
            let mark = if wave.id == self.session.focus.wave {
                '*'
            } else {
                ' '
            };
            let ([x, y, z], frames) = (
                self.session.id_of(wave.id.group),
                self.session.frames_of(wave.id),
            );
            let state = match wave.state {
                WaveState::Ready => "ready",
                WaveState::AtBarrier => "at barrier",
                WaveState::Ended => "ended",
            };
            let own = frames.iter().filter(|frame| frame.is_own());
            let line = own.chain(&frames).find_map(|frame| frame.position.as_ref());
            let line = line
                .map(|it| format!(", {}", line_text(it)))
                .unwrap_or_default();
            let (group, index) = (format!("{x},{y},{z}"), wave.id.wave);
            self.say(format!(
                "{mark} {group:11} {index:<5} {state:11} {:#018x}  {:#x}{line}",
                wave.exec, wave.offset
            ));
        }
        Ok(())
    }

    fn lanes(&mut self) -> Result<()> {
        let exec = self.session.view()?.exec();
        self.say(format!("active: {}", lanes_text(exec)));
        self.lane("")
    }

    fn registers(&mut self, text: &str, has_vectors: bool) -> Result<()> {
        let (format, names) = split_format(text)?;
        let mut names = Vec::from_iter(
            names
                .split_whitespace()
                .map(|name| name.trim_start_matches('$').to_owned()),
        );
        if names.is_empty() {
            let [sgprs, vgprs, agprs] = self.session.code().registers;
            let text = |name: &str, format| {
                Result::Ok(self.evaluate(&format!("${name}"))?.text(0, format))
            };
            let special =
                SPECIAL.map(|name| Ok(format!("{name} {}", text(name, Format::Natural)?)));
            let mut lines = vec![special.into_iter().collect::<Result<Vec<_>>>()?.join("  ")];
            let scalar = if format == Format::Natural {
                Format::Hex
            } else {
                format
            };
            for row in Vec::from_iter(0..sgprs).chunks(4) {
                let cells = row
                    .iter()
                    .map(|it| Ok(format!("s{it:<3} {:15}", text(&format!("s{it}"), scalar)?)));
                lines.push(cells.collect::<Result<String>>()?.trim_end().into());
            }
            self.say(lines.join("\n"));
            let vectors = (0..vgprs)
                .map(|it| format!("v{it}"))
                .chain((0..agprs).map(|it| format!("a{it}")));
            names.extend(vectors.filter(|_| has_vectors));
        }
        (names.iter()).try_for_each(|name| {
            self.show_value(name, &self.evaluate(&format!("${name}"))?, format)
        })
    }

    fn counters(&mut self) -> Result<()> {
        for counter in self.session.view()?.outstanding() {
            self.say(format!("{} {}", counter.name, counter.count));
            for offset in counter.offsets {
                self.say(format!("   {}", self.instruction_text(offset)));
            }
        }
        Ok(())
    }

    fn line(&mut self, place: &str) -> Result<()> {
        let text = self.places_text(&self.existing_location(place)?);
        self.say(text);
        Ok(())
    }

    pub(crate) fn variables(&mut self, wants_arguments: bool) -> Result<()> {
        let view = self.session.view()?;
        let wanted = locals(&view)
            .into_iter()
            .filter(|it| it.is_parameter == wants_arguments);
        let mut all = Vec::from_iter(wanted.map(|local| (local.name, local.value)));
        if wants_arguments && self.session.focus.frame + 1 == self.session.frames().len() {
            // Where the compiler has lost track of them, the launch still has the kernel's.
            let is_lost = |value: &gcnemu_expression::Value| value.places(&view).is_empty();
            if all.iter().all(|(_, value)| is_lost(value)) {
                all = view.arguments();
            }
        }
        if all.is_empty() {
            let noun = if wants_arguments {
                "arguments"
            } else {
                "variables"
            };
            self.say(format!(
                "No {noun} are known here. Source built with -g -O0 has them all."
            ));
            return Ok(());
        }
        let lane = self.session.focus.lane;
        for (name, value) in all {
            let text = value.text(lane, Format::Natural);
            let differs =
                value.is_per_lane() && (0..64).any(|it| value.text(it, Format::Natural) != text);
            let note = if differs {
                format!(" (in lane {lane})")
            } else {
                String::new()
            };
            let cut = text.char_indices().nth(LONGEST_VALUE);
            let text = cut.map_or(text.clone(), |(end, _)| format!("{}...", &text[..end]));
            self.say(format!("{name} = {text}{note}"));
        }
        Ok(())
    }

    fn points(&mut self, ids: &str) -> Result<()> {
        let (ids, all) = (self.chosen(ids)?, self.session.debugger.points.all());
        let lines = Vec::from_iter(all.iter().filter(|it| ids.contains(&it.id)).map(|point| {
            let (kind, what) = match &point.trigger {
                Trigger::Reaching(location) if point.is_temporary => {
                    ("tbreak", self.places_text(location))
                }
                Trigger::Reaching(location) => ("break", self.places_text(location)),
                Trigger::Touching(watch) => match watch.access {
                    Access::Write => ("watch", watch.text.clone()),
                    Access::Read => ("rwatch", watch.text.clone()),
                    Access::Any => ("awatch", watch.text.clone()),
                },
            };
            let notes = [
                point.condition.as_ref().map(|it| format!(" if {it}")),
                (!point.is_enabled).then(|| "; disabled".into()),
                (point.hits != 0).then(|| format!("; hits: {}", point.hits)),
                (point.ignored != 0).then(|| format!("; to ignore: {}", point.ignored)),
                (self
                    .memory
                    .actions
                    .get(&point.id)
                    .filter(|it| !it.is_empty()))
                .map(|it| format!("; then: {}", it.join("; "))),
            ];
            format!(
                "{:<3}{kind:7}{what}{}",
                point.id,
                String::from_iter(notes.into_iter().flatten())
            )
        }));
        self.say(if lines.is_empty() {
            "There are no breakpoints.".into()
        } else {
            lines.join("\n")
        });
        Ok(())
    }

    fn displays(&mut self) -> Result<()> {
        let lines = Vec::from_iter(
            self.memory
                .displays
                .iter()
                .map(|it| format!("{}: {}", it.id, it.text)),
        );
        lines.iter().for_each(|line| self.say(line));
        Ok(())
    }

    fn launch(&mut self) -> Result<()> {
        self.describe_launch();
        let ([time, horizon], [done, all]) = (self.session.time(), self.session.workgroups());
        self.say(format!("{done} of {all} workgroups have finished"));
        self.say(format!(
            "this is after instruction {time}, of the {horizon} that have run"
        ));
        Ok(())
    }
}
