//! Scopes, variables and expressions.

use std::collections::HashMap;

use gcnemu::{Error, Result};
use gcnemu_debug::{Access, View, Watch, WaveId};
use gcnemu_expression::{Expression, Format, Local, Place, State, Value, locals};
use serde_json::{Value as Json, json};

use super::memory::reference_to;
use super::stopped::Stopped;
use super::wire::Request;

/// LDS is shown in rows of this many dwords.
const ROW: u32 = 16;
const SUMMARY_LANES: usize = 8;

#[derive(Clone)]
enum Root {
    Locals,
    Scalars,
    Vectors,
    Lds,
    Counters,
    Expression(String),
}

/// The way to a value, which is followed anew each time since the value may have been set.
#[derive(Clone)]
pub struct Handle {
    frame: (WaveId, usize),
    root: Root,
    path: Vec<String>,
    format: Format,
}

#[derive(Clone)]
struct Variable {
    name: String,
    value: Value,
    /// The lane that it was picked from.
    lane: Option<usize>,
}

fn evaluate(view: &View, text: &str) -> Result<Value> {
    Expression::parse(text)?.evaluate(view)
}

/// Takes `/f32 X`, as at the prompt, or `X,f32`, as in other debuggers' watch windows.
fn split_format(text: &str) -> (&str, Format) {
    let leading = text.strip_prefix('/').and_then(|rest| rest.split_once(' '));
    let split = leading
        .map(|(format, rest)| (rest, format))
        .or(text.rsplit_once(','));
    let split = split.and_then(|(rest, format)| Some((rest, format.trim().parse().ok()?)));
    split.unwrap_or((text, Format::Natural))
}

fn format_in(request: &Request, own: Format) -> Format {
    match request.arguments["format"]["hex"] == true && own == Format::Natural {
        true => Format::Hex,
        false => own,
    }
}

impl Variable {
    fn new((name, value): (String, Value)) -> Variable {
        Variable {
            name,
            value,
            lane: None,
        }
    }

    fn children(&self, view: &View) -> Vec<Variable> {
        let in_lane = |lane| Variable {
            name: format!("[{lane}]"),
            value: self.value.in_lane(lane),
            lane: Some(lane),
        };
        if self.value.is_per_lane() {
            return (0..64).map(in_lane).collect();
        }
        let parts = self
            .value
            .children(view, self.lane.unwrap_or(view.frame().lane));
        let part = |part| Variable {
            lane: self.lane,
            ..Variable::new(part)
        };
        parts.into_iter().map(part).collect()
    }

    /// A value for each lane is summed up by its first active ones.
    fn text(&self, view: &View, format: Format) -> String {
        let active =
            (0..64).filter(|lane| view.exec() >> lane & 1 != 0 && self.value.is_per_lane());
        let texts = Vec::from_iter(active.map(|lane| self.value.text(lane, format)));
        let Some(first) = texts.first() else {
            return self.value.text(view.frame().lane, format);
        };
        match texts.iter().all(|text| text == first) {
            true => first.clone(),
            false if texts.len() <= SUMMARY_LANES => format!("[{}]", texts.join(", ")),
            false => format!("[{}, …]", texts[..SUMMARY_LANES].join(", ")),
        }
    }
}

impl Stopped<'_, '_, '_> {
    fn view_of(&self, (wave, frame): (WaveId, usize)) -> Result<View<'_>> {
        self.session.view_of(wave, frame)
    }

    fn top(&self, view: &View, root: &Root) -> Vec<Variable> {
        let [sgprs, vgprs, agprs] = self.session.code().registers;
        let numbered = |letter: char, count: u16| (0..count).map(move |it| format!("{letter}{it}"));
        let registers = |names: Vec<String>| {
            let read =
                |name: String| Some((name.clone(), evaluate(view, &format!("${name}")).ok()?));
            Vec::from_iter(names.into_iter().filter_map(read))
        };
        let all = match root {
            Root::Locals => match locals(view) {
                none if none.is_empty() => view.arguments(),
                all => {
                    // The protocol finds a variable by its name, so one that is hidden needs another.
                    let mut seen = HashMap::<String, usize>::new();
                    let named = |local: Local| {
                        let count = seen.entry(local.name.clone()).or_default();
                        *count += 1;
                        match *count - 1 {
                            0 => (local.name, local.value),
                            level => (format!("{} (outer {level})", local.name), local.value),
                        }
                    };
                    all.into_iter().map(named).collect()
                }
            },
            Root::Scalars => {
                let special = ["pc", "exec", "vcc", "scc", "m0", "mode"].map(String::from);
                registers(special.into_iter().chain(numbered('s', sgprs)).collect())
            }
            Root::Vectors => registers(numbered('v', vgprs).chain(numbered('a', agprs)).collect()),
            Root::Counters => registers(view.outstanding().map(|it| it.name.into()).into()),
            Root::Lds => {
                let dwords = view.lds_bytes() / 4;
                let row = |first: u32| {
                    let text = format!("*(u32 *)local#{}@{}", 4 * first, ROW.min(dwords - first));
                    Some((format!("{:#06x}", 4 * first), evaluate(view, &text).ok()?))
                };
                (0..dwords).step_by(ROW as usize).filter_map(row).collect()
            }
            Root::Expression(text) => {
                Vec::from_iter(evaluate(view, text).map(|it| (text.clone(), it)))
            }
        };
        all.into_iter().map(Variable::new).collect()
    }

    fn children(&self, handle: &Handle) -> Result<Vec<Variable>> {
        let view = self.view_of(handle.frame)?;
        let mut all = self.top(&view, &handle.root);
        for name in &handle.path {
            let parent = all.iter().find(|it| it.name == *name);
            all = parent.map_or(Vec::new(), |parent| parent.children(&view));
        }
        Ok(all)
    }

    fn handle_in(&self, request: &Request) -> Result<Handle> {
        let reference: usize = request.get("variablesReference")?;
        let handle = self.handles.get(reference.wrapping_sub(1)).cloned();
        handle.ok_or_else(|| Error::input(format!("variable {reference} is from another stop")))
    }

    fn named(&self, handle: &Handle, name: &str) -> Result<Variable> {
        let found = self
            .children(handle)?
            .into_iter()
            .find(|it| it.name == name);
        found.ok_or_else(|| Error::input(format!("there is no variable `{name}` there")))
    }

    fn keep(&mut self, handle: Handle) -> usize {
        self.handles.push(handle);
        self.handles.len()
    }

    /// With the fields that all answers about a value share. Its text is under `key`.
    fn shown(
        &mut self,
        parent: &Handle,
        variable: &Variable,
        format: Format,
        key: &str,
    ) -> Result<Json> {
        let (view, value) = (self.view_of(parent.frame)?, &variable.value);
        let mut shown = json!({key: variable.text(&view, format), "type": value.type_name(), "variablesReference": 0});
        if variable
            .lane
            .is_some_and(|lane| view.exec() >> lane & 1 == 0)
        {
            shown["type"] = format!("{}, in an inactive lane", value.type_name()).into();
            shown["presentationHint"] = json!({"visibility": "internal"});
        }
        let lane = variable.lane.unwrap_or(view.frame().lane);
        let target = value
            .element()
            .and_then(|_| value.address(&view, lane).ok());
        let home = value
            .in_lane(lane)
            .places(&view)
            .into_iter()
            .find_map(|place| match place {
                Place::Memory { space, address, .. } => Some((space, address)),
                Place::Bits { .. } => None,
            });
        if let Some((space, address)) = target.or(home) {
            shown["memoryReference"] = reference_to(space, address).into();
        }
        if value.is_per_lane() || value.has_children() {
            let mut handle = parent.clone();
            handle.path.push(variable.name.clone());
            shown["variablesReference"] = self.keep(handle).into();
        }
        Ok(shown)
    }

    pub fn scopes(&mut self, request: &Request) -> Result<Json> {
        let frame = self.frame_in(request)?;
        let roots = [
            ("Locals", "locals", Root::Locals),
            ("Scalars", "registers", Root::Scalars),
            ("Vectors", "registers", Root::Vectors),
            ("LDS", "memory", Root::Lds),
            ("Counters", "registers", Root::Counters),
        ];
        let scopes = roots.map(|(name, hint, root)| {
            let (path, format) = (Vec::new(), Format::Natural);
            let reference = self.keep(Handle { frame, root, path, format });
            json!({"name": name, "presentationHint": hint, "variablesReference": reference, "expensive": name == "LDS"})
        });
        Ok(json!({"scopes": scopes}))
    }

    pub fn variables(&mut self, request: &Request) -> Result<Json> {
        let handle = self.handle_in(request)?;
        let (format, mut all) = (format_in(request, handle.format), Vec::new());
        let count = Some(request.or_default("count")?).filter(|&count| count != 0);
        let children = self
            .children(&handle)?
            .into_iter()
            .enumerate()
            .skip(request.or_default("start")?);
        for (index, variable) in children.take(count.unwrap_or(usize::MAX)) {
            let mut shown = self.shown(&handle, &variable, format, "value")?;
            match (&handle.root, &handle.path[..]) {
                (Root::Scalars | Root::Vectors, []) => {
                    shown["evaluateName"] = format!("${}", variable.name).into()
                }
                (Root::Vectors, [register]) => {
                    shown["evaluateName"] = format!("${register}{}", variable.name).into()
                }
                (Root::Locals, []) if !variable.name.contains(' ') => {
                    shown["evaluateName"] = variable.name.clone().into()
                }
                (Root::Counters, []) => {
                    let (code, counters) = (
                        self.session.code(),
                        self.view_of(handle.frame)?.outstanding(),
                    );
                    let waits = counters[index]
                        .offsets
                        .iter()
                        .map(|&it| format!("; {}", code.listed(it).text));
                    shown["value"] =
                        format!("{}{}", counters[index].count, String::from_iter(waits)).into();
                }
                _ => {}
            }
            shown["name"] = variable.name.into();
            all.push(shown);
        }
        Ok(json!({"variables": all}))
    }

    fn evaluated(
        &mut self,
        request: &Request,
        text: &str,
        format: Format,
        key: &str,
    ) -> Result<Json> {
        let (frame, text) = (self.frame_in(request)?, text.to_owned());
        let variable = Variable::new((text.clone(), evaluate(&self.view_of(frame)?, &text)?));
        let (root, path) = (Root::Expression(text), Vec::new());
        self.shown(
            &Handle {
                frame,
                root,
                path,
                format,
            },
            &variable,
            format_in(request, format),
            key,
        )
    }

    pub fn evaluate(&mut self, request: &Request) -> Result<Json> {
        let text: String = request.get("expression")?;
        let (text, format) = split_format(text.trim());
        let expression = Expression::parse(text)?;
        if expression.is_assignment() {
            if matches!(
                request.arguments["context"].as_str(),
                Some("watch" | "hover")
            ) {
                return Err(Error::input("assign in the debug console"));
            }
            let (wave, frame) = self.frame_in(request)?;
            self.session.assign(wave, frame, &expression)?;
            self.adapter
                .wire
                .event("invalidated", json!({"areas": ["variables"]}));
        }
        self.evaluated(request, text, format, "result")
    }

    fn store(
        &mut self,
        frame: (WaveId, usize),
        variable: &Variable,
        format: Format,
        text: &str,
    ) -> Result<()> {
        let view = self.view_of(frame)?;
        let lanes = variable.lane.map_or(view.exec(), |lane| 1 << lane);
        let writes =
            (variable.value.seen_in(format)).assigned(&evaluate(&view, text)?, &view, lanes)?;
        if writes.is_empty() {
            return Err(Error::input("no lane is active; set a single lane"));
        }
        self.session.write(frame.0, writes)
    }

    pub fn set_variable(&mut self, request: &Request) -> Result<Json> {
        let (handle, name) = (self.handle_in(request)?, request.get::<String>("name")?);
        self.store(
            handle.frame,
            &self.named(&handle, &name)?,
            handle.format,
            &request.get::<String>("value")?,
        )?;
        self.shown(
            &handle,
            &self.named(&handle, &name)?,
            format_in(request, handle.format),
            "value",
        )
    }

    pub fn set_expression(&mut self, request: &Request) -> Result<Json> {
        let (frame, text) = (
            self.frame_in(request)?,
            request.get::<String>("expression")?,
        );
        let (text, format) = split_format(text.trim());
        let variable = Variable::new((text.into(), evaluate(&self.view_of(frame)?, text)?));
        self.store(frame, &variable, format, &request.get::<String>("value")?)?;
        self.evaluated(request, text, format, "value")
    }

    pub fn offer_watch(&mut self, request: &Request) -> Result<Json> {
        let name: String = request.get("name")?;
        let watch = || match request.or_default::<usize>("variablesReference")? {
            0 => {
                let (text, format) = split_format(name.trim());
                Watch::new(
                    &self.view_of(self.frame_in(request)?)?,
                    text,
                    Access::Write,
                    format,
                )
            }
            _ => {
                let handle = self.handle_in(request)?;
                let (value, text) = (
                    self.named(&handle, &name)?.value,
                    handle.path.concat() + &name,
                );
                Watch::of(
                    &self.view_of(handle.frame)?,
                    &value,
                    &text,
                    Access::Write,
                    handle.format,
                )
            }
        };
        let watch = match watch() {
            Ok(watch) => watch,
            Err(error) => return Ok(json!({"dataId": null, "description": error.message()})),
        };
        let (offered, description) = (&mut self.adapter.breakpoints.offered, watch.text.clone());
        offered.push(watch);
        let id = (offered.len() - 1).to_string();
        Ok(
            json!({"dataId": id, "description": description, "accessTypes": ["write", "read", "readWrite"]}),
        )
    }
}
