//! The `ir-clone` program.

fn main() -> std::process::ExitCode {
    ir_clone::cli::Tool::new("ir-clone").main()
}
