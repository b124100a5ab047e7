//! Which repository answers for a contract's file.

use api::{Checkout, FileReport, PublishedFile};
use testing::TestDatabase;

use crate::support::*;

testing::on_both_databases!(
    a_contract_moves_there_and_back_and_one_repository_always_answers,
    only_a_publisher_of_the_contract_reports_its_file,
    each_branch_is_remembered_also_under_a_former_name,
    a_contract_that_one_of_several_branches_published_is_told_apart,
    another_history_is_listed_until_it_proves_to_live_on,
);

fn having(repository: &str) -> FileReport {
    let file = PublishedFile {
        contract: "orders".to_owned(),
        path: "orders.yaml".to_owned(),
    };
    FileReport {
        repository: repository.to_owned(),
        files: vec![file.clone(), file],
        ..FileReport::default()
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
    let other_home = async |repository: &str| {
        let checkout = Checkout {
            repository: repository.to_owned(),
            ..Checkout::default()
        };
        let files = shop
            .catalog
            .publishing()
            .contract_files(shop.owner(), &checkout, &everything())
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
            .publishing()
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
            .publishing()
            .report_files(shop.team("finance"), &report)
            .await;
        assert_refused(refused, "forbidden", "payments");
    }
    let unnamed = shop
        .catalog
        .publishing()
        .report_files(shop.owner(), &having(" "))
        .await;
    assert_refused(unnamed, "invalid repository", "required");
}

async fn each_branch_is_remembered_also_under_a_former_name(database: TestDatabase) {
    let shop = Shop::open(database).await;
    for (branch, time, first_commit) in [
        (Some("main"), 10, Some("root")),
        (Some("fix"), 20, None),
        (Some("main"), 30, None),
        (None, 40, None),
    ] {
        let report = FileReport {
            branch: branch.map(String::from),
            commit_time: Some(time),
            first_commit: first_commit.map(String::from),
            ..having("a")
        };
        let reported = shop
            .catalog
            .publishing()
            .report_files(shop.owner(), &report);
        reported.await.unwrap();
    }
    for (repository, branch, first_commit, expected) in [
        ("a", Some("main"), None, Some((Some(10), Some(40)))),
        ("a", Some("fix"), Some("root"), Some((Some(20), Some(40)))),
        ("a", Some("new"), None, Some((None, Some(40)))),
        ("a", None, None, Some((None, Some(10)))),
        ("b", Some("main"), Some("root"), Some((Some(10), Some(40)))),
        ("b", Some("main"), Some("other"), None),
        ("b", Some("main"), None, None),
    ] {
        let checkout = Checkout {
            repository: repository.to_owned(),
            branch: branch.map(String::from),
            first_commit: first_commit.map(String::from),
            ..Checkout::default()
        };
        let files = shop
            .catalog
            .publishing()
            .contract_files(shop.owner(), &checkout, &everything())
            .await;
        let file = files.unwrap().items.pop();
        let times = file.map(|file| (file.on_branch_since, file.maybe_on_branch_since));
        assert_eq!(times, expected, "{checkout:?}");
    }
}

async fn a_contract_that_one_of_several_branches_published_is_told_apart(database: TestDatabase) {
    let shop = Shop::open(database).await;
    shop.publish(with_id(first(), "carts")).await;
    let checkout = Checkout {
        repository: "a".to_owned(),
        branch: Some("fix".to_owned()),
        ..Checkout::default()
    };
    for (branch, id, expected) in [
        ("fix", "orders", false),
        ("main", "carts", true),
        ("main", "orders", false),
    ] {
        let mut report = having("a");
        report.branch = Some(branch.to_owned());
        report.files.truncate(1);
        report.files[0].contract = id.to_owned();
        let reported = shop
            .catalog
            .publishing()
            .report_files(shop.owner(), &report);
        reported.await.unwrap();
        let paging = everything();
        let files = shop
            .catalog
            .publishing()
            .contract_files(shop.owner(), &checkout, &paging);
        let orders = files.await.unwrap().items.pop().unwrap();
        assert_eq!(orders.only_on_branch, expected, "{branch} {id}");
    }
}

async fn another_history_is_listed_until_it_proves_to_live_on(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let [old, new] = ["a", "b"].map(|digit| digit.repeat(40));
    let checkout = Checkout {
        repository: new.clone(),
        other_histories: true,
        ..Checkout::default()
    };
    for (reporter, expected) in [
        ("git.example.com/acme/shop", None),
        (&old, Some(&old)),
        (&new, Some(&old)),
        (&old, None),
    ] {
        let (report, paging) = (having(reporter), everything());
        let reported = shop
            .catalog
            .publishing()
            .report_files(shop.owner(), &report);
        reported.await.unwrap();
        let files = shop
            .catalog
            .publishing()
            .contract_files(shop.owner(), &checkout, &paging);
        let file = files.await.unwrap().items.pop();
        assert_eq!(file.as_ref().map(|own| &own.repository), expected);
    }
}
