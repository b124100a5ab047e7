//! Each object has a result of its own.

use checks::Verdict;
use formats::results::{Measured, Reading};

use crate::support::*;

const TWO: &str = "schema:
  - {name: a, properties: [{name: at, logicalType: date}, {name: seen, logicalType: date}]}
  - {name: b, properties: [{name: at, logicalType: date, relationships: [{to: a.at}]}]}
";

#[test]
fn one_that_is_empty_or_unclear_does_not_hide_the_other() {
    let folder = Folder::new();
    folder.write("a.csv", "at,seen\n2026-03-04,\n");
    for text in ["at\n", "at\n03/04/2026\n"] {
        folder.write("b.csv", text);
        let outcome = check(&contract(TWO), &folder.source(""), &options()).unwrap();
        assert_eq!(outcome.passed(), None);
        for check in &outcome.checks {
            assert_eq!(check.passed(), (check.object == "a").then_some(true));
            assert!(!check.message.contains("03/04"));
        }
    }
}

#[test]
fn each_promise_has_its_own_reading() {
    let contract = contract(&format!(
        "{TWO}slaProperties:
  - {{property: latency, value: 1, unit: d, element: a.at}}
  - {{property: latency, value: 9, unit: d, element: a.seen}}
  - {{property: volume, value: 1 rows per day, element: a.at}}
  - {{property: completeness, value: 40, unit: percent, element: a.seen}}
  - {{property: latency, value: 2, unit: d, element: b.at}}"
    ));
    let folder = Folder::new();
    folder.write("a.csv", "at,seen\n2026-03-04,\n2026-03-01,\n");
    folder.write("b.csv", "other\n1\n");
    let outcome = check(&contract, &folder.source(""), &options()).unwrap();
    let reading = |level: usize, value| Reading {
        promise: contract.service_levels[level].key(),
        value,
    };
    let today = "2026-03-04T00:00:00Z".parse().unwrap();
    let expected = [
        reading(1, Measured::NoTime),
        reading(3, Measured::Completeness(0.0)),
        reading(2, Measured::RowsInPeriod(1)),
        reading(0, Measured::Time(today)),
    ];
    assert_eq!(outcome.objects[0].readings, expected);
    assert_eq!(
        outcome.objects[1].readings,
        [reading(4, Measured::TimeUnreadable)]
    );
}

#[test]
fn a_run_that_lacks_the_target_of_a_reference_is_partial() {
    let outcome = check_file(&contract(TWO), "b.csv", "at\n2026-03-04\n").unwrap();
    assert_eq!(
        named(&outcome, "b.at: refers to a.at").verdict,
        Verdict::Skipped
    );
    let objects = outcome.objects.iter();
    let objects: Vec<_> = objects
        .map(|one| (one.name.as_str(), one.is_partial))
        .collect();
    assert_eq!(objects, [("b", true)]);
}
