//! GUIDs: the hashes that identify globals and types in a summary.

use std::borrow::Cow;

use super::Refusal;
use crate::ir::{GlobalRef, Module};
use crate::spec::attachments::AttachmentKind;
use crate::spec::history::Feature;
use crate::spec::instrumentation::name_hash;

/// LLVM's GUID: the first eight bytes of the MD5 of a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Guid(pub u64);

impl Guid {
    pub fn of_name(name: &[u8]) -> Self {
        Self(name_hash(name))
    }

    /// The GUID of a local includes the name of the source file.
    pub fn of_global(module: &Module, global: GlobalRef<'_>) -> Self {
        let name = global.name().as_bytes();
        let name = name.strip_prefix(b"\x01").unwrap_or(name);
        if !global.linkage.is_local() {
            return Self::of_name(name);
        }
        let separator = if module.may_use(Feature::SemicolonInGuid) { b";" } else { b":" };
        Self::of_name(&[source_filename(module), separator, name].concat())
    }
}

/// The file name in the GUIDs of locals. Bitcode with a summary must state it, or LLVM's reader substitutes another.
pub fn source_filename(module: &Module) -> &[u8] {
    module.source_filename.as_deref().filter(|name| !name.is_empty()).unwrap_or(b"<unknown>")
}

/// The module with a name for every global, since a GUID is the hash of a name.
pub fn with_names(module: &Module) -> Result<Cow<'_, Module>, Refusal> {
    let mut named = Cow::Borrowed(module);
    for global in module.globals().filter(|global| global.name().is_empty()) {
        if !global.linkage.is_local() {
            return Err(Refusal("a global that is not local has no name"));
        }
        let name = named.to_mut().unused_name("anon");
        named.to_mut().rename_global(global.id(), name).expect("the name is unused");
    }
    Ok(named)
}

/// Drops each `!guid` (LLVM 23) that a new name or linkage has made stale. LLVM computes a missing one anew.
pub fn without_stale_guids(mut module: Cow<'_, Module>) -> Cow<'_, Module> {
    let kind = AttachmentKind::Guid.keyword();
    let is_stale = |global: &GlobalRef<'_>| {
        let Some(stated) = global.attachment(kind) else { return false };
        module.node(stated).operand_u64(0) != Some(Guid::of_global(&module, *global).0)
    };
    let stale: Vec<_> = module.globals().filter(is_stale).map(GlobalRef::id).collect();
    for global in stale {
        module.to_mut().set_global_attachment(global, kind, None);
    }
    module
}
