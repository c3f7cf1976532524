//! How the code that an `expand` function writes is joined to its function.

use app::assert_valid;
use ir_core::lower::expand;
use ir_core::prelude::*;

use crate::{assert_holds, read, text_of};

/// Goes to `hit` for each of its keys, so it has more edges or fewer once it is expanded.
#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "any_of", class = terminator, pure, expand = Self::expand)]
struct AnyOf {
    value: Value,
    keys: Vec<Value>,
    hit: Successor,
    miss: Successor,
}

impl AnyOf {
    fn expand(&self, builder: &mut Builder<'_>) {
        for &key in &self.keys {
            let (next, is_key) = (builder.append_block("next"), builder.icmp(IntPredicate::Eq, self.value, key));
            builder.br((is_key, self.hit, next));
            builder.position_at_end(next);
        }
        builder.br(self.miss);
    }
}

/// Each of the shapes that an expansion can have, and each mistake.
#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "odd", result = i8, expand = Self::expand)]
struct Odd(String, Value);

impl Odd {
    fn expand(&self, builder: &mut Builder<'_>) -> Option<Value> {
        match self.0.as_str() {
            "spin" => {
                let (start, done) = (builder.block(), builder.append_block("done"));
                let flag = builder.load(TypeId::I1, self.1);
                builder.br((flag, start, done));
            }
            "trap" => _ = builder.unreachable(),
            "opaque" => _ = builder.insert(Opaque),
            "endless" => _ = builder.insert(Odd(self.0.clone(), self.1)),
            "open" => _ = builder.append_block("spare"),
            _ => return None,
        }
        Some(builder.module_mut().const_int(TypeId::I8, 1))
    }
}

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "opaque")]
struct Opaque;

fn module_of(body: &str) -> Module {
    let opcodes = [Opcode::of::<AnyOf>(), Opcode::of::<Odd>(), Opcode::of::<Opaque>()];
    let module = read(&format!("define i8 @f(i8 %x, ptr %p) {{ entry: {body} }}  !0 = !{{}}"), &opcodes);
    assert_valid(&module);
    module
}

fn expanded(body: &str) -> String {
    let mut module = module_of(body);
    expand(&mut module).require_all().unwrap();
    assert_valid(&module);
    text_of(&module, "f")
}

#[test]
fn phis_follow_the_edges_of_a_terminator() {
    let with = |keys: &str| {
        expanded(&format!(
            "any_of i8 %x, keys = [{keys}], label %end, label %miss
             miss: br label %end
             end: %r = phi i8 [ 1, %entry ], [ 2, %miss ]  ret i8 %r"
        ))
    };
    assert_holds(&with(""), &["%r = phi i8 [ 2, %miss ]\n"]);
    assert_holds(&with("i8 3, i8 4"), &["%r = phi i8 [ 1, %entry ], [ 2, %miss ], [ 1, %next ]\n"]);
}

#[test]
fn the_result_keeps_its_name_and_a_branch_its_metadata() {
    let text = expanded(
        "%r = rt.reduce sum i8 %x, [i8 1]
         rt.bounds i8 %r below 9, label %end, label %end, !unpredictable !0
         end: %same = phi i8 [ %r, %entry ], [ %r, %entry ]  ret i8 %same",
    );
    assert_holds(
        &text,
        &["%r = add i8 %x, 1", "label %end, label %end, !unpredictable", "[ %r, %entry ], [ %r, %entry ]"],
    );
}

#[test]
fn a_loop_repeats_only_its_own_code_and_allocas_stay_in_the_entry() {
    let text = expanded("store i8 0, ptr %p  %r = odd \"spin\", ptr %p  %slot = alloca i8  ret i8 %r");
    assert_holds(
        &text,
        &["store i8 0, ptr %p\n  %slot = alloca i8\n  br label %0", "label %0, label %done", "ret i8 1"],
    );
}

#[test]
fn code_after_a_trap_is_left_unreachable() {
    assert_holds(&expanded("%r = odd \"trap\", ptr %p  ret i8 %r"), &["entry:\n  unreachable\n"]);
}

#[test]
fn what_has_no_expansion_is_reported_even_if_an_expansion_wrote_it() {
    let mut module = module_of("opaque  %r = odd \"opaque\", ptr %p  ret i8 %r");
    let report = expand(&mut module);
    assert_eq!(report.count, 1);
    assert_eq!(report.left.iter().filter_map(|&(f, inst)| module.function(f).body().get::<Opaque>(inst)).count(), 2);
    assert_holds(&report.require_all().unwrap_err().to_string(), &["no expansion for `opaque` in @f (and 1 more)"]);
}

#[test]
fn a_mistake_in_an_expansion_names_the_instruction() {
    for (mistake, message) in [
        ("endless", "the expansion of `odd` never ends"),
        ("open", "the expansion of `odd` must end each of its blocks"),
        ("nothing", "the expansion of `odd` must give a result of type i8, not void"),
    ] {
        let panic = std::panic::catch_unwind(|| expanded(&format!("%r = odd \"{mistake}\", ptr %p  ret i8 %r")));
        assert_holds(panic.unwrap_err().downcast_ref::<String>().unwrap(), &[message]);
    }
}

#[test]
fn a_new_call_names_the_funclet_that_it_is_in() {
    let text = "declare void @g(ptr)  declare i32 @__CxxFrameHandler3(...)
        define void @f(ptr %inner, ptr %outer, ptr %none) personality ptr @__CxxFrameHandler3 {
          invoke void @g(ptr null) to label %end unwind label %cleanup
        cleanup:
          %around = cleanuppad within none []
          invoke void @g(ptr null) [ \"funclet\"(token %around) ] to label %caught unwind label %switch
        switch:
          %choice = catchswitch within %around [label %handler] unwind to caller
        handler:
          %catch = catchpad within %choice []
          rt.release ptr %inner with ptr @g
          catchret from %catch to label %caught
        caught:
          rt.release ptr %outer with ptr @g
          cleanupret from %around unwind to caller
        end:
          rt.release ptr %none with ptr @g
          ret void
        }";
    let [mut whole, mut one_by_one] = [app::parse(text), app::parse(text)];
    assert_eq!(expand(&mut whole).require_all(), Ok(3));
    let mut function = one_by_one.edit(crate::find(&one_by_one, "f"));
    let mut walk = function.walk();
    while let Some(inst) = walk.next(&function) {
        function.expand(inst);
    }
    assert_valid(&whole);
    let calls = [
        "@g(ptr %inner) [ \"funclet\"(token %catch) ]",
        "@g(ptr %outer) [ \"funclet\"(token %around) ]",
        "@g(ptr %none)\n",
    ];
    assert_holds(&whole.to_string(), &calls);
    assert_eq!(one_by_one.to_string(), whole.to_string());
}
