//! The author's text: what is accepted, and how it comes back.

use api::PublishStatus;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use catalog::Error;
use catalog::contracts::VersionRef;
use catalog::publishing::Publish;
use sha2::{Digest, Sha256};
use testing::{Orders, TestDatabase};

use crate::raw;
use crate::support::*;

testing::on_both_databases!(
    the_text_comes_back_byte_for_byte_in_any_encoding,
    utf16_that_was_stored_without_a_mark_is_still_read,
    a_password_is_redacted_and_the_author_is_told,
    a_password_in_a_proposal_is_stored_nowhere,
    a_readable_document_that_breaks_the_standard_is_accepted_with_warnings,
    broken_yaml_is_refused_with_its_place,
    a_misspelt_policy_is_refused_on_every_route,
    a_misspelt_policy_that_is_stored_holds_nothing_up,
    the_id_is_the_documents_id_else_its_name,
    an_id_that_no_url_or_header_can_hold_is_refused,
    an_id_in_another_case_is_no_way_round_the_notice,
);

async fn the_text_comes_back_byte_for_byte_in_any_encoding(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let text = format!("# Größe: 订单  \n{}\n\n# no newline at the end", first());
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| -> Vec<u8> {
        format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(to_bytes)
            .collect()
    };
    let sources = [
        text.clone().into_bytes(),
        format!("\u{feff}{text}").into_bytes(),
        text.replace('\n', "\r\n").into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    for source in &sources {
        shop.send(&Publish::new(source.clone())).await.unwrap();
    }
    // Another replica has nothing in its cache, so it reads what is stored.
    let other = shop.database.open(1, &shop.clock).await;
    for (revision, source) in (1..).zip(&sources) {
        let which = VersionRef {
            version: Some("1.0.0".to_owned()),
            revision: Some(revision),
        };
        assert_eq!(
            &other
                .contracts()
                .source(&admin(), "orders", &which)
                .await
                .unwrap(),
            source
        );
        assert_eq!(
            other
                .contracts()
                .version(&admin(), "orders", &which)
                .await
                .unwrap()
                .1
                .fields()
                .len(),
            3
        );
    }
}

async fn utf16_that_was_stored_without_a_mark_is_still_read(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let text = first().to_string();
    shop.send(&Publish::new(text.clone())).await.unwrap();
    for (replica, to_bytes) in (1..).zip([u16::to_le_bytes, u16::to_be_bytes]) {
        let bytes = Vec::from_iter(text.encode_utf16().flat_map(to_bytes));
        let hex = String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}")));
        assert!(shop.send(&Publish::new(bytes)).await.is_err());
        let stored = match shop.database.engine() {
            testing::Engine::Sqlite => format!("X'{hex}'"),
            testing::Engine::Postgres => format!("decode('{hex}', 'hex')"),
        };
        let update = format!("UPDATE documents SET source = {stored}");
        raw::execute(&shop.database, &update).await.unwrap();
        let other = shop.database.open(replica, &shop.clock).await;
        let (contracts, current) = (other.contracts(), VersionRef::default());
        let (_, model) = contracts
            .version(&admin(), "orders", &current)
            .await
            .unwrap();
        assert_eq!(model.fields().len(), 3);
        let source = contracts
            .source(&admin(), "orders", &current)
            .await
            .unwrap();
        assert_eq!(contract::decode(&source).unwrap(), text);
    }
}

fn with_password(orders: Orders) -> String {
    format!(
        "{orders}servers:\n  - server: main\n    type: postgres\n    host: db.example.com\n    password: hunter2hunter2 # rotated\n"
    )
}

async fn a_password_is_redacted_and_the_author_is_told(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let text = with_password(first());
    let published = shop.publish(&text).await;
    let warning = published
        .warnings
        .iter()
        .find(|w| w.message.contains("redacted"))
        .expect("a warning");
    assert_eq!(warning.line, Some(text.lines().count()));
    assert_eq!(
        shop.source().await,
        text.replace("hunter2hunter2", "REDACTED").as_bytes()
    );
    assert_eq!(shop.publish(&text).await.status, PublishStatus::Unchanged);
}

async fn a_password_in_a_proposal_is_stored_nowhere(database: TestDatabase) {
    let shop = Shop::starting_with(database, with_password(first())).await;
    shop.publish(with_password(without_total())).await;
    shop.revise(1, with_password(only_id())).await;
    let stored = raw::dump(&shop.database).await.join("\n");
    assert_says(&stored, "db.example.com");
    assert!(!stored.contains("hunter2"));
}

async fn a_readable_document_that_breaks_the_standard_is_accepted_with_warnings(
    database: TestDatabase,
) {
    let shop = Shop::empty(database).await;
    for text in [
        "apiVersion: v3.1.0\nkind: DataContract\nid: bare\nversion: 1.0.0\nstatus: active\n"
            .to_owned(),
        format!("{}colour: blue\n", first()),
    ] {
        let published = shop.publish(text).await;
        assert_eq!(published.status, PublishStatus::Published);
        assert!(!published.warnings.is_empty(), "{}", published.id);
    }
}

async fn broken_yaml_is_refused_with_its_place(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let Err(Error::Document(problem)) = shop
        .send(&document("id: orders\nschema:\n  - name: a: b\n"))
        .await
    else {
        panic!("it was not refused as unreadable");
    };
    assert_eq!(problem.position.map(|position| position.line), Some(3));
}

async fn the_id_is_the_documents_id_else_its_name(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    assert_eq!(shop.publish(first()).await.id, "orders");
    let nameless = first()
        .to_string()
        .replace("id: orders\nname: Orders", "name: 'urn:shop/Order lines'");
    assert_eq!(shop.publish(nameless).await.id, "urn:shop/Order lines");
}

async fn an_id_that_no_url_or_header_can_hold_is_refused(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    for id in ["'..'", "\"a\\nb\"", &"x".repeat(256)] {
        let outcome = shop.send(&document(with_id(first(), id))).await;
        assert_refused(outcome, "invalid document", "The id ");
    }
}

async fn an_id_in_another_case_is_no_way_round_the_notice(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let request = document(with_id(without_total(), "ORDERS"));
    assert_refused(
        shop.catalog.publishing().gate(shop.owner(), &request).await,
        "invalid document",
        "`orders`",
    );
    assert_refused(
        shop.send(&request).await,
        "invalid document",
        "only in case",
    );
    shop.publish(with_id(first(), "Größe")).await;
    assert_refused(
        shop.send(&document(with_id(first(), "GRÖßE"))).await,
        "invalid document",
        "only in case",
    );
}

async fn a_misspelt_policy_is_refused_on_every_route(database: TestDatabase) {
    let shop = Shop::starting_with(database, first()).await;
    assert_eq!(shop.publish(without_total()).await.proposal, Some(1));
    let text = without_total().with("noticePeriode", "60 days");
    let (next, new) = (document(&text), document(with_id(&text, "new")));
    let (publishing, owner) = (shop.catalog.publishing(), shop.owner());
    for refused in [
        refusal(publishing.publish(owner, &next).await),
        refusal(publishing.propose(owner, &next).await),
        refusal(publishing.revise(owner, 1, &next).await),
        refusal(publishing.gate(owner, &next).await),
        refusal(publishing.publish(owner, &new).await),
    ] {
        assert_says(&refused, "line ");
        assert_says(&refused, "a misspelt `noticePeriod`");
    }
}

async fn a_misspelt_policy_that_is_stored_holds_nothing_up(database: TestDatabase) {
    let mut shop = Shop::empty(database).await;
    let accepted = first().with("registrySubject", "s").with("harmless", "60d");
    shop.publish(&accepted).await;
    // As an earlier release stored it.
    let text = accepted.to_string().replace("harmless", "noticePeriode");
    let digest = URL_SAFE_NO_PAD.encode(Sha256::digest(&text));
    let source = match shop.database.engine() {
        testing::Engine::Sqlite => format!("CAST('{text}' AS BLOB)"),
        testing::Engine::Postgres => format!("convert_to('{text}', 'UTF8')"),
    };
    for statement in [
        format!("INSERT INTO documents (digest, source) VALUES ('{digest}', {source})"),
        format!("UPDATE versions SET digest = '{digest}'"),
    ] {
        raw::execute(&shop.database, &statement).await.unwrap();
    }
    shop.0.catalog = shop.database.open(1, &shop.clock).await;

    let again = shop.publish(&text).await;
    assert_eq!(again.status, PublishStatus::Unchanged);
    assert!(
        again
            .warnings
            .iter()
            .any(|one| one.rule == "ignored-policy")
    );
    let (registration, owner) = (shop.catalog.registration(), shop.owner());
    let schema = crate::registry::avro(&FIELDS);
    let registered = registration.register_schema(owner, "s".into(), &schema);
    registered.await.unwrap();
    assert_eq!(shop.publish(&text).await.status, PublishStatus::Unchanged);
    let publishing = shop.catalog.publishing();
    let retirement = publishing.retirement(owner, "orders").await.unwrap();
    let retired = publishing.publish(owner, &Publish::new(retirement)).await;
    assert_eq!(retired.unwrap().status, PublishStatus::Published);
}
