//! The routines that an unwinder calls for a function's handlers.

use super::targets::Triple;

/// A personality, and how a function that has it writes its handlers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Personality {
    /// The routine's name.
    pub name: &'static str,
    /// Whether handlers are funclets, and not landing pads.
    pub has_funclets: bool,
    /// Whether its cleanups run for a C++ exception or a Rust panic, so that it suits any function of its module.
    is_general: bool,
}

const fn row(name: &'static str, has_funclets: bool, is_general: bool) -> Personality {
    Personality { name, has_funclets, is_general }
}

const MSVC: Personality = row("__CxxFrameHandler3", true, true);
const WASM: Personality = row("__gxx_wasm_personality_v0", true, true);
const GNU_CXX: Personality = row("__gxx_personality_v0", false, true);
const GNU_C: Personality = row("__gcc_personality_v0", false, true);
const GNU_C_SEH: Personality = row("__gcc_personality_seh0", false, true);
const GNU_C_SJLJ: Personality = row("__gcc_personality_sj0", false, true);
const AIX: Personality = row("__xlcxx_personality_v1", false, true);
const ZOS: Personality = row("__zos_cxx_personality_v2", false, true);

/// Those of languages with more handlers come first.
const PERSONALITIES: &[Personality] = &[
    MSVC,
    WASM,
    GNU_CXX,
    row("__gxx_personality_seh0", false, true),
    row("__gxx_personality_sj0", false, true),
    AIX,
    ZOS,
    row("rust_eh_personality", false, true),
    GNU_C,
    GNU_C_SEH,
    GNU_C_SJLJ,
    row("__C_specific_handler", true, false),
    row("_except_handler3", true, false),
    row("_except_handler4", true, false),
    row("ProcessCLRException", true, false),
];

impl Personality {
    /// The row of a routine. One that has none is taken to have landing pads.
    #[doc(alias = "classifyEHPersonality")]
    pub fn named(name: &[u8]) -> Option<Self> {
        PERSONALITIES.iter().copied().find(|row| row.name.as_bytes() == name)
    }

    /// Those that a function may take over from its module, the best first.
    pub(crate) fn general() -> impl Iterator<Item = Self> {
        PERSONALITIES.iter().copied().filter(|row| row.is_general)
    }

    /// The one that runs cleanups on a target, and needs the least of a language's library.
    #[doc(alias = "getDefaultEHPersonality")]
    pub fn default_for(triple: Triple<'_>, has_wasm_exceptions: bool) -> Self {
        let arch = triple.arch();
        let is_windows = triple.has("windows");
        let is_x86_32 = matches!(arch, "i386" | "i486" | "i586" | "i686");
        let is_old_apple_arm = triple.has("apple") && ["armv", "thumbv"].iter().any(|start| arch.starts_with(start));
        if arch.starts_with("wasm") {
            if has_wasm_exceptions { WASM } else { GNU_CXX }
        } else if is_windows && !["gnu", "cygnus", "itanium"].iter().any(|word| triple.has(word)) {
            MSVC
        } else if is_windows && !is_x86_32 {
            GNU_C_SEH
        } else if is_old_apple_arm && !triple.has("watchos") {
            GNU_C_SJLJ
        } else if triple.has("aix") {
            AIX
        } else if triple.has("zos") {
            ZOS
        } else if triple.has("ps5") {
            GNU_CXX
        } else {
            GNU_C
        }
    }
}
