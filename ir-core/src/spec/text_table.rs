//! Generated tables, searched where they lie, so that they take no time to build or to start.

use std::cmp::Ordering;

/// A line of notice, then lines of a key, a tab and a value, sorted by key.
pub(super) struct TextTable(pub &'static str);

impl TextTable {
    pub fn get(&self, key: impl AsRef<[u8]>) -> Option<&'static str> {
        let (text, key) = (self.0.as_bytes(), key.as_ref());
        let line_end = |from: usize| memchr::memchr(b'\n', &text[from..]).map(|length| from + length);
        // Any line with the key starts in this range.
        let mut starts = line_end(0)? + 1..text.len();
        while !starts.is_empty() {
            let middle = starts.start + starts.len() / 2;
            let start = memchr::memrchr(b'\n', &text[..middle])? + 1;
            let found = text[start..].iter().take_while(|byte| !matches!(byte, b'\t' | b'\n'));
            match key.iter().cmp(found) {
                Ordering::Less => starts.end = start,
                Ordering::Equal => return Some(self.0[start + key.len()..line_end(start)?].trim_start_matches('\t')),
                Ordering::Greater => starts.start = line_end(middle)? + 1,
            }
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
