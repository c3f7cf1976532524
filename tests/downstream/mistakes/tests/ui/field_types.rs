use ir_core::prelude::*;

struct Opaque;

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "unclassified")]
struct Unclassified {
    value: Value,
    extra: Opaque,
}

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "misfits", result = type_of(width))]
struct Misfits {
    width: u32,
    #[inst(flags)]
    level: u8,
    #[inst(default)]
    value: Value,
}

fn main() {}
