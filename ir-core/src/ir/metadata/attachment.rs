//! The metadata attached to instructions and globals.

use std::hash::{Hash, Hasher};

use crate::inst::Inst;
use crate::ir::{MdId, Module, Symbol};
use crate::spec::attachments::Carriers;
use crate::traits::Field;

id_type! {
    /// An interned list of attachments. Most instructions share theirs with many others.
    pub struct AttachmentsId;
}

impl AttachmentsId {
    /// No attachments.
    pub const EMPTY: Self = Self::new(0);
}

impl Default for AttachmentsId {
    fn default() -> Self {
        Self::EMPTY
    }
}

/// `!kind !node`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Field)]
pub struct Attachment {
    /// The kind, such as `tbaa`.
    pub kind: Symbol,
    /// The node.
    pub node: MdId,
}

impl Hash for Attachment {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64((self.kind.index() as u64) << 32 | self.node.index() as u64);
    }
}

impl Inst {
    /// What it counts as in the table of attachments; `None` for a user's instruction that is no call.
    #[inline]
    pub(crate) fn carrier(&self) -> Option<Carriers> {
        Some(match self {
            Self::Load(_) => Carriers::LOAD,
            Self::Store(_) => Carriers::STORE,
            Self::AtomicRmw(_) | Self::CmpXchg(_) => Carriers::ATOMIC,
            Self::Call(_) => Carriers::CALL,
            Self::Invoke(_) => Carriers::INVOKE,
            Self::CallBr(_) => Carriers::CALL_BR,
            Self::VaArg(_) => Carriers::VA_ARG,
            Self::IntToPtr(_) => Carriers::INT_TO_PTR,
            Self::Alloca(_) => Carriers::ALLOCA,
            Self::Fence(_) => Carriers::FENCE,
            Self::Custom(_) if self.call_site().is_none() => return None,
            Self::Custom(_) if self.unwind_index().is_some() => Carriers::INVOKE,
            Self::Custom(_) => Carriers::CALL,
            _ => Carriers::OTHER,
        })
    }
}

impl Module {
    /// The list behind an id.
    #[inline]
    pub fn attachments(&self, list: AttachmentsId) -> &[Attachment] {
        self.attachment_lists.get(list.index())
    }

    /// The id of a list.
    #[inline]
    pub fn intern_attachments(&mut self, attachments: &[Attachment]) -> AttachmentsId {
        AttachmentsId::new(self.attachment_lists.intern(attachments))
    }

    /// The first node of this kind in a list.
    #[inline]
    pub fn attachment(&self, list: AttachmentsId, kind: impl AsRef<str>) -> Option<MdId> {
        self.attachments(list).iter().find(|found| self.symbol(found.kind) == kind.as_ref()).map(|found| found.node)
    }

    /// `list`, with `node` as its only attachment of this kind; with none, for `None`.
    #[must_use]
    pub fn with_attachment(&mut self, list: AttachmentsId, kind: impl AsRef<str>, node: Option<MdId>) -> AttachmentsId {
        let kind = self.intern_symbol(kind.as_ref());
        let mut attachments = smallvec::SmallVec::<[Attachment; 8]>::from_slice(self.attachments(list));
        let index = attachments.iter().position(|old| old.kind == kind).unwrap_or(attachments.len());
        attachments.retain(|old| old.kind != kind);
        if let Some(node) = node {
            attachments.insert(index, Attachment { kind, node });
        }
        self.intern_attachments(&attachments)
    }
}
