//! Tuples that belong to the module, and to no one function.

use super::{MdId, MdKind};
use crate::ir::Module;
use crate::spec::debug_info::{NodeSpec, Ownership};

impl Module {
    /// Whether a node is a uniqued tuple that reaches, through other such tuples, only nodes of [`Ownership::Shared`],
    /// such as types and files. No copy of a function changes it, so a mapper need not walk it.
    ///
    /// The module remembers each answer until one of those tuples changes, so all queries together take linear time.
    /// A tuple on a cycle is taken not to be one.
    #[inline]
    pub fn is_module_level_tuple(&mut self, node: MdId) -> bool {
        self.is_uniqued_tuple(node) && self.walk_module_level(node)
    }

    fn is_uniqued_tuple(&self, node: MdId) -> bool {
        self.node(node).kind() == MdKind::Tuple && !self.node(node).is_distinct()
    }

    fn walk_module_level(&mut self, root: MdId) -> bool {
        // A tuple counts as false from when it is entered until all its children are known to be true.
        let mut answers = std::mem::take(&mut self.nodes.module_level);
        let mut path = Vec::new();
        let mut next = Some(root);
        loop {
            match next {
                Some(node) if NodeSpec::of(self.node(node).kind()).ownership == Ownership::Shared => {}
                Some(node) if !self.is_uniqued_tuple(node) => break,
                Some(node) => match answers.try_insert(node, false) {
                    Ok(_) => path.push((node, self.nodes.children(node))),
                    Err(known) if *known.entry.get() => {}
                    Err(_) => break,
                },
                None => answers.extend(path.pop().map(|(finished, _)| (finished, true))),
            }
            let Some((_, children)) = path.last_mut() else { break };
            next = children.next();
        }
        drop(path);
        self.nodes.module_level = answers;
        self.nodes.module_level[&root]
    }
}
