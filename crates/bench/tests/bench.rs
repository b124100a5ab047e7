//! The benchmark writes rows itself, so a change of the schema could break it unnoticed.

use std::path::Path;
use std::process::Command;

#[test]
fn a_small_run_fills_every_row_of_the_table() {
    let bench = Path::new(env!("CARGO_BIN_EXE_countersign-bench"));
    let is_built = |name| bench.with_file_name(name).exists();
    if !(cfg!(target_os = "linux") && is_built("countersign") && is_built("countersign-server")) {
        return testing::skip("it needs Linux, and both binaries from `cargo test --workspace`");
    }
    let Ok(postgres) = std::env::var("COUNTERSIGN_TEST_POSTGRES_URL") else {
        return testing::skip("COUNTERSIGN_TEST_POSTGRES_URL is not set");
    };
    let measure = |flags: &[&str]| {
        let work = tempfile::tempdir().unwrap();
        let output = Command::new(bench)
            .args(flags)
            .args(["--postgres", &postgres])
            .arg("--binaries")
            .arg(bench.parent().unwrap())
            .arg("--work")
            .arg(work.path())
            .output()
            .unwrap();
        // An unoptimised build may miss targets.
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(matches!(output.status.code(), Some(0 | 1)), "{errors}");
        String::from_utf8(output.stdout).unwrap()
    };
    let burst = measure(&["--burst=100"]);
    assert!(burst.contains("during 100 runs, against alone"), "{burst}");
    let table = measure(&["--contracts=1000", "--seconds=0.1"]);
    assert!(table.contains("| Runs |  | 10000 | 10000 |"), "{table}");
    assert!(
        table.contains("| Subscriptions |  | 2010 | 2010 |"),
        "{table}"
    );
    for row in [
        "| Discovered readers |  | 10000 | 10000 |",
        "| Field links |  | 5400 | 5400 |",
    ] {
        assert!(table.contains(row), "{table}");
    }
    assert!(
        table.contains("| Rebuilding the index, s | at most 60 |"),
        "{table}"
    );
}
