use ir_core::prelude::*;

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "a")]
struct Unknown(#[inst(ty = number)] Value, #[inst(ty = void)] Value, #[inst(ty)] Value);

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "b")]
struct Lanes(#[inst(ty = lanes(type_of(1)))] Value, Value);

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "c")]
struct Other(#[inst(ty = type_of(0))] Value, #[inst(ty = type_of(2))] Value);

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "d")]
struct NoType(#[inst(ty = type_of(1))] Value, Vec<Value>);

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "e")]
struct NoOperand(#[inst(ty = i32)] u32);

#[derive(Field)]
struct Nested(#[inst(ty = i32)] Value);

fn main() {}
