//! Regenerating ir-core's own instruction set, and what this crate must know of it.

use std::fs;
use std::path::Path;

use quote::ToTokens;
use syn::{ImplItem, Item, Visibility};

use crate::emit::{self, NOTICE};
use crate::model::Origin;
use crate::scan::Sources;
use crate::{Error, Mode, output};

/// Writes or checks the generated files of the workspace at `root`.
pub fn regen_ir_core(root: &Path, mode: Mode) -> Result<(), Error> {
    let core = root.join("ir-core/src");
    let own = root.join("ir-derive/regen/src");
    let insts = Sources::read(&core.join("inst/mod.rs"), Origin::Core, None)?.finish()?;
    for (name, code) in emit::builtin::files(&insts) {
        output::sync(&core.join(name), &code, mode)?;
    }
    let records = emit::bitcode::file(&insts).map_err(|error| Error::mistake(&core.join("inst"), error))?;
    output::sync(&core.join("format/bitcode/generated.rs"), &emit::rust_file(records), mode)?;
    let [nodes, keywords] = ["spec/debug_info/table.rs", "spec/dwarf/keywords.rs"].map(|table| core.join(table));
    let typed = emit::debug_info::file(&parse(&nodes)?, &parse(&keywords)?);
    output::sync(&core.join("debug_info/generated.rs"), &typed.map_err(|error| Error::mistake(&nodes, error))?, mode)?;
    let lists = [
        ("model/builtin_mnemonics.txt", insts.iter().map(|inst| inst.mnemonic.clone()).collect()),
        ("emit/builder_methods.txt", builder_methods(&core.join("edit/builder.rs"))?),
    ];
    for (name, words) in lists {
        output::sync(&own.join(name), &format!("# {NOTICE}\n{}\n", words.join("\n")), mode)?;
    }
    output::sync(&root.join("docs/instructions.md"), &emit::reference::page("Instructions", &insts), mode)
}

fn parse(path: &Path) -> Result<syn::File, Error> {
    let text = fs::read_to_string(path).map_err(|cause| Error::io(path, cause))?;
    syn::parse_file(&text).map_err(|error| Error::mistake(path, error))
}

/// The public methods that a file gives `Builder`.
fn builder_methods(path: &Path) -> Result<Vec<String>, Error> {
    let items = parse(path)?.items.into_iter().flat_map(|item| match item {
        Item::Impl(block) if block.self_ty.to_token_stream().to_string().starts_with("Builder") => block.items,
        _ => Vec::new(),
    });
    let names = items.filter_map(|item| match item {
        ImplItem::Fn(method) if matches!(method.vis, Visibility::Public(_)) => Some(method.sig.ident.to_string()),
        _ => None,
    });
    Ok(names.collect())
}
