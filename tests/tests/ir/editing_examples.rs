//! The examples of ir-core do what they say.

#[allow(dead_code, reason = "`main`")]
#[path = "../../../ir-core/examples/build_loop.rs"]
mod build_loop;
#[allow(dead_code, reason = "`main`")]
#[path = "../../../ir-core/examples/count_binary.rs"]
mod count_binary;
#[allow(dead_code, reason = "`main`")]
#[path = "../../../ir-core/examples/mul_to_shift.rs"]
mod mul_to_shift;
#[allow(dead_code, reason = "`main`")]
#[path = "../../../ir-core/examples/toy.rs"]
mod toy;

use ir_core::Module;

#[test]
fn the_built_loop_is_the_one_meant() {
    let module = build_loop::build().unwrap();
    let expected = Module::parse(
        "define i32 @sum_to(i32 %n) {
         entry:\n  br label %loop
         loop:
           %i = phi i32 [ 1, %entry ], [ %j, %loop ]
           %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
           %total = add i32 %sum, %i
           %j = add i32 %i, 1
           %more = icmp slt i32 %i, %n
           br i1 %more, label %loop, label %exit
         exit:\n  ret i32 %total
         }",
    )
    .unwrap();
    let [built, expected] = [&module, &expected].map(|module| module.function(module.find_function("sum_to").unwrap()));
    assert_eq!(ir_core::analysis::compare_functions(built, expected), Ok(()));
    #[cfg(feature = "llvm")]
    assert_eq!(ir_tests::llvm::build_and_run(&[&module.to_string()], "-O0"), "55\n");
}

fn with_body(lines: &[&str]) -> Module {
    Module::parse(format!("define void @f(i8 %x, <2 x i8> %v, i200 %w) {{\n{}\nret void\n}}", lines.join("\n")))
        .unwrap()
}

#[test]
fn binary_operations_are_counted() {
    let module =
        with_body(&["add i8 %x, 1", "fmul float 1.0, 2.0", "add i8 2, %x", "icmp eq i8 %x, 0", "xor i8 %x, 1"]);
    assert_eq!(Vec::from_iter(count_binary::count(&module)), [("add", 2), ("fmul", 1), ("xor", 1)]);
}

#[test]
fn only_powers_of_two_become_shifts() {
    let (before, after): (Vec<_>, Vec<_>) = [
        ("%a = mul nuw nsw i8 %x, 8", "%a = shl nuw nsw i8 %x, 3"),
        ("%b = mul i8 2, %a", "%b = shl i8 %a, 1"),
        ("%c = mul nuw nsw i8 %x, -128", "%c = shl nuw i8 %x, 7"),
        ("%d = mul <2 x i8> %v, <i8 4, i8 4>", "%d = shl <2 x i8> %v, <i8 2, i8 2>"),
        ("%e = mul i200 %w, 1361129467683753853853498429727072845824", "%e = shl i200 %w, 130"),
    ]
    .into_iter()
    .chain(
        ["%f = mul i8 %x, 6", "%g = mul i8 %x, -2", "%h = mul i8 %x, %x", "%i = mul <2 x i8> %v, <i8 2, i8 4>"]
            .map(|line| (line, line)),
    )
    .unzip();
    let stored = |lines: &[&str]| {
        let store = |line: &&str| {
            let (name, ty) = (&line[..2], if line.contains("<2") { "<2 x i8>" } else { "i8" });
            format!("{line}\nstore {} {name}, ptr null", if line.contains("i200") { "i200" } else { ty })
        };
        with_body(&[&lines.iter().map(store).collect::<Vec<_>>().join("\n")])
    };
    let mut module = stored(&before);
    assert_eq!(mul_to_shift::mul_to_shift(&mut module.edit(module.definitions()[0])), Ok(5));
    assert_eq!(module.to_string(), stored(&after).to_string());
}

const PEAK: &str = include_str!("../../../ir-core/examples/peak.toy");

#[test]
fn each_pass_of_the_toy_compiler_does_its_part() {
    let text = toy::compile("peak.toy", PEAK).unwrap().to_string();
    let counts = ["alloca", "toy.max", " mul ", "call i32"].map(|word| text.matches(word).count());
    assert_eq!(counts, [0, 1, 1, 1], "{text}");
    assert_eq!(toy::compile("bad.toy", "\nprint y").unwrap_err().to_string(), "line 2: there is no variable `y`");
}

#[cfg(feature = "llvm")]
#[test]
fn a_toy_program_runs_and_can_be_debugged() {
    use ir_tests::llvm::{tool, try_tool};

    let mut module = toy::compile("peak.toy", PEAK).unwrap();
    ir_core::lower::expand(&mut module).require_all().unwrap();
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("peak").to_str().unwrap().to_owned();
    tool("clang-22", &["-x", "ir", "-", "-Wno-override-module", "-o", &program], &module.to_string());
    assert_eq!(tool(&program, &[], "").replace('\n', " "), "0 11 20 27 32 35 36 36 36 36 ");
    assert!(tool("llvm-dwarfdump-22", &["--verify", &program], "").contains("No errors."));

    let commands = ["break peak.toy:8 if x == 3", "run", "print peak"].map(|command| format!("-ex={command}"));
    let args: Vec<_> = ["-batch", "-nx", &program].into_iter().chain(commands.iter().map(String::as_str)).collect();
    let session = try_tool("gdb", &args, "");
    assert!(session.stdout.ends_with(b"$1 = 27\n"), "{session:?}");
}
