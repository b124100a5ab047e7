//! Suspecting personal data, and hiding its examples.

use contract::pii::{Category, Detector, Suspicion, Term, hide_examples};
use contract::{Contract, Field};

const NAMES: &str = include_str!("../fixtures/field-names.txt");

fn document(object: &str, fields: &[&str]) -> String {
    let fields: String = fields
        .iter()
        .map(|field| format!("      - {{name: {field}}}\n"))
        .collect();
    format!(
        "apiVersion: v3.1.0\nkind: DataContract\nid: a\nversion: 1.0.0\nstatus: active\n\
         schema:\n  - name: {object}\n    properties:\n{fields}"
    )
}

fn read(text: &str) -> Contract {
    contract::read(text.as_bytes()).unwrap().contract
}

fn suspicions(detector: &Detector, object: &str, field: &str) -> Vec<(String, Suspicion)> {
    let model = read(&document(object, &[field]));
    let fields = model.fields().into_iter();
    fields
        .filter_map(|at| Some((at.path.clone(), detector.suspect(&at.path, at.field)?)))
        .collect()
}

fn what(object: &str, field: &str) -> Option<String> {
    let mut found = suspicions(&Detector::default(), object, field);
    found.pop().map(|(_, suspicion)| suspicion.what)
}

/// By FNV-1a, so that a name never changes sides.
fn is_held_out(name: &str) -> bool {
    let step = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    (name.bytes().fold(0x811c_9dc5, step) >> 16) % 2 == 1
}

/// Precision and recall. Only the tuning part shows its mistakes.
fn measure(part: &str, names: &'static str, is_in_part: impl Fn(&str) -> bool) -> (f64, f64) {
    let (_, lists) = names.split_once("[personal]").unwrap();
    let (personal, harmless) = lists.split_once("[not personal]").unwrap();
    let judge = |list: &'static str| -> (Vec<&str>, Vec<&str>) {
        let chosen = list.split_whitespace().filter(|name| is_in_part(name));
        chosen.partition(|name| {
            let field = Field {
                name: (*name).to_owned(),
                ..Field::default()
            };
            Detector::default()
                .suspect(&format!("t.{name}"), &field)
                .is_some()
        })
    };
    let ((found, missed), (mistaken, passed)) = (judge(personal), judge(harmless));
    if part == "tuning" {
        println!("missed {missed:?}, mistaken {mistaken:?}");
    }
    let [found, missed, mistaken, passed] =
        [found, missed, mistaken, passed].map(|all| all.len() as f64);
    assert!(found + missed > 90.0 && mistaken + passed > 90.0);
    let (precision, recall) = (found / (found + mistaken), found / (found + missed));
    println!(
        "{part}: found {found}, missed {missed}, mistaken {mistaken}, passed {passed}; \
         precision {precision:.3}, recall {recall:.3}"
    );
    (precision, recall)
}

#[test]
fn names_are_told_from_their_look_alikes() {
    for (precision, recall) in [
        measure("tuning", NAMES, |name| !is_held_out(name)),
        measure("held out", NAMES, is_held_out),
        measure(
            "unseen",
            include_str!("../fixtures/field-names-unseen.txt"),
            |_| true,
        ),
    ] {
        assert!(precision >= 0.95 && recall >= 0.95, "{precision} {recall}");
    }
}

#[test]
fn a_name_is_read_in_any_style_and_with_what_holds_it() {
    for name in [
        "client_ip",
        "clientIP",
        "ClientIPAddress",
        "CLIENT-IP",
        "client ip",
    ] {
        assert_eq!(what("t", name).as_deref(), Some("IP address"), "{name}");
    }
    assert_eq!(what("customers", "name").as_deref(), Some("person's name"));
    assert_eq!(what("products", "name"), None);
    assert_eq!(what("stores", "phone"), None);
    assert_eq!(what("t", "email, logicalType: boolean"), None);
    assert_eq!(
        what("t", "is_pregnant, logicalType: boolean").as_deref(),
        Some("health data")
    );
    assert_eq!(
        what("t", "email, tags: [pii]"),
        None,
        "a declared field is no suspicion"
    );
    let nested = "lines, items: {properties: [{name: buyer, properties: [{name: name}]}]}";
    let found = suspicions(&Detector::default(), "t", nested);
    assert_eq!(found.len(), 1);
    assert_eq!(found[0].0, "t.lines[].buyer.name");
}

#[test]
fn a_description_or_an_example_can_give_a_field_away() {
    for (rest, expected) in [
        (
            "description: The customer's email address.",
            Some("email address"),
        ),
        ("description: Name of the patient", Some("person's name")),
        (
            "description: Date of birth as typed",
            Some("date or place of birth"),
        ),
        ("description: Phone number of the store", None),
        ("description: Template of the email", None),
        ("description: Whether the email address is verified", None),
        ("description: Number of phone calls", None),
        ("examples: [ann@shop.example]", Some("email address")),
        (
            "examples: [DE89 3704 0044 0532 0130 00]",
            Some("bank account"),
        ),
        ("examples: [DE88 3704 0044 0532 0130 00]", None),
        ("examples: [4111111111111111]", Some("payment card data")),
        ("examples: [4111111111111112]", None),
        ("examples: [+4915112345678]", Some("phone number")),
        ("examples: [203.0.113.9]", Some("IP address")),
        ("examples: [1.2.0.4, logo@2x.png, 4410, 2026-01-01]", None),
    ] {
        assert_eq!(
            what("t", &format!("x, {rest}")).as_deref(),
            expected,
            "{rest}"
        );
    }
    let found = suspicions(
        &Detector::default(),
        "t",
        "client_ip, examples: [203.0.113.9]",
    );
    assert_eq!(
        found[0].1.reason,
        "Its name suggests an IP address. Its example looks like an IP address."
    );
}

#[test]
fn a_company_adds_its_own_terms() {
    let detector = Detector::with_terms([Term {
        term: "loyalty number".to_owned(),
        category: Category::Other,
    }]);
    assert_eq!(suspicions(&detector, "t", "oldLoyaltyNumber").len(), 1);
    assert_eq!(suspicions(&detector, "t", "loyalty_numbering").len(), 0);
    assert_eq!(what("t", "oldLoyaltyNumber"), None);
}

#[test]
fn lint_points_at_a_suspected_field_until_it_is_flagged_either_way() {
    let lines = |text: &str| -> Vec<usize> {
        let problems = contract::lint(text.as_bytes()).into_iter();
        let suspected = problems.filter(|problem| problem.rule == "suspected-pii");
        suspected
            .map(|problem| problem.position.unwrap().line)
            .collect()
    };
    let fields = [
        "id",
        "email",
        "phone, tags: [pii]",
        "iban, customProperties: [{property: pii, value: false}]",
        "lines, items: {properties: [{name: dob}]}",
    ];
    assert_eq!(lines(&document("t", &fields)), [10, 13]);
    let dcs = "dataContractSpecification: 1.1.0\nid: a\nmodels:\n  t:\n    fields:\n      \
               email: {type: string}\n      phone: {type: string, pii: false}\n";
    assert_eq!(lines(dcs), [6]);
}

fn hidden(text: &str) -> Option<String> {
    let bytes = hide_examples(text.as_bytes(), &read(text), |at| at.field.name == "email")?;
    let hidden = String::from_utf8(bytes).unwrap();
    assert_eq!(read(&hidden).fields().len(), read(text).fields().len());
    Some(hidden)
}

#[test]
fn only_the_examples_of_personal_data_are_hidden() {
    let text = document(
        "t",
        &["id, examples: [17]", "email, examples: [ann@x.example]"],
    );
    assert_eq!(
        hidden(&text).unwrap(),
        text.replace("ann@x.example", "\"HIDDEN\"")
    );
    assert_eq!(
        hidden(&document("t", &["id, examples: [17]", "email"])),
        None
    );
}

#[test]
fn no_way_of_writing_an_example_keeps_it_visible() {
    let dcs = "dataContractSpecification: 1.1.0\nid: a\nmodels:\n  t:\n    fields:\n      email:\n        type: string\n";
    for text in [
        document("t", &["buyer, examples: [{email: 'ann@x'}], properties: [{name: email}]"]),
        document("t", &["email, items: {examples: [\"ann@x\"]}"]),
        document("t", &["to, examples: &shared [ann@x]", "email, examples: *shared"]),
        document("t", &["to, description: &one ann@x", "email, examples: [*one]"]),
        document("t", &["email, examples: [{ann@x: owner, 'ann@y': {ann@z: true}}]"]),
        format!("{dcs}        examples:\n          - bo@x # ann@w\n#  ann@x\n          - bo@y\n          # - ann@y\n"),
        format!("{dcs}        examples:\n        # - ann@x\n        title: a\n"),
        format!("{dcs}        examples: [\n          bo@x,\n          # ann@x,\n          ]\n"),
        format!("{dcs}        # examples: [ann@x]\n        # examples:\n        #   - ann@y\n"),
        format!("{dcs}        example: ann@x\n"),
        format!("{dcs}        example: |\n          ann@x\n          ann@y\n"),
        format!("{dcs}    examples:\n      - |\n        email\n        ann@x\n"),
        r#"{"apiVersion":"v3.1.0","kind":"DataContract","id":"a","schema":[{"name":"t","properties":[{"name":"email","examples":["ann@x",5]}]}]}"#.to_owned(),
    ] {
        let hidden = hidden(&text).expect(&text);
        assert!(!hidden.contains("ann@"), "{hidden}");
    }
}

#[test]
fn the_keys_and_comments_that_are_no_personal_examples_stay() {
    let text = |key: &str, value: &str, comment: &str| {
        format!(
            "dataContractSpecification: 1.1.0
id: a # the id
models:
  t:
    fields:
      email:
        examples:
          - {{{key}: {value}, sizes: {value}}}
          # {comment}
        # The type, as in #12.
        type: object
        description: 'A # example: stays'
      sizes:
        examples:
          - {{small: 1}}
          # - {{large: 2}}
"
        )
    };
    assert_eq!(
        hidden(&text("ann@x", "owner", "- ann@y")).unwrap(),
        text("\"HIDDEN-1\"", "\"HIDDEN\"", "HIDDEN")
    );
}

#[test]
fn a_change_never_quotes_an_example() {
    let dcs = |row: &str| {
        format!(
            "dataContractSpecification: 1.1.0\nid: a\nmodels:\n  t:\n    examples: [{row}]\n    fields: {{email: {{type: string}}}}\n"
        )
    };
    let odcs = |value: &str| document("t", &[&format!("email, examples: [{value}]")]);
    for (old, new) in [(odcs("ann@x"), odcs("ann@y")), (dcs("ann@x"), dcs("ann@y"))] {
        let changes = contract::diff(&read(&old), &read(&new)).changes;
        assert_eq!(changes.len(), 1);
        assert!(!format!("{changes:?}").contains("ann@"), "{changes:?}");
    }
}
