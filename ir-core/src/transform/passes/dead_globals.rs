//! Erasing the globals that nothing needs.

use hashbrown::{HashMap, HashSet};

use crate::analysis::assembly::named_globals;
use crate::ir::{
    AttrSetId, AttrSlot, Attribute, Constant, FunctionRef, GlobalId, GlobalRef, Linkage, MODULE_FLAGS, MdId, MdKind,
    MdOperand, MdValue, Module, Symbol, Value, ValueKind,
};
use crate::spec::attachments::AttachmentKind;
use crate::spec::attributes::{Owner, StringAttr, StringValue};
use crate::spec::calling_conv::{Callers, Convention};
use crate::spec::instrumentation::is_looked_up;
use crate::spec::intrinsics::{is_of_debug_info, is_reserved};
use crate::spec::libcalls::is_libcall;
use crate::spec::targets::{SectionRole, Triple};
use crate::storage::side_table::IdSet;
use crate::traits::Operands;

/// Which unused globals [`eliminate_dead_globals`] may erase.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Erasable {
    /// The `private` and `internal` ones.
    #[default]
    Local,
    /// Also what every module that uses it has for itself: `linkonce` and `available_externally` definitions, and
    /// declarations.
    #[doc(alias = "isDiscardableIfUnused")]
    Discardable,
}

/// Erases the erasable functions, variables, aliases and ifuncs that no other kind of global leads to, cycles of them
/// too. Returns their names, in the order of the module.
///
/// A comdat stays or goes as a whole. What assembly, an attribute, named metadata or the attachments of a global name
/// is in use, and what only debug info names is not. Kernels, exports, variables in a named section and routines that
/// a back end may call stay. So do the globals that LLVM's later passes look up by name, and the functions that
/// coverage is to report on.
///
/// ```
/// use ir_core::{Module, passes::{Erasable, eliminate_dead_globals}};
///
/// let mut module = Module::parse(
///     "@table = internal constant ptr @again
///      @count = internal global i32 0
///      define internal ptr @again() { ret ptr @table }
///      define ptr @main() { ret ptr @count }",
/// )?;
/// assert_eq!(eliminate_dead_globals(&mut module, Erasable::Local), [b"table", b"again"]);
/// # Ok::<(), ir_core::ParseError>(())
/// ```
#[doc(alias("globaldce", "GlobalDCEPass"))]
pub fn eliminate_dead_globals(module: &mut Module, erasable: Erasable) -> Vec<Vec<u8>> {
    let live = Marker::new(module).mark(erasable);
    let dead = || module.globals().filter(|global| !live.contains(global.id()));
    let (ids, names): (Vec<GlobalId>, _) = dead().map(|global| (global.id(), global.name().to_vec())).unzip();
    let comdats: HashSet<Symbol> = dead().filter_map(|global| global.comdat).collect();
    if !ids.is_empty() {
        module.erase_globals(&ids).expect("all that the others use was marked");
        module.retain_comdats(|name| !comdats.contains(&name));
    }
    names
}

/// Whether something outside the IR may look for it.
fn is_root(module: &Module, global: GlobalRef<'_>, erasable: Erasable) -> bool {
    let is_discardable = global.is_declaration()
        || matches!(global.linkage, Linkage::LinkOnce | Linkage::LinkOnceOdr | Linkage::AvailableExternally);
    if !(global.linkage.is_local() || is_discardable && erasable == Erasable::Discardable) {
        return true;
    }
    if global.is_declaration() {
        return false;
    }
    let is_found_by_section = |section| {
        global.as_function().is_none()
            || Triple::new(&module.target_triple).section_role(&module.symbol(section)) != SectionRole::Plain
    };
    let function = global.as_function().map(|function| module.function(function));
    let mut owners = module.attrs(global.attrs, AttrSlot::Function).known().iter().filter_map(|it| it.rules(module));
    is_reserved(&global.name())
        || is_libcall(&global.name())
        || is_looked_up(&global.name())
        || function.is_some_and(|function| function.has_profile_counters() || function.awaits_gcov())
        || global.dll_storage.is_some()
        || global.section.is_some_and(is_found_by_section)
        || matches!(Convention::of(global.calling_conv.0).callers, Callers::Host(_))
        || owners.any(|rules| matches!(rules.owner, Owner::Kernel | Owner::Export))
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Part {
    /// A global, or a constant that may name some.
    Value(Value),
    Comdat(Symbol),
    Node(MdId),
    Attrs(AttrSetId),
}

struct Marker<'m> {
    module: &'m Module,
    members: HashMap<Symbol, Vec<GlobalId>>,
    seen: HashSet<Part>,
    pending: Vec<Part>,
}

impl<'m> Marker<'m> {
    fn new(module: &'m Module) -> Self {
        let mut members = HashMap::<_, Vec<_>>::new();
        for global in module.globals() {
            Self::comdat_of(module, global.id())
                .into_iter()
                .for_each(|it| members.entry(it).or_default().push(global.id()));
        }
        Self { module, members, seen: HashSet::new(), pending: Vec::new() }
    }

    /// An alias is in the comdat of what it leads to.
    fn comdat_of(module: &Module, global: GlobalId) -> Option<Symbol> {
        module.aliasee_object(global)?.comdat
    }

    fn add(&mut self, part: Part) {
        if self.seen.insert(part) {
            self.pending.push(part);
        }
    }

    fn add_global(&mut self, global: GlobalId) {
        self.add(Part::Value(global.into()));
    }

    #[inline]
    fn add_value(&mut self, value: Value) {
        if value.names_global() {
            self.add(Part::Value(value));
        }
    }

    fn add_named_in(&mut self, text: &[u8]) {
        named_globals(self.module, text).for_each(|global| self.add_global(global));
    }

    fn mark(mut self, erasable: Erasable) -> IdSet<GlobalId> {
        let (module, mut live) = (self.module, IdSet::new());
        module.globals().filter(|&it| is_root(module, it, erasable)).for_each(|root| self.add_global(root.id()));
        module.assembly.iter().for_each(|line| self.add_named_in(&line.text));
        for named in module.all_named_metadata() {
            // Flags name functions only to give their profile.
            if !is_of_debug_info(&module.symbol(named.name)) && module.symbol(named.name) != MODULE_FLAGS {
                named.nodes.iter().for_each(|&node| self.add(Part::Node(node)));
            }
        }
        while let Some(part) = self.pending.pop() {
            match part {
                Part::Value(value) => match (value.as_global(), module.constant(value)) {
                    (Some(global), _) => {
                        live.insert(global);
                        self.visit_global(module.global(global));
                    }
                    (_, Some(&Constant::BlockAddress { function, .. })) => self.add_global(function.into()),
                    (_, Some(Constant::InlineAsm(assembly))) => self.add_named_in(&assembly.template),
                    (_, constant) => {
                        constant.into_iter().for_each(|it| it.for_each_operand(|part| self.add_value(part)))
                    }
                },
                Part::Comdat(name) => {
                    // COFF finds a comdat through the symbol of its name, which need not be a member.
                    let members = self.members.remove(&name).into_iter().flatten();
                    members.chain(module.find_global(module.symbol(name))).for_each(|global| self.add_global(global));
                }
                Part::Node(node) => self.visit_node(node),
                Part::Attrs(set) => self.visit_attrs(set),
            }
        }
        live
    }

    fn visit_global(&mut self, global: GlobalRef<'m>) {
        let module = self.module;
        global.operands().for_each(|(_, value)| self.add_value(value));
        Self::comdat_of(module, global.id()).into_iter().for_each(|comdat| self.add(Part::Comdat(comdat)));
        self.add(Part::Attrs(module.attrs(global.attrs, AttrSlot::Function).id()));
        for attachment in module.attachments(global.attachments()) {
            if module.symbol(attachment.kind) != AttachmentKind::Dbg.keyword() {
                self.add(Part::Node(attachment.node));
            }
        }
        global.as_function().into_iter().for_each(|function| self.visit_body(module.function(function)));
    }

    fn visit_body(&mut self, function: FunctionRef<'m>) {
        let module = self.module;
        for inst in function.insts().map(|inst| function.body().inst(inst)) {
            inst.operands().for_each(|operand| match operand.kind() {
                ValueKind::Metadata(_) if inst.intrinsic(module).is_some_and(|it| it.is_debug_info()) => {}
                ValueKind::Metadata(id) => match *function.md_operand(id) {
                    MdOperand::Value(value) => self.add_value(value),
                    MdOperand::Node(node) => self.add(Part::Node(node)),
                    MdOperand::String(_) | MdOperand::ArgList(_) => {}
                },
                _ => self.add_value(operand),
            });
            let Some(call) = inst.call_site() else { continue };
            self.add(Part::Attrs(module.attrs(call.attrs, AttrSlot::Function).id()));
            if let Some(Constant::InlineAsm(_)) = module.constant(call.callee) {
                self.add(Part::Value(call.callee));
            }
        }
    }

    fn visit_node(&mut self, node: MdId) {
        let node = self.module.node(node);
        for field in node.fields().filter(|_| node.kind() == MdKind::Tuple) {
            match field.value {
                MdValue::Node(child) => self.add(Part::Node(child)),
                other => other.as_constant().into_iter().for_each(|value| self.add_value(value)),
            }
        }
    }

    fn visit_attrs(&mut self, set: AttrSetId) {
        let module = self.module;
        for attribute in module.attr_set(set).known() {
            if let Attribute::String(key, value) = *attribute
                && StringAttr::find(&module.symbol(key))
                    .is_some_and(|it| matches!(it.info().value, StringValue::Callees))
            {
                self.add_named_in(&module.symbol(value));
            }
        }
    }
}
