//! The pages whose Rust code `cargo test` compiles and runs.

#[doc = include_str!("../../docs/annotations.md")]
struct Annotations;

#[doc = include_str!("../../docs/roles.md")]
struct Roles;

#[doc = include_str!("../../docs/lowering.md")]
struct Lowering;

#[doc = include_str!("../../docs/snapshots.md")]
struct Snapshots;

#[doc = include_str!("../../docs/cloning.md")]
struct Cloning;

#[doc = include_str!("../../docs/inlining.md")]
struct Inlining;
#[doc = include_str!("../../docs/verifier.md")]
mod verifier {}

#[doc = include_str!("../../docs/signatures.md")]
struct Signatures;

#[doc = include_str!("../../docs/modules.md")]
struct Modules;
#[doc = include_str!("../../docs/linking.md")]
struct Linking;
#[doc = include_str!("../../docs/regions.md")]
struct Regions;
#[doc = include_str!("../../docs/outlining.md")]
struct Outlining;
#[doc = include_str!("../../docs/retyping.md")]
struct Retyping;
#[doc = include_str!("../../docs/editing.md")]
mod editing {}

#[doc = include_str!("../../docs/helpers.md")]
struct Helpers;

#[doc = include_str!("../../docs/data-model.md")]
struct DataModel;

#[doc = include_str!("../../docs/text.md")]
struct Text;

#[doc = include_str!("../../docs/bitcode.md")]
struct Bitcode;

#[doc = include_str!("../../docs/commands.md")]
struct Commands;

#[doc = include_str!("../../docs/debugging-passes.md")]
struct DebuggingPasses;

#[doc = include_str!("../../docs/debug-info.md")]
struct DebugInfo;

#[doc = include_str!("../../docs/passes.md")]
struct Passes;

#[doc = include_str!("../../docs/patterns.md")]
struct Patterns;

#[doc = include_str!("../../README.md")]
struct Readme;
