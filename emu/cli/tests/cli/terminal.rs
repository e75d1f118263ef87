//! A pseudo-terminal, for what a program does only there.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use nix::fcntl::OFlag;
use nix::pty::{grantpt, posix_openpt, ptsname_r, unlockpt};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::{Pid, setsid};

const PATIENCE: Duration = Duration::from_secs(120);

pub struct Terminal {
    child: Child,
    keyboard: File,
    output: Receiver<Vec<u8>>,
    unread: String,
}

impl Terminal {
    pub fn open(mut command: Command) -> Terminal {
        // No other test's process may inherit either side, or the output would not end.
        let master = posix_openpt(OFlag::O_RDWR | OFlag::O_NOCTTY | OFlag::O_CLOEXEC).unwrap();
        grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
        let path = ptsname_r(&master).unwrap();
        let slave = File::options().read(true).write(true).open(path).unwrap();
        let side = || slave.try_clone().unwrap();
        command.stdin(side()).stdout(side()).stderr(side());
        command.env("TERM", "xterm");
        for name in ["NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE", "CI"] {
            command.env_remove(name);
        }
        // SAFETY: the closure makes only system calls, which are safe after a fork.
        unsafe {
            command.pre_exec(|| {
                setsid()?;
                libc::ioctl(0, libc::TIOCSCTTY, 0);
                Ok(())
            });
        }
        let keyboard = File::from(std::os::fd::OwnedFd::from(master));
        let ((sender, output), mut screen) = (mpsc::channel(), keyboard.try_clone().unwrap());
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(count @ 1..) = screen.read(&mut bytes) {
                let _ = sender.send(bytes[..count].to_vec());
            }
        });
        Terminal {
            child: command.spawn().unwrap(),
            keyboard,
            output,
            unread: String::new(),
        }
    }

    pub fn press(&mut self, keys: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    /// Gives whether there was more.
    fn receive(&mut self) -> bool {
        match self.output.recv_timeout(PATIENCE) {
            Ok(bytes) => self.unread += &String::from_utf8_lossy(&bytes),
            Err(RecvTimeoutError::Timeout) => panic!("nothing comes after {:?}", self.unread),
            Err(RecvTimeoutError::Disconnected) => return false,
        }
        true
    }

    /// Gives the output up to the end of `text`.
    pub fn wait_for(&mut self, text: &str) -> String {
        loop {
            if let Some(start) = self.unread.find(text) {
                return self.unread.drain(..start + text.len()).collect();
            }
            assert!(self.receive(), "no {text:?} in {:?}", self.unread);
        }
    }

    /// The output until the program ends.
    pub fn rest(mut self) -> String {
        while self.receive() {}
        std::mem::take(&mut self.unread)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        // The child has not been reaped, so the group is still its own.
        let _ = killpg(Pid::from_raw(self.child.id() as i32), Signal::SIGKILL);
        let _ = self.child.wait();
    }
}
