//! The table of architectures, their data layouts, and the processors and features of each back end.

use std::collections::{BTreeMap, BTreeSet};

use super::{Facts, Table};

pub fn table(facts: &Facts) -> Table {
    let mut table = Table::new();
    let features = add_features(facts, &mut table);
    let relevant = |back_end, list: &str| {
        let matters = |name: &&str| features.contains(&(back_end, *name));
        list.split(' ').filter(matters).collect::<Vec<_>>().join(" ")
    };
    for [back_end, name, implied, tuning] in facts.of("cpu") {
        let value = format!("{},{}", relevant(back_end, implied), relevant(back_end, tuning));
        table.insert(format!("cpu {back_end} {name}"), value);
    }
    let [of_triple, untuned] = ["triple", "untuned"]
        .map(|fact| facts.of(fact).map(|[arch, _, features]| (arch, features)).collect::<BTreeMap<_, _>>());
    let mut groups = Vec::new();
    for [arch, back_end, default] in facts.of("default") {
        let lists = [*of_triple.get(arch).unwrap_or(&""), untuned.get(arch).unwrap_or(&default), default];
        let group = intern(&mut groups, format!("{back_end},{}", lists.map(|list| relevant(back_end, list)).join(",")));
        table.insert(format!("arch {arch}"), group.to_string());
    }
    table.extend(groups.into_iter().enumerate().map(|(number, group)| (format!("subtarget {number}"), group)));
    add_layouts(facts, &mut table);
    table
}

/// The index of an item in a list, to which it is added if it is new.
fn intern<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

/// Gives each feature its inlining rule and all that it implies. Returns the features that may decide an inlining.
fn add_features<'f>(facts: &'f Facts, table: &mut Table) -> BTreeSet<(&'f str, &'f str)> {
    let direct: BTreeMap<_, _> =
        facts.of("feature").map(|[back_end, name, rule, implied]| ((back_end, name), (rule, implied))).collect();
    let mut relevant = BTreeSet::new();
    for (&(back_end, name), &(rule, _)) in &direct {
        let mut implied = BTreeSet::new();
        let mut pending = vec![name];
        while let Some(next) = pending.pop() {
            for feature in direct[&(back_end, next)].1.split_whitespace() {
                if implied.insert(feature) {
                    pending.push(feature);
                }
            }
        }
        let rule = if rule == "unknown" { commonest_rule(facts, back_end) } else { rule };
        if rule != "ignored" || !implied.is_empty() {
            relevant.insert((back_end, name));
        }
        let words: Vec<_> = std::iter::once(rule).chain(implied).collect();
        table.insert(format!("feature {back_end} {name}"), words.join(" "));
    }
    relevant
}

/// The inlining rule for a feature that LLVM could not be asked about: the commonest among the back end's other features,
/// and the weaker of two that tie. If none has a rule, the back end does not read the features of a function.
fn commonest_rule(facts: &Facts, back_end: &str) -> &'static str {
    let count = |wanted| facts.of("feature").filter(|&[owner, _, rule, _]| owner == back_end && rule == wanted).count();
    ["equal", "subset", "ignored"].into_iter().max_by_key(|&rule| count(rule)).expect("there are rules")
}

/// An architecture's layout is a matrix of systems and environments, nearly all of whose rows and columns are alike.
/// It is kept as the classes of systems, the classes of environments, and a layout for each pair of classes. The
/// first class of each has `unknown`, and lists no words.
fn add_layouts(facts: &Facts, table: &mut Table) {
    table.extend(facts.of("layout").enumerate().map(|(number, [text])| (format!("layout {number}"), text.into())));
    let environments: Vec<&str> = facts.of("environments").flat_map(|[list]| list.split(' ')).collect();
    let mut matrices = BTreeMap::<&str, Vec<(&str, Vec<&str>)>>::new();
    for [arch, system, row] in facts.of("layouts") {
        matrices.entry(arch).or_default().push((system, row.split(' ').collect()));
    }
    let mut packed = Vec::new();
    for (arch, rows) in matrices {
        let (systems, rows) = classes(rows);
        let column = |(index, &word)| (word, rows.iter().map(|row| row[index]).collect::<Vec<_>>());
        let (environments, columns) = classes(environments.iter().enumerate().map(column).collect());
        let matrix = intern(&mut packed, format!("{systems};{environments};{}", columns.concat().join(" ")));
        table.insert(format!("layouts {arch}"), matrix.to_string());
    }
    table.extend(packed.into_iter().enumerate().map(|(number, matrix)| (format!("matrix {number}"), matrix)));
}

/// Groups words that have equal layouts. Returns the groups as text, and the layouts of each group.
fn classes<T: PartialEq>(mut words: Vec<(&str, T)>) -> (String, Vec<T>) {
    words.sort_by_key(|(word, _)| *word != "unknown");
    let mut distinct = Vec::new();
    let mut members = BTreeMap::<usize, Vec<&str>>::new();
    for (word, layouts) in words {
        let class = intern(&mut distinct, layouts);
        let class_members = members.entry(class).or_default();
        if class > 0 {
            class_members.push(word);
        }
    }
    (members.values().map(|words| words.join(" ")).collect::<Vec<_>>().join(","), distinct)
}
