//! The `ir-clone` program again, since a test can only run the programs of its own package.

fn main() -> std::process::ExitCode {
    ir_clone::cli::Tool::new("ir-clone").main()
}
