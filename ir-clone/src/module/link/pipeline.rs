//! Preparing inputs on several threads, while the calling thread takes them in order.
//!
//! Workers stay a few inputs ahead of the caller, who helps them whenever the next input is not ready. So few inputs are
//! in memory, each is still in the cache when it is consumed, and no result depends on the number of threads.

use super::LinkError;
use super::input::Input;

/// Calls `consume` on what `prepare` makes of each input, in order, until that fails.
pub(super) fn run<'a, R: Send>(
    inputs: Vec<Input<'a>>,
    prepare: impl Fn(Input<'a>) -> R + Sync,
    consume: impl FnMut(R) -> Result<(), LinkError>,
) -> Result<(), LinkError> {
    #[cfg(feature = "parallel")]
    if rayon::current_thread_index().is_some() && rayon::current_num_threads() > 1 && inputs.len() > 1 {
        return run_ahead(inputs, prepare, consume);
    }
    inputs.into_iter().map(prepare).try_for_each(consume)
}

#[cfg(feature = "parallel")]
fn run_ahead<'a, R: Send>(
    inputs: Vec<Input<'a>>,
    prepare: impl Fn(Input<'a>) -> R + Sync,
    mut consume: impl FnMut(R) -> Result<(), LinkError>,
) -> Result<(), LinkError> {
    use std::collections::VecDeque;
    use std::sync::mpsc::{self, TryRecvError};

    let threads = rayon::current_num_threads().min(ir_core::MAX_THREADS);
    let mut inputs = inputs.into_iter();
    let mut ahead = VecDeque::new();
    let mut bytes_ahead = 0;
    let prepare = &prepare;
    rayon::in_place_scope(|scope| {
        loop {
            while has_room(ahead.len(), bytes_ahead, threads)
                && let Some(input) = inputs.next()
            {
                let (sender, receiver) = mpsc::sync_channel(1);
                bytes_ahead += input.info.size;
                ahead.push_back((receiver, input.info.size));
                scope.spawn(move |_| _ = sender.send(prepare(input)));
            }
            let Some((next, size)) = ahead.pop_front() else { return Ok(()) };
            let prepared = loop {
                match next.try_recv() {
                    Err(TryRecvError::Empty) if rayon::yield_now() == Some(rayon::Yield::Executed) => {}
                    received => break received.or_else(|_| next.recv()),
                }
            };
            // Nothing comes if the worker has panicked, and the scope then passes that panic on.
            let Ok(prepared) = prepared else { return Ok(()) };
            consume(prepared)?;
            bytes_ahead -= size;
        }
    })
}

/// Several small inputs for each thread even out their times. A very large one is read on several threads by itself.
#[cfg(feature = "parallel")]
fn has_room(inputs: usize, bytes: u64, threads: usize) -> bool {
    const MAX_BYTES: u64 = 32 << 20;
    const SMALL_BYTES: u64 = 1 << 19;

    inputs < 2 * threads && bytes < MAX_BYTES || inputs < 8 * threads && bytes < SMALL_BYTES * threads as u64
}
