//! What Monte Carlo signs, and the tables that its messages name.

use formats::monte_carlo::{read, signed_form};
use serde_json::{Value, json};

#[test]
fn the_signed_form_is_that_of_python() {
    let body = r#"{"a b": "it's ü", "n": null, "p": {"l": [1, 49.0, 1e-7, 1e22, true, NaN], "q": "it's", "r": "'\"\n\u00a0e\u0301"}}"#;
    let expected = "a+b=it%27s+%C3%BC&n=None&p=%7B%27l%27%3A+%5B1%2C+49.0%2C+1e-07%2C+1e%2B22%2C+True%2C+nan%5D%2C+%27q%27%3A+%22it%27s%22%2C+%27r%27%3A+%27%5C%27%22%5Cn%5Cxa0e%CC%81%27%7D";
    assert_eq!(signed_form(body).unwrap(), expected);
    for broken in [
        "",
        "[]",
        "{",
        "{}}",
        "{} {",
        "{\"a\": \"",
        "{\"a\": é}",
        "{\"a\": \"\\",
    ] {
        assert_eq!(signed_form(broken), None, "{broken}");
    }
}

#[test]
fn a_table_is_named_by_its_id_or_by_its_group() {
    let tables = |group: Value, event: Value| {
        let body =
            json!({"payload": {"incident_id": "a", "group_id": group, "event_list": [event]}});
        let subjects = read(&body.to_string()).unwrap().unwrap().subjects;
        Vec::from_iter(subjects.into_iter().map(|subject| subject.table))
    };
    let compared = json!({"comparisons": [{"full_table_id": "shop:sales.orders"}]});
    for (group, event) in [
        (json!("shop:sales"), json!({"table_name": "orders"})),
        (json!("shop:sales.orders"), json!({"table_name": "orders"})),
        (
            json!("other:place"),
            json!({"table_name": "shop:sales.orders"}),
        ),
        (
            json!(null),
            json!({"table_name": "orders", "rule": compared}),
        ),
        (
            json!(null),
            json!({"full_table_id": "MCON++a++b++table++shop:sales.orders"}),
        ),
    ] {
        assert_eq!(tables(group, event), ["shop.sales.orders"]);
    }
    assert!(tables(json!("shop:sales"), json!({"table_name": null})).is_empty());
    assert_eq!(read(r#"{"type": "test"}"#).unwrap(), None);
    assert!(read(r#"{"payload": {"event_list": []}}"#).is_err());
}
