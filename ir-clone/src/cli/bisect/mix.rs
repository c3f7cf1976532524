//! Modules between a step's input and its result.
//!
//! A pass is any closure, so it cannot be asked to change fewer functions. Instead a *mix* is the result with some
//! functions *restored*: their bodies, attributes and metadata are imported from the input. A global's *twin* is the
//! same global in the result. Restored code uses the twins, and brings along what has none.
//!
//! Old code cannot use a function that is now called in another way, or a variable that is gone or has another type.
//! A function that has such code is *pinned*: it stays as the step left it, in every mix.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use ir_core::analysis::references::{DependencyKind, Extent, ReferenceWalk};
use ir_core::spec::attributes::{Abi, KeywordInfo};
use ir_core::{AttrKind, AttrSlot, FunctionId, FunctionRef, GlobalId, GlobalKind, GlobalRef};
use ir_core::{Module, PartPrinter, Value};

use crate::cli::names::shown;
use crate::error::CloneError;
use crate::map::{Cloner, GlobalPolicy, Hooks, ValueMap};

/// A function that the step changed: its id in the input, and in the result.
#[derive(Clone, Copy)]
struct Changed {
    old: FunctionId,
    new: FunctionId,
}

pub struct Mixer<'m> {
    before: &'m Module,
    after: &'m Module,
    twins: HashMap<GlobalId, GlobalId>,
    /// The functions that can be restored. A mix is given as indices in this list.
    changed: Vec<Changed>,
    /// For each pinned function, its name and why it is pinned.
    pub pinned: Vec<String>,
}

impl<'m> Mixer<'m> {
    pub fn new(before: &'m Module, after: &'m Module) -> Self {
        let mut mixer = Self { before, after, twins: twins(before, after), changed: Vec::new(), pinned: Vec::new() };
        let obstacles = mixer.obstacles();
        let is_address_taken = |id| before.direct_calls(id).len() < before.global_uses(id).len();
        let pins_indirect_calls = obstacles.retyped.iter().any(|&id| is_address_taken(id));
        // Each function is tried on a module that is thrown away, as a refusal leaves it with no body.
        let mut trial = after.clone();
        let mut hooks = Twins(&mixer.twins);
        let mut cloner = restorer(before, &mut hooks);
        for changed in mixer.changed_functions() {
            let mut uses = references(before, changed.old.global());
            let reason = if obstacles.retyped.contains(&changed.old) {
                Some("its signature changed".into())
            } else if let Some(cause) = uses.find_map(|global| obstacles.causes.get(&global)) {
                Some(format!("it needs {cause}"))
            } else if pins_indirect_calls && has_indirect_call(before.function(changed.old)) {
                Some("it has an indirect call, and a function whose address is taken has a new signature".into())
            } else {
                restore(&mut cloner, before, &mut trial, changed).err().map(|refusal| refusal.to_string())
            };
            match reason {
                Some(reason) => mixer.pinned.push(format!("{}: {reason}", label(after, changed.new.global()))),
                None => mixer.changed.push(changed),
            }
        }
        mixer
    }

    /// How many functions can be restored.
    pub fn count(&self) -> usize {
        self.changed.len()
    }

    pub fn label(&self, index: usize) -> String {
        label(self.after, self.changed[index].new.global())
    }

    /// The definitions that the step added and that a function leads to. They run only when it is not restored.
    pub fn added_for(&self, index: usize) -> Vec<String> {
        let mut seen: HashSet<GlobalId> = self.twins.values().copied().collect();
        let mut reached = vec![self.changed[index].new.global()];
        let mut next = 0;
        while let Some(&user) = reached.get(next) {
            let definitions = references(self.after, user).filter(|&id| !self.after.global(id).is_declaration());
            reached.extend(definitions.filter(|&id| seen.insert(id)));
            next += 1;
        }
        reached[1..].iter().map(|&id| label(self.after, id)).collect()
    }

    /// A valid module in which the functions of `kept` are as the step left them, and the others are restored.
    pub fn mix(&self, kept: &[usize]) -> Result<Module> {
        let kept: HashSet<usize> = kept.iter().copied().collect();
        let mut module = self.after.clone();
        let mut hooks = Twins(&self.twins);
        let mut cloner = restorer(self.before, &mut hooks);
        for index in (0..self.count()).filter(|index| !kept.contains(index)) {
            restore(&mut cloner, self.before, &mut module, self.changed[index])?;
        }
        ir_core::verify(&module)?;
        Ok(module)
    }

    /// The definitions that may differ from their twins, in the input's order.
    fn changed_functions(&self) -> Vec<Changed> {
        let differences = ir_core::diff(self.before, self.after);
        let names: HashSet<Vec<u8>> = differences.into_iter().filter_map(|difference| difference.symbol).collect();
        let changed = |old: FunctionId| {
            let twin = self.after.global(*self.twins.get(&old.global())?);
            let is_same_name = !twin.name().is_empty() && twin.name() == self.before.global(old).name();
            let may_differ = !is_same_name || names.contains(twin.name().as_bytes());
            let new = twin.as_function()?;
            (may_differ && !twin.is_declaration()).then_some(Changed { old, new })
        };
        self.before.definitions().into_iter().filter_map(changed).collect()
    }

    fn obstacles(&self) -> Obstacles {
        let (before, after) = (self.before, self.after);
        let mut old_printer = PartPrinter::new(before);
        let mut new_printer = PartPrinter::new(after);
        let mut obstacles = Obstacles::default();
        let mut pending = Vec::new();
        let mut removed_users = HashMap::<GlobalId, Vec<GlobalId>>::new();
        for old in before.globals() {
            let what = match self.twins.get(&old.id()).map(|&twin| after.global(twin)) {
                Some(new) if old_printer.ty(old.value_type()) == new_printer.ty(new.value_type()) => {
                    if old.calling_conv == new.calling_conv && abi_attrs(before, old) == abi_attrs(after, new) {
                        continue;
                    }
                    "which is called in another way"
                }
                Some(_) => "whose type changed",
                // A copy would be a second variable beside the one that took its place.
                None if old.kind() == GlobalKind::Variable && !old.constant && !old.is_declaration() => {
                    "which was removed"
                }
                None => {
                    references(before, old.id()).for_each(|used| removed_users.entry(used).or_default().push(old.id()));
                    continue;
                }
            };
            obstacles.retyped.extend(old.as_function());
            pending.push((old.id(), format!("{}, {what}", label(before, old.id()))));
        }
        // What has no twin is brought along, so its needs count too.
        while let Some((global, cause)) = pending.pop() {
            let users = removed_users.remove(&global).unwrap_or_default();
            pending.extend(users.into_iter().map(|user| (user, cause.clone())));
            obstacles.causes.entry(global).or_insert(cause);
        }
        obstacles
    }
}

/// The input's globals that restored code cannot use.
#[derive(Default)]
struct Obstacles {
    /// For each, the global that is the cause, and what became of it.
    causes: HashMap<GlobalId, String>,
    /// Those that are functions with a new signature.
    retyped: HashSet<FunctionId>,
}

/// A twin has the same name. An unnamed or renamed global has the same id, unless the step built a new module.
fn twins(before: &Module, after: &Module) -> HashMap<GlobalId, GlobalId> {
    let by_name = |old: GlobalRef<'_>| after.find_global(old.name()).filter(|_| !old.name().is_empty());
    let keeps_ids =
        before.globals().all(|old| by_name(old).is_none_or(|new| new == old.id() || !before.has_global(new)));
    let by_id = |old: GlobalRef<'_>| {
        let is_same = keeps_ids && after.has_global(old.id()) && after.global(old.id()).kind() == old.kind();
        is_same.then_some(old.id())
    };
    // A table of block addresses belongs to one body, so a restored function brings its own.
    let is_table = |old: GlobalRef<'_>| {
        let edges = || ReferenceWalk::new().global(before, old.id(), Extent::Whole);
        old.kind() == GlobalKind::Variable && edges().iter().any(|edge| edge.kind == DependencyKind::Body)
    };
    let shared = before.globals().filter(|&old| !is_table(old));
    shared.filter_map(|old| Some((old.id(), by_name(old).or_else(|| by_id(old))?))).collect()
}

struct Twins<'t>(&'t HashMap<GlobalId, GlobalId>);

impl Hooks for Twins<'_> {
    fn materialize(&mut self, _: &mut Module, value: Value) -> Option<Value> {
        self.0.get(&value.as_global()?).map(|&twin| twin.into())
    }
}

fn restorer<'a>(before: &'a Module, twins: &'a mut Twins<'_>) -> Cloner<'a> {
    Cloner::importing(before).globals(GlobalPolicy::CopyAll).copy_state(true).hooks(twins)
}

fn restore(cloner: &mut Cloner<'_>, before: &Module, module: &mut Module, changed: Changed) -> Result<(), CloneError> {
    let mut map = ValueMap::new(changed.old, changed.new);
    for (&old, &new) in before.function(changed.old).params().iter().zip(module.function(changed.new).params()) {
        map.insert(old, new);
    }
    module.edit(changed.new).clear_body();
    cloner.clone_function_into(module, &mut map).map(drop)
}

fn references(module: &Module, global: GlobalId) -> impl Iterator<Item = GlobalId> + use<> {
    ReferenceWalk::new().global(module, global, Extent::Whole).into_iter().map(|edge| edge.global)
}

/// The attributes on which a call must agree with its callee. An alignment is mostly a hint, so it does not count.
fn abi_attrs(module: &Module, global: GlobalRef<'_>) -> Vec<(AttrSlot, AttrKind)> {
    let mut found = Vec::new();
    for (slot, set) in module.attr_slots(global.attrs) {
        let kinds = module.attr_set(set).as_slice().iter().filter_map(|attribute| attribute.kind());
        let kinds = kinds.filter(|&kind| !matches!(KeywordInfo::of(kind).abi, Abi::No | Abi::OfPointee));
        found.extend(kinds.map(|kind| (slot, kind)));
    }
    found
}

fn has_indirect_call(function: FunctionRef<'_>) -> bool {
    function.insts().filter_map(|inst| function.inst(inst).call_site()).any(|call| !call.callee.is_constant())
}

fn label(module: &Module, global: GlobalId) -> String {
    let name = module.global(global).name();
    if !name.is_empty() {
        return shown(name);
    }
    format!("@{}", module.numbered_globals().take_while(|&other| other != global).count())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The text of the mix with all restored, and the pinned functions.
    fn restored(before: &Module, after: &Module) -> (String, Vec<String>) {
        let mixer = Mixer::new(before, after);
        (mixer.mix(&[]).unwrap().to_string(), mixer.pinned)
    }

    #[test]
    fn restored_code_uses_a_renamed_variable_and_no_copy_of_it() {
        let before = Module::parse("@a = internal global i8 0  define ptr @f() { ret ptr @a }").unwrap();
        let mut after = before.clone();
        after.rename_global(after.find_global("a").unwrap(), "b").unwrap();
        assert_eq!(restored(&before, &after), (after.to_string(), vec![]));
    }

    #[test]
    fn a_new_module_is_mixed_by_name_and_gets_what_it_lacks() {
        let before = "@v = internal global i8 0  @gone = internal global i8 0
                      define internal ptr @helper() { ret ptr @v }
                      define internal ptr @other() { ret ptr @gone }
                      define ptr @f() { %p = call ptr @helper()  ret ptr %p }
                      define ptr @g() { %p = call ptr @other()  ret ptr %p }";
        let after = "define ptr @g() { ret ptr null }  define ptr @f() { ret ptr @v }  @v = internal global i8 0";
        let (text, pinned) = restored(&Module::parse(before).unwrap(), &Module::parse(after).unwrap());
        assert!(text.contains("call ptr @helper()") && text.contains("@helper() {\n  ret ptr @v\n"), "{text}");
        assert_eq!(pinned, ["@g: it needs @gone, which was removed"]);
    }

    #[test]
    fn a_restored_function_has_the_addresses_of_its_own_blocks() {
        let module = |result: u8| {
            let text = format!(
                "@table = internal constant ptr blockaddress(@f, %next)
                 define i8 @f() {{ %p = load ptr, ptr @table  indirectbr ptr %p, [label %next]  next: ret i8 {result} }}"
            );
            Module::parse(&text).unwrap()
        };
        let (text, _) = restored(&module(1), &module(2));
        let lines = ["@table.1 = internal constant ptr blockaddress(@f, %next)", "ptr @table.1\n", "ret i8 1"];
        assert!(lines.iter().all(|line| text.contains(line)), "{text}");
    }
}
