//! The paths by which the rest of a crate can name a struct that may be in a private module.

use std::collections::HashSet;

use syn::{Ident, ItemUse, UseTree, Visibility};

/// Names from the crate's root down.
type ItemPath = Vec<Ident>;

#[derive(Default)]
pub(crate) struct Exports {
    /// The modules, structs and imports that their parents show to the whole crate.
    visible: HashSet<ItemPath>,
    imports: Vec<Import>,
}

/// `use source as target`; for a glob, both are modules.
struct Import {
    source: ItemPath,
    target: ItemPath,
    is_glob: bool,
    is_visible: bool,
}

impl Exports {
    pub(super) fn add_item(&mut self, module: &[Ident], name: &Ident, visibility: &Visibility) {
        if reaches_root(visibility, module) {
            self.visible.insert(child(module, name));
        }
    }

    pub(super) fn add_use(&mut self, module: &[Ident], item: &ItemUse) {
        let is_visible = reaches_root(&item.vis, module);
        let mut pending = vec![(module.to_vec(), &item.tree)];
        while let Some((prefix, tree)) = pending.pop() {
            let (source, target, is_glob) = match tree {
                UseTree::Path(path) => {
                    pending.push((step(prefix, &path.ident), &path.tree));
                    continue;
                }
                UseTree::Group(group) => {
                    pending.extend(group.items.iter().map(|tree| (prefix.clone(), tree)));
                    continue;
                }
                UseTree::Name(name) => (step(prefix, &name.ident), child(module, &name.ident), false),
                UseTree::Rename(name) => (step(prefix, &name.ident), child(module, &name.rename), false),
                UseTree::Glob(_) => (prefix, module.to_vec(), true),
            };
            self.imports.push(Import { source, target, is_glob, is_visible });
        }
    }

    /// A path to the struct that is valid anywhere in the crate: its own if it can be, else a re-export.
    pub fn path_to(&self, module: &[Ident], name: &Ident) -> Option<ItemPath> {
        let own = child(module, name);
        let mut known = vec![(own.clone(), self.visible.contains(&own))];
        let mut next = 0;
        while let Some((path, is_visible)) = known.get(next).cloned() {
            next += 1;
            let (name, parent) = path.split_last()?;
            if is_visible && (1..path.len()).all(|len| self.visible.contains(&path[..len])) {
                return Some(path);
            }
            for import in &self.imports {
                let alias = match import.is_glob {
                    true if import.source == parent => (child(&import.target, name), import.is_visible && is_visible),
                    false if import.source == path => (import.target.clone(), import.is_visible),
                    _ => continue,
                };
                if !known.contains(&alias) {
                    known.push(alias);
                }
            }
        }
        None
    }
}

fn child(module: &[Ident], name: &Ident) -> ItemPath {
    module.iter().chain([name]).cloned().collect()
}

/// Where one segment of a path leads from `path`.
fn step(mut path: ItemPath, segment: &Ident) -> ItemPath {
    match segment.to_string().as_str() {
        "crate" => path.clear(),
        "super" => _ = path.pop(),
        "self" => {}
        _ => path.push(segment.clone()),
    }
    path
}

fn reaches_root(visibility: &Visibility, module: &[Ident]) -> bool {
    match visibility {
        Visibility::Public(_) => true,
        Visibility::Restricted(scope) => {
            scope.path.segments.iter().fold(module.to_vec(), |path, segment| step(path, &segment.ident)).is_empty()
        }
        _ => module.is_empty(),
    }
}
