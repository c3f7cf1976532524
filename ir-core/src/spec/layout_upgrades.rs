//! What LLVM's bitcode reader changes in a data layout that is older than its release. Its text parser changes nothing.

use self::Edit::*;
use super::release::LlvmRelease;
use super::targets::{Family, Triple};

/// A change to the parts between a layout's dashes.
#[derive(Clone, Copy)]
enum Edit {
    /// Adds the second at the end, unless a part starts with the first.
    Append(&'static str, &'static str),
    /// Adds it at the start, unless it is there.
    Prepend(&'static str),
    /// Adds the second after the first, unless it is there.
    After(&'static str, &'static str),
    /// Adds the second before the first or else at the end, unless it is there or the layout is empty.
    Before(&'static str, &'static str),
    Replace(&'static str, &'static str),
    /// Adds the address spaces of 32-bit and 64-bit pointers after the mangling and the usual pointer.
    MixedPointers,
    /// Adds `i128:128` after the manglings, pointers and integers, if those all come first.
    WideInteger,
}

type Targets = fn(Triple<'_>) -> bool;

const X86: Targets = |triple| triple.family() == Family::X86;
const AARCH64: Targets = |triple| triple.family() == Family::AArch64;
const AMDGCN: Targets = |triple| triple.arch() == "amdgcn";
const AMDGPU: Targets = |triple| matches!(triple.arch(), "amdgcn" | "r600");
const SPIR: Targets =
    |triple| ["spir", "spir64"].contains(&triple.arch()) || is_one_of(triple, &["spirv32", "spirv64"]);
const MSVC_32: Targets = |triple| {
    let is_msvc = triple.has("windows") && !["gnu", "cygnus", "itanium"].iter().any(|other| triple.has(other));
    X86(triple) && !triple.arch().contains("64") && is_msvc
};

fn is_one_of(triple: Triple<'_>, stems: &[&str]) -> bool {
    stems.iter().any(|stem| triple.arch().starts_with(stem))
}

/// In order: the release that first made the change, its targets, and the change.
#[rustfmt::skip]
const UPGRADES: &[(u32, Targets, Edit)] = &[
    (14, X86, MixedPointers),
    (14, MSVC_32, Replace("f80:32", "f80:128")),
    (14, AMDGPU, Append("G", "G1")),
    (16, |triple| triple.arch() == "riscv64", Replace("n64", "n32:64")),
    (17, AMDGCN, Append("ni", "ni:7")),
    (17, AMDGCN, Replace("ni:7", "ni:7:8")),
    (17, AMDGCN, Append("p7", "p7:160:256:256:32")),
    (17, AMDGCN, Append("p8", "p8:128:128")),
    (18, AMDGCN, Replace("ni:7:8", "ni:7:8:9")),
    (18, AMDGCN, Append("p9", "p9:192:256:256:32")),
    (18, |triple| X86(triple) && !triple.has("elfiamcu"), WideInteger),
    (19, SPIR, Append("G", "G1")),
    (19, |triple| triple.arch() == "loongarch64", Replace("n64", "n32:64")),
    (19, AARCH64, Before("", "Fn32")),
    (20, AARCH64, MixedPointers),
    (20, |triple| is_one_of(triple, &["sparc", "mips64", "powerpc64", "ppc64", "wasm"]), After("i64:64", "i128:128")),
    (21, AMDGCN, Replace("p8:128:128", "p8:128:128:128:48")),
    (22, AMDGPU, Prepend("m:e")),
    (22, |triple| is_one_of(triple, &["powerpc", "ppc"]) && triple.has("aix"), Before("S128", "f64:32:64")),
];

impl Edit {
    fn apply(self, parts: &mut Vec<&str>) {
        let find = |wanted: &str| parts.iter().position(|&part| part == wanted);
        let (index, added): (_, &[&'static str]) = match self {
            Append(key, _) if parts.iter().any(|part| part.starts_with(key)) => return,
            Append(_, new) => (Some(parts.len()), &[new]),
            Prepend(new) => (Some(0), &[new]),
            After(old, new) => (find(old).map(|index| index + 1), &[new]),
            Before(old, new) => (find(old).or((!parts.is_empty()).then_some(parts.len())), &[new]),
            Replace(old, new) => return parts.iter_mut().filter(|part| **part == old).for_each(|part| *part = new),
            MixedPointers => {
                let is_usual = matches!(parts[..], ["e" | "E", mangling, _, ..] if mangling.starts_with("m:"));
                let index = is_usual.then(|| 2 + usize::from(parts[2] == "p:32:32"));
                (index, &["p270:32:32", "p271:32:32", "p272:64:64"])
            }
            WideInteger => {
                let is_early = |part: &&str| part.starts_with(['m', 'p', 'i']);
                let end = 1 + parts.iter().skip(1).take_while(|part| is_early(part)).count();
                (
                    parts.first().filter(|&&first| first == "e" && !parts[end..].iter().any(is_early)).map(|_| end),
                    &["i128:128"],
                )
            }
        };
        if let Some(index) = index.filter(|_| !parts.contains(&added[0])) {
            parts.splice(index..index, added.iter().copied());
        }
    }
}

/// The layout that a release makes of one that it reads from bitcode.
pub fn upgraded_layout(layout: &str, triple: Triple<'_>, release: LlvmRelease) -> String {
    let mut parts: Vec<&str> = layout.split('-').filter(|_| !layout.is_empty()).collect();
    let upgrades = UPGRADES.iter().filter(|(since, targets, _)| *since <= release.number() && targets(triple));
    upgrades.for_each(|(.., edit)| edit.apply(&mut parts));
    parts.join("-")
}
