//! Generated tables, searched where they lie, so that they take no time to build or to start.

use std::cmp::Ordering;

/// A line of notice, then lines of a key, a tab and a value, sorted by key.
pub(super) struct TextTable(pub &'static str);

impl TextTable {
    pub fn get(&self, key: impl AsRef<[u8]>) -> Option<&'static str> {
        let mut lines = self.0.split_once('\n')?.1;
        while !lines.is_empty() {
            let start = memchr::memrchr(b'\n', &lines.as_bytes()[..lines.len() / 2]).map_or(0, |end| end + 1);
            let (line, after) = lines[start..].split_once('\n')?;
            let (found, value) = line.split_once('\t').unwrap_or((line, ""));
            lines = match key.as_ref().cmp(found.as_bytes()) {
                Ordering::Less => &lines[..start],
                Ordering::Equal => return Some(value),
                Ordering::Greater => after,
            };
        }
        None
    }

    /// The value that another line refers to by its kind and number.
    pub fn numbered(&self, kind: &str, number: &str) -> &'static str {
        self.get(format!("{kind} {number}")).expect("the generator wrote this line")
    }
}

#[test]
fn every_key_is_found_and_no_other() {
    let table = TextTable("# notice\na\t1\nab\nb c\t2 3\n");
    assert_eq!(["a", "ab", "b c"].map(|key| table.get(key)), [Some("1"), Some(""), Some("2 3")]);
    assert_eq!(["", "# notice", "aa", "b", "c"].map(|key| table.get(key)), [None; 5]);
}
