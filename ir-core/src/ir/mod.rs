//! The data model. It knows nothing of text, the verifier or analyses.

mod assembly;
mod attribute;
pub(crate) mod body;
mod comdat;
mod constant;
#[cfg(feature = "demangle")]
pub(crate) mod demangle;
pub(crate) mod dialect;
mod error;
pub(crate) mod fork;
mod function;
pub(crate) mod global;
mod global_props;
pub(crate) mod global_uses;
mod integer;
pub(crate) mod intrinsic;
mod intrinsic_types;
mod metadata;
mod module;
mod name;
pub(crate) mod owner;
mod properties;
mod types;
mod undo;
mod value;
pub(crate) mod weakening;

pub use assembly::{AssemblyLine, AssemblyTarget};
pub use attribute::*;
pub use body::{
    Body, BodyMark, CopiedIds, DebugAssignment, DebugRecord, Edge, InstDetails, Item, MdOperand, Position, RecordKind,
    Use, User,
};
pub use constant::*;
pub use error::EditError;
pub use function::*;
pub use global::*;
pub use global_props::*;
pub use global_uses::*;
pub use integer::*;
pub use metadata::*;
pub use module::*;
pub use name::*;
pub use properties::*;
pub use types::*;
pub use value::*;

/// An index must fit in a `Value`, between its tag and the bit that says whether it has an owner.
pub(crate) const MAX_IDS: usize = 1 << 28;

/// How deep types, constants and inline metadata may nest, so that recursion over them fits any stack.
pub(crate) const MAX_NESTING: u32 = 256;
