use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::*;

const KEY: [(&str, &str); 1] = [("COUNTERSIGN_METABASE_API_KEY", SECRET)];
const CARDS: &str = "/api/card";

fn api(state: &State, uri: &Uri, headers: &HeaderMap, body: &Value) -> Response {
    let has = |name: &str, value: &str| headers.get(name).is_some_and(|own| own == value);
    let answer = state.answers.get(uri.path()).cloned();
    match uri.path() {
        "/api/health" => found(Some(json!({"status": "ok"}))),
        "/api/session" if body["password"] == SECRET => {
            found(Some(json!({"id": "hunter2-session"})))
        }
        _ if !has("x-api-key", SECRET) && !has("x-metabase-session", "hunter2-session") => {
            StatusCode::UNAUTHORIZED.into_response()
        }
        path if path.ends_with("/items") => found(answer.map(|all| {
            let all = all.as_array().unwrap();
            let page = Vec::from_iter(all.iter().skip(parameter(uri, "offset=")).take(2));
            json!({"total": all.len(), "data": page})
        })),
        _ => found(answer),
    }
}

/// Its fields' ids follow from its own: those of table 1 are 10, 11 and so on.
fn table(id: u64, name: &str, columns: &str) -> Value {
    let field = |(id, name)| json!({"id": id, "name": name, "fk_target_field_id": (name == "buyer_id").then_some(20)});
    let fields = Vec::from_iter((id * 10..).zip(columns.split(' ')).map(field));
    json!({"id": id, "name": name, "schema": "public", "fields": fields})
}

fn id_of(column: &str) -> u64 {
    let all = (10..)
        .zip(SALES.split(' '))
        .chain((20..).zip(["key", "city", "email"]));
    all.into_iter().find(|(_, own)| *own == column).unwrap().0
}

/// As up to Metabase 56.
fn old(column: &str) -> Value {
    json!(["field", id_of(column), null])
}

fn new(column: &str) -> Value {
    json!(["field", {"lib/uuid": "a", "base-type": "type/Text"}, id_of(column)])
}

fn builder(query: Value) -> Value {
    json!({"database": 1, "type": "query", "query": query})
}

fn staged(stages: Value) -> Value {
    json!({"database": 1, "lib/type": "mbql/query", "stages": stages})
}

fn sql(text: &str, tags: Value) -> Value {
    json!({"database": 1, "type": "native", "native": {"query": text, "template-tags": tags}})
}

fn card(id: u64, name: &str, kind: &str, query: Value) -> Value {
    json!({"id": id, "name": name, "type": kind, "archived": false, "database_id": query["database"], "dataset_query": query})
}

fn metabase(office: &Office, cards: Value) -> Tool {
    let database = |host, tables| json!({"name": "Shop", "engine": "postgres", "details": {"host": host, "port": 5432, "dbname": "shop", "password": "**MetabasePass**"}, "tables": tables});
    let mut sales = table(1, "sales", SALES);
    let in_json = json!({"id": 19, "name": "note → qzx", "nfc_path": ["note", "qzx"]});
    sales["fields"].as_array_mut().unwrap().push(in_json);
    let answers = json!({
        CARDS: cards,
        "/api/dashboard": [],
        "/api/database/1/metadata": database("db.example.com", json!([sales, table(2, "buyers", "key city email")])),
        "/api/database/2/metadata": database("old.example.com", json!([table(3, "sales", "amount")])),
        "/api/native-query-snippet": [{"id": 5, "name": "renamed", "content": "tax > 0 and {{snippet: inner}}"}, {"id": 6, "name": "inner", "content": "note <> 'qzx'"}],
        "/api/segment/4": {"table_id": 1, "definition": {"source-table": 1, "filter": ["=", old("region"), "qzx"]}},
        "/api/card/90": card(90, "Archived", "question", sql("select id, tax from sales", json!({}))),
    });
    Tool::start(office, api, answers)
}

#[track_caller]
fn discover(office: &Office, tool: &Tool) -> Run {
    discover_with(office, &tool.url, &KEY).0
}

#[test]
fn a_question_reads_what_its_query_names_in_each_form() {
    let office = office();
    let named = |name: &str| json!(["field", name, {"base-type": "type/Text"}]);
    let count = json!([["count"]]);
    let by_key = json!(["=", old("buyer_id"), ["field", 20, {"join-alias": "B"}]]);
    let staged_join = json!({"alias": "B", "fields": "all", "stages": [{"source-table": 2}], "conditions": [["=", {}, new("buyer_id"), new("key")]]});
    let cases = [
        (
            "a model",
            builder(json!({"source-table": 1, "filter": ["not-null", old("placed")]})),
            "placed",
        ),
        (
            "a sum",
            builder(json!({"source-table": 1, "aggregation": [["sum", old("tax")]]})),
            "tax",
        ),
        (
            "builder: all",
            builder(json!({"source-table": 1})),
            ALL_SALES,
        ),
        (
            "builder: foreign key",
            builder(json!({"source-table": 1, "breakout": [["field", 21, {"source-field": 11}]]})),
            "buyer_id buyers.city buyers.key",
        ),
        (
            "builder: gone field",
            builder(json!({"source-table": 1, "fields": [["field", 99, null]]})),
            ALL_SALES,
        ),
        (
            "builder: join",
            builder(
                json!({"source-table": 1, "aggregation": count, "joins": [{"alias": "B", "source-table": 2, "fields": [old("email")], "condition": by_key}]}),
            ),
            "buyer_id buyers.key",
        ),
        (
            "builder: json",
            builder(json!({"source-table": 1, "fields": [["field", 19, null]]})),
            "note",
        ),
        (
            "builder: metric",
            builder(
                json!({"source-table": 1, "aggregation": [["metric", 1]], "filter": ["segment", 4]}),
            ),
            "region tax",
        ),
        (
            "builder: nested",
            builder(
                json!({"source-query": {"source-table": 1}, "source-metadata": [{"field_ref": old("note")}], "fields": [named("id")]}),
            ),
            "id",
        ),
        (
            "builder: on a model",
            builder(json!({"source-table": "card__0", "aggregation": [["sum", named("gross")]]})),
            "gross placed",
        ),
        (
            "builder: on an archived one",
            builder(json!({"source-table": "card__90", "aggregation": count})),
            "id tax",
        ),
        (
            "builder: rows",
            builder(json!({"source-table": 1, "aggregation": count})),
            "sales[]",
        ),
        (
            "other database",
            json!({"database": 2, "type": "native", "native": {"query": "select amount from sales"}}),
            "amount",
        ),
        (
            "sql: on a model",
            sql("select sum(m.tax) from {{#0-a-model}} m", json!({})),
            "placed tax",
        ),
        (
            "sql: snippet",
            sql(
                "select id from sales where {{snippet: paid}}",
                json!({"snippet: paid": {"type": "snippet", "snippet-name": "paid", "snippet-id": 5}}),
            ),
            "id note tax",
        ),
        (
            "sql: tags",
            sql(
                "select id from sales where {{when}} [[and region = {{r}}]]",
                json!({"when": {"name": "when", "type": "dimension", "dimension": old("placed")}, "r": {"name": "r", "type": "text", "default": "qzx"}}),
            ),
            "id placed region",
        ),
        (
            "sql: unparsed",
            sql("select id from sales where ( 'qzx", json!({})),
            ALL_SALES,
        ),
        (
            "staged: expression",
            staged(
                json!([{"source-table": 1, "expressions": [["concat", {}, new("note"), "qzx"]], "fields": [["expression", {}, "region"]]}]),
            ),
            "note",
        ),
        (
            "staged: join",
            staged(
                json!([{"source-table": 1, "joins": [staged_join]}, {"breakout": [["field", {}, "B__city"]]}]),
            ),
            "buyer_id buyers.city buyers.key",
        ),
        (
            "staged: on sql",
            staged(
                json!([{"native": "select * from sales where {{w}}", "template-tags": [{"name": "w", "type": "dimension", "dimension": new("tax")}]}, {"fields": [["field", {}, "id"]]}]),
            ),
            "id tax",
        ),
        (
            "staged: on the model",
            staged(json!([{"source-card": 0, "breakout": [new("region")]}])),
            "placed region",
        ),
    ];
    let kind = |id| ["model", "metric"].get(id as usize).unwrap_or(&"question");
    let cards = (0..)
        .zip(&cases)
        .map(|(id, case)| card(id, case.0, kind(id), case.1.clone()));
    let run = discover(&office, &metabase(&office, cards.collect())).exits(0);
    let expected = cases.map(|case| format!("{}: {}", case.0, case.2));
    assert_eq!(reads(&run), expected, "{}", run.stderr);
    assert_eq!(
        (&run.json()["unread"], ending(&run)),
        (&json!(1), (true, 0))
    );
}

#[test]
fn questions_that_build_on_each_other_in_a_circle_come_to_an_end() {
    let office = office();
    let on = |card: u64| {
        builder(
            json!({"source-table": format!("card__{card}"), "filter": ["not-null", old(["id", "tax"][card as usize])]}),
        )
    };
    let cards = json!([
        card(0, "A", "question", on(1)),
        card(1, "B", "question", on(0))
    ]);
    let run = discover(&office, &metabase(&office, cards)).exits(0);
    assert_eq!(reads(&run), ["A: id tax", "B: id tax"]);
}

fn with_dashboards(office: &Office) -> Tool {
    let sum = |id, column| {
        card(
            id,
            column,
            "question",
            builder(json!({"source-table": 1, "aggregation": [["sum", old(column)]]})),
        )
    };
    let cities = card(
        4,
        "Cities",
        "question",
        builder(json!({"source-table": 2, "fields": [old("city")]})),
    );
    let tool = metabase(
        office,
        json!([sum(1, "gross"), sum(2, "tax"), sum(3, "id"), cities]),
    );
    let mapping =
        |target| json!({"card_id": 1, "target": ["dimension", target, {"stage-number": 0}]});
    let revenue = json!({
        "name": "Revenue", "creator": {"email": "analyst@example.com"},
        "parameters": [{"default": "qzx", "values_source_type": "card", "values_source_config": {"card_id": 4, "value_field": old("city")}}],
        "dashcards": [
            {"card": {"id": 1}, "series": [{"id": 2}], "parameter_mappings": [mapping(old("region")), mapping(json!(["field", "placed", {}]))]},
            {"card": {"id": 90, "archived": true}},
            {"card": {}, "visualization_settings": {"text": "qzx"}},
        ],
    });
    tool.set("/api/dashboard", json!([{"id": 1}, {"id": 2}, {"id": 3}]));
    tool.set(
        "/api/dashboard/1",
        json!({"name": "Old", "archived": true, "dashcards": [{"card": {"id": 3}}]}),
    );
    tool.set("/api/dashboard/2", json!({"name": "Tax", "collection": {"name": "Finance"}, "ordered_cards": [{"card": {"id": 2}}]}));
    tool.set("/api/dashboard/3", revenue);
    tool
}

#[test]
fn a_dashboard_reads_by_its_questions_and_filters() {
    let office = office();
    let tool = with_dashboards(&office);
    let expected = [
        "Cities: buyers.city",
        "Revenue: buyers.city gross placed region tax",
        "Tax: tax",
        "id: id",
    ];
    let (run, sent) = discover_with(&office, &tool.url, &KEY);
    assert_eq!(reads(&run), expected, "{}", run.stderr);
    assert_eq!(
        [team_of(&run, "Revenue"), team_of(&run, "Tax")],
        ["growth", "finance"]
    );
    for link in ["dashboard/3", "question/4"] {
        assert!(sent.contains(&format!("{}/{link}", tool.url)), "{sent}");
    }

    // A version without the list of dashboards, and a password.
    tool.fail("/api/dashboard", 404, 1);
    tool.set("/api/collection", json!([{"id": "root"}, {"id": 8}]));
    tool.set("/api/collection/root/items", json!([]));
    tool.set(
        "/api/collection/8/items",
        json!([{"id": 1}, {"id": 2}, {"id": 3}]),
    );
    let password = [
        ("COUNTERSIGN_METABASE_USERNAME", "reader"),
        ("COUNTERSIGN_METABASE_PASSWORD", SECRET),
    ];
    let run = discover_with(&office, &tool.url, &password).0.exits(0);
    assert_eq!(
        (reads(&run), ending(&run)),
        (expected.map(String::from).into(), (true, 0))
    );
    assert!(
        tool.state()
            .requests
            .last()
            .unwrap()
            .starts_with("DELETE /api/session")
    );
}

#[test]
fn only_a_whole_reading_ends_a_reader() {
    let office = office();
    let tool = with_dashboards(&office);
    discover(&office, &tool).exits(0);
    tool.fail("/api/dashboard/3", 500, usize::MAX);
    let run = discover(&office, &tool)
        .exits(2)
        .tells("/api/dashboard/3 answered 500");
    assert_eq!(ending(&run), (false, 0));
    tool.fail("/api/database/1/metadata", 403, usize::MAX);
    discover(&office, &tool).cannot_tell("was read only in part");
    let wrong = [(KEY[0].0, "hunter2 and more")];
    discover_with(&office, &tool.url, &wrong)
        .0
        .cannot_tell("does not accept the credentials");

    // The question of the dashboard that failed has stood in for it until now.
    tool.state().faults.clear();
    assert_eq!(ending(&discover(&office, &tool).exits(0)), (true, 1));
    tool.fail("/api/dashboard/2", 404, 1);
    assert_eq!(ending(&discover(&office, &tool).exits(0)), (true, 1));
}
