use serde_json::json;

use super::*;

const BINS: &str = include_str!("fixtures/bins.odcs.yaml");

fn read(text: &str) -> Contract {
    contract::read(text.as_bytes()).unwrap().contract
}

#[test]
fn an_optional_array_is_a_union_with_null_in_avro() {
    assert_eq!(
        exported_json(&read(BINS), Target::Avro)["fields"][0],
        json!({"name": "bin_ids", "type": ["null", {"type": "array", "items": ["null", "long"]}], "default": null})
    );
}

#[test]
fn odcs_keeps_what_is_not_modelled() {
    let written = exported_json(&read(BINS), Target::OdcsJson);
    assert_eq!(written["domain"], "warehouse");
    assert_eq!(written["servers"][0]["database"], "depot");
    assert_eq!(written["support"][0]["channel"], "#depot-data");
    assert_eq!(
        written["price"],
        json!({"priceAmount": 0.5, "priceCurrency": "EUR", "priceUnit": "gigabyte"})
    );
    assert_eq!(
        written["schema"][0]["quality"][0]["implementation"],
        "rule: shelves_are_level\ntolerance: 2\nunit: mm\n"
    );
    assert_eq!(through_odcs(&read(BINS)), read(BINS));
}

#[test]
fn a_contract_without_fields_has_only_documents_to_give() {
    let bare = read(include_str!("fixtures/bare.odcs.yaml"));
    let possible: Vec<_> = Target::ALL
        .into_iter()
        .filter(|target| export(&bare, *target).is_ok())
        .collect();
    assert_eq!(possible, [Target::Odcs, Target::OdcsJson, Target::Markdown]);
}

#[test]
fn targets_have_distinct_names_and_extensions() {
    let extensions: std::collections::HashSet<_> = Target::ALL.map(Target::extension).into();
    assert_eq!(extensions.len(), Target::ALL.len());
    assert_eq!(
        Target::ALL.map(|target| target.as_str().parse::<Target>().unwrap()),
        Target::ALL
    );
    assert!("xml".parse::<Target>().is_err());
}

#[test]
fn json_schema_accepts_good_records_and_refuses_bad_ones() {
    let mut shop = read(SHOP);
    shop.objects.remove(0);
    let validator = jsonschema::validator_for(&exported_json(&shop, Target::JsonSchema)).unwrap();
    let good = json!({"id": 1, "customer_id": 1, "status": "won't ship", "total": 0, "note": null, "placed_at": "2026-01-01T00:00:00Z"});
    assert!(validator.is_valid(&good));
    for (key, value) in [
        ("id", json!(null)),
        ("id", json!(1.5)),
        ("status", json!("lost")),
        ("total", json!(-1)),
        ("note", json!(3)),
    ] {
        let mut bad = good.clone();
        bad[key] = value;
        assert!(!validator.is_valid(&bad), "{bad}");
    }
}

#[test]
fn each_export_says_what_it_left_out() {
    for (target, expected) in [
        (
            Target::Avro,
            "limits on the values of these fields are left out",
        ),
        (Target::Protobuf, "numbered in order"),
        (
            Target::JsonSchema,
            "keys and uniqueness are left out: customers.id",
        ),
        (Target::Sql, "service levels are left out: freshness"),
        (Target::Dbt, "No order is huge."),
        (
            Target::SodaCl,
            "marks of personal data are left out: customers.email",
        ),
        (
            Target::GreatExpectations,
            "foreign keys are left out: orders",
        ),
    ] {
        assert_has(&exported(&read(SHOP), target).notes.join("\n"), expected);
    }
}

#[test]
fn names_and_texts_stay_text_in_sql() {
    let awkward = read(AWKWARD);
    let again = draft(&exported(&awkward, Target::Sql).text);
    assert_eq!(again.objects.len(), 2);
    assert_eq!(
        (&again.objects[0].name, &again.objects[0].description),
        (&awkward.objects[0].name, &awkward.objects[0].description)
    );
    assert_has(&outline(&again).join("\n"), r#"a"b text"#);
}

#[test]
fn names_and_texts_stay_text_in_protobuf() {
    let written = exported(&read(AWKWARD), Target::Protobuf);
    assert_has(&written.notes.join("\n"), "2024 → _2024");
    let again = draft(&written.text);
    assert_eq!(again.objects.len(), 2);
    assert_has(
        again.objects[0].description.as_deref().unwrap(),
        "message Injected {",
    );
}

#[test]
fn names_and_texts_stay_text_in_markdown() {
    let page = exported(&read(AWKWARD), Target::Markdown).text;
    assert_has(
        &page,
        "1\\. &lt;script&gt;alert(1)&lt;/script&gt; \\[link\\](javascript:alert(1))\n\n\\# not a heading",
    );
    assert_has(
        &page,
        "| select | integer |  | a \\| b \\`c\\` \\*d\\* | primary key |",
    );
    assert_has(&page, "| first_name | string |");
}

#[test]
fn nothing_that_dbt_or_soda_would_run_gets_through() {
    let dbt = exported(&read(AWKWARD), Target::Dbt).text;
    assert!(!dbt.replace("{{ '{' }}", "").contains('{'), "{dbt}");
    let soda = exported(
        &read(&AWKWARD.replace("order \"lines\"; DROP TABLE x; --", "lines")),
        Target::SodaCl,
    );
    assert_has(&soda.text, "missing_count(\"first name\") = 0");
    assert_has(&soda.notes.join("\n"), "lines.mood");
    assert!(!soda.text.contains("slash"));
}
