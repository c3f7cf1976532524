//! Small programs for many targets go through every command and then through the back end, and are run where they can
//! be. `CONFORM_CLANG` names another clang than 22, and `TARGET` picks the rows that have it in their flags. With
//! `IR_SAMPLE` set, a row takes each command through one of the two stages, in turns.
#![cfg(feature = "llvm")]

use std::path::Path;
use std::process::Command;

use ir_core::spec::attributes::StringAttr;
use ir_core::{Attribute, Module};

/// How the result is run.
#[derive(Clone, Copy, PartialEq)]
enum Run {
    /// It is only compiled.
    No,
    Natively,
    Under(&'static str),
    InNode,
}

const AARCH64: Run = Run::Under("qemu-aarch64 -cpu max");

/// A source, its flags for the target, and its flags for the front end alone.
type Row = (&'static str, &'static str, &'static str, Run);

#[rustfmt::skip]
const RUN: &[Row] = &[
    ("portable.c", "--target=i686-linux-gnu", "-march=i686", Run::Natively),
    ("portable.c", "--target=arm-linux-gnueabihf", "-march=armv7-a -marm", Run::Under("qemu-arm")),
    ("portable.c", "--target=arm-linux-gnueabihf -march=armv7-a -mthumb", "", Run::Under("qemu-arm")),
    ("portable.c", "--target=aarch64-linux-gnu", "-march=armv9-a -mbranch-protection=standard", AARCH64),
    ("sme.c", "--target=aarch64-linux-gnu", "-march=armv9-a+sme", AARCH64),
    ("portable.c", "--target=riscv64-linux-gnu", "", Run::Under("qemu-riscv64")),
    ("portable.c", "--target=wasm32", "-msimd128", Run::InNode),
    ("multiversion.c", "--target=x86_64-linux-gnu", "", Run::Natively),
    ("classes.cpp", "--target=x86_64-linux-gnu", "-fstack-protector-strong -fcf-protection", Run::Natively),
    ("../signature/coroutine.cpp", "--target=x86_64-linux-gnu", "-std=c++20", Run::Natively),
];

#[rustfmt::skip]
const COMPILED: &[Row] = &[
    ("classes.cpp", "--target=x86_64-pc-windows-msvc", "-Xclang -cfguard", Run::No),
    ("classes.cpp", "--target=i686-pc-windows-msvc", "", Run::No),
    ("classes.cpp", "--target=wasm32 -fwasm-exceptions", "", Run::No),
    ("classes.cpp", "--target=arm64e-apple-macos", "-fptrauth-calls -fptrauth-returns", Run::No),
    ("objects.m", "--target=arm64-apple-macos", "-fobjc-arc -fblocks", Run::No),
    ("embedded.c", "--target=thumbv8m.main-none-eabi", "-mcmse", Run::No),
    ("kernel.cu", "--target=nvptx64-nvidia-cuda -march=sm_80 --cuda-feature=+ptx80", "--target=x86_64-linux-gnu -march=x86-64 --cuda-device-only --cuda-gpu-arch=sm_80 -nogpuinc -nogpulib", Run::No),
    ("kernel.cu", "--target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib", "--target=x86_64-linux-gnu -x hip --cuda-device-only --offload-arch=gfx90a -nogpuinc", Run::No),
    ("../signature/kernels.cl", "--target=spirv64", "-cl-std=CL2.0", Run::No),
    ("probe.c", "--target=bpfel", "", Run::No),
];

#[rustfmt::skip]
const INSTRUMENTED: &[Row] = &[
    ("portable.c", "--target=x86_64-linux-gnu -fsanitize=address,undefined -fsanitize-coverage=trace-pc-guard", "", Run::No),
    ("classes.cpp", "--target=x86_64-linux-gnu -fsanitize=thread,kcfi", "-finstrument-functions -fxray-instrument", Run::No),
    ("classes.cpp", "--target=x86_64-linux-gnu -fprofile-instr-generate -fcoverage-mapping", "", Run::No),
    ("portable.c", "--target=aarch64-linux-gnu -fprofile-generate -fsanitize=hwaddress", "-pg -fpatchable-function-entry=2", Run::No),
];

/// Each leaves `a.ll`, and a split `b.ll` too. `{f}` is a function of the module.
const COMMANDS: &[&[&str]] = &[
    &["duplicate --redirect in.ll -o a.ll"],
    &["cse in.ll -o 1.ll", "peel 1.ll -o 2.ll", "outline --loops 2.ll -o a.ll"],
    &[
        "specialize --auto in.ll -o 1.ll",
        "sroa 1.ll -o 2.ll",
        "unroll --full --ignore-disable 2.ll -o 3.ll",
        "unroll --count 3 --ignore-disable 3.ll -o a.ll",
    ],
    &["mem2reg in.ll -o 1.bc", "simplify 1.bc -o 2.bc", "dce --discardable 2.bc -o a.ll"],
    &["extract in.ll -f {f} -o 1.ll", "extract in.ll -f {f} --delete -o 2.ll", "link 2.ll 1.ll -o a.ll"],
    &["lower-switch in.ll -o 1.ll", "reg2mem 1.ll -o 2.ll", "strip-debug --keep-lines 2.ll -o a.ll"],
    &["internalize --keep-match check in.ll -o 1.ll", "strip-debug 1.ll -o a.ll"],
    &["undo-byval in.ll -o a.ll"],
    &["add-arg --name ctx --type i32 --value 7 --thread in.ll -o a.ll"],
    &["undo-byval --whole-program in.ll -o 1.ll", "inline --ignore-noinline 1.ll -o a.ll"],
    &["extract in.ll -f {f} -o 1.ll", "extract in.ll -f {f} --delete -o 2.ll", "import 2.ll --from 1.ll -o a.ll"],
    &["extract in.ll -f {f} -o b.ll", "extract in.ll -f {f} --delete -o a.ll"],
];

/// Flags for the front end and for the back end: LLVM optimises after the commands, or before them with debug info.
const STAGES: [(&str, &str); 2] =
    [("-O1 -Xclang -disable-llvm-passes", "-O1"), ("-O2 -g -fno-inline-functions", "-O1 -Xclang -disable-llvm-passes")];

/// Runs a line of words, which must succeed. A warning of LLVM's counts as a failure.
fn run(folder: &Path, line: &str) -> Result<(), String> {
    let mut words = line.split_whitespace();
    let program = words.next().unwrap();
    let is_ours = program == "ir-clone";
    let mut command = Command::new(if is_ours { env!("CARGO_BIN_EXE_program") } else { program });
    let output = command.args(words).current_dir(folder).output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {program}, which .ci/run installs: {error}"));
    let complaints = String::from_utf8_lossy(&output.stderr);
    if output.status.success() && (is_ours || complaints.is_empty()) {
        return Ok(());
    }
    Err(format!("{line}: {}\n{}", output.status, complaints.lines().take(6).collect::<Vec<_>>().join("\n")))
}

fn build_and_run(folder: &Path, clang: &str, &(source, target, _, how): &Row, level: &str) -> Result<(), String> {
    let modules = if folder.join("b.ll").exists() { &["a", "b"][..] } else { &["a"] };
    // Clang does not verify what it reads, and a GPU's assembler is no part of LLVM.
    let (verify, form) = ("-fverify-intermediate-code", if target.contains("nvptx") { "-S" } else { "-c" });
    let flags = "-Wno-override-module -Wno-unused-command-line-argument";
    for module in modules {
        run(folder, &format!("{clang} {target} {flags} {verify} {level} {form} {module}.ll -o {module}.o"))?;
    }
    let (objects, library) = (modules.join(".o ") + ".o", if source.ends_with(".cpp") { "-lstdc++" } else { "" });
    let link = |flags: &str| run(folder, &format!("clang-22 {target} {flags} {objects} {library} -o program"));
    match how {
        Run::No => Ok(()),
        Run::Natively => link("-fuse-ld=lld").and_then(|()| run(folder, "timeout 10 ./program")),
        Run::Under(qemu) => {
            link("-fuse-ld=lld -static").and_then(|()| run(folder, &format!("timeout 10 {qemu} program")))
        }
        Run::InNode => {
            let module = "new(WebAssembly.Module)(require('fs').readFileSync('program'))";
            link("-nostdlib -Wl,--no-entry")?;
            run(folder, &format!("node -e process.exit(new(WebAssembly.Instance)({module}).exports.check())"))
        }
    }
}

/// The keys of the module's string attributes that have no row.
fn unknown_strings(module: &Module) -> Vec<String> {
    let calls = module.functions().flat_map(|function| {
        let body = function.body();
        body.insts().filter_map(|inst| Some(body.inst(inst).call_site()?.attrs))
    });
    let sets = module.globals().map(|global| global.attrs).chain(calls).flat_map(|list| module.attr_slots(list));
    let keys = sets.flat_map(|(_, set)| module.attr_set(set).as_slice()).filter_map(|attribute| match *attribute {
        Attribute::String(key, _) => Some(module.symbol(key)),
        _ => None,
    });
    keys.filter(|key| StringAttr::find(key).is_none()).map(|key| key.to_string()).collect()
}

fn check_stage(clang: &str, row: &Row, (front, back): (&str, &str), commands: &[&[&str]]) -> Vec<String> {
    let (&(source, target, flags, _), folder) = (row, tempfile::tempdir().unwrap());
    let (folder, source) = (folder.path(), format!("{}/fixtures/targets/{source}", env!("CARGO_MANIFEST_DIR")));
    // Offloading names the host on the command line, and only the later of two flags counts.
    let front_end = format!("{clang} -w {target} {flags} {front} -S -emit-llvm {source} -o in.ll");
    if let Err(failure) = run(folder, &front_end.replace("-mcpu=gfx90a", "")) {
        return vec![failure];
    }
    let module = Module::parse(std::fs::read(folder.join("in.ll")).unwrap()).unwrap();
    let mut failures: Vec<String> =
        unknown_strings(&module).iter().map(|key| format!("\"{key}\" has no row")).collect();
    failures.sort();
    failures.dedup();
    let functions = module.definitions();
    let names = functions
        .iter()
        .cycle()
        .skip(functions.len() / 2)
        .map(|&function| module.function(function).name().to_string());
    let moved = names.take(functions.len()).find(|name| !name.contains([' ', '\u{1}'])).unwrap();
    for lines in commands {
        _ = std::fs::remove_file(folder.join("b.ll"));
        let transformed =
            lines.iter().try_for_each(|line| run(folder, &format!("ir-clone {}", line.replace("{f}", &moved))));
        let checked = transformed.and_then(|()| build_and_run(folder, clang, row, back));
        failures.extend(checked.err().map(|failure| format!("after {lines:?}\n{failure}")));
    }
    failures
}

fn check(rows: &[Row]) {
    let clang = std::env::var("CONFORM_CLANG").unwrap_or("clang-22".into());
    let wanted = std::env::var("TARGET").unwrap_or_default();
    let mut report = String::new();
    let stride = if std::env::var_os("IR_SAMPLE").is_some() { STAGES.len() } else { 1 };
    for (row_index, row) in rows.iter().filter(|row| row.1.contains(&wanted)).enumerate() {
        for (stage_index, stage) in STAGES.into_iter().enumerate() {
            let first = (row_index + stage_index) % stride;
            let commands: Vec<_> = COMMANDS.iter().copied().skip(first).step_by(stride).collect();
            for failure in check_stage(&clang, row, stage, &commands) {
                report += &format!("\n{} {} {}: {failure}\n", row.0, row.1, stage.0);
            }
        }
    }
    assert!(report.is_empty(), "{report}");
}

#[test]
fn programs_run_on_other_processors() {
    check(RUN);
}

#[test]
fn programs_compile_for_other_systems_and_for_gpus() {
    check(COMPILED);
}

#[test]
fn instrumented_programs_compile() {
    check(INSTRUMENTED);
}
