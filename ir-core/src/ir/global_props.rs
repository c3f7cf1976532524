//! The plain facts of a global: linkage, placement and the like.

use crate::ir::{Align, AttrListId, CallingConv, Symbol};
use crate::traits::{Field, RemapClone};

keyword_enum! {
    /// How the linker treats a global.
    #[derive(Default)]
    pub enum Linkage {
        #[default]
        External = "external",
        Private = "private",
        Internal = "internal",
        AvailableExternally = "available_externally",
        LinkOnce = "linkonce",
        LinkOnceOdr = "linkonce_odr",
        Weak = "weak",
        WeakOdr = "weak_odr",
        Common = "common",
        Appending = "appending",
        ExternWeak = "extern_weak",
    }
}

impl Linkage {
    /// Whether no other module can name the global.
    pub const fn is_local(self) -> bool {
        matches!(self, Self::Private | Self::Internal)
    }

    /// Whether this is `linkonce`, `linkonce_odr` or `available_externally`. An object file need not have such a
    /// definition, so an unused one can be dropped, and a declaration of it might not link.
    pub const fn is_discardable(self) -> bool {
        matches!(self, Self::LinkOnce | Self::LinkOnceOdr | Self::AvailableExternally)
    }

    /// Whether the linker may put a definition that behaves differently in its place.
    pub const fn is_interposable(self) -> bool {
        matches!(self, Self::LinkOnce | Self::Weak | Self::Common | Self::ExternWeak)
    }
}

keyword_enum! {
    /// Who sees a symbol outside its shared object.
    #[derive(Default)]
    pub enum Visibility {
        #[default]
        Default = "default",
        Hidden = "hidden",
        Protected = "protected",
    }
}

keyword_enum! {
    /// Whether a symbol crosses a Windows DLL's border.
    pub enum DllStorage {
        Import = "dllimport",
        Export = "dllexport",
    }
}

keyword_enum! {
    /// Where a global's address carries no meaning.
    pub enum UnnamedAddr {
        Local = "local_unnamed_addr",
        Global = "unnamed_addr",
    }
}

keyword_enum! {
    /// The model of a `thread_local` global, which is `generaldynamic` where the text gives none.
    pub enum TlsModel {
        GeneralDynamic = "generaldynamic",
        LocalDynamic = "localdynamic",
        InitialExec = "initialexec",
        LocalExec = "localexec",
    }
}

keyword_enum! {
    /// How the linker picks among comdats of one name.
    pub enum ComdatKind {
        Any = "any",
        ExactMatch = "exactmatch",
        Largest = "largest",
        NoDeduplicate = "nodeduplicate",
        SameSize = "samesize",
    }
}

keyword_flags! {
    /// What sanitizers do with a variable.
    pub struct SanitizerFlags: u8 {
        NO_ADDRESS = 1, "no_sanitize_address";
        NO_HWADDRESS = 2, "no_sanitize_hwaddress";
        MEMTAG = 4, "sanitize_memtag";
        ADDRESS_DYNINIT = 8, "sanitize_address_dyninit";
    }
}

/// The facts of a global that can be changed freely, through [`Module::global_mut`](crate::Module::global_mut).
#[derive(Clone, Debug, Default, PartialEq, Eq, Field, RemapClone)]
#[non_exhaustive]
pub struct GlobalProps {
    /// Its linkage.
    pub linkage: Linkage,
    /// `dso_local`, where the text says it. Local linkage and hidden or protected visibility imply it.
    pub dso_local: bool,
    /// Its visibility.
    pub visibility: Visibility,
    /// `dllimport` or `dllexport`.
    pub dll_storage: Option<DllStorage>,
    /// `thread_local`
    pub thread_local: Option<TlsModel>,
    /// `unnamed_addr` or `local_unnamed_addr`.
    pub unnamed_addr: Option<UnnamedAddr>,
    /// `section`
    pub section: Option<Symbol>,
    /// `partition`
    pub partition: Option<Symbol>,
    /// The name of its comdat; see [`Module::set_comdat`](crate::Module::set_comdat).
    pub comdat: Option<Symbol>,
    /// `align`
    pub align: Option<Align>,
    /// The attributes of a function. A variable's are in [`AttrSlot::Function`](crate::AttrSlot::Function).
    pub attrs: AttrListId,
    /// Of a function: its calling convention.
    pub calling_conv: CallingConv,
    /// Of a function: its garbage collector.
    pub gc: Option<Symbol>,
    /// Of a variable: `constant`, not `global`.
    pub constant: bool,
    /// Of a variable: `externally_initialized`.
    pub externally_initialized: bool,
    /// Of a variable: `code_model`.
    pub code_model: Option<Symbol>,
    /// Of a variable: its sanitizer keywords.
    pub sanitizers: SanitizerFlags,
    /// `prefalign`, of a function: the alignment that it gets where that wastes little.
    pub preferred_align: Option<Align>,
}

impl GlobalProps {
    /// Makes the global internal, and drops what only a symbol that others can see may have.
    pub fn make_internal(&mut self) {
        self.linkage = Linkage::Internal;
        self.dso_local = false;
        self.visibility = Visibility::Default;
        self.dll_storage = None;
    }
}
