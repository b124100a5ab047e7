//! The editor's requests, as the page sends them.

mod form;
mod renames;
mod starting;
mod verdicts;

use editor::Session;
use serde_json::{Value, json};

const ORDERS: &str = "# Ask in #orders.
apiVersion: v3.1.0
kind: DataContract
id: orders
version: 1.0.0 # Raise me.
status: active
schema:
  - name: orders
    properties:
      - name: id # Never reused.
        logicalType: string
        physicalType: varchar(9)
      - {name: email, logicalType: string, tags: [pii]}
      - name: coupon
        logicalType: string
";

fn ask(session: &mut Session, request: Value) -> Value {
    serde_json::from_str(&session.ask(&request.to_string())).unwrap()
}

fn editing(text: &str) -> Session {
    let mut session = Session::default();
    let base = json!({"ask": "base", "text": text, "version": "1.0.0", "used": ["1.0.0"]});
    assert_eq!(ask(&mut session, base), json!({}));
    session
}

fn edit(session: &mut Session, text: &str, edits: Value) -> Value {
    let answer = ask(
        session,
        json!({"ask": "form", "text": text, "edits": edits}),
    );
    assert_eq!(answer["refusal"], Value::Null);
    answer
}

fn judge(session: &mut Session, text: &str) -> Value {
    ask(session, json!({"ask": "verdict", "text": text}))
}

fn text(answer: &Value) -> &str {
    answer["text"]
        .as_str()
        .unwrap_or_else(|| panic!("{answer}"))
}

fn read(answer: &Value) -> contract::Contract {
    contract::read(text(answer).as_bytes()).unwrap().contract
}

fn field(index: usize) -> Value {
    json!(["schema", 0, "properties", index])
}
