//! An index that follows the database, and can always be thrown away.

use std::path::{Path, PathBuf};

use catalog::Paging;
use search::Search;
use testing::{Orders, TestDatabase};

use crate::raw;
use crate::search::{find, results, stocked};
use crate::support::*;

testing::on_both_databases!(
    each_replica_sees_each_write_at_once,
    a_deleted_or_damaged_index_rebuilds_itself_at_the_start,
    an_index_that_is_deleted_under_a_running_server_rebuilds_itself,
    any_file_may_be_cut_off_or_overwritten_under_a_running_server,
    what_a_crash_leaves_of_an_update_is_caught_up_with,
    a_large_index_is_built_in_the_background_while_the_database_lists,
    a_search_waits_for_a_backlog_only_if_its_own_write_is_in_it,
    a_hit_needs_no_document,
);

async fn each_replica_sees_each_write_at_once(database: TestDatabase) {
    let shop = stocked(database).await;
    let other = shop.database.open(1, &shop.clock).await;
    let expect = async |text: &str, ids: &[&str]| {
        for catalog in [&shop.catalog, &other] {
            assert_eq!(find(catalog, text).await, ids, "{text}");
        }
    };
    expect("discount", &[]).await;
    shop.publish(Orders::new("", &["id", "discount"])).await;
    expect("discount", &["orders"]).await;
    expect("revenue", &[]).await;

    shop.subscribe("finance", &[]).await;
    shop.publish(Orders::new("", &["id"])).await;
    expect("discount", &["orders"]).await;
    shop.ship(Orders::new("", &["id"])).await;
    expect("discount", &[]).await;
    shop.undo().await.unwrap();
    expect("discount", &["orders"]).await;

    shop.catalog
        .ownership()
        .offer(shop.owner(), "refunds", "finance")
        .await
        .unwrap();
    shop.catalog
        .ownership()
        .accept(shop.team("finance"), "refunds")
        .await
        .unwrap();
    expect("owner:finance", &["refunds"]).await;
    shop.ship(Orders::new("", &["id", "discount"]).status("retired"))
        .await;
    expect("discount", &[]).await;
    expect("discount status:retired", &["orders"]).await;
}

async fn a_deleted_or_damaged_index_rebuilds_itself_at_the_start(database: TestDatabase) {
    let shop = stocked(database).await;
    let folder = shop.database.data_dir(1).join("index");
    let files = || {
        std::fs::read_dir(&folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
    };
    let with_ending = |ending: &str| {
        files()
            .find(|file| file.extension().is_some_and(|own| own == ending))
            .unwrap()
    };
    let harms: [&dyn Fn(); 6] = [
        &|| {},
        &|| std::fs::remove_dir_all(&folder).unwrap(),
        &|| std::fs::write(folder.join("meta.json"), "{").unwrap(),
        &|| std::fs::remove_file(with_ending("idx")).unwrap(),
        &|| std::fs::write(with_ending("store"), "").unwrap(),
        &|| {
            let mut bytes = std::fs::read(with_ending("term")).unwrap();
            bytes[..40].fill(0xff);
            std::fs::write(with_ending("term"), bytes).unwrap();
        },
    ];
    for (index, harm) in harms.into_iter().enumerate() {
        harm();
        let catalog = shop.database.open(1, &shop.clock).await;
        assert_eq!(find(&catalog, "revenue").await, ["orders"], "harm {index}");
        catalog.close().await;
    }
}

async fn an_index_that_is_deleted_under_a_running_server_rebuilds_itself(database: TestDatabase) {
    let shop = stocked(database).await;
    find(&shop.catalog, "revenue").await;
    std::fs::remove_dir_all(shop.database.data_dir(0).join("index")).unwrap();
    shop.publish(with_id(Orders::new("", &["gross_revenue"]), "ledger"))
        .await;
    assert_eq!(find(&shop.catalog, "revenue").await.len(), 2);
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect()
}

async fn any_file_may_be_cut_off_or_overwritten_under_a_running_server(database: TestDatabase) {
    let shop = stocked(database).await;
    let folder = shop.database.data_dir(0).join("index");
    let mut published = 0;
    for ending in ["idx", "store", "term", "fast", "json"] {
        for is_cut_off in [true, false] {
            find(&shop.catalog, "").await;
            for file in files_in(&folder) {
                if file.extension().is_some_and(|own| own == ending) {
                    let length = file.metadata().map_or(0, |about| about.len() as usize);
                    std::fs::write(file, vec![0xa5; if is_cut_off { 0 } else { length }]).unwrap();
                }
            }
            // A query that was not asked before, so that the files are read.
            let text = format!("net revenue owner:payments owner:{published}");
            assert_eq!(find(&shop.catalog, &text).await, ["orders"], "{ending}");
            published += 1;
            shop.publish(with_id(
                Orders::new("", &["ledger"]),
                &format!("n{published}"),
            ))
            .await;
            assert_eq!(
                find(&shop.catalog, "ledger").await.len(),
                published,
                "{ending}"
            );
        }
    }
}

/// A commit writes its files first, and last of all `meta.json`, which names them.
async fn what_a_crash_leaves_of_an_update_is_caught_up_with(database: TestDatabase) {
    let shop = stocked(database).await;
    let folder = shop.database.data_dir(1).join("index");
    let replica = shop.database.open(1, &shop.clock).await;
    replica.search().update_index().await.unwrap();
    let read = |file: PathBuf| (std::fs::read(&file).unwrap(), file);
    let before: Vec<_> = files_in(&folder).into_iter().map(read).collect();
    shop.publish(Orders::new("", &["discount"])).await;
    replica.search().update_index().await.unwrap();
    replica.close().await;
    for (bytes, file) in before {
        std::fs::write(file, bytes).unwrap();
    }
    std::fs::write(folder.join("not-rebuilt"), "").unwrap();

    let replica = shop.database.open(1, &shop.clock).await;
    assert_eq!(find(&replica, "discount").await, ["orders"]);
    assert_eq!(find(&replica, "revenue").await, CLEAR);
    assert_eq!(find(&replica, "").await.len(), 3);
    assert!(folder.join("not-rebuilt").exists());
}

async fn a_large_index_is_built_in_the_background_while_the_database_lists(database: TestDatabase) {
    let shop = stocked(database).await;
    let numbers = "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 1100)";
    for copy in [
        "INSERT INTO contracts (id, folded_id, owner, title, status, health, health_since)
         SELECT 'copy-' || n, 'copy-' || n, 'finance', 'Copy', 'active', 'unknown', 0 FROM numbers",
        "INSERT INTO versions (contract, number, version, revision, line, digest, state, changes, published_by, published_at)
         SELECT 'copy-' || n, 1, version, 1, 1, digest, state, changes, published_by, published_at
         FROM numbers, versions WHERE contract = 'urn:fraud:alerts'",
    ] {
        let statement = format!("{numbers} {copy}");
        assert_eq!(raw::execute(&shop.database, &statement).await.unwrap(), 1100);
    }
    let meanwhile = [
        ("", 1103),
        ("REFUND", 1),
        ("copy owner:finance", 1100),
        ("pii:true", 0),
    ];
    for (replica, (text, total)) in (1..).zip(meanwhile) {
        let catalog = shop.database.open(replica, &shop.clock).await;
        let found = catalog
            .search()
            .find(&admin(), &Search::new(text), &Paging::first(20))
            .await
            .unwrap();
        assert_eq!(
            (found.catching_up, found.total, found.items.len()),
            (true, total, total.min(20)),
            "{text}"
        );
        catalog.close().await;
    }

    // The rebuild that was cut short left nothing that the next start takes for an index.
    let catalog = shop.database.open(1, &shop.clock).await;
    shop.publish(with_id(Orders::new("", &["score"]), "late"))
        .await;
    catalog.search().update_index().await.unwrap();
    catalog.close().await;
    let found = results(&shop.database.open(1, &shop.clock).await, "score").await;
    assert_eq!((found.catching_up, found.total), (false, 1102));
}

async fn a_search_waits_for_a_backlog_only_if_its_own_write_is_in_it(database: TestDatabase) {
    let shop = stocked(database).await;
    let other = shop.database.open(1, &shop.clock).await;
    for catalog in [&shop.catalog, &other] {
        catalog.search().update_index().await.unwrap();
    }
    let backlog = "UPDATE counters SET value = value + 20000 WHERE name = 'events'";
    raw::execute(&shop.database, backlog).await.unwrap();
    shop.publish(Orders::new("", &["discount"])).await;

    let search = Search::new("discount");
    for (catalog, actor, expected) in [
        (&shop.catalog, shop.owner(), (1, false)),
        (&other, &catalog::Actor::guest(), (0, true)),
    ] {
        let found = catalog
            .search()
            .find(actor, &search, &everything())
            .await
            .unwrap();
        assert_eq!((found.total, found.catching_up), expected, "{}", actor.name);
    }
    other.search().update_index().await.unwrap();
    assert_eq!(find(&other, "discount").await, ["orders"]);
}

async fn a_hit_needs_no_document(database: TestDatabase) {
    let shop = stocked(database).await;
    let replica = shop.database.open(1, &shop.clock).await;
    replica.search().update_index().await.unwrap();
    let spoil = "UPDATE documents SET source = SUBSTR(source, 1, 3)";
    assert_eq!(raw::execute(&shop.database, spoil).await.unwrap(), 3);
    let found = results(&replica, "revenue").await;
    assert_eq!(
        found.items[0].field.as_ref().unwrap().path,
        "orders.net_revenue"
    );
    // Nor did building the index put the document in the cache.
    assert!(
        replica
            .contracts()
            .version(&admin(), "orders", &Default::default())
            .await
            .is_err()
    );
}
