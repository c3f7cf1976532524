//! A new operand is one field: traversal, cloning and text follow from it. Stale generated code leads to `regen`.

use std::fs;
use std::path::Path;
use std::process::Command;

use ir_regen::{Error, Generator, Mode};

/// The only code of the copy that knows of the field is what constructs the instruction.
const PROGRAM: &str = r#"
use copy::DspBuilder;
use ir_core::prelude::*;

fn main() {
    let mut module = Module::parse("define i32 @f(i32 %x, i32 %y) {\n  ret i32 %x\n}").unwrap();
    let id = module.find_function("f").unwrap();
    let mut function = module.edit(id);
    let ([x, y], start) = (function.params().try_into().unwrap(), Position::Start(function.entry()));
    let fir = function.at(start).dsp_fir([x], y, [3i16]);
    function.set_operand(function.next_inst(fir).unwrap(), 0, fir);

    let function = module.function(id);
    let names: Vec<_> = function.inst(fir).operands().map(|value| function.name_of(value).to_string()).collect();
    println!("operands: {names:?}, uses of y: {}", function.uses(y).count());

    let seven = module.const_int(TypeId::I32, 7);
    ir_clone::specialize(&mut module, id, &[(y, seven)], "g", &Default::default()).unwrap();
    print!("{}", Module::parse_with(module.to_string(), &copy::inst_set()).unwrap());
}
"#;

#[test]
fn a_new_operand_field_needs_only_regen() {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let (original, copy) = (workspace.join("dsp"), Path::new(env!("CARGO_TARGET_TMPDIR")).join("new_operand"));
    let write = |name: &str, text: &str| fs::write(copy.join(name), text).unwrap();
    let read = |name: &str| fs::read_to_string(original.join(name)).unwrap();
    fs::create_dir_all(copy.join("src")).unwrap();
    let root = workspace.join("../..").canonicalize().unwrap();
    let manifest = format!(
        "[workspace]\n[package]\nname = 'copy'\nedition = '2024'\n[profile.dev]\ndebug = false\n[dependencies]
         ir-core = {{ path = {:?}, features = ['serde'] }}\nir-clone = {{ path = {:?}, default-features = false }}",
        root.join("ir-core"),
        root.join("ir-clone"),
    );
    write("Cargo.toml", &manifest);
    write("Cargo.lock", &read("../Cargo.lock"));
    write("src/main.rs", PROGRAM);
    let samples = "    pub samples: Vec<Value>,\n";
    let source = read("src/lib.rs").replace(samples, &format!("{samples}    pub bias: Value,\n"));
    let generated = read("src/generated.rs");
    let run = || {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["run", "--quiet", "--offline", "--target-dir"]).arg(copy.join("../..")).current_dir(&copy);
        cargo.output().unwrap()
    };

    let generator = Generator::new(&copy).name("Dsp");
    write("src/lib.rs", &source);
    let advice = " // If this fails, run `cargo xtask regen`.";
    let stale_files = [
        ("db4f3d6's code", generated.replace("__derive", "__private").replace(advice, "")),
        ("a hidden trait that is gone", generated.replace("FromRequired", "Gone")),
        ("a struct that is gone", generated.replace("crate::Route", "crate::Gone")),
        ("a new field", generated),
    ];
    for (cause, stale) in stale_files {
        write("src/generated.rs", &stale);
        let errors = String::from_utf8(run().stderr).unwrap();
        let first_error = errors.split("error[").nth(1).unwrap_or_default();
        assert!(first_error.contains("run `cargo xtask regen`"), "{cause}: {errors}");
        assert!(matches!(generator.run(Mode::Check), Err(Error::Stale { path, .. }) if path.ends_with("generated.rs")));
        generator.run(Mode::Write).unwrap();
    }

    let output = run();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let printed = String::from_utf8(output.stdout).unwrap();
    for expected in [
        "operands: [\"x\", \"y\"], uses of y: 1",
        "dsp.fir samples = [i32 %x], i32 %y, weights = [3]",
        "dsp.fir samples = [i32 %x], i32 7, weights = [3]",
    ] {
        assert!(printed.contains(expected), "`{expected}` is not in:\n{printed}");
    }
}
