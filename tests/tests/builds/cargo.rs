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
    ("src/main.rs", "fn main() { print!(\"{} {}\", part::in_part(std::hint::black_box(mark::one!())), cfg!(kept)) }"),
    ("part/Cargo.toml", "package = { name = 'part', edition = '2024' }"),
    ("part/src/lib.rs", "#[unsafe(no_mangle)] #[inline(never)] pub fn in_part(x: u32) -> u32 { x + 41 }"),
    ("mark/Cargo.toml", "package = { name = 'mark', edition = '2024' }\nlib.proc-macro = true"),
    (
        "mark/src/lib.rs",
        "use proc_macro::TokenStream;\n#[unsafe(no_mangle)] fn in_macro() -> u32 { 1 }\n\
         #[proc_macro] pub fn one(_: TokenStream) -> TokenStream { in_macro().to_string().parse().unwrap() }",
    ),
];

const COPY: &str = "$WRAP -v --passes 'duplicate --redirect --match in_*' -- cargo";

#[test]
fn only_the_programs_crates_are_transformed_and_never_stale() {
    let project = Project::new(FILES);
    let has_copy = || project.done("llvm-nm-22 target/debug/app").contains("in_part.copy");
    let told = project.done(&format!("{COPY} run"));
    assert_holds(&told, &["42 true", "@in_part: copied"]);
    assert_lacks(&told, &["in_script", "in_macro", "libstd"]);
    assert_lacks(&project.done(&format!("{COPY} build")), &["Compiling"]);

    let other = project.done("$WRAP -v --passes 'cse --match in_*' -- cargo run");
    assert_holds(&other, &["42 true", "Compiling app", "of 1 function"]);
    assert_lacks(&other, &["Compiling part"]);
    assert_holds(&project.done("cargo run"), &["42 true"]);
    assert!(!has_copy());
    assert_holds(&project.done(&format!("{COPY} run")), &["42 true", "@in_part: copied"]);
}

#[test]
fn optimised_profiles_work_with_and_without_lto() {
    let project = Project::new(FILES);
    for profile in ["release", "fat"] {
        assert_holds(&project.done(&format!("{COPY} run --profile {profile}")), &["42 true", "@in_part: copied"]);
    }
}

#[test]
fn a_failed_pass_and_a_linker_that_is_too_old_fail_the_build() {
    let project = Project::new(FILES);
    let failure = |line: &str| {
        let output = project.run(line);
        assert!(!output.status.success(), "{line}");
        String::from_utf8_lossy(&output.stderr).into_owned()
    };
    assert_holds(&failure("$WRAP --passes 'peel -f nothing' -- cargo build"), &["cannot transform app", "@nothing"]);
    let with_bfd = failure("RUSTFLAGS='-Clinker-features=-lld' $WRAP --passes cse -- cargo build");
    assert_holds(&with_bfd, &["the linker must be lld"]);
}
