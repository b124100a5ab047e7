//! Renames: how they are found, and what follows them.

use contract::{Bump, Change, DiffOptions, Level, diff, diff_with};

use crate::judging::keys;
use crate::support::{summary, with_fields};

#[test]
fn a_rename_is_declared_or_inferred() {
    let renames = |old: &str, new: &str| -> Vec<String> {
        let changes = diff(&with_fields(old), &with_fields(new))
            .changes
            .into_iter();
        changes
            .filter_map(|change| Some(format!("{} {}", change.path, change.renamed_to?)))
            .collect()
    };
    let typed = |names: &str| {
        names
            .split(' ')
            .map(|name| format!("{{name: {name}, logicalType: string}}"))
            .collect::<Vec<_>>()
            .join(",")
    };
    assert_eq!(
        renames(
            "{name: a, id: x}, {name: b, id: y}",
            "{name: b, id: x}, {name: a, id: y}"
        ),
        ["t.a t.b", "t.b t.a"]
    );
    assert_eq!(
        renames(
            "{name: a, logicalType: date}",
            "{name: z}, {name: b, customProperties: [{property: renamedFrom, value: a}]}"
        ),
        ["t.a t.b"]
    );
    assert_eq!(
        renames(
            "{name: a, description: Net.}, {name: k}",
            "{name: k}, {name: b, description: Net.}"
        ),
        ["t.a t.b"]
    );
    assert_eq!(
        renames(&typed("userId k"), &typed("k user_id")),
        ["t.userId t.user_id"]
    );
    assert_eq!(
        renames(
            &typed("ship_city k ship_zip"),
            &typed("k delivery_zip delivery_town")
        ),
        ["t.ship_zip t.delivery_zip"]
    );
    for (old, new) in [
        (
            "{name: a, logicalType: string}",
            "{name: b, logicalType: integer}",
        ),
        ("{name: a, id: 1}", "{name: b, id: 2}"),
        (
            "{name: note, description: Free text.}",
            "{name: currency, description: ISO code.}",
        ),
        (&typed("order_id k"), &typed("k customer_id")),
        (&typed("a b"), &typed("x y")),
    ] {
        assert_eq!(renames(old, new), [""; 0], "{old} to {new}");
    }
}

#[test]
fn a_guess_is_worded_and_marked_as_one() {
    let only = |new: &str| {
        let mut changes = diff(&with_fields("{name: a}"), &with_fields(new)).changes;
        assert_eq!(changes.len(), 1);
        changes.remove(0)
    };
    let guessed = only("{name: b}");
    assert_eq!(
        guessed.message,
        "Field `t.a` is gone, and may have been renamed to `b`"
    );
    assert_eq!(serde_json::to_value(&guessed).unwrap()["inferred"], true);

    let declared = only("{name: b, customProperties: [{property: renamedFrom, value: a}]}");
    assert_eq!(declared.message, "Field `t.a` was renamed to `b`");
    let stored = serde_json::to_string(&declared).unwrap();
    assert!(!stored.contains("inferred"));
    assert!(!serde_json::from_str::<Change>(&stored).unwrap().inferred);
}

#[test]
fn whatever_mentions_a_renamed_field_follows_it() {
    let with = |object: &str, field: &str| {
        format!(
            "slaProperties: [{{property: latency, value: 1h, element: {object}.{field}}}]
schema:
- name: {object}
  quality: [{{metric: duplicateValues, arguments: {{properties: [{field}, k]}}, mustBe: 0}}]
  properties: [{{name: {field}, physicalName: {field}, primaryKey: true}}, {{name: k}}]
- {{name: u, properties: [{{name: r, relationships: [{{to: {object}.{field}}}]}}]}}"
        )
    };
    assert_eq!(
        keys(&with("t", "a"), &with("t", "b")),
        ["field-renamed t.a"]
    );
    assert_eq!(keys(&with("t", "a"), &with("s", "a")), ["object-renamed t"]);
}

#[test]
fn paths_use_old_names_and_additions_new_ones() {
    let old =
        with_fields("{name: p, id: x, properties: [{name: a, required: true}, {name: b, id: y}]}");
    let new = with_fields("{name: q, id: x, properties: [{name: a}, {name: c, id: y}, {name: d}]}");
    let options = DiffOptions {
        meaning_changed: vec!["t.q.c".into()],
        partial: None,
    };
    let found = diff_with(&old, &new, &options);
    let expected = [
        "field-renamed t.p",
        "required-removed t.p.a",
        "field-renamed t.p.b",
        "meaning-changed t.p.b",
        "field-added t.q.d",
    ];
    assert_eq!(summary(&found), expected);
    assert_eq!(found.changes[2].renamed_to.as_deref(), Some("t.q.c"));
    assert_eq!(
        (found.level(), found.bump(), found.breaking().count()),
        (Level::Breaking, Bump::Major, 4)
    );
    let stored = serde_json::to_string(&found.changes).unwrap();
    assert!(stored.contains(r#""level":"breaking","bump":"major""#));
    assert_eq!(
        serde_json::from_str::<Vec<Change>>(&stored).unwrap(),
        found.changes
    );
}
