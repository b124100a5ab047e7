//! Each diff rule against its fixture and its near miss.

use contract::{Contract, Diff, DiffOptions, Level, Value, diff, diff_with, yaml};

use crate::support::{HEAD, contract, entries, rewritten, rule_ids};

/// The ways in which a field can be nested: what holds it, and the path that this gives it.
const NESTINGS: [(&str, &str); 4] = [
    ("FIELD", "t.f"),
    (
        "{name: a, logicalType: object, properties: [FIELD]}",
        "t.a.f",
    ),
    (
        "{name: a, logicalType: array, items: {items: {properties: [FIELD]}}}",
        "t.a[][].f",
    ),
    (
        "{name: a, logicalType: map, map: {key: {}, value: {properties: [FIELD]}}}",
        "t.a[].f",
    ),
];

struct Fixture {
    rule: String,
    scope: String,
    case: Value,
}

fn fixtures() -> Vec<Fixture> {
    let all = yaml::parse_value(include_str!("fixtures/rules.yaml")).unwrap();
    let of_scope = |(scope, cases): &(String, Value)| {
        let fixture = |(rule, case): &(String, Value)| Fixture {
            rule: rule.clone(),
            scope: scope.clone(),
            case: case.clone(),
        };
        entries(cases).iter().map(fixture).collect::<Vec<_>>()
    };
    entries(&all).iter().flat_map(of_scope).collect()
}

impl Fixture {
    /// Each place to try it in, with the path that the change must have there.
    fn places(&self) -> Vec<(&str, &str)> {
        let path = |default| {
            self.case
                .get("path")
                .and_then(Value::as_str)
                .unwrap_or(default)
        };
        match self.scope.as_str() {
            "field" => NESTINGS.to_vec(),
            "object" => vec![("", path("t"))],
            _ => vec![("", path(""))],
        }
    }

    fn side(&self, name: &str, holder: &str) -> Contract {
        let snippet = self
            .case
            .get(name)
            .unwrap_or_else(|| panic!("{} has no `{name}`", self.rule));
        let named = |name: &str| {
            let mut keys = vec![("name".to_owned(), Value::Text(name.to_owned()))];
            keys.extend_from_slice(entries(snippet));
            yaml::to_json(&Value::Map(keys)).replace('\n', " ")
        };
        let body = match self.scope.as_str() {
            "field" => format!(
                "schema: [{{name: t, properties: [{}]}}]",
                holder.replace("FIELD", &named("f"))
            ),
            "object" => format!("schema: [{}]", named("t")),
            _ if entries(snippet).is_empty() => String::new(),
            _ => yaml::to_yaml(snippet),
        };
        contract(&format!("{HEAD}{body}"))
    }

    fn names(&self, key: &str) -> Vec<String> {
        match self.case.get(key) {
            Some(Value::List(names)) => names.iter().map(Value::to_string).collect(),
            one => one.iter().map(ToString::to_string).collect(),
        }
    }
}

fn rules_of(diff: &Diff) -> Vec<String> {
    diff.changes
        .iter()
        .map(|change| change.rule.to_string())
        .collect()
}

#[test]
fn every_rule_has_a_fixture() {
    let mut covered: Vec<String> = fixtures().into_iter().map(|fixture| fixture.rule).collect();
    covered.sort();
    assert_eq!(covered, rule_ids("Changes"));
}

#[test]
fn each_fixture_gives_its_rule_at_every_depth() {
    for fixture in fixtures() {
        let options = DiffOptions {
            meaning_changed: fixture.names("declared"),
            ..DiffOptions::default()
        };
        for (holder, path) in fixture.places() {
            let (old, new) = (fixture.side("old", holder), fixture.side("new", holder));
            let found = diff_with(&old, &new, &options);
            let own = vec![fixture.rule.clone()];
            let expected = [fixture.names("after"), own, fixture.names("also")].concat();
            assert_eq!(rules_of(&found), expected, "{found:#?}");
            let change = &found.changes[fixture.names("after").len()];
            assert_eq!(change.path, path, "{change:#?}");
            assert!(change.message.contains(path), "{change:#?}");
            assert_eq!(
                change.hint.is_some(),
                change.level > Level::Safe,
                "{change:#?}"
            );
        }
    }
}

#[test]
fn each_near_miss_does_not() {
    for fixture in fixtures() {
        for (holder, _) in fixture.places() {
            let found = diff(&fixture.side("old", holder), &fixture.side("near", holder));
            assert_eq!(
                rules_of(&found),
                fixture.names("instead"),
                "near {}: {found:#?}",
                fixture.rule
            );
            assert!(!rules_of(&found).contains(&fixture.rule));
        }
    }
}

#[test]
fn each_side_equals_itself_and_its_rewrite() {
    for fixture in fixtures() {
        for (holder, _) in fixture.places() {
            for name in ["old", "new", "near"] {
                let side = fixture.side(name, holder);
                assert_eq!(
                    diff(&side, &side),
                    Diff::default(),
                    "{name} {}",
                    fixture.rule
                );
                assert_eq!(
                    diff(&side, &rewritten(&side)),
                    Diff::default(),
                    "{name} {}",
                    fixture.rule
                );
            }
        }
    }
}

/// An ACK is bound to these parts of a change, so they must not depend on the spelling.
#[test]
fn a_change_keeps_its_identity_when_the_contracts_are_respelled() {
    let identity = |diff: Diff| -> Vec<_> {
        diff.changes
            .into_iter()
            .map(|c| (c.rule, c.path, c.subject, c.renamed_to, c.before, c.after))
            .collect()
    };
    for fixture in fixtures() {
        let [old, new, near] = ["old", "new", "near"].map(|name| fixture.side(name, "FIELD"));
        let expected = identity(diff(&old, &new));
        assert_eq!(identity(diff(&rewritten(&old), &rewritten(&new))), expected);
        if diff(&old, &near).changes.is_empty() && diff(&old, &new).level() == Level::Breaking {
            assert_eq!(identity(diff(&near, &new)), expected);
        }
    }
}

#[test]
fn the_rule_reference_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/rules.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, contract::rule_reference()).unwrap();
    }
    let page = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(
        page == contract::rule_reference(),
        "docs/rules.md is stale: run this test with UPDATE_DOCS=1"
    );
}
