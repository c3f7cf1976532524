//! Metadata with no slots: a node is written out where code names it, and as a hash elsewhere.

use hashbrown::HashMap;

use super::hashes::{deepened, hash};
use crate::format::text::print::Printer;
use crate::ir::{MdId, MdKey, MdKind, Node};

/// A tuple with more operands is printed as its hash, since each use would repeat it.
const MAX_FIELDS: usize = 40;
/// So is any node whose text is longer.
const MAX_LEN: usize = 2000;

#[derive(Default)]
pub struct NodeLabels {
    hashes: Vec<u64>,
    is_long: Vec<bool>,
    /// The nodes that were printed before they had hashes, in order.
    unlabelled_uses: Vec<MdId>,
    is_in_node: bool,
    /// Distinct nodes with equal hashes are told apart by an ordinal, in the order in which one part names them.
    ordinals: HashMap<MdId, u32>,
    next_ordinals: HashMap<u64, u32>,
}

impl NodeLabels {
    pub fn restart_ordinals(&mut self) {
        self.ordinals = HashMap::new();
        self.next_ordinals = HashMap::new();
    }
}

impl Printer<'_> {
    /// Hashes each node with its transitive operands. A compile unit counts only as its file, for it lists the variables
    /// and types of the whole module: it is compared once, as part of `!llvm.dbg.cu`.
    pub(super) fn label_nodes(&mut self) {
        let module = self.module;
        let mut is_long = Vec::with_capacity(module.nodes.len());
        let mut starts = vec![0];
        self.labels().nodes.unlabelled_uses.clear();
        let own = |node: Node<'_>| {
            let file = node.child(MdKey::File).filter(|_| node.kind() == MdKind::CompileUnit);
            self.out.clear();
            self.stable_contents(file.unwrap_or(node));
            starts.push(self.labels().nodes.unlabelled_uses.len());
            is_long.push(self.out.len() > MAX_LEN || node.kind() == MdKind::Tuple && node.fields().len() > MAX_FIELDS);
            hash((node.is_distinct(), node.kind() as usize, &self.out))
        };
        let own = module.nodes().map(own).collect();
        let children = &self.labels().nodes.unlabelled_uses;
        let hashes = deepened(own, |node| children[starts[node]..starts[node + 1]].iter().map(|child| child.index()));
        self.labels().nodes = NodeLabels { hashes, is_long, ..NodeLabels::default() };
    }

    #[cold]
    pub(in crate::format::text::print) fn stable_node(&mut self, node: MdId) {
        let is_distinct = self.module.node(node).is_distinct();
        let labels = &mut self.labels().nodes;
        let Some(&contents) = labels.hashes.get(node.index()) else {
            labels.unlabelled_uses.push(node);
            return self.put("!");
        };
        let count = || *labels.next_ordinals.entry(contents).and_modify(|count| *count += 1).or_default();
        let ordinal = if is_distinct { *labels.ordinals.entry(node).or_insert_with(count) } else { 0 };
        let ordinal = if ordinal > 0 { format!(".{ordinal}") } else { String::new() };
        if labels.is_in_node || labels.is_long[node.index()] {
            return self.display(format_args!("!<{:08x}{ordinal}>", contents as u32));
        }
        labels.is_in_node = true;
        self.put_if(is_distinct, &format!("distinct{ordinal} "));
        self.stable_contents(self.module.node(node));
        self.labels().nodes.is_in_node = false;
    }
}
