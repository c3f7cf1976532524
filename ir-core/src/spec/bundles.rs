//! The tags of operand bundles. A call has at most one bundle of each.

/// What a bundle holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BundleOperands {
    /// Any values.
    Any,
    /// One value of any type.
    One,
    /// One token.
    Token,
    /// A `catchpad` or a `cleanuppad`.
    Pad,
    /// A constant `i32`.
    Hash,
    /// A constant `i32` and an `i64`, on an indirect call.
    KeyAndDiscriminator,
    /// Functions, which may be intrinsics.
    Callees,
}

/// What inlining a call does with its bundle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnInline {
    /// The inliner passes its meaning on to the code.
    Applied,
    /// It only concerns the transfer of control.
    Vanishes,
    /// The call cannot be inlined.
    Refuses,
}

macro_rules! bundles {
    ($($variant:ident = $tag:literal { $operands:ident, $on_inline:ident })*) => {
        keywords! {
            /// Which bundle.
            pub enum BundleTag { $($variant = $tag,)* }
        }

        impl BundleTag {
            /// What such a bundle holds.
            pub const fn operands(self) -> BundleOperands {
                match self { $(Self::$variant => BundleOperands::$operands,)* }
            }

            /// What inlining a call does with such a bundle.
            pub const fn on_inline(self) -> OnInline {
                match self { $(Self::$variant => OnInline::$on_inline,)* }
            }
        }
    };
}

bundles! {
    Deopt = "deopt"                           { Any,                 Applied }
    Funclet = "funclet"                       { Pad,                 Applied }
    GcTransition = "gc-transition"            { Any,                 Refuses }
    CfGuardTarget = "cfguardtarget"           { One,                 Refuses }
    Preallocated = "preallocated"             { Token,               Refuses }
    GcLive = "gc-live"                        { Any,                 Refuses }
    AttachedCall = "clang.arc.attachedcall"   { Callees,             Applied }
    PtrAuth = "ptrauth"                       { KeyAndDiscriminator, Refuses }
    Kcfi = "kcfi"                             { Hash,                Vanishes }
    ConvergenceCtrl = "convergencectrl"       { Token,               Applied }
}
