use ir_core::prelude::*;

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "many", comutative, pure, pure, class = ternary, result = type_of(vale))]
struct Many {
    #[inst(optional)]
    value: Value,
    #[inst(flags, default)]
    exact: bool,
}

#[derive(Operands, OpCode, RemapClone)]
struct Nameless;

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "core_only", builtin, boxed, syntax = custom)]
struct CoreOnly;

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "add", method = "not a name")]
struct Taken;

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "two words", pure = true, class, effects = reads)]
struct Misspelt;

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "contradictory", commutative, pure, effects(reads, reads, sleeps))]
struct Contradictory;

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "no_result", class = cast)]
struct NoResult(Value);

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "choice")]
enum Choice {
    One(Value),
}

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "generic")]
struct Generic<T>(T);

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "format", quick, syntax = "{lhs}, {rsh}")]
struct Format {
    lhs: Value,
    rhs: Value,
}

#[derive(Field)]
#[inst(name = "mode")]
enum Mode {
    Io,
    IO,
    #[inst(name = "no way")]
    Other,
}

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "two_sources", effects(no_duplicate), effects_by = reads)]
struct TwoSources;

fn reads(_: &TwoSources, _: &Module) -> Effects {
    Effects::READS
}

#[derive(Field)]
struct Nested {
    #[inst(flags)]
    exact: bool,
}

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "folds_effects", result = i8, fold = nothing)]
struct FoldsEffects;

fn nothing(_: &FoldsEffects, _: &mut Module) -> Option<Value> {
    None
}

fn main() {}
