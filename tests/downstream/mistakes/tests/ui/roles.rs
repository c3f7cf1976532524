use ir_core::prelude::*;

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "a", returns)]
struct NoTerminator;

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "b", class = terminator, returns, no_return)]
struct Both;

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "c", class = terminator, returns = value)]
struct Spelling {
    value: Value,
}

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "d", class = terminator, returns(result))]
struct NoField {
    value: Value,
}

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "e", class = terminator, returns(0))]
struct NoOperand(u8);

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "f", class = terminator, returns(0), result = i32)]
struct Typed(#[inst(ty = ptr)] Value);

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "g", class = terminator, no_return)]
struct GoesOn(Successor);

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "h", class = terminator, no_return(0))]
struct Argument(Value);

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "i", class = terminator)]
struct TwoEdges(#[inst(unwind = true)] Successor, #[inst(unwind)] Successor);

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "j", class = terminator)]
struct ManyEdges(#[inst(unwind)] Vec<Successor>);

#[derive(Field)]
struct Nested(#[inst(unwind)] Successor);

fn main() {}
