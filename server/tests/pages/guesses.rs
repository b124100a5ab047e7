//! A guessed rename, from the producer's ruling to the reader's choice.

use api::Answer;
use testing::{Company, Orders, TestDatabase};

use crate::client::Visitor;

testing::on_both_databases!(the_producer_denies_it_and_the_reader_chooses);

async fn the_producer_denies_it_and_the_reader_chooses(database: TestDatabase) {
    const FORM: &str = "/contracts/orders/subscribe?name=report&team=finance";
    const TASK: &str = "Choose what “report” reads of Orders";
    let company = Company::new(database).await;
    company
        .publish(Orders::new("1.0.0", &["id", "total"]))
        .await;
    company.subscribe("finance", &["total"]).await;
    company
        .publish(Orders::new("2.0.0", &["id", "total_net"]))
        .await;
    let mut owner = Visitor::member(&company, "payments").await;
    let mut reader = Visitor::member(&company, "finance").await;
    assert!(
        owner
            .read("/proposals/1")
            .await
            .contains("It is another field")
    );
    let seen = reader.read("/proposals/1").await;
    assert!(seen.contains("A guess") && !seen.contains("It is another field"));

    let ruling = |to| {
        [
            ("path", "orders.total"),
            ("renamed_to", to),
            ("confirmed", "false"),
        ]
    };
    let stale = owner
        .post("/proposals/1/renames", &ruling("orders.sum"))
        .await;
    stale.shows(409, "It may have been revised");
    let denied = owner
        .post_and_follow("/proposals/1/renames", &ruling("orders.total_net"))
        .await;
    denied.shows(200, "Not a rename");

    let (catalog, finance) = (&company.catalog, company.team("finance"));
    catalog
        .proposals()
        .answer(finance, 1, &Answer::Ready.into())
        .await
        .unwrap();
    catalog
        .releases()
        .release(company.team("payments"), 1)
        .await
        .unwrap();
    assert!(reader.read("/home").await.contains(TASK));
    assert!(
        reader
            .read(FORM)
            .await
            .contains("was removed. Tick the fields")
    );
    let terms = [
        ("purpose", "Sums"),
        ("fields", "orders.total_net"),
        ("strict", "on"),
    ];
    reader
        .post_and_follow(FORM, &terms)
        .await
        .shows(200, "Strict");
    assert!(!reader.read("/home").await.contains(TASK));
}
