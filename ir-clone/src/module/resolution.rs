//! What a linker makes of two globals that are one symbol.

use ir_core::analysis::DataLayout;
use ir_core::{GlobalId, GlobalProps, GlobalRef, Linkage, Module, Visibility};

use super::compatible::states_target;

/// Whether other modules mean this global by its name.
pub(super) fn is_symbol(global: GlobalRef<'_>) -> bool {
    !global.linkage.is_local() && !global.name().is_empty()
}

/// Whether the source's global replaces the destination's definition.
pub(super) fn source_wins(
    (source, new): (&Module, GlobalRef<'_>),
    (destination, old): (&Module, GlobalRef<'_>),
) -> bool {
    // Of two comdats with one name, the first stays whole.
    let has_comdat =
        |name| destination.find_symbol(source.symbol(name)).and_then(|name| destination.comdat(name)).is_some();
    !new.is_declaration() && !new.comdat.is_some_and(has_comdat) && is_stronger((source, new), (destination, old))
}

/// The size of a variable, by its module's data layout or triple, or else by those of the `other` module.
pub(super) fn size((module, variable): (&Module, GlobalRef<'_>), other: &Module) -> Option<u64> {
    let layout = DataLayout::of(if states_target(module) { module } else { other }).ok()?;
    Some(layout.type_layout(module, variable.value_type()).ok()?.alloc_size())
}

/// Whether the `new` definition of a symbol overrides the `old` one, which came earlier.
pub(super) fn is_stronger(
    (source, new): (&Module, GlobalRef<'_>),
    (destination, old): (&Module, GlobalRef<'_>),
) -> bool {
    match (new.linkage, old.linkage) {
        (Linkage::Common, Linkage::Common) => size((source, new), destination) > size((destination, old), source),
        (new, old) => strength(new).zip(strength(old)).is_some_and(|(new, old)| new > old),
    }
}

/// `None` for a linkage that no other definition competes with.
fn strength(linkage: Linkage) -> Option<u8> {
    match linkage {
        Linkage::AvailableExternally => Some(0),
        Linkage::LinkOnce | Linkage::LinkOnceOdr => Some(1),
        Linkage::Weak | Linkage::WeakOdr => Some(2),
        Linkage::Common => Some(3),
        Linkage::External => Some(4),
        _ => None,
    }
}

/// Gives the `kept` global the visibility, address significance and alignment that users of the `other` count on.
pub(super) fn merge(other: &GlobalProps, kept: &mut GlobalProps) {
    if kept.linkage.is_local() || other.linkage.is_local() {
        return;
    }
    let is_tighter = other.visibility == Visibility::Hidden || kept.visibility == Visibility::Default;
    // A symbol that crosses the bounds of a DLL cannot be hidden.
    if is_tighter && kept.dll_storage.is_none() {
        kept.visibility = other.visibility;
    }
    kept.unnamed_addr = kept.unnamed_addr.min(other.unnamed_addr);
    if (kept.linkage, other.linkage) == (Linkage::Common, Linkage::Common) {
        kept.align = kept.align.max(other.align);
    }
}

/// Drops from the `kept` declaration each promise that the `other` does not make too.
pub(super) fn weaken_declaration(other: &GlobalProps, kept: &mut GlobalProps) {
    kept.constant &= other.constant;
    if kept.linkage == Linkage::ExternWeak && other.linkage != Linkage::ExternWeak {
        kept.linkage = Linkage::External;
    }
    if other.dll_storage == Some(ir_core::DllStorage::Import) && kept.visibility == Visibility::Default {
        (kept.dll_storage, kept.dso_local) = (other.dll_storage, false);
    }
}

/// Replaces each old global by a new one, which may be of another kind or type, and erases the old one.
pub(super) fn replace_globals(module: &mut Module, replaced: &[(GlobalId, GlobalId)]) {
    if !replaced.is_empty() {
        let pairs: Vec<_> = replaced.iter().map(|&(old, new)| (old.into(), new.into())).collect();
        module.keep_attrs().replace_global_uses_where(&pairs, |_, _| true);
        let old: Vec<_> = replaced.iter().map(|&(old, _)| old).collect();
        module.erase_globals(&old).expect("their uses were replaced");
    }
}
