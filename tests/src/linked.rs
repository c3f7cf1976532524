//! The comparison of `cargo xtask conform links`, which xtask has no library to share.
#![allow(dead_code, reason = "the check itself uses the rest")]

#[path = "../../xtask/src/conform/linked/compare.rs"]
mod compare;
#[path = "../../xtask/src/conform/linked/text.rs"]
mod text;
#[path = "../../xtask/src/conform/linked/tolerated.rs"]
mod tolerated;

pub use self::compare::compare;
