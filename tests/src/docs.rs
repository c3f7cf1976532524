//! The pages whose Rust code `cargo test` compiles and runs.
