//! The instructions: one annotated struct each, a file per family.
//!
//! Fields are in the order of the text, which is the order of the operands. A later LLVM may add instructions,
//! fields and keywords, so `new` takes the required fields only, each of the others has a `with_` setter, and a
//! pattern needs `..`. For the same reason, the numbers of an enum's variants may change: store keywords.
//!
//! ```
//! use ir_core::prelude::*;
//!
//! let mut module = Module::parse("define i32 @f(i32 %x) {\n  ret i32 %x\n}")?;
//! let id = module.find_function("f").unwrap();
//! let mut function = module.edit(id);
//! let (x, start) = (function.params()[0].into(), Position::Start(function.entry()));
//! let twice = function.insert(start, Add::new(x, x).with_flags(WrapFlags::NSW));
//!
//! let inst = function.inst(twice);
//! assert!(matches!(inst, Inst::Add(Add { flags: WrapFlags::NSW, .. })));
//! assert_eq!(inst.opcode().class(), Class::Binary(BinaryKind::Arithmetic));
//! assert!(matches!(inst.binary(), Some(BinaryOp { opcode: Opcode::Add, lhs, .. }) if lhs == x));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// Generated code lists the families in this order. The blank lines keep rustfmt from sorting them.
mod terminator;

mod arithmetic;
mod bitwise;

mod vector;

mod aggregate;

mod memory;

mod atomic;

mod cast;

mod compare;

mod data_flow;

mod call;

mod exception;

#[macro_use]
mod generated;

mod any;
mod call_base;
mod call_site;
mod cast_rules;
mod class;
mod custom;
mod dispatch;
mod flags;
pub(crate) mod rules;

pub use any::InstField;
pub use call_base::CallBase;
pub use call_site::{CallSite, CallSiteMut};
pub use class::{BinaryKind, BinaryOp, Class, Effects};
pub use custom::{CustomInst, CustomOpcode, InstSet, MnemonicClash};
pub use flags::{FastMathFlags, GepFlags, WrapFlags};
pub use generated::{Inst, Opcode};
// Each family whole, so that a new instruction needs no line here.
pub use {
    aggregate::*, arithmetic::*, atomic::*, bitwise::*, call::*, cast::*, compare::*, data_flow::*, exception::*,
    memory::*, terminator::*, vector::*,
};
