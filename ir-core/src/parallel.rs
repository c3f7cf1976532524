//! Fork-join parallelism for the readers, the writers and the verifier.
//!
//! A job is cut into *chunks*: consecutive runs of its input. *Workers* on rayon's threads take a chunk each, and the
//! calling thread joins their results in input order, so no result depends on the number of threads or their timing.
//!
//! A small job, or a caller outside a rayon pool, gets one chunk and no worker. So a program never gets threads only
//! because another of its dependencies turns on the `parallel` feature.

#[cfg(all(test, feature = "parallel", feature = "bitcode"))]
mod tests;

/// The most threads that one job of reading, verifying or writing uses, so a larger rayon pool gains nothing. Each
/// worker has its own tables, and beyond this the serial join dominates.
pub const MAX_THREADS: usize = 8;
/// Fewer instructions than this take under a millisecond, and are not worth a thread.
pub const MIN_CHUNK_INSTS: usize = 16_000;

/// How many chunks of at least `min_chunk_size` to cut a job of this size into.
pub fn chunk_count(size: usize, min_chunk_size: usize) -> usize {
    #[cfg(all(test, feature = "parallel", feature = "bitcode"))]
    if let Some(count) = tests::FORCED_CHUNKS.get() {
        return count;
    }
    let threads = cfg_select! {
        feature = "parallel" => rayon::current_thread_index().map_or(1, |_| rayon::current_num_threads()),
        _ => 1,
    };
    (size / min_chunk_size).min(threads).clamp(1, MAX_THREADS)
}

/// Cuts `items` into `count` chunks of about equal weight. Some may be empty.
pub fn chunks<T>(mut items: &[T], count: usize, weight: impl Fn(&T) -> usize) -> Vec<&[T]> {
    let mut remaining: usize = items.iter().map(&weight).sum();
    let mut chunks = Vec::with_capacity(count);
    for later_chunks in (1..count).rev() {
        let reserved = remaining / (later_chunks + 1) * later_chunks;
        let mut len = 0;
        while remaining > reserved {
            remaining -= weight(&items[len]);
            len += 1;
        }
        chunks.push(&items[..len]);
        items = &items[len..];
    }
    chunks.push(items);
    chunks
}

/// Runs `on_caller` on this thread while workers run `on_worker` on each task, and waits for all of them.
pub fn join<T: Send, R: Send, C>(
    tasks: Vec<T>,
    on_worker: impl Fn(T) -> R + Sync,
    on_caller: impl FnOnce() -> C,
) -> (C, Vec<R>) {
    #[cfg(feature = "parallel")]
    if !tasks.is_empty() {
        #[cfg(all(test, feature = "bitcode"))]
        tests::TRACE.with_borrow_mut(|trace| trace.push(tests::Event::Spawned(tasks.len())));
        let mut results: Vec<_> = tasks.iter().map(|_| None).collect();
        let on_worker = &on_worker;
        let caller_result = rayon::in_place_scope(|scope| {
            for (task, result) in tasks.into_iter().zip(&mut results) {
                scope.spawn(move |_| *result = Some(on_worker(task)));
            }
            on_caller()
        });
        return (caller_result, results.into_iter().flatten().collect());
    }
    (on_caller(), tasks.into_iter().map(on_worker).collect())
}

/// Runs the first task on this thread, and the others on workers.
pub fn map<T: Send, R: Send>(tasks: impl IntoIterator<Item = T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    let mut tasks = tasks.into_iter();
    let first = tasks.next();
    let (first, others) = join(tasks.collect(), &work, || first.map(&work));
    first.into_iter().chain(others).collect()
}

/// Called where a job discards the work of a worker and repeats it serially. Only the tests observe it.
pub fn note_fallback() {
    #[cfg(all(test, feature = "parallel", feature = "bitcode"))]
    tests::TRACE.with_borrow_mut(|trace| trace.push(tests::Event::FellBack));
}

#[test]
fn chunks_are_even_and_leave_nothing_out() {
    assert_eq!(chunks(&[1, 1, 2, 4, 4, 0], 3, |&weight| weight), [&[1, 1, 2][..], &[4], &[4, 0]]);
    assert_eq!(chunks(&[9], 2, |&weight| weight), [&[9][..], &[]]);
}
