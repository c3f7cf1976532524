//! A call names the funclet that it is in, however it came there.

use ir_core::Intrinsic;
use ir_core::prelude::*;
use ir_tests::checked::{assert_holds, checked, named, read};

const SOURCE: &str = r#"
target triple = "x86_64-pc-windows-msvc"
declare i32 @__CxxFrameHandler3(...)
declare void @work()
declare void @mark(i32)
declare void @in_handler()
define void @f(i1 %c) personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @work() to label %exit unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind label %cleanup
handler:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  br label %more
more:
  fence seq_cst
  invoke void @in_handler() [ "funclet"(token %pad) ] to label %done unwind label %inner.dispatch
inner.dispatch:
  %inner.switch = catchswitch within %pad [label %inner] unwind label %cleanup
inner:
  %inner.pad = catchpad within %inner.switch [ptr null, i32 64, ptr null]
  catchret from %inner.pad to label %back
back:
  br label %done
done:
  catchret from %pad to label %after
after:
  br label %exit
cleanup:
  %clean = cleanuppad within none []
  cleanupret from %clean unwind to caller
exit:
  ret void
}"#;

/// Edits `@f`, which is given `@mark`. Returns the pad that each call of `@mark` names, in order.
#[track_caller]
fn pads_after(edit: impl FnOnce(&mut FunctionMut<'_>, FunctionId)) -> Vec<String> {
    let mut module = read(SOURCE);
    let [f, mark] = ["f", "mark"].map(|name| named(&module, name));
    edit(&mut module.edit(f), mark);
    let (text, function) = (checked(&module), module.function(f));
    let marks = function.calls().filter(|(_, call)| call.callee == mark);
    let pad_of = |call: CallSite<'_>| Some(function.name_of(call.bundle(&module, "funclet")?.operands[0]).to_string());
    let pads: Vec<_> = marks.map(|(_, call)| pad_of(call).unwrap_or_default()).collect();
    if cfg!(feature = "llvm") {
        let assembly = ir_tests::llvm::tool("llc-22", &["-O0"], &text);
        assert_holds(&assembly, &["callq\tin_handler"]);
        assert_eq!(assembly.matches("callq\tmark").count(), pads.len(), "{assembly}");
    }
    pads
}

fn end_of(function: &FunctionMut<'_>, block: &str) -> InstId {
    function.terminator(function.find_block(block).unwrap()).unwrap()
}

#[test]
fn a_call_in_every_block_names_the_funclet_of_that_block() {
    let pads = pads_after(|f, mark| {
        let mut walk = f.walk();
        while let Some(inst) = walk.next(f) {
            if f.inst(inst).opcode().is_terminator() && !f.inst(inst).opcode().is_pad() {
                f.at(Position::before(inst)).call_function(mark, [0]);
            }
        }
    });
    assert_eq!(pads, ["", "pad", "pad", "inner.pad", "pad", "pad", "", "clean", ""]);
}

#[test]
fn a_call_in_a_new_block_gets_its_bundle_whenever_the_block_is_connected() {
    for connects_first in [true, false] {
        let pads = pads_after(|f, mark| {
            let (last, condition) = (end_of(f, "back"), f.params()[0]);
            let head = f.block_of(last);
            let rest = f.split_off(Position::before(last), "rest");
            let [first, second] = ["first", "second"].map(|name| f.append_block(name));
            let connect = |f: &mut FunctionMut<'_>| _ = f.at(Position::End(head)).br((condition, first, rest));
            if connects_first {
                connect(f);
            }
            f.at(Position::Start(rest)).call_function(mark, [0]);
            for (block, next) in [(second, rest), (first, second)] {
                let mut builder = f.at(Position::End(block));
                builder.call_function(mark, [1]);
                builder.br(next);
            }
            if !connects_first {
                connect(f);
            }
        });
        assert_eq!(pads, ["pad"; 3]);
    }
}

#[test]
fn a_call_follows_a_split_edge_a_redirected_one_and_a_dissolved_block() {
    let pads = pads_after(|f, mark| {
        let edge = ir_core::Edge { terminator: end_of(f, "done"), index: 0 };
        let outside = f.split_edge(edge, "outside").unwrap();
        f.at(Position::Start(outside)).call_function(mark, [0]);

        let (detour, done) = (f.append_block("detour"), f.find_block("done").unwrap());
        let mut builder = f.at(Position::End(detour));
        builder.call_function(mark, [1]);
        builder.br(done);
        f.set_successor(ir_core::Edge { terminator: end_of(f, "back"), index: 0 }, detour);

        let scratch = f.append_block("scratch");
        f.at(Position::End(scratch)).call_function(mark, [2]);
        f.dissolve_block(scratch, Position::before(end_of(f, "cleanup"))).unwrap();
    });
    assert_eq!(pads, ["", "clean", "pad"]);
}

#[test]
fn a_call_that_is_moved_copied_or_put_in_the_place_of_another_instruction_is_fitted() {
    let pads = pads_after(|f, mark| {
        let leaving = f.at(Position::before(end_of(f, "back"))).call_function(mark, [0]);
        let copy = f.inst(leaving).clone();
        f.insert(Position::before(end_of(f, "cleanup")), copy);
        f.move_to(leaving, Position::before(end_of(f, "exit")));
        let entering = f.at(Position::before(end_of(f, "entry"))).call_function(mark, [1]);
        f.move_to(entering, Position::before(end_of(f, "inner")));
        let (fence, call) = (f.prev_inst(end_of(f, "more")).unwrap(), f.module_mut().direct_call(mark, [2]));
        f.replace(fence, call);
    });
    assert_eq!(pads, ["pad", "inner.pad", "clean", ""]);
}

#[test]
fn a_block_that_moves_to_a_funclet_takes_its_calls_along() {
    let pads = pads_after(|f, mark| {
        let [after, done, exit] = ["after", "done", "exit"].map(|name| f.find_block(name).unwrap());
        f.at(Position::Start(after)).call_function(mark, [0]);
        f.set_successor(ir_core::Edge { terminator: end_of(f, "done"), index: 0 }, exit);
        f.set_successor(ir_core::Edge { terminator: end_of(f, "after"), index: 0 }, done);
        f.set_successor(ir_core::Edge { terminator: end_of(f, "back"), index: 0 }, after);
    });
    assert_eq!(pads, ["pad"]);
}

#[test]
fn only_an_intrinsic_that_may_become_a_call_gets_a_bundle() {
    pads_after(|f, _| {
        let null = f.module_mut().const_zero(TypeId::PTR);
        let mut builder = f.at(Position::before(end_of(f, "back")));
        let plain = builder.call_intrinsic(Intrinsic::Smax, &[TypeId::I32], (1, 2));
        let retain = builder.call_intrinsic(Intrinsic::ObjcRetain, &[], [null]);
        assert_eq!([plain, retain].map(|call| f.inst(call).call_site().unwrap().bundles.len()), [0, 1]);
    });
}

#[test]
fn a_pad_that_comes_after_its_calls_is_named_by_them() {
    let mut module = read(
        "declare i32 @__CxxFrameHandler3(...)
        declare void @mark()
        define void @f() personality ptr @__CxxFrameHandler3 { ret void }",
    );
    let [f, mark] = ["f", "mark"].map(|name| named(&module, name));
    let none = module.const_zero(TypeId::TOKEN);
    let mut function = module.edit(f);
    let block = function.append_block("cleanup");
    let call = function.at(Position::End(block)).call_function(mark, ());
    let pad = function.at(Position::Start(block)).cleanuppad(none, ());
    assert_eq!(function.inst(call).call_site().unwrap().bundles[0].operands[..], [Value::from(pad)]);
}

#[test]
fn a_call_in_a_block_that_funclets_share_is_refused_unless_it_cannot_run() {
    let mut module = read(SOURCE);
    let [f, mark] = ["f", "mark"].map(|name| named(&module, name));
    let mut function = module.edit(f);
    let trap = function.append_block("trap");
    let mut builder = function.at(Position::End(trap));
    builder.call_function(mark, [0]);
    builder.unreachable();
    for name in ["after", "back"] {
        let (last, condition) = (end_of(&function, name), function.params()[0]);
        let next = function.inst(last).successors().next().unwrap();
        function.erase(last).unwrap();
        let block = function.find_block(name).unwrap();
        function.at(Position::End(block)).br((condition, trap, next));
    }
    assert_holds(&ir_core::verify(&module).unwrap_err().to_string(), &["a block that funclets share"]);

    let mut module = read(
        r#"declare i32 @__CxxFrameHandler3(...)
        declare void @mark()
        declare void @throw() noreturn
        define void @f() personality ptr @__CxxFrameHandler3 {
          invoke void @throw() to label %never unwind label %first
        first:
          %pad = cleanuppad within none []
          invoke void @throw() [ "funclet"(token %pad) ] to label %never unwind label %second
        second:
          cleanuppad within none []
          unreachable
        never:
          unreachable
        }"#,
    );
    let (mark, mut function) = (named(&module, "mark"), module.edit(named(&module, "f")));
    function.at(Position::before(end_of(&function, "never"))).call_function(mark, ());
    assert_holds(&checked(&module), &["call void @mark()\n"]);
}

#[test]
fn a_pass_that_adds_the_bundle_itself_gets_one() {
    let pads = pads_after(|f, mark| {
        let (tag, pad) = (f.module_mut().intern_symbol("funclet"), f.find_value("pad").unwrap());
        let last = end_of(f, "back");
        let call = f.at(Position::before(last)).call_function(mark, [0]);
        f.edit(call, |call: &mut Call| call.bundles.push(Bundle::new(tag, [pad])));
    });
    assert_eq!(pads, ["pad"]);
}
