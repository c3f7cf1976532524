use ir_core::prelude::*;

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "m.vague")]
struct Vague {
    #[inst(access)]
    bare: Value,
    #[inst(access(bytes = 4))]
    idle: Value,
    #[inst(access(read))]
    sizeless: Value,
    #[inst(access(read, bytes = lenght, align = 3, volatil))]
    misspelt: Value,
    length: Value,
}

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "m.hidden_write", effects(reads))]
struct HiddenWrite {
    #[inst(access(write, bytes = 4))]
    address: Value,
}

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "m.no_address")]
struct NoAddress {
    #[inst(access(read, bytes = 4))]
    offset: u32,
}

fn main() {}
