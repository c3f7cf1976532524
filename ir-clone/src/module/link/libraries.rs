//! Which libraries take part in a link, and in which order.
//!
//! As in a linker, a library takes part if it is the first to define a symbol that is undefined so far. That follows
//! from the symbols alone, so it also holds for a symbol that only code which the result will not have refers to.
//!
//! A library is moved after those that need it, as far as cycles allow, so that it is known by then which of its
//! definitions are wanted. A *wave* is a run of libraries that do not need each other, and so can be read together.

use std::collections::BTreeSet;

use hashbrown::HashMap;
use ir_core::Linkage;

use super::header::Header;
use super::symbols::{SymbolId, SymbolTable};

/// The symbols of the libraries, each of which is known by its index in the order of adding.
#[derive(Default)]
pub(super) struct Libraries {
    libraries: Vec<Library>,
    /// The first library that defines each symbol.
    providers: HashMap<SymbolId, usize>,
}

#[derive(Default)]
struct Library {
    defined: Vec<SymbolId>,
    undefined: Vec<SymbolId>,
}

impl Libraries {
    pub fn add(&mut self, header: &Header, symbols: &mut SymbolTable) {
        let mut library = Library::default();
        for symbol in &header.symbols {
            if symbol.is_undefined() {
                library.undefined.push(symbols.intern(header.name(&symbol.name)));
            } else if symbol.definition.exists() && symbol.linkage != Linkage::Appending && !symbol.linkage.is_local() {
                library.defined.push(symbols.intern(header.name(&symbol.name)));
            }
        }
        for &symbol in &library.defined {
            self.providers.entry(symbol).or_insert(self.libraries.len());
        }
        self.libraries.push(library);
    }

    /// The libraries that take part, in waves. `symbols` has the whole inputs.
    pub fn choose(&self, symbols: &SymbolTable) -> Vec<Vec<usize>> {
        let is_lacking = |symbol: SymbolId| {
            symbols.entry(symbol).winner.is_none_or(|winner| winner.linkage == Linkage::AvailableExternally)
        };
        let with_provider = |&symbol: &SymbolId| Some((*self.providers.get(&symbol)?, symbol));
        let undefined = self.providers.keys().filter(|&&symbol| symbols.entry(symbol).is_undefined);
        let mut pending: BTreeSet<_> = undefined.filter_map(with_provider).collect();
        let mut chosen = BTreeSet::new();
        // For each symbol, the first of the chosen libraries that defines it.
        let mut definers = HashMap::new();
        while let Some((index, symbol)) = pending.pop_first() {
            if !is_lacking(symbol) || definers.contains_key(&symbol) {
                continue;
            }
            chosen.insert(index);
            for &symbol in &self.libraries[index].defined {
                let first = definers.entry(symbol).or_insert(index);
                *first = index.min(*first);
            }
            pending.extend(self.libraries[index].undefined.iter().filter_map(with_provider));
        }
        let mut needs = vec![Vec::new(); self.libraries.len()];
        for &index in &chosen {
            needs[index].extend(self.libraries[index].undefined.iter().filter_map(|symbol| definers.get(symbol)));
            needs[index].sort_unstable();
        }
        in_waves(&users_first(chosen, needs.clone()), &needs)
    }
}

/// The reverse post-order of a search that goes to the last library first, so that libraries which do not need each
/// other keep their order.
fn users_first(chosen: BTreeSet<usize>, mut needs: Vec<Vec<usize>>) -> Vec<usize> {
    let mut is_seen = vec![false; needs.len()];
    let mut order = Vec::new();
    for root in chosen.into_iter().rev() {
        let mut path = Vec::new();
        if !std::mem::replace(&mut is_seen[root], true) {
            path.push(root);
        }
        while let Some(&user) = path.last() {
            match needs[user].pop() {
                Some(needed) if !std::mem::replace(&mut is_seen[needed], true) => path.push(needed),
                Some(_) => {}
                None => order.extend(path.pop()),
            }
        }
    }
    order.reverse();
    order
}

fn in_waves(order: &[usize], needs: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut waves: Vec<Vec<usize>> = Vec::new();
    // For each library, how many waves there were when one that needs it was last placed.
    let mut needed_in = vec![0; needs.len()];
    for &index in order {
        if needed_in[index] == waves.len() {
            waves.push(Vec::new());
        }
        waves.last_mut().expect("the first library begins a wave").push(index);
        for &needed in &needs[index] {
            needed_in[needed] = waves.len();
        }
    }
    waves
}
