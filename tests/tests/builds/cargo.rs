use ir_tests::checked::{assert_holds, assert_lacks};

use crate::Project;

const FILES: &[(&str, &str)] = &[
    (
        "Cargo.toml",
        "package = { name = 'app', edition = '2024' }\ndependencies = { part.path = 'part', mark.path = 'mark' }\n\
         profile.fat = { inherits = 'release', lto = true }\n[workspace]\n",
    ),
    (".cargo/config.toml", "build.rustflags = ['--cfg=kept', '--check-cfg=cfg(kept)']\n"),
    (
        "build.rs",
        "#[unsafe(no_mangle)] fn in_script() {}\nfn main() { in_script(); println!(\"cargo::rerun-if-changed=build.rs\") }",
    ),
    ("src/main.rs", "fn main() { print!(\"{} {}\", part::call(std::hint::black_box(mark::one!())), cfg!(kept)) }"),
    ("part/Cargo.toml", "package = { name = 'part', edition = '2024' }"),
    (
        "part/src/lib.rs",
        "#[unsafe(no_mangle)] #[inline(never)] fn in_part(x: u32) -> u32 { x + 41 }\n#[inline(never)] pub fn call(x: u32) -> u32 { in_part(x) }",
    ),
    ("mark/Cargo.toml", "package = { name = 'mark', edition = '2024' }\nlib.proc-macro = true"),
    (
        "mark/src/lib.rs",
        "use proc_macro::TokenStream;\n#[unsafe(no_mangle)] fn in_macro() -> u32 { 1 }\n\
         #[proc_macro] pub fn one(_: TokenStream) -> TokenStream { in_macro().to_string().parse().unwrap() }",
    ),
];

const COPY: &str = "$WRAP -v --passes 'duplicate --redirect --match in_*' -- cargo";

/// Where this step has run, `getpgrp` gives -42.
pub const MOCK: (&str, &str) = ("mock.ll", "define weak i32 @getpgrp() { ret i32 -42 }");
pub const MOCKED: &str = "$WRAP --passes 'link mock.ll' -- cargo";
const DECLARATION: &str = "unsafe extern \"C\" { pub safe fn getpgrp() -> i32; }";

/// A manifest with profiles for each kind of LTO.
pub fn manifest(more: &str) -> String {
    format!(
        "package = {{ name = 'app', edition = '2024' }}\nprofile.fat = {{ inherits = 'release', lto = true }}\n\
         profile.thin = {{ inherits = 'release', lto = 'thin' }}\n{more}\n[workspace]\n"
    )
}

#[test]
fn only_the_programs_crates_are_transformed_and_never_stale() {
    let project = Project::new(FILES);
    let has_copy = || project.done("llvm-nm-22 target/debug/app").contains("in_part.copy");
    assert_holds(&project.done("cargo run"), &["42 true"]);
    let told = project.done(&format!("{COPY} run"));
    assert_holds(&told, &["42 true", "@in_part: copied"]);
    assert_lacks(&told, &["in_script", "in_macro", "libstd"]);
    assert!(has_copy());
    assert_lacks(&project.done(&format!("{COPY} build")), &["Compiling", "copied"]);

    project.write("src/main.rs", "fn main() { print!(\"{}\", part::call(2)) }");
    let edited = project.done(&format!("{COPY} run"));
    assert_holds(&edited, &["43", "Compiling app"]);
    assert_lacks(&edited, &["Compiling part", "@in_part: copied"]);

    project.write("steps", "\u{FEFF}# One; two\r\ncse --match in_*\r\n");
    assert_holds(&project.done("$WRAP -v --passes @steps -- cargo run"), &["43", "Compiling part", "of 1 function"]);
    assert!(!has_copy());
    project.write("steps", "cse\nduplicate --redirect \\\n  --match in_*\n");
    project.done("IR_CLONE_PASSES=@steps $WRAP -- cargo build");
    assert!(has_copy());
    project.done("cargo build");
    assert!(!has_copy());
    assert_eq!(project.done("ls target/debug/deps | grep -c -e rcgu -e ^rustc -e ^rmeta || true"), "0\n");
}

#[test]
fn the_steps_run_before_the_optimiser_or_after_it_in_each_profile() {
    let main =
        "fn small(x: u32) -> u32 { x + 1 }\nfn main() { print!(\"{}\", small(part::call(std::hint::black_box(0)))) }";
    let project = Project::new(&FILES[4..6]);
    project.write("Cargo.toml", &manifest("dependencies.part.path = 'part'"));
    // This keeps rustc's own inliner, which works before there is any IR, from the function.
    project.write(".cargo/config.toml", "build.incremental = true");
    project.write("src/main.rs", main);
    for profile in ["release", "thin", "fat"] {
        let steps = "--passes 'duplicate --redirect --match in_* --match app::*'";
        let before = project.done(&format!("$WRAP -v {steps} -- cargo run --profile {profile}"));
        assert_holds(&before, &["42", "@in_part: copied", "app::small"]);
        let after = project.done(&format!("$WRAP -v {steps} --after-optimizer -- cargo run --profile {profile}"));
        assert_holds(&after, &["42", "@in_part: copied", "app::main"]);
        assert_lacks(&after, &["app::small"]);
    }
}

#[test]
fn lto_keeps_its_effect() {
    let project = Project::new(&[FILES[4], MOCK]);
    project.write("Cargo.toml", &manifest("dependencies.part.path = 'part'"));
    project.write("part/src/lib.rs", "pub fn across(x: u32) -> u32 { std::process::id().min(1) + x }");
    project.write(
        "src/main.rs",
        &format!("{DECLARATION} fn main() {{ print!(\"{{}} {{}}\", part::across(1), getpgrp()) }}"),
    );
    for (profile, is_inlined) in [("release", false), ("thin", true), ("fat", true)] {
        assert_eq!(project.done(&format!("{MOCKED} run -q --profile {profile}")), "2 -42");
        let symbols = project.done(&format!("llvm-nm-22 --demangle target/{profile}/app"));
        let calls = ["part::across", "std::process::id"].map(|name| symbols.contains(name));
        assert_eq!(calls, [!is_inlined; 2], "{profile}");
    }
}

#[test]
fn a_build_script_gets_a_library_without_the_changes() {
    let project = Project::new(&[FILES[4], MOCK]);
    project.write("Cargo.toml", &manifest("dependencies.part.path = 'part'\nbuild-dependencies.part.path = 'part'"));
    project.write("part/src/lib.rs", &format!("{DECLARATION} pub fn group() -> i32 {{ getpgrp() }}"));
    project.write("build.rs", "fn main() { assert_ne!(part::group(), -42) }");
    project.write("src/main.rs", "fn main() { print!(\"{}\", part::group()) }");
    assert_eq!(project.done(&format!("{MOCKED} run -q")), "-42");
    assert_eq!(project.done(&format!("{MOCKED} run -q --target $(rustc --print host-tuple)")), "-42");
}

#[test]
fn libraries_for_c_have_the_changes() {
    let project = Project::new(&[MOCK, ("main.c", "int group(void);\nint main(void) { return group() != -42; }")]);
    project.write(
        "src/lib.rs",
        &format!("{DECLARATION} #[unsafe(no_mangle)] extern \"C\" fn group() -> i32 {{ vec![getpgrp()][0] }}"),
    );
    for (types, profile, folder) in [("'rlib', ", "dev", "debug"), ("", "release", "release"), ("", "fat", "fat")] {
        project.write("Cargo.toml", &manifest(&format!("lib.crate-type = [{types}'staticlib', 'cdylib']")));
        project.done(&format!("{MOCKED} build --profile {profile}"));
        project.done(&format!("clang-22 main.c target/{folder}/libapp.a -o static && ./static"));
        project.done(&format!("clang-22 main.c $PWD/target/{folder}/libapp.so -o shared && ./shared"));
    }
}

#[test]
fn the_code_of_a_doctest_is_transformed_too() {
    let test = format!("{DECLARATION}\n/// assert_eq!(getpgrp(), -42);");
    let project = Project::new(&[("Cargo.toml", &manifest("")), MOCK]);
    project.write(
        "src/lib.rs",
        &format!("/// ```\n/// {test}\n/// ```\n/// ```standalone_crate\n/// {test}\n/// ```\npub struct Unused;"),
    );
    for profile in ["dev", "thin"] {
        let told = project.done(&format!("{MOCKED} test --doc --profile {profile}"));
        assert_eq!(told.matches("1 passed").count(), 2, "{told}");
    }
    project.done(&format!("{MOCKED} doc"));
}

#[test]
fn a_test_with_no_harness_and_an_example_are_transformed() {
    let main = format!("{DECLARATION} fn main() {{ assert_eq!(getpgrp(), -42) }}");
    let files = [("tests/bare.rs", &*main), ("examples/shown.rs", &main), MOCK];
    let project = Project::new(&files);
    project.write("Cargo.toml", &manifest("test = [{ name = 'bare', harness = false }]"));
    project.done(&format!("{MOCKED} test && {MOCKED} run --example shown"));
}

#[test]
fn an_incremental_build_has_the_changes_in_the_units_that_rustc_reuses() {
    let source = |edited: &str| {
        format!(
            "mod kept {{ fn name() -> u32 {{ 40 }} pub fn call() -> u32 {{ name() }} }}\n\
             mod edited {{ fn name() -> u32 {{ {edited} }} pub fn call() -> u32 {{ name() }} }}\n\
             fn main() {{ print!(\"{{}}\", kept::call() + edited::call()) }}"
        )
    };
    let project = Project::new(&[("Cargo.toml", &manifest(""))]);
    let build = "CARGO_INCREMENTAL=1 $WRAP --passes 'duplicate --redirect --match app::*::name' -- cargo";
    let check = |edited: &str, sum: &str| {
        project.write("src/main.rs", &source(edited));
        assert_eq!(project.done(&format!("{build} run -q")), sum);
        assert_eq!(project.done("llvm-nm-22 target/debug/app | grep -c 'name.*\\.copy'"), "2\n");
    };
    check("1", "41");
    check("2", "42");
    project.write("src/main.rs", &source("missing"));
    project.failed(&format!("{build} build"));
    check("2", "42");
    // As if `wrap` had been killed after rustc had finished its session.
    project.done("cp -r target/debug/incremental/app*/modules old && cp target/debug/incremental/app*/session .");
    check("3", "43");
    project.done("cp old/* target/debug/incremental/app*/modules && cp session target/debug/incremental/app*/");
    check("3 ", "43");
}

#[test]
fn a_failed_step_fails_the_build_and_can_be_reproduced() {
    let project = Project::new(&[("Cargo.toml", &manifest("")), ("src/main.rs", "fn main() {}")]);
    let message = project.failed("$WRAP --save-temps kept --passes 'peel -f nothing' -- cargo build");
    assert_holds(&message, &["cannot transform app", "@nothing", "/kept/app."]);
    let (_, command) = message.lines().find_map(|line| line.split_once("to reproduce this: ")).unwrap();
    assert_holds(&project.failed(command), &["@nothing"]);
    assert!(project.read("target/debug/app").is_none());
}
