use ir_core::prelude::*;

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "a", glue = nothing)]
struct NoRole;

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "b", expand = number)]
struct WrongResult;

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "c", expand)]
struct NoFunction;

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "d", class = terminator, pure, result = i32, fold = first)]
struct HasResult(Successor);

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "e", class = terminator, fold = first)]
struct HasEffects(Successor);

fn nothing(_: &NoRole, _: &mut Builder<'_>) {}

fn number(_: &WrongResult, _: &mut Builder<'_>) -> i32 {
    1
}

fn first(inst: &impl Operands, _: &mut Module) -> Option<Successor> {
    inst.successors().next().map(Successor)
}

fn main() {}
