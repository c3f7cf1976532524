//! What the user of the inliner decides.

use ir_core::FunctionId;

use super::Policy;

/// How calls are inlined. By default every [`Policy`] is enforced, and every `bool` option is on.
#[derive(Clone, Debug)]
pub struct InlineOptions {
    ignored: u32,
    pub(super) merge_attributes: bool,
    pub(super) lifetime_markers: bool,
    pub(super) noalias_scopes: bool,
    pub(super) update_profile: bool,
    pub(super) site_count: Option<u64>,
    pub(super) forward_varargs_to: Option<FunctionId>,
}

impl Default for InlineOptions {
    fn default() -> Self {
        Self {
            ignored: 0,
            merge_attributes: true,
            lifetime_markers: true,
            noalias_scopes: true,
            update_profile: true,
            site_count: None,
            forward_varargs_to: None,
        }
    }
}

impl InlineOptions {
    /// The default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Inlines in spite of one rule of policy.
    #[must_use]
    pub fn ignore(self, policy: Policy) -> Self {
        Self { ignored: self.ignored | 1 << policy as u32, ..self }
    }

    pub(super) fn enforces(&self, policy: Policy) -> bool {
        self.ignored >> policy as u32 & 1 == 0
    }

    /// Whether the caller's attributes are changed to allow for the callee's code. If not, see [`Policy::AttributeAssumptions`].
    #[must_use]
    pub fn merge_attributes(self, merge_attributes: bool) -> Self {
        Self { merge_attributes, ..self }
    }

    /// Whether the callee's static allocas that have no lifetime markers get them, so that their slots can be shared.
    #[must_use]
    pub fn lifetime_markers(self, lifetime_markers: bool) -> Self {
        Self { lifetime_markers, ..self }
    }

    /// Whether `noalias` parameters become alias scopes.
    #[must_use]
    pub fn noalias_scopes(self, noalias_scopes: bool) -> Self {
        Self { noalias_scopes, ..self }
    }

    /// Whether entry counts and call counts move from the callee to the caller.
    #[must_use]
    pub fn update_profile(self, update_profile: bool) -> Self {
        Self { update_profile, ..self }
    }

    /// How often the call ran, overriding its `!prof`.
    #[must_use]
    pub fn site_count(self, count: u64) -> Self {
        Self { site_count: Some(count), ..self }
    }

    /// A variadic function whose calls in the callee get the variadic arguments of the inlined call after their own.
    #[must_use]
    pub fn forward_varargs_to(self, function: FunctionId) -> Self {
        Self { forward_varargs_to: Some(function), ..self }
    }
}
