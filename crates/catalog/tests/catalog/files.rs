//! Which repository answers for a contract's file.

use catalog::publishing::{FileReport, PublishedFile};
use testing::TestDatabase;

use crate::support::*;

testing::on_both_databases!(
    a_contract_moves_there_and_back_and_one_repository_always_answers,
    only_a_publisher_of_the_contract_reports_its_file,
);

fn having(repository: &str) -> FileReport {
    let file = PublishedFile {
        contract: "orders".to_owned(),
        path: "orders.yaml".to_owned(),
    };
    FileReport {
        repository: repository.to_owned(),
        files: vec![file.clone(), file],
        moved: Vec::new(),
    }
}

fn lacking(repository: &str) -> FileReport {
    FileReport {
        files: Vec::new(),
        moved: vec!["orders".to_owned()],
        ..having(repository)
    }
}

async fn a_contract_moves_there_and_back_and_one_repository_always_answers(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let other_home = async |repository| {
        let files = shop
            .catalog
            .contract_files(shop.owner(), repository, &everything())
            .await;
        files
            .unwrap()
            .items
            .pop()
            .and_then(|file| file.published_from)
    };
    for (report, of_a, of_b) in [
        (having("a"), None, None),
        (lacking("a"), None, None),
        (having("b"), Some("b"), None),
        (having("a"), Some("b"), Some("a")),
        (lacking("a"), Some("b"), None),
        (having("a"), None, Some("a")),
        (lacking("b"), None, Some("a")),
    ] {
        shop.catalog
            .report_files(shop.owner(), &report)
            .await
            .unwrap();
        let (a, b) = (other_home("a").await, other_home("b").await);
        assert_eq!((a.as_deref(), b.as_deref()), (of_a, of_b), "{report:?}");
    }
}

async fn only_a_publisher_of_the_contract_reports_its_file(database: TestDatabase) {
    let shop = Shop::open(database).await;
    for report in [having("a"), lacking("a")] {
        let refused = shop
            .catalog
            .report_files(shop.team("finance"), &report)
            .await;
        assert_refused(refused, "forbidden", "payments");
    }
    let unnamed = shop.catalog.report_files(shop.owner(), &having(" ")).await;
    assert_refused(unnamed, "invalid repository", "required");
}
