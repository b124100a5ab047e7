//! Faults that users reported in similar tools, each with its right verdict.

use contract::{diff, read};

#[test]
fn each_reported_change_gets_its_verdict() {
    let cases: Vec<serde_json::Value> =
        serde_json::from_str(include_str!("fixtures/changes.json")).unwrap();
    assert_eq!(cases.len(), 17);
    for case in cases {
        let side = |name: &str| read(case[name].to_string().as_bytes()).unwrap().contract;
        let found = diff(&side("old"), &side("new"));
        let context = format!("{}: {found:#?}", case["name"]);
        assert_eq!(found.level().as_str(), case["level"], "{context}");
        if let Some(path) = case["path"].as_str() {
            let mut gravest = found
                .changes
                .iter()
                .filter(|change| change.level == found.level());
            assert!(gravest.any(|change| change.path == path), "{context}");
        }
        if let Some(count) = case["count"].as_u64() {
            assert_eq!(found.changes.len() as u64, count, "{context}");
        }
    }
}
