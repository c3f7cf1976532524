//! What is known of a module as a whole, found once: who is called by name, and which comdats are closed.

use hashbrown::HashSet;
use ir_core::{AttrSlot, ComdatKind, Constant, DllStorage, FunctionRef, GlobalOperand, GlobalRef, Module, Symbol};

use crate::link::assembly;

/// Attributes that make a function an entry point, or are about calls of its symbol.
pub(super) const ENTRY_ATTRS: [&str; 3] = ["wasm-export-name", "cmse_nonsecure_entry", "hlsl.shader"];

/// What start-up code calls, what the C library lets a program replace, and what back ends emit calls of.
const RUNTIME_NAMES: &str = "main wmain WinMain wWinMain DllMain efi_main _start _init _fini _initialize \
    mainCRTStartup wmainCRTStartup WinMainCRTStartup wWinMainCRTStartup _DllMainCRTStartup \
    malloc calloc realloc reallocarray free aligned_alloc memalign posix_memalign valloc pvalloc malloc_usable_size \
    memcpy memmove memset memcmp bcmp bzero abort atexit mcount _mcount";

/// The same, each also with `f` or `l` after it.
const MATH_NAMES: &str = "acos asin atan atan2 cbrt ceil copysign cos cosh exp exp10 exp2 fabs floor fma fmax fmin \
    fmod frexp ldexp llrint llround log log10 log2 lrint lround modf nearbyint pow rint round roundeven sin sincos \
    sinh sqrt tan tanh trunc";

/// The implementation's own names, the unwinder, and C++'s replaceable `new` and `delete`.
const RUNTIME_PREFIXES: [&str; 6] = ["__", "_Unwind_", "_Znw", "_Zna", "_Zdl", "_Zda"];

#[derive(Clone, Debug)]
pub(super) struct Survey {
    /// The names of globals that assembly or an attribute spells out.
    spelled: HashSet<Vec<u8>>,
    runtime_names: HashSet<Vec<u8>>,
    /// Comdats that the linker may discard, with a member that nothing outside them may refer to.
    closed_comdats: HashSet<Symbol>,
}

impl Survey {
    pub fn of(module: &Module) -> Self {
        let math = MATH_NAMES.split(' ').flat_map(|name| ["", "f", "l"].map(|suffix| format!("{name}{suffix}")));
        let runtime_names = RUNTIME_NAMES.split(' ').map(String::from).chain(math).map(String::into_bytes).collect();
        let closed_comdats = module
            .globals()
            .filter(|global| global.linkage.is_local())
            .filter_map(|global| global.comdat.or_else(|| aliasee(module, global)?.comdat))
            .filter(|&comdat| module.comdat(comdat) != Some(ComdatKind::NoDeduplicate))
            .collect();
        Self { spelled: spelled_names(module), runtime_names, closed_comdats }
    }

    /// Whether something that is not IR calls the function by its name, even in a whole program.
    pub fn is_entry_point(&self, function: FunctionRef<'_>) -> bool {
        let (name, global) = (function.name(), function.global());
        let has_prefix = |prefix: &str| name.starts_with(prefix.as_bytes());
        // Clang's own helpers, such as the bodies of OpenCL kernels, are only ever called from IR.
        let is_runtime = self.runtime_names.contains(name.as_bytes())
            || RUNTIME_PREFIXES.into_iter().any(has_prefix) && !has_prefix("__clang_");
        self.spelled.contains(name.as_bytes())
            || is_runtime && !global.linkage.is_local()
            || global.dll_storage == Some(DllStorage::Export)
            || ENTRY_ATTRS.iter().any(|key| function.attrs(AttrSlot::Function).string(key).is_some())
    }

    pub fn is_closed(&self, comdat: Symbol) -> bool {
        self.closed_comdats.contains(&comdat)
    }
}

fn aliasee<'m>(module: &'m Module, global: GlobalRef<'m>) -> Option<GlobalRef<'m>> {
    let target = global.operand(GlobalOperand::Target).filter(|_| global.kind() == ir_core::GlobalKind::Alias)?;
    Some(module.global(target.as_global()?))
}

fn spelled_names(module: &Module) -> HashSet<Vec<u8>> {
    let mut names = HashSet::new();
    let mut read = |text: &[u8]| {
        names.extend(assembly::named_globals(module, text).map(|global| module.global(global).name().to_vec()));
    };
    module.assembly.iter().for_each(|line| read(line));
    let mut seen = HashSet::new();
    for function in module.functions() {
        if let Some(variant) = function.attrs(AttrSlot::Function).string("alloc-variant-zeroed") {
            read(&variant);
        }
        function.for_each_operand(|value| match module.constant(value) {
            Some(Constant::InlineAsm(asm)) if seen.insert(value) => read(&asm.template),
            _ => {}
        });
    }
    names
}
