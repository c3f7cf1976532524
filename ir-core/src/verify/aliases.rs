//! What aliases and ifuncs lead to.

use hashbrown::{HashMap, HashSet};

use super::casts::strip_constant_casts;
use super::globals::is_defined_elsewhere;
use super::{Site, Verifier};
use crate::inst::rules::{Checked, require};
use crate::ir::{Constant, GlobalKind, GlobalOperand, GlobalRef, Linkage, Type, Value};
use crate::traits::TypeError;

/// For each alias that was followed, where it ends; `None` while it is being followed, or if it never does.
type Ends = HashMap<Value, Option<Value>>;

impl<'m> Verifier<'m> {
    pub(super) fn check_aliases(&mut self) {
        let mut ends = Ends::new();
        let mut seen = HashSet::new();
        for global in
            self.module.globals().filter(|global| matches!(global.kind(), GlobalKind::Alias | GlobalKind::IFunc))
        {
            self.site = Site::global(global.id());
            match global.operand(GlobalOperand::Target) {
                _ if !self.ids_valid => return,
                None => self.fault("it has no target"),
                Some(target) if global.kind() == GlobalKind::Alias => {
                    _ = self.report(self.check_alias(global, target, &mut ends, &mut seen))
                }
                Some(target) => _ = self.report(self.check_resolver(global, target, &mut ends)),
            }
        }
    }

    /// `seen` has the constants whose parts have been checked, for any alias.
    fn check_alias(&self, alias: GlobalRef<'m>, target: Value, ends: &mut Ends, seen: &mut HashSet<Value>) -> Checked {
        let module = self.module;
        require(
            module.type_of(target) == module.type_of(alias.id()),
            "an alias and its target must be in one address space",
        )?;
        let target = strip_constant_casts(module, target);
        let is_address = matches!(module.constant(target), None | Some(Constant::Expr(_)));
        require(is_address, "the target of an alias must be a global or a constant expression")?;
        let next = self.module.strip_expressions(target).as_global().map(|id| module.global(id));
        let is_weak_alias = |next: GlobalRef<'_>| next.kind() == GlobalKind::Alias && next.linkage.is_interposable();
        require(!next.is_some_and(is_weak_alias), "an alias cannot lead to an alias that the linker may replace")?;
        self.end_of(target, ends)?;
        if alias.linkage == Linkage::AvailableExternally {
            let fits = target.as_global().is_some_and(|id| module.global(id).linkage == alias.linkage);
            return require(fits, "an `available_externally` alias must lead to an `available_externally` global");
        }
        let mut pending = vec![target];
        while let Some(part) = pending.pop() {
            if let Some(id) = part.as_global() {
                require(!is_defined_elsewhere(module.global(id)), "an alias must lead to a definition")?;
            } else if let Some(constant) = module.constant(part).filter(|_| seen.insert(part)) {
                constant.for_each_operand(|operand| pending.push(operand));
            }
        }
        Ok(())
    }

    fn check_resolver(&self, ifunc: GlobalRef<'m>, target: Value, ends: &mut Ends) -> Checked {
        let is_in_its_space = self.module.type_of(target) == self.module.type_of(ifunc.id());
        require(is_in_its_space, "an ifunc and its resolver must be in one address space")?;
        let resolver = self.module.as_function(self.end_of(target, ends)?).map(|id| self.module.function(id));
        let resolver = resolver.filter(|resolver| !is_defined_elsewhere(resolver.global()));
        let has_no_offset = strip_constant_casts(self.module, target).as_global().is_some();
        require(
            has_no_offset
                && resolver.is_some_and(|resolver| matches!(self.module.ty(resolver.signature().ret), Type::Ptr(_))),
            "the resolver of an ifunc must be a defined function that returns a pointer",
        )
    }

    /// What a constant comes to once casts and aliases are looked through.
    fn end_of(&self, start: Value, ends: &mut Ends) -> Result<Value, TypeError> {
        let mut value = self.module.strip_expressions(start);
        let mut path = Vec::new();
        let end = loop {
            let alias =
                value.as_global().map(|id| self.module.global(id)).filter(|next| next.kind() == GlobalKind::Alias);
            let Some(target) = alias.and_then(|alias| alias.operand(GlobalOperand::Target)) else { break value };
            match ends.try_insert(value, None) {
                Ok(_) => path.push(value),
                Err(known) => {
                    break known.entry.get().ok_or_else(|| TypeError::new("it leads to a cycle of aliases"))?;
                }
            }
            value = self.module.strip_expressions(target);
        };
        ends.extend(path.into_iter().map(|alias| (alias, Some(end))));
        Ok(end)
    }
}
