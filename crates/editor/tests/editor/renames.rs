//! Names that are changed in the form, and merges of two people's renames.

use crate::*;

const NESTED: &str = "apiVersion: v3.1.0
kind: DataContract
id: orders
version: 1.0.0
status: active
schema:
  - name: orders
    properties:
      - name: lat
        logicalType: number
        description: North
      - name: lon
        logicalType: number
      - name: lines
        logicalType: array
        items:
          logicalType: object
          properties:
            - {name: sku, logicalType: string}
  - name: refunds
    properties:
      - name: lat
        logicalType: number
";

/// Types the name letter by letter into the emptied input.
fn type_name(session: &mut Session, before: &str, at: &Value, name: &str) -> String {
    let mut at = at.as_array().unwrap().clone();
    at.push(json!("name"));
    (0..=name.len()).fold(before.to_owned(), |now, end| {
        let edits = json!([{"what": "label", "at": at, "value": name[..end]}]);
        text(&edit(session, &now, edits)).to_owned()
    })
}

/// Each in a session of its own, as after a reload: the text alone must say which row is which.
fn renamed(base: &str, steps: &[(Value, &str)]) -> String {
    steps.iter().fold(base.to_owned(), |now, (at, name)| {
        type_name(&mut editing(base), &now, at, name)
    })
}

fn breaks(base: &str, new: &str) -> Vec<String> {
    let [old, new] = [base, new].map(|text| contract::read(text.as_bytes()).unwrap().contract);
    let mut changes = contract::diff(&old, &new).changes;
    changes.retain(|change| change.level == contract::Level::Breaking);
    let line = |change: &contract::Change| {
        assert_eq!(json!(change)["inferred"], Value::Null, "{change:?}");
        let to = change.renamed_to.as_deref().unwrap_or("nothing");
        format!("{} > {to}", change.path)
    };
    let mut lines = Vec::from_iter(changes.iter().map(line));
    lines.sort();
    lines
}

#[test]
fn a_row_that_is_renamed_and_reworded_is_one_rename() {
    let new = renamed(NESTED, &[(field(0), "y")]).replace("North", "Upwards");
    assert_eq!(breaks(NESTED, &new), ["orders.lat > orders.y"]);
}

#[test]
fn a_second_rename_still_starts_at_the_published_name() {
    let twice = renamed(NESTED, &[(field(0), "y"), (field(0), "longer")]);
    assert_eq!(twice, renamed(NESTED, &[(field(0), "longer")]));
    assert_eq!(breaks(NESTED, &twice), ["orders.lat > orders.longer"]);
}

#[test]
fn renaming_back_leaves_no_trace() {
    let back = renamed(NESTED, &[(field(0), "y"), (field(0), "lat")]);
    assert_eq!(back, NESTED);
}

#[test]
fn two_rows_swap_their_names() {
    for steps in [[(0, "lon"), (1, "lat")], [(1, "lat"), (0, "lon")]] {
        let swapped = renamed(NESTED, &steps.map(|(row, name)| (field(row), name)));
        let expected = ["orders.lat > orders.lon", "orders.lon > orders.lat"];
        assert_eq!(breaks(NESTED, &swapped), expected);
    }
}

#[test]
fn objects_and_nested_fields_are_renamed_inside_renamed_parents() {
    let inner = json!(["schema", 0, "properties", 2, "items", "properties", 0]);
    let steps = [
        (json!(["schema", 0]), "sales"),
        (field(2), "rows"),
        (inner, "article"),
        (json!(["schema", 1, "properties", 0]), "y"),
    ];
    let expected = [
        "orders > sales",
        "orders.lines > sales.rows",
        "orders.lines[].sku > sales.rows[].article",
        "refunds.lat > refunds.y",
    ];
    assert_eq!(breaks(NESTED, &renamed(NESTED, &steps)), expected);
}

#[test]
fn a_new_row_is_no_rename_whatever_names_it_passes_through() {
    let session = &mut editing(NESTED);
    let edits = json!([
        {"what": "remove", "at": field(1)},
        {"what": "add_field", "at": ["schema", 0]},
    ]);
    let mut now = text(&edit(session, NESTED, edits)).to_owned();
    for name in ["latitude", "longitude"] {
        now = type_name(session, &now, &field(2), name);
        assert!(now.contains(name) && !now.contains("renamedFrom"), "{now}");
    }
    let first = type_name(&mut Session::default(), NESTED, &field(0), "y");
    assert!(!first.contains("renamedFrom"));
}

#[test]
fn a_published_declaration_is_history() {
    // `y` was `lat`, and another field has since taken that name.
    let base = renamed(NESTED, &[(field(0), "y")]).replace("name: lon", "name: lat");
    let again = renamed(&base, &[(field(0), "latitude")]);
    assert_eq!(breaks(&base, &again), ["orders.y > orders.latitude"]);
    let other = renamed(&base, &[(field(1), "x")]);
    assert_eq!(breaks(&base, &other), ["orders.lat > orders.x"]);
    assert_eq!(renamed(&base, &[(field(0), "z"), (field(0), "y")]), base);
}

fn merged(mine: &str, theirs: &str) -> String {
    let request = json!({"ask": "merge", "base": NESTED, "mine": mine, "theirs": theirs});
    let answer = ask(&mut Session::default(), request);
    assert_eq!(answer["conflicts"], 0, "{answer}");
    text(&answer).to_owned()
}

#[test]
fn the_same_rename_on_both_sides_is_declared_once() {
    for row in [0, 1] {
        let plain = renamed(NESTED, &[(field(row), "y")]);
        let at = json!(["schema", 0, "properties", row, "description"]);
        let edits = json!([{"what": "text", "at": at, "value": "Upwards"}]);
        let reworded = text(&edit(&mut editing(NESTED), &plain, edits)).to_owned();
        assert_eq!(merged(&plain, &reworded), reworded);
        assert_eq!(merged(&reworded, &plain), reworded);
    }
}

#[test]
fn a_merge_keeps_the_higher_version_and_each_line_with_its_field() {
    let mine = NESTED.replace("1.0.0", "2.0.0") + "        required: true\n";
    let added = "      - name: tax\n        required: true\n";
    let theirs = NESTED.replace("1.0.0", "1.1.0") + added;
    assert_eq!(merged(&mine, &theirs), mine.clone() + added);
    assert_eq!(merged(&theirs, &mine), mine + added);
}
