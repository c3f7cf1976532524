//! The variables that hold addresses of a function's blocks, or addresses of such variables.

use hashbrown::HashSet;
use ir_core::analysis::references::{DependencyKind, Extent, ReferenceWalk};
use ir_core::{FunctionRef, GlobalId, GlobalKind, GlobalUse, Linkage};

use crate::module::resolution::is_symbol;

pub(super) struct BlockTables {
    pub variables: HashSet<GlobalId>,
    /// Whether other code can hand the function an address, which a copy of the tables would not replace.
    pub escape: bool,
}

impl BlockTables {
    pub fn of(function: FunctionRef<'_>) -> Self {
        let module = function.module();
        let mut tables = Self { variables: HashSet::new(), escape: false };
        let mut held: Vec<_> = module.block_addresses(function.id()).map(|(address, _)| address).collect();
        while let Some(value) = held.pop() {
            let uses = module.global_uses(value);
            let holders = uses.iter().filter(|site| !site.is_metadata()).filter_map(GlobalUse::owner);
            for holder in holders.filter(|&holder| holder != function.id().global()).map(|holder| module.global(holder))
            {
                if holder.kind() != GlobalKind::Variable {
                    tables.escape = true;
                } else if holder.linkage != Linkage::Appending && tables.variables.insert(holder.id()) {
                    tables.escape |= is_symbol(holder) && !holder.constant;
                    held.push(holder.id().into());
                }
            }
        }
        tables
    }

    /// The tables that the function's own code leads to.
    pub fn reached_by(function: FunctionRef<'_>) -> Vec<GlobalId> {
        let mut unreached = Self::of(function).variables;
        let mut reached = Vec::new();
        let mut pending = vec![function.id().global()];
        while let Some(holder) = pending.pop().filter(|_| !unreached.is_empty()) {
            for edge in ReferenceWalk::new().global(function.module(), holder, Extent::Whole) {
                if edge.kind == DependencyKind::Address && unreached.remove(&edge.global) {
                    reached.push(edge.global);
                    pending.push(edge.global);
                }
            }
        }
        reached
    }
}
