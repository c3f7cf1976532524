//! Named metadata.

use crate::ir::{MdId, Module, Symbol};

/// `!name = !{...}`
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NamedMetadata {
    /// The name, without its `!`.
    pub name: Symbol,
    /// The operands.
    pub nodes: Vec<MdId>,
}

impl Module {
    /// All named metadata, in the order of the text.
    pub fn all_named_metadata(&self) -> &[NamedMetadata] {
        &self.named_metadata
    }

    /// The operands of one named metadata; none if there is no such name.
    pub fn named_metadata(&self, name: impl AsRef<[u8]>) -> &[MdId] {
        let index = self.find_symbol(name).and_then(|name| self.named_metadata_indices.get(&name));
        index.map_or(&[], |&index| &self.named_metadata[index].nodes)
    }

    /// The operands of one named metadata, which is added if it is new.
    pub fn named_metadata_mut(&mut self, name: impl AsRef<[u8]>) -> &mut Vec<MdId> {
        self.undo.before_named_metadata_changes(&self.named_metadata);
        let name = self.intern_symbol(name);
        let index = *self.named_metadata_indices.entry(name).or_insert_with(|| {
            self.named_metadata.push(NamedMetadata { name, nodes: Vec::new() });
            self.named_metadata.len() - 1
        });
        &mut self.named_metadata[index].nodes
    }

    /// Removes one named metadata, and returns its operands.
    pub fn remove_named_metadata(&mut self, name: impl AsRef<[u8]>) -> Option<Vec<MdId>> {
        self.undo.before_named_metadata_changes(&self.named_metadata);
        let index = self.named_metadata_indices.remove(&self.find_symbol(name)?)?;
        self.named_metadata_indices.values_mut().filter(|later| **later > index).for_each(|later| *later -= 1);
        Some(self.named_metadata.remove(index).nodes)
    }
}
