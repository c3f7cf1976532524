//! Where rustc stops. Work that it does on code that the steps then change is wasted.

use crate::cli::wrap::cargo::flags::RustcFlags;

/// How far rustc takes a crate before the steps run. If it stops early and they change nothing, it is run again.
#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    /// It finishes the crate.
    Never,
    /// It writes bitcode that is ready for LTO.
    BeforeLto,
    /// It writes bitcode that is not optimised, which is quick.
    BeforeOptimizer,
}

impl Stop {
    pub const ALL: [Self; 3] = [Self::Never, Self::BeforeLto, Self::BeforeOptimizer];

    /// A library never stops early: cargo starts its dependents on its metadata, whose hash covers rustc's flags. Nor
    /// does a crate whose optimiser costs little, or whose split debug info rustc must know of.
    pub fn of(flags: &RustcFlags, is_after_optimizer: bool) -> Self {
        let is_worth_it = flags.opt_level() != "0" && !flags.has("-Cincremental") && !flags.has_split_debug_info();
        let is_library = flags.has_crate_type(&["lib", "rlib"]);
        match (flags.has_whole_program_lto(), is_after_optimizer) {
            (true, true) => Self::BeforeLto,
            (true, false) => Self::BeforeOptimizer,
            (false, false) if is_worth_it && !is_library => Self::BeforeOptimizer,
            (false, _) => Self::Never,
        }
    }

    /// What makes rustc stop there, given the user's flags.
    pub fn flags(self, given: &RustcFlags) -> Vec<&'static str> {
        if self == Self::Never {
            return Vec::new();
        }
        let mut flags = vec!["-Clto=off"];
        // The user's may name a plugin.
        flags.extend((!given.is_on("-Clinker-plugin-lto")).then_some("-Clinker-plugin-lto"));
        flags.extend((self == Self::BeforeOptimizer).then_some("-Cno-prepopulate-passes"));
        flags
    }
}
