//! Which input's comdat stands for each name of a comdat, and which definition for each symbol.

use hashbrown::HashMap;
use ir_core::{ComdatKind, GlobalKind, GlobalOperand, GlobalRef, Linkage, Module, Name, Symbol};

use super::LinkError;
use super::input::{Header, InputInfo, InputKind};
use crate::map::Cloner;
use crate::module::mover::{Action, Move, MovedGlobal, Mover, Naming};
use crate::module::resolution::{self, Sharing, is_symbol};
use crate::module::{compatible, lists};

/// A name in the [`SymbolTable`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct SymbolId(u32);

#[derive(Default)]
pub(super) struct SymbolTable {
    ids: HashMap<Vec<u8>, SymbolId>,
    entries: Vec<Entry>,
    /// By position: the name of each input that has been entered.
    input_names: HashMap<u32, String>,
    /// The first appending list of each name, without its entries, for later ones to be checked against.
    list_shapes: Module,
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
}

#[derive(Clone, Copy)]
pub(super) struct Winner {
    position: u32,
    pub kind: InputKind,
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

/// What the kinds of comdat other than `any` compare.
struct KeyVariable {
    size: Option<u64>,
    /// The initialiser as text, for `exactmatch`.
    contents: Option<String>,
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

    pub fn comdat_kind(&self) -> Option<ComdatKind> {
        self.comdat.as_ref().map(|winner| winner.kind)
    }

    fn note_mention(&mut self, position: u32) {
        let [highest, second] = self.last_mentions;
        let own = Some(position);
        self.last_mentions = if own > highest { [own, highest] } else { [highest, second.max(own)] };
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
    /// wins. `result` has the target, for an input that states none.
    pub fn enter(&mut self, info: &InputInfo, header: &dyn Header, result: &Module) -> Result<(), LinkError> {
        let module = header.module();
        let position = info.position as u32;
        self.input_names.insert(position, info.name.clone());
        let mut comdats = HashMap::new();
        for global in module.globals() {
            let is_defined = header.defines(global.id());
            let comdat = module.aliasee_object(global.id()).and_then(|object| object.comdat).filter(|_| is_defined);
            let comdat = match comdat.map(|name| (name, comdats.get(&name))) {
                None => None,
                Some((_, Some(&known))) => known,
                Some((name, None)) => *comdats.entry(name).or_insert(self.offer_comdat(info, module, name, result)?),
            };
            if !is_symbol(global) {
                continue;
            }
            let id = self.intern(&global.name());
            self.entry_mut(id).note_mention(position);
            self.note_use(id, info.kind, global, is_defined);
            if !is_defined {
                continue;
            }
            if global.linkage == Linkage::Appending {
                self.check_list(module, global).map_err(|reason| LinkError::clash(&info.name, reason))?;
            }
            let size =
                (global.linkage == Linkage::Common).then(|| resolution::size((module, global), result)).flatten();
            let linkage = global.linkage;
            let offered = Winner { position, kind: info.kind, linkage, is_assembly: false, comdat, size };
            self.offer(id, &global.name(), offered)?;
        }
        for (name, linkage) in assembly_definitions(header) {
            let id = self.intern(&name);
            let offered = Winner { position, kind: info.kind, linkage, is_assembly: true, comdat: None, size: None };
            self.offer(id, &name, offered)?;
        }
        Ok(())
    }

    fn note_use(&mut self, id: SymbolId, kind: InputKind, global: GlobalRef<'_>, is_defined: bool) {
        let entry = self.entry_mut(id);
        entry.is_undefined |= is_undefined(global, is_defined);
        if is_defined && kind == InputKind::Whole && !global.linkage.is_discardable() {
            entry.exported_as.get_or_insert(global.linkage);
        }
        // A library's own definition says nothing of the one that the program has.
        if kind == InputKind::Whole || !is_defined || global.linkage == Linkage::Common {
            let own = Sharing::of(global.props());
            entry.sharing = Some(entry.sharing.map_or(own, |others| others.join(own)));
        }
    }

    fn check_list(&mut self, module: &Module, list: GlobalRef<'_>) -> Result<(), crate::error::CloneError> {
        if self.list_shapes.find_global(list.name()).is_some() {
            return compatible::check_lists(module, list.id(), &self.list_shapes);
        }
        // One that is no array is the verifier's to report.
        if list.kind() != GlobalKind::Variable || lists::element_type(module, list.id()).is_none() {
            return Ok(());
        }
        let mut shape = Move::default();
        if lists::is_too_long_to_spell(module, list.id()) {
            let action = Action::Define(None);
            shape.globals.push(MovedGlobal { old: list.id(), action, naming: Naming::Keep, keeps_comdat: false });
        } else {
            shape.entries.push((list.id(), Vec::new()));
        }
        let mut mover = Mover::default();
        mover.run(&mut self.list_shapes, &mut Cloner::importing(module), &shape);
        mover.finish(&mut self.list_shapes);
        Ok(())
    }

    fn offer(&mut self, id: SymbolId, name: &[u8], new: Winner) -> Result<(), LinkError> {
        let Some(old) = self.entry(id).winner else {
            self.entry_mut(id).winner = Some(new);
            return Ok(());
        };
        let [first, second] = [old, new].map(|winner| &self.input_names[&winner.position]);
        let name = || String::from_utf8_lossy(name).into_owned();
        let clash = |reason| LinkError::clash(second, crate::error::CloneError::SymbolClash { name: name(), reason });
        let is_discarded = |winner: Winner| {
            winner.comdat.is_some_and(|comdat| !self.entry(comdat).keeps_comdat(winner.position as usize))
        };
        use Linkage::*;
        let new_wins = match (old.linkage, new.linkage) {
            (Appending, Appending) => false,
            (Appending, _) | (_, Appending) => return Err(clash("it is an appending list in only one of the modules")),
            _ if is_discarded(new) => false,
            _ if is_discarded(old) => true,
            (AvailableExternally, _) => true,
            (External, External) if new.kind == InputKind::Whole || new.is_assembly => {
                return Err(LinkError::MultiplyDefined { name: name(), first: first.clone(), second: second.clone() });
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

    /// `None` for a comdat that competes with no other.
    fn offer_comdat(
        &mut self,
        info: &InputInfo,
        module: &Module,
        name: Symbol,
        result: &Module,
    ) -> Result<Option<SymbolId>, LinkError> {
        use ComdatKind::*;
        let Some(kind) = module.comdat(name).filter(|_| compatible::private_leader(module, name).is_none()) else {
            return Ok(None);
        };
        let name = module.symbol(name);
        let id = self.intern(&name);
        let offered = || {
            let key = KeyVariable::of(module, name, kind, result).map(Box::new);
            ComdatWinner { position: info.position as u32, input_kind: info.kind, kind, key }
        };
        let Some(old) = &mut self.entries[id.0 as usize].comdat else {
            self.entry_mut(id).comdat = Some(offered());
            return Ok(Some(id));
        };
        let first = old.position;
        let refusal = |reason| LinkError::Comdat {
            name: name.to_string(),
            first: self.input_names[&first].clone(),
            second: info.name.clone(),
            reason,
        };
        old.kind = match (old.kind, kind) {
            (Any, Largest) | (Largest, Any) => Largest,
            (old, new) if old == new => old,
            _ => return Err(refusal("they are of different kinds")),
        };
        if matches!(old.kind, Any | NoDeduplicate) {
            return Ok(Some(id));
        }
        let new = offered();
        let keys = old.key.as_deref().zip(new.key.as_deref());
        let (old_key, new_key) = keys.ok_or_else(|| refusal("its kind needs a variable of its name in each"))?;
        match old.kind {
            Largest if new_key.size > old_key.size && new.input_kind == old.input_kind => {
                *old = ComdatWinner { kind: Largest, ..new };
            }
            SameSize if new_key.size != old_key.size => return Err(refusal("they differ in size")),
            ExactMatch if new_key.contents != old_key.contents => return Err(refusal("they differ in their contents")),
            _ => {}
        }
        Ok(Some(id))
    }
}

impl KeyVariable {
    fn of(module: &Module, comdat: Name<'_>, kind: ComdatKind, result: &Module) -> Option<Self> {
        let key =
            module.aliasee_object(module.find_global(comdat)?).filter(|key| key.kind() == GlobalKind::Variable)?;
        let initializer = key.operand(GlobalOperand::Target).filter(|_| kind == ComdatKind::ExactMatch);
        let text = |value| format!("{} {}", module.display_type(key.value_type()), module.display_constant(value));
        Some(Self { size: resolution::size((module, key), result), contents: initializer.map(text) })
    }
}

/// Whether a symbol makes a linker look for its definition in libraries. A weak reference does not.
pub(super) fn is_undefined(global: GlobalRef<'_>, is_defined: bool) -> bool {
    if is_defined { global.linkage == Linkage::AvailableExternally } else { global.linkage != Linkage::ExternWeak }
}

/// The symbols that an input defines in its assembly alone.
pub(super) fn assembly_definitions(header: &dyn Header) -> Vec<(Vec<u8>, Linkage)> {
    let _ = header;
    Vec::new()
}
