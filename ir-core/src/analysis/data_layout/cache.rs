//! What a module remembers of its own layout, so that asking for it again and again parses and lays out nothing twice.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::spec::{DataLayoutError, Spec};
use super::type_layout::Layouts;

/// The layout strings that were asked for. The module's string is a public field, so each question compares it.
#[derive(Default)]
pub(crate) struct LayoutCache(Mutex<Vec<CachedLayout>>);

pub(super) struct CachedLayout {
    text: Vec<u8>,
    pub spec: Arc<Spec>,
    /// A type that has a layout never changes, so no entry goes stale.
    pub aggregates: Layouts,
}

impl LayoutCache {
    /// An entry is complete before it goes in, so a panic elsewhere cannot have spoilt the cache.
    pub(super) fn lock(&self) -> MutexGuard<'_, Vec<CachedLayout>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn spec_of(&self, text: &[u8]) -> Result<Arc<Spec>, DataLayoutError> {
        let mut cached = self.lock();
        if let Some(cached) = cached.iter().find(|cached| cached.text == text) {
            return Ok(cached.spec.clone());
        }
        let spec = Arc::new(Spec::parse(&String::from_utf8_lossy(text))?);
        cached.push(CachedLayout { text: text.to_vec(), spec: spec.clone(), aggregates: Layouts::new() });
        Ok(spec)
    }
}

/// A copy of a module starts afresh, so that copying does not pay for what it may never ask.
impl Clone for LayoutCache {
    fn clone(&self) -> Self {
        Self::default()
    }
}
