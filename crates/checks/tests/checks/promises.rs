//! Keys, freshness and volume.

use crate::support::*;

fn sales(loaded_at: &str, promise: &str) -> contract::Contract {
    contract(&format!(
        "schema:
  - name: sales
    properties:
      - {{name: shop, logicalType: integer, primaryKey: true, primaryKeyPosition: 1}}
      - {{name: day, logicalType: date, primaryKey: true, primaryKeyPosition: 2}}
      - {{name: loaded_at, {loaded_at}}}
slaProperties: [{{property: latency, value: 30, unit: minutes, element: sales.loaded_at}}, {promise}]"
    ))
}

const TIMESTAMP: &str = "logicalType: timestamp";

#[test]
fn a_composite_key_fails_for_a_repeated_pair_and_a_null() {
    let rows = [
        "7,2026-03-02",
        "7,2026-03-03",
        "7,2026-03-03",
        ",2026-03-04",
    ]
    .map(|key| format!("{key},2026-03-04T09:45:00Z\n"));
    let outcome = check_file(
        &sales(TIMESTAMP, ""),
        "sales.csv",
        format!("shop,day,loaded_at\n{}", rows.concat()),
    )
    .unwrap();
    assert_eq!(
        findings(&outcome),
        [
            "sales.shop: primary key not null = failed 1",
            "sales: primary key unique = failed 1"
        ]
    );
}

#[test]
fn the_age_of_the_data_respects_zones_and_units() {
    let berlin = "logicalType: timestamp, logicalTypeOptions: {defaultTimezone: Europe/Berlin}";
    for (field, value) in [
        (TIMESTAMP, "2026-03-04 09:45"),
        (TIMESTAMP, "2026-03-04T04:15:00.250-05:30"),
        (berlin, "2026-03-04 10:45:00"),
        (berlin, "2026-03-04T09:45:00Z"),
        ("logicalType: integer", "1772617500"),
        ("logicalType: integer", "1772617500000"),
        ("logicalType: string", "2026-03-04T09:45:00Z"),
    ] {
        let text = format!("shop,day,loaded_at\n1,2026-03-04,{value}\n");
        let outcome = check_file(&sales(field, ""), "sales.csv", text).unwrap();
        assert_eq!(
            outcome.data_updated_at.unwrap().to_string(),
            "2026-03-04T09:45:00Z",
            "{value}"
        );
        assert_eq!(outcome.passed(), Some(true));
    }
}

#[test]
fn volume_in_a_period_counts_only_its_rows() {
    let contract = sales(TIMESTAMP, "{property: volume, value: 2 rows per day}");
    let text = "shop,day,loaded_at\n1,2026-03-04,2026-03-04 09:45\n2,2026-03-04,2026-03-03 09:59\n";
    let outcome = check_file(&contract, "sales.csv", text).unwrap();
    assert_eq!(findings(&outcome), ["sales: volume = failed"]);
    assert_eq!((outcome.rows, outcome.rows_in_period), (2, Some(1)));
}

#[test]
fn a_warning_fails_nothing_and_the_end_of_a_range_says_why() {
    let contract = table(
        "{name: id, quality: [{metric: nullValues, mustBeBetween: [0, 5], severity: warning}]}",
    );
    let outcome = check_file(&contract, "t.csv", "id\n1\n").unwrap();
    assert_eq!(
        (findings(&outcome), outcome.passed()),
        (vec!["t.id: null values = failed 0".to_owned()], Some(true))
    );
    assert_has(
        &named(&outcome, "t.id: null values").message,
        "ODCS leaves both ends out",
    );
}

#[test]
fn each_format_takes_a_good_value_and_refuses_a_bad_one() {
    let cases = [
        ("email", "a.b@example.com", "a@example"),
        ("uuid", "0f8fad5b-d9cb-469f-a165-70867728950e", "0f8fad5b"),
        ("uri", "urn:isbn:1", "/path"),
        ("url", "https://example.com/a", "urn:isbn:1"),
        ("hostname", "db-1.example.com", "-db.example.com"),
        ("ipv4", "192.0.2.255", "192.0.2.256"),
        ("ipv6", "2001:db8::192.0.2.1", "2001::db8::1"),
        ("byte", "YWI=", "YWI"),
        ("date", "2024-02-29", "2100-02-29"),
        ("time", "23:59:59Z", "24:00"),
        ("date-time", "2026-03-04T08:00:00.5+01:00", "2026-03-04"),
    ];
    let fields =
        cases.map(|(name, ..)| format!("{{name: {name}, logicalTypeOptions: {{format: {name}}}}}"));
    let rows = [
        cases.map(|case| case.0),
        cases.map(|case| case.1),
        cases.map(|case| case.2),
    ];
    let text = rows.map(|row| row.join(",")).join("\n");
    let outcome = check_file(&table(&fields.join(", ")), "t.csv", text).unwrap();
    for (name, _, bad) in cases {
        let looks_personal = matches!(name, "email" | "ipv4" | "ipv6");
        let bad = if looks_personal { "***" } else { bad };
        assert_eq!(
            samples(&outcome, &format!("t.{name}: format")),
            [format!("{name}={bad}")]
        );
    }
}

#[test]
fn a_field_that_refers_to_personal_data_is_masked() {
    let contract =
        table("{name: email, tags: [pii]}, {name: boss, relationships: [{to: t.email}]}");
    let outcome = check_file(&contract, "t.csv", "email,boss\na,b\n").unwrap();
    assert_eq!(samples(&outcome, "t.boss: refers to t.email"), ["boss=***"]);
}

#[test]
fn a_field_that_only_looks_like_personal_data_is_masked() {
    let contract = table("{name: code}, {name: customer_email, relationships: [{to: t.code}]}");
    let outcome = check_file(&contract, "t.csv", "code,customer_email\na,b\n").unwrap();
    let shown = samples(&outcome, "t.customer_email: refers to t.code");
    assert_eq!(shown, ["customer_email=***"]);
}
