//! Reading function bodies on several threads.
//!
//! The bodies are cut into chunks of about equal size in bytes. The calling thread reads the first chunk into the
//! module. A worker reads each other chunk into a *fork*, which is a clone of the reader and its module. The module
//! then *absorbs* the forks in file order (see `ir::fork`), so every id is the one that a serial read gives. A chunk
//! whose worker failed is read again on the calling thread, so the error is the serial one too.
//!
//! Beyond a serial read, this costs a clone of the module-level tables per worker, and a renumbering copy of each body
//! that a worker read.

use super::Reader;
use crate::format::bitcode::error::Read;
use crate::format::bitcode::stream::read::Record;
use crate::ir::fork::{ForkBodies, Renumbering};
use crate::ir::{FunctionId, MdId, Module};
use crate::parallel;
use crate::traits::Mapper;

/// About as much work as `parallel::MIN_CHUNK_INSTS`.
const MIN_CHUNK_BYTES: usize = 100_000;

impl<'a> Reader<'a> {
    /// Reads the bodies of `functions`, and reports the first error in their order.
    pub fn load_all(&mut self, functions: &[FunctionId], record: &mut Record<'a>) -> Read<()> {
        let size = |function: &FunctionId| self.bodies[function].byte_count();
        let count = parallel::chunk_count(functions.iter().map(size).sum(), MIN_CHUNK_BYTES);
        let chunks = parallel::chunks(functions, count, size);
        let at_fork = Renumbering::new(&self.module);
        let copies_left = self.limits.copies_left();
        let tasks = chunks[1..].iter().map(|&chunk| (self.clone(), chunk)).collect();
        let read_chunk = |(mut fork, chunk): (Self, &[FunctionId])| {
            fork.load_each(chunk, &mut Record::default()).ok()?;
            Some((fork.module, copies_left - fork.limits.copies_left()))
        };
        let (first_chunk, forks) = parallel::join(tasks, read_chunk, || self.load_each(chunks[0], record));
        first_chunk?;

        let mut absorbed = Vec::new();
        for (fork, &chunk) in forks.into_iter().zip(&chunks[1..]) {
            // The limit on copies is for the whole file, so a worker's own error need not be the first.
            if let Some((fork, copies)) = fork
                && self.limits.spend(copies).is_ok()
            {
                absorbed.push(self.absorb(fork, chunk, at_fork.clone()));
            } else {
                parallel::note_fallback();
                self.load_each(chunk, record)?;
            }
        }
        self.module.absorb_bodies(absorbed);
        Ok(())
    }

    fn absorb(&mut self, mut fork: Module, chunk: &[FunctionId], mut renumbering: Renumbering) -> ForkBodies {
        renumbering.absorb(&mut self.module, &fork, |module, _, _| module.reserve_node()).expect("no global is new");
        let ids = &mut &renumbering;
        for node in (renumbering.first_new_node()..fork.nodes.len()).map(MdId::new) {
            self.module.nodes.fill_from(ids.node(node), (&fork.nodes, node), ids);
        }
        let mut bodies = Vec::new();
        for function in chunk {
            let row = &mut fork.globals[function.global().index()];
            self.module.set_global_attachments(*function, ids.attachments(row.attachments));
            self.bodies.remove(function);
            bodies.extend(row.body.take().map(|body| (function.global(), body)));
        }
        ForkBodies { bodies, renumbering }
    }

    fn load_each(&mut self, functions: &[FunctionId], record: &mut Record<'a>) -> Read<()> {
        functions.iter().try_for_each(|&function| self.load(function, record))
    }
}
