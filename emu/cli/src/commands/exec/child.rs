//! Runs a program so that, to whoever sends signals or waits, this process acts as that one would.

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};

use libc::{c_int, sigset_t};

const PASSED_ON: [c_int; 8] = [
    libc::SIGHUP,
    libc::SIGINT,
    libc::SIGQUIT,
    libc::SIGTERM,
    libc::SIGUSR1,
    libc::SIGUSR2,
    libc::SIGALRM,
    libc::SIGWINCH,
];

fn set_of(signals: impl IntoIterator<Item = c_int>) -> sigset_t {
    // SAFETY: a set is plain data, and these calls write only to it.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sigemptyset(&mut set);
        for signal in signals {
            libc::sigaddset(&mut set, signal);
        }
        set
    }
}

/// The process must have no other thread, or that would get the signals.
pub fn run(mut command: Command) -> io::Result<ExitStatus> {
    let awaited = set_of(PASSED_ON.into_iter().chain([libc::SIGCHLD]));
    let mut mask = set_of([]);
    // SAFETY: both sets are valid. The closure makes only calls that are safe after a fork.
    unsafe {
        libc::sigprocmask(libc::SIG_BLOCK, &awaited, &mut mask);
        // If it is ignored, the program's status is thrown away.
        let on_child = libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        command.pre_exec(move || {
            libc::signal(libc::SIGCHLD, on_child);
            libc::sigprocmask(libc::SIG_SETMASK, &mask, std::ptr::null_mut());
            // That is the one signal that this process cannot pass on.
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            Ok(())
        });
    }
    let mut child = command.spawn()?;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        // SAFETY: the record is plain data, and the child has not been reaped, so its id is its own.
        unsafe {
            let mut about: libc::siginfo_t = std::mem::zeroed();
            let signal = libc::sigwaitinfo(&awaited, &mut about);
            let id = child.id() as libc::pid_t;
            // The terminal sends its signals to the program too, and so does the program to its group.
            let has_it = about.si_code == libc::SI_KERNEL && signal != libc::SIGHUP;
            if PASSED_ON.contains(&signal) && !has_it && about.si_pid() != id {
                libc::kill(id, signal);
            }
        }
    }
}

pub fn status_or_die(status: ExitStatus) -> u8 {
    let Some(signal) = status.signal() else {
        return status.code().unwrap_or(1) as u8;
    };
    let no_core = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: these calls read only their arguments. A core of this process would replace the program's.
    unsafe {
        libc::setrlimit(libc::RLIMIT_CORE, &no_core);
        libc::signal(signal, libc::SIG_DFL);
        libc::sigprocmask(libc::SIG_UNBLOCK, &set_of([signal]), std::ptr::null_mut());
        libc::raise(signal);
    }
    128 + signal as u8
}
