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

#[track_caller]
fn brief(old: &str, new: &str) -> String {
    let outcome = diff(&["--brief"], old, new);
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    outcome.stdout
}

/// A module in which each function returns one global. `kind` is the text of a global before its initialiser.
fn users(kind: &str, globals: &[(&str, &str, &str)]) -> String {
    let text = |(user, name, value): &(&str, &str, &str)| {
        format!("@{name} = {kind} {value}\ndefine ptr @{user}() {{ ret ptr @{name} }}\n")
    };
    globals.iter().map(text).collect()
}

const LITERAL: &str = "private unnamed_addr constant [3 x i8]";

#[test]
fn a_new_literal_renumbers_the_others_and_changes_no_user() {
    let hashed = ["alloc_0123456789abcdef0", "anon.0123456789abcdef.0", "anon.fedcba9876543210.1"];
    for [a, b, c] in [[".str", ".str.1", ".str.2"], ["0", "1", "2"], ["__const.f.a", "__const.f.a.1", "x"], hashed] {
        let old = users(LITERAL, &[("f", a, "c\"one\""), ("g", b, "c\"two\"")]);
        let new = users(LITERAL, &[("e", a, "c\"new\""), ("f", b, "c\"one\""), ("g", c, "c\"two\"")]);
        assert_eq!(brief(&old, &new), format!("added @{a}\nadded @e\n"));
    }
}

#[test]
fn a_changed_or_swapped_literal_shows_with_its_text() {
    let module = |first, second| users(LITERAL, &[("f", ".str", first), ("g", ".str.1", second)]);
    let old = module("c\"one\"", "c\"two\"");
    assert_eq!(brief(&old, &module("c\"one\"", "c\"TWO\"")), "changed @.str.1\nchanged @g\n");
    assert_holds(&diff(&[], &old, &module("c\"one\"", "c\"TWO\"")).stdout, &["+@.str.1 = private", " c\"TWO\">\n"]);
    assert_eq!(brief(&old, &module("c\"two\"", "c\"one\"")), "changed @f\nchanged @g\n");
}

#[test]
fn renumbered_locals_are_paired_and_stay_distinct() {
    let module = |f, g, value| users("internal global i8", &[("f", f, "0"), ("g", g, value)]);
    assert_eq!(brief(&module("n.1", "n.2", "0"), &module("n.2", "n.3", "0")), "");
    assert_eq!(brief(&module("n.1", "n.2", "0"), &module("n.2", "n.3", "5")), "changed @n.3\n");
    assert_eq!(brief(&module("n.1", "n.2", "0"), &module("n.2", "n.1", "0")), "changed @f\nchanged @g\n");

    // Literals that point to them differ too.
    let pointing = |target| {
        let literal = users("private unnamed_addr constant ptr", &[("h", "p", target)]);
        module("n.1", "n.2", "0") + &literal
    };
    assert_eq!(brief(&pointing("@n.1"), &pointing("@n.2")), "changed @p\nchanged @h\n");
}

#[test]
fn a_number_counts_where_the_linker_or_assembly_sees_it() {
    let exported = |name| users("global i8", &[("f", name, "0")]);
    assert_eq!(brief(&exported("n.1"), &exported("n.2")), "removed @n.1\nchanged @f\nadded @n.2\n");
    let named =
        |a, b| format!("module asm \".quad n.1\"  @n.1 = internal global i8 {a}  @n.2 = internal global i8 {b}");
    assert_eq!(brief(&named(1, 2), &named(2, 1)), "changed @n.1\nchanged @n.2\n");
}

#[test]
fn renumbered_structs_change_no_user() {
    let module = |inner, outer, field| {
        format!("%{inner} = type {{ {field} }}  %{outer} = type {{ %{inner}, i8 }}  @v = external global %{outer}")
    };
    assert_eq!(brief(&module("anon", "anon.0", "i8"), &module("anon.0", "anon.1", "i8")), "");
    assert_eq!(brief(&module("0", "1", "i8"), &module("1", "0", "i8")), "");
    assert_eq!(brief(&module("a.1", "b.2", "i8"), &module("a.2", "b.3", "i16")), "changed %a.2\n");
    let user = |ty| format!("%s.1 = type {{ i8 }}  %s.2 = type {{ i16 }}  @v = external global %{ty}");
    assert_eq!(brief(&user("s.1"), &user("s.2")), "changed @v\n");
}

#[test]
fn a_constant_is_the_same_in_every_spelling() {
    let groups: [(&str, &[&str]); 8] = [
        ("<2 x i8>", &["<i8 1, i8 1>", "splat (i8 1)"]),
        ("<2 x i8>", &["<i8 0, i8 0>", "splat (i8 0)", "zeroinitializer"]),
        ("<2 x i8>", &["<i8 poison, i8 poison>", "poison"]),
        ("<2 x i8>", &["<i8 undef, i8 poison>"]),
        ("[2 x i8]", &["[i8 104, i8 -1]", "c\"h\\FF\""]),
        ("{ ptr, [1 x i8], float }", &["{ ptr null, [1 x i8] c\"\\00\", float 0.0 }", "zeroinitializer"]),
        ("{ ptr, [1 x i8], float }", &["{ ptr null, [1 x i8] c\"\\00\", float -0.0 }"]),
        ("float", &["0x3FB99999A0000000", "1.000000e-01"]),
    ];
    let module = |ty, value| format!("@v = global {ty} {value}");
    for (index, (ty, spellings)) in groups.into_iter().enumerate() {
        for other in &spellings[1..] {
            assert_eq!(brief(&module(ty, spellings[0]), &module(ty, other)), "", "{other}");
        }
        let (next_ty, next) = groups[(index + 1) % groups.len()];
        assert_eq!(brief(&module(ty, spellings[0]), &module(next_ty, next[0])), "changed @v\n");
    }
}

#[test]
fn a_mask_is_printed_lane_by_lane() {
    let module = |mask| {
        format!("define void @f(<2 x i8> %v) {{ shufflevector <2 x i8> %v, <2 x i8> %v, <2 x i32> {mask}  ret void }}")
    };
    assert_eq!(done(&["print"], module("splat (i32 1)")).stdout, done(&["print"], module("<i32 1, i32 1>")).stdout);
    assert_eq!(brief(&module("splat (i32 1)"), &module("<i32 1, i32 1>")), "");
}

/// A module with debug info. `file` and `unit` are further fields of those nodes.
fn described(file: &str, unit: &str, line: u32) -> String {
    format!(
        "define void @f() !dbg !2 {{ ret void, !dbg !DILocation(line: {line}, scope: !2) }}
         !llvm.dbg.cu = !{{!0}}
         !llvm.module.flags = !{{!3}}
         !0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug{unit})
         !1 = !DIFile(filename: \"a.c\", directory: \"/\"{file})
         !2 = distinct !DISubprogram(name: \"f\", file: !1, type: !DISubroutineType(types: !{{}}), spFlags: DISPFlagDefinition, unit: !0)
         !3 = !{{i32 2, !\"Debug Info Version\", i32 3}}"
    )
}

#[test]
fn what_describes_a_whole_file_changes_no_function() {
    let checksum = |digit: &str| format!(", checksumkind: CSK_MD5, checksum: \"{}\"", digit.repeat(32));
    assert_eq!(brief(&described(&checksum("a"), "", 1), &described(&checksum("b"), "", 1)), "");
    assert_eq!(brief(&described("", "", 1), &described("", ", producer: \"cc\"", 1)), "changed !llvm.dbg.cu\n");
    let sources = [", source: \"old\"", ", source: \"new\""].map(|source| described(source, "", 1));
    let lines = "changed source of !DIFile(filename: \"a.c\", directory: \"/\")\n-old\n+new\n";
    assert_eq!(diff(&[], &sources[0], &sources[1]).stdout, lines);
    assert_eq!(brief(&described("", "", 1), &described("", "", 2)), "changed @f\n");
}

#[test]
fn what_many_instructions_share_is_not_repeated_for_each() {
    let module = |letter: &str| {
        let (long, calls) = (letter.repeat(10_000), "call void @f() #0, !note !0\n".repeat(100));
        format!(
            "attributes #0 = {{ \"note\"=\"{long}\" }}  !0 = !{{!\"{long}\"}}  define void @f() {{ {calls} ret void }}"
        )
    };
    let shown = diff(&[], &module("a"), &module("b")).stdout;
    assert!(shown.len() < 40_000, "{}", shown.len());
    assert_holds(&shown, &["changed @f\n", "added attributes #<", &"b".repeat(10_000)]);
}

#[test]
fn debug_info_can_be_left_out() {
    let without = |old: &str, new: &str| diff(&["--brief", "--no-debug-info"], old, new).stdout;
    assert_eq!(without(&described("", "", 1), &described("", ", producer: \"cc\"", 2)), "");
    assert_eq!(without(&described(", source: \"old\"", "", 1), "define void @f() { ret void }"), "");
    assert_eq!(
        without(&described("", "", 1), &described("", "", 1).replace("ret void", "unreachable")),
        "changed @f\n"
    );
}

#[test]
fn older_forms_are_no_change() {
    let modern = described("", "", 1);
    let subprogram = |fields| modern.replace("spFlags: DISPFlagDefinition, unit: !0", fields);
    assert_eq!(brief(&modern, &subprogram("unit: !0, isLocal: false, isDefinition: true, flags: 0, scope: null")), "");
    assert_eq!(brief(&modern, &subprogram("unit: !0, isLocal: true, isDefinition: true")), "changed @f\n");
    let old = "declare void @f(i8* %name)  @p = global i8* bitcast (void (i8*)* @f to i8*)";
    assert_eq!(brief(old, "declare void @f(ptr)  @p = global ptr @f"), "");
}
