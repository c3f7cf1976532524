//! What belongs to no global: the data layout, comdats and named metadata.

use super::{Entity, Site, Verifier};
use crate::analysis::DataLayout;
use crate::inst::rules::require;
use crate::ir::{Linkage, MdKind, NamedMetadata};
use crate::spec::intrinsics::{Intrinsic, is_of_debug_info};

impl<'m> Verifier<'m> {
    pub(super) fn check_module_level(&mut self) {
        let module = self.module;
        self.site = Site::default();
        if let Err(error) = DataLayout::parse(&module.data_layout) {
            self.fault(error.to_string());
        }
        module.comdats().iter().for_each(|&(name, _)| self.reach_name(Some(name)));
        module.identified_structs().iter().for_each(|&ty| self.reach_type(ty));
        // The nodes of other named metadata stay, and are checked, even where LLVM drops the debug info.
        for is_debug_info in [false, true] {
            let is_in_group = |named: &&NamedMetadata| is_of_debug_info(&module.symbol(named.name)) == is_debug_info;
            let nodes = module.all_named_metadata().iter().filter(is_in_group).flat_map(|named| &named.nodes);
            self.debug.checks_nodes = self.debug.is_kept || !is_debug_info;
            // One at a time, so that the nodes of a compile unit are still in the cache when their rules run.
            for &node in nodes {
                self.site = Site::default();
                self.reach(Entity::Node(node));
                self.settle();
            }
        }
        if !self.ids_valid {
            return;
        }
        self.check_comdats();
        self.check_module_flags();
        self.check_named_metadata();
        self.check_deoptimize_conventions();
    }

    fn check_named_metadata(&mut self) {
        let module = self.module;
        for named in module.all_named_metadata() {
            let name = module.symbol(named.name);
            self.site = Site::default();
            if self.debug.is_kept && is_of_debug_info(&name) && name != "llvm.dbg.cu" {
                self.fault(format!("`!{name}` has a name that LLVM keeps for debug info, and does not know"));
            }
            self.expect(name != "llvm.errno.tbaa" || !named.nodes.is_empty(), "`!llvm.errno.tbaa` cannot be empty");
            for node in named.nodes.iter().map(|&id| module.node(id)) {
                self.site = Site::node(node.id());
                let checked = match name.as_bytes() {
                    b"llvm.ident" | b"llvm.commandline" => {
                        require(node.fields().len() == 1 && node.operand_string(0).is_some(), "it must be one string")
                    }
                    b"llvm.dbg.cu" if self.debug.is_kept => {
                        require(node.kind() == MdKind::CompileUnit, "`!llvm.dbg.cu` lists only compile units")
                    }
                    b"llvm.errno.tbaa" => self.check_access_tag(node),
                    _ => break,
                };
                self.report(checked);
            }
        }
    }

    fn check_deoptimize_conventions(&mut self) {
        let module = self.module;
        let mut first = None;
        for declaration in module.intrinsic_declarations(Intrinsic::ExperimentalDeoptimize) {
            let convention = module.global(declaration).calling_conv;
            self.site = Site::global(declaration.global());
            self.expect(
                *first.get_or_insert(convention) == convention,
                "all declarations of `llvm.experimental.deoptimize` must have one calling convention",
            );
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
            self.site = Site::global(leader);
            self.expect(
                module.global(leader).linkage != Linkage::Private,
                "on Windows, the global that names a comdat cannot be `private`",
            );
        }
    }
}
