//! Finds the annotated structs of a crate by following its `mod` items.

use std::fs;
use std::path::Path;

use syn::ext::IdentExt;
use syn::{Ident, Item};

use crate::Error;
use crate::model::Instruction;

/// An instruction and the modules that lead to it from the file where the scan began.
pub(crate) struct Found {
    #[allow(dead_code)]
    pub modules: Vec<Ident>,
    pub model: Instruction,
}

/// The instructions under `root` (a `lib.rs`, `main.rs` or `mod.rs`), in source order.
pub(crate) fn instructions(root: &Path) -> Result<Vec<Found>, Error> {
    let mut scan = Scan::default();
    scan.file(root, root.parent().unwrap_or(Path::new("")))?;
    if scan.mistakes.is_empty() { Ok(scan.found) } else { Err(Error::Source(scan.mistakes.join("\n"))) }
}

#[derive(Default)]
struct Scan {
    modules: Vec<Ident>,
    found: Vec<Found>,
    mistakes: Vec<String>,
}

impl Scan {
    fn file(&mut self, path: &Path, children: &Path) -> Result<(), Error> {
        let text = fs::read_to_string(path).map_err(|source| Error::Io { path: path.to_owned(), source })?;
        match syn::parse_file(&text) {
            Ok(file) => self.items(file.items, path, children)?,
            Err(error) => self.report(path, error),
        }
        Ok(())
    }

    fn items(&mut self, items: Vec<Item>, path: &Path, children: &Path) -> Result<(), Error> {
        for item in items {
            match item {
                Item::Struct(item) if item.attrs.iter().any(|attr| attr.path().is_ident("inst")) => {
                    match Instruction::parse(&item.into()) {
                        Ok(model) => self.found.push(Found { modules: self.modules.clone(), model }),
                        Err(error) => self.report(path, error),
                    }
                }
                Item::Mod(module) => {
                    let folder = children.join(module.ident.unraw().to_string());
                    self.modules.push(module.ident);
                    if let Some((_, items)) = module.content {
                        self.items(items, path, &folder)?;
                    } else {
                        // A module with no file may be the one that is about to be generated.
                        let files = [folder.with_extension("rs"), folder.join("mod.rs")];
                        if let Some(file) = files.iter().find(|file| file.exists()) {
                            self.file(file, &folder)?;
                        }
                    }
                    self.modules.pop();
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn report(&mut self, path: &Path, errors: syn::Error) {
        self.mistakes.extend(errors.into_iter().map(|error| format!("{}: {error}", path.display())));
    }
}
