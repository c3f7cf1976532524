//! What belongs to no global: the data layout, module flags and other named metadata.

use hashbrown::HashSet;

use super::{Entity, Place, Verifier};
use crate::analysis::DataLayout;
use crate::inst::rules::{Checked, require};
use crate::ir::{FlagBehavior, Linkage, MODULE_FLAGS, MdKind, MdValue, Module, ModuleFlag, Name, NamedMetadata, Node};
use crate::spec::intrinsics::is_of_debug_info;

impl<'m> Verifier<'m> {
    pub(super) fn check_module_level(&mut self) {
        let module = self.module;
        self.place = Place::default();
        if let Err(error) = DataLayout::parse(&module.data_layout) {
            self.fault(error.to_string());
        }
        module.comdats().iter().for_each(|&(name, _)| self.reach_name(Some(name)));
        module.identified_structs().iter().for_each(|&ty| self.reach_type(ty));
        // What other named metadata holds stays even where the debug info is thrown away.
        for is_debug_info in [false, true] {
            let is_in_turn = |named: &&NamedMetadata| is_of_debug_info(&module.symbol(named.name)) == is_debug_info;
            let nodes = module.all_named_metadata().iter().filter(is_in_turn).flat_map(|named| &named.nodes);
            self.place = Place::default();
            nodes.for_each(|&node| self.reach(Entity::Node(node)));
            self.debug.checks_nodes = self.debug.counts || !is_debug_info;
            self.settle();
        }
        if !self.sound {
            return;
        }
        self.check_comdats();
        let mut keys = HashSet::new();
        for name in [MODULE_FLAGS, "llvm.ident", "llvm.commandline", "llvm.dbg.cu"] {
            for node in module.named_metadata(name).iter().map(|&id| module.node(id)) {
                self.place = Place::node(node.id());
                self.report(match name {
                    MODULE_FLAGS => check_flag(module, node, &mut keys),
                    "llvm.dbg.cu" => require(
                        !self.debug.counts || node.kind() == MdKind::CompileUnit,
                        "`!llvm.dbg.cu` lists only compile units",
                    ),
                    _ => require(node.fields().len() == 1 && node.operand_string(0).is_some(), "it must be one string"),
                });
            }
        }
    }

    /// COFF finds a comdat through its symbol, and a `private` global has none.
    fn check_comdats(&mut self) {
        let module = self.module;
        let triple = String::from_utf8_lossy(&module.target_triple);
        if !(triple.contains("-windows") || triple.contains("-win32"))
            || triple.ends_with("elf")
            || triple.ends_with("macho")
        {
            return;
        }
        for leader in module.comdats().iter().filter_map(|&(name, _)| module.find_global(module.symbol(name))) {
            self.place = Place::global(leader);
            self.expect(
                module.global(leader).linkage != Linkage::Private,
                "on Windows, the global that names a comdat cannot be `private`",
            );
        }
    }
}

fn check_flag<'m>(module: &Module, flag: Node<'m>, keys: &mut HashSet<Name<'m>>) -> Checked {
    use FlagBehavior::{Append, AppendUnique, Max, Min, Require};
    let Some(ModuleFlag { behavior, key, value, .. }) = flag.as_module_flag() else {
        return require(false, "a module flag is a behaviour from 1 to 8, a name and a value");
    };
    let fits = match (behavior, value) {
        (Require, MdValue::Node(pair)) => module.node(pair).fields().len() == 2,
        (Require | Append | AppendUnique, _) => value.as_node().is_some(),
        (Max | Min, _) => value.as_constant().is_some_and(|number| module.integer(number).is_some()),
        _ => true,
    };
    ensure!(fits, "the value of the module flag {key:?} does not suit its behaviour");
    ensure!(behavior == Require || keys.insert(key), "the module flag {key:?} is set twice");
    Ok(())
}
