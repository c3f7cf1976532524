//! The attachments that identify a global, such as `!guid`. Two globals must never have the same.

use ir_core::spec::attachments::{About, AttachmentInfo};
use ir_core::{Attachment, AttachmentsId, GlobalId, GlobalRef, Module};

/// Whether a global of one module and one of another are the same to a linker.
pub(crate) fn is_same_symbol(one: GlobalRef<'_>, other: GlobalRef<'_>) -> bool {
    one.name() == other.name() && !one.linkage.is_local() && !other.linkage.is_local()
}

fn is_identity(module: &Module, attachment: &Attachment) -> bool {
    AttachmentInfo::of(module.symbol(attachment.kind)).about == About::Identity
}

/// Gives a global the identity that `list` states, if any, and removes the one that it has.
pub(crate) fn set(module: &mut Module, global: GlobalId, list: AttachmentsId) {
    let old = module.attachments(module.global(global).attachments());
    let wanted = module.attachments(list).iter().filter(|it| is_identity(module, it));
    if old.iter().filter(|it| is_identity(module, it)).eq(wanted.clone()) {
        return;
    }
    let new: Vec<_> = old.iter().filter(|it| !is_identity(module, it)).chain(wanted).copied().collect();
    let new = module.intern_attachments(&new);
    module.set_global_attachments(global, new);
}

/// Leaves a global with no identity, so that LLVM works one out from its name and linkage.
pub(crate) fn clear(module: &mut Module, global: GlobalId) {
    set(module, global, AttachmentsId::EMPTY);
}
