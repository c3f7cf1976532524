use ir_core::prelude::*;

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "a")]
struct Late(Value, CallBase);

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "b")]
struct Twice(CallBase, CallBase);

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "c")]
struct Nested(Option<CallBase>);

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "d", result = i32)]
struct OwnResult(CallBase);

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "e")]
struct Typed(#[inst(ty = integer)] CallBase);

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "f", class = terminator, returns)]
struct Tail(CallBase);

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "g", syntax = "{call} {extra}")]
struct Ambiguous {
    call: CallBase,
    extra: Vec<Value>,
}

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "h", calls)]
struct ByKey;

fn main() {}
