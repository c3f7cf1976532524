//! Whether two linkers' results mean the same.
//!
//! The two modules are walked in step from what has a fixed name: symbols, named metadata, the target and the assembly.
//! Two references at one position pair their entities, which are then compared in turn. A global, a comdat or a distinct
//! node has one partner, so a local that is shared by mistake, or copied by mistake, shows. The order of entities, the
//! numbers of nodes, and the suffixes of locals and of struct types never come into it.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::text::{self, Entities, Entity, Line, Token, is_node, is_numbered};
use super::tolerated::{Tolerated, drop_repeats};

const FLAGS: &str = "!llvm.module.flags";

/// Compares two results, both as LLVM prints them. Returns the tolerated differences that
/// were met, or else the first difference that is not tolerated.
pub fn compare(ours: &str, theirs: &str) -> Result<BTreeSet<Tolerated>, String> {
    let (mut ours, mut theirs) = (text::read(ours), text::read(theirs));
    let mut state = State::default();
    sort_flags(&mut ours);
    sort_flags(&mut theirs);
    if drop_repeats(&mut ours) != drop_repeats(&mut theirs) {
        state.tolerated.insert(Tolerated::Repeats);
    }
    let mut walk = Walk { ours: &ours, theirs: &theirs, state };
    walk.compare_roots()?;
    walk.account_for_the_rest()?;
    Ok(walk.state.tolerated)
}

struct Walk<'a> {
    ours: &'a Entities<'a>,
    theirs: &'a Entities<'a>,
    state: State<'a>,
}

#[derive(Clone, Default)]
struct State<'a> {
    /// Ours first, as in every pair.
    pairs: HashSet<(&'a str, &'a str)>,
    paired_ours: HashSet<&'a str>,
    paired_theirs: HashSet<&'a str>,
    pending: Vec<(&'a str, &'a str)>,
    /// Our globals for which LLVM's metadata has `null`.
    only_in_our_metadata: Vec<&'a str>,
    /// LLVM's globals for which our debug info has `null` or `poison`.
    only_in_their_debug_info: Vec<&'a str>,
    tolerated: BTreeSet<Tolerated>,
}

impl<'a> Walk<'a> {
    fn compare_roots(&mut self) -> Result<(), String> {
        for (&name, entity) in self.theirs {
            if has_fixed_name(name, entity) && self.ours.contains_key(name) {
                self.compare_from(name, name)?;
            }
        }
        Ok(())
    }

    /// Each global and each named list that has no partner yet must find one, or have a tolerated reason.
    fn account_for_the_rest(&mut self) -> Result<(), String> {
        let must_pair = |name: &str, entity| name.starts_with('@') || has_fixed_name(name, entity);
        let excused = reachable(self.theirs, &self.state.only_in_their_debug_info);
        for (&name, entity) in self.theirs {
            let is_accounted_for = self.state.paired_theirs.contains(name) || excused.contains(name);
            if must_pair(name, entity) && !is_accounted_for && !self.find_partner(name) {
                return Err(format!("we lack {}", excerpt(&entity.lines[0])));
            }
        }
        if let Some(name) = self.state.only_in_their_debug_info.iter().find(|it| self.state.paired_theirs.contains(*it))
        {
            return Err(format!("we have {name}, and yet our debug info does not name it"));
        }
        let excused = reachable(self.ours, &self.state.only_in_our_metadata);
        for (&name, entity) in self.ours {
            if must_pair(name, entity) && !self.state.paired_ours.contains(name) && !excused.contains(name) {
                if entity.is_declaration() && self.is_a_vector_variant(name) {
                    self.state.tolerated.insert(Tolerated::AttributeOnlyGlobals);
                } else if name == "!llvm.dbg.cu" && !self.theirs.contains_key(name) {
                    // LLVM keeps every unit that an input lists, so the inputs list none.
                    self.state.tolerated.insert(Tolerated::UnlistedUnits);
                } else {
                    return Err(format!("only we have {}", excerpt(&entity.lines[0])));
                }
            }
        }
        Ok(())
    }

    fn is_a_vector_variant(&self, function: &str) -> bool {
        let mention = format!("({})", &function[1..]);
        let mut tokens = self.ours.values().flat_map(|entity| &entity.lines).flat_map(|line| &line.tokens);
        tokens.any(|token| token.text().starts_with("\"_ZGV") && token.text().contains(&mention))
    }

    fn compare_from(&mut self, ours: &'a str, theirs: &'a str) -> Result<(), String> {
        self.pair(ours, theirs).map_err(|problem| format!("{theirs}: {problem}"))?;
        while let Some((ours, theirs)) = self.state.pending.pop() {
            self.compare_entities(ours, theirs)?;
        }
        Ok(())
    }

    /// Pairs a global of theirs that nothing refers to with the first of ours that is like it.
    fn find_partner(&mut self, theirs: &'a str) -> bool {
        for &ours in self.ours.keys() {
            if stem(ours) == stem(theirs) && !self.state.paired_ours.contains(ours) {
                let before = self.state.clone();
                if self.compare_from(ours, theirs).is_ok() {
                    return true;
                }
                self.state = before;
            }
        }
        false
    }

    fn pair(&mut self, ours: &'a str, theirs: &'a str) -> Result<(), &'static str> {
        if !self.state.pairs.insert((ours, theirs)) {
            return Ok(());
        }
        let (our_entity, their_entity) = (&self.ours[ours], &self.theirs[theirs]);
        let is_new = self.state.paired_ours.insert(ours) & self.state.paired_theirs.insert(theirs);
        if ours[..1] != theirs[..1] {
            return Err("another kind of thing is meant");
        } else if ours.starts_with('%') || (names_a_struct(ours) && names_a_struct(theirs)) {
            if stem(ours) != stem(theirs) {
                self.state.tolerated.insert(Tolerated::EqualStructs);
            }
        } else if is_node(ours) {
            if !is_new && our_entity.has("distinct") && their_entity.has("distinct") {
                return Err("one distinct node stands for two");
            }
        } else if stem(ours) != stem(theirs) || (ours != theirs && has_fixed_name(theirs, their_entity)) {
            return Err("another name is meant");
        } else if !is_new {
            return Err("one local stands for two");
        }
        self.state.pending.push((ours, theirs));
        Ok(())
    }

    fn compare_entities(&mut self, our_name: &'a str, their_name: &'a str) -> Result<(), String> {
        let (ours, theirs) = (&self.ours[our_name].lines, &self.theirs[their_name].lines);
        for (ours, theirs) in ours.iter().zip(theirs) {
            self.compare_lines(ours, theirs, their_name).map_err(|problem| {
                format!("{their_name}: {problem}\n    ours   {}\n    LLVM's {}", excerpt(ours), excerpt(theirs))
            })?;
        }
        if ours.len() != theirs.len() {
            return Err(format!("{their_name}: ours has {} lines, and LLVM's {}", ours.len(), theirs.len()));
        }
        Ok(())
    }

    fn compare_lines(&mut self, ours: &Line<'a>, theirs: &Line<'a>, their_name: &str) -> Result<(), String> {
        use Token::{Reference, Word};

        let is_record = theirs.tokens.first().is_some_and(|first| first.text().starts_with("#dbg_"));
        let is_debug_node = is_node(their_name) && theirs.tokens.iter().any(|token| token.text().starts_with("!DI"));
        let (mut ours, mut theirs) = (&ours.tokens[..], &theirs.tokens[..]);
        loop {
            // How many tokens of each go together.
            let lengths = match (ours, theirs) {
                ([], []) => return Ok(()),
                ([Reference(ours), ..], [Reference(theirs), ..]) => {
                    self.pair(ours, theirs).map_err(|problem| format!("{ours} for {theirs}: {problem}"))?;
                    (1, 1)
                }
                ([ours, ..], [theirs, ..]) if ours == theirs => (1, 1),
                (_, [Word("distinct"), ..]) if self.is_distinct_by_linking(their_name) => {
                    self.state.tolerated.insert(Tolerated::DistinctNodes);
                    (0, 1)
                }
                ([], [Word("comdat"), _, Reference(comdat), _]) if self.is_renamed_key(their_name, comdat) => {
                    self.state.tolerated.insert(Tolerated::ComdatOfAliasee);
                    (0, 4)
                }
                ([Word("null"), ..], [Word("ptr"), Reference(global), ..]) if is_debug_node => {
                    self.state.tolerated.insert(Tolerated::DebugOnlyGlobals);
                    self.state.only_in_their_debug_info.push(global);
                    (1, 2)
                }
                ([Word("poison"), ..], [Reference(global), ..]) if is_record => {
                    self.state.tolerated.insert(Tolerated::DebugOnlyGlobals);
                    self.state.only_in_their_debug_info.push(global);
                    (1, 1)
                }
                ([Word("ptr"), Reference(global), ..], [Word("null"), ..]) if is_node(their_name) => {
                    self.state.tolerated.insert(Tolerated::MetadataOnlyGlobals);
                    self.state.only_in_our_metadata.push(global);
                    (2, 1)
                }
                _ => {
                    let [ours, theirs] = [ours, theirs].map(|rest| rest.first().map_or("", |token| token.text()));
                    return Err(format!("`{ours}` for `{theirs}`"));
                }
            };
            ours = &ours[lengths.0..];
            theirs = &theirs[lengths.1..];
        }
    }

    /// Whether LLVM's global is a local copy of the symbol that its comdat is named after.
    fn is_renamed_key(&self, global: &str, comdat: &str) -> bool {
        self.theirs[global].is_local() && global[1..] != comdat[1..] && stem(global)[1..] == comdat[1..]
    }

    /// Whether LLVM's node is a type that has an identifier, a flag, or the value of a flag.
    fn is_distinct_by_linking(&self, node: &str) -> bool {
        let mut flags = self.theirs.get(FLAGS).into_iter().flat_map(Entity::references).filter(|flag| is_node(flag));
        self.theirs[node].has("identifier") || flags.any(|flag| self.theirs[flag].references().any(|it| it == node))
    }
}

/// The roots, and all that they refer to.
fn reachable<'a>(entities: &Entities<'a>, roots: &[&'a str]) -> HashSet<&'a str> {
    let mut reached = HashSet::new();
    let mut pending = roots.to_vec();
    while let Some(name) = pending.pop() {
        if reached.insert(name) {
            pending.extend(entities[name].references());
        }
    }
    reached
}

/// Whether this is an intrinsic whose name has that of a struct type in it.
fn names_a_struct(name: &str) -> bool {
    name[1..].trim_start_matches('"').starts_with("llvm.") && name.contains("s_")
}

fn has_fixed_name(name: &str, entity: &Entity) -> bool {
    match name.as_bytes()[0] {
        b'@' => !entity.is_local() && !is_numbered(name) && !names_a_struct(name),
        b'%' | b'$' => false,
        _ => !is_node(name),
    }
}

/// A name without the numbers that tell it from others.
fn stem(name: &str) -> &str {
    name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '"')
}

/// Puts the module flags in the order of their keys.
fn sort_flags(entities: &mut Entities) {
    let keys: HashMap<&str, Option<&str>> = entities
        .iter()
        .map(|(&name, node)| (name, text::words(node.lines[0].text).into_iter().find(|word| word.starts_with("!\""))))
        .collect();
    if let Some(flags) = entities.get_mut(FLAGS)
        && let [_, _, _, _, nodes @ .., _] = &mut flags.lines[0].tokens[..]
    {
        nodes.sort_by_key(|node| keys.get(node.text()));
    }
}

fn excerpt(line: &Line) -> String {
    line.text.trim().chars().take(300).collect()
}
