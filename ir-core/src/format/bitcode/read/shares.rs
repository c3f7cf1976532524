//! Reading the bodies on several threads.

use super::Reader;
use crate::format::bitcode::error::Read;
use crate::format::bitcode::stream::read::Record;
use crate::ir::fork::{ForkBodies, Renumbering};
use crate::ir::{FunctionId, MdId};
use crate::parallel;
use crate::traits::Mapper;

/// About as much work as `parallel::LEAST_INSTS`.
const LEAST_BYTES: usize = 100_000;

impl<'a> Reader<'a> {
    /// Reads these bodies. The error is that of the first that has one.
    pub fn load_all(&mut self, functions: &[FunctionId], record: &mut Record<'a>) -> Read<()> {
        let size = |function: &FunctionId| self.bodies[function].byte_count();
        let count = parallel::share_count(functions.iter().map(size).sum(), LEAST_BYTES);
        let shares = parallel::shares(functions, count, size);
        let (start, allowance) = (Renumbering::new(&self.module), self.limits.copies_left());
        let forks = shares[1..].iter().map(|&share| (self.clone(), share)).collect();
        let read_fork = |(mut fork, share): (Self, &[FunctionId])| {
            let is_read = fork.load_each(share, &mut Record::default()).is_ok();
            is_read.then(|| (fork.module, allowance - fork.limits.copies_left()))
        };
        let (own, forks) = parallel::beside(forks, read_fork, || self.load_each(shares[0], record));
        own?;

        let mut absorbed = Vec::new();
        for (fork, &share) in forks.into_iter().zip(&shares[1..]) {
            // The limit is for the whole file, so a fork's own error need not be the first.
            let Some((mut fork, _)) = fork.filter(|&(_, spent)| self.limits.spend(spent).is_ok()) else {
                self.load_each(share, record)?;
                continue;
            };
            let mut renumbering = start.clone();
            renumbering
                .absorb(&mut self.module, &fork, |module, _, _| module.reserve_node())
                .expect("no global is new");
            let ids = &mut &renumbering;
            for node in (renumbering.first_new_node()..fork.nodes.len()).map(MdId::new) {
                self.module.nodes.fill_from(ids.node(node), (&fork.nodes, node), ids);
            }
            let take = |function: &FunctionId| {
                let row = &mut fork.globals[function.global().index()];
                self.module.set_global_attachments(*function, ids.attachments(row.attachments));
                self.bodies.remove(function);
                Some((function.global(), row.body.take()?))
            };
            absorbed.push(ForkBodies { bodies: share.iter().filter_map(take).collect(), renumbering });
        }
        self.module.absorb_bodies(absorbed);
        Ok(())
    }

    fn load_each(&mut self, functions: &[FunctionId], record: &mut Record<'a>) -> Read<()> {
        functions.iter().try_for_each(|&function| self.load(function, record))
    }
}
