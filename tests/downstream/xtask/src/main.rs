//! `cargo xtask regen [--check]`

use ir_regen::Generator;

fn generators() -> [Generator; 3] {
    ["dsp", "guard", "rt"].map(|name| Generator::new(format!("{}/../{name}", env!("CARGO_MANIFEST_DIR"))))
}

fn main() -> std::process::ExitCode {
    ir_regen::main(&generators())
}

#[test]
fn generated_files_are_current() {
    for generator in generators() {
        generator.run(ir_regen::Mode::Check).unwrap_or_else(|error| panic!("{error}"));
    }
}
