//! No plain edit leaves a call between functions that have debug info without a location.

use ir_core::prelude::*;
use ir_tests::checked::{checked, named, read};

const SOURCE: &str = r#"
declare void @plain()
define void @described() !dbg !3 { ret void }
define void @f(ptr %p) !dbg !4 {
  %callee = freeze ptr %p
  call void %callee()
  call void @plain()
  fence acquire
  ret void
}
!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2)
!2 = !DIFile(filename: "a.c", directory: "/")
!3 = distinct !DISubprogram(name: "described", unit: !1, type: !5, spFlags: DISPFlagDefinition)
!4 = distinct !DISubprogram(name: "f", unit: !1, type: !5, spFlags: DISPFlagDefinition)
!5 = !DISubroutineType(types: !{})
"#;

#[test]
fn each_edit_that_makes_such_a_call_gives_it_line_0() {
    type Edit = fn(&mut FunctionMut<'_>, &[InstId], FunctionId);
    let edits: [Edit; 9] = [
        |f, insts, to| f.replace_all_uses(insts[0], to),
        |f, insts, to| f.replace_uses_where(insts[0], to, |_, _| true),
        |f, insts, to| f.replace_and_erase(insts[0], to),
        |f, insts, to| f.set_operand(insts[1], 0, to),
        |f, insts, to| f.set_callee(insts[2], to),
        |f, insts, to| _ = f.edit(insts[2], |call: &mut Call| call.callee = to.into()),
        |f, insts, to| {
            let call = f.module_mut().direct_call(to, ());
            f.replace(insts[3], call);
        },
        |f, insts, to| {
            let call = f.module_mut().direct_call(to, ());
            f.insert(Position::before(insts[3]), call);
        },
        |f, _, to| {
            let plain = named(f.module(), "plain");
            f.module_mut().replace_global_uses(plain, to);
        },
    ];
    for edit in edits {
        let mut module = read(SOURCE);
        let [f, described] = ["f", "described"].map(|name| named(&module, name));
        let insts: Vec<_> = module.function(f).insts().collect();
        edit(&mut module.edit(f), &insts, described);
        checked(&module);
        let function = module.function(f);
        let located =
            function.insts().filter_map(|inst| Some((function.callee(inst), function.source_location(inst)?.line)));
        assert_eq!(located.collect::<Vec<_>>(), [(Some(described), 0)]);
    }
}
