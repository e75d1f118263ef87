//! The table of commands, which is also their help.

use gcnemu::{Error, Result};
use gcnemu_debug::Access;
use gcnemu_debug::Motion::{Back, Continue, Step, StepBack, StepWorkgroup};
use gcnemu_debug::Stride::{Instruction, InstructionOverCalls, Line, LineOverCalls, Out};

use crate::Shell;
use crate::info::TOPICS;
use crate::shell::Leave;

pub struct Command {
    /// The name, and then its short forms. Any start that fits just one name will do too.
    pub names: &'static [&'static str],
    usage: &'static str,
    /// A summary, and on further lines the details.
    help: &'static str,
    pub repeats: bool,
    pub run: fn(&mut Shell, &str) -> Result<()>,
}

const fn once(
    names: &'static [&'static str],
    usage: &'static str,
    help: &'static str,
    run: fn(&mut Shell, &str) -> Result<()>,
) -> Command {
    Command {
        names,
        usage,
        help,
        repeats: false,
        run,
    }
}

const fn again(
    names: &'static [&'static str],
    usage: &'static str,
    help: &'static str,
    run: fn(&mut Shell, &str) -> Result<()>,
) -> Command {
    Command {
        repeats: true,
        ..once(names, usage, help, run)
    }
}

const BREAK: &str = "stop before a place in the code
PLACE is FILE:LINE, LINE, a kernel, function or label, or *ADDRESS. By default it is here.
The condition must hold in an active lane: break 12 if $global.x == 70 && $v3 < 0";
const WATCH: &str = "stop when an instruction writes a register or memory, even with the same value
It watches the place that the expression names now: watch $v3[5], watch/f32 $v3, watch out[70], watch *local#16@4
With reverse-continue, it finds who last wrote there.";
const PRINT: &str = "show a value, or assign one
FORMAT is x, z, o, t, d, u, c, f, f16, bf16, f32, f64, or i8 to u64. A value that differs between lanes is a grid.
Inactive lanes are dimmed or in parentheses, and * marks those that the last command changed.
Examples: p $v3, p $v3[5], p/f16 $v3, p/x $s[4:5], p $exec, p $global.x, p out[3]@8, p tile[i]";
const EXAMINE: &str = "show memory
N is a count. FORMAT is as for print, or i for instructions or s for strings. SIZE is b, h, w or g.
Examples: x/8f out, x/16bf16 local#0, x/4xg $s[4:5], x/4dw private_lane#0, x/5i $pc";

#[rustfmt::skip]
pub static COMMANDS: &[Command] = &[
    once(&["run", "r"], "", "run the launch from its start", |it, _| it.run()),
    once(&["start"], "", "go to the kernel's first line", |it, _| it.start(true)),
    once(&["starti"], "", "go to the kernel's first instruction", |it, _| it.start(false)),
    again(&["continue", "c", "cont", "fg"], "[N]", "run on, to the Nth stop", |it, n| it.go(Continue, n)),
    again(&["step", "s"], "[N]", "run the wave to another line\nAt a barrier the other waves catch up. They pass breakpoints meanwhile.", |it, n| it.go(Step(Line), n)),
    again(&["next", "n"], "[N]", "the same, over calls", |it, n| it.go(Step(LineOverCalls), n)),
    again(&["stepi", "si"], "[N]", "run one instruction of the wave", |it, n| it.go(Step(Instruction), n)),
    again(&["nexti", "ni"], "[N]", "the same, over calls", |it, n| it.go(Step(InstructionOverCalls), n)),
    again(&["finish", "fin"], "", "run the wave out of this frame", |it, n| it.go(Step(Out), n)),
    again(&["until", "u", "advance"], "[PLACE]", "run until this wave is there, or by default on a later line", |it, place| it.until(place)),
    again(&["stepi-workgroup", "siw"], "[N]", "run one instruction of each wave of the workgroup", |it, n| it.go(StepWorkgroup(Instruction), n)),
    again(&["next-workgroup", "nw"], "[N]", "run each wave of the workgroup to another line, or a barrier", |it, n| it.go(StepWorkgroup(LineOverCalls), n)),
    again(&["reverse-continue", "rc"], "[N]", "run back, to the Nth stop", |it, n| it.go(Back, n)),
    again(&["reverse-step", "rs"], "[N]", "go back to the start of the wave's last line", |it, n| it.go(StepBack(Line), n)),
    again(&["reverse-next", "rn"], "[N]", "the same, over calls", |it, n| it.go(StepBack(LineOverCalls), n)),
    again(&["reverse-stepi", "rsi"], "[N]", "go back to before the wave's last instruction", |it, n| it.go(StepBack(Instruction), n)),
    again(&["reverse-nexti", "rni"], "[N]", "the same, over calls", |it, n| it.go(StepBack(InstructionOverCalls), n)),
    again(&["reverse-finish", "rfin"], "", "go back to the call of this frame", |it, n| it.go(StepBack(Out), n)),
    once(&["record"], "goto begin|end|N, or delete", "go to the moment when N instructions had run, or forget what comes after this one", |it, text| it.record(text)),

    once(&["workgroup", "wg"], "X[,Y[,Z]]", "turn to a workgroup\nOne that has finished is met at its start, and one that has yet to start starts now.", |it, id| it.workgroup(id)),
    once(&["wave", "thread", "t"], "N, or apply all COMMAND", "turn to a wave of this workgroup, or show something for each that is running", |it, number| it.wave(number)),
    once(&["lane"], "N", "turn to a lane of this wave", |it, number| it.lane(number)),
    once(&["work-item", "item"], "X[,Y[,Z]]", "turn to the wave and lane with these global ids", |it, id| it.work_item(id)),

    once(&["break", "b", "br"], "[PLACE] [if CONDITION]", BREAK, |it, text| it.set_breakpoint(text, false)),
    once(&["tbreak"], "[PLACE] [if CONDITION]", "the same, once", |it, text| it.set_breakpoint(text, true)),
    once(&["watch", "wa"], "[/FORMAT] EXPRESSION [if CONDITION]", WATCH, |it, text| it.set_watchpoint(text, Access::Write)),
    once(&["rwatch"], "[/FORMAT] EXPRESSION [if CONDITION]", "the same for reads", |it, text| it.set_watchpoint(text, Access::Read)),
    once(&["awatch"], "[/FORMAT] EXPRESSION [if CONDITION]", "the same for both", |it, text| it.set_watchpoint(text, Access::Any)),
    once(&["catch"], "launch|end|none", "stop at the start, or the end, of every launch", |it, what| it.catch(what)),
    once(&["condition"], "N [CONDITION]", "change or remove a breakpoint's condition", |it, text| it.condition(text)),
    once(&["ignore"], "N COUNT", "pass over a breakpoint so many times", |it, text| it.ignore(text)),
    once(&["commands"], "[N…]", "give the commands that follow a hit, one on each line and then `end`\nA first line `silent` hides the stop. One that moves the waves is the last to run.", |_, _| Err(Error::input("`commands` works only at the prompt and in its scripts"))),
    once(&["clear"], "[PLACE]", "remove the breakpoints there", |it, place| it.clear(place)),
    once(&["delete", "d"], "[N…]", "remove breakpoints, by default all", |it, ids| it.delete(ids)),
    once(&["disable", "dis"], "[N…]", "turn breakpoints off", |it, ids| it.enable(ids, false)),
    once(&["enable"], "[N…]", "turn them on", |it, ids| it.enable(ids, true)),

    again(&["print", "p", "call", "output"], "[/FORMAT] EXPRESSION", PRINT, |it, text| it.print(text)),
    once(&["printf"], "\"FORMAT\", VALUE…", "show values of the lane in focus, with %d, %u, %x, %c, %p, %f or %g", |it, text| it.printf(text)),
    again(&["x"], "[/N FORMAT SIZE] [ADDRESS]", EXAMINE, |it, text| it.examine(text)),
    once(&["set"], "[var] PLACE = VALUE", "change a register, a variable or memory, or keep a value as $NAME\nA value for each lane is set in the active ones. What came after this moment is forgotten.", |it, text| it.set(text)),
    once(&["display"], "[/FORMAT] EXPRESSION", "show a value at every stop", |it, text| it.display(text)),
    once(&["undisplay"], "[N…]", "no longer do so", |it, ids| it.undisplay(ids)),
    once(&["whatis", "ptype"], "EXPRESSION", "show a value's type", |it, text| it.what_is(text)),
    once(&["info", "i"], "TOPIC", "show registers, waves, counters, locals and more", |it, text| it.info(text)),

    once(&["backtrace", "bt", "where"], "[full] [N]", "show the wave's frames, inlined ones too", |it, text| it.backtrace(text)),
    once(&["frame", "f"], "[N]", "turn to a frame, or show this one", |it, number| it.frame(number)),
    again(&["up"], "[N]", "turn to the caller", |it, n| it.move_frame(n, true)),
    again(&["down"], "[N]", "turn to the callee", |it, n| it.move_frame(n, false)),
    again(&["list", "l"], "[PLACE | FIRST,LAST | -]", "show source lines", |it, place| it.list(place)),
    once(&["disassemble", "disas"], "[/sr] [PLACE | START,END | START,+BYTES]", "show a function's instructions; /s adds their source, /r their encoding", |it, text| it.disassemble(text)),

    once(&["source"], "FILE", "run a file's commands, up to one that fails", |_, _| Err(Error::input("`source` needs a file, and works only at the prompt and in its scripts"))),
    once(&["echo"], "TEXT", "show the text", |it, text| it.echo(text)),
    once(&["help", "h"], "[COMMAND]", "list the commands, or explain one", help),
    once(&["detach"], "", "let this launch, and all later ones, run without stopping", |it, _| leave(it, Leave::Detach)),
    once(&["quit", "q", "exit"], "", "end the program", |it, _| leave(it, Leave::Quit)),
];

pub fn is_command(line: &str) -> bool {
    let word = line.trim().split([' ', '/']).next().unwrap_or_default();
    COMMANDS.iter().any(|command| command.names.contains(&word))
}

/// The one of `names` that is `word`, or else the only one that starts so.
pub fn choose<'n>(
    word: &str,
    noun: &str,
    names: impl Iterator<Item = &'n str> + Clone,
) -> Result<&'n str> {
    let lower = word.to_ascii_lowercase();
    let fitting = Vec::from_iter(names.clone().filter(|name| name.starts_with(&lower)));
    let word = word.escape_debug();
    match fitting[..] {
        [only] => Ok(only),
        [] => {
            let distances = names.map(|name| (strsim::osa_distance(name, &lower), name));
            let hint = match distances.min() {
                Some((distance, name)) if distance <= name.len() / 3 => {
                    format!("did you mean `{name}`?")
                }
                _ => "try `help`".into(),
            };
            Err(Error::input(format!("there is no {noun} `{word}`; {hint}")))
        }
        // `print` wins over `printf`.
        _ => (fitting
            .iter()
            .copied()
            .find(|&name| name == lower || fitting.iter().all(|it| it.starts_with(name))))
        .ok_or_else(|| Error::input(format!("`{word}` could be {}", fitting.join(", ")))),
    }
}

pub fn find(word: &str) -> Result<&'static Command> {
    let named = |name: &str| COMMANDS.iter().find(|it| it.names.contains(&name));
    let lower = word.to_ascii_lowercase();
    let name = match named(&lower) {
        Some(command) => command.names[0],
        None => choose(word, "command", COMMANDS.iter().map(|it| it.names[0]))?,
    };
    Ok(named(name).expect("it is from the table"))
}

fn leave(shell: &mut Shell, how: Leave) -> Result<()> {
    shell.leave = Some(how);
    Ok(())
}

fn help(shell: &mut Shell, word: &str) -> Result<()> {
    if word.is_empty() {
        for command in COMMANDS {
            let summary = command.help.lines().next().unwrap_or_default();
            shell.say(format!("{:24}{summary}", command.names.join(", ")));
        }
        shell.say("An empty line repeats a step. `help COMMAND` says more.");
        return Ok(());
    }
    let command = find(word)?;
    shell.say(format!("{} {}", command.names[0], command.usage).trim_end());
    command
        .help
        .lines()
        .for_each(|line| shell.say(format!("  {line}")));
    if command.names[0] == "info" {
        for (name, help, _) in TOPICS {
            shell.say(format!("  info {name:15}{help}"));
        }
    }
    Ok(())
}
