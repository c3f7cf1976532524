//! Sharing work among threads. With little work, or outside a pool of rayon's, the caller does it all. So no program
//! gets threads only because another of its dependencies turns on the `parallel` feature.
//!
//! Work is cut into runs that follow each other, and their results are joined in order. So no result depends on the
//! number of threads or on their timing.

use std::cell::Cell;

/// Each share has tables of its own, and the serial part soon dominates.
pub const MAX_SHARES: usize = 8;
/// Fewer instructions than this take under a millisecond, and are not worth a thread.
pub const LEAST_INSTS: usize = 16_000;

thread_local! {
    static FORCED_SHARES: Cell<Option<usize>> = const { Cell::new(None) };
}

/// For tests: cuts all the work of `run` into this many shares, however small it is.
pub fn in_shares<R>(count: usize, run: impl FnOnce() -> R) -> R {
    let outer = FORCED_SHARES.replace(Some(count));
    let result = run();
    FORCED_SHARES.set(outer);
    result
}

/// Into how many shares of at least `least` to cut work of this size.
pub fn share_count(size: usize, least: usize) -> usize {
    let threads = || {
        cfg_select! {
            feature = "parallel" => rayon::current_thread_index().map_or(1, |_| rayon::current_num_threads()),
            _ => 1,
        }
    };
    FORCED_SHARES
        .get()
        .unwrap_or_else(|| if size < 2 * least { 1 } else { threads().min(size / least).min(MAX_SHARES) })
}

/// Cuts items into runs of about equal weight, of which some may be empty.
pub fn shares<T>(mut items: &[T], count: usize, weight: impl Fn(&T) -> usize) -> Vec<&[T]> {
    let mut left: usize = items.iter().map(&weight).sum();
    let share = |later: usize| {
        let (keep, mut len) = (left / (later + 1) * later, 0);
        while len < items.len() && (left > keep || later == 0) {
            (left, len) = (left - weight(&items[len]), len + 1);
        }
        items.split_off(..len).unwrap_or_default()
    };
    (0..count).rev().map(share).collect()
}

/// Does `own` on this thread while other threads do `work` on each task.
pub fn beside<T: Send, R: Send, O>(
    tasks: Vec<T>,
    work: impl Fn(T) -> R + Sync,
    own: impl FnOnce() -> O,
) -> (O, Vec<R>) {
    #[cfg(feature = "parallel")]
    if !tasks.is_empty() {
        let (mut results, work): (Vec<_>, _) = (tasks.iter().map(|_| None).collect(), &work);
        let own = rayon::in_place_scope(|scope| {
            for (task, result) in tasks.into_iter().zip(&mut results) {
                scope.spawn(move |_| *result = Some(work(task)));
            }
            own()
        });
        return (own, results.into_iter().flatten().collect());
    }
    (own(), tasks.into_iter().map(work).collect())
}

/// Does the first task on this thread, and the others beside it.
pub fn map<T: Send, R: Send>(tasks: impl IntoIterator<Item = T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    let mut tasks = tasks.into_iter();
    let first = tasks.next();
    let (first, others) = beside(tasks.collect(), &work, || first.map(&work));
    first.into_iter().chain(others).collect()
}

#[test]
fn shares_are_even_and_leave_nothing_out() {
    assert_eq!(shares(&[1, 1, 2, 4, 4, 0], 3, |&weight| weight), [&[1, 1, 2][..], &[4], &[4, 0]]);
    assert_eq!(shares(&[9], 2, |&weight| weight), [&[9][..], &[]]);
}
