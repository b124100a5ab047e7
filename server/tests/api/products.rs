//! Data products and domains, and what search says about them.

use serde_json::json;
use testing::TestDatabase;

use crate::client::{Api, each};

testing::on_both_databases!(a_product_is_published_read_found_and_removed);

const PRODUCT: &str = "kind: DataProduct # ours
id: shop/orders
name: Orders and more
domain: Sales
inputPorts: [{name: carts, version: 1.0.0, contractId: carts}]
outputPorts: [{name: orders, version: 1.0.0, contractId: orders}]";

async fn a_product_is_published_read_found_and_removed(database: TestDatabase) {
    let api = Api::with_orders(database).await;
    let path = "/products/shop%2Forders";
    let published = api.post("payments", "/products", PRODUCT).await.json(201);
    assert_eq!(published["unknown_contracts"], json!(["carts"]));
    assert_eq!(
        each(&published["warnings"], "rule"),
        json!(["missing-key", "missing-key"])
    );
    assert_eq!(
        api.post("payments", "/products", PRODUCT).await.json(200)["status"],
        "unchanged"
    );
    api.post("fraud", "/products", PRODUCT)
        .await
        .problem(403, "belongs to payments");
    api.post("payments", "/products", "kind: DataProduct\nid: [")
        .await
        .problem(422, "line 2");

    let get = async |path: &str| api.get("fraud", path).await;
    assert_eq!(get(&format!("{path}/source")).await.text(200), PRODUCT);
    assert_eq!(get(path).await.json(200)["health"], "unknown");
    assert_eq!(
        get(&format!("{path}/inputs")).await.each("contract"),
        json!([null])
    );
    assert_eq!(
        get(&format!("{path}/outputs")).await.each("contract")[0]["version"],
        "1.0.0"
    );
    assert_eq!(
        get("/products?domain=SALES").await.each("id"),
        json!(["shop/orders"])
    );
    assert_eq!(get("/products?owner=fraud").await.each("id"), json!([]));
    assert_eq!(get("/domains").await.each("name"), json!(["Sales"]));

    // `items` and `total` are about contracts alone, as clients rely on.
    let found = get("/search?q=orders").await.json(200);
    assert_eq!(
        (each(&found["items"], "id"), &found["total"]),
        (json!(["orders"]), &json!(1))
    );
    assert_eq!(each(&found["products"], "id"), json!(["shop/orders"]));

    let (owner, to_fraud) = (format!("{path}/owner"), json!({"team": "fraud"}));
    api.put("fraud", &owner, &to_fraud)
        .await
        .problem(403, "admin");
    assert_eq!(
        api.put("admin", &owner, &to_fraud).await.json(200)["owner"],
        "fraud"
    );

    api.delete("fraud", path).await.text(204);
    get(path).await.problem(404, "shop/orders");
}
