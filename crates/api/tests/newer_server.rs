//! An older command line reads what a newer server sends.

use api::{BlockerReason, Consumer, GateResult, Health, HealthState, Word};
use serde_json::{Value, from_value, json};

fn verdict() -> Value {
    json!({
        "passed": false, "outcome": "frozen", "id": "orders", "version": "2.0.0",
        "proposal": 7, "notice_ends_at": null, "changes": [], "affected": [],
        "unclaimed": [],
        "blockers": [
            {"reason": "freeze", "message": "Nothing ships in December."},
            {"reason": "objection", "team": "finance", "message": "finance objects."},
        ],
        "warnings": [], "url": null,
    })
}

#[test]
fn new_keys_are_passed_over_and_new_words_are_kept() {
    let mut sent = verdict();
    sent["priority"] = json!(1);
    sent["blockers"][0]["since"] = json!("today");
    let read: GateResult = from_value(sent).unwrap();
    assert_eq!(read.verdict.outcome, Word::New("frozen".to_owned()));
    assert_eq!(read.verdict.blockers[1].reason, BlockerReason::Objection);
    assert_eq!(json!(read), verdict());
}

#[test]
fn a_new_state_of_health_is_unknown_and_a_new_answer_is_none() {
    let health = json!({
        "state": "paused", "since": "2027-01-01T00:00:00Z",
        "recent_runs": ["stale", "paused"], "open_incidents": 0,
    });
    let health: Health = from_value(health).unwrap();
    assert_eq!(health.state, HealthState::Unknown);
    assert_eq!(
        health.recent_runs,
        [HealthState::Stale, HealthState::Unknown]
    );
    let consumer: Consumer = from_value(json!({"team": "finance", "answer": "later"})).unwrap();
    assert_eq!(consumer.answer, None);
}

#[test]
fn a_key_that_is_always_sent_is_required() {
    let mut sent = verdict();
    sent.as_object_mut().unwrap().remove("blockers");
    let error = from_value::<GateResult>(sent).unwrap_err().to_string();
    assert!(error.contains("blockers"), "{error}");
}
