//! Sizes and allocation counts, which hold the speed in place without a clock.

use std::fmt::Write;
use std::hint::black_box;

use ir_clone::Budget;
use ir_clone::inline::{InlineOptions, inline_call};
use ir_clone::region::{PeelOptions, peel_innermost_loops};
use ir_clone::{Cloner, Unmapped, ValueMap, clone_function};
use ir_core::prelude::*;
use ir_core::{AttrListId, List, MdId, Symbol, ThinList};
use ir_tests::{case_names, case_text};

fn allocations<T>(work: impl FnOnce() -> T) -> u64 {
    allocation_counter::measure(|| drop(black_box(work()))).count_total
}

/// Functions `@f0`, `@f1`... of `blocks` blocks, each with eight instructions of the commonest kinds.
fn program(functions: usize, blocks: usize) -> String {
    let mut text = String::from("declare i32 @callee(ptr, i32)\n");
    for function in 0..functions {
        writeln!(text, "define void @f{function}(ptr %p) {{\nb0:\n  br label %b1").unwrap();
        for n in 1..=blocks {
            let (before, after) = (n - 1, n + 1);
            writeln!(
                text,
                "b{n}:
  %i{n} = phi i32 [ 0, %b{before} ], [ %next{n}, %b{n} ]
  %at{n} = getelementptr inbounds i32, ptr %p, i32 %i{n}
  %old{n} = load i32, ptr %at{n}, align 4, !tag !0
  %new{n} = call i32 @callee(ptr noundef %p, i32 %old{n})
  store i32 %new{n}, ptr %at{n}, align 4
  %next{n} = add nsw i32 %i{n}, 1
  %more{n} = icmp slt i32 %next{n}, 10
  br i1 %more{n}, label %b{n}, label %b{after}"
            )
            .unwrap();
        }
        writeln!(text, "b{}:\n  ret void\n}}", blocks + 1).unwrap();
    }
    text + "!0 = !{}\n"
}

#[track_caller]
fn assert_at_most(count: u64, limit: u64) {
    assert!((1..=limit).contains(&count), "{count} allocations, where the limit is {limit}");
}

#[test]
fn ids_are_one_word_even_when_optional() {
    let sizes = [
        size_of::<Option<Value>>(),
        size_of::<Option<InstId>>(),
        size_of::<Option<BlockId>>(),
        size_of::<Option<ParamId>>(),
        size_of::<Option<GlobalId>>(),
        size_of::<Option<TypeId>>(),
        size_of::<Option<MdId>>(),
        size_of::<Option<AttrListId>>(),
        size_of::<Option<Symbol>>(),
    ];
    assert_eq!(sizes, [4; 9]);
}

#[test]
#[cfg(target_pointer_width = "64")]
fn what_a_module_holds_many_of_stays_small() {
    let sizes = [size_of::<Inst>(), size_of::<List<Value>>(), size_of::<ThinList<Value>>(), size_of::<Constant>()];
    assert_eq!(sizes, [48, 24, 8, 32]);
}

#[test]
fn visiting_operands_allocates_nothing() {
    for name in case_names() {
        let module = Module::parse(case_text(&name)).unwrap();
        let mut seen = 0;
        let count = allocations(|| {
            for function in module.functions() {
                for inst in function.insts().map(|inst| function.body().inst(inst)) {
                    inst.visit(&mut |_| seen += 1);
                    seen += inst.operands().count() + inst.successors().count();
                    seen += (0..inst.operand_count()).filter_map(|index| inst.operand(index)).count();
                }
            }
        });
        assert!(seen > 0, "{name}");
        assert_eq!(count, 0, "{name}");
    }
}

#[test]
fn parsing_allocates_by_the_function_and_not_by_the_instruction() {
    let parse = |text: String| allocations(|| Module::parse(&text).unwrap());
    assert_at_most(parse(program(1, 2000)), 350);
    assert_at_most(parse(program(100, 20)), 1000);
}

#[test]
fn a_copy_takes_the_same_few_allocations_at_any_size() {
    let [small, large] = [5, 2000].map(|blocks| {
        let mut module = Module::parse(program(1, blocks)).unwrap();
        let original = module.definitions()[0];
        // The module's own tables may have to grow for one copy, but not for each.
        let counts = ["a", "b", "c"].map(|name| allocations(|| clone_function(&mut module, original, name).unwrap()));
        counts.into_iter().min().unwrap()
    });
    assert_eq!(small, large);
    assert_at_most(large, 18);
}

#[test]
fn inlining_builds_no_index_of_the_caller() {
    let [small, large] = [5, 2000].map(|blocks| {
        let callee = "define i32 @callee(ptr %p, i32 %x) {
          %zero = icmp eq i32 %x, 0  br i1 %zero, label %a, label %b  a: ret i32 1  b: ret i32 %x }";
        let mut module = Module::parse(program(1, blocks).replace("declare i32 @callee(ptr, i32)", callee)).unwrap();
        let caller = module.find_function("f0").unwrap();
        let (call, _) = module.function(caller).calls().next().unwrap();
        allocations(|| inline_call(&mut module, caller, call, &InlineOptions::new()).unwrap())
    });
    assert_eq!(small, large);
    assert_at_most(large, 24);
}

#[test]
fn printing_reuses_its_buffers() {
    let print = |text: String| {
        let module = Module::parse(text).unwrap();
        allocations(|| module.write_to(std::io::sink()).unwrap())
    };
    // The set of one function's names and the cached text of all names double as they fill; nothing else grows.
    // So eight times the input costs three more allocations for each, and perhaps one for rounding.
    for sizes in [[(1, 250), (1, 2000)], [(50, 20), (400, 20)]] {
        let [small, large] = sizes.map(|(functions, blocks)| print(program(functions, blocks)));
        assert_at_most(large, (small + 2 * 3 + 1).min(48));
    }
}

#[test]
fn copying_blocks_does_not_walk_the_debug_scopes_around_a_loop() {
    let [shallow, deep] = [1, 3000].map(|depth| {
        let mut text = format!(
            "define void @f(i1 %more) !dbg !0 {{
  br label %loop
loop:
  br i1 %more, label %loop, label %exit, !dbg !DILocation(line: 1, scope: !{depth}), !llvm.loop !9000
exit:
  ret void
}}
!0 = distinct !DISubprogram(name: \"f\")
!9000 = distinct !{{!9000, !DILocation(line: 1, scope: !{depth})}}
"
        );
        for n in 1..=depth {
            writeln!(text, "!{n} = distinct !DILexicalBlock(scope: !{})", n - 1).unwrap();
        }
        let mut module = Module::parse(text).unwrap();
        let id = module.definitions()[0];
        let body = module.function(id).blocks().nth(1).unwrap();
        allocations(|| {
            assert_eq!(
                peel_innermost_loops(&mut module.edit(id), &PeelOptions::new(), &mut Budget::of_size(u64::MAX))
                    .peeled
                    .len(),
                1
            );
            let mut cloner = Cloner::new().unmapped(Unmapped::Keep);
            cloner.clone_blocks(&mut module, &mut ValueMap::new(id, id), &[body]).unwrap()
        })
    });
    assert_at_most(deep, shallow + 5);
}
