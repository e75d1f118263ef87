//! The client's four lists of breakpoints, each of which it replaces as a whole.

use std::collections::HashMap;

use gcnemu::{Error, Result};
use gcnemu_debug::{Access, Code, Location, Points, Trigger, Watch};
use gcnemu_expression::Expression;
use serde_json::{Value, json};

use super::memory::number_in;
use super::threads::source_of;
use super::wire::Request;

#[derive(Default)]
pub struct Breakpoints {
    /// By the request, and for lines the file.
    lists: HashMap<(String, String), Vec<u32>>,
    /// What `dataBreakpointInfo` has offered. A `dataId` is an index.
    pub offered: Vec<Watch>,
}

/// `code` comes with whether no other launch follows.
pub fn describe(id: u32, trigger: &Trigger, code: Option<(&Code, bool)>, first_line: u64) -> Value {
    let Trigger::Reaching(location) = trigger else {
        return json!({"id": id, "verified": true});
    };
    let place = code.and_then(|(code, _)| Some((code, *location.resolve(code).first()?)));
    let Some((code, offset)) = place else {
        let reason = if code.is_some_and(|(_, is_last)| is_last) {
            "failed"
        } else {
            "pending"
        };
        return json!({"id": id, "verified": false, "reason": reason, "message": "there is no code for this place"});
    };
    let reference = format!("{:#x}", code.base + offset);
    let mut described = json!({"id": id, "verified": true, "instructionReference": reference});
    let position = match location {
        Location::Line { file, line } => code.places_of_line(file, *line).map(|it| it.0),
        _ => code.source().position(offset),
    };
    if let Some(position) = position {
        described["line"] = (position.line + first_line - 1).into();
        described["source"] = source_of(&position);
    }
    described
}

impl Breakpoints {
    fn trigger(
        &self,
        wanted: &Value,
        path: &str,
        code: Option<&Code>,
        first_line: u64,
    ) -> Result<Trigger> {
        if let Some(id) = wanted["dataId"].as_str() {
            let watch = id
                .parse()
                .ok()
                .and_then(|index: usize| self.offered.get(index));
            let mut watch = watch
                .cloned()
                .ok_or_else(|| Error::input("that place is from another run"))?;
            watch.access = match wanted["accessType"].as_str() {
                Some("read") => Access::Read,
                Some("readWrite") => Access::Any,
                _ => Access::Write,
            };
            return Ok(Trigger::Touching(watch));
        }
        let reference = wanted["instructionReference"].as_str();
        Ok(Trigger::Reaching(
            match (reference, wanted["name"].as_str(), wanted["line"].as_u64()) {
                (Some(reference), ..) => {
                    let address = number_in(reference)?
                        .wrapping_add_signed(wanted["offset"].as_i64().unwrap_or(0));
                    Location::at_address(
                        code.ok_or_else(|| Error::input("there is no code yet"))?,
                        address,
                    )?
                }
                (_, Some(name), _) => Location::Name(name.trim().into()),
                (.., Some(line)) => Location::Line {
                    file: path.into(),
                    line: line.saturating_add(1 - first_line),
                },
                _ => return Err(Error::input("the breakpoint has no place")),
            },
        ))
    }

    pub fn set(
        &mut self,
        request: &Request,
        points: &mut Points,
        code: Option<(&Code, bool)>,
        first_line: u64,
    ) -> Result<Value> {
        let source = &request.arguments["source"];
        let path = source["path"]
            .as_str()
            .or(source["name"].as_str())
            .unwrap_or_default();
        let mut all: Vec<Value> = request.or_default("breakpoints")?;
        if all.is_empty() {
            all.extend(
                (request.or_default::<Vec<u64>>("lines")?)
                    .into_iter()
                    .map(|line| json!({"line": line})),
            );
        }
        let key = (request.command.clone(), path.to_owned());
        let (old, mut ids) = (self.lists.remove(&key).unwrap_or_default(), Vec::new());
        points.remove(|point| old.contains(&point.id));
        let mut add = |wanted: &Value| {
            let text = |name: &str| {
                wanted[name]
                    .as_str()
                    .map(str::trim)
                    .filter(|text| !text.is_empty())
            };
            let condition = text("condition").map(Expression::condition).transpose()?;
            let hit = text("hitCondition")
                .map(|text| text.trim_start_matches(['>', '=', ' ']).parse::<u64>());
            let hit = hit
                .transpose()
                .map_err(|_| Error::input("give the number of the first hit to stop at"))?;
            let is_after =
                text("hitCondition").is_some_and(|it| it.starts_with('>') && !it.starts_with(">="));
            let point = points.add(self.trigger(wanted, path, code.map(|it| it.0), first_line)?);
            (point.condition, point.ignored) = (
                condition,
                hit.unwrap_or(1).saturating_sub((!is_after).into()),
            );
            ids.push(point.id);
            Ok(describe(point.id, &point.trigger, code, first_line))
        };
        let refused = |error: Error| json!({"verified": false, "reason": "failed", "message": error.message()});
        let described =
            Vec::from_iter(all.iter().map(|wanted| add(wanted).unwrap_or_else(refused)));
        self.lists.insert(key, ids);
        Ok(json!({"breakpoints": described}))
    }

    /// As a `stopped` event has it.
    pub fn reason(&self, id: u32) -> &'static str {
        let list = self.lists.iter().find(|(_, ids)| ids.contains(&id));
        match list.map(|((request, _), _)| request.as_str()) {
            Some("setFunctionBreakpoints") => "function breakpoint",
            Some("setInstructionBreakpoints") => "instruction breakpoint",
            _ => "breakpoint",
        }
    }
}
