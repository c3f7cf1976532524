//! Making a module with custom instructions fit for tools that know only LLVM's.
//!
//! [`expand`] rewrites each custom instruction for good, with a function that its author wrote.
//!
//! [`lower`] is reversible. It turns each one into a call of a declared function, whose attributes give the
//! instruction's effects and whose arguments encode its fields. [`lift`] turns the calls back, whatever `opt` has done
//! around them. Both check the whole module in one pass, and then edit it in a second. The calls are not a storage
//! format: lift with the same structs, and the same release of this crate, that lowered.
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
/// The string attribute that marks a function whose `noinline` was added by lowering.
const TEMPORARY_NOINLINE: &str = "ir-inst-noinline";
/// The named metadata that lists the nodes in instructions' fields, since only intrinsics take metadata arguments.
const NODES: &str = "ir.inst.nodes";
/// The target extension type that carries a type field as its parameter, since some types have no values.
const TYPE_CARRIER: &str = "ir.type";
