//! The ids that stand for nodes of several kinds. `into` gives one, and `from_node` tells which kind it is.

use super::draft::ToValue;
use super::generated::{DIFile, DISubprogram};
use super::macros::node_id;
use super::read::{self, FromValue};
use crate::ir::{MdId, MdKey, MdValue, Module, Name};
use crate::spec::debug_info::Kinds;

node_id! {
    /// Any type.
    DIType [DIScope], |kind| Kinds::TYPES.contains(kind)
}

node_id! {
    /// Any scope: a file, a unit, a namespace, a type, or a [`DILocalScope`].
    DIScope [], |kind| Kinds::SCOPES.contains(kind)
}

node_id! {
    /// A subprogram or a lexical block.
    DILocalScope [DIScope], |kind| Kinds::LOCAL_SCOPES.contains(kind)
}

impl DIType {
    /// Its `name`, which may be empty.
    pub fn name(self, module: &Module) -> Name<'_> {
        read::defaulted(module, self.0, MdKey::Name)
    }

    /// Its `size` in bits, if it has that field and it is a number. That of a `typedef` is 0.
    pub fn size(self, module: &Module) -> Option<u64> {
        read::optional(module, self.0, MdKey::Size)
    }
}

impl DIScope {
    /// Its `file`, or itself if it is one.
    pub fn file(self, module: &Module) -> Option<DIFile> {
        DIFile::from_node(module, self.0).or_else(|| read::optional(module, self.0, MdKey::File))
    }
}

impl DILocalScope {
    /// The subprogram that it is or is in.
    pub fn subprogram(self, module: &Module) -> Option<DISubprogram> {
        module.node(self.0).subprogram().map(|node| DISubprogram(node.id()))
    }
}
