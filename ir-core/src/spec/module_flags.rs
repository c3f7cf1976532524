//! The module flags that linking treats by their keys.

use super::attributes::StringAttr;

/// Flags that say something of all of a module's code, and so cannot be given to other code.
pub const OF_WHOLE_MODULE: [&str; 6] =
    ["PIE Level", "ProfileSummary", "CSProfileSummary", "ThinLTO", "EnableSplitLTOUnit", "UnifiedLTO"];

/// `Min` flags that say how a module is to be compiled, and promise nothing of its code. At a `PIC Level` of 0, the back
/// end addresses its own symbols, such as the stack protector's guard, in a way that no shared library can.
pub const OF_COMPILATION: [&str; 2] = ["PIC Level", "SmallDataLimit"];

/// The Arm flags that ask each function for the attribute of the same name, if they are 1. LLVM 22 writes 2, to say
/// that the functions have their attributes.
pub const BRANCH_PROTECTIONS: [(&str, StringAttr); 3] = [
    ("branch-target-enforcement", StringAttr::BranchTargetEnforcement),
    ("branch-protection-pauth-lr", StringAttr::BranchProtectionPauthLr),
    ("guarded-control-stack", StringAttr::GuardedControlStack),
];

/// Likewise for signed return addresses: whether to sign, also in leaf functions, and with the B key.
pub const RETURN_SIGNING: [&str; 3] =
    ["sign-return-address", "sign-return-address-all", "sign-return-address-with-bkey"];

/// Whether a key is in [`BRANCH_PROTECTIONS`] or [`RETURN_SIGNING`].
pub fn is_arm_protection(key: &[u8]) -> bool {
    let mut keys = BRANCH_PROTECTIONS.iter().map(|(key, _)| key).chain(&RETURN_SIGNING);
    keys.any(|known| known.as_bytes() == key)
}

/// The key and the number of the behaviour that LLVM reads for a flag as an older release wrote it.
pub fn upgraded(key: &[u8], behavior: u8) -> (&[u8], u8) {
    const ERROR: u8 = 1;
    const MAX: u8 = 7;
    const MIN: u8 = 8;
    match (key, behavior) {
        (b"PIC Level", ERROR | MAX) | (b"branch-target-enforcement", ERROR) => (key, MIN),
        (b"PIE Level", ERROR) => (key, MAX),
        (_, ERROR) if key.starts_with(RETURN_SIGNING[0].as_bytes()) => (key, MIN),
        (b"amdgpu_code_object_version", _) => (b"amdhsa_code_object_version", behavior),
        _ => (key, behavior),
    }
}
