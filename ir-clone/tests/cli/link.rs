use ir_core::Module;

use crate::support::*;

/// An archive in the common format, with no symbol table.
fn archive(members: &[(&str, &str)]) -> Vec<u8> {
    let mut bytes = b"!<arch>\n".to_vec();
    for (name, text) in members {
        let contents = Module::parse(text).unwrap().to_bitcode().unwrap();
        bytes.extend(format!("{:<16}{:<32}{:<10}`\n", format!("{name}/"), 0, contents.len()).bytes());
        bytes.extend(contents);
    }
    bytes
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
    let write = |name: &str, members: &[(&str, &str)]| {
        std::fs::write(folder.path().join(name), archive(members)).unwrap();
        folder.path().join(name).to_str().unwrap().to_owned()
    };
    // A body that is not needed is never looked at.
    let library = write("lib.a", &[("a.o", A), ("b.o", B)]);
    let needed = done(&["link", "-", &library, "--only-needed"], MAIN);
    assert_eq!(needed.stderr, "linked 3 modules into one of 3 definitions\n");
    assert_holds(&refused(&["link", "-", &library], MAIN), &["lib.a(a.o) is not valid"]);
    let uses_broken = MAIN.replace("@b", "@broken");
    assert_holds(&refused(&["link", "-", &library, "--only-needed"], uses_broken), &["lib.a(a.o) is not valid"]);

    let whole = write("whole.a", &[("main.o", MAIN), ("b.o", B)]);
    assert_holds(&done(&["link", &whole], "").stdout, &["define void @main", "define void @spare"]);
    assert_holds(&refused(&["link", "-", &whole], MAIN), &["@main is defined in both <stdin> and", "whole.a(main.o)"]);
    assert_holds(&refused(&["link", "-", &whole, "-o", &whole], ""), &["would be lost"]);
}
