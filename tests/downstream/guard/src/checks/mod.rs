//! Two structs of one name, in private modules.

mod null;

pub use self::null::Check as NullCheck;
pub use bounds::*;

mod bounds {
    use llvm_ir::{OpCode, Operands, RemapClone, Value};

    /// Throws unless the index is below the length. It declares no effects, so it may do anything.
    #[derive(Operands, OpCode, RemapClone)]
    #[inst(name = "guard.bounds", result = type_of(index), syntax = "{index}, {len}")]
    pub struct Check {
        /// The index, which is also the result.
        pub index: Value,
        /// The length.
        pub len: Value,
    }
}
