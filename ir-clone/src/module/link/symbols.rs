//! Which input's comdat stands for each name of a comdat, and which definition for each symbol.

use hashbrown::HashMap;
use ir_core::{ComdatKind, Linkage, Name};

use super::LinkError;
use super::header::{Definition, Header, HeaderComdat, HeaderSymbol, KeyVariable};
use super::input::{InputInfo, InputKind};
use crate::error::CloneError;
use crate::module::resolution::{self, Sharing};

/// A name in the [`SymbolTable`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct SymbolId(u32);

#[derive(Default)]
pub(super) struct SymbolTable {
    ids: HashMap<Vec<u8>, SymbolId>,
    entries: Vec<Entry>,
    /// By position: the name of each input that has been entered.
    input_names: HashMap<u32, String>,
    /// The labels that assembly does not export, with their names.
    local_labels: Vec<(SymbolId, Vec<u8>)>,
    pub has_assembly: bool,
}

/// All that the inputs say of one name, as a symbol and as a comdat.
#[derive(Default)]
pub(super) struct Entry {
    pub winner: Option<Winner>,
    comdat: Option<ComdatWinner>,
    /// The two highest positions that mention the symbol, the highest first.
    last_mentions: [Option<u32>; 2],
    /// What the code of all the inputs counts on.
    pub sharing: Option<Sharing>,
    /// The linkage of the first definition that a whole input exports.
    pub exported_as: Option<Linkage>,
    /// Whether an input has a declaration, other than a weak one, that a library may satisfy.
    pub is_undefined: bool,
    /// Whether the assembly of an input that has no global of this name uses the name.
    pub is_used_by_assembly: bool,
    /// The position of the input whose assembly has a label of this name, exported or not.
    label: Option<u32>,
}

#[derive(Clone, Copy)]
pub(super) struct Winner {
    position: u32,
    pub kind: InputKind,
    is_member: bool,
    pub linkage: Linkage,
    /// Whether module assembly defines it, so that the IR only declares it.
    is_assembly: bool,
    comdat: Option<SymbolId>,
    /// Of a common symbol.
    size: Option<u64>,
}

struct ComdatWinner {
    position: u32,
    input_kind: InputKind,
    kind: ComdatKind,
    /// `None` if no variable has the comdat's name.
    key: Option<Box<KeyVariable>>,
}

impl Entry {
    /// Whether the IR of the input at this position has the winning definition.
    pub fn is_won_by(&self, position: usize) -> bool {
        self.winner.is_some_and(|winner| winner.position as usize == position && !winner.is_assembly)
    }

    /// Whether an input from position `start` on, other than the one at `own`, mentions the symbol.
    pub fn is_mentioned_from(&self, start: usize, own: usize) -> bool {
        self.last_mentions.iter().flatten().any(|&position| position as usize >= start && position as usize != own)
    }

    /// Whether the input's members of the comdat of this name are kept: its comdat wins, or is `nodeduplicate`.
    pub fn keeps_comdat(&self, position: usize) -> bool {
        let comdat = self.comdat.as_ref();
        comdat.is_none_or(|winner| winner.position as usize == position || winner.kind == ComdatKind::NoDeduplicate)
    }

    /// Whether a local of the input at this position would be taken for what another input's assembly names.
    pub fn is_in_other_assembly(&self, position: usize) -> bool {
        self.is_used_by_assembly || self.label.is_some_and(|owner| owner as usize != position)
    }

    pub fn comdat_kind(&self) -> Option<ComdatKind> {
        self.comdat.as_ref().map(|winner| winner.kind)
    }

    fn note_mention(&mut self, position: u32, kind: InputKind, symbol: &HeaderSymbol) {
        let [highest, second] = self.last_mentions;
        let own = Some(position);
        self.last_mentions = if own > highest { [own, highest] } else { [highest, second.max(own)] };
        self.is_undefined |= symbol.is_undefined();
        if symbol.definition == Definition::NamedInAssembly {
            self.is_used_by_assembly = true;
            return;
        }
        let is_defined = symbol.definition.exists();
        if is_defined && kind == InputKind::Whole && !symbol.linkage.is_discardable() {
            self.exported_as.get_or_insert(symbol.linkage);
        }
        // A library's own definition says nothing of the one that the program has.
        if kind == InputKind::Whole || !is_defined || symbol.linkage == Linkage::Common {
            self.sharing = Some(self.sharing.map_or(symbol.sharing, |others| others.join(symbol.sharing)));
        }
    }
}

impl SymbolTable {
    pub fn intern(&mut self, name: &[u8]) -> SymbolId {
        let next = SymbolId(self.entries.len().try_into().expect("a link has under 2^32 names"));
        let id = *self.ids.entry_ref(name).or_insert(next);
        if id == next {
            self.entries.push(Entry::default());
        }
        id
    }

    pub fn find(&self, name: Name<'_>) -> Option<SymbolId> {
        self.ids.get(name.as_bytes()).copied()
    }

    pub fn entry(&self, id: SymbolId) -> &Entry {
        &self.entries[id.0 as usize]
    }

    fn entry_mut(&mut self, id: SymbolId) -> &mut Entry {
        &mut self.entries[id.0 as usize]
    }

    /// Enters the comdats and symbols of an input that takes part. Of two that are as strong, the first to be entered
    /// wins.
    pub fn enter(&mut self, info: &InputInfo, header: &Header) -> Result<(), LinkError> {
        let position = info.position as u32;
        self.input_names.insert(position, info.name.clone());
        self.has_assembly |= !header.outline.assembly.is_empty();
        let comdats = header.comdats.iter().map(|comdat| self.offer_comdat(info, header.name(&comdat.name), comdat));
        let comdats: Vec<SymbolId> = comdats.collect::<Result<_, _>>()?;
        for symbol in &header.symbols {
            let name = header.name(&symbol.name);
            let id = match symbol.comdat {
                Some(index) if header.comdats[index].name == symbol.name => comdats[index],
                _ => self.intern(name),
            };
            if symbol.definition == Definition::InAssembly {
                self.add_label(id, name, position, symbol.linkage)?;
            } else {
                self.entry_mut(id).note_mention(position, info.kind, symbol);
            }
            if symbol.definition.exists() && !symbol.linkage.is_local() {
                let offered = Winner {
                    position,
                    kind: info.kind,
                    is_member: info.is_member,
                    linkage: symbol.linkage,
                    is_assembly: symbol.definition == Definition::InAssembly,
                    comdat: symbol.comdat.map(|index| comdats[index]),
                    size: symbol.size,
                };
                self.offer(id, name, offered)?;
            }
        }
        Ok(())
    }

    fn add_label(&mut self, id: SymbolId, name: &[u8], position: u32, linkage: Linkage) -> Result<(), LinkError> {
        if let Some(first) = self.entry_mut(id).label.replace(position) {
            let reason = format!("the assembly of {} defines it too", self.input_names[&first]);
            return Err(self.label_error(position, name, reason));
        }
        if linkage.is_local() {
            self.local_labels.push((id, name.to_vec()));
        }
        Ok(())
    }

    fn label_error(&self, position: u32, name: &[u8], reason: String) -> LinkError {
        let input = self.input_names[&position].clone();
        LinkError::Assembly { input, name: String::from_utf8_lossy(name).into(), reason }
    }

    /// Settles what depends on all the inputs, once they have been entered.
    pub fn finish(&mut self) -> Result<(), LinkError> {
        for (id, name) in &self.local_labels {
            let entry = self.entry(*id);
            let owner = entry.label.expect("it is a label");
            if let Some(other) = entry.last_mentions.into_iter().flatten().find(|&position| position != owner) {
                let reason = format!("it is not exported, and {} means another symbol by it", self.input_names[&other]);
                return Err(self.label_error(owner, name, reason));
            }
        }
        // What only a discarded comdat defines is undefined. As in LLVM, a `linkonce` copy may still serve its users.
        for index in 0..self.entries.len() {
            let Some(winner) = self.entries[index].winner.filter(|&winner| self.is_discarded(winner)) else { continue };
            self.entries[index].exported_as = None;
            if !matches!(winner.linkage, Linkage::LinkOnce | Linkage::LinkOnceOdr) {
                self.entries[index].winner = None;
            }
        }
        Ok(())
    }

    fn is_discarded(&self, definition: Winner) -> bool {
        definition.comdat.is_some_and(|comdat| !self.entry(comdat).keeps_comdat(definition.position as usize))
    }

    fn offer(&mut self, id: SymbolId, name: &[u8], new: Winner) -> Result<(), LinkError> {
        let Some(old) = self.entry(id).winner else {
            self.entry_mut(id).winner = Some(new);
            return Ok(());
        };
        let input_name = |winner: Winner| self.input_names[&winner.position].clone();
        let name = || String::from_utf8_lossy(name).into_owned();
        let clash = |reason| LinkError::clash(&input_name(new), CloneError::SymbolClash { name: name(), reason });
        use Linkage::*;
        let new_wins = match (old.linkage, new.linkage) {
            (Appending, Appending) => false,
            (Appending, _) | (_, Appending) => return Err(clash("it is an appending list in only one of the modules")),
            _ if self.is_discarded(new) => false,
            _ if self.is_discarded(old) => true,
            (AvailableExternally, _) => true,
            // A program may override a library's definition. Two members of archives clash, as in a linker.
            (External, External)
                if new.kind == InputKind::Whole
                    || new.is_assembly
                    || new.is_member && old.is_member && old.kind == new.kind =>
            {
                return Err(LinkError::MultiplyDefined {
                    name: name(),
                    first: input_name(old),
                    second: input_name(new),
                });
            }
            (Common, Common) => new.size > old.size,
            // Any copy will do, and the one in assembly cannot be dropped.
            (LinkOnceOdr | WeakOdr, _) if new.is_assembly => true,
            // To a linker these are all weak, so the program's own stays.
            (_, LinkOnce | LinkOnceOdr | Weak | WeakOdr) if new.kind > old.kind => false,
            (old, new) => resolution::is_stronger(new, old),
        };
        let (winner, loser) = if new_wins { (new, old) } else { (old, new) };
        if loser.is_assembly && !winner.is_assembly {
            return Err(clash("module assembly defines it, and cannot give way to another module's definition"));
        }
        self.entry_mut(id).winner = Some(winner);
        Ok(())
    }

    fn offer_comdat(&mut self, info: &InputInfo, name: &[u8], new: &HeaderComdat) -> Result<SymbolId, LinkError> {
        use ComdatKind::*;
        let id = self.intern(name);
        let position = info.position as u32;
        let offered = |kind| ComdatWinner { position, input_kind: info.kind, kind, key: new.key.clone() };
        let Some(old) = &mut self.entries[id.0 as usize].comdat else {
            self.entry_mut(id).comdat = Some(offered(new.kind));
            return Ok(id);
        };
        let first = old.position;
        let refusal = |reason| LinkError::Comdat {
            name: String::from_utf8_lossy(name).into(),
            first: self.input_names[&first].clone(),
            second: info.name.clone(),
            reason,
        };
        old.kind = match (old.kind, new.kind) {
            (Any, Largest) | (Largest, Any) => Largest,
            (old, new) if old == new => old,
            _ => return Err(refusal("they are of different kinds")),
        };
        if matches!(old.kind, Any | NoDeduplicate) || new.has_local_key && new.key.is_none() {
            return Ok(id);
        }
        let keys = old.key.as_deref().zip(new.key.as_deref());
        let (old_key, new_key) = keys.ok_or_else(|| refusal("its kind needs a variable of its name in each"))?;
        match old.kind {
            Largest if new_key.size > old_key.size && info.kind == old.input_kind => *old = offered(Largest),
            SameSize if new_key.size != old_key.size => return Err(refusal("they differ in size")),
            ExactMatch if new_key.contents != old_key.contents => return Err(refusal("they differ in their contents")),
            _ => {}
        }
        Ok(id)
    }
}
