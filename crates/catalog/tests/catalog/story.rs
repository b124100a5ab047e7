use api::{Answer, BlockerReason, PublishStatus};
use catalog::subscriptions::SubscriptionFilter;
use catalog::{Error, Paging};
use search::Search;
use testing::{Company, DAY, Orders, TestDatabase};

testing::on_both_databases!(a_rename_waits_for_the_ack_and_the_notice);

async fn a_rename_waits_for_the_ack_and_the_notice(database: TestDatabase) {
    let company = Company::new(database).await;
    let (catalog, finance, payments) = (
        &company.catalog,
        company.team("finance"),
        company.team("payments"),
    );
    let paging = Paging::default();
    company
        .publish(Orders::new(
            "1.0.0",
            &["id", "amount, description: The basis of revenue"],
        ))
        .await;
    let found = catalog
        .search()
        .find(finance, &Search::new("revenue"), &paging)
        .await
        .unwrap();
    assert_eq!(found.items[0].contract.id, "orders");
    company.subscribe("finance", &["amount"]).await;

    let held = company
        .publish(Orders::new(
            "2.0.0",
            &["id", "total, description: The basis of revenue"],
        ))
        .await;
    assert_eq!(
        (held.status, held.proposal),
        (PublishStatus::Proposed, Some(1))
    );
    assert_eq!(
        catalog
            .notifications()
            .inbox(finance, &paging)
            .await
            .unwrap()
            .items[0]
            .proposal,
        Some(1)
    );
    catalog
        .proposals()
        .answer(finance, 1, &Answer::Ack.into())
        .await
        .unwrap();
    let Err(Error::Blocked(blockers)) = catalog.releases().release(payments, 1).await else {
        panic!("released during the notice");
    };
    assert_eq!(
        blockers
            .iter()
            .map(|b| b.reason.clone())
            .collect::<Vec<_>>(),
        [BlockerReason::NoticeRunning]
    );

    company.wait(14 * DAY).await;
    assert_eq!(
        catalog.releases().release(payments, 1).await.unwrap(),
        "2.0.0"
    );
    let subscriptions = catalog
        .subscriptions()
        .list(finance, SubscriptionFilter::default(), &paging)
        .await
        .unwrap();
    assert_eq!(subscriptions.items[0].fields, ["orders.total"]);
}
