//! Walks every route as everybody, against `routes.txt`.

pub mod scene;
pub mod table;

use std::collections::BTreeSet;

use reqwest::Method;
use testing::Engine;

use scene::{Scene, Stage};
use table::{EVERYBODY, Row};

/// `GET /path` for each route of the real router, which names its paths only when it is printed.
async fn routes(stage: &Stage) -> BTreeSet<String> {
    let printed = format!("{:?}", stage.router);
    let paths = printed.split("RouteId(").filter_map(|entry| {
        let path = entry
            .split_once("): ")?
            .1
            .strip_prefix('"')?
            .split('"')
            .next()?;
        // Neither the fallbacks nor the embedded files have anything to protect.
        let is_fallback = path.ends_with("/{*rest}") || path.contains("__private__");
        // The registry has the same handlers with a slash at the end.
        let is_twin = (path.strip_prefix("/registry/")).is_some_and(|rest| rest.ends_with('/'));
        (!is_fallback && !is_twin && !path.starts_with("/assets/")).then_some(path)
    });
    let mut routes = BTreeSet::new();
    for path in paths {
        for method in [
            Method::GET,
            Method::POST,
            Method::PUT,
            Method::PATCH,
            Method::DELETE,
        ] {
            let url = format!("{}{}", stage.url, path.replace(['{', '}'], ""));
            let answer = stage
                .http
                .request(method.clone(), url)
                .send()
                .await
                .unwrap();
            if answer.status() != 405 {
                routes.insert(format!("{method} {path}"));
            }
        }
    }
    routes
}

/// What is wrong with the answer, if anything. A 409 says "not now" to somebody who may.
async fn try_out(scene: &Scene, stage: &mut Stage, row: &Row, who: &str) -> Option<String> {
    let before = stage.catalog.audit().last_event().await.unwrap();
    let answer = scene.call(stage, row, who).await;
    let status = answer.status().as_u16();
    let location = answer.headers().get("location");
    let must_sign_in = location.is_some_and(|to| to.as_bytes().starts_with(b"/sign-in"));
    let is_refused = must_sign_in || matches!(status, 401 | 403);
    // A stream of events has no end.
    let is_stream = answer
        .headers()
        .get("content-type")
        .is_some_and(|kind| kind == "text/event-stream");
    let text = if is_stream {
        String::new()
    } else {
        answer.text().await.unwrap()
    };
    let has_written = stage.catalog.audit().last_event().await.unwrap() != before;
    if has_written || (!is_refused && row.method != Method::GET) {
        *stage = scene.stage().await;
    }

    let fault = match (row.allows(who), is_refused) {
        (true, true) => "is refused",
        (true, false) if !row.is_success(status) => "is let in, but the example fails",
        (false, false) => "is not refused",
        (false, true) if has_written => "is refused after a write",
        _ => return None,
    };
    let start = text
        .find("role=\"alert\"")
        .or(text.find("<main"))
        .unwrap_or(0);
    let excerpt: String = text[start..].chars().take(240).collect();
    Some(format!(
        "line {}, {}: {who} {fault}: {status} {excerpt}",
        row.line, row.route
    ))
}

#[test]
fn every_route_lets_in_whom_the_table_names() {
    testing::run_on(Engine::Sqlite, async |database| {
        let scene = Scene::set(database).await;
        let mut stage = scene.stage().await;
        let rows = table::read();
        let routes = routes(&stage).await;
        let listed: BTreeSet<String> = rows.iter().map(|row| row.route.clone()).collect();
        let mut faults = Vec::new();
        faults.extend(routes.difference(&listed).map(|route| {
            format!("a route is missing; add a line like: {route} | WHO MAY | BODY OR ?QUERY")
        }));
        faults.extend(
            listed
                .difference(&routes)
                .map(|route| format!("there is no route {route}")),
        );
        for row in rows.iter().filter(|row| routes.contains(&row.route)) {
            for who in EVERYBODY {
                faults.extend(try_out(&scene, &mut stage, row, who).await);
            }
        }
        assert!(
            faults.is_empty(),
            "{}\n\nThe table, with its legend, is {}",
            faults.join("\n"),
            table::FILE
        );
    });
}
