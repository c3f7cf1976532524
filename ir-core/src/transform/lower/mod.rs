//! Making users' instructions fit for tools that know only LLVM's.
//!
//! [`expand`] rewrites them for good, each by a function of its own.
//!
//! [`lower`] carries them through as calls. It makes each a call of a declared function, whose attributes say what the instruction may do and
//! whose arguments are its fields. [`lift`] turns such calls back, whatever `opt` has done around them.
//! The calls are no format for storage: lift with the structs and the release of this crate that lowered.
//!
//! ```
//! use ir_core::lower::{lift, lower};
//! use ir_core::prelude::*;
//!
//! #[derive(Operands, OpCode, RemapClone)]
//! #[inst(name = "trace", effects(writes))]
//! struct Trace {
//!     value: Value,
//!     label: String,
//! }
//!
//! let mut module = Module::new();
//! let ty = module.function_type(TypeId::VOID, &[TypeId::I32]);
//! let id = module.add_function("f", ty)?;
//! let mut function = module.edit(id);
//! let (entry, value) = (function.append_block("entry"), function.params()[0].into());
//! let trace = function.insert(Position::End(entry), Trace { value, label: "x".into() });
//!
//! assert_eq!(lower(&mut module)?, 1);
//! assert!(module.function(id).get::<Call>(trace).is_some());
//!
//! let mut set = InstSet::new();
//! set.add(Opcode::of::<Trace>())?;
//! assert_eq!(lift(&mut module, &set)?, 1);
//! assert_eq!(module.function(id).get::<Trace>(trace).unwrap().label, "x");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arguments;
mod expansion;
mod from_calls;
mod to_calls;

pub use expansion::{Expanded, NoExpansion, Unexpanded, expand};
pub use from_calls::{LiftError, lift};
pub use to_calls::{LowerError, lower};

/// The string attribute of a declaration that stands for an instruction. Its value is the mnemonic.
const MNEMONIC: &str = "ir-inst";
/// The string attribute of a function that is `noinline` only for as long as it is lowered.
const HELD: &str = "ir-inst-noinline";
/// The named metadata that lists the nodes which instructions hold, as only intrinsics take metadata.
const NODES: &str = "ir.inst.nodes";
/// The target extension type whose parameter is the type that a field holds, as no value can be of some types.
const TYPE_CARRIER: &str = "ir.type";
