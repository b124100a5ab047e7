//! What a replica keeps in memory, and for how long.

use std::time::Duration;

use catalog::accounts::TeamChange;

use super::*;

testing::on_both_databases!(
    a_known_token_and_schema_need_no_database,
    a_revocation_counts_at_once_here_and_within_a_second_elsewhere,
    a_permanent_delete_counts_at_once_here_and_within_a_second_elsewhere,
);

const SECOND: Duration = Duration::from_secs(1);

async fn a_known_token_and_schema_need_no_database(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.register(&avro(&FIELDS)).await.unwrap();
    let fetch = async || {
        let actor = shop
            .catalog
            .accounts()
            .actor_for_token(shop.token("finance"), None)
            .await?;
        shop.catalog.registry().schema_json(&actor, 1, false).await
    };
    let first = fetch().await.unwrap();
    shop.catalog.close().await;
    assert_eq!(fetch().await.unwrap(), first);
    shop.clock.advance(SECOND);
    assert!(fetch().await.is_err());
}

async fn a_revocation_counts_at_once_here_and_within_a_second_elsewhere(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let (here, other) = (&shop.catalog, shop.database.open(1, &shop.clock).await);
    let token = shop.token("platform");
    other.accounts().actor_for_token(token, None).await.unwrap();
    let demoted = TeamChange {
        platform: Some(false),
        ..TeamChange::default()
    };
    here.accounts()
        .change_team(&admin(), "platform", &demoted)
        .await
        .unwrap();
    assert!(
        !here
            .accounts()
            .actor_for_token(token, None)
            .await
            .unwrap()
            .teams[0]
            .platform
    );
    let id = here
        .accounts()
        .tokens(&admin(), "platform", &everything())
        .await
        .unwrap()
        .items[0]
        .id;
    here.accounts()
        .revoke_token(&admin(), "platform", id)
        .await
        .unwrap();
    assert_refused(
        here.accounts().actor_for_token(token, None).await,
        "unauthenticated",
        "revoked",
    );
    shop.clock.advance(SECOND);
    assert_refused(
        other.accounts().actor_for_token(token, None).await,
        "unauthenticated",
        "revoked",
    );
}

async fn a_permanent_delete_counts_at_once_here_and_within_a_second_elsewhere(
    database: TestDatabase,
) {
    let shop = Shop::empty(database).await;
    let (here, other, owner) = (
        &shop.catalog,
        shop.database.open(1, &shop.clock).await,
        shop.owner(),
    );
    assert_code(
        other.registry().schema_json(owner, 1, false).await,
        Code::SchemaNotFound,
        "1",
    );
    shop.register(&avro(&FIELDS)).await.unwrap();
    for replica in [here, &other] {
        replica
            .registry()
            .schema_json(owner, 1, false)
            .await
            .unwrap();
    }
    for permanent in [false, true] {
        here.registration()
            .delete_subject(owner, SUBJECT.into(), permanent)
            .await
            .unwrap();
    }
    assert_code(
        here.registry().schema_json(owner, 1, false).await,
        Code::SchemaNotFound,
        "1",
    );
    shop.clock.advance(SECOND);
    assert_code(
        other.registry().schema_json(owner, 1, false).await,
        Code::SchemaNotFound,
        "1",
    );
}
