//! The `ir-clone` program.

fn main() -> std::process::ExitCode {
    ir_clone::cli::main()
}
