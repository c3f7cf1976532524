//! What becomes of the metadata that names an erased global.

use ir_tests::checked::{assert_holds, assert_lacks, checked, read};

#[test]
fn nodes_stay_valid() {
    let mut module = read(
        r#"@gone = global [2 x i8] zeroinitializer
           @follower = global i8 0, !associated !4, !implicit.ref !4
           define void @dead() { ret void }
           define void @f(ptr %p) { call void %p(), !callees !3  ret void }
           !llvm.module.flags = !{!0}
           !notes = !{!5}
           !0 = !{i32 5, !"CG Profile", !1}
           !1 = !{!2}
           !2 = !{ptr @f, ptr @dead, i64 3}
           !3 = !{ptr @dead, ptr @f}
           !4 = !{ptr @gone}
           !5 = !{!"inside", ptr getelementptr (i8, ptr @gone, i64 1)}"#,
    );
    let doomed = ["gone", "dead"].map(|name| module.find_global(name).unwrap());
    module.erase_globals(&doomed).unwrap();
    let text = checked(&module);
    assert_holds(&text, &["!{ptr @f, null, i64 3}", "!{null, ptr @f}", "!{ptr null}", r#"!{!"inside", null}"#]);
    assert_lacks(&text, &["poison"]);
}
