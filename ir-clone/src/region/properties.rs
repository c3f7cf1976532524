//! Reading and rewriting the properties in a loop's `!llvm.loop`.

use ir_core::analysis::{LoopId, Loops};
use ir_core::spec::attachments::{AttachmentKind, LoopProperty};
use ir_core::{FunctionMut, FunctionRef, InstId, MdField, MdId, MdKind, MdStorage, MdValue, Module, Node, TypeId};

/// The terminators that hold a loop's id. A latch that is in a deeper loop holds the id of that one.
pub(super) fn id_holders(function: FunctionRef<'_>, loops: &Loops, id: LoopId) -> Vec<InstId> {
    let edges = function.body().edges_to(loops.header(id));
    let mut holders: Vec<InstId> = edges.map(|edge| edge.terminator).collect();
    holders.retain(|&terminator| loops.loop_of(function.block_of(terminator)) == Some(id));
    holders.sort_unstable();
    holders.dedup();
    holders
}

/// The operands of a loop id after its first: the loop's locations and its properties.
#[derive(Clone, Default)]
pub(super) struct LoopProperties(Vec<MdId>);

impl LoopProperties {
    /// A loop has an id only if all its latches have the same.
    pub fn of(function: FunctionRef<'_>, holders: &[InstId]) -> Self {
        let mut ids = holders.iter().map(|&holder| function.attachment(holder, AttachmentKind::Loop));
        let id = ids.next().flatten().filter(|&first| ids.all(|other| other == Some(first)));
        let id = id.map(|id| function.module().node(id)).filter(|&id| is_loop_id(id));
        Self(id.map_or_else(Vec::new, |id| id.children().skip(1).collect()))
    }

    pub fn find<'m>(&self, module: &'m Module, property: LoopProperty) -> Option<Node<'m>> {
        self.0.iter().map(|&id| module.node(id)).find(|node| node.has_tag(property.keyword()))
    }

    /// Whether a property is there, and has no operand that turns it off.
    pub fn is_set(&self, module: &Module, property: LoopProperty) -> bool {
        self.find(module, property).is_some_and(|node| node.operand_u64(1) != Some(0))
    }

    pub fn number(&self, module: &Module, property: LoopProperty) -> Option<u64> {
        self.find(module, property)?.operand_u64(1)
    }

    /// Adds a property, in the place of any of its name.
    pub fn set(&mut self, module: &mut Module, property: LoopProperty, number: Option<u32>) {
        self.0.retain(|&id| !module.node(id).has_tag(property.keyword()));
        let name = MdValue::String(module.intern_symbol(property.keyword()));
        let number = number.map(|number| MdValue::from(module.const_int(TypeId::I32, number)));
        self.0.push(module.intern_tuple([name].into_iter().chain(number)));
    }

    pub fn remove_with_prefix(&mut self, module: &Module, prefix: &str) {
        self.0.retain(|&id| !module.node(id).operand_string(0).is_some_and(|name| name.starts_with(prefix.as_bytes())));
    }

    /// The properties that these follow-ups list for the loop that a transform leaves, if the loop has one of them.
    /// They replace all others, but the loop keeps its place in the source.
    pub fn followups(&self, module: &Module, followups: &[LoopProperty]) -> Option<Self> {
        let mut lists = followups.iter().filter_map(|&followup| self.find(module, followup)).peekable();
        lists.peek()?;
        let mut listed = Vec::new();
        for node in lists.flat_map(Node::children).map(|id| module.node(id)) {
            // Older releases of clang wrap the properties in a loop id.
            if is_loop_id(node) { listed.extend(node.children().skip(1)) } else { listed.push(node.id()) }
        }
        let is_location = |&id: &MdId| module.node(id).kind() == MdKind::Location;
        listed.retain(|id| !is_location(id));
        Some(Self(self.0.iter().copied().filter(is_location).chain(listed).collect()))
    }

    /// Gives these terminators a new loop id with the properties.
    pub fn attach(&self, function: &mut FunctionMut<'_>, holders: &[InstId]) {
        let module = function.module_mut();
        let id = module.reserve_node();
        let fields: Vec<MdField> = [id].iter().chain(&self.0).map(|&node| MdValue::from(node).into()).collect();
        module.set_node(id, MdKind::Tuple, MdStorage::Distinct, &fields);
        holders.iter().for_each(|&holder| function.set_attachment(holder, AttachmentKind::Loop, Some(id)));
    }
}

fn is_loop_id(node: Node<'_>) -> bool {
    node.operand(0) == Some(node.id().into())
}
