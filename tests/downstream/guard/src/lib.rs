//! A second instruction set, laid out as awkwardly as a real crate may be. Here ir-core is called `llvm_ir`.

pub mod checks;
mod generated;
#[path = "elsewhere/probes.rs"]
mod probe;

pub use generated::*;
use llvm_ir::{OpCode, Operands, RemapClone, Value};
pub use probe::*;

/// Keeps threads together.
///
/// ```text
/// loop
/// ```
#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "loop", effects(reads, writes, convergent, no_duplicate))]
pub struct Barrier;

/** Reads a counter that differs each time: `a | b`, <b>, and a lone ` tick.
 */
#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "self", effects(pinned), result = i64)]
pub struct Clock {}

/// # Flips each bit
#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "insert", method = "flip", class = unary, pure)]
pub struct Flip(pub Value, #[inst(default)] Secret);

/// Private, in a public struct.
#[derive(Default, llvm_ir::Field)]
struct Secret(u8);

/// Writes a value to the log.
#[cfg(feature = "tracing")]
#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "guard.trace", effects(writes))]
pub struct Trace(pub Value);

#[cfg(test)]
mod tests {
    //! The derives, where all that they might lean on means something else.
    #![allow(dead_code, non_camel_case_types, non_upper_case_globals)]
    #![no_implicit_prelude]

    use ::llvm_ir::{Field, OpCode, Operands, RemapClone};

    struct Option;
    struct Result;
    struct Vec;
    struct Some;
    struct None;
    struct Ok;
    struct usize;
    struct Value;
    struct Module;
    trait Default {}
    trait Sized {}
    trait FnMut {}
    const visitor: u8 = 0;
    const r#type: u8 = 0;
    mod std {}
    mod core {}
    mod llvm_ir {}

    #[derive(Field)]
    enum Either<A, B> {
        Left(A),
        Right { r#in: B },
    }

    #[derive(Field)]
    enum Never {}

    #[derive(Operands, OpCode, RemapClone)]
    #[inst(name = "guard.hostile", pure, result = type_of(r#type))]
    struct Hostile {
        r#type: ::llvm_ir::TypeId,
        visitor: Either<::llvm_ir::Value, ::std::option::Option<Never>>,
    }

    #[::std::prelude::v1::test]
    fn derives_are_hygienic_and_need_no_regen() {
        let value = ::llvm_ir::Module::new().const_zero(::llvm_ir::TypeId::I8);
        let inst = Hostile { r#type: ::llvm_ir::TypeId::I8, visitor: Either::Left(value) };
        ::std::assert_eq!(inst.operand(0), ::std::option::Option::Some(value));
        ::std::assert!(!crate::OPCODES.contains(&inst.opcode()));
    }
}
