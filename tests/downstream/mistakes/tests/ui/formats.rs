use ir_core::prelude::*;

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "names", syntax = "{lhs}, {rsh}, {lhs}")]
struct Names {
    lhs: Value,
    rhs: Value,
}

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "marks", syntax = "{rhs:lhs} * {lhs} {")]
struct Marks {
    lhs: Value,
    rhs: Value,
}

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "types", syntax = "{ty}({count}, {value:count}, {lane:ty})")]
struct Types {
    ty: TypeId,
    count: u32,
    value: Value,
    lane: u8,
}

fn main() {}
