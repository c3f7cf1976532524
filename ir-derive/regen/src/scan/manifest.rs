//! What the generator needs of a package's `Cargo.toml`.

use std::fs;
use std::path::{Path, PathBuf};

use toml_edit::{DocumentMut, Item};

use crate::Error;

pub(crate) struct Manifest {
    pub name: String,
    /// The crate's first file.
    pub root: PathBuf,
    /// The name that ir-core has in the crate.
    pub core: String,
}

impl Manifest {
    pub fn read(package: &Path) -> Result<Self, Error> {
        let path = package.join("Cargo.toml");
        let manifest = parse(&path)?;
        let mistake = |message: &str| Error::mistake(&path, message);
        let name = lookup(manifest.as_item(), &["package", "name"]).and_then(Item::as_str);
        let name =
            name.ok_or_else(|| mistake("this is no package; name the folder of the crate with the instructions"))?;
        let library =
            package.join(lookup(manifest.as_item(), &["lib", "path"]).and_then(Item::as_str).unwrap_or("src/lib.rs"));
        let root = if library.exists() { library } else { package.join("src/main.rs") };

        let mut workspaces = package.ancestors().filter_map(|folder| parse(&folder.join("Cargo.toml")).ok());
        let workspace = workspaces.find(|manifest| manifest.contains_key("workspace"));
        let name_if_core = |(key, entry): (&str, &Item)| {
            let entry = match (&workspace, entry.get("workspace")) {
                (Some(workspace), Some(_)) => lookup(workspace.as_item(), &["workspace", "dependencies", key])?,
                _ => entry,
            };
            (entry.get("package").and_then(Item::as_str).unwrap_or(key) == "ir-core").then(|| key.replace('-', "_"))
        };
        let targets = entries(manifest.get("target")).map(|(_, target)| target);
        let mut dependencies =
            [manifest.as_item()].into_iter().chain(targets).flat_map(|at| entries(at.get("dependencies")));
        let core = dependencies.find_map(name_if_core);
        let core =
            core.ok_or_else(|| mistake("this package does not depend on ir-core; add it to `[dependencies]`"))?;
        Ok(Self { name: name.to_owned(), root, core })
    }
}

fn parse(path: &Path) -> Result<DocumentMut, Error> {
    let text = fs::read_to_string(path).map_err(|cause| Error::io(path, cause))?;
    text.parse().map_err(|error| Error::mistake(path, error))
}

fn lookup<'a>(item: &'a Item, keys: &[&str]) -> Option<&'a Item> {
    keys.iter().try_fold(item, |item, key| item.get(key))
}

fn entries(table: Option<&Item>) -> impl Iterator<Item = (&str, &Item)> {
    table.and_then(Item::as_table_like).into_iter().flat_map(|table| table.iter())
}
