//! The cursor, the editor's queries, typed attachments, and what a panic says.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use ir_core::Integer;
use ir_core::attachments::{BranchWeights, NoSanitize, Ranges};
use ir_core::prelude::*;
use ir_core::spec::attachments::AttachmentKind;
use ir_tests::checked::{assert_holds, assert_in_order, checked, named, read};

#[test]
fn a_cursor_visits_the_old_instructions_and_has_room_at_each() {
    let mut module = read(
        "declare void @mark(i32)
         define i8 @f(i8 %x) {
         entry: %doomed = add i8 %x, 1  %skipped = add i8 %x, 2  br label %end
         end: %a = phi i8 [ 1, %entry ]  %b = phi i8 [ 2, %entry ]  ret i8 %a
         }",
    );
    let mark = named(&module, "mark");
    let mut cursor = module.cursor(named(&module, "f"));
    let mut visited = Vec::new();
    while let Some(inst) = cursor.advance() {
        visited.push(cursor.inst(inst).opcode().mnemonic());
        cursor.call_function(mark, [visited.len() as u32]);
        if cursor.name_of(inst) == "doomed" {
            let next = cursor.next_inst(inst).unwrap();
            cursor.erase_all(&[inst, next]).unwrap();
        }
    }
    assert_eq!(visited, ["add", "br", "phi", "phi", "ret"]);
    assert_in_order(
        &checked(&module),
        &["@mark(i32 2)\n  br", "%b = phi", "@mark(i32 3)", "@mark(i32 4)", "@mark(i32 5)\n  ret"],
    );
}

/// The names of the public methods in the inherent `impl`s of a type, and of those that a macro lists there.
fn methods_of(ty: &str, folder: &Path, found: &mut BTreeSet<String>) {
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            methods_of(ty, &path, found);
            continue;
        }
        let mut is_inside = false;
        for line in std::fs::read_to_string(&path).unwrap().lines() {
            if line.starts_with("impl") {
                is_inside = line.contains(&format!("{ty}<")) && !line.contains(" for ") && line.ends_with("> {");
            }
            is_inside &= line != "}";
            let rest = line.strip_prefix("    pub fn ").or(line.strip_prefix("        fn ")).filter(|_| is_inside);
            found.extend(rest.and_then(|rest| rest.split(['(', '<']).next()).map(String::from));
        }
    }
}

#[test]
fn the_editor_has_every_query_of_a_function() {
    let [queries, editor] = ["FunctionRef", "FunctionMut"].map(|ty| {
        let mut found = BTreeSet::new();
        methods_of(ty, &Path::new(env!("CARGO_MANIFEST_DIR")).join("../ir-core/src"), &mut found);
        found
    });
    assert!(queries.contains("subprogram") && queries.contains("memory_accesses"));
    let missing: Vec<_> = queries.difference(&editor).collect();
    assert!(missing.is_empty(), "add {missing:?} to edit/queries.rs");
}

#[test]
fn attachments_are_read_as_they_were_written() {
    let mut module = read(
        r#"define i8 @f(ptr %p, i1 %c) {
           %x = load i8, ptr %p
           %y = select i1 %c, i8 %x, i8 0, !prof !{!"branch_weights", !"expected", i32 2000, i32 1}
           ret i8 %y
         }"#,
    );
    let mut function = module.edit(named(&module, "f"));
    let [load, select] = ["x", "y"].map(|name| function.find_value(name).unwrap().as_inst().unwrap());
    let mut weights = function.attached::<BranchWeights>(select).unwrap();
    assert!(weights.is_expected && weights.weights == [2000, 1]);
    assert_eq!(function.attached::<NoSanitize>(load), None);

    let ranges = Ranges(vec![Integer::new(8, 0)..Integer::new(8, 2)]);
    weights.weights = vec![3 << 40, 1 << 40];
    function.attach(select, weights);
    function.attach(load, ranges.clone());
    function.attach(load, NoSanitize);
    assert_eq!(function.attached(load), Some(ranges));
    assert!(function.attachment(load, AttachmentKind::Nosanitize).is_some());
    let scaled = function.attached::<BranchWeights>(select).unwrap().weights;
    assert_eq!(scaled[0] / scaled[1], 3);
    assert_holds(&checked(&module), &["!{i8 0, i8 2}", r#"!{!"branch_weights", !"expected", i32"#]);
}

#[test]
fn a_panic_of_the_editor_names_the_function() {
    let mistakes: [fn(&mut FunctionMut<'_>, InstId, InstId); 6] = [
        |function, erased, _| _ = function.inst(erased),
        |function, erased, _| _ = function.at(Position::before(erased)),
        |function, erased, ret| function.set_operand(ret, 0, erased),
        |function, _, ret| function.set_operand(ret, 0, 1.5),
        |function, _, ret| _ = function.at(Position::before(ret)).add(1, 1i64),
        |function, _, ret| _ = function.split_block(Position::after(ret), ""),
    ];
    for mistake in mistakes {
        let mut module = read("define i8 @the_culprit() { %x = add i8 1, 1  ret i8 0 }");
        let id = named(&module, "the_culprit");
        let [first, ret] = module.function(id).insts().collect::<Vec<_>>()[..] else { panic!() };
        module.edit(id).erase(first).unwrap();
        let panic = catch_unwind(AssertUnwindSafe(|| mistake(&mut module.edit(id), first, ret))).unwrap_err();
        assert_holds(panic.downcast_ref::<String>().unwrap(), &["(in @the_culprit)"]);
        assert_eq!(module.take_last_edited(), Some(id));
    }
}
