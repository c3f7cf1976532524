//! Shapes in which many small jobs share one large thing, so that a pass over it for each would be quadratic.

use std::io::{Result, Write};

use super::PARAMS;

const LOAD: &str = "load volatile i32, ptr @shared";

/// A `switch` on `%x` that ends the open block, and a block `case{n}` for each case, with this code.
fn switch(size: usize, out: &mut impl Write, code: impl Fn(usize) -> String) -> Result<()> {
    writeln!(out, "  switch i32 %x, label %other [")?;
    (0..size).try_for_each(|n| writeln!(out, "    i32 {n}, label %case{n}"))?;
    writeln!(out, "  ]\nother:\n  ret i32 0")?;
    (0..size).try_for_each(|n| writeln!(out, "case{n}:\n  {}", code(n)))
}

/// A `@root` of one block, with this line for each repeat.
fn root(size: usize, out: &mut impl Write, line: impl Fn(usize) -> String) -> Result<()> {
    writeln!(out, "define i32 @root({PARAMS}) {{")?;
    (0..size).try_for_each(|n| writeln!(out, "  {}", line(n)))?;
    writeln!(out, "  ret i32 0\n}}")
}

pub fn calls_before_switch(size: usize, out: &mut impl Write) -> Result<()> {
    writeln!(
        out,
        "define internal i32 @two_ways() {{
  %v = {LOAD}
  %zero = icmp eq i32 %v, 0
  br i1 %zero, label %one, label %other
one:
  ret i32 1
other:
  ret i32 %v
}}
define i32 @root({PARAMS}) {{
entry:"
    )?;
    (0..size).try_for_each(|n| writeln!(out, "  %r{n} = call i32 @two_ways()"))?;
    switch(size, out, |n| format!("%p{n} = phi i32 [ %r{n}, %entry ]\n  ret i32 %p{n}"))?;
    writeln!(out, "}}")
}

pub fn wide_callee(size: usize, out: &mut impl Write) -> Result<()> {
    writeln!(out, "define internal i32 @pick(i32 %x) {{")?;
    switch(size, out, |n| if n % 2 == 0 { "br label %join".into() } else { format!("ret i32 {n}") })?;
    write!(out, "join:\n  %r = phi i32 [ 0, %case0 ]")?;
    (2..size).step_by(2).try_for_each(|n| write!(out, ", [ {n}, %case{n} ]"))?;
    writeln!(out, "\n  ret i32 %r\n}}")?;
    root(size, out, |n| format!("call i32 @pick(i32 {n})"))
}

pub fn loop_cascade(size: usize, out: &mut impl Write) -> Result<()> {
    writeln!(out, "define internal i32 @cascade(i32 %k0) {{\nafter0:\n  br label %head1")?;
    for (before, n) in (0..size).zip(1..) {
        writeln!(
            out,
            "head{n}:
  %k{n} = phi i32 [ %k{before}, %after{before} ], [ %k{n}, %head{n} ]
  %v{n} = {LOAD}
  %again{n} = icmp eq i32 %v{n}, 0
  br i1 %again{n}, label %head{n}, label %test{n}
test{n}:
  %one{n} = icmp eq i32 %k{n}, 1
  br i1 %one{n}, label %after{n}, label %spin{n}
spin{n}:
  %w{n} = {LOAD}
  %wait{n} = icmp eq i32 %w{n}, 0
  br i1 %wait{n}, label %spin{n}, label %after{n}
after{n}:
  br label %head{}",
            n + 1
        )?;
    }
    writeln!(out, "head{}:\n  ret i32 0\n}}", size + 1)?;
    root(1, out, |_| "call i32 @cascade(i32 1)".into())
}

pub fn shared_metadata(size: usize, out: &mut impl Write) -> Result<()> {
    for n in 0..size {
        writeln!(out, "define internal void @f{n}(i32 %x) {{\n  store i32 %x, ptr @shared, !note !0\n  ret void\n}}")?;
        writeln!(out, "!{n} = !{{!{}}}", n + 1)?;
    }
    writeln!(out, "!{size} = !{{}}")?;
    root(size, out, |n| format!("call void @f{n}(i32 1)"))
}

pub fn type_chain(size: usize, out: &mut impl Write) -> Result<()> {
    writeln!(out, "%T0 = type {{ i8 }}")?;
    for (before, n) in (0..size).zip(1..) {
        writeln!(out, "%T{n} = type {{ %T{before} }}\n@g{n} = internal global %T{n} zeroinitializer")?;
        writeln!(out, "define internal void @f{n}(ptr byval(%T{n}) %p) {{\n  %v = load %T{n}, ptr %p\n  ret void\n}}")?;
    }
    root(size, out, |n| format!("call void @f{0}(ptr byval(%T{0}) @g{0})", n + 1))
}

pub fn funclets(size: usize, out: &mut impl Write) -> Result<()> {
    writeln!(
        out,
        "declare i32 @__CxxFrameHandler3(...)
define internal void @throws() {{
  call void @may_throw(i32 0)
  ret void
}}
define i32 @root({PARAMS}) personality ptr @__CxxFrameHandler3 {{
  invoke void @throws() to label %done unwind label %cleanup0
done:
  ret i32 0
cleanup0:
  %pad0 = cleanuppad within none []"
    )?;
    for (n, next) in (0..size).zip(1..) {
        writeln!(
            out,
            r#"  call void @throws() [ "funclet"(token %pad{n}) ]
  invoke void @throws() [ "funclet"(token %pad{n}) ] to label %stop{n} unwind label %cleanup{next}
stop{n}:
  unreachable
cleanup{next}:
  %pad{next} = cleanuppad within %pad{n} []"#
        )?;
    }
    writeln!(out, "  unreachable\n}}")
}

pub fn shared_attributes(size: usize, out: &mut impl Write) -> Result<()> {
    for n in 0..size {
        writeln!(out, "define void @f{n}() #0 {{\n  call void @f{}()\n  ret void\n}}", (n + 1) % size)?;
    }
    write!(out, "attributes #0 = {{")?;
    (0..size).try_for_each(|n| write!(out, r#" "key{n}"="value""#))?;
    writeln!(out, " }}")?;
    root(1, out, |_| "call void @f0()".into())
}
