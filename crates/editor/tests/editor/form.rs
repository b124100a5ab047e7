use std::time::Duration;

use crate::*;

#[test]
fn a_first_contract_is_made_with_the_form_alone() {
    let session = &mut Session::default();
    let blank = ask(
        session,
        json!({"ask": "template", "name": "blank", "team": "payments"}),
    );
    let inner = json!([
        "schema",
        0,
        "properties",
        1,
        "items",
        "properties",
        0,
        "name"
    ]);
    let edits = json!([
        {"what": "name", "value": "Web"},
        {"what": "name", "value": "Web orders "},
        {"what": "purpose", "value": "One row: an order.\nNever deleted."},
        {"what": "freshness", "value": "90"},
        {"what": "freshness", "value": "90 min"},
        {"what": "notice", "value": "30 days"},
        {"what": "add_contact"},
        {"what": "label", "at": ["support", 0, "channel"], "value": "#orders"},
        {"what": "add_field", "at": ["schema", 0]},
        {"what": "label", "at": ["schema", 0, "properties", 1, "name"], "value": "lines"},
        {"what": "kind", "at": field(1), "value": "array"},
        {"what": "required", "at": field(1), "value": true},
        {"what": "add_field", "at": field(1)},
        {"what": "label", "at": inner, "value": "no"},
    ]);
    let answer = edit(session, text(&blank), edits);
    let made = read(&answer);
    assert_eq!(
        (&*made.id, made.owner.as_deref()),
        ("web-orders", Some("payments"))
    );
    let paths = Vec::from_iter(made.fields().into_iter().map(|at| at.path));
    assert_eq!(
        paths,
        ["web_orders.id", "web_orders.lines", "web_orders.lines[].no"]
    );
    assert_eq!(made.freshness(), Some(Duration::from_secs(90 * 60)));
    assert_eq!(made.policy.notice_period, Duration::from_secs(30 * 86_400));
    assert_eq!(made.contacts[0].channel, "#orders");
    assert!(made.objects[0].fields[1].required);
    assert_eq!(answer["form"]["settings"]["freshness"], "90 minutes");
    assert_eq!(answer["form"]["fields"][2]["depth"], 1);
    assert_eq!(
        text(&answer).matches(" # ").count(),
        text(&blank).matches(" # ").count()
    );
    let verdict = judge(session, text(&answer));
    let mut problems = verdict["problems"].as_array().unwrap().iter();
    assert!(problems.all(|p| p["rule"] == "no-description"), "{verdict}");
}

#[test]
fn every_template_needs_only_a_name() {
    for name in ["blank", "table", "events", "metrics"] {
        let session = &mut Session::default();
        let template = ask(
            session,
            json!({"ask": "template", "name": name, "team": "007"}),
        );
        let named = edit(
            session,
            text(&template),
            json!([{"what": "name", "value": "A"}]),
        );
        let document = contract::read(text(&named).as_bytes()).unwrap();
        assert_eq!(document.warnings, [], "{name}");
    }
}

#[test]
fn a_published_contract_keeps_its_id_when_it_is_renamed() {
    for before in [
        ORDERS.to_owned(),
        ORDERS.replace("id: orders", "name: orders"),
    ] {
        let rename = json!([{"what": "name", "value": "Sales"}]);
        let after = read(&edit(&mut editing(&before), &before, rename));
        assert_eq!((&*after.id, after.title()), ("orders", "Sales"));
    }
}

#[test]
fn a_tick_overrules_what_else_the_field_says() {
    let edits = json!([
        {"what": "pii", "at": field(1), "value": false},
        {"what": "pii", "at": field(2), "value": true},
        {"what": "kind", "at": field(0), "value": "integer"},
    ]);
    let session = &mut editing(ORDERS);
    let answer = edit(session, ORDERS, edits);
    let fields = &read(&answer).objects[0].fields;
    assert_eq!(
        Vec::from_iter(fields.iter().map(|f| f.pii.is_some())),
        [false, false, true]
    );
    assert_eq!(fields[0].physical_type, None);
    assert_eq!(answer["form"]["fields"][1]["suspicion"], Value::Null);

    let there_and_back = json!([
        {"what": "pii", "at": field(2), "value": true},
        {"what": "key", "at": field(1), "value": true},
        {"what": "freshness", "value": "1 day"},
        {"what": "purpose", "value": "x"},
        {"what": "pii", "at": field(2), "value": false},
        {"what": "key", "at": field(1), "value": false},
        {"what": "freshness", "value": ""},
        {"what": "purpose", "value": " "},
    ]);
    assert_eq!(text(&edit(session, ORDERS, there_and_back)), ORDERS);
}

#[test]
fn thousands_of_fields_come_a_page_at_a_time() {
    let fields = (0..3000).map(|n| format!("      - name: f{n}\n"));
    let wide = ORDERS.to_owned() + &fields.collect::<String>();
    let session = &mut Session::default();
    let added = edit(
        session,
        &wide,
        json!([{"what": "add_field", "at": ["schema", 0]}]),
    );
    let form = &added["form"];
    assert_eq!(
        (&form["field_count"], &form["window"]["page"]),
        (&json!(3004), &json!(75))
    );
    assert_eq!(form["fields"][3]["at"], added["added"]);
    let window = json!({"filter": "F2999", "page": 9});
    let found = ask(
        session,
        json!({"ask": "form", "text": text(&added), "window": window}),
    );
    assert_eq!(found["form"]["match_count"], 1);
    assert_eq!(found["form"]["fields"][0]["lines"], json!([3015, 3015]));
}

#[test]
fn the_filters_find_a_word_in_any_spelling() {
    let session = &mut Session::default();
    let text = "kind: DataContract\nid: shop\nschema:\n- name: shop\n  properties:
  - {name: place, description: Le Café}
  - {name: customer_email}
  - {name: author, businessName: EMILE Zola}
  - {name: gebuehr, tags: [money]}\n";
    for (filter, name) in [
        ("cafe", "place"),
        ("emails", "customer_email"),
        ("émile", "author"),
        ("Gebühren money", "gebuehr"),
    ] {
        let request = json!({"ask": "form", "text": text, "window": {"filter": filter}});
        let form = &ask(session, request)["form"];
        assert_eq!(form["match_count"], 1, "{filter}");
        assert_eq!(form["fields"][0]["name"], name);
    }
    let models = json!({"ask": "filter", "filter": "Cafés", "names": ["orders", "stg_cafe"]});
    assert_eq!(ask(session, models)["found"], json!([1]));
}

#[test]
fn edits_are_made_all_or_none() {
    let shared = ORDERS.replace("- {name: email", "- &same {name: email") + "x: *same\n";
    let edits = json!([
        {"what": "name", "value": "A"},
        {"what": "required", "at": field(1), "value": true},
    ]);
    let session = &mut Session::default();
    let answer = ask(
        session,
        json!({"ask": "form", "text": shared, "edits": edits}),
    );
    assert!(answer["refusal"].as_str().unwrap().contains("anchor"));
    assert_eq!(text(&edit(session, &shared, json!([]))), shared);
}

#[test]
fn the_owner_is_set_however_the_team_is_written() {
    for team in [
        "",
        "team: old\n",
        "team: {name: old}\n",
        "team:\n  - username: a\n",
    ] {
        let (before, owner) = (
            ORDERS.to_owned() + team,
            json!([{"what": "owner", "value": "new"}]),
        );
        let answer = edit(&mut editing(&before), &before, owner);
        assert_eq!(read(&answer).owner.as_deref(), Some("new"), "{team}");
        assert_eq!(answer["form"]["settings"]["owner"], "new");
    }
}

const TYPED: &str = "kind: DataContract\nid: orders\nschema:\n- name: orders\n  properties:
  - {name: broken, required: [7]}
  - {name: holder, customProperties: [{property: pii, value: true}]}
  - {name: email, logicalType: string}
  - {name: net, customProperties: [{property: renamedFrom, value: takings}]}
  - {name: counts, logicalType: array, items: {logicalType: integer}}
  - {name: paid, logicalType: boolean, physicalType: tinyint}\n";

fn names(answer: &Value) -> Vec<&str> {
    let rows = answer["form"]["fields"].as_array().unwrap().iter();
    rows.map(|row| row["name"].as_str().unwrap()).collect()
}

#[test]
fn the_filter_looks_where_that_of_a_contracts_page_does() {
    for (filter, expected) in [
        ("pii", &["holder", "email"][..]),
        ("takings", &["net"]),
        ("integer", &["counts"]),
        ("tinyint", &["paid"]),
        ("boolean", &["paid"]),
        ("broken", &["broken"]),
    ] {
        let request = json!({"ask": "form", "text": TYPED, "window": {"filter": filter}});
        let answer = ask(&mut Session::default(), request);
        assert_eq!(names(&answer), expected, "{filter}");
    }
}

#[test]
fn a_row_stays_until_the_filter_changes() {
    let session = &mut Session::default();
    let mut then = |last: &Value, window: &Value, edits: Value| {
        let request = json!({"ask": "form", "text": text(last), "window": window, "edits": edits});
        ask(session, request)
    };
    let fresh = json!({"filter": "pii"});
    let found = then(&json!({"text": TYPED}), &fresh, json!([]));
    let at = json!(["schema", 0, "properties", 2, "name"]);
    let rename = json!([{"what": "label", "at": at, "value": "d"}]);
    let typed = then(&found, &found["form"]["window"], rename);
    assert_eq!(names(&typed), ["holder", "d"]);
    let remove = json!([{"what": "remove", "at": field(1)}]);
    let removed = then(&typed, &typed["form"]["window"], remove);
    assert_eq!(names(&removed), ["d"]);
    assert_eq!(then(&removed, &fresh, json!([]))["form"]["match_count"], 0);
}
