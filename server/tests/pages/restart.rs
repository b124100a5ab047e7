use testing::{Orders, TestDatabase};

use crate::client::{Visitor, start};

testing::on_both_databases!(a_kill_loses_nothing_and_a_deleted_index_comes_back);

async fn a_kill_loses_nothing_and_a_deleted_index_comes_back(database: TestDatabase) {
    let server = start(&database, &[]);
    let mut admin = Visitor::set_up(&server).await;
    let text = Orders::new("1.0.0", &["id", "coupon"]).to_string();
    assert_eq!(
        admin.upload(text.as_bytes()).await.location(),
        "/contracts/orders"
    );
    let subscription = [
        ("name", "Board report"),
        ("purpose", "Reporting"),
        ("fields", "orders.coupon"),
    ];
    admin
        .post("/contracts/orders/subscribe", &subscription)
        .await
        .location();
    admin.get("/?q=coupon").await.shows(200, "1 contract");
    drop(server);

    for without_index in [false, true] {
        if without_index {
            std::fs::remove_dir_all(database.data_dir(0).join("index")).unwrap();
        }
        let server = start(&database, &[]);
        assert_eq!(server.set_up_link, None);
        admin.url.clone_from(&server.url);
        admin.get("/inbox").await.shows(200, "The admin");
        admin.get("/?q=coupon").await.shows(200, "1 contract");
        admin
            .get("/contracts/orders?tab=consumers")
            .await
            .shows(200, "Board report");
        assert_eq!(admin.get("/contracts/orders/download").await.text(), text);
    }
}
