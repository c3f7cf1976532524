//! LLVM IR in safe Rust: read it, check it, change it and write it, with no libLLVM.
//!
//! ```
//! use ir_core::prelude::*;
//!
//! let mut module = Module::parse("define i32 @f(i32 %x) {\n  %y = mul i32 %x, 2\n  ret i32 %y\n}")?;
//! for id in module.definitions() {
//!     let mut function = module.edit(id);
//!     let mut walk = function.walk();
//!     while let Some(inst) = walk.next(&function) {
//!         let Some(&Mul { lhs, rhs, .. }) = function.get(inst) else { continue };
//!         if function.module().integer(rhs).is_some_and(|factor| factor.to_i64() == Some(2)) {
//!             function.replace(inst, Add::new(lhs, lhs));
//!         }
//!     }
//! }
//! ir_core::verify(&module)?;
//! assert!(module.to_string().contains("%y = add i32 %x, %x"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Module`] owns everything, and small ids name its parts.
//!
//! | To | Start at |
//! |---|---|
//! | Read, check and write a module | [`Module::parse`], [`verify()`], [`Module::write_to`] |
//! | Compare two modules | [`diff`] |
//! | Read a function | [`Module::function`], [`FunctionRef`], [`Body`] |
//! | Change a function | [`Module::edit`], [`FunctionMut`], [`Builder`] |
//! | Walk a function and insert code | [`Module::cursor`], [`Builder::if_then`], [`FunctionMut::exit_points`] |
//! | Find what an instruction accesses | [`FunctionRef::memory_accesses`] |
//! | Tell instructions apart | [`Inst`] and its [`Opcode`]; the structs in [`inst`]; [`Inst::fields`] and [`FunctionRef::value_key`] |
//! | Work with types and constants | [`Type`], [`Constant`], [`Value`] |
//! | Know or set the release of LLVM | [`Module::llvm_releases`], [`Module::set_llvm_release`] |
//! | Recognise and rewrite expressions | [`pattern`], [`passes::rewrite`] |
//! | Fold an instruction | [`fold()`] |
//! | Work with globals | [`Module::global`], [`GlobalProps`], [`Module::global_uses`] |
//! | Work with attributes | [`Attribute`], and the other names that start with `Attr` |
//! | Recognise and call intrinsics | [`Intrinsic`], [`Inst::intrinsic`], [`Builder::call_intrinsic`] |
//! | Build and read debug info | [`debug_info`] |
//! | Work with metadata | [`attachments`], [`Node`], [`Location`], [`DebugRecord`], and the names that start with `Md` |
//! | Undo edits that fail half way | [`Module::transaction`] |
//! | Look up LLVM's rules for an attribute, an attachment or a target | [`spec`] |
//! | Define an instruction | The derives [`macro@Operands`], [`macro@OpCode`] and [`macro@RemapClone`] |

#![warn(missing_debug_implementations)]

// The derives name this crate by its public name, inside it too.
extern crate self as ir_core;

#[macro_use]
mod macros;

#[doc(hidden)]
pub mod __derive;
// The compiler quotes this line in its error for generated code that still names the module.
#[cfg(false)]
pub mod __private {} // Your generated code is out of date: run `cargo xtask regen`.
pub mod analysis;
pub mod debug_info;
#[macro_use]
mod edit;
mod format;
pub mod inst;
mod ir;
mod parallel;
mod release;
pub mod spec;
mod storage;
mod traits;
mod transform;
mod verify;

pub use edit::{Builder, Const, ExitPoint, FunctionMut, IntrinsicError, Walk, attachments, weaken};
#[cfg(feature = "bitcode")]
pub use format::bitcode;
#[cfg(feature = "serde")]
pub use format::snapshot;
pub use format::text::{ModuleDifference, ParseError, PartPrinter, diff, unescape, write_dot};
pub use inst::{Class, Inst, Opcode};
#[cfg(feature = "demangle")]
pub use ir::demangle::{demangle, demangle_without_params};
pub use ir::*;
pub use parallel::MAX_THREADS;
pub use release::ReleaseError;
pub use spec::intrinsics::Intrinsic;
pub use spec::release::LlvmRelease;
pub use storage::list::{List, ThinList};
pub use storage::side_table::{Id, IdSet, SideTable};
pub use traits::roles::HookResult;
pub use traits::{
    Field, IncomingBlock, IntoField, IntoValue, Mapper, OpCode, Operands, Reference, ReferenceMut, RemapClone,
    ResultType, Successor, TypeError,
};
pub use transform::fold::fold;
pub use transform::{lower, passes, pattern};
pub use verify::{Fault, Verified, VerifyErrors, verify, verify_except_bodies, verify_function};

/// What it takes to implement [`Field`](trait@Field) by hand. Deriving it needs none of this.
pub mod field {
    pub use crate::traits::{Data, PoisonFlags, Role, Shape};
}

/// What a pass needs, in one import.
pub mod prelude {
    pub use crate::inst::*;
    pub use crate::{
        Align, AttrKind, AttrSlot, Attribute, BlockId, Body, Builder, Const, Constant, EditError, Field, FunctionId,
        FunctionMut, FunctionRef, GlobalId, GlobalRef, GlobalUse, InstId, Item, Linkage, MdId, Module, OpCode,
        Operands, ParamId, Position, RemapClone, ResultType, Successor, Type, TypeError, TypeId, Value, ValueKind,
    };
}
