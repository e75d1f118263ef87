//! The progress bar of a long launch.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use gcnemu::Monitor;
use indicatif::{HumanCount, ProgressBar, ProgressStyle};

const DELAY: Duration = Duration::from_millis(500);
const REFRESH: Duration = Duration::from_millis(100);
const TEMPLATE: &str = "{prefix} [{wide_bar}] {human_pos}/{human_len} workgroups, {msg}, {elapsed}";

/// Runs `launch`, showing its progress if standard error is a terminal.
pub fn during<T>(kernel: &str, monitor: &Monitor, launch: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() {
        return launch();
    }
    // Dropping `running` wakes the thread at once, so a short launch waits on no timer.
    let (running, ended) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let runs_past = |time| ended.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
            if !runs_past(DELAY) {
                return;
            }
            let style = ProgressStyle::with_template(TEMPLATE).expect("the template is valid");
            let bar = ProgressBar::new(monitor.workgroups())
                .with_style(style.progress_chars("=> "))
                .with_prefix(crate::console::excerpt(kernel))
                .with_elapsed(DELAY);
            while runs_past(REFRESH) {
                bar.update(|state| {
                    state.set_len(monitor.workgroups());
                    state.set_pos(monitor.workgroups_done());
                });
                bar.set_message(format!(
                    "{} instructions",
                    HumanCount(monitor.instructions())
                ));
            }
            bar.finish_and_clear();
        });
        let _running = running;
        launch()
    })
}
