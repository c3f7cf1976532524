//! Finds the annotated structs of a crate by following its `mod` items.

mod exports;
mod manifest;

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

pub(crate) use exports::Exports;
pub(crate) use manifest::Manifest;
use proc_macro2::Span;
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, ExprLit, Ident, Item, ItemMod, ItemStruct, Lit, Meta, Token};

use crate::Error;
use crate::model::{Instruction, Origin};

/// An instruction, and where it is.
pub(crate) struct ScannedInst {
    pub model: Instruction,
    pub file: PathBuf,
    /// The modules that lead to it from the file where the scan began.
    pub modules: Vec<Ident>,
    /// The `#[cfg]`s on it and on those modules.
    pub cfgs: Vec<Attribute>,
}

impl ScannedInst {
    /// `file:line:column`
    pub fn location(&self) -> String {
        location(&self.file, self.model.ident.span())
    }
}

fn location(file: &Path, span: Span) -> String {
    format!("{}:{}:{}", file.display(), span.start().line, span.start().column + 1)
}

/// What a scan learnt.
#[derive(Default)]
pub(crate) struct Sources {
    /// In source order.
    pub found: Vec<ScannedInst>,
    pub exports: Exports,
    pub mistakes: Vec<String>,
}

impl Sources {
    /// Reads `root` (a `lib.rs`, `main.rs` or `mod.rs`) and its modules, less the one in `output`.
    pub fn read(root: &Path, origin: Origin, output: Option<&Path>) -> Result<Self, Error> {
        let mut scan = Scan {
            origin,
            output: output.map(resolved),
            output_is_declared: false,
            open_files: Vec::new(),
            modules: Vec::new(),
            cfgs: Vec::new(),
            sources: Self::default(),
        };
        scan.file(root, folder_of(root))?;
        if let Some(output) = output
            && !scan.output_is_declared
            && scan.sources.mistakes.is_empty()
        {
            let name = output.file_stem().unwrap_or_default().display();
            let mend = format!("add `mod {name};` and `pub use {name}::*;`");
            scan.sources.mistakes.push(format!("{}: no module is in {}; {mend}", root.display(), output.display()));
        }
        Ok(scan.sources)
    }

    pub fn finish(self) -> Result<Vec<Instruction>, Error> {
        if self.mistakes.is_empty() {
            Ok(self.found.into_iter().map(|found| found.model).collect())
        } else {
            Err(Error::Source { mistakes: self.mistakes })
        }
    }
}

struct Scan {
    origin: Origin,
    output: Option<PathBuf>,
    output_is_declared: bool,
    open_files: Vec<PathBuf>,
    modules: Vec<Ident>,
    cfgs: Vec<Attribute>,
    sources: Sources,
}

/// Where `mod` items look for their files.
#[derive(Clone, Copy)]
struct Folders<'a> {
    /// By the module's name.
    named: &'a Path,
    /// By a `#[path]`.
    given: &'a Path,
}

impl Scan {
    fn file(&mut self, path: &Path, children: &Path) -> Result<(), Error> {
        let text = fs::read_to_string(path).map_err(|cause| Error::io(path, cause))?;
        self.open_files.push(resolved(path));
        match syn::parse_file(&text) {
            Ok(file) => self.under_cfgs(&file.attrs, |scan| {
                scan.items(file.items, path, Folders { named: children, given: folder_of(path) })
            })?,
            Err(errors) => self.report_all(path, errors),
        }
        self.open_files.pop();
        Ok(())
    }

    /// Runs `read` under the `#[cfg]`s among `attrs`, unless they hold only in tests.
    fn under_cfgs(
        &mut self,
        attrs: &[Attribute],
        read: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let cfgs = attrs.iter().filter(|attr| attr.path().is_ident("cfg"));
        if cfgs.clone().any(|cfg| cfg.parse_args().is_ok_and(|condition| needs_test(&condition))) {
            return Ok(());
        }
        let outer = self.cfgs.len();
        self.cfgs.extend(cfgs.map(|cfg| Attribute { style: syn::AttrStyle::Outer, ..cfg.clone() }));
        read(self)?;
        self.cfgs.truncate(outer);
        Ok(())
    }

    fn items(&mut self, items: Vec<Item>, path: &Path, folders: Folders<'_>) -> Result<(), Error> {
        items.into_iter().try_for_each(|item| match item {
            Item::Struct(item) if is_instruction(&item) => self.under_cfgs(&item.attrs.clone(), |scan| {
                scan.instruction(item, path);
                Ok(())
            }),
            Item::Use(item) => self.under_cfgs(&item.attrs, |scan| {
                scan.sources.exports.add_use(&scan.modules, &item);
                Ok(())
            }),
            Item::Mod(item) => self.under_cfgs(&item.attrs.clone(), |scan| {
                scan.sources.exports.add_item(&scan.modules, &item.ident, &item.vis);
                scan.modules.push(item.ident.clone());
                scan.module(item, path, folders)?;
                scan.modules.pop();
                Ok(())
            }),
            _ => Ok(()),
        })
    }

    fn instruction(&mut self, item: ItemStruct, path: &Path) {
        self.sources.exports.add_item(&self.modules, &item.ident, &item.vis);
        for cfg in item.fields.iter().flat_map(|field| &field.attrs).filter(|attr| attr.path().is_ident("cfg")) {
            self.report(path, cfg.pound_token.span, "an instruction's fields cannot vary; put the `cfg` on the struct");
        }
        match Instruction::parse(&item.into(), self.origin) {
            (_, Some(errors)) => self.report_all(path, errors),
            (model, None) => self.sources.found.extend(model.map(|model| ScannedInst {
                model,
                file: path.to_owned(),
                modules: self.modules.clone(),
                cfgs: self.cfgs.clone(),
            })),
        }
    }

    fn module(&mut self, item: ItemMod, path: &Path, folders: Folders<'_>) -> Result<(), Error> {
        let given = given_path(&item.attrs).map(|given| folders.given.join(given));
        let named = folders.named.join(item.ident.unraw().to_string());
        if let Some((_, items)) = item.content {
            let folder = given.as_deref().unwrap_or(&named);
            return self.items(items, path, Folders { named: folder, given: folder });
        }
        let files =
            given.clone().map_or_else(|| vec![named.with_extension("rs"), named.join("mod.rs")], |file| vec![file]);
        if files.iter().any(|file| Some(resolved(file)) == self.output) {
            self.output_is_declared = true;
            return Ok(());
        }
        match files.iter().find(|file| file.exists()) {
            Some(file) if self.open_files.contains(&resolved(file)) => {
                self.report(path, item.ident.span(), "this module includes itself; give it a file of its own");
            }
            Some(file) => self.file(file, given.as_deref().map_or(&named, folder_of))?,
            // A module that a `cfg` leaves out needs no file, and one of ir-core's may be generated next.
            None if item.attrs.iter().any(is_conditional) || self.origin == Origin::Core => {}
            None => {
                self.report(path, item.ident.span(), format!("this module has no file; add {}", files[0].display()))
            }
        }
        Ok(())
    }

    fn report(&mut self, path: &Path, span: Span, message: impl Display) {
        self.sources.mistakes.push(format!("{}: {message}", location(path, span)));
    }

    fn report_all(&mut self, path: &Path, errors: syn::Error) {
        errors.into_iter().for_each(|error| self.report(path, error.span(), error));
    }
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(Path::new(""))
}

/// One spelling for each file, which need not exist yet.
fn resolved(file: &Path) -> PathBuf {
    match (folder_of(file).canonicalize(), file.file_name()) {
        (Ok(folder), Some(name)) => folder.join(name),
        _ => file.to_owned(),
    }
}

fn is_conditional(attr: &Attribute) -> bool {
    attr.path().is_ident("cfg") || attr.path().is_ident("cfg_attr")
}

fn arguments(meta: &Meta) -> impl Iterator<Item = Meta> + use<> {
    let list =
        meta.require_list().and_then(|list| list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated));
    list.into_iter().flatten()
}

fn needs_test(condition: &Meta) -> bool {
    let path = condition.path();
    path.is_ident("test") || path.is_ident("all") && arguments(condition).any(|part| needs_test(&part))
}

fn is_instruction(item: &ItemStruct) -> bool {
    let is_opcode = |derive: Meta| derive.path().segments.last().is_some_and(|last| last.ident == "OpCode");
    item.attrs.iter().any(|attr| {
        attr.path().is_ident("inst") || attr.path().is_ident("derive") && arguments(&attr.meta).any(is_opcode)
    })
}

fn given_path(attrs: &[Attribute]) -> Option<String> {
    match &attrs.iter().find(|attr| attr.path().is_ident("path"))?.meta.require_name_value().ok()?.value {
        Expr::Lit(ExprLit { lit: Lit::Str(path), .. }) => Some(path.value()),
        _ => None,
    }
}
