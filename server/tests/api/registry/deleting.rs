//! Soft and permanent deletes.

use super::*;

testing::on_both_databases!(
    a_version_goes_in_two_steps_and_its_id_never_comes_back,
    a_subject_goes_in_two_steps_and_then_its_name_is_free,
    what_is_referred_to_stays,
);

async fn a_version_goes_in_two_steps_and_its_id_never_comes_back(database: TestDatabase) {
    let registry = Registry::start(database).await;
    let second = strings(&["a", "b"]);
    registry.register("scans", &strings(&["a"])).await;
    registry.register("scans", &second).await;
    let (soft, hard) = (
        "DELETE /subjects/scans/versions/2",
        "DELETE /subjects/scans/versions/2?permanent=true",
    );
    refused(registry.call(hard).await, 40407, "not deleted first");
    assert_eq!(
        ok(registry
            .call("DELETE /subjects/scans/versions/latest")
            .await),
        2
    );
    refused(registry.call(soft).await, 40406, "soft deleted");
    refused(
        registry.call("GET /subjects/scans/versions/2").await,
        40402,
        "Version 2",
    );
    refused(
        registry.send("POST /subjects/scans", &second).await,
        40403,
        "not found",
    );
    assert_eq!(
        ok(registry
            .send("POST /subjects/scans?deleted=true", &second)
            .await)["version"],
        2
    );
    assert_eq!(registry.get("/schemas/ids/2").await, second);
    assert_eq!(registry.get("/subjects/scans/versions").await, json!([1]));
    assert_eq!(
        registry.get("/subjects/scans/versions?deleted=true").await,
        json!([1, 2])
    );
    assert_eq!(
        registry
            .get("/subjects/scans/versions?deletedOnly=true")
            .await,
        json!([2])
    );
    assert_eq!(
        registry.get("/subjects/scans/versions/latest").await["version"],
        1
    );

    assert_eq!(registry.register("scans", &second).await, 2);
    assert_eq!(
        registry.get("/subjects/scans/versions").await,
        json!([1, 3])
    );
    assert_eq!(ok(registry.call(hard).await), 2);
    assert_eq!(registry.get("/schemas/ids/2").await, second);
    ok(registry.call("DELETE /subjects/scans/versions/3").await);
    ok(registry
        .call("DELETE /subjects/scans/versions/3?permanent=true")
        .await);
    refused(registry.call("GET /schemas/ids/2").await, 40403, "Schema 2");
    assert_eq!(registry.register("scans", &second).await, 3);
}

async fn a_subject_goes_in_two_steps_and_then_its_name_is_free(database: TestDatabase) {
    let registry = Registry::start(database).await;
    refused(
        registry.call("DELETE /subjects/scans").await,
        40401,
        "Subject 'scans'",
    );
    registry.register("scans", &strings(&["a"])).await;
    registry.register("scans", &strings(&["b"])).await;
    registry.set_level("scans", "FULL").await;
    let hard = "DELETE /subjects/scans?permanent=true";
    refused(registry.call(hard).await, 40405, "not deleted first");
    assert_eq!(
        ok(registry.call("DELETE /subjects/scans").await),
        json!([1, 2])
    );
    refused(
        registry.call("DELETE /subjects/scans").await,
        40404,
        "soft deleted",
    );
    refused(
        registry.call("GET /subjects/scans/versions").await,
        40401,
        "not found",
    );
    refused(registry.call("GET /config/scans").await, 40408, "scans");
    assert_eq!(registry.get("/subjects").await, json!([]));
    assert_eq!(
        registry.get("/subjects?deleted=true").await,
        json!(["scans"])
    );
    let (line, other) = ("POST /subjects/scans/versions", avro(&json!("int")));
    refused(
        registry.send_as("finance", line, &other).await,
        40301,
        "belongs to payments",
    );
    assert_eq!(ok(registry.call(hard).await), json!([1, 2]));
    assert_eq!(registry.get("/subjects?deleted=true").await, json!([]));
    assert_eq!(ok(registry.send_as("finance", line, &other).await)["id"], 3);
    assert_eq!(registry.get("/subjects/scans/versions").await, json!([1]));
}

async fn what_is_referred_to_stays(database: TestDatabase) {
    let registry = Registry::start(database).await;
    registry.register("scans", &strings(&["a"])).await;
    registry.register("parcels", &referring()).await;
    for line in [
        "DELETE /subjects/scans",
        "DELETE /subjects/scans/versions/1",
    ] {
        refused(registry.call(line).await, 42206, "version 1 of `parcels`");
    }
    ok(registry.call("DELETE /subjects/parcels").await);
    assert_eq!(
        registry
            .get("/subjects/scans/versions/1/referencedby")
            .await,
        json!([])
    );
    ok(registry.call("DELETE /subjects/scans").await);
    refused(
        registry.try_register("others", &referring()).await,
        42201,
        "does not exist",
    );
    let hard = "DELETE /subjects/scans?permanent=true";
    refused(registry.call(hard).await, 42206, "permanently first");
    ok(registry
        .call("DELETE /subjects/parcels?permanent=true")
        .await);
    ok(registry.call(hard).await);
}
