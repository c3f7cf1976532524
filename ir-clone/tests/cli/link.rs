use std::fs;
use std::path::Path;

use ir_core::Module;

use crate::support::*;

fn bitcode(text: &str) -> Vec<u8> {
    Module::parse(text).unwrap().to_bitcode().unwrap()
}

fn member_header(name: &str, size: usize) -> Vec<u8> {
    format!("{:<16}{:<32}{size:<10}`\n", format!("{name}/"), 0).into()
}

/// An archive in the common format, with no symbol table.
fn archive(members: &[(&str, &str)]) -> Vec<u8> {
    let mut bytes = b"!<arch>\n".to_vec();
    for (name, text) in members {
        let contents = bitcode(text);
        bytes.extend(member_header(name, contents.len()));
        bytes.extend(contents);
    }
    bytes
}

/// Returns the file's path.
fn write(folder: &Path, name: &str, contents: impl AsRef<[u8]>) -> String {
    fs::write(folder.join(name), contents).unwrap();
    folder.join(name).to_str().unwrap().to_owned()
}

const MAIN: &str = "declare void @b()\ndefine void @main() {\n call void @b()\n ret void\n}";
const A: &str = "define void @a() { ret void }\ndefine void @broken() { %x = add i8 %x, 1\n ret void }";
const B: &str = "declare void @a()\ndefine void @b() { call void @a()\n ret void }\ndefine void @spare() { ret void }";

#[test]
fn every_case_links_alone_and_in_halves() {
    for (name, text) in cases() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, done(&["extract", "-f", "main", "--delete"], &text).stdout).unwrap();
        let joined =
            done(&["link", "-", file.path().to_str().unwrap()], done(&["extract", "-f", "main"], &text).stdout);
        let count = |text: &str| Module::parse(text).unwrap().definitions().len();
        assert_eq!(count(&joined.stdout), count(&done(&["link"], &text).stdout), "{name}");
    }
}

#[test]
fn an_archive_gives_all_its_members_or_only_what_is_needed() {
    let folder = tempfile::tempdir().unwrap();
    // A body that is not needed is never looked at.
    let library = write(folder.path(), "lib.a", archive(&[("a.o", A), ("b.o", B)]));
    let needed = done(&["link", "-", &library, "--only-needed"], MAIN);
    assert_eq!(needed.stderr, "linked 3 modules into one of 3 definitions\n");
    assert_holds(&refused(&["link", "-", &library], MAIN), &["lib.a(a.o) is not valid"]);
    let uses_broken = MAIN.replace("@b", "@broken");
    assert_holds(&refused(&["link", "-", &library, "--only-needed"], uses_broken), &["lib.a(a.o) is not valid"]);

    let whole = write(folder.path(), "whole.a", archive(&[("main.o", MAIN), ("b.o", B)]));
    assert_holds(&done(&["link", &whole], "").stdout, &["define void @main", "define void @spare"]);
    assert_holds(&refused(&["link", "-", &whole], MAIN), &["@main is defined in both <stdin> and", "whole.a(main.o)"]);
    assert_holds(&refused(&["link", "-", &whole, "-o", &whole], ""), &["would be lost"]);
}

#[test]
fn a_member_with_no_bitcode_is_refused_or_listed() {
    let folder = tempfile::tempdir().unwrap();
    let members = [archive(&[("b.o", B)]), member_header("other.o", 4), b"data".to_vec()];
    let library = write(folder.path(), "lib.a", members.concat());
    for flags in [&[][..], &["--only-needed"]] {
        let args = [&["link", "-", &library], flags].concat();
        assert_holds(&refused(&args, MAIN), &["lib.a(other.o)", "--skip-machine-code"]);
        let skipped = done(&[&args[..], &["--skip-machine-code"]].concat(), MAIN);
        assert_holds(&skipped.stderr, &["left out 1 member with no bitcode", "lib.a(other.o)"]);
        assert_holds(&skipped.stdout, &["define void @b"]);
    }
}

#[test]
fn an_archive_may_be_empty_or_thin() {
    let folder = tempfile::tempdir().unwrap();
    let empty = write(folder.path(), "empty.a", archive(&[]));
    assert_eq!(done(&["link", "-", &empty], MAIN).stdout, done(&["link"], MAIN).stdout);

    let thin = write(folder.path(), "thin.a", [b"!<thin>\n".to_vec(), member_header("b.o", bitcode(B).len())].concat());
    assert_holds(&refused(&["link", "-", &thin], MAIN), &["cannot read", "thin.a(b.o)"]);
    let member = write(folder.path(), "b.o", bitcode(B));
    assert_eq!(done(&["link", "-", &thin], MAIN).stdout, done(&["link", "-", &member], MAIN).stdout);
}

#[test]
fn a_list_stands_for_its_arguments() {
    let folder = tempfile::tempdir().unwrap();
    let main = write(folder.path(), "main.ll", MAIN);
    let other = write(folder.path(), "with space.bc", bitcode(B));
    let expected = done(&["link", &main, &other, "--only-needed"], "").stdout;
    let inner = write(folder.path(), "inner", format!("'{other}' --only-needed"));
    for text in [format!("{main}\n@{inner}\n"), format!("\u{FEFF}{main}\r\n\r\n\"{other}\"\r\n--only-needed\r\n")] {
        let list = format!("@{}", write(folder.path(), "list", text));
        assert_eq!(done(&["link", &list], "").stdout, expected);
    }

    let list = format!("@{}", folder.path().join("list").display());
    for (text, message) in
        [(&list[..], "name itself"), ("'open", "not closed"), ("@missing", "missing"), ("\n", "no input")]
    {
        write(folder.path(), "list", text);
        let outcome = run(&["link", &list], "");
        assert!(outcome.status != 0 && outcome.stderr.contains(message), "{text}: {}", outcome.stderr);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_input_may_be_a_pipe() {
    use std::io::Write;

    let folder = tempfile::tempdir().unwrap();
    let main = write(folder.path(), "main.ll", MAIN);
    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(&archive(&[("b.o", B)])).unwrap();
    drop(writer);
    let output = program().args(["link", &main, "/dev/stdin"]).stdin(reader).output().unwrap();
    assert_holds(&String::from_utf8_lossy(&output.stdout), &["define void @main", "define void @b"]);
}

/// A unit that calls the next, and has what all of them share: an inline function, and the debug info of a type.
fn unit(index: usize) -> Vec<u8> {
    let next = index + 1;
    bitcode(&format!(
        r#"@padding = internal constant [20000 x i8] c"{}"
           @state{index} = global ptr @padding, !dbg !3
           declare ptr @f{next}()
           define linkonce_odr void @shared() {{ ret void }}
           define ptr @f{index}() {{ call void @shared()  call ptr @f{next}()  ret ptr @state{index} }}
           !llvm.module.flags = !{{!0}}
           !llvm.dbg.cu = !{{!1}}
           !0 = !{{i32 2, !"Debug Info Version", i32 3}}
           !1 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !2, emissionKind: FullDebug, globals: !{{!3}})
           !2 = !DIFile(filename: "{index}.cpp", directory: "")
           !3 = !DIGlobalVariableExpression(var: !4, expr: !DIExpression())
           !4 = distinct !DIGlobalVariable(name: "state", scope: !1, type: !5, isDefinition: true)
           !5 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "S", file: !2, size: 64, identifier: "_ZTS1S")"#,
        "x".repeat(20_000)
    ))
}

#[test]
fn many_units_share_their_types_and_link_alike_on_any_number_of_threads() {
    let folder = tempfile::tempdir().unwrap();
    // Each library comes before the one that needs it.
    let order = std::iter::once(0).chain((1..100).rev());
    let units: Vec<_> = order.map(|index| write(folder.path(), &format!("{index}.bc"), unit(index))).collect();
    for flags in [&[][..], &["--only-needed"]] {
        let link = |jobs| {
            let files = units.iter().map(String::as_str);
            done(
                &["link", "--jobs", jobs].into_iter().chain(flags.iter().copied()).chain(files).collect::<Vec<_>>(),
                "",
            )
        };
        let text = link("1").stdout;
        let count = |part| text.matches(part).count();
        assert_eq!([count("define ptr @f"), count("define linkonce_odr"), count("!DICompositeType")], [100, 1, 1]);
        assert!(link("2").stdout == text && link("7").stdout == text);
    }
}

#[test]
fn a_unit_that_its_input_does_not_list_is_listed_if_its_debug_info_counts() {
    let unit = r#"!named = !{!0}  !0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !DIFile(filename: "a", directory: ""))"#;
    let version = r#"!llvm.module.flags = !{!1}  !1 = !{i32 2, !"Debug Info Version", i32 3}"#;
    assert!(!done(&["link"], unit).stdout.contains("!llvm.dbg.cu"));
    assert_holds(&done(&["link"], format!("{unit} {version}")).stdout, &["!llvm.dbg.cu"]);
}

#[test]
fn a_definition_that_a_later_input_only_declares_is_dropped_with_what_only_it_uses() {
    let folder = tempfile::tempdir().unwrap();
    let first = "define linkonce_odr void @spare() { call void @helper()  call void @shared()  ret void }
                 define linkonce_odr void @wanted() { call void @shared()  ret void }
                 define internal void @helper() { ret void }
                 define internal void @shared() { ret void }";
    let later = write(folder.path(), "b.ll", "declare void @spare()  declare void @wanted()  @p = global ptr @wanted");
    let text = done(&["link", "-", &later], first).stdout;
    assert_holds(&text, &["define linkonce_odr void @wanted", "define internal void @shared"]);
    assert!(!text.contains("@spare") && !text.contains("@helper"), "{text}");
}

#[test]
fn a_call_gets_a_location_once_another_input_defines_its_callee() {
    let described = |code: &str| {
        format!(
            r#"{code}  !llvm.module.flags = !{{!0}}  !llvm.dbg.cu = !{{!1}}
               !0 = !{{i32 2, !"Debug Info Version", i32 3}}
               !1 = distinct !DICompileUnit(language: DW_LANG_C99, file: !DIFile(filename: "a", directory: ""))
               !2 = distinct !DISubprogram(name: "f", type: !DISubroutineType(types: !{{null}}), unit: !1)"#
        )
    };
    let folder = tempfile::tempdir().unwrap();
    let callee = write(folder.path(), "b.ll", described("define void @b() !dbg !2 { ret void }"));
    let caller = described("declare void @b()  define void @a() !dbg !2 { call void @b()  ret void }");
    assert_holds(&done(&["link", "-", &callee], caller).stdout, &["call void @b(), !dbg", "DILocation(line: 0"]);
}
