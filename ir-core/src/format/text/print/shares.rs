//! Printing on several threads. Attribute groups and new nodes are numbered in the order of the text, so a helper leaves
//! a gap for each such number, which is filled as its text is handed on.

use std::io;

use super::cache::TextCache;
use super::{Printer, Sink};
use crate::ir::{AttrSetId, MdId};
use crate::parallel;

/// How much a helper writes in one round, in instructions or nodes.
const ROUND_WEIGHT: usize = 4000;

#[derive(Clone, Copy)]
pub(super) enum Gap {
    Node(MdId),
    Group(AttrSetId),
}

/// What a helper wrote in one round.
#[derive(Default)]
struct Piece {
    text: Vec<u8>,
    gaps: Vec<(usize, Gap)>,
    /// The nodes with a number of their own that the helper had not named before.
    reached: Vec<(u32, MdId)>,
}

impl<'m> Printer<'m> {
    pub(super) fn leave_gap(&mut self, gap: Gap) {
        self.gaps.iter_mut().for_each(|gaps| gaps.push((self.out.len(), gap)));
    }

    /// Writes each item, which must be of a section that has begun. `write` gets a sink that it may drain to.
    pub(super) fn write_each<T: Copy + Sync>(
        &mut self,
        mut items: &[T],
        weight: impl Fn(&T) -> usize,
        sink: &mut Sink<'_>,
        write: impl Fn(&mut Self, T, Option<&mut Sink<'_>>) -> io::Result<()> + Sync,
    ) -> io::Result<()> {
        let count = parallel::share_count(items.iter().map(&weight).sum(), parallel::LEAST_INSTS);
        if count == 1 {
            return items.iter().try_for_each(|&item| write(self, item, Some(sink)));
        }
        let (mut helpers, mut written) = (Vec::from_iter((0..count).map(|_| self.helper())), Vec::new());
        while !items.is_empty() {
            let mut room = (count * ROUND_WEIGHT) as isize;
            let len = items.iter().take_while(|item| (room > 0, room -= weight(item) as isize).0).count();
            let shares = parallel::shares(items.split_off(..len).unwrap_or_default(), count, &weight);
            let write_share = |(helper, share): (&mut Self, &[T])| {
                share.iter().for_each(|&item| write(helper, item, None).expect("it has no sink"));
                let (next, gaps) = (Vec::with_capacity(helper.out.len()), helper.gaps.as_mut().map(std::mem::take));
                let text = std::mem::replace(&mut helper.out, next);
                Piece { text, gaps: gaps.unwrap_or_default(), reached: helper.nodes.take_old() }
            };
            let tasks = helpers.iter_mut().zip(shares).collect();
            let (handed_on, pieces) = parallel::beside(tasks, write_share, || self.hand_on(written, sink));
            written = handed_on.map(|()| pieces)?;
        }
        self.hand_on(written, sink)
    }

    fn helper(&self) -> Self {
        let (names, nodes, cache) =
            (self.names.for_helper(), self.nodes.for_helper(), TextCache::for_module(self.module));
        let gaps = (!self.nodes.is_closed).then(Vec::new);
        Self { names, nodes, cache, gaps, ..Self::new(self.module) }
    }

    fn hand_on(&mut self, pieces: Vec<Piece>, sink: &mut Sink<'_>) -> io::Result<()> {
        for Piece { text, gaps, reached } in pieces {
            reached.into_iter().for_each(|(_, node)| _ = self.nodes.reach(self.module, node));
            let mut done = 0;
            for (at, gap) in gaps {
                self.out.extend_from_slice(&text[std::mem::replace(&mut done, at)..at]);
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
