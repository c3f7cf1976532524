//! Printing on several threads.
//!
//! The items of a section are printed in *rounds*, which bounds the text in memory. A round is cut into one chunk per
//! *worker*, a printer with its own buffer and caches. While the workers print one round, the calling thread flushes
//! the previous round to the sink, in order.
//!
//! Attribute groups and new metadata nodes get their slots in the order of the text, which a worker cannot know. So it
//! leaves a *gap* for each such slot, and the flush fills the gap. Beyond serial printing, this costs one copy of the
//! text.

use std::io;

use super::cache::TextCache;
use super::{Printer, Sink};
use crate::ir::{AttrSetId, MdId};
use crate::parallel;

/// How much a worker prints in one round, in instructions or nodes.
const ROUND_WEIGHT: usize = 4000;

#[derive(Clone, Copy)]
pub(super) enum Gap {
    Node(MdId),
    Group(AttrSetId),
}

/// What a worker printed in one round.
struct PrintedChunk {
    text: Vec<u8>,
    gaps: Vec<(usize, Gap)>,
    /// The nodes with a slot from the input that the worker named for the first time.
    reached: Vec<(u32, MdId)>,
}

impl<'m> Printer<'m> {
    pub(super) fn leave_gap(&mut self, gap: Gap) {
        self.gaps.iter_mut().for_each(|gaps| gaps.push((self.out.len(), gap)));
    }

    /// Writes each item of a section that has begun. On the calling thread, `write` gets the sink and may drain to it.
    pub(super) fn write_each<T: Copy + Sync>(
        &mut self,
        mut items: &[T],
        weight: impl Fn(&T) -> usize,
        sink: &mut Sink<'_>,
        write: impl Fn(&mut Self, T, Option<&mut Sink<'_>>) -> io::Result<()> + Sync,
    ) -> io::Result<()> {
        let count = parallel::chunk_count(items.iter().map(&weight).sum(), parallel::MIN_CHUNK_INSTS);
        if count == 1 {
            return items.iter().try_for_each(|&item| write(self, item, Some(sink)));
        }
        let mut workers: Vec<_> = (0..count).map(|_| self.worker()).collect();
        let mut previous_round = Vec::new();
        while !items.is_empty() {
            let (mut len, mut round_weight) = (0, 0);
            while len < items.len() && round_weight < count * ROUND_WEIGHT {
                round_weight += weight(&items[len]);
                len += 1;
            }
            let chunks = parallel::chunks(&items[..len], count, &weight);
            items = &items[len..];
            let print_chunk = |(worker, chunk): (&mut Self, &[T])| {
                chunk.iter().for_each(|&item| write(worker, item, None).expect("a worker has no sink to fail"));
                let next_buffer = Vec::with_capacity(worker.out.len());
                PrintedChunk {
                    text: std::mem::replace(&mut worker.out, next_buffer),
                    gaps: worker.gaps.as_mut().map(std::mem::take).unwrap_or_default(),
                    reached: worker.nodes.take_old(),
                }
            };
            let tasks = workers.iter_mut().zip(chunks).collect();
            let (flushed, round) = parallel::join(tasks, print_chunk, || self.flush(previous_round, sink));
            flushed?;
            previous_round = round;
        }
        self.flush(previous_round, sink)
    }

    fn worker(&self) -> Self {
        Self {
            names: self.names.for_worker(),
            nodes: self.nodes.for_worker(),
            cache: TextCache::for_module(self.module),
            gaps: (!self.nodes.is_closed).then(Vec::new),
            ..Self::new(self.module)
        }
    }

    fn flush(&mut self, round: Vec<PrintedChunk>, sink: &mut Sink<'_>) -> io::Result<()> {
        for PrintedChunk { text, gaps, reached } in round {
            for (_, node) in reached {
                self.nodes.reach(self.module, node);
            }
            let mut done = 0;
            for (at, gap) in gaps {
                self.out.extend_from_slice(&text[done..at]);
                done = at;
                match gap {
                    Gap::Node(node) => self.node(node),
                    Gap::Group(set) => self.attr_group(set),
                }
            }
            self.out.extend_from_slice(&text[done..]);
            self.drain(sink)?;
        }
        Ok(())
    }
}
