//! What TBAA says of memory that the code never takes for a type which changes.
//!
//! An optimised function that reads only the integer of `struct { float x; int n; }` has a byte offset and no `float`. Its
//! access tag still names the struct.

use hashbrown::HashMap;
use ir_core::spec::attachments::AttachmentKind;
use ir_core::{FunctionRef, InstId, MdId, Module, Node};

use crate::retype::outside::float_names;
use crate::retype::types::TypeMap;

pub(super) struct Tbaa {
    /// What C calls the floating-point types that change.
    names: Vec<&'static str>,
    /// Whether each type node is one of those, or has one as a member.
    known: HashMap<MdId, bool>,
}

impl Tbaa {
    pub fn new(module: &Module, types: &TypeMap) -> Self {
        let changed = types.old_types(module).filter(|&ty| types.is_reshaped(ty));
        let names = changed.filter_map(|ty| float_names(module, ty)).map(|names| names.in_c).collect();
        Self { names, known: HashMap::new() }
    }

    /// Whether an access is of a field, not the first, of a struct whose layout changes.
    pub fn names_moved_field(&mut self, function: FunctionRef<'_>, inst: InstId) -> bool {
        let Some(tag) = function.attachment(inst, AttachmentKind::Tbaa) else { return false };
        let tag = function.module().node(tag);
        let base = tag.children().next().filter(|_| tag.operand_u64(2).is_some_and(|offset| offset > 0));
        base.is_some_and(|base| self.changes(tag.module().node(base)))
    }

    /// Members first, without recursion.
    fn changes(&mut self, root: Node<'_>) -> bool {
        let mut pending = vec![(root, false)];
        while let Some((node, members_done)) = pending.pop() {
            if members_done {
                let changes = self.names.iter().any(|name| node.has_tag(name))
                    || node.children().any(|member| self.known[&member]);
                self.known.insert(node.id(), changes);
            } else if self.known.try_insert(node.id(), false).is_ok() {
                pending.push((node, true));
                pending.extend(node.children().map(|member| (node.module().node(member), false)));
            }
        }
        self.known[&root.id()]
    }
}
