//! `metadata` and `ruleSet` on the wire.

use super::*;

testing::on_both_databases!(every_answer_with_a_schema_has_its_rules_and_metadata);

async fn every_answer_with_a_schema_has_its_rules_and_metadata(database: TestDatabase) {
    let registry = Registry::start(database).await;
    let rule = json!({"name": "hide", "kind": "TRANSFORM", "mode": "WRITEREAD", "type": "ENCRYPT",
        "tags": ["PII"], "params": {"encrypt.kek.name": "k"}, "onFailure": "ERROR,NONE", "disabled": false});
    let rules = json!({"domainRules": [rule]});
    let metadata = json!({"tags": {"Scan.a": ["PII"]}, "properties": {"major": "1"}});
    let presets = json!({"defaultMetadata": metadata});
    assert_eq!(
        ok(registry.send("PUT /config/scans", &presets).await),
        presets
    );
    assert_eq!(
        registry.get("/config/scans").await["defaultMetadata"],
        metadata
    );

    let sent = with(strings(&["a"]), "ruleSet", rules.clone());
    for answer in [
        ok(registry.try_register("scans", &sent).await),
        ok(registry.try_register("scans", &strings(&["a"])).await),
        ok(registry
            .send("POST /subjects/scans", &strings(&["a"]))
            .await),
        registry.get("/schemas/ids/1").await,
        registry.get("/schemas").await[0].clone(),
        registry.get("/subjects/scans/versions/1").await,
        registry
            .get("/subjects/scans/metadata?key=major&value=1")
            .await,
    ] {
        assert_eq!(
            (&answer["ruleSet"], &answer["metadata"]),
            (&rules, &metadata)
        );
        assert_eq!(answer["schema"], sent["schema"]);
    }
    assert_eq!(registry.get("/subjects/scans/versions").await, json!([1]));
    for (rule, code, words) in [
        (json!({"name": "a"}), 42210, "has no `type`"),
        (
            json!({"name": "a", "type": "CEL", "mode": "ALWAYS"}),
            42201,
            "ruleSet.domainRules[0].mode",
        ),
    ] {
        let body = json!({"ruleSet": {"domainRules": [rule]}});
        refused(registry.try_register("scans", &body).await, code, words);
    }
}
