//! The small modules of `fixtures/verify`, each with the verifier's verdict on it.
//!
//! A file is a prelude and then modules, each after a line `;; fault: PART OF THE MESSAGE` or `;; valid: WHY`.

use std::fs;
use std::path::Path;

/// One module, with its file's prelude.
pub struct Fixture {
    /// The module.
    pub text: String,
    /// Part of the message that refuses it; `None` if it is valid.
    pub fault: Option<String>,
}

/// Every module of every file.
pub fn all() -> Vec<Fixture> {
    let mut fixtures = Vec::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/verify")).unwrap() {
        let file = fs::read_to_string(entry.unwrap().path()).unwrap();
        let mut parts = file.split("\n;; ");
        let prelude = parts.next().unwrap();
        fixtures.extend(parts.map(|part| {
            let (verdict, module) = part.split_once('\n').unwrap();
            // A data layout must come before anything else.
            let text = if module.starts_with("target") { module.into() } else { format!("{prelude}{module}\n") };
            Fixture { text, fault: verdict.strip_prefix("fault: ").map(String::from) }
        }));
    }
    fixtures
}
