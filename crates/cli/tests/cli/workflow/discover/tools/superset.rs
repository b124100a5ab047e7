use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::*;

const PASSWORD: [(&str, &str); 2] = [
    ("COUNTERSIGN_SUPERSET_USERNAME", "reader"),
    ("COUNTERSIGN_SUPERSET_PASSWORD", SECRET),
];
/// Superset caps the size of a page without saying so.
const PAGE_SIZE: usize = 2;
const CHARTS: &str = "/api/v1/chart/";
const DASHBOARDS: &str = "/api/v1/dashboard/";

fn api(state: &State, uri: &Uri, headers: &HeaderMap, body: &Value) -> Response {
    let token = format!("Bearer {SECRET}-token");
    match uri.path() {
        "/health" => "OK".into_response(),
        "/api/v1/security/login" if body["password"] == SECRET && body["provider"] == "db" => {
            found(Some(json!({"access_token": format!("{SECRET}-token")})))
        }
        path if !path.starts_with("/api/v1/") => found(None),
        _ if headers.get("authorization").is_none_or(|own| *own != token) => {
            StatusCode::UNAUTHORIZED.into_response()
        }
        path => found(
            state
                .answers
                .get(path)
                .map(|answer| match answer.as_array() {
                    Some(all) => {
                        let page = all.chunks(PAGE_SIZE).nth(parameter(uri, "page:"));
                        json!({"count": all.len(), "result": page.unwrap_or_default()})
                    }
                    None => json!({"result": answer}),
                }),
        ),
    }
}

fn dataset(database: u64, table: &str, columns: &str) -> Value {
    let column =
        |name| json!({"column_name": name, "expression": null, "is_dttm": name == "placed"});
    json!({
        "table_name": table, "schema": "public", "catalog": null, "sql": null,
        "database": {"id": database, "database_name": "Shop", "backend": "postgresql"},
        "columns": Vec::from_iter(columns.split(' ').map(column)),
        "metrics": [{"metric_name": "count", "expression": "COUNT(*)"}],
    })
}

fn chart(id: u64, name: &str, dataset: u64, kind: &str, parameters: Value) -> Value {
    json!({
        "id": id, "slice_name": name, "datasource_id": dataset, "datasource_type": "table",
        "viz_type": kind, "params": parameters.to_string(), "dashboards": [], "owners": [],
    })
}

fn on_dashboard(id: u64, mut chart: Value) -> Value {
    chart["dashboards"] = json!([{"id": id}]);
    chart
}

/// The dashboard `Revenue` reads `gross`. Three charts on none read `region`.
fn superset(office: &Office) -> Tool {
    let mut sales = dataset(1, "sales", SALES);
    let net = json!({"column_name": "net", "expression": "gross - tax"});
    sales["columns"].as_array_mut().unwrap().push(net);
    let revenue = json!({"metric_name": "revenue", "expression": "SUM(gross)"});
    sales["metrics"].as_array_mut().unwrap().push(revenue);
    let by_region = |id| {
        chart(
            id,
            &format!("Pie {id}"),
            1,
            "pie",
            json!({"groupby": ["region"]}),
        )
    };
    let total = chart(
        1,
        "Total",
        1,
        "big_number_total",
        json!({"metric": "revenue"}),
    );
    let answers = json!({
        CHARTS: [by_region(2), by_region(3), by_region(4), on_dashboard(7, total)],
        DASHBOARDS: [{"id": 7, "dashboard_title": "Revenue", "owners": [{"id": 1, "email": "analyst@example.com"}]}],
        "/api/v1/dashboard/7": {"json_metadata": null},
        "/api/v1/dataset/1": sales,
        "/api/v1/dataset/2": dataset(1, "buyers", "key city email"),
        "/api/v1/dataset/3": dataset(2, "sales", "amount"),
        "/api/v1/database/1/connection": {"sqlalchemy_uri": "postgresql+psycopg2://bi:XXXXXXXXXX@db.example.com:5432/shop"},
        "/api/v1/database/2/connection": {"sqlalchemy_uri": "postgresql://bi@old.example.com/shop?sslmode=require"},
        "/api/v1/rowlevelsecurity/": [],
    });
    Tool::start(office, api, answers)
}

#[track_caller]
fn discover(office: &Office, tool: &Tool) -> Run {
    discover_with(office, &tool.url, &PASSWORD).0
}

#[test]
fn a_column_that_a_dashboard_reads_waits_for_its_team_and_another_does_not() {
    let office = office();
    let tool = superset(&office);
    // The owner is one of a team that the test can answer for.
    tool.set(
        DASHBOARDS,
        json!([{"id": 7, "dashboard_title": "Revenue", "owners": []}]),
    );
    let source = format!("{} --team finance", tool.url);
    let (run, sent) = discover_with(&office, &source, &PASSWORD);
    assert_eq!(team_of(&run.exits(0), "Revenue"), "finance");
    assert!(
        sent.contains(&format!("{}/superset/dashboard/7/", tool.url)),
        "{sent}"
    );

    let write = |version, columns: &str| {
        let document = contract("sales", version, "sales", "db.example.com", columns);
        office.folder.write("sales.yaml", document);
    };
    let without_note = SALES.replace(" note", "");
    write("2.0.0", &without_note);
    office.run("gate sales.yaml").exits(0);
    office.run("publish sales.yaml").exits(0);

    write("3.0.0", &without_note.replace(" gross", ""));
    office.run("gate sales.yaml").exits(1).prints("finance");
    office.run("publish sales.yaml").exits(1);
    office.run_as("finance", "answer 1 ack").exits(0);
    office.run("gate sales.yaml").exits(1);
    office.wait(testing::DAY * 15);
    office.run("gate sales.yaml").exits(0);
    office
        .run("publish sales.yaml")
        .exits(0)
        .prints("sales 3.0.0");
}

#[test]
fn a_chart_reads_what_its_parameters_name() {
    let office = office();
    let tool = superset(&office);
    let simple = |column: &str| json!({"expressionType": "SIMPLE", "aggregate": "SUM", "column": {"column_name": column}, "sqlExpression": "max(note)", "label": "note"});
    let cases = [
        (
            "calculated",
            1,
            "pie",
            json!({"groupby": ["net"], "metric": "count"}),
            "gross tax",
        ),
        (
            "captions",
            1,
            "echarts_area",
            json!({"x_axis": "placed", "x_axis_title": "region", "sort_series_type": "note"}),
            "placed",
        ),
        (
            "custom",
            1,
            "table",
            json!({"groupby": [{"sqlExpression": "note || 'qzx' -- qzx", "label": "id"}, "upper(region)"]}),
            "note region",
        ),
        (
            "filters",
            1,
            "pie",
            json!({"adhoc_filters": [
                {"expressionType": "SIMPLE", "subject": "region", "operator": "IN", "comparator": ["qzx", "note"]},
                {"expressionType": "SQL", "clause": "HAVING", "sqlExpression": "sum(tax) > 1", "subject": "id"},
            ]}),
            "region tax",
        ),
        (
            "layers",
            1,
            "deck_multi",
            json!({"deck_slices": [0]}),
            "gross tax",
        ),
        (
            "metric",
            1,
            "bubble_v2",
            json!({"x": simple("tax"), "y": {"expressionType": "SQL", "sqlExpression": "{{ metric('revenue') }} / 2"}}),
            "gross tax",
        ),
        ("nothing named", 1, "table", json!({}), ALL_SALES),
        (
            "other database",
            3,
            "pie",
            json!({"groupby": ["amount"]}),
            "amount",
        ),
        (
            "plug-in",
            1,
            "acme_globe",
            json!({"groupby": ["id"]}),
            ALL_SALES,
        ),
        (
            "raw",
            1,
            "table",
            json!({"query_mode": "raw", "all_columns": ["id"], "order_by_cols": ["[\"placed\", false]"], "metrics": ["revenue"]}),
            "id placed",
        ),
        (
            "rows",
            1,
            "big_number_total",
            json!({"metric": "count"}),
            "sales[]",
        ),
        (
            "subquery",
            1,
            "pie",
            json!({"where": "buyer_id in (select key from buyers where city = 'qzx')"}),
            "buyer_id buyers.city buyers.key",
        ),
        (
            "unparsed",
            1,
            "pie",
            json!({"groupby": ["id"], "where": "note = 'qzx"}),
            ALL_SALES,
        ),
        ("unreadable", 1, "pie", json!("qzx"), ALL_SALES),
        (
            "virtual",
            4,
            "pie",
            json!({"groupby": ["tax"]}),
            "placed region tax",
        ),
        (
            "virtual on another",
            5,
            "pie",
            json!({"groupby": ["city"]}),
            "buyers.city buyers.email buyers.key",
        ),
        (
            "virtual with parameters",
            6,
            "pie",
            json!({"metric": simple("g")}),
            "gross",
        ),
    ];
    let by_region = "select * from sales where placed > '{{ from_dttm }}'
        {% if filter_values('region') %} and region in {{ filter_values('region') | where_in }} {% endif %}";
    for (id, sql, columns) in [
        (4, by_region, SALES),
        (5, "select city from {{ dataset(2) }}", "city"),
        (6, "select {{ column }} as g from {{ table }};", "g"),
    ] {
        let mut own = dataset(1, "Virtual", columns);
        own["sql"] = sql.into();
        own["template_params"] = r#"{"table": "sales", "column": "gross"}"#.into();
        tool.set(&format!("/api/v1/dataset/{id}"), own);
    }
    let charts = (0..).zip(&cases);
    let charts = charts.map(|(id, case)| chart(id, case.0, case.1, case.2, case.3.clone()));
    tool.set(CHARTS, charts.collect());
    let run = discover(&office, &tool).exits(0);
    let expected = cases.map(|case| format!("{}: {}", case.0, case.4));
    assert_eq!(reads(&run), expected, "{}", run.stderr);
    assert_eq!(
        (&run.json()["unread"], ending(&run)),
        (&json!(1), (true, 0))
    );
}

#[test]
fn a_dashboard_reads_by_its_filters_and_rules_too() {
    let office = office();
    let tool = superset(&office);
    let filter = |dataset, column, excluded: &[u64]| json!({"targets": [{"datasetId": dataset, "column": {"name": column}}], "scope": {"excluded": excluded}, "defaultDataMask": {"filterState": {"value": ["qzx"]}}});
    tool.set("/api/v1/dataset/4", dataset(1, "regions", "region note"));
    let filters = [
        filter(2, "city", &[]),
        filter(4, "region", &[]),
        filter(4, "note", &[1]),
    ];
    let metadata = json!({"native_filter_configuration": filters}).to_string();
    tool.set("/api/v1/dashboard/7", json!({"json_metadata": metadata}));
    let rule =
        json!({"id": 1, "tables": [{"id": 2}], "clause": "email = '{{ current_user_email() }}'"});
    tool.set("/api/v1/rowlevelsecurity/", json!([rule]));
    let run = discover(&office, &tool).exits(0);
    assert_eq!(
        reads(&run)[3],
        "Revenue: buyers.city buyers.email gross region"
    );
    assert_eq!(
        [team_of(&run, "Revenue"), team_of(&run, "Pie 2")],
        [json!("growth"), Value::Null]
    );

    // An older version has owners' addresses in a list of their own.
    tool.set(
        DASHBOARDS,
        json!([{"id": 7, "dashboard_title": "Revenue", "owners": [{"id": 1}]}]),
    );
    let users = json!([{"value": 1, "extra": {"email": "analyst@example.com"}}]);
    tool.set("/api/v1/dashboard/related/owners", users);
    assert_eq!(team_of(&discover(&office, &tool), "Revenue"), "growth");
}

#[test]
fn only_a_whole_reading_ends_a_reader() {
    let office = office();
    let tool = superset(&office);
    for (path, status, times) in [
        (CHARTS, 429, 3),
        (DASHBOARDS, 503, 2),
        ("/api/v1/dataset/1", 401, 1),
    ] {
        tool.fail(path, status, times);
        assert_eq!(reads(&discover(&office, &tool).exits(0)).len(), 4);
    }
    let second_page = "/api/v1/chart/?q=(page:1,page_size:100)";
    for (path, status) in [(second_page, 500), ("/api/v1/dashboard/7", 403)] {
        tool.fail(path, status, usize::MAX);
        let run = discover(&office, &tool)
            .exits(2)
            .tells("was read only in part");
        assert_eq!(
            ending(&run.tells(&format!("answered {status}"))),
            (false, 0)
        );
    }
    tool.fail("/api/v1/database/1/connection", 502, usize::MAX);
    discover(&office, &tool).cannot_tell("connection answered 502");
    tool.fail(CHARTS, 403, usize::MAX);
    discover(&office, &tool).cannot_tell("/api/v1/chart/ answered 403");
    tool.state().faults.clear();

    // An edit moves a chart to a page that has been read, and another comes twice.
    let mut charts = tool.state().answers[CHARTS].as_array().unwrap().clone();
    tool.set(CHARTS, json!([charts[0], charts[1], charts[1], charts[3]]));
    assert_eq!(
        ending(&discover(&office, &tool).exits(2).tells("kept changing")),
        (false, 0)
    );
    tool.set(CHARTS, json!([]));
    assert_eq!(
        ending(&discover(&office, &tool).exits(0).tells("shows no charts")).1,
        0
    );

    charts.remove(0);
    tool.set(CHARTS, charts.into());
    assert_eq!(ending(&discover(&office, &tool).exits(0)), (true, 1));
}

#[test]
fn credentials_go_only_to_the_tool_that_was_named() {
    let office = office();
    let (tool, other) = (superset(&office), superset(&office));
    let run =
        |source: &str, variables: &[(&str, &str)]| discover_with(&office, source, variables).0;
    run(&tool.url, &[("COUNTERSIGN_METABASE_API_KEY", SECRET)])
        .cannot_tell("COUNTERSIGN_SUPERSET_PASSWORD");
    run(&format!("{}/superset/dashboard/7/", tool.url), &PASSWORD)
        .cannot_tell("is neither Superset nor Metabase");
    run(&tool.url.replace("//", &format!("//reader:{SECRET}@")), &[])
        .cannot_tell("not a plain http");
    assert!(!tool.state().requests.concat().contains(SECRET));

    let wrong = [PASSWORD[0], (PASSWORD[1].0, "hunter2 and more")];
    run(&tool.url, &wrong).cannot_tell("refuses the user name or the password");
    let token = "COUNTERSIGN_SUPERSET_TOKEN";
    run(&tool.url, &[(token, SECRET)]).cannot_tell("does not accept the credentials");
    run(&tool.url, &[(token, "hunter2-token")]).exits(0);

    tool.state().elsewhere = format!("{}/login?token={SECRET}", other.url);
    for path in ["/api/v1/security/login", CHARTS] {
        tool.fail(path, 307, 1);
        discover(&office, &tool).cannot_tell(&format!("redirects to {}", other.url));
    }
    assert_eq!(other.state().requests, [""; 0]);
}

#[test]
fn an_account_that_may_not_see_the_databases_is_told_what_that_costs() {
    let office = office();
    let tool = superset(&office);
    let cities = chart(5, "Cities", 2, "pie", json!({"groupby": ["city"]}));
    tool.set(
        CHARTS,
        json!([
            cities,
            chart(6, "Sales", 1, "pie", json!({"groupby": ["id"]}))
        ]),
    );
    tool.fail("/api/v1/database/1/connection", 403, usize::MAX);
    let run = discover(&office, &tool)
        .exits(0)
        .tells("matched by name and schema");
    assert_eq!(reads(&run.tells("may be any of")), ["Cities: buyers.city"]);
}

#[test]
fn two_of_them_in_one_run_keep_their_datasets_apart() {
    let office = office();
    let tools = ["gross", "tax"].map(|column| {
        let (tool, mut own) = (superset(&office), dataset(1, "Virtual", "amount"));
        own["sql"] = format!("select {column} as amount from sales").into();
        tool.set("/api/v1/dataset/1", own);
        tool.set(
            CHARTS,
            json!([chart(1, column, 1, "pie", json!({"groupby": ["amount"]}))]),
        );
        tool.url
    });
    let (run, _) = discover_with(&office, &tools.join(" "), &PASSWORD);
    assert_eq!(reads(&run.exits(0)), ["gross: gross", "tax: tax"]);
}
