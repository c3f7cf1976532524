//! How a target lays types out in memory.

mod cache;
mod spec;
mod target_ext;
mod type_layout;

use std::sync::{Arc, Mutex, PoisonError};

pub(crate) use cache::LayoutCache;
pub use spec::DataLayoutError;
use spec::{PointerSpec, Spec};
use type_layout::Layouts;
pub use type_layout::{LayoutError, TypeLayout};

use crate::ir::{AddrSpace, Module, TypeId};
use crate::spec::targets::Triple;

/// A parsed `target datalayout`: the sizes, alignments and field offsets of types.
///
/// It remembers arrays and structs by id, so ask it about the types of one module only. That module may change
/// between questions.
///
/// ```
/// use ir_core::{Module, TypeId, analysis::DataLayout};
///
/// let mut module = Module::new();
/// module.target_triple = b"i686-unknown-linux-gnu".to_vec();
/// let pair = module.struct_type(&[TypeId::I8, TypeId::DOUBLE]);
///
/// let layout = DataLayout::of(&module)?.type_layout(&module, pair)?;
/// assert_eq!((layout.alloc_size(), layout.abi_align().bytes()), (12, 4));
/// assert_eq!(layout.field_offsets(), [0, 4]);
/// assert!(layout.has_padding());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Default)]
pub struct DataLayout {
    spec: Arc<Spec>,
    /// For a module that does not remember this layout.
    aggregates: Mutex<Layouts>,
}

impl DataLayout {
    /// The layout of a module. One that states none has the layout of its triple, as it does in LLVM's tools.
    /// The module remembers it, and the types that were laid out, so asking again is cheap.
    ///
    /// # Errors
    /// If the string is malformed, or there is none and LLVM does not know the triple's architecture.
    pub fn of(module: &Module) -> Result<Self, DataLayoutError> {
        if module.data_layout.is_empty() {
            return Self::on_target(module, &module.target_triple);
        }
        Ok(Self { spec: module.layout_cache.spec_of(&module.data_layout)?, aggregates: Mutex::default() })
    }

    /// The layout that a module would have if it stated this triple and no layout. The module remembers it too.
    ///
    /// # Errors
    /// If LLVM does not know the triple's architecture.
    pub fn on_target(module: &Module, triple: impl AsRef<[u8]>) -> Result<Self, DataLayoutError> {
        let unknown = || DataLayoutError::UnknownTriple { triple: String::from_utf8_lossy(triple.as_ref()).into() };
        let text = Triple::new(triple.as_ref()).data_layout().ok_or_else(unknown)?;
        Ok(Self { spec: module.layout_cache.spec_of(text.as_bytes())?, aggregates: Mutex::default() })
    }

    /// The layout that a string describes. The empty string describes LLVM's defaults.
    ///
    /// # Errors
    /// If it is malformed.
    pub fn parse(text: impl AsRef<[u8]>) -> Result<Self, DataLayoutError> {
        let spec = Spec::parse(&String::from_utf8_lossy(text.as_ref()))?;
        Ok(Self { spec: Arc::new(spec), aggregates: Mutex::default() })
    }

    /// The sizes and alignments of a type of `module`, and the offsets of its fields.
    ///
    /// # Errors
    /// If it has no size, or one of 2^64 bits or more.
    pub fn type_layout(&self, module: &Module, ty: TypeId) -> Result<TypeLayout, LayoutError> {
        if !module.ty(ty).is_aggregate() {
            return self.spec.leaf_layout(module, ty);
        }
        if let Some(cached) = module.layout_cache.lock().iter_mut().find(|cached| Arc::ptr_eq(&cached.spec, &self.spec))
        {
            return self.spec.aggregate_layout(module, ty, &mut cached.aggregates);
        }
        // An entry is complete before it goes in, so a panic elsewhere cannot have spoilt the table.
        self.spec.aggregate_layout(module, ty, &mut self.aggregates.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Whether the most significant byte has the lowest address.
    pub fn is_big_endian(&self) -> bool {
        self.spec.big_endian
    }

    /// The width of a pointer.
    pub fn pointer_bits(&self, addr_space: AddrSpace) -> u32 {
        self.spec.pointer(addr_space).bits
    }

    /// The width in which `getelementptr` computes offsets.
    pub fn index_bits(&self, addr_space: AddrSpace) -> u32 {
        self.spec.pointer(addr_space).index_bits
    }

    /// Whether a pointer may not survive the trip through an integer: its bits are unstable, it has state
    /// outside them, or it is wider than its address.
    pub fn is_non_integral(&self, addr_space: AddrSpace) -> bool {
        let PointerSpec { bits, index_bits, opaque_bits, .. } = self.spec.pointer(addr_space);
        opaque_bits || bits != index_bits
    }

    /// Whether a pointer of some address space has state outside its bytes, as CHERI's tag is. A `memcpy` carries that
    /// state, and a load and a store of an integer do not.
    #[doc(alias = "hasExternalState")]
    pub fn has_pointers_with_external_state(&self) -> bool {
        self.spec.has_external_state
    }

    /// Where `alloca` puts its objects.
    pub fn alloca_addr_space(&self) -> AddrSpace {
        self.spec.alloca_space
    }

    /// Where functions are.
    pub fn program_addr_space(&self) -> AddrSpace {
        self.spec.program_space
    }

    /// Where a pass should put a new global variable.
    pub fn global_addr_space(&self) -> AddrSpace {
        self.spec.global_space
    }

    /// The address space that the text may spell `addrspace("name")`: `A`, `G`, `P`, or a name that the layout gives.
    pub fn named_addr_space(&self, name: impl AsRef<[u8]>) -> Option<AddrSpace> {
        match name.as_ref() {
            b"A" => Some(self.spec.alloca_space),
            b"G" => Some(self.spec.global_space),
            b"P" => Some(self.spec.program_space),
            name => self.spec.space_names.get(str::from_utf8(name).ok()?).copied(),
        }
    }
}

/// The copy remembers no types, so it may serve another module.
impl Clone for DataLayout {
    fn clone(&self) -> Self {
        Self { spec: self.spec.clone(), aggregates: Mutex::default() }
    }
}
