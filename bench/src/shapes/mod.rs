//! Generated modules that grow in one way each.
//!
//! In every shape `@main` calls `@root` with a constant, and all else is reached from `@root`. In those of this file,
//! each command has work: loops with live-out values, repeated computations, `byval` parameters and constant arguments.

mod shared;
mod slots;

use std::io::{Result, Write};

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Shape {
    /// More functions, in one chain of calls, with their variables and types
    Functions,
    /// One larger function, whose invokes share a landing pad and whose exits share a phi
    LargeFunction,
    /// One longer block, with calls in it, as the body of a loop
    LongBlock,
    /// More calls of one callee, from one function and from many
    Calls,
    /// More debug info, in long chains of types and scopes, and more alias scopes
    Metadata,
    /// More calls in one block, which ends in a wider switch whose targets have phis
    CallsBeforeSwitch,
    /// A wider switch and phi in a callee, and a call that picks each case
    WideCallee,
    /// More loops in a row, each of which folds once the one before has
    LoopCascade,
    /// More functions that name one longer chain of nodes
    SharedMetadata,
    /// A longer chain of struct types, each passed `byval`
    TypeChain,
    /// More deeply nested funclets, with calls in each
    Funclets,
    /// More functions that share one longer set of attributes
    SharedAttributes,
    /// More loops with a constant trip count in one function, each with an array of its own
    CountedLoops,
    /// A longer chain of copies from one struct slot to the next, and a slot with more fields
    Aggregates,
}

const PRELUDE: &str = "\
%pair = type { i32, i8, i64 }
@shared = internal global %pair zeroinitializer
@scale = internal global float 1.5
declare void @may_throw(i32)
declare i32 @personality(...)
define i32 @main() {
  %result = call i32 @root(ptr byval(%pair) @shared, i32 1)
  ret i32 %result
}";

const PARAMS: &str = "ptr byval(%pair) %p, i32 %x";
const ARG: &str = "ptr byval(%pair) %p";

impl Shape {
    /// Writes a module that repeats its pattern `size` times.
    pub fn write(self, size: usize, out: &mut impl Write) -> Result<()> {
        writeln!(out, "{PRELUDE}")?;
        match self {
            Self::Functions => functions(size, out),
            Self::LargeFunction => large_function(size, out),
            Self::LongBlock => long_block(size, out),
            Self::Calls => calls(size, out),
            Self::Metadata => metadata(size, out),
            Self::CallsBeforeSwitch => shared::calls_before_switch(size, out),
            Self::WideCallee => shared::wide_callee(size, out),
            Self::LoopCascade => shared::loop_cascade(size, out),
            Self::SharedMetadata => shared::shared_metadata(size, out),
            Self::TypeChain => shared::type_chain(size, out),
            Self::Funclets => shared::funclets(size, out),
            Self::SharedAttributes => shared::shared_attributes(size, out),
            Self::CountedLoops => slots::counted_loops(size, out),
            Self::Aggregates => slots::aggregates(size, out),
        }
    }
}

/// A small callee with a slot, two returns, a call that may unwind, and a branch that a constant decides.
fn leaf(name: &str, out: &mut impl Write) -> Result<()> {
    writeln!(
        out,
        "define internal i32 @{name}({PARAMS}) {{
entry:
  %slot = alloca i32
  %field = load i32, ptr %p
  store i32 %field, ptr %slot
  store i32 %x, ptr %p
  %small = icmp slt i32 %x, 0
  br i1 %small, label %early, label %late
early:
  ret i32 0
late:
  call void @may_throw(i32 %field)
  %odd = icmp eq i32 %field, 1
  br i1 %odd, label %early, label %last
last:
  %sum = add i32 %field, %x
  ret i32 %sum
}}"
    )
}

/// The blocks from `head{n}` to `exit{n}`, which is left open. `%sum{n}` lives on after the loop.
fn counted_loop(n: usize, out: &mut impl Write) -> Result<()> {
    writeln!(
        out,
        "head{n}:
  br label %loop{n}
loop{n}:
  %i{n} = phi i32 [ 0, %head{n} ], [ %next{n}, %loop{n} ]
  %a{n} = mul i32 %i{n}, %x
  %b{n} = mul i32 %x, %i{n}
  %sum{n} = add i32 %a{n}, %b{n}
  %next{n} = add i32 %i{n}, 1
  %more{n} = icmp slt i32 %next{n}, %x
  br i1 %more{n}, label %loop{n}, label %exit{n}
exit{n}:"
    )
}

fn functions(size: usize, out: &mut impl Write) -> Result<()> {
    writeln!(out, "define i32 @root({PARAMS}) {{\n  %r = call i32 @f0({ARG}, i32 %x)\n  ret i32 %r\n}}")?;
    for n in 0..size {
        writeln!(out, "%type{n} = type {{ i32, [{n} x i8] }}")?;
        writeln!(out, "@table{n} = internal global {{ ptr, ptr }} {{ ptr @leaf{n}, ptr @shared }}")?;
        leaf(&format!("leaf{n}"), out)?;
        // Inlining the chain itself would make output of quadratic size.
        writeln!(out, "define internal i32 @f{n}({PARAMS}) noinline {{\n  %own = alloca %type{n}\n  br label %head0")?;
        counted_loop(0, out)?;
        writeln!(
            out,
            "  %r = call i32 @leaf{n}({ARG}, i32 {n})
  store i32 %r, ptr @table{n}
  %rest = call i32 @f{}({ARG}, i32 %sum0)
  ret i32 %rest
}}",
            (n + 1) % size
        )?;
    }
    Ok(())
}

fn large_function(size: usize, out: &mut impl Write) -> Result<()> {
    leaf("leaf", out)?;
    writeln!(out, "define i32 @root({PARAMS}) personality ptr @personality {{\n  br label %head0")?;
    for n in 0..size {
        counted_loop(n, out)?;
        writeln!(
            out,
            "  %r{n} = invoke i32 @leaf({ARG}, i32 {}) to label %test{n} unwind label %pad
test{n}:
  %stop{n} = icmp eq i32 %r{n}, %sum{}
  br i1 %stop{n}, label %done, label %head{}",
            n % 8,
            // A use far from its loop.
            n / 2,
            n + 1
        )?;
    }
    write!(out, "head{size}:\n  switch i32 %x, label %done [")?;
    (0..size).try_for_each(|n| writeln!(out, "    i32 {n}, label %case{n}"))?;
    writeln!(out, "  ]")?;
    (0..size).try_for_each(|n| writeln!(out, "case{n}:\n  br label %done"))?;
    write!(out, "pad:\n  %partial = phi i32 [ 0, %exit0 ]")?;
    (1..size).try_for_each(|n| write!(out, ", [ %sum{n}, %exit{n} ]"))?;
    writeln!(out, "\n  %caught = landingpad {{ ptr, i32 }} cleanup\n  store i32 %partial, ptr @shared")?;
    write!(out, "  resume {{ ptr, i32 }} %caught\ndone:\n  %result = phi i32 [ 0, %head{size} ]")?;
    (0..size).try_for_each(|n| write!(out, ", [ %r{n}, %test{n} ], [ {n}, %case{n} ]"))?;
    writeln!(out, "\n  ret i32 %result\n}}")
}

fn long_block(size: usize, out: &mut impl Write) -> Result<()> {
    leaf("leaf", out)?;
    writeln!(out, "define i32 @root({PARAMS}) {{\nentry:")?;
    (0..size).try_for_each(|n| writeln!(out, "  %slot{n} = alloca i32"))?;
    writeln!(out, "  br label %loop\nloop:\n  %v0 = phi i32 [ 0, %entry ], [ %v{size}, %loop ]")?;
    for n in 0..size {
        writeln!(
            out,
            "  %a{n} = mul i32 %v{n}, %x
  %b{n} = mul i32 %x, %v{n}
  %same{n} = add i32 %x, 1
  %c{n} = xor i32 %a{n}, %same{n}
  store i32 %c{n}, ptr %slot{n}
  %r{n} = call i32 @leaf({ARG}, i32 {})
  %d{n} = load i32, ptr %slot{n}
  %e{n} = sub i32 %d{n}, %b{n}
  %v{} = add i32 %e{n}, %r{n}",
            n % 8,
            n + 1
        )?;
    }
    writeln!(out, "  %more = icmp ne i32 %v{size}, 0\n  br i1 %more, label %loop, label %exit\nexit:")?;
    (0..size).try_for_each(|n| writeln!(out, "  store i32 %e{n}, ptr @shared"))?;
    writeln!(out, "  ret i32 %v0\n}}")
}

fn calls(size: usize, out: &mut impl Write) -> Result<()> {
    leaf("leaf", out)?;
    for n in 0..size {
        writeln!(out, "define internal i32 @caller{n}({PARAMS}) noinline {{\n  br label %head0")?;
        counted_loop(0, out)?;
        writeln!(
            out,
            "  %r = call i32 @leaf({ARG}, i32 7)\n  %s = call i32 @leaf({ARG}, i32 %sum0)\n  ret i32 %s\n}}"
        )?;
    }
    writeln!(out, "define i32 @root({PARAMS}) {{")?;
    for n in 0..size {
        writeln!(out, "  %r{n} = call i32 @leaf({ARG}, i32 {n})\n  %s{n} = call i32 @caller{n}({ARG}, i32 %r{n})")?;
    }
    writeln!(out, "  ret i32 %r0\n}}")
}

/// The nodes that all repeats share: the unit, its file and lists, a signature, `@root` and an alias domain.
const SHARED_NODES: &str = r#"!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug, globals: !3)
!1 = !DIFile(filename: "grown.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!4 = !DISubroutineType(types: !{})
!5 = distinct !DISubprogram(name: "root", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!6 = distinct !{!6}
!7 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)"#;

/// The numbers of the nodes of one repeat.
struct Nodes {
    ty: usize,
    block: usize,
    subprogram: usize,
    global: usize,
    alias_scope: usize,
    loop_id: usize,
}

impl Nodes {
    fn of(n: usize) -> Self {
        let [ty, block, subprogram, global, alias_scope, loop_id] = std::array::from_fn(|index| 8 + 6 * n + index);
        Self { ty, block, subprogram, global, alias_scope, loop_id }
    }
}

fn metadata(size: usize, out: &mut impl Write) -> Result<()> {
    writeln!(out, "define i32 @root({PARAMS}) !dbg !5 {{\n  br label %loop0")?;
    for n in 0..size {
        let Nodes { ty, block, alias_scope, loop_id, .. } = Nodes::of(n);
        let at = format!("!DILocation(line: {n}, scope: !{block})");
        writeln!(
            out,
            "loop{n}:
  %r{n} = call i32 @f{n}({ARG}, i32 {n}, ptr @g{n}), !dbg {at}
    #dbg_value(i32 %r{n}, !DILocalVariable(name: \"r\", scope: !{block}, type: !{ty}), !DIExpression(), {at})
  store i32 %r{n}, ptr %p, !alias.scope !{{!{alias_scope}}}, !dbg {at}
  %more{n} = icmp ne i32 %r{n}, %x
  br i1 %more{n}, label %loop{n}, label %loop{}, !llvm.loop !{loop_id}",
            n + 1
        )?;
    }
    writeln!(out, "loop{size}:\n  ret i32 0\n}}\n{SHARED_NODES}")?;
    (0..size).try_for_each(|n| described_function(n, out))?;
    write!(out, "!3 = !{{!{}", Nodes::of(0).global)?;
    (1..size).try_for_each(|n| write!(out, ", !{}", Nodes::of(n).global))?;
    writeln!(out, "}}")
}

/// `@f{n}`, `@g{n}` and the nodes of one repeat, whose type and block are inside those of the one before.
fn described_function(n: usize, out: &mut impl Write) -> Result<()> {
    let Nodes { ty, block, subprogram, global, alias_scope, loop_id } = Nodes::of(n);
    let (base, parent) = n.checked_sub(1).map(Nodes::of).map_or((7, 5), |before| (before.ty, before.block));
    let at = format!("!DILocation(line: {n}, scope: !{subprogram})");
    let variable = format!("!DILocalVariable(name: \"p\", arg: 1, scope: !{subprogram}, type: !{ty})");
    writeln!(
        out,
        r#"@g{n} = internal global i32 0, !dbg !{global}
define internal i32 @f{n}({PARAMS}, ptr noalias %q) !dbg !{subprogram} {{
    #dbg_declare(ptr %p, {variable}, !DIExpression(), {at})
  %v = load i32, ptr %q, !noalias !{{!{alias_scope}}}, !dbg {at}
  %a = add i32 %v, %x, !dbg {at}
  %b = add i32 %x, %v, !dbg {at}
  store i32 %a, ptr %p, !dbg {at}
  ret i32 %b, !dbg {at}
}}
!{ty} = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !{base}, size: 64)
!{block} = distinct !DILexicalBlock(scope: !{parent}, file: !1, line: {n})
!{subprogram} = distinct !DISubprogram(name: "f{n}", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!{global} = !DIGlobalVariableExpression(expr: !DIExpression(),
  var: !DIGlobalVariable(name: "g{n}", scope: !0, file: !1, type: !{ty}, isLocal: true, isDefinition: true))
!{alias_scope} = distinct !{{!{alias_scope}, !6}}
!{loop_id} = distinct !{{!{loop_id}, !DILocation(line: {n}, scope: !{block})}}"#
    )
}

#[test]
fn every_shape_is_valid_and_grows_in_proportion() {
    for shape in crate::chosen::<Shape>(&[]) {
        let [small, large] = [100, 1000].map(|size| {
            let mut text = Vec::new();
            shape.write(size, &mut text).unwrap();
            let module = ir_core::Module::parse(text).unwrap_or_else(|error| panic!("{shape:?}: {error}"));
            ir_core::verify(&module).unwrap_or_else(|errors| panic!("{shape:?}: {errors}"));
            module.functions().map(|function| function.inst_count()).sum::<usize>()
        });
        assert!((9 * small..=10 * small).contains(&large), "{shape:?}: {small} and {large} instructions");
    }
}
