//! Hands signals to a thread, which unlike a handler may take locks.

use std::io::{self, Read};
use std::os::fd::IntoRawFd;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use libc::c_int;

/// From `kill`, a terminal that closes, and the limit on CPU time.
const FATAL: [c_int; 3] = [libc::SIGTERM, libc::SIGHUP, libc::SIGXCPU];

static PIPE: AtomicI32 = AtomicI32::new(-1);

extern "C" fn pass_on(signal: c_int) {
    // SAFETY: `write` may be called in a handler, and the pipe is never closed.
    unsafe { libc::write(PIPE.load(Relaxed), [signal as u8].as_ptr().cast(), 1) };
}

/// Calls `react` for each SIGINT, and for each signal that should end the process.
pub fn watch(react: fn(c_int)) -> io::Result<()> {
    let (mut reader, writer) = io::pipe()?;
    PIPE.store(writer.into_raw_fd(), Relaxed);
    std::thread::Builder::new().spawn(move || {
        let mut signal = [0];
        while reader.read_exact(&mut signal).is_ok() {
            react(signal[0].into());
        }
    })?;
    handle(libc::SIGINT, pass_on);
    // One that is ignored stays so, as under nohup.
    for signal in FATAL.into_iter().filter(|&signal| !is_ignored(signal)) {
        handle(signal, pass_on);
    }
    // A write past `ulimit -f` then fails, as on a full disk. Children would inherit SIG_IGN.
    extern "C" fn overlook(_: c_int) {}
    if !is_ignored(libc::SIGXFSZ) {
        handle(libc::SIGXFSZ, overlook);
    }
    Ok(())
}

fn handle(signal: c_int, handler: extern "C" fn(c_int)) {
    // SAFETY: this file's handlers are safe at any time.
    unsafe { libc::signal(signal, handler as libc::sighandler_t) };
}

fn is_ignored(signal: c_int) -> bool {
    // SAFETY: the record is plain data, and without a new action the call only fills it.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

/// Ends the process as the signal would have.
pub fn die_of(signal: c_int) {
    // SAFETY: these calls read only their arguments.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}
