use llvm_ir::{OpCode, Operands, RemapClone, Value};

/// Whether memory is mapped at an address.
#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "guard.mapped", effects(reads), result = i1)]
pub struct Check(pub Value);
