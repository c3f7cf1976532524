//! The one mapper that every copy goes through.
//!
//! A [`Cloner`] holds the options and what has been imported so far, and a [`ValueMap`] what one copy made
//! of one function. For the length of a copy, `Translator` joins them into a `Mapper` of all that belongs
//! to a module, and `Copier` adds the function's own values and blocks. *Foreign* means of the source module, where
//! that is not the destination. Every answer is memoised, so a copy costs one visit of each thing that its code reaches.

/// Methods of a `Mapper` that pass the question on to the mapper in one of its fields.
macro_rules! forward {
    ($to:tt; $($method:ident: $id:ty),*) => {$(
        #[inline]
        fn $method(&mut self, id: $id) -> $id {
            self.$to.$method(id)
        }
    )*};
}

mod cloner;
mod constants;
mod copier;
mod fitter;
mod foreign_metadata;
mod globals;
mod id_map;
mod metadata;
mod odr_types;
mod retype;
mod translator;
mod types;
mod value_map;

pub(crate) use cloner::DestinationIndex;
pub use cloner::{Cloner, GlobalPolicy, Hooks, MetadataPolicy, Unmapped};
pub(crate) use copier::{Copier, KeepBlocks};
pub(crate) use fitter::Fitter;
pub(crate) use id_map::{IdMap, MAX_DENSE};
pub(crate) use odr_types::OdrTypes;
pub(crate) use translator::{KeepIds, Memo, OnlyMetadata, Translator};
pub use value_map::ValueMap;
