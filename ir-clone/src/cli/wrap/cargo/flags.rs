//! The arguments of one call of rustc, and what they mean for the code that it generates.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use crate::cli::files;

/// The `-C` options that [`lld`](super::lld) is given, or that are for the front end or the linker, or are in the IR.
const HONOURED: &str = "ar code-model codegen-units collapse-macro-debuginfo control-flow-guard debug-assertions \
    debuginfo default-linker-libraries dlltool dwarf-version embed-bitcode extra-filename force-frame-pointers \
    force-unwind-tables incremental inline-threshold jump-tables link-arg link-args link-dead-code link-self-contained \
    linker linker-features linker-flavor linker-plugin-lto llvm-args lto metadata no-redzone no-stack-check \
    no-vectorize-loops no-vectorize-slp opt-level overflow-checks panic prefer-dynamic relocation-model relro-level \
    rpath save-temps soft-float split-debuginfo strip symbol-mangling-version target-cpu target-feature \
    unsafe-allow-abi-mismatch";

/// The `-C` options that change how rustc optimises in ways that lld cannot be told.
const OF_RUSTCS_OPTIMIZER: &str =
    "instrument-coverage no-prepopulate-passes passes profile-generate profile-use remark";

/// The `-Z` options that are known not to reach LLVM.
const HONOURED_UNSTABLE: &str = "allow-features binary-dep-depinfo checksum-hash-algorithm crate-attr embed-metadata \
    force-unstable-if-unmarked macro-backtrace share-generics threads unstable-options";

/// The link-time optimisation that rustc does for a crate.
#[derive(Clone, Copy, PartialEq)]
pub enum Lto {
    Off,
    /// ThinLTO among the crate's own codegen units.
    Local,
    Thin,
    Fat,
}

/// With `--flag value` as `--flag=value`, and `-C some_name=value` as `-Csome-name=value`.
pub struct RustcFlags(pub Vec<String>);

impl RustcFlags {
    pub fn new(args: &[OsString]) -> Result<Self> {
        let mut words = Vec::new();
        for arg in args.iter().map(|arg| arg.to_string_lossy()) {
            match arg.strip_prefix('@') {
                Some(file) => words.extend(files::read_text(Path::new(file))?.lines().map(String::from)),
                None => words.push(arg.into_owned()),
            }
        }
        let mut flags = Vec::new();
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            let mut value = || words.next().unwrap_or_default();
            let flag = match word.as_str() {
                "-C" | "--codegen" => format!("-C{}", value()),
                "-Z" => format!("-Z{}", value()),
                "-O" => "-Copt-level=3".into(),
                "--crate-name" | "--crate-type" | "--emit" | "--out-dir" | "--remap-path-prefix" | "--target" => {
                    format!("{word}={}", value())
                }
                _ => word.replacen("--codegen=", "-C", 1),
            };
            let name_len =
                if flag.starts_with("-C") || flag.starts_with("-Z") { flag.find('=').unwrap_or(flag.len()) } else { 0 };
            flags.push(flag[..name_len].replace('_', "-") + &flag[name_len..]);
        }
        Ok(Self(flags))
    }

    /// The value of each `flag`, which is empty if it has none.
    pub fn values<'a>(&'a self, flag: &'a str) -> impl DoubleEndedIterator<Item = &'a str> {
        self.0.iter().filter_map(move |word| match word.strip_prefix(flag)? {
            "" => Some(""),
            rest => rest.strip_prefix('='),
        })
    }

    pub fn last<'a>(&'a self, flag: &'a str) -> Option<&'a str> {
        self.values(flag).next_back()
    }

    pub fn has(&self, flag: &str) -> bool {
        self.last(flag).is_some()
    }

    /// Whether a flag is given, and not as `no`.
    pub fn is_on(&self, flag: &str) -> bool {
        self.last(flag).is_some_and(|value| !["n", "no", "off", "false"].contains(&value))
    }

    /// The items of a flag that takes a list, without the paths that `--emit` may give them.
    fn items<'a>(&'a self, flag: &'a str) -> impl Iterator<Item = &'a str> {
        self.values(flag).flat_map(|list| list.split(',')).filter_map(|item| item.split('=').next())
    }

    pub fn emits(&self, kind: &str) -> bool {
        self.items("--emit").any(|item| item == kind)
    }

    pub fn has_crate_type(&self, kinds: &[&str]) -> bool {
        self.items("--crate-type").any(|item| kinds.contains(&item))
    }

    pub fn crate_name(&self) -> &str {
        self.last("--crate-name").unwrap_or_default()
    }

    /// What the names of the crate's files start with.
    pub fn file_stem(&self) -> String {
        format!("{}{}", self.crate_name(), self.last("-Cextra-filename").unwrap_or_default())
    }

    pub fn out_dir(&self) -> Result<PathBuf> {
        Ok(std::path::absolute(self.last("--out-dir").unwrap_or("."))?)
    }

    /// Whether rustc runs a linker. A test has no type, with a harness or without.
    pub fn is_linked(&self) -> bool {
        self.has("--test") || !self.has("--crate-type") || self.has_crate_type(&["bin", "cdylib", "dylib"])
    }

    /// Where the crate's rlib or static library would be, by its file's ending.
    pub fn archive(&self, ending: &str) -> Result<PathBuf> {
        Ok(self.out_dir()?.join(format!("lib{}.{ending}", self.file_stem())))
    }

    /// The archives that rustc writes.
    pub fn archives(&self) -> Result<Vec<PathBuf>> {
        let kinds = [(&["lib", "rlib"][..], "rlib"), (&["staticlib"], "a")];
        let written = kinds.into_iter().filter(|(types, _)| self.has_crate_type(types) && !self.has("--test"));
        written.map(|(_, ending)| self.archive(ending)).collect()
    }

    pub fn opt_level(&self) -> &str {
        self.last("-Copt-level").unwrap_or("0")
    }

    pub fn lto(&self) -> Lto {
        let is_library = self.has_crate_type(&["lib", "rlib"]);
        match self.last("-Clto") {
            Some("thin") if self.is_on("-Clinker-plugin-lto") => Lto::Off,
            Some(_) if is_library || !self.is_on("-Clto") => Lto::Off,
            Some("thin") => Lto::Thin,
            Some(_) => Lto::Fat,
            None if self.opt_level() == "0" || self.last("-Ccodegen-units") == Some("1") => Lto::Off,
            None => Lto::Local,
        }
    }

    /// Whether rustc would optimise the crate together with all that it depends on.
    pub fn has_whole_program_lto(&self) -> bool {
        matches!(self.lto(), Lto::Thin | Lto::Fat)
    }

    pub fn has_split_debug_info(&self) -> bool {
        let level = self.last("-Cdebuginfo").or(self.has("-g").then_some("2"));
        self.is_on("-Csplit-debuginfo") && level.is_some_and(|level| !["0", "none"].contains(&level))
    }

    /// Whether the debug info stays in `.dwo` files beside the crate.
    pub fn is_unpacked(&self) -> bool {
        self.last("-Csplit-debuginfo") == Some("unpacked")
    }

    /// The back end is only known to have the same settings in lld as in rustc for these targets.
    pub fn check_target(&self) -> Result<()> {
        let Some(target) = self.last("--target") else { return Ok(()) };
        let system = ["x86_64", "aarch64"].iter().find_map(|architecture| target.strip_prefix(architecture));
        ensure!(
            system.is_some_and(|system| ["-unknown-linux-gnu", "-unknown-linux-musl"].contains(&system)),
            "`wrap` around cargo does not support the target {target}, only Linux on x86-64 and AArch64"
        );
        Ok(())
    }

    /// Refuses an option that would be lost if lld compiled the crate.
    pub fn check_options(&self, is_after_optimizer: bool) -> Result<()> {
        let lists = |list: &str, name: &str| list.split_whitespace().any(|known| known == name);
        for flag in self.0.iter().filter_map(|flag| flag.split('=').next()) {
            match flag.split_at_checked(2) {
                Some(("-C", name)) if lists(OF_RUSTCS_OPTIMIZER, name) => ensure!(
                    is_after_optimizer || !self.is_on(flag),
                    "`{flag}` needs rustc's own optimiser, so the steps can only run with `--after-optimizer`"
                ),
                Some(("-C", name)) if lists(HONOURED, name) => {}
                Some(("-Z", name)) if lists(HONOURED_UNSTABLE, name) => {}
                Some(("-C" | "-Z", _)) => bail!("`wrap` cannot compile changed code with `{flag}`"),
                _ => {}
            }
        }
        if let Some(kind) = self.items("--emit").find(|kind| !["dep-info", "link", "metadata", "mir"].contains(kind)) {
            bail!("the file of `--emit={kind}` would lack the steps' changes; `--save-temps` keeps the changed IR");
        }
        let is_split = self.has_split_debug_info();
        for (first, second, are_given) in [
            ("-Clto", "-Csplit-debuginfo", self.has_whole_program_lto() && is_split),
            ("-Clto=fat", "-Clinker-plugin-lto", self.has_whole_program_lto() && self.is_on("-Clinker-plugin-lto")),
            (
                "-Csplit-debuginfo=unpacked",
                "--remap-path-prefix",
                is_split && self.is_unpacked() && self.has("--remap-path-prefix"),
            ),
        ] {
            ensure!(!are_given, "`wrap` cannot compile changed code with both `{first}` and `{second}`");
        }
        Ok(())
    }
}
