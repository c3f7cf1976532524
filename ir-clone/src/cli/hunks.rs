//! The lines that differ between two texts of a function, where a value that only has a new number is no difference.

use std::collections::HashMap;
use std::io::{self, Write};

use similar::{Algorithm, DiffOp, capture_diff_slices};

/// How many unchanged lines are shown around a change.
const CONTEXT: usize = 2;

/// A line, with the numbers of its values and blocks taken out.
struct Line<'t> {
    text: &'t str,
    shape: String,
    numbers: Vec<&'t str>,
}

impl<'t> Line<'t> {
    fn new(text: &'t str) -> Self {
        let mut line = Self { text, shape: String::new(), numbers: Vec::new() };
        // Every second piece is in a string, and the first number of a label has no `%`.
        for (piece_index, piece) in text.split('"').enumerate() {
            for (index, after) in piece.split('%').enumerate() {
                let is_local = piece_index % 2 == 0 && (index > 0 || piece_index == 0);
                let rest = after.trim_start_matches(|digit: char| is_local && digit.is_ascii_digit());
                line.numbers.extend(Some(&after[..after.len() - rest.len()]).filter(|number| !number.is_empty()));
                line.shape.extend([rest, "%"]);
            }
        }
        line
    }

    /// The numbers that it gives to a result, a block or parameters.
    fn defined(&self) -> &[&'t str] {
        match self.shape.as_str() {
            header if header.starts_with("define ") => &self.numbers,
            start if start.starts_with("  % = ") || start.starts_with(':') => {
                &self.numbers[..self.numbers.len().min(1)]
            }
            _ => &[],
        }
    }
}

/// The indices of the lines that are the same in both but for their numbers, in order.
fn pairs(old: &[Line<'_>], new: &[Line<'_>]) -> Vec<(usize, usize)> {
    let [old_shapes, new_shapes] = [old, new].map(|lines| lines.iter().map(|line| &line.shape).collect::<Vec<_>>());
    let steps = capture_diff_slices(Algorithm::Patience, &old_shapes, &new_shapes);
    // A line that changed still defines the same value, if it replaces the old line one for one.
    let aligned = steps.iter().filter(|step| step.old_range().len() == step.new_range().len());
    let mut renumbered = HashMap::new();
    for (before, after) in aligned.flat_map(|step| step.old_range().zip(step.new_range())) {
        renumbered.extend(old[before].defined().iter().zip(new[after].defined()));
    }
    // A number that no line defines, such as the entry block's, must stay the same.
    let is_same = |(before, after)| *renumbered.get(before).unwrap_or(&before) == after;
    let equal = steps.iter().filter(|step| matches!(step, DiffOp::Equal { .. }));
    let equal = equal.flat_map(|step| step.old_range().zip(step.new_range()));
    equal.filter(|&(before, after)| old[before].numbers.iter().zip(&new[after].numbers).all(is_same)).collect()
}

/// Writes the removed lines after `-` and the added ones after `+`, with some context.
pub fn write(out: &mut dyn Write, old: &str, new: &str) -> io::Result<()> {
    let [old, new] = [old, new].map(|text| text.lines().map(Line::new).collect::<Vec<_>>());
    let (mut marked, mut next) = (Vec::new(), (0, 0));
    for (before, after) in pairs(&old, &new).into_iter().chain([(old.len(), new.len())]) {
        marked.extend(old[next.0..before].iter().map(|line| ('-', line.text)));
        marked.extend(new[next.1..after].iter().map(|line| ('+', line.text)));
        marked.extend(new.get(after).map(|line| (' ', line.text)));
        next = (before + 1, after + 1);
    }
    let mut is_in_gap = false;
    for (index, (mark, text)) in marked.iter().enumerate() {
        let around = &marked[index.saturating_sub(CONTEXT)..marked.len().min(index + CONTEXT + 1)];
        let is_shown = around.iter().any(|&(mark, _)| mark != ' ');
        if is_shown {
            writeln!(out, "{mark}{text}")?;
        } else if !is_in_gap {
            writeln!(out, " ...")?;
        }
        is_in_gap = !is_shown;
    }
    Ok(())
}
