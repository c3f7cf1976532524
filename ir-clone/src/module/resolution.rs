//! What a linker makes of two globals that are one symbol.

use ir_core::analysis::DataLayout;
use ir_core::{Align, GlobalProps, GlobalRef, Linkage, Module, UnnamedAddr, Visibility};

use super::target;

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
    if new.is_declaration() || new.comdat.is_some_and(has_comdat) {
        return false;
    }
    if (new.linkage, old.linkage) == (Linkage::Common, Linkage::Common) {
        return size((source, new), destination) > size((destination, old), source);
    }
    is_stronger(new.linkage, old.linkage)
}

/// The size of a variable, by its module's data layout or triple, or else by those of the `other` module.
fn size((module, variable): (&Module, GlobalRef<'_>), other: &Module) -> Option<u64> {
    let layout = DataLayout::of(if target::is_stated(module) { module } else { other }).ok()?;
    Some(layout.type_layout(module, variable.value_type()).ok()?.alloc_size())
}

/// Whether a definition with the `new` linkage overrides an earlier one with the `old`.
pub(super) fn is_stronger(new: Linkage, old: Linkage) -> bool {
    strength(new).zip(strength(old)).is_some_and(|(new, old)| new > old)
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

/// What the users of a symbol count on, whichever module's definition or declaration stands for it.
#[derive(Clone, Copy)]
pub(super) struct Sharing {
    visibility: Visibility,
    unnamed_addr: Option<UnnamedAddr>,
    /// The alignment that a common symbol has at least.
    common_align: Option<Align>,
    pub is_constant: bool,
}

impl Sharing {
    /// Of a symbol that is not common.
    pub fn new(visibility: Visibility, unnamed_addr: Option<UnnamedAddr>, is_constant: bool) -> Self {
        Self { visibility, unnamed_addr, common_align: None, is_constant }
    }

    pub fn of(props: &GlobalProps) -> Self {
        let common_align = props.align.filter(|_| props.linkage == Linkage::Common);
        Self { common_align, ..Self::new(props.visibility, props.unnamed_addr, props.constant) }
    }

    /// What the users of both count on.
    pub fn join(self, other: Self) -> Self {
        let is_tighter = other.visibility == Visibility::Hidden || self.visibility == Visibility::Default;
        Self {
            visibility: if is_tighter { other.visibility } else { self.visibility },
            unnamed_addr: self.unnamed_addr.min(other.unnamed_addr),
            common_align: self.common_align.max(other.common_align),
            is_constant: self.is_constant && other.is_constant,
        }
    }

    /// Gives a symbol this visibility, address significance and alignment, where its own are looser.
    pub fn apply(self, kept: &mut GlobalProps) {
        let both = Self::of(kept).join(self);
        // A symbol that crosses the bounds of a DLL cannot be hidden.
        if kept.dll_storage.is_none() {
            kept.visibility = both.visibility;
        }
        kept.unnamed_addr = both.unnamed_addr;
        if kept.linkage == Linkage::Common {
            kept.align = both.common_align;
        }
    }
}

/// Gives the `kept` global what users of the `other` count on.
pub(super) fn merge(other: &GlobalProps, kept: &mut GlobalProps) {
    if !kept.linkage.is_local() && !other.linkage.is_local() {
        Sharing::of(other).apply(kept);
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
