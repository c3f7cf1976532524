//! Which input's comdat stands for each name of a comdat, and which definition for each symbol.

use hashbrown::HashMap;
use ir_core::{ComdatKind, GlobalId, GlobalKind, GlobalOperand, Linkage, Mapper, Name, Symbol};

use super::LinkError;
use super::input::{Input, InputGlobal, InputKind};
use crate::module::resolution::is_symbol;
use crate::module::{compatible, resolution};

#[derive(Default)]
pub(super) struct SymbolTable {
    /// By name: the input whose comdat wins, and the selection kind of the result.
    comdats: HashMap<Vec<u8>, (usize, ComdatKind)>,
    /// By name: the winning definition. For an appending list, that is the first input's.
    definitions: HashMap<Vec<u8>, InputGlobal>,
}

impl SymbolTable {
    pub fn resolve(inputs: &[Input<'_>]) -> Result<Self, LinkError> {
        let mut symbols = Self::default();
        for (index, input) in inputs.iter().enumerate() {
            for &(name, kind) in
                input.module().comdats().iter().filter(|&&(name, _)| !input.comdats.of(name).is_empty())
            {
                symbols.offer_comdat(inputs, index, input.module().symbol(name), kind)?;
            }
        }
        for (index, input) in inputs.iter().enumerate() {
            for global in
                input.module().globals().filter(|&global| is_symbol(global) && input.source.defines(global.id()))
            {
                let new = InputGlobal { input: index, global: global.id() };
                let old = symbols.definition(global.name());
                if old.map_or(Ok(true), |old| symbols.replaces(inputs, new, old))? {
                    symbols.definitions.insert(global.name().to_vec(), new);
                }
            }
        }
        Ok(symbols)
    }

    pub fn definition(&self, name: Name<'_>) -> Option<InputGlobal> {
        self.definitions.get(name.as_bytes()).copied()
    }

    pub fn comdat_kind(&self, name: Name<'_>) -> ComdatKind {
        self.comdats[name.as_bytes()].1
    }

    /// Whether this input's members of a comdat are kept: its comdat wins, or is `nodeduplicate`.
    pub fn keeps_comdat(&self, inputs: &[Input<'_>], input: usize, name: Symbol) -> bool {
        let kept = self.comdats.get(inputs[input].module().symbol(name).as_bytes());
        kept.is_none_or(|&(winner, kind)| winner == input || kind == ComdatKind::NoDeduplicate)
    }

    /// Whether a definition is in a comdat that has lost to another input's.
    fn is_discarded(&self, inputs: &[Input<'_>], origin: InputGlobal) -> bool {
        let comdat = inputs[origin.input].module().aliasee_object(origin.global).and_then(|object| object.comdat);
        comdat.is_some_and(|name| !self.keeps_comdat(inputs, origin.input, name))
    }

    /// Whether a later definition of a symbol wins over the earlier one.
    fn replaces(&self, inputs: &[Input<'_>], new: InputGlobal, old: InputGlobal) -> Result<bool, LinkError> {
        let (second, first) = (&inputs[new.input], &inputs[old.input]);
        let offered = second.global(new.global);
        let present = first.global(old.global);
        let linkages = (offered.1.linkage, present.1.linkage);
        if linkages.0 == Linkage::Appending || linkages.1 == Linkage::Appending {
            let (list, other) = if linkages.0 == Linkage::Appending { (offered, present) } else { (present, offered) };
            return compatible::check_lists(list.0, list.1.id(), other.0)
                .map(|()| false)
                .map_err(|why| second.refusal(why));
        }
        Ok(match (self.is_discarded(inputs, new), self.is_discarded(inputs, old), linkages) {
            _ if second.kind > first.kind => false,
            (true, ..) => false,
            (_, true, _) | (.., (Linkage::AvailableExternally, Linkage::AvailableExternally)) => true,
            (.., (Linkage::External, Linkage::External)) if second.kind == InputKind::Whole => {
                let name = offered.1.name().to_string();
                let (first, second) = (first.name.clone(), second.name.clone());
                return Err(LinkError::MultiplyDefined { name, first, second });
            }
            _ => resolution::is_stronger(offered, present),
        })
    }

    fn offer_comdat(
        &mut self,
        inputs: &[Input<'_>],
        index: usize,
        name: Name<'_>,
        kind: ComdatKind,
    ) -> Result<(), LinkError> {
        use ComdatKind::*;
        let Some((winner, kept)) = self.comdats.get_mut(name.as_bytes()) else {
            self.comdats.insert(name.to_vec(), (index, kind));
            return Ok(());
        };
        let (first, second) = (&inputs[*winner], &inputs[index]);
        let refusal = |reason| LinkError::Comdat {
            name: name.to_string(),
            first: first.name.clone(),
            second: second.name.clone(),
            reason,
        };
        *kept = match (*kept, kind) {
            (Any, Largest) | (Largest, Any) => Largest,
            (old, new) if old == new => old,
            _ => return Err(refusal("they are of different kinds")),
        };
        if matches!(kept, Any | NoDeduplicate) {
            return Ok(());
        }
        let keys = key_variable(first, name).zip(key_variable(second, name));
        let (old, new) = keys.ok_or_else(|| refusal("its kind needs a variable of its name in each"))?;
        let (old, new) = (first.global(old), second.global(new));
        let old_size = resolution::size(old, new.0);
        let new_size = resolution::size(new, old.0);
        let contents = [old, new].map(|(module, key)| (module, key.operand(GlobalOperand::Target)));
        match kept {
            Largest if new_size > old_size && second.kind == first.kind => *winner = index,
            SameSize if new_size != old_size => return Err(refusal("they differ in size")),
            ExactMatch if !compatible::are_equal(contents, |translator, value| Some(translator.value(value?))) => {
                return Err(refusal("they differ in their contents"));
            }
            _ => {}
        }
        Ok(())
    }
}

fn key_variable(input: &Input<'_>, comdat: Name<'_>) -> Option<GlobalId> {
    let key = input.module().aliasee_object(input.module().find_global(comdat)?)?;
    (key.kind() == GlobalKind::Variable).then(|| key.id())
}
