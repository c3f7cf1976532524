//! What is asked of a loop: by the options, and by its own hints.

use ir_core::Module;
use ir_core::spec::attachments::LoopProperty;

use crate::region::RegionError;
use crate::region::properties::LoopProperties;

/// How far a loop is to be unrolled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Request {
    Count(usize),
    Full,
    /// Fully if the copies are small, and else by a default count.
    Enable,
}

/// Which loops are unrolled, and how far. The default is [`hinted`](Self::hinted).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[doc(alias = "UnrollLoopOptions")]
pub struct UnrollOptions {
    /// `None` leaves it to each loop's hints.
    pub(super) request: Option<Request>,
    pub(super) max_trip_count: Option<usize>,
    ignores_disable: bool,
}

impl UnrollOptions {
    /// Takes the loops whose `!llvm.loop` asks for unrolling, as `#pragma unroll` does, and does what it asks.
    pub fn hinted() -> Self {
        Self::default()
    }

    /// Takes each innermost loop, and gives it `count` iterations for each trip round. A loop that is known to run no
    /// more often than that is removed. A count of 0 is taken as 1.
    pub fn count(count: usize) -> Self {
        Self { request: Some(Request::Count(count.max(1))), ..Self::default() }
    }

    /// Removes each loop whose [trip count](ir_core::analysis::TripCount) has a constant bound, inner loops first.
    pub fn full() -> Self {
        Self { request: Some(Request::Full), ..Self::default() }
    }

    /// Sets the largest trip count at which a loop is unrolled fully. By default only the budget limits it.
    #[must_use]
    pub fn max_trip_count(self, count: usize) -> Self {
        Self { max_trip_count: Some(count), ..self }
    }

    /// Sets whether a loop is unrolled although its `!llvm.loop` forbids that. By default it is refused.
    #[must_use]
    pub fn ignore_disable(self, ignores_disable: bool) -> Self {
        Self { ignores_disable, ..self }
    }

    /// What is asked of a loop that has these properties, if anything.
    pub(super) fn request(&self, module: &Module, properties: &LoopProperties) -> Result<Option<Request>, RegionError> {
        let is_set = |property| properties.is_set(module, property);
        let count = properties.number(module, LoopProperty::UnrollCount);
        let hint = match count {
            Some(count @ 2..) => Some(Request::Count(count.try_into().unwrap_or(usize::MAX))),
            _ if is_set(LoopProperty::UnrollFull) => Some(Request::Full),
            _ if is_set(LoopProperty::UnrollEnable) => Some(Request::Enable),
            _ => None,
        };
        let is_forbidden = is_set(LoopProperty::UnrollDisable)
            || count == Some(1)
            || hint.is_none() && is_set(LoopProperty::DisableNonforced);
        match self.request.or(hint) {
            Some(_) if is_forbidden && !self.ignores_disable => Err(RegionError::UnrollDisabled),
            request => Ok(request),
        }
    }
}
