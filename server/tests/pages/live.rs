//! The stream that keeps open pages up to date.

use reqwest::Method;
use testing::{Orders, TestDatabase};

use crate::client::{Visitor, start};

testing::on_both_databases!(a_stream_follows_another_replica_and_ends_on_shutdown);

async fn a_stream_follows_another_replica_and_ends_on_shutdown(database: TestDatabase) {
    let writer = start(&database, &[]);
    let mut admin = Visitor::set_up(&writer).await;
    let stranger = Visitor::of(&writer).get("/live").await;
    assert!(stranger.location().starts_with("/sign-in"));

    let catalog = database.open(1, &catalog::Clock::system()).await;
    let seen = catalog.audit().last_event().await.unwrap();
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mut guest = Visitor::of(&writer);
    guest.url = format!("http://{}", listener.local_addr().unwrap());
    let settings = server::Settings {
        public_read: true,
        ..server::Settings::default()
    };
    let (stop, stopped) = tokio::sync::oneshot::channel::<()>();
    let replica = tokio::spawn(server::serve(listener, catalog, settings, async {
        stopped.await.unwrap()
    }));

    // More streams than there are connections to the database.
    let mut streams = Vec::new();
    for _ in 0..40 {
        let request = guest.request(Method::GET, &format!("/live?contract=orders&seen={seen}"));
        streams.push(request.send().await.unwrap());
    }
    admin
        .upload(Orders::new("1.0.0", &["id"]).to_string().as_bytes())
        .await
        .location();
    for stream in &mut streams {
        let mut text = String::new();
        while !text.ends_with("\n\n") || !text.contains("data: ") {
            text.push_str(&String::from_utf8_lossy(
                &stream.chunk().await.unwrap().unwrap(),
            ));
        }
        let number: i64 = text
            .rsplit("data: ")
            .next()
            .unwrap()
            .trim()
            .parse()
            .unwrap();
        assert!(number > seen, "{text}");
    }
    guest.get("/contracts/orders").await.shows(200, "Orders");

    stop.send(()).unwrap();
    replica.await.unwrap().unwrap();
    for stream in streams {
        stream.bytes().await.unwrap();
    }
}
