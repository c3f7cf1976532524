//! The system that a triple names, and whether code for two triples follows the same conventions.

use super::targets::{Family, Triple};

/// The format of a system's object files. Code for no system is lowered as that for ELF is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Objects {
    Elf,
    MachO,
    Other,
}

/// The spellings of each system that LLVM knows, its usual one first.
const SYSTEMS: &[(&[&str], Objects)] = &[
    (&["linux"], Objects::Elf),
    (&["windows"], Objects::Other),
    (&["macosx", "macos", "darwin"], Objects::MachO),
    (&["ios"], Objects::MachO),
    (&["tvos"], Objects::MachO),
    (&["watchos"], Objects::MachO),
    (&["xros", "visionos"], Objects::MachO),
    (&["bridgeos"], Objects::MachO),
    (&["driverkit"], Objects::MachO),
    (&["aix"], Objects::Other),
    (&["zos"], Objects::Other),
    (&["uefi"], Objects::Other),
    (&["freebsd"], Objects::Elf),
    (&["kfreebsd"], Objects::Elf),
    (&["netbsd"], Objects::Elf),
    (&["openbsd"], Objects::Elf),
    (&["dragonfly"], Objects::Elf),
    (&["solaris"], Objects::Elf),
    (&["fuchsia"], Objects::Elf),
    (&["haiku"], Objects::Elf),
    (&["hermit"], Objects::Elf),
    (&["hurd"], Objects::Elf),
    (&["liteos"], Objects::Elf),
    (&["managarm"], Objects::Elf),
    (&["serenity"], Objects::Elf),
    (&["rtems"], Objects::Elf),
    (&["cheriotrtos"], Objects::Elf),
    (&["elfiamcu"], Objects::Elf),
    (&["lv2"], Objects::Elf),
    (&["ps4"], Objects::Elf),
    (&["ps5"], Objects::Elf),
    (&["wasi", "wasip"], Objects::Elf),
    (&["emscripten"], Objects::Elf),
    (&["cuda"], Objects::Elf),
    (&["nvcl"], Objects::Elf),
    (&["amdhsa"], Objects::Elf),
    (&["amdpal"], Objects::Elf),
    (&["mesa3d"], Objects::Elf),
    (&["vulkan"], Objects::Elf),
    (&["shadermodel"], Objects::Elf),
];

/// The environments that change how code is lowered, by what they have in common. The others name only a C library.
const CONVENTIONS: &[&[&str]] = &[
    &["android", "androideabi"],
    &["ohos"],
    &["eabi", "gnueabi", "musleabi", "uclibceabi", "gnueabit64"],
    &["eabihf", "gnueabihf", "musleabihf", "uclibceabihf", "gnueabihft64"],
    &["gnux32", "muslx32"],
    &["gnuabin32", "muslabin32"],
    &["gnu_ilp32"],
    &["gnuf32", "muslf32"],
    &["gnusf", "muslsf"],
    &["pauthtest"],
    &["simulator"],
    &["macabi"],
    &["cygnus"],
    &["itanium"],
    &["coreclr"],
];

/// The intrinsics by which code for AMD's GPUs reads what its system's driver has laid out.
const DRIVER_INTRINSICS: [&str; 5] =
    ["llvm.amdgcn.implicit", "llvm.amdgcn.dispatch.", "llvm.amdgcn.queue.", "llvm.amdgcn.kernarg.", "llvm.r600.read."];

/// Whether a function, by its name, is an intrinsic that gives other data on each system of a GPU.
pub fn reads_driver_data(name: &[u8]) -> bool {
    DRIVER_INTRINSICS.iter().any(|prefix| name.starts_with(prefix.as_bytes()))
}

impl Triple<'_> {
    fn system_row(self) -> Option<&'static (&'static [&'static str], Objects)> {
        SYSTEMS.iter().find(|(spellings, _)| spellings.iter().any(|word| self.has(word)))
    }

    /// Its operating system, in one spelling and without a version. `None` if it names none that LLVM knows.
    pub fn system(self) -> Option<&'static str> {
        self.system_row().map(|(spellings, _)| spellings[0])
    }

    fn objects(self) -> Objects {
        if self.has("macho") {
            Objects::MachO
        } else if self.has("coff") {
            Objects::Other
        } else {
            self.system_row().filter(|_| !self.has("elf")).map_or(Objects::Elf, |&(_, objects)| objects)
        }
    }

    /// What its environment says of lowering, if anything.
    fn convention(self) -> Option<&'static str> {
        let listed = CONVENTIONS.iter().find(|words| words.iter().any(|word| self.has(word))).map(|words| words[0]);
        // MinGW and MSVC differ in more than their C library.
        listed.or((self.has("windows") && self.has("gnu")).then_some("gnu"))
    }

    /// Whether the two name one system and one way to call functions. Their vendors, C libraries and versions may
    /// differ, and one may leave the system open. The systems of a GPU differ only in how a kernel is started.
    pub fn has_conventions_of(self, other: Self) -> bool {
        if self.family().is_gpu() && self.family() != Family::Spirv {
            return true;
        }
        let is_open = |triple: Self| triple.system().is_none() && triple.convention().is_none();
        let has_one_system = self.system().zip(other.system()).is_none_or(|(own, other)| own == other);
        has_one_system
            && self.objects() == other.objects()
            && (self.convention() == other.convention() || is_open(self) || is_open(other))
    }

    /// Whether a module with this triple takes the `other` when it gets code for that: it is for a later version of
    /// Apple's system, or says what this one leaves open. On AMD's GPUs, no system is a choice of its own.
    pub fn gives_way_to(self, other: Self) -> bool {
        if self.is_unset() || other.is_unset() {
            return !other.is_unset();
        }
        let says_more = self.system().is_none() && other.system().is_some()
            || self.convention().is_none() && other.convention().is_some();
        says_more && self.family() != Family::AmdGpu
            || self.objects() == Objects::MachO && self.apple_version() < other.apple_version()
    }

    /// The version of its system. Darwin's is given as that of macOS.
    fn apple_version(self) -> Vec<u32> {
        let spellings = self.system_row().map_or(&[][..], |(spellings, _)| spellings);
        let text = spellings.iter().find_map(|word| self.version_of(word)).unwrap_or_default();
        let mut version: Vec<u32> = text.split('.').map(|number| number.parse().unwrap_or(0)).collect();
        version.resize(3, 0);
        match version[0] {
            _ if !self.has("darwin") => version,
            darwin @ ..20 => vec![10, darwin.saturating_sub(4), 0],
            darwin @ 20..25 => vec![darwin - 9, 0, 0],
            darwin => vec![darwin.saturating_add(1), 0, 0],
        }
    }

    /// Whether assembly has `_` before the name of each global.
    pub fn prefixes_symbols(self) -> bool {
        self.objects() == Objects::MachO || self.has("windows") && self.family() == Family::X86 && !self.is_x86_64()
    }

    /// Of 32-bit Arm: whether code is Thumb unless it says otherwise.
    pub fn is_thumb(self) -> Option<bool> {
        (self.family() == Family::Arm).then(|| self.arch().starts_with("thumb"))
    }
}
