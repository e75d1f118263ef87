//! Hands signals to a thread, which unlike a handler may take locks.

use std::io::{self, Read};
use std::os::fd::IntoRawFd;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use libc::c_int;

/// From `kill`, a terminal that closes, and the limits on CPU time and on a file's size.
const FATAL: [c_int; 4] = [libc::SIGTERM, libc::SIGHUP, libc::SIGXCPU, libc::SIGXFSZ];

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
    let handler = pass_on as extern "C" fn(c_int) as libc::sighandler_t;
    // SAFETY: the handler is safe at any time.
    unsafe {
        libc::signal(libc::SIGINT, handler);
        for signal in FATAL {
            // As under nohup.
            if libc::signal(signal, libc::SIG_IGN) != libc::SIG_IGN {
                libc::signal(signal, handler);
            }
        }
    }
    Ok(())
}

/// Ends the process as the signal would have.
pub fn die_of(signal: c_int) {
    // SAFETY: these calls read only their arguments.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}
