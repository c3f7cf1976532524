//! Preparing inputs on several threads, while the calling thread takes them in order.
//!
//! The inputs are cut into batches. Workers prepare one batch while the caller consumes the one before and then helps
//! them, so at most two batches are in memory, and no result depends on the number of threads.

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
        return run_in_batches(inputs, prepare, consume);
    }
    inputs.into_iter().map(prepare).try_for_each(consume)
}

#[cfg(feature = "parallel")]
fn run_in_batches<'a, R: Send>(
    inputs: Vec<Input<'a>>,
    prepare: impl Fn(Input<'a>) -> R + Sync,
    mut consume: impl FnMut(R) -> Result<(), LinkError>,
) -> Result<(), LinkError> {
    let threads = rayon::current_num_threads().min(ir_core::MAX_THREADS);
    let mut inputs = inputs.into_iter();
    let mut ready = Vec::new();
    loop {
        let batch = next_batch(&mut inputs, threads);
        if batch.is_empty() {
            return ready.into_iter().flatten().try_for_each(consume);
        }
        let mut prepared: Vec<Option<R>> = batch.iter().map(|_| None).collect();
        let prepare = &prepare;
        rayon::in_place_scope(|scope| {
            for (input, slot) in batch.into_iter().zip(&mut prepared) {
                scope.spawn(move |_| *slot = Some(prepare(input)));
            }
            ready.into_iter().flatten().try_for_each(&mut consume)
        })?;
        ready = prepared;
    }
}

/// Several small inputs for each thread even out their times. A very large one is read on several threads by itself.
#[cfg(feature = "parallel")]
fn next_batch<'a>(inputs: &mut impl Iterator<Item = Input<'a>>, threads: usize) -> Vec<Input<'a>> {
    const INPUTS_PER_THREAD: usize = 16;
    const BYTES_PER_THREAD: u64 = 1 << 20;
    const MAX_BYTES: u64 = 32 << 20;

    let mut batch = Vec::new();
    let mut bytes = 0;
    for input in inputs {
        bytes += input.info.size;
        batch.push(input);
        let fills_threads = batch.len() >= threads && bytes >= BYTES_PER_THREAD * threads as u64;
        if fills_threads || batch.len() >= INPUTS_PER_THREAD * threads || bytes >= MAX_BYTES {
            break;
        }
    }
    batch
}
