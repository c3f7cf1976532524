//! Cleaning up when the process is told to end.

use std::sync::Arc;

/// Makes SIGINT, SIGTERM and SIGHUP call `clean_up`, and then exit. A process does this only once.
pub fn on_interrupt(clean_up: impl Fn() + Send + Sync + 'static) {
    let end = Arc::new(move || {
        clean_up();
        std::process::exit(130);
    });
    let handler = end.clone();
    if ctrlc::try_set_handler(move || handler()).is_ok() {
        return;
    }
    // One of them is ignored, as under `nohup` or in a script's background job, and must stay so. SIGTERM is not.
    #[cfg(unix)]
    if let Ok(mut signals) = signal_hook::iterator::Signals::new([signal_hook::consts::SIGTERM]) {
        _ = std::thread::Builder::new().spawn(move || signals.forever().for_each(|_| end()));
    }
}
