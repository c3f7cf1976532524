//! The spinner that a long run shows on a terminal.

use std::io::IsTerminal;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

const QUIET_FOR: Duration = Duration::from_secs(1);

/// Does some work, with a spinner once the run that began at `start` has taken a second. Only a terminal gets one.
pub fn during<T>(phase: &'static str, start: Instant, work: impl FnOnce() -> T) -> T {
    if !std::io::stderr().is_terminal() {
        return work();
    }
    std::thread::scope(|scope| {
        let (_running, stopped) = mpsc::channel::<()>();
        scope.spawn(move || {
            let is_running_after = |wait| stopped.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
            if is_running_after(QUIET_FOR.saturating_sub(start.elapsed())) {
                let style = ProgressStyle::with_template("{spinner} {msg} ({elapsed})").expect("the template is valid");
                let spinner =
                    ProgressBar::new_spinner().with_style(style).with_message(phase).with_elapsed(start.elapsed());
                while is_running_after(Duration::from_millis(100)) {
                    spinner.tick();
                }
                spinner.finish_and_clear();
            }
        });
        work()
    })
}
