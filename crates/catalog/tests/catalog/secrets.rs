//! Secrets that were stored, and examples that outlive their flag.

use api::{Answer, NewRun, PublishStatus};
use catalog::Actor;
use catalog::contracts::VersionRef;
use catalog::outbox::NoticeKind;
use catalog::personal_data::Decision;
use catalog::purging::Suspected;
use catalog::registry::{NewSchema, SchemaType, Shown, Which};
use testing::{HOUR, Orders, TestDatabase};

use crate::raw;
use crate::support::*;

testing::on_both_databases!(
    a_secret_that_becomes_a_placeholder_asks_nobody,
    a_runs_error_is_redacted,
    the_owner_purges_a_value_from_everything,
    a_purge_changes_no_promise,
    an_upgrade_redacts_what_is_stored,
    an_answer_outlives_a_purge,
    a_purge_takes_no_change_from_a_proposal,
    an_answer_outlives_the_upgrade,
    the_upgrade_erases_two_passwords_and_keeps_the_change_between_them,
    the_upgrade_keeps_a_change_that_swaps_two_passwords,
    the_upgrade_hides_two_guesses_and_keeps_the_change_between_them,
    the_upgrade_leaves_names_and_ordinary_words_alone,
    a_guess_of_the_upgrade_is_hidden_until_its_owner_puts_it_back,
    a_guess_of_the_upgrade_is_erased_by_its_owner_or_a_purge,
    erasing_purges_a_bare_copy_and_leaves_the_authors_file_unchanged,
    an_admin_sees_and_erases_a_value_as_it_was_written,
    a_value_that_a_message_cut_short_is_listed_once,
    a_new_owner_is_told_what_waits,
    the_upgrade_hides_a_guess_that_a_proposal_replaces_by_a_placeholder,
    an_allowed_value_is_part_of_a_servers_address,
    an_author_publishes_what_the_owner_has_allowed,
    examples_stay_hidden_whatever_the_field_is_called,
    a_cleared_field_and_its_harmless_neighbour_show_their_examples,
    a_schema_hides_its_examples_from_other_teams,
    the_wait_is_the_same_for_an_address_without_an_account,
);

/// The columns that quote a document or an error.
const QUOTING: [&str; 11] = [
    "versions.changes",
    "proposals.changes",
    "questions.summary",
    "notifications.title",
    "notifications.body",
    "events.summary",
    "events.comment",
    "runs.error",
    "observations.note",
    "incidents.summary",
    "incident_causes.message",
];

fn at(orders: Orders, location: &str) -> String {
    format!("{orders}servers:\n  - {{server: production, type: custom, location: '{location}'}}\n")
}

async fn stored(shop: &Shop) -> String {
    raw::dump(&shop.database).await.join("\n").to_lowercase()
}

/// All that is stored, but for the values that are put aside.
async fn shown(shop: &Shop) -> String {
    let all = stored(shop).await;
    Vec::from_iter(all.lines().filter(|line| !line.starts_with("suspects"))).join("\n")
}

async fn fail(shop: &Shop, error: &str) {
    let run = NewRun {
        checked_at: shop.catalog.now(),
        error: Some(error.to_owned()),
        ..NewRun::default()
    };
    shop.catalog
        .health()
        .report_run(shop.owner(), "orders", &run)
        .await
        .unwrap();
}

async fn a_secret_that_becomes_a_placeholder_asks_nobody(database: TestDatabase) {
    let text = at(first(), "Server=a; User Id=u; Password=hunter2;");
    let shop = Shop::starting_with(database, &text).await;
    let published = shop.publish(text.replace("hunter2", "${PW}")).await;
    assert_eq!(published.status, PublishStatus::Published);
    assert_eq!(shop.versions().await[0].changes, []);
    assert!(!stored(&shop).await.contains("hunter2"));
}

async fn a_runs_error_is_redacted(database: TestDatabase) {
    let shop = Shop::open(database).await;
    // The second would be cut before its `@`.
    let long = format!("{} mysql://u:hunter2hunter2@db", "x".repeat(975));
    for error in ["cannot reach postgres://app:hunter2/x@db/shop", &long] {
        fail(&shop, error).await;
    }
    let stored = stored(&shop).await;
    assert_says(&stored, "cannot reach postgres://app:redacted@db/shop");
    assert!(!stored.contains("hunter2"));
}

/// The secret is in two versions, two revisions of a proposal, changes, notices and an error.
async fn shop_that_spreads(database: TestDatabase, location: &str) -> Shop {
    let described = |orders: Orders, host: &str| {
        let text = at(orders, &location.replace("db1", host));
        format!("{text}description: {{purpose: 'Read {location} daily'}}\n")
    };
    let shop = Shop::starting_with(database, described(first(), "db1")).await;
    shop.ship(described(Orders::new("2.0.0", &FIELDS), "db2"))
        .await;
    shop.publish(described(Orders::new("3.0.0", &FIELDS), "db3"))
        .await;
    shop.revise(2, described(Orders::new("3.0.0", &FIELDS), "db4"))
        .await;
    shop.answer("finance", 2, Answer::Object).await;
    fail(&shop, &format!("cannot reach {location}")).await;
    shop
}

async fn found(catalog: &catalog::Catalog, word: &str) -> usize {
    let search = search::Search::new(word);
    catalog
        .search()
        .find(&admin(), &search, &everything())
        .await
        .unwrap()
        .total
}

async fn the_owner_purges_a_value_from_everything(database: TestDatabase) {
    let shop = shop_that_spreads(database, "db1/key/Xylophone77").await;
    let other = shop.database.open(1, &shop.clock).await;
    assert_eq!(found(&other, "Xylophone77").await, 1);
    let purge = async |actor: &Actor| {
        shop.catalog
            .purging()
            .purge(actor, "orders", "Xylophone77")
            .await
    };
    assert_refused(purge(shop.team("finance")).await, "forbidden", "payments");

    let purged = purge(shop.owner()).await.unwrap();
    assert_eq!(purged.documents, 4);
    assert!(!stored(&shop).await.contains("xyloph"));
    assert_eq!(found(&other, "Xylophone77").await, 0);
    assert_eq!(found(&other, "daily").await, 1);
    assert_says(
        &shop.events("contract.purged").await[0].summary,
        "4 documents",
    );
    assert_eq!(
        shop.consumer(2, "finance").await.answer,
        Some(Answer::Object)
    );

    let again = purge(shop.owner()).await.unwrap();
    assert_eq!((again.documents, again.texts), (0, 0));
    assert_eq!(shop.events("contract.purged").await.len(), 1);
    let text = String::from_utf8(shop.source().await).unwrap();
    assert_eq!(shop.publish(&text).await.status, PublishStatus::Unchanged);
    let mended = shop.publish(text.replace("REDACTED", "${KEY}")).await;
    assert_eq!(mended.status, PublishStatus::Published);
}

async fn a_purge_changes_no_promise(database: TestDatabase) {
    let fields = [
        "id",
        "total",
        "note, classification: restricted",
        "country, enum: [{value: Germany}, {value: France}]",
    ];
    let text = at(Orders::new("1.0.0", &fields), "warehouse");
    let shop = Shop::starting_with(database, text).await;
    let before = stored(&shop).await;
    for (value, why) in [
        ("country", "part of a name"),
        ("orders", "part of a name"),
        ("Germany", "promises"),
        ("restricted", "promises"),
        ("warehouse", "where the data is"),
        ("id", "6 to"),
    ] {
        assert_refused(
            shop.catalog
                .purging()
                .purge(shop.owner(), "orders", value)
                .await,
            "invalid value",
            why,
        );
    }
    assert_eq!(stored(&shop).await, before);
}

async fn an_upgrade_redacts_what_is_stored(database: TestDatabase) {
    // What an earlier release stored: the key is made a telling one behind the catalog's back.
    let shop = shop_that_spreads(database, "Server=db1; Harmless=Xylophone77;").await;
    let source = match shop.database.engine() {
        testing::Engine::Sqlite => {
            "CAST(REPLACE(CAST(source AS TEXT), 'Harmless', 'Password') AS BLOB)"
        }
        testing::Engine::Postgres => {
            "convert_to(REPLACE(convert_from(source, 'UTF8'), 'Harmless', 'Password'), 'UTF8')"
        }
    };
    let mut statements = vec![
        format!("UPDATE documents SET source = {source}"),
        "INSERT INTO settings (name, value) VALUES ('secrets_to_redact', '')".to_owned(),
    ];
    for place in QUOTING {
        let (table, column) = place.split_once('.').unwrap();
        statements.push(format!(
            "UPDATE {table} SET {column} = REPLACE({column}, 'Harmless', 'Password')"
        ));
    }
    for statement in statements {
        raw::execute(&shop.database, &statement).await.unwrap();
    }
    assert_says(&stored(&shop).await, "password=xylophone77");

    let upgraded = shop.database.open(1, &shop.clock).await;
    let left = stored(&shop).await;
    assert_eq!(
        Vec::from_iter(left.lines().filter(|line| line.contains("xyloph"))),
        [""; 0]
    );
    assert_eq!(found(&upgraded, "Xylophone77").await, 0);
    assert_eq!(
        shop.consumer(2, "finance").await.answer,
        Some(Answer::Object)
    );
    let file = String::from_utf8(shop.source().await)
        .unwrap()
        .replace("REDACTED", "Xylophone77");
    assert_eq!(shop.publish(file).await.status, PublishStatus::Unchanged);
    shop.database.open(2, &shop.clock).await;
    assert_eq!(shop.events("secrets.redacted").await.len(), 1);
}

async fn shop_that_moves(database: TestDatabase, from: &str, to: &str) -> (Shop, String) {
    let shop = Shop::starting_with(database, at(first(), from)).await;
    let moved = at(Orders::new("2.0.0", &FIELDS), to);
    shop.publish(&moved).await;
    shop.answer("finance", 1, Answer::Ready).await;
    (shop, moved)
}

async fn an_answer_outlives_a_purge(database: TestDatabase) {
    let (shop, moved) = shop_that_moves(database, "db1/Xylophone77", "db2/Xylophone77").await;
    let purged = shop
        .catalog
        .purging()
        .purge(shop.owner(), "orders", "Xylophone77");
    assert_eq!(purged.await.unwrap().documents, 2);
    shop.publish(moved.replace("Xylophone77", "REDACTED")).await;
    assert_eq!(
        shop.consumer(1, "finance").await.answer,
        Some(Answer::Ready)
    );
}

async fn a_purge_takes_no_change_from_a_proposal(database: TestDatabase) {
    let (shop, _) = shop_that_moves(database, "lake/ethereum", "lake/bitcoin").await;
    let purge = async |value| {
        shop.catalog
            .purging()
            .purge(shop.owner(), "orders", value)
            .await
    };
    purge("ethereum").await.unwrap();
    assert_refused(purge("bitcoin").await, "invalid value", "proposal 1");
    assert_says(&stored(&shop).await, "lake/bitcoin");
    assert_eq!(
        shop.consumer(1, "finance").await.answer,
        Some(Answer::Ready)
    );
}

async fn an_answer_outlives_the_upgrade(database: TestDatabase) {
    // The stored changes and the answer keep the words of a release that saw no secret here.
    let [from, to] = ["a", "b"].map(|host| format!("https://{host}/x?harmless=Xylophone77"));
    let (shop, moved) = shop_that_moves(database, &from, &to).await;
    store_as_before(&shop, "harmless", "api_key").await;
    shop.database.open(1, &shop.clock).await;
    assert_says(
        &String::from_utf8(shop.source().await).unwrap(),
        "api_key=REDACTED",
    );
    shop.publish(moved.replace("harmless", "api_key")).await;
    assert_eq!(
        shop.consumer(1, "finance").await.answer,
        Some(Answer::Ready)
    );
}

/// Makes the other texts those of a release that saw no secret in them.
async fn quote_as_before(shop: &Shop, harmless: &str, telling: &str) {
    for place in QUOTING {
        let (table, column) = place.split_once('.').unwrap();
        let update =
            format!("UPDATE {table} SET {column} = REPLACE({column}, '{harmless}', '{telling}')");
        raw::execute(&shop.database, &update).await.unwrap();
    }
}

/// Makes the documents those of a release that saw no secret in them.
async fn store_as_before(shop: &Shop, harmless: &str, telling: &str) {
    let source = match shop.database.engine() {
        testing::Engine::Sqlite => {
            format!("CAST(REPLACE(CAST(source AS TEXT), '{harmless}', '{telling}') AS BLOB)")
        }
        testing::Engine::Postgres => format!(
            "convert_to(REPLACE(convert_from(source, 'UTF8'), '{harmless}', '{telling}'), 'UTF8')"
        ),
    };
    for statement in [
        &format!("UPDATE documents SET source = {source}"),
        "INSERT INTO settings (name, value) VALUES ('secrets_to_redact', '')",
    ] {
        raw::execute(&shop.database, statement).await.unwrap();
    }
}

async fn the_upgrade_hides_two_guesses_and_keeps_the_change_between_them(database: TestDatabase) {
    // Only under the key `host` are these logins, and then the proposal would move nothing.
    let (mut shop, moved) =
        shop_that_moves(database, "app/xylophone@shop", "app/marimba@shop").await;
    store_as_before(&shop, "location", "host").await;
    shop.0.catalog = shop.database.open(1, &shop.clock).await;
    let left = shown(&shop).await;
    assert!(
        !left.contains("xylophone") && !left.contains("marimba"),
        "{left}"
    );
    shop.publish(moved.replace("location", "host")).await;
    assert_eq!(shop.version().await, "1.0.0");
    assert_eq!(
        shop.consumer(1, "finance").await.answer,
        Some(Answer::Ready)
    );
}

/// A physical name is compared whole, so without their passwords two names would be the same.
/// The server's password changes too, which is no change.
fn named(version: &str, [total, note]: [&str; 2]) -> String {
    let address = |password| format!("db_//application:{password}@shop");
    let field = |name, password| format!("{name}, physicalName: '{}'", address(password));
    let fields = ["id", &field("total", total), &field("note", note)];
    let location = address(total).replace("db_//", "https://");
    at(Orders::new(version, &fields), &location)
}

/// Returns the paths that the proposal still changes.
async fn upgrade_between(
    database: TestDatabase,
    old: [&str; 2],
    new: [&str; 2],
) -> (Shop, Vec<String>) {
    let mut shop = Shop::starting_with(database, named("1.0.0", old)).await;
    shop.publish(named("2.0.0", new)).await;
    shop.answer("finance", 1, Answer::Ready).await;
    store_as_before(&shop, "db_//", "db://").await;
    for replica in [1, 2] {
        shop.0.catalog = shop.database.open(replica, &shop.clock).await;
        let left = stored(&shop).await;
        for word in [&old[..], &new, &["secrets_to_redact", "salt_of_tags"]].concat() {
            let lines = left.lines().filter(|line| line.contains(word));
            assert_eq!(Vec::from_iter(lines), [""; 0]);
        }
        let answer = shop.consumer(1, "finance").await.answer;
        assert_eq!(answer, Some(Answer::Ready));
    }
    let changes = shop.proposal(1).await.proposal.changes;
    assert!(changes.iter().all(|own| own.before != own.after));
    (shop, changes.into_iter().map(|own| own.path).collect())
}

async fn the_upgrade_erases_two_passwords_and_keeps_the_change_between_them(
    database: TestDatabase,
) {
    let new = ["marimba", "ocarina"];
    let (shop, paths) = upgrade_between(database, ["xylophone", "ocarina"], new).await;
    assert_eq!(paths, ["orders.total"]);
    let file = named("2.0.0", new).replace("db_//", "db://");
    shop.publish(&file).await;
    assert_eq!(shop.version().await, "2.0.0");
    assert_eq!(shop.publish(&file).await.status, PublishStatus::Unchanged);
}

async fn the_upgrade_keeps_a_change_that_swaps_two_passwords(database: TestDatabase) {
    let (_, paths) =
        upgrade_between(database, ["xylophone", "marimba"], ["marimba", "xylophone"]).await;
    assert_eq!(paths, ["orders.total", "orders.note"]);
}

async fn the_upgrade_leaves_names_and_ordinary_words_alone(database: TestDatabase) {
    let described = |text: &str| format!("{}description: {{purpose: \"{text}\"}}\n", first());
    let shop =
        Shop::starting_with(database, described("Harmless: the user's hashed Harmless")).await;
    shop.publish(with_id(described("Use Harmless: Xylophone77"), "carts"))
        .await;
    let named = Orders::new("1.0.0", &["'Harmless=Marimba77;'"]);
    shop.publish(with_id(named, "users")).await;
    store_as_before(&shop, "Harmless", "Password").await;
    shop.database.open(1, &shop.clock).await;
    let left = stored(&shop).await;
    for kept in [
        "password: the user's hashed password",
        "use password: redacted",
        "password=marimba77;",
    ] {
        assert_says(&left, kept);
    }
    assert!(!left.contains("secrets_to_redact"));
}

/// Two guesses in a document, and one of them in an error too. Returns the author's file.
async fn shop_with_guesses(database: TestDatabase) -> (Shop, String) {
    let text = format!(
        "{}description: {{purpose: 'The harmless is Xylophone77.', usage: 'Run mongosh -h marimba''s'}}\n",
        at(first(), "db1")
    );
    let mut shop = Shop::starting_with(database, &text).await;
    fail(&shop, "the harmless is Xylophone77").await;
    quote_as_before(&shop, "harmless", "password").await;
    let [before, after] = [("harmless", "-h"), ("password", "-p")]
        .map(|(key, option)| format!("{key} is Xylophone77.'', usage: ''Run mongosh {option}"));
    store_as_before(&shop, &before, &after).await;
    for replica in [1, 2] {
        shop.0.catalog = shop.database.open(replica, &shop.clock).await;
    }
    (
        shop,
        text.replace("harmless", "password").replace(" -h ", " -p "),
    )
}

async fn suspects(shop: &Shop) -> Vec<(String, String)> {
    let paging = everything();
    let page = shop
        .catalog
        .purging()
        .suspected_secrets(shop.owner(), Some("orders"), &paging);
    let all = page.await.unwrap().items.into_iter();
    let mut all = Vec::from_iter(all.map(|own| (own.value, own.id)));
    all.sort();
    all
}

async fn a_guess_of_the_upgrade_is_hidden_until_its_owner_puts_it_back(database: TestDatabase) {
    let (shop, file) = shop_with_guesses(database).await;
    let left = shown(&shop).await;
    assert!(
        !left.contains("xylophone") && !left.contains("marimba"),
        "{left}"
    );
    assert_eq!(found(&shop.catalog, "Xylophone77").await, 0);
    assert_eq!(
        shop.times_told("payments", NoticeKind::SecretsSuspected)
            .await,
        1
    );
    assert_eq!(shop.publish(&file).await.status, PublishStatus::Unchanged);

    let waiting = suspects(&shop).await;
    assert_eq!(
        Vec::from_iter(waiting.iter().map(|own| &own.0)),
        ["Xylophone77", "marimba"]
    );
    let (catalog, id) = (&shop.catalog, Some("orders"));
    for other in [shop.team("finance"), &admin()] {
        let tag = &waiting[0].1;
        assert_refused(
            catalog
                .purging()
                .suspected_secrets(other, id, &everything())
                .await,
            "forbidden",
            "payments",
        );
        assert_refused(
            catalog
                .purging()
                .allow_suspect(other, id, Suspected::Id(tag))
                .await,
            "forbidden",
            "payments",
        );
        assert_refused(
            catalog.purging().erase_suspect(other, id, tag).await,
            "forbidden",
            "payments",
        );
    }
    for (_, tag) in &waiting {
        let restored = catalog
            .purging()
            .allow_suspect(shop.owner(), id, Suspected::Id(tag));
        assert_eq!(restored.await.unwrap().documents, 1);
    }
    assert_eq!(String::from_utf8(shop.source().await).unwrap(), file);
    let left = stored(&shop).await;
    assert!(!left.contains("redacted_"), "{left}");
    assert_eq!(found(catalog, "Xylophone77").await, 1);
    assert_eq!(shop.publish(&file).await.status, PublishStatus::Unchanged);
    assert_eq!(suspects(&shop).await, []);
}

async fn a_guess_of_the_upgrade_is_erased_by_its_owner_or_a_purge(database: TestDatabase) {
    let (shop, _) = shop_with_guesses(database).await;
    let (catalog, id) = (&shop.catalog, Some("orders"));
    let (_, tag) = suspects(&shop).await.remove(0);
    catalog
        .purging()
        .erase_suspect(shop.owner(), id, &tag)
        .await
        .unwrap();
    assert!(!stored(&shop).await.contains("xylophone"));
    let late = catalog
        .purging()
        .allow_suspect(shop.owner(), id, Suspected::Id(&tag));
    assert_refused(late.await, "conflict", "already");

    assert_says(&stored(&shop).await, "marimba");
    catalog
        .purging()
        .purge(&admin(), "orders", "marimba")
        .await
        .unwrap();
    assert!(!stored(&shop).await.contains("marimba"));
}

async fn erasing_purges_a_bare_copy_and_leaves_the_authors_file_unchanged(database: TestDatabase) {
    let (shop, file) = shop_with_guesses(database).await;
    fail(&shop, "I tried Xylophone77 bare").await;
    assert_says(&shown(&shop).await, "xylophone77 bare");
    let (_, tag) = suspects(&shop).await.remove(0);
    let purging = shop.catalog.purging();
    let erasing = purging.erase_suspect(shop.owner(), Some("orders"), &tag);
    erasing.await.unwrap();
    let left = stored(&shop).await;
    assert_says(&left, "i tried redacted bare");
    assert!(
        !left.contains("xylophone") && !left.contains(&tag),
        "{left}"
    );
    assert_eq!(shop.publish(&file).await.status, PublishStatus::Unchanged);
}

async fn an_admin_sees_and_erases_a_value_as_it_was_written(database: TestDatabase) {
    let mut shop = Shop::open(database).await;
    for statement in [
        "INSERT INTO events (number, at, kind, actor, summary, comment)
         SELECT number + 1000, at, kind, actor, 'the password is xylophone77', 'Try Xylophone77 bare'
         FROM events WHERE number = 1",
        "INSERT INTO events (number, at, kind, actor, summary)
         SELECT number + 1001, at, kind, actor, 'The password is Xylophone77'
         FROM events WHERE number = 1",
        "INSERT INTO settings (name, value) VALUES ('secrets_to_redact', '')",
    ] {
        raw::execute(&shop.database, statement).await.unwrap();
    }
    shop.0.catalog = shop.database.open(1, &shop.clock).await;
    let (purging, admin, paging) = (shop.catalog.purging(), admin(), everything());
    let waiting = purging.suspected_secrets(&admin, None, &paging);
    let waiting = waiting.await.unwrap().items;
    assert_eq!(waiting.len(), 1);
    assert_eq!(waiting[0].value, "Xylophone77");
    assert_says(&waiting[0].context, "The password is");
    let erasing = purging.erase_suspect(&admin, None, &waiting[0].id);
    erasing.await.unwrap();
    let left = stored(&shop).await;
    assert_says(&left, "try redacted bare");
    assert!(!left.contains("xylophone"), "{left}");
}

async fn a_value_that_a_message_cut_short_is_listed_once(database: TestDatabase) {
    let text = format!(
        "{}description: {{purpose: 'Set HARMLESS=OldOnly55x'}}\n",
        first()
    );
    let mut shop = Shop::starting_with(database, &text).await;
    fail(&shop, "with HARMLESS=Ol…").await;
    quote_as_before(&shop, "HARMLESS", "PGPASSWORD").await;
    store_as_before(&shop, "HARMLESS", "PGPASSWORD").await;
    shop.0.catalog = shop.database.open(1, &shop.clock).await;
    assert_says(&stored(&shop).await, "ol…");
    let waiting = suspects(&shop).await;
    assert_eq!(
        Vec::from_iter(waiting.iter().map(|own| &own.0)),
        ["OldOnly55x"]
    );
    assert_says(&shown(&shop).await, "decide on 1 suspected secret in");
}

async fn a_new_owner_is_told_what_waits(database: TestDatabase) {
    let (shop, _) = shop_with_guesses(database).await;
    let ownership = shop.catalog.ownership();
    let offering = ownership.offer(shop.owner(), "orders", "finance");
    offering.await.unwrap();
    let accepting = ownership.accept(shop.team("finance"), "orders");
    accepting.await.unwrap();
    let told = shop.times_told("finance", NoticeKind::SecretsSuspected);
    assert_eq!(told.await, 1);
}

async fn the_upgrade_hides_a_guess_that_a_proposal_replaces_by_a_placeholder(
    database: TestDatabase,
) {
    let [from, to] = ["Xylophone77", "${KEY}"].map(|own| format!("https://a/x?harmless={own}"));
    let (shop, _) = shop_that_moves(database, &from, &to).await;
    quote_as_before(&shop, "harmless", "api_key").await;
    store_as_before(&shop, "harmless", "api_key").await;
    shop.database.open(1, &shop.clock).await;
    let source = String::from_utf8(shop.source().await).unwrap();
    assert_says(&source, "api_key=REDACTED_");
}

async fn an_allowed_value_is_part_of_a_servers_address(database: TestDatabase) {
    let signed = |version, sig: &str| {
        let location = format!("https://f.example.com/e?sig={sig}");
        at(Orders::new(version, &FIELDS), &location)
    };
    let mut shop = Shop::starting_with(database, signed("1.0.0", "v2beta")).await;
    for value in ["v2beta", "v3beta"] {
        let (purging, which) = (shop.catalog.purging(), Suspected::Value(value));
        let allowing = purging.allow_suspect(shop.owner(), Some("orders"), which);
        allowing.await.unwrap();
    }
    let again = shop.publish(signed("1.0.1", "v2beta")).await;
    assert_eq!(again.status, PublishStatus::Published);
    // This replica reads the stored text afresh.
    shop.0.catalog = shop.database.open(1, &shop.clock).await;
    shop.publish(signed("2.0.0", "v3beta")).await;
    assert_eq!(shop.version().await, "1.0.1");
    let changes = shop.proposal(1).await.proposal.changes;
    assert_eq!(changes[0].rule.as_str(), "server-moved");
    assert_says(&changes[0].message, "sig=v2beta");
}

async fn an_author_publishes_what_the_owner_has_allowed(database: TestDatabase) {
    let text = format!(
        "{}description: {{purpose: 'The token is word2vec.', usage: 'Ask Marimba77'}}\n",
        first()
    );
    let shop = Shop::empty(database).await;
    let published = shop.publish(&text).await;
    assert_says(
        &published.warnings.last().unwrap().message,
        "Suspected secrets",
    );
    assert!(!stored(&shop).await.contains("word2vec"));

    let which = Suspected::Value("word2vec");
    shop.catalog
        .purging()
        .allow_suspect(shop.owner(), Some("orders"), which)
        .await
        .unwrap();
    shop.publish(&text).await;
    assert_eq!(shop.source().await, text.as_bytes());
    let other = shop.publish(with_id(&text, "carts")).await;
    assert_eq!(other.warnings.last().unwrap().rule, "password");
    shop.catalog
        .purging()
        .purge(shop.owner(), "orders", "Marimba77")
        .await
        .unwrap();
    assert_says(&String::from_utf8(shop.source().await).unwrap(), "word2vec");
}

const FLAG: &str = "{property: pii, value: true}";

async fn seen(shop: &Shop, team: &str, version: &str) -> String {
    let which = VersionRef {
        version: Some(version.to_owned()),
        revision: None,
    };
    let source = shop
        .catalog
        .contracts()
        .source(shop.team(team), "orders", &which)
        .await;
    String::from_utf8(source.unwrap()).unwrap()
}

async fn examples_stay_hidden_whatever_the_field_is_called(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let with = |version, field: &str| Orders::new(version, &["id, examples: [plain]", field]);
    let renamed = |name: &str, from: &str, more: &str| {
        format!(
            "{name}, examples: [{name}-secret], customProperties: [{{property: renamedFrom, value: {from}}}, {more}]"
        )
    };
    let require_hidden = async |versions: &[&str]| {
        for version in versions {
            let text = seen(&shop, "finance", version).await;
            assert!(text.contains("plain") && !text.contains("secret"), "{text}");
            assert_says(&seen(&shop, "payments", version).await, "secret");
        }
    };
    shop.publish(with("1.0.0", "alpha, examples: [first-secret]"))
        .await;
    shop.publish(with(
        "1.1.0",
        &format!("alpha, examples: [second-secret], customProperties: [{FLAG}]"),
    ))
    .await;
    shop.publish(with("2.0.0", &renamed("beta", "alpha", FLAG)))
        .await;
    assert_eq!(shop.version().await, "2.0.0");
    require_hidden(&["1.0.0", "1.1.0", "2.0.0"]).await;

    let held = shop
        .propose(&document(with("3.0.0", &renamed("gamma", "beta", ""))))
        .await;
    let sources = shop
        .catalog
        .proposals()
        .sources(shop.team("finance"), held.proposal.unwrap())
        .await
        .unwrap();
    assert!(!String::from_utf8_lossy(&sources.1).contains("secret"));

    shop.publish(with(
        "3.0.0",
        "delta, logicalType: integer, classification: restricted, examples: [third-secret]",
    ))
    .await;
    assert_eq!(shop.version().await, "3.0.0");
    require_hidden(&["1.0.0", "1.1.0", "2.0.0", "3.0.0"]).await;
}

async fn a_cleared_field_and_its_harmless_neighbour_show_their_examples(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let flagged = format!("code, examples: [blue], customProperties: [{FLAG}]");
    shop.publish(Orders::new("1.0.0", &["id", &flagged])).await;
    shop.publish(Orders::new("1.1.0", &["id", "code, examples: [blue]"]))
        .await;
    shop.decide("code", Decision::Approve).await;
    shop.release(1).await.unwrap();
    assert_says(&seen(&shop, "finance", "1.1.0").await, "blue");
}

async fn a_schema_hides_its_examples_from_other_teams(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let text = r#"{"type":"object","properties":{"code":{"type":"string","examples":["plain"]},"email":{"type":"string","examples":["ann@mail.example"]}}}"#;
    let (catalog, new) = (&shop.catalog, NewSchema::new(SchemaType::Json, text));
    let id = catalog
        .registration()
        .register_schema(shop.owner(), "people".into(), &new)
        .await
        .unwrap();
    for (team, sees) in [("payments", true), ("finance", false), ("privacy", true)] {
        let actor = shop.team(team);
        let by_id = catalog
            .registry()
            .schema_json(actor, id, false)
            .await
            .unwrap();
        let found = catalog
            .registry()
            .subject_version(actor, "people", Which::Latest, Shown::Live);
        let source = found.await.unwrap().schema.source;
        for text in [&*String::from_utf8_lossy(&by_id), &source] {
            assert_says(text, "plain");
            assert_eq!(text.contains("ann@"), sees, "{team}");
        }
        let given = NewSchema::new(SchemaType::Json, source);
        let found = catalog
            .registry()
            .look_up_schema(actor, "people", &given, Shown::Live)
            .await;
        assert_eq!(found.unwrap().schema.id, id);
    }
}

async fn the_wait_is_the_same_for_an_address_without_an_account(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let known = shop.person("finance").await;
    let other = shop.database.open(1, &shop.clock).await;
    let mut waits = 0;
    for pause in [0, 0, 0, 0, 0, 0, 1, 0, 120, 0] {
        shop.wait(HOUR / 60 * pause).await;
        let answer = refusal(shop.catalog.accounts().sign_in(&known, "wrong").await);
        assert_eq!(
            refusal(
                other
                    .accounts()
                    .sign_in(" Nobody@example.com", "wrong")
                    .await
            ),
            answer
        );
        waits += usize::from(answer.starts_with("too many"));
    }
    assert_eq!(waits, 2);
    assert!(!stored(&shop).await.contains("nobody@"));
}
