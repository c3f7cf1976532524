use ir_core::prelude::*;

// The unknown key does not hide the missing operand.
#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "half", class = binary, fast)]
struct Half {
    lhs: Value,
    rhs: Option<Value>,
}

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "pair", class = unary)]
struct Pair(Value, Value);

#[derive(Field)]
struct Arm {
    target: Successor,
}

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "jump")]
struct Jump {
    arms: Vec<Arm>,
    from: ir_core::IncomingBlock,
}

fn main() {}
