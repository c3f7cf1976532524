use crate::support::*;

fn diff(flags: &[&str], old: &str, new: &str) -> Outcome {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, old).unwrap();
    run(&[&["diff", file.path().to_str().unwrap(), "-"], flags].concat(), new)
}

#[test]
fn comments_order_and_numbers_make_no_difference() {
    let old = "define i8 @f(i8 %0) #0 { %2 = add i8 %0, 1, !note !3  ret i8 %2 }
               @g = global i8 0
               attributes #0 = { cold }
               !3 = !{!4}  !4 = distinct !{!4}";
    let new = "@g = global i8 0 ; a comment
               define i8 @f(i8 %5) #7 { %9 = add i8 %5, 1, !note !1  ret i8 %9 }
               attributes #7 = { cold }
               !0 = distinct !{!0}  !1 = !{!0}";
    let outcome = diff(&["--exit-code"], old, new);
    assert_eq!((outcome.status, &*outcome.stdout), (0, ""), "{}", outcome.stderr);
}

#[test]
fn what_a_number_stands_for_does() {
    let module = |attribute, note| {
        format!(
            "define void @f() #0 {{ ret void }}  @g = global i8 0, !note !0  attributes #0 = {{ {attribute} }}  !0 = !{{!1}}  !1 = !{{i8 {note}}}"
        )
    };
    assert_eq!(diff(&["--brief"], &module("cold", 1), &module("hot", 1)).stdout, "changed @f\n");
    assert_eq!(diff(&["--brief"], &module("cold", 1), &module("cold", 2)).stdout, "changed @g\n");
    assert_eq!(diff(&["--exit-code"], &module("cold", 1), &module("cold", 2)).status, 1);
}

#[test]
fn each_global_that_differs_is_shown_with_its_lines() {
    let old = "@gone = global i8 0  define i8 @_Z1fv() { ret i8 1 }";
    let outcome = diff(&[], old, "define i8 @_Z1fv() { ret i8 2 }  declare void @new()");
    assert_eq!(outcome.status, 0);
    let lines = ["removed @gone\n", "changed @_Z1fv (f())\n", "-  ret i8 1\n+  ret i8 2\n", "+declare void @new()"];
    assert_holds(&outcome.stdout, &lines);
}

#[test]
fn after_duplicate_only_the_copy_differs() {
    for (name, text) in cases() {
        let copied = run(&["duplicate", "-f", "main", "--as", "copy"], &text);
        if copied.status == 0 {
            assert_eq!(diff(&["--brief"], &text, &copied.stdout).stdout, "added @copy\n", "{name}");
        }
    }
}
