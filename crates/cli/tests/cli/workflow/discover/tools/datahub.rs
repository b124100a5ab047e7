use serde_json::{Value, json};

use super::*;

fn dataset(platform: &str, name: &str) -> String {
    format!("urn:li:dataset:(urn:li:dataPlatform:{platform},{name},PROD)")
}

fn table(name: &str) -> String {
    dataset("postgres", &format!("shop.public.{name}"))
}

fn field(dataset: &str, path: &str) -> String {
    format!("urn:li:schemaField:({dataset},{path})")
}

fn proposal(urn: &str, name: &str, aspect: Value) -> Value {
    let change = if aspect.is_array() { "PATCH" } else { "UPSERT" };
    json!({"entityType": urn.split(':').nth(2), "entityUrn": urn, "changeType": change, "aspectName": name, "aspect": {"json": aspect}})
}

/// `columns` are pairs such as `city>town`.
fn lineage(from: &str, to: &str, columns: &str) -> Value {
    let edge = |(source, target)| json!({"upstreams": [field(from, source)], "downstreams": [field(to, target)], "transformOperation": "SQL: 'qzx'"});
    let edges = Vec::from_iter(
        columns
            .split(' ')
            .filter_map(|pair| pair.split_once('>'))
            .map(edge),
    );
    let upstream = json!({"dataset": from, "type": "TRANSFORMED", "query": "urn:li:query:q"});
    proposal(
        to,
        "upstreamLineage",
        json!({"upstreams": [upstream], "fineGrainedLineages": edges}),
    )
}

fn chart(name: &str, input: &str, columns: &[&str]) -> [Value; 2] {
    let urn = format!("urn:li:chart:(looker,{name})");
    let info = json!({"title": name, "inputs": [{"string": input}]});
    let snapshot =
        json!({"urn": urn, "aspects": [{"com.linkedin.pegasus2avro.chart.ChartInfo": info}]});
    let fields = Vec::from_iter(
        columns
            .iter()
            .map(|own| json!({"schemaFieldUrn": field(input, own)})),
    );
    [
        json!({"proposedSnapshot": {"com.linkedin.pegasus2avro.metadata.snapshot.ChartSnapshot": snapshot}}),
        proposal(&urn, "inputFields", json!({"fields": fields})),
    ]
}

#[track_caller]
fn discover(office: &Office, text: impl AsRef<[u8]>) -> Run {
    office.folder.write("datahub.json", text);
    discover_with(office, "datahub.json", &[]).0
}

#[test]
fn dashboards_and_jobs_read_through_datasets_without_a_contract() {
    let office = office();
    let (buyers, towns, explore) = (
        table("buyers"),
        table("towns"),
        dataset("looker", "m.explore.buyers"),
    );
    let (board, flow) = (
        "urn:li:dashboard:(looker,1)",
        "urn:li:dataFlow:(airflow,nightly,prod)",
    );
    let job = format!("urn:li:dataJob:({flow},export)");
    let owner = |urn: &str| json!({"owners": [{"owner": "urn:li:corpGroup:fraud", "type": "CONSUMER"}, {"owner": urn, "type": "DATAOWNER"}]});
    let mut in_a_text = proposal(flow, "ownership", Value::Null);
    in_a_text["aspect"] = json!({"value": owner("urn:li:corpGroup:finance").to_string(), "contentType": "application/json"});
    let steps = json!([
        {"op": "add", "path": "/title", "value": "Board"},
        {"op": "add", "path": "/dashboardUrl", "value": "https://looker.example.com/dashboards/1"},
        {"op": "add", "path": "/charts/urn:li:chart:(looker,shown)", "value": "urn:li:chart:(looker,shown)"},
        {"op": "add", "path": "/datasetEdges/x", "value": {"destinationUrn": explore}},
    ]);
    let mut records = vec![
        lineage(&towns, &explore, "town>place key>id"),
        lineage(
            &buyers,
            &towns,
            "[version=2.0].[type=string].city>town key>key key>concat%28key%2C'qzx'%29",
        ),
        proposal(board, "dashboardInfo", steps),
        proposal(board, "ownership", owner("urn:li:corpuser:ana")),
        proposal(
            "urn:li:corpuser:ana",
            "corpUserInfo",
            json!({"email": "analyst@example.com"}),
        ),
        proposal(
            &job,
            "dataJobInputOutput",
            json!({"inputDatasets": [dataset("postgres", "eu.shop.public.buyers")], "outputDatasets": [dataset("s3", "exports/buyers_out.csv")]}),
        ),
        in_a_text,
        lineage(&buyers, &table("copy").replace("PROD", "DEV"), ""),
        lineage(&buyers.replace("PROD", "QA"), &table("from_qa"), ""),
        lineage(&buyers, &table("gone"), ""),
        proposal(&table("gone"), "status", json!({"removed": true})),
    ];
    records.extend(chart("shown", &explore, &["place"]));
    records.extend(chart("alone", &buyers, &["email"]));
    office
        .folder
        .write("datahub.json", Value::from(records).to_string());
    let (run, sent) = discover_with(&office, "datahub.json", &[]);
    let run = run.exits(0).tells("not in production are left out (1)");
    let expected = [
        "Board: buyers.city buyers.key",
        "alone: buyers.email",
        "nightly.export: buyers",
        "shop.public.towns: buyers buyers.city buyers.key",
    ];
    assert_eq!(reads(&run), expected, "{}", run.stderr);
    assert_eq!(
        [team_of(&run, "Board"), team_of(&run, "nightly.export")],
        ["growth", "finance"]
    );
    assert!(
        sent.contains("https://looker.example.com/dashboards/1"),
        "{sent}"
    );
}

#[test]
fn a_node_of_dbt_is_its_table_and_a_query_adds_what_only_filters() {
    let office = office();
    let (source, model) = (
        dataset("dbt", "shop.public.buyers"),
        dataset("dbt", "shop.public.towns"),
    );
    let subjects = ["city", "key"].map(|own| json!({"entity": field(&source, own)}));
    let tie =
        json!([{"op": "add", "path": "/upstreams/x", "value": {"dataset": model, "type": "COPY"}}]);
    let mut records = vec![
        lineage(&table("buyers"), &source, "key>key city>city email>email"),
        lineage(&source, &model, "city>town"),
        proposal(
            "urn:li:query:q",
            "querySubjects",
            json!({"subjects": subjects}),
        ),
        proposal(&table("towns"), "upstreamLineage", tie),
    ];
    records.extend(chart("Map", &table("towns"), &["town"]));
    let run = discover(&office, Value::from(records).to_string()).exits(0);
    let expected = [
        "Map: buyers.city buyers.key",
        "shop.public.towns: buyers buyers.city buyers.key",
    ];
    assert_eq!(
        (reads(&run), ending(&run)),
        (expected.map(String::from).into(), (true, 0))
    );
}

#[test]
fn only_a_whole_file_ends_a_reader() {
    let office = office();
    let [a, b] = ["a", "b"].map(|name| lineage(&table("buyers"), &table(name), "city>city"));
    let whole = format!("{:#}", json!([a, b]));
    assert_eq!(
        reads(&discover(&office, format!("{a}\r\n{b}\r\n")).exits(0)).len(),
        2
    );
    assert_eq!(
        reads(&discover(&office, super::super::gzipped(&whole)).exits(0)).len(),
        2
    );

    let run = discover(&office, &whole[..whole.len() - 40])
        .exits(2)
        .tells("it is cut off at line");
    assert_eq!((reads(&run).len(), ending(&run)), (1, (false, 0)));
    let run = discover(&office, json!([a, {"entityType": "dataset"}]).to_string()).exits(0);
    assert_eq!(
        ending(&run.tells("datahub.json, record 2: it names no entity")),
        (false, 0)
    );
    let step =
        json!([{"op": "add", "path": "/upstreams/x", "value": {"dataset": table("buyers")}}]);
    let run = discover(
        &office,
        json!([proposal(&table("c"), "upstreamLineage", step)]).to_string(),
    );
    assert_eq!(
        ending(&run.exits(0).tells("only adds to earlier lineage")),
        (false, 0)
    );

    let deleted =
        json!({"entityUrn": table("b"), "changeType": "DELETE", "aspectName": "datasetKey"});
    assert_eq!(
        ending(&discover(&office, json!([a, b, deleted]).to_string()).exits(0)),
        (true, 2)
    );
}

#[test]
fn the_sql_of_a_view_or_a_query_adds_what_the_lineage_leaves_out() {
    let office = office();
    let view =
        json!({"viewLanguage": "SQL", "viewLogic": "select city from buyers where email = 'qzx'"});
    let insert = "insert into shop.public.filled (city) select city from buyers where key > 'qzx'";
    let mut records = vec![
        lineage(&table("buyers"), &table("seen"), "city>city"),
        proposal(&table("seen"), "viewProperties", view),
        lineage(&table("buyers"), &table("filled"), "city>city"),
        proposal(
            "urn:li:query:q",
            "queryProperties",
            json!({"statement": {"language": "SQL", "value": insert}}),
        ),
    ];
    records.extend(chart("Map", &table("seen"), &["city"]));
    let run = discover(&office, Value::from(records).to_string()).exits(0);
    let expected = [
        "Map: buyers.city buyers.email",
        "shop.public.filled: buyers.city buyers.key",
        "shop.public.seen: buyers.city buyers.email",
    ];
    assert_eq!(reads(&run), expected);
}

#[test]
fn a_bi_tools_dataset_that_no_chart_uses_is_a_reader_itself() {
    let office = office();
    let [view, derived] = ["view", "derived"].map(|name| dataset("looker", name));
    let records = json!([
        lineage(&table("buyers"), &view, "city>city key>key"),
        lineage(&view, &derived, "city>city")
    ]);
    let run = discover(&office, records.to_string()).exits(0);
    assert_eq!(
        reads(&run),
        [
            "derived: buyers.city buyers.key",
            "view: buyers buyers.city buyers.key"
        ]
    );
}

#[test]
fn a_chart_reads_what_may_filter_or_join_in_its_dataset() {
    let office = office();
    let extract = dataset("tableau", "extract");
    let mut records = vec![lineage(&table("buyers"), &extract, "city>city")];
    records.extend(chart("Map", &extract, &["city"]));
    let run = discover(&office, Value::from(records).to_string()).exits(0);
    assert_eq!(reads(&run), ["Map: buyers"]);
}
