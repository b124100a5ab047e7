//! The public test files, which stay outside the project. The tests of the crates below `catalog`
//! include this file by its path, so that they need not build the rest.

use std::io::Write;
use std::path::{Path, PathBuf};

/// A file or folder of `../shared/corpus`, if this checkout has `../shared` beside it.
pub fn corpus(name: &str) -> Option<PathBuf> {
    let shared = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared");
    if !shared.is_dir() {
        // Written directly, because the test harness hides what `eprintln!` prints.
        _ = writeln!(std::io::stderr(), "SKIPPED: there is no ../shared/corpus");
        return None;
    }
    let path = shared.join("corpus").join(name);
    assert!(path.exists(), "../shared/corpus/{name} is missing");
    Some(path)
}
