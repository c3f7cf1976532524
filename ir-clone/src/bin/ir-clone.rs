//! The `ir-clone` program.

/// It asks for huge pages. With small ones, page faults are most of a short run.
#[cfg(feature = "mimalloc")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    ir_clone::cli::Tool::new("ir-clone").main()
}
