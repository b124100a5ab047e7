//! How contracts get to another catalog, against a small stand-in for DataHub.
//! What each of the three catalogs is sent is tested in `scripts/interop catalogs`.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::extract::State;
use axum::http::header::{LOCATION, RETRY_AFTER};
use axum::http::{StatusCode, Uri};
use axum::{Json, Router};
use catalog::destinations::{
    Destination, DestinationChange, DestinationKind, Instance, NewDestination,
};
use catalog::notifications::{ChannelKind, Courier, Resume};
use catalog::{Actor, Catalog, Error, Paging};
use serde_json::{Value, json};
use sqlx::{AnyConnection, AssertSqlSafe, Connection};
use testing::{DAY, HOUR, TestDatabase};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use crate::office::{Office, PUBLIC_URL};
use crate::receiver::Receiver;

testing::on_both_databases!(
    one_that_is_down_shows_its_error_and_catches_up,
    one_that_hangs_holds_up_nothing_and_no_second_replica_calls_it,
    a_long_retry_after_holds_even_a_resend,
    a_table_is_looked_for_again_and_never_created,
    one_refused_table_stops_no_other,
    two_hosts_do_not_share_a_table_unless_an_admin_says_so,
    a_pause_and_a_restore_hold_it,
    the_token_goes_only_where_it_was_given_for,
    a_removal_takes_back_first,
    a_table_stays_with_the_server_that_it_links_to,
    a_server_that_moves_keeps_its_tables,
    what_the_server_has_forgotten_is_taken_back,
);

const TOKEN: &str = "catalog-s3cr3t";
const MINUTE: Duration = Duration::from_secs(60);

#[derive(Default)]
struct Hub {
    /// The aspects of each entity.
    entities: BTreeMap<String, Value>,
    calls: usize,
    is_down: bool,
    refused: Option<String>,
}

fn urn(table: &str) -> String {
    format!("urn:li:dataset:(urn:li:dataPlatform:postgres,shop.public.{table},PROD)")
}

async fn answer(
    State(hub): State<Arc<Mutex<Hub>>>,
    uri: Uri,
    Json(body): Json<Value>,
) -> (StatusCode, Json<Value>) {
    let mut hub = hub.lock().unwrap();
    hub.calls += 1;
    let list = |value: &Value| value.as_array().unwrap().clone();
    let answer = match uri.path() {
        _ if hub.is_down => return (StatusCode::SERVICE_UNAVAILABLE, Json(Value::Null)),
        "/api/graphql" => {
            let is_sweep = body.to_string().contains("EXISTS");
            let found = (hub.entities.iter())
                .filter(|(_, own)| !is_sweep || own.to_string().contains("countersign.Contract"))
                .map(|(urn, _)| json!({"entity": {"urn": urn}}));
            json!({"data": {"scrollAcrossEntities": {"searchResults": Value::from_iter(found)}}})
        }
        "/aspects" => {
            let proposals = list(&body["proposals"]);
            if proposals
                .iter()
                .any(|own| own["entityUrn"].as_str() == hub.refused.as_deref())
            {
                let message = json!({"message": format!("Not with {TOKEN}")});
                return (StatusCode::UNPROCESSABLE_ENTITY, Json(message));
            }
            for own in proposals {
                let text = |value: &Value| value.as_str().unwrap().to_owned();
                let value: Value = serde_json::from_str(&text(&own["aspect"]["value"])).unwrap();
                let entity = hub.entities.entry(text(&own["entityUrn"])).or_default();
                entity[text(&own["aspectName"])] = json!({"value": value});
            }
            json!({"value": "success"})
        }
        _ => Value::from_iter(list(&body).iter().filter_map(|own| {
            let mut entity = hub.entities.get(own["urn"].as_str()?)?.clone();
            entity["urn"] = own["urn"].clone();
            Some(entity)
        })),
    };
    (StatusCode::OK, Json(answer))
}

/// Destination 1 has the table `orders`.
struct Scene {
    office: Office,
    hub: Arc<Mutex<Hub>>,
    _server: JoinSet<std::io::Result<()>>,
}

fn new(url: &str) -> NewDestination {
    NewDestination {
        kind: DestinationKind::DataHub,
        url: url.to_owned(),
        token: TOKEN.to_owned(),
        environment: None,
        instances: Vec::new(),
    }
}

async fn send(catalog: &Catalog, courier: &Courier) {
    catalog
        .destinations()
        .send_due(courier, PUBLIC_URL)
        .await
        .unwrap();
}

impl Scene {
    async fn open(database: TestDatabase) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (hub, mut server) = (Arc::<Mutex<Hub>>::default(), JoinSet::new());
        let router = Router::new().fallback(answer).with_state(hub.clone());
        server.spawn(async { axum::serve(listener, router).await });
        let scene = Self {
            office: Office::open(database).await,
            hub,
            _server: server,
        };
        scene.ingest("orders");
        scene.add(&url).await;
        scene
    }

    fn hub(&self) -> std::sync::MutexGuard<'_, Hub> {
        self.hub.lock().unwrap()
    }

    fn ingest(&self, table: &str) {
        self.hub()
            .entities
            .insert(urn(table), json!({"datasetProperties": {"value": {}}}));
    }

    /// The first of our properties, which names its contracts.
    fn shown(&self, table: &str) -> String {
        let entity = self.hub().entities[&urn(table)].clone();
        let all = entity["structuredProperties"]["value"]["properties"]
            .as_array()
            .cloned();
        let is_contract = |own: &Value| own["propertyUrn"].to_string().contains(".Contract");
        let own = all
            .into_iter()
            .flatten()
            .find(is_contract)
            .unwrap_or_default();
        let values = own["values"].as_array().into_iter().flatten();
        Vec::from_iter(values.filter_map(|value| value["string"].as_str())).join("; ")
    }

    async fn publish(&self, id: &str, table: &str, host: &str) {
        let server = json!({"server": "prod", "type": "postgres", "host": host, "port": 5432, "database": "shop", "schema": "public"});
        let object =
            json!({"name": table, "properties": [{"name": "id", "logicalType": "string"}]});
        let document = json!({
            "apiVersion": "v3.1.0", "kind": "DataContract", "id": id, "version": "1.0.0",
            "status": "active", "servers": [server], "schema": [object],
        });
        self.office.publish(document).await;
    }

    async fn add(&self, url: &str) {
        let (area, admin) = (self.office.catalog.destinations(), Actor::operator());
        area.add(&admin, &new(url), &self.office.courier)
            .await
            .unwrap();
    }

    async fn change(&self, id: i64, change: DestinationChange) -> catalog::Result<Destination> {
        let area = self.office.catalog.destinations();
        area.change(&Actor::operator(), id, &change, &self.office.courier)
            .await
    }

    /// Starts the hold that follows a restore.
    async fn restore(&self) {
        let (name, now) = (store::backup::RESTORED_AT, self.office.clock.now());
        let hold = format!("INSERT INTO settings (name, value) VALUES ('{name}', '\"{now}\"')");
        let mut connection = AnyConnection::connect(&self.office.database.url())
            .await
            .unwrap();
        sqlx::query(AssertSqlSafe(hold))
            .execute(&mut connection)
            .await
            .unwrap();
    }

    async fn send_after(&self, period: Duration) {
        self.office.wait(period).await;
        send(&self.office.catalog, &self.office.courier).await;
    }

    async fn send(&self) {
        self.send_after(Duration::ZERO).await;
    }

    async fn get(&self, id: i64) -> Destination {
        let area = self.office.catalog.destinations();
        area.get(&Actor::operator(), id).await.unwrap()
    }

    /// Read a row at a time, so that the cursor is tried too.
    async fn problems(&self) -> Vec<String> {
        let (area, admin) = (self.office.catalog.destinations(), Actor::operator());
        let (mut all, mut paging) = (Vec::new(), Paging::first(1));
        loop {
            let page = area.unmatched(&admin, 1, &paging).await.unwrap();
            all.extend(
                page.items
                    .iter()
                    .map(|own| format!("{}: {}", own.contract, own.problem)),
            );
            paging.cursor = page.next;
            if paging.cursor.is_none() {
                return all;
            }
        }
    }
}

async fn one_that_is_down_shows_its_error_and_catches_up(database: TestDatabase) {
    let scene = Scene::open(database).await;
    scene.hub().is_down = true;
    scene.send().await;
    let failing = scene.get(1).await;
    assert!(failing.failing_since.is_some() && !failing.up_to_date);
    assert!(failing.last_error.unwrap().contains("503"));
    scene.office.publish_news(1).await;
    scene.send().await;
    assert_eq!(scene.hub().calls, 1, "news does not cut the wait short");

    scene.hub().is_down = false;
    scene.send_after(MINUTE).await;
    assert_eq!(scene.shown("orders"), "orders 1.1.0");
    let well = scene.get(1).await;
    assert!(well.failing_since.is_none() && well.up_to_date);

    // An event that changes nothing there costs no call, and a loss is repaired the next day.
    let calls = scene.hub().calls;
    scene.office.subscribe("finance", &["id"]).await;
    scene.send().await;
    assert_eq!(scene.hub().calls, calls);
    scene.ingest("orders");
    scene.send_after(DAY).await;
    assert_eq!(scene.shown("orders"), "orders 1.1.0");
}

async fn one_that_hangs_holds_up_nothing_and_no_second_replica_calls_it(database: TestDatabase) {
    let scene = Scene::open(database).await;
    let (office, slow, hook) = (
        &scene.office,
        Receiver::start().await,
        Receiver::start().await,
    );
    slow.hang();
    scene.add(&slow.url()).await;
    office
        .add("finance", ChannelKind::Webhook, &hook.url())
        .await;
    let second = office.database.open(1, &office.clock).await;
    let meanwhile = async {
        while slow.calls().is_empty() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        office.publish_news(1).await;
        office.deliver().await;
        assert_eq!(hook.calls().len(), 1);
        while scene.shown("orders") != "orders 1.1.0" {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        send(&second, &office.courier).await;
        assert_eq!(slow.calls().len(), 1);
        slow.answer(503);
    };
    tokio::join!(send(&office.catalog, &office.courier), meanwhile);
}

async fn a_long_retry_after_holds_even_a_resend(database: TestDatabase) {
    let scene = Scene::open(database).await;
    let limited = Receiver::start().await;
    limited.answer_with(429, &[(RETRY_AFTER, "1200".to_owned())]);
    scene.add(&limited.url()).await;
    scene.send().await;
    let area = scene.office.catalog.destinations();
    area.resend(&Actor::operator(), 2).await.unwrap();
    scene.send_after(19 * MINUTE).await;
    assert_eq!(limited.calls().len(), 1);
    scene.send_after(MINUTE).await;
    assert_eq!(limited.calls().len(), 2);
}

async fn a_table_is_looked_for_again_and_never_created(database: TestDatabase) {
    let scene = Scene::open(database).await;
    scene.publish("refunds", "refunds", "db.test").await;
    scene.send().await;
    assert_eq!(
        scene.problems().await,
        ["refunds: Nothing there has this name."]
    );
    scene.ingest("refunds");
    scene.send_after(HOUR).await;
    assert_eq!(scene.shown("refunds"), "refunds 1.0.0");

    scene.hub().entities.remove(&urn("orders"));
    scene.office.publish_news(1).await;
    scene.send().await;
    assert!(!scene.hub().entities.contains_key(&urn("orders")));
    assert_eq!(
        scene.problems().await,
        ["orders: Nothing there has this name."]
    );
    scene.ingest("orders");
    scene.send_after(HOUR).await;
    assert_eq!(scene.shown("orders"), "orders 1.1.0");
}

async fn one_refused_table_stops_no_other(database: TestDatabase) {
    let scene = Scene::open(database).await;
    scene.publish("refunds", "refunds", "db.test").await;
    scene.ingest("refunds");
    scene.hub().refused = Some(urn("orders"));
    scene.send().await;
    assert_eq!(scene.shown("refunds"), "refunds 1.0.0");
    let problems = scene.problems().await;
    assert!(
        problems.len() == 1 && problems[0].ends_with("It says: Not with [token]"),
        "{problems:?}"
    );

    scene.hub().refused = None;
    scene.send_after(MINUTE).await;
    assert_eq!(scene.shown("orders"), "orders 1.0.0");
    assert!(scene.problems().await.is_empty());
}

async fn two_hosts_do_not_share_a_table_unless_an_admin_says_so(database: TestDatabase) {
    let scene = Scene::open(database).await;
    scene.ingest("refunds");
    scene.publish("eu", "refunds", "eu.test").await;
    scene.publish("us", "refunds", "us.test").await;
    scene.send().await;
    assert_eq!(
        (
            scene.shown("refunds").as_str(),
            scene.problems().await.len()
        ),
        ("", 2)
    );

    let instance = Instance {
        host: "EU.test".to_owned(),
        name: "-".to_owned(),
    };
    let change = DestinationChange {
        instances: Some(vec![instance]),
        ..DestinationChange::default()
    };
    scene.change(1, change).await.unwrap();
    scene.send().await;
    assert_eq!(scene.shown("refunds"), "eu 1.0.0");
    let problems = scene.problems().await;
    assert!(
        problems.len() == 1 && problems[0].starts_with("us: "),
        "{problems:?}"
    );
}

async fn a_pause_and_a_restore_hold_it(database: TestDatabase) {
    let scene = Scene::open(database).await;
    let paused = |paused| DestinationChange {
        paused: Some(paused),
        ..DestinationChange::default()
    };
    scene.change(1, paused(true)).await.unwrap();
    scene.send().await;
    assert_eq!(scene.hub().calls, 0);
    scene.change(1, paused(false)).await.unwrap();
    scene.send().await;
    assert_eq!(scene.shown("orders"), "orders 1.0.0");

    scene.restore().await;
    // The original changed the table after the backup.
    scene.ingest("orders");
    scene.publish("refunds", "refunds", "db.test").await;
    let calls = scene.hub().calls;
    scene.send_after(HOUR).await;
    assert_eq!(scene.hub().calls, calls);
    assert!(scene.get(1).await.held);

    let notifications = scene.office.catalog.notifications();
    notifications
        .resume(&Actor::operator(), Resume::Discard)
        .await
        .unwrap();
    scene.send().await;
    assert_eq!(scene.shown("orders"), "orders 1.0.0");
}

async fn the_token_goes_only_where_it_was_given_for(database: TestDatabase) {
    let scene = Scene::open(database).await;
    let (moved, elsewhere) = (Receiver::start().await, Receiver::start().await);
    moved.answer_with(307, &[(LOCATION, elsewhere.url())]);
    scene.add(&moved.url()).await;
    scene.send().await;
    assert_eq!(
        moved.only_call().header("authorization"),
        format!("Bearer {TOKEN}")
    );
    let shown = serde_json::to_string(&scene.get(2).await).unwrap();
    assert!(shown.contains("Redirects are not followed") && !shown.contains(TOKEN));

    let change = DestinationChange {
        url: Some(elsewhere.url()),
        ..DestinationChange::default()
    };
    let refused = scene.change(2, change).await;
    assert!(matches!(
        refused,
        Err(Error::Invalid { field: "token", .. })
    ));

    let (area, admin, strict) = (
        scene.office.catalog.destinations(),
        Actor::operator(),
        Courier::default(),
    );
    let refused = area.add(&admin, &new(&elsewhere.url()), &strict).await;
    assert!(matches!(refused, Err(Error::Invalid { field: "url", .. })));
    scene
        .add(&format!("http://localhost:{}", elsewhere.port))
        .await;
    let test = area.test(&admin, 3, &strict).await.unwrap();
    assert!(test.error.unwrap().contains("private address"));
    assert!(elsewhere.calls().is_empty());
}

const ELSEWHERE: &str = "https://other.test/countersign";

async fn a_table_stays_with_the_server_that_it_links_to(database: TestDatabase) {
    let scene = Scene::open(database).await;
    let (area, admin) = (scene.office.catalog.destinations(), Actor::operator());
    scene.ingest("refunds");
    scene.publish("refunds", "refunds", "db.test").await;
    area.send_due(&scene.office.courier, ELSEWHERE)
        .await
        .unwrap();
    let theirs = scene.hub().entities.clone();
    let url = scene.get(1).await.url;
    area.remove(&admin, 1, true).await.unwrap();

    scene.add(&url).await;
    scene.office.publish_news(1).await;
    scene.send().await;
    assert_eq!(scene.hub().entities, theirs);
    let second = scene.get(2).await;
    assert_eq!(
        (second.matched, second.unmatched, second.up_to_date),
        (0, 2, true)
    );
    let listed = area.unmatched(&admin, 2, &Paging::first(1)).await.unwrap();
    assert!(
        listed.items[0]
            .problem
            .contains(&format!("server, {ELSEWHERE}."))
    );

    // The other server lets go of one table.
    scene.ingest("orders");
    scene.send_after(HOUR).await;
    assert_eq!(scene.shown("orders"), "orders 1.1.0");
    area.remove(&admin, 2, false).await.unwrap();
    scene.send().await;
    assert_eq!(scene.shown("orders"), "");
    assert_eq!(scene.shown("refunds"), "refunds 1.0.0");
    assert!(matches!(area.get(&admin, 2).await, Err(Error::NotFound(_))));
}

async fn a_server_that_moves_keeps_its_tables(database: TestDatabase) {
    let scene = Scene::open(database).await;
    scene.send().await;
    scene.office.wait(DAY).await;
    let area = scene.office.catalog.destinations();
    area.send_due(&scene.office.courier, ELSEWHERE)
        .await
        .unwrap();
    let links = scene.hub().entities[&urn("orders")]["institutionalMemory"]["value"].clone();
    let links = Vec::from_iter(
        links["elements"]
            .as_array()
            .unwrap()
            .iter()
            .map(|own| &own["url"]),
    );
    assert_eq!(links, [&json!(format!("{ELSEWHERE}/contracts/orders"))]);
}

async fn what_the_server_has_forgotten_is_taken_back(database: TestDatabase) {
    let scene = Scene::open(database).await;
    scene.send().await;
    // As if it had been matched after the backup.
    let shown = scene.hub().entities[&urn("orders")].clone();
    scene.hub().entities.insert(urn("later"), shown.clone());
    scene.restore().await;
    let notifications = scene.office.catalog.notifications();
    notifications
        .resume(&Actor::operator(), Resume::Discard)
        .await
        .unwrap();
    scene.send().await;
    assert_eq!(scene.shown("later"), "");
    assert_eq!(scene.hub().entities[&urn("orders")], shown);
    assert!(scene.get(1).await.up_to_date);
}

async fn a_removal_takes_back_first(database: TestDatabase) {
    let scene = Scene::open(database).await;
    scene.send().await;
    let (area, admin) = (scene.office.catalog.destinations(), Actor::operator());
    area.remove(&admin, 1, false).await.unwrap();
    scene.hub().is_down = true;
    scene.send_after(HOUR).await;
    assert!(scene.get(1).await.failing_since.is_some());
    scene.hub().is_down = false;
    scene.send_after(HOUR).await;
    assert_eq!(scene.shown("orders"), "");
    assert!(matches!(area.get(&admin, 1).await, Err(Error::NotFound(_))));
}
