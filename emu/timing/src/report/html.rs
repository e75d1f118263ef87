//! Profiles as one page, which needs no script and no other file.

use std::collections::HashMap;
use std::fmt::{self, Display};
use std::io::{self, Write};

use gcnemu_object::source::read_lines;

use super::{Line, Profile, Stalls, Summary, charts, grouped, percent};
use crate::tally::Stall;

const STYLE: &str = include_str!("page.css");
/// Lines of source around those that ran.
const CONTEXT: u64 = 3;

pub(super) struct Escaped<'t>(pub &'t str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '&' | '<' | '>' | '"' | '\'' => write!(f, "&#{};", u32::from(character)),
            _ => write!(f, "{character}"),
        })
    }
}

/// `summary` is for several launches, of which only some need be `shown`.
pub fn write(out: &mut dyn Write, summary: Option<&Summary>, shown: &[&Profile]) -> io::Result<()> {
    let title = Escaped(shown.first().map_or("", |profile| &profile.kernel));
    writeln!(out, "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>")?;
    writeln!(
        out,
        "<meta name=viewport content='width=device-width'>\n<link rel=icon href='data:,'>"
    )?;
    writeln!(
        out,
        "<title>{title} – gcnemu profile</title>\n<style>\n{STYLE}</style>"
    )?;
    if let Some(summary) = summary {
        writeln!(out, "<pre>{}</pre>", Escaped(&summary.to_string()))?;
        writeln!(out, "<p>The longest launch of each kernel follows.")?;
    }
    for (index, profile) in shown.iter().enumerate() {
        Section {
            out,
            profile,
            index,
        }
        .write()?;
    }
    writeln!(
        out,
        "<footer>A prediction by gcnemu's timing model, and not a measurement.</footer>"
    )
}

struct Section<'s> {
    out: &'s mut dyn Write,
    profile: &'s Profile,
    /// Keeps its anchors apart from the other sections'.
    index: usize,
}

impl Section<'_> {
    fn write(&mut self) -> io::Result<()> {
        let (out, profile) = (&mut *self.out, self.profile);
        writeln!(out, "<section><h1>{}</h1>", Escaped(&profile.headline()))?;
        writeln!(out, "<p class=verdict>{}", Escaped(&profile.bottleneck))?;
        for note in &profile.notes {
            writeln!(out, "<p class=note>{}", Escaped(note))?;
        }
        writeln!(out, "<table class=facts>")?;
        for (name, fact) in profile.facts() {
            writeln!(out, "<tr><th>{name}<td>{}", Escaped(&fact))?;
        }
        writeln!(
            out,
            "</table>\n<div class=pair><div><h2>Utilisation</h2><table>"
        )?;
        for (name, load) in profile.utilisation.named() {
            let load = percent(load);
            writeln!(
                out,
                "<tr><th>{name}<td class=number>{load}<td><div class='bar gauge'><i style='width:{load}'></i></div>"
            )?;
        }
        writeln!(out, "</table></div><div><h2>Roofline</h2>")?;
        charts::roofline(out, profile)?;
        writeln!(
            out,
            "</div></div>\n<h2>Wave timeline</h2>\n<p class=legend><i class=issuing></i>issuing, or short stalls"
        )?;
        for stall in Stall::ALL {
            write!(out, " <i class={}></i>{}", stall.key(), stall.cause())?;
        }
        writeln!(out, "</p>")?;
        charts::timeline(out, profile)?;
        for lines in profile.lines.chunk_by(|a, b| a.file == b.file) {
            self.source(lines)?;
        }
        self.assembly()?;
        writeln!(self.out, "</section>")
    }

    /// The cells for the stall cycles, with a bar that is full at `most`.
    fn stalls(&mut self, stalls: &Stalls, most: u64) -> io::Result<()> {
        let total = stalls.total();
        let shown = if total == 0 {
            String::new()
        } else {
            grouped(total)
        };
        write!(self.out, "<td class=number>{shown}<td><div class=bar>")?;
        for (stall, cycles) in stalls.iter().filter(|it| it.1 != 0) {
            let (width, share) = (
                100.0 * cycles as f64 / most as f64,
                self.profile.share_of_waves(cycles),
            );
            let title = format!(
                "{}: {} cycles, {} of the waves' time",
                stall.cause(),
                grouped(cycles),
                percent(share)
            );
            write!(
                self.out,
                "<i class={} style='width:{width:.1}%' title='{}'></i>",
                stall.key(),
                Escaped(&title)
            )?;
        }
        write!(self.out, "</div>")
    }

    fn source(&mut self, lines: &[Line]) -> io::Result<()> {
        let (file, profile, index) = (&lines[0].file, self.profile, self.index);
        let text = read_lines(&lines[0].path).unwrap_or_default();
        let most = profile
            .lines
            .iter()
            .map(|it| it.stalls.total())
            .max()
            .unwrap_or(0);
        writeln!(
            self.out,
            "<h2>Source: {}</h2>\n<table class=code>",
            Escaped(file)
        )?;
        writeln!(
            self.out,
            "<tr><th class=number>Instructions<th class=number>Stall cycles<th><th class=number>Line<th>"
        )?;
        let mut here = Vec::from_iter(
            profile
                .code
                .iter()
                .filter(|it| it.file.as_ref() == Some(file)),
        );
        here.sort_by_key(|it| it.stalls.total());
        // Of a line's instructions, the one that stalls most comes last.
        let worst: HashMap<_, _> = here.iter().map(|it| (it.line, it.pc)).collect();
        let mut shown = 0;
        for (at, line) in lines.iter().enumerate() {
            let next = lines.get(at + 1).map_or(u64::MAX, |it| it.line);
            let last = line
                .line
                .saturating_add(CONTEXT)
                .min(next - 1)
                .min(text.len() as u64)
                .max(line.line);
            let first = line.line.saturating_sub(CONTEXT).max(shown + 1);
            if shown != 0 && first > shown + 1 {
                writeln!(self.out, "<tr><td><td><td><td class=number>⋮<td>")?;
            }
            for number in first..=last {
                if number == line.line {
                    write!(
                        self.out,
                        "<tr><td class=number>{}",
                        grouped(line.instructions)
                    )?;
                    self.stalls(&line.stalls, most)?;
                    let pc = worst.get(&Some(number)).unwrap_or(&0);
                    write!(
                        self.out,
                        "<td class=number><a href='#pc{index}-{pc:x}'>{number}</a>"
                    )?;
                } else {
                    write!(self.out, "<tr><td><td><td><td class=number>{number}")?;
                }
                let text = text.get(number as usize - 1).map_or("", String::as_str);
                writeln!(self.out, "<td class=text>{}", Escaped(text))?;
            }
            shown = last;
        }
        writeln!(self.out, "</table>")
    }

    fn assembly(&mut self) -> io::Result<()> {
        let (code, index) = (&self.profile.code, self.index);
        let most = code.iter().map(|it| it.stalls.total()).max().unwrap_or(0);
        writeln!(
            self.out,
            "<h2>Assembly that ran</h2>\n<table class=code><tr>"
        )?;
        for heading in [
            "Executions",
            "Stall cycles",
            "",
            "Lanes",
            "L1 misses",
            "Conflict cycles",
            "Line",
            "pc",
        ] {
            write!(self.out, "<th class=number>{heading}")?;
        }
        writeln!(self.out, "<th>")?;
        let unless_zero = |count: u64| {
            if count == 0 {
                String::new()
            } else {
                grouped(count)
            }
        };
        for it in code {
            write!(
                self.out,
                "<tr id=pc{index}-{:x}><td class=number>{}",
                it.pc,
                grouped(it.executions)
            )?;
            self.stalls(&it.stalls, most)?;
            let line = it.line.map(|line| line.to_string()).unwrap_or_default();
            let (misses, conflicts) = (
                unless_zero(it.l1_misses),
                unless_zero(it.bank_conflict_cycles),
            );
            for cell in [
                format!("{:.0}", it.active_lanes),
                misses,
                conflicts,
                line,
                format!("{:#x}", it.pc),
            ] {
                write!(self.out, "<td class=number>{cell}")?;
            }
            writeln!(self.out, "<td class=text>{}", Escaped(&it.instruction))?;
        }
        writeln!(self.out, "</table>")
    }
}
