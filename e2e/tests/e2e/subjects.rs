//! An owner looks into a subject, ends `NONE` and drafts its contract.

use catalog::registry::{Compatibility, NewSchema, SchemaType};
use serde_json::json;

use crate::support::in_browser;

const SUBJECT: &str = "shop/<b>carts</b> ü-value";

#[test]
fn an_owner_compares_versions_ends_none_and_drafts_a_contract() {
    in_browser(async |site| {
        let (catalog, owner) = (&site.company.catalog, site.company.team("payments"));
        catalog
            .registry()
            .configure_subject(owner, SUBJECT.into(), Compatibility::None.into())
            .await
            .unwrap();
        for field in ["amount", "total", "subtotal"] {
            let field =
                json!({"name": field, "type": "long", "doc": "</code></pre><b>In cents</b>"});
            let schema = json!({"type": "record", "name": "Cart", "fields": [field]});
            let schema = NewSchema::new(SchemaType::Avro, schema.to_string());
            catalog
                .registration()
                .register_schema(owner, SUBJECT.into(), &schema)
                .await
                .unwrap();
        }
        let person = site.member("payments").await;
        person.open("/subjects").await;
        person.click("On NONE").await;
        person.sees("tbody", "since 1 March").await;
        person.click(SUBJECT).await;
        person.sees("h1", SUBJECT).await;
        person.sees(".source", "<b>In cents</b>").await;

        person.fill("From version", "1").await;
        person.click("Compare").await;
        person
            .sees("main", "version 3 cannot read what version 1 wrote")
            .await;
        person.sees(".diff .removed", "amount").await;

        person.click("Change the compatibility").await;
        person
            .input("A new schema")
            .select_option("FULL", None)
            .await
            .unwrap();
        person.click("Set the compatibility").await;
        person.sees(".facts", "FULL").await;
        person.sees_count(".banner.warn", 0).await;

        person.open("/subjects?tab=unbound").await;
        person.click("Draft a contract").await;
        person.sees("#title", "Draft").await;
        person.sees("main", "subtotal").await;
        person.open("/subjects?tab=unbound").await;
        person.sees("main", "No subject lacks a contract").await;
    });
}
