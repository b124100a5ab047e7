//! Renames: how they are found, and what follows them.

use contract::{Bump, Change, DiffOptions, Level, diff, diff_with};

use crate::judging::keys;
use crate::support::{summary, with_fields, with_keys};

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

/// `b<a` was renamed from `a`, `b#x` has the id `x`, and `b!` is deprecated.
fn members(names: &str) -> String {
    let member = |word: &str| {
        let deprecated = word.contains('!');
        let word = word.replace('!', "");
        let (word, id) = word.split_once('#').unwrap_or((&word, "null"));
        let (name, former) = word.split_once('<').unwrap_or((word, ""));
        format!(
            "{{name: {name}, id: {id}, deprecated: {deprecated}, customProperties: [{{property: renamedFrom, value: [{former}]}}]}}"
        )
    };
    Vec::from_iter(names.split(' ').map(member)).join(", ")
}

#[test]
fn what_is_declared_comes_before_equal_names() {
    let places = [
        ("schema: [MEMBERS]", ""),
        ("schema: [{name: t, properties: [MEMBERS]}]", "t."),
        (
            "schema: [{name: t, properties: [{name: p, items: {properties: [MEMBERS]}}]}]",
            "t.p[].",
        ),
    ];
    for (old, new, expected) in [
        (
            "total net",
            "gross<total total<net",
            "total>gross net>total",
        ),
        (
            "total net",
            "total<net gross<total",
            "total>gross net>total",
        ),
        ("lat lon", "lat<lon lon<lat", "lat>lon lon>lat"),
        ("a b c", "a<c b<a c<b", "a>b b>c c>a"),
        ("total", "total gross<total", "total>gross"),
        ("total net", "total<net", "total> net>total"),
        // Ids that only follow the names.
        ("a#a b#b", "c<a#c a<b#a", "a>c b>a"),
        (
            "total#total",
            "total#total gross<total#gross",
            "total>gross",
        ),
        // A copy beside the old one is no rename.
        ("total", "total! gross<total", ""),
        ("total! gross<total", "gross<total", "total>"),
        // A declaration counts once.
        ("lat<lon lon<lat", "lon<lat lat<lon z", ""),
        ("gross<total total<net", "gross<total total<net net", ""),
        ("gross<total", "gross<total total", ""),
        ("gross<total total", "sum<total,gross total", "gross>sum"),
        ("gross<total#x total", "sum<total#x total", "gross>sum"),
        ("b<a a", "c<b b<a", "b>c a>b"),
        ("a<b#x b<a#y", "b<a#x a<b#y", "a>b b>a"),
    ] {
        for (document, prefix) in places {
            let side = |names| with_keys(&document.replace("MEMBERS", &members(names)));
            let found = diff(&side(old), &side(new));
            let moved = |change: &Change| {
                assert!(!change.inferred, "{change:#?}");
                let to = change.renamed_to.as_deref().unwrap_or("");
                format!("{}>{to}", change.path).replace(prefix, "")
            };
            let moves = Vec::from_iter(found.breaking().map(moved)).join(" ");
            assert_eq!(moves, expected, "{old} to {new} in {document}");
        }
    }
}

#[test]
fn a_key_does_not_pass_to_the_field_that_takes_its_name() {
    let old = with_fields("{name: a, primaryKey: true}, {name: b}");
    let new = with_fields(
        "{name: a, primaryKey: true, customProperties: [{property: renamedFrom, value: b}]}",
    );
    assert!(summary(&diff(&old, &new)).contains(&"primary-key-changed t".to_owned()));
}

#[test]
fn a_meaning_is_declared_of_the_field_that_had_the_name() {
    let options = DiffOptions {
        meaning_changed: vec!["t.total".into(), "t.gross".into()],
        ..DiffOptions::default()
    };
    let [old, new] = ["total net", "gross<total total<net"].map(|all| with_fields(&members(all)));
    assert_eq!(
        summary(&diff_with(&old, &new, &options))[2..],
        ["meaning-changed t.total"]
    );
}
