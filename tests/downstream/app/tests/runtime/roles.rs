//! What queries, the verifier and the transforms make of each role, and of an instruction that lacks one.

use app::{assert_valid, parse};
use ir_clone::inline::{Illegal, InlineError, InlineOptions, inline_call};
use ir_clone::signature::{Change, Rewriter};
use ir_core::lower::{lift, lower};
use ir_core::prelude::*;

use crate::{PROGRAM, assert_fault, assert_holds, find, read, text_of};

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "bare.return", class = terminator, returns(0), pure)]
struct BareReturn(Value);

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "busy.return", class = terminator, returns(0), effects(writes))]
struct BusyReturn(Value);

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "silent.return", class = terminator, pure)]
struct SilentReturn(Value);

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "bare.call", effects())]
struct BareCall(Box<CallBase>);

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "busy.call", effects(writes))]
struct BusyCall(CallBase);

/// Its glue runs a cleanup if the call throws, and so makes an `invoke` of it.
#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "guarded.call", effects(writes), glue = Self::glue)]
struct GuardedCall(CallBase);

impl GuardedCall {
    fn glue(&self, builder: &mut Builder<'_>) -> InstId {
        let signature = builder.module_mut().function_type(TypeId::VOID, &[]);
        let clean_up = builder.module_mut().get_or_declare_function("clean_up", signature).unwrap();
        let [thrown, returned] = ["thrown", "returned"].map(|name| builder.append_block(name));
        let result = builder.insert(self.0.to_invoke(returned, thrown));
        builder.position_at_end(thrown);
        let exception = builder.insert(LandingPad::new(TypeId::I8, Default::default()).with_cleanup(true));
        builder.call_function(clean_up, ());
        builder.resume(exception);
        result
    }
}

/// A call that ends its block.
#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "bare.invoke", class = terminator, effects())]
struct BareInvoke(CallBase, Successor, #[inst(unwind)] Option<Successor>);

/// It has its result on any number of edges.
#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "fork", class = terminator, result = i32)]
struct Fork(Vec<Successor>, #[inst(unwind)] Successor);

/// Like an `invoke`, but no edge is marked `unwind`.
#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "unmarked", class = terminator, result = i32)]
struct Unmarked(Successor, Successor);

fn module_of(text: &str) -> Module {
    let opcodes = [
        Opcode::of::<BareReturn>(),
        Opcode::of::<BusyReturn>(),
        Opcode::of::<SilentReturn>(),
        Opcode::of::<BareCall>(),
        Opcode::of::<BusyCall>(),
        Opcode::of::<GuardedCall>(),
        Opcode::of::<BareInvoke>(),
        Opcode::of::<Fork>(),
        Opcode::of::<Unmarked>(),
    ];
    read(text, &opcodes)
}

#[test]
fn queries_find_the_roles() {
    let module = parse(PROGRAM);
    let [weigh, main] = ["weigh", "main"].map(|name| module.function(find(&module, name)));
    let callees = weigh.calls().map(|(call, _)| module.function(weigh.callee(call).unwrap()).name().to_string());
    assert!(callees.eq(["at", "positive"]));
    let returned = weigh.returns().map(|ret| weigh.name_of(weigh.inst(ret).returned_value().unwrap()).to_string());
    assert!(returned.eq(["all", "sum"]));

    let [GlobalUse::Call { inst, .. }] = module.global_uses(weigh.id())[..] else { panic!("it has one call") };
    let invoke = main.inst(inst);
    assert_eq!(invoke.unwind_successor(), main.find_block("caught"));
    assert!(invoke.normal_successors().eq(main.find_block("join")));
    assert!(
        invoke.effects(&module).contains(Effects::UNWINDS) && !invoke.own_effects(&module).contains(Effects::UNWINDS)
    );
    assert_eq!(module.global_uses(find(&module, "destroy")).len(), 3);
    assert_holds(
        &module.to_string(),
        &["%third = rt.call i32 @at(i32 2, i32 0) #1, counting ptr @calls", "#1 = { cold }"],
    );
}

/// `@main`, after inlining its first call; or else why not, with the module as it was.
fn inlined(body: &str, call: &str) -> Result<String, InlineError> {
    let mut module = module_of(&format!(
        "declare i32 @g()  declare i32 @p(...)
         define i32 @f() {{ {body} }}
         define i32 @main() personality ptr @p {{
           %one = {call}
         next:
           %sum = add i32 %one, 41
           ret i32 %sum
         pad:
           %caught = landingpad i8 cleanup
           resume i8 %caught
         }}"
    ));
    assert_valid(&module);
    let (main, before) = (find(&module, "main"), module.to_string());
    let (call, _) = module.function(main).calls().next().unwrap();
    let outcome = inline_call(&mut module, main, call, &InlineOptions::new());
    assert_valid(&module);
    assert_eq!(outcome.is_err(), module.to_string() == before);
    outcome.map(|_| text_of(&module, "main"))
}

const CALL: &str = "call i32 @f()  br label %next";
const INVOKE: &str = "invoke i32 @f() to label %next unwind label %pad";

#[test]
fn a_role_with_no_effects_is_inlined_as_llvms_own() {
    let calls = [
        CALL,
        "bare.call i32 @f()  br label %next",
        "bare.invoke i32 @f(), label %next, none",
        "bare.invoke i32 @f(), label %next, some(label %pad)",
    ];
    for call in calls {
        let main = inlined("bare.return i32 1", call).unwrap();
        assert!(main.contains("%sum = add i32 1, 41") && !main.contains("bare."), "{main}");
    }
    let inner = "%g = bare.call i32 @g()  ret i32 %g";
    assert_holds(&inlined(inner, CALL).unwrap(), &["bare.call i32 @g()"]);
    assert_holds(&inlined(inner, INVOKE).unwrap(), &["invoke i32 @g()", "unwind label %pad"]);
}

#[test]
fn inlining_refuses_to_guess() {
    for (body, call, reason) in [
        ("silent.return i32 1", CALL, Illegal::UnknownExit),
        ("busy.return i32 1", CALL, Illegal::MissingGlue),
        ("ret i32 1", "busy.call i32 @f()  br label %next", Illegal::MissingGlue),
        ("%g = busy.call i32 @g()  ret i32 %g", INVOKE, Illegal::UncatchableUnwind),
    ] {
        assert_eq!(inlined(body, call), Err(reason.into()), "{body}");
    }
}

#[test]
fn glue_that_catches_is_honoured_and_is_taken_back_if_it_cannot_be() {
    let call = "guarded.call i32 @f()  br label %next";
    assert_holds(
        &inlined("%g = bare.call i32 @g()  ret i32 %g", call).unwrap(),
        &["invoke i32 @g()", "unwind label %thrown"],
    );
    assert_eq!(inlined("%g = busy.call i32 @g()  ret i32 %g", call), Err(Illegal::UncatchableUnwind.into()));
}

#[test]
fn a_function_is_inlined_into_itself_with_its_glue() {
    let mut module = parse(
        "@n = global i32 0
         define i32 @f(i32 %x) { %y = rt.call i32 @f(i32 %x), counting ptr @n  rt.return i32 %y, owned = [] }",
    );
    let f = find(&module, "f");
    let (call, _) = module.function(f).calls().next().unwrap();
    inline_call(&mut module, f, call, &InlineOptions::new()).unwrap();
    assert_valid(&module);
    let text = text_of(&module, "f");
    let starts = text.matches(", 100").count() + text.matches("rt.call").count();
    assert_eq!((starts, text.matches("rt.return").count()), (2, 1), "{text}");
}

#[test]
fn a_result_is_not_converted_where_a_return_or_a_call_cannot_follow() {
    for (exit, ty) in [("silent.return", TypeId::I64), ("bare.return", TypeId::VOID)] {
        let mut module = module_of(&format!("define internal i32 @f() {{ {exit} i32 1 }}"));
        let (before, mut change) = (module.to_string(), Change::new(module.function(find(&module, "f"))));
        change.convert_result(ty, |_, _| None, |_, _, _| None);
        let refusal = Rewriter::new(&module).apply(&mut module, change).unwrap_err();
        assert_holds(&refusal.to_string(), &[exit]);
        assert_eq!(module.to_string(), before);
    }
}

#[test]
fn weakening_passes_through_a_call_and_counts_its_own_effects() {
    let mut module = module_of(
        "define i32 @pure() nounwind memory(none) { ret i32 0 }
         define i32 @leaf() nounwind memory(none) { %x = busy.call i32 @pure()  ret i32 %x }
         define i32 @top() nounwind memory(none) { %x = bare.call i32 @leaf() memory(none)  ret i32 %x }",
    );
    let [leaf, top] = ["leaf", "top"].map(|name| find(&module, name));
    let (call, _) = module.function(leaf).calls().next().unwrap();
    ir_clone::weaken_attrs(&mut module, [(leaf, call)]);
    assert!(module.function(leaf).attrs(AttrSlot::Function).memory().overall().writes());
    let top = module.function(top);
    assert!(top.calls().all(|(_, call)| call.memory(&module).overall().writes()));
    assert!(
        top.attrs(AttrSlot::Function).memory().overall().writes()
            && top.attrs(AttrSlot::Function).has(AttrKind::NoUnwind)
    );
}

#[test]
fn the_verifier_holds_a_role_to_llvms_rules() {
    assert_fault(&module_of("define i64 @f() { bare.return i32 1 }"), "the function's return type");
    let call = |call: &str| module_of(&format!("define void @f(i8 %x) {{ bare.call {call}  ret void }}"));
    assert_fault(&call("void (i8) @f(i16 1)"), "argument 0");
    assert_fault(&call("void @f(i8 nonnull 1)"), "nonnull");
}

fn with_edges(terminator: &str, [in_pad, in_meeting]: [&str; 2], pad_goes_to: &str) -> Module {
    module_of(&format!(
        "declare i32 @p(...)
         define i32 @f() personality ptr @p {{
           {terminator}
         left:
           br label %meeting
         right:
           br label %meeting
         meeting:
           ret i32 {in_meeting}
         pad:
           %caught = landingpad i8 cleanup
           %copy = freeze i32 {in_pad}
           br label %{pad_goes_to}
         failed:
           unreachable
         }}"
    ))
}

#[test]
fn a_result_is_missing_along_the_edge_that_unwinds() {
    for terminator in [
        "%r = bare.invoke i32 @f(), label %left, some(label %pad)",
        "%r = fork [label %left, label %right], label %pad",
        "%r = fork [label %left, label %left], label %pad",
        "%r = unmarked label %left, label %pad",
    ] {
        assert_valid(&with_edges(terminator, ["0", "%r"], "failed"));
        assert_fault(&with_edges(terminator, ["%r", "0"], "failed"), "does not dominate");
        assert_fault(&with_edges(terminator, ["0", "%r"], "left"), "does not dominate");
    }
}

#[test]
fn only_an_edge_that_unwinds_enters_a_pad() {
    for (terminator, fault) in [
        ("rt.bounds i8 0 below 1, label %left, label %pad", "can only be entered by unwinding"),
        ("%r = fork [label %pad], label %pad", "can only be entered by unwinding"),
        ("%r = fork [label %left], label %right", "a block that starts with a pad"),
    ] {
        assert_fault(&with_edges(terminator, ["0", "0"], "failed"), fault);
    }
    let no_pad = "define void @f() { %r = fork [], label %next  next: ret void }";
    assert_fault(&module_of(no_pad), "a block that starts with a pad");
}

#[test]
fn a_call_and_its_globals_are_lowered_and_lifted() {
    let mut module = parse(
        "@n = global i32 0
         define i32 @f(ptr %p) {
           %y = rt.call fastcc noundef i32 @f(ptr nonnull %p) cold [ \"deopt\"(i8 1) ], counting ptr @n
           rt.release ptr %p with ptr @f
           ret i32 %y
         }",
    );
    let before = module.to_string();
    assert_eq!(lower(&mut module), Ok(2));
    let mut module = parse(&module.to_string());
    assert_eq!(lift(&mut module, &rt::inst_set()), Ok(2));
    assert_eq!(module.to_string(), before);

    let mut module = module_of("define void @f() { bare.call void asm \"nop\", \"\"()  ret void }");
    assert_holds(&lower(&mut module).unwrap_err().to_string(), &["has no address"]);
}
