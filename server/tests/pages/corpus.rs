use catalog::links;
use testing::{Engine, ServerProcess, TestDatabase};

use crate::client::{Visitor, start};

const TABS: [&str; 10] = [
    "fields",
    "health",
    "consumers",
    "connect",
    "scorecard",
    "terms",
    "history",
    "requests",
    "source",
    "settings",
];

#[tokio::test(flavor = "multi_thread")]
async fn every_odcs_file_publishes_renders_is_found_and_comes_back() {
    let Some(folder) = testing::corpus("odcs") else {
        return;
    };
    let files: Vec<_> = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(
        files.len() >= 40,
        "the corpus has only {} files",
        files.len()
    );
    for file in files {
        // Their ids repeat, so each gets an empty catalog.
        let database = TestDatabase::new(Engine::Sqlite).unwrap();
        println!("{}", file.display());
        round_trip(&start(&database, &[]), &std::fs::read(&file).unwrap()).await;
    }
}

async fn round_trip(server: &ServerProcess, source: &[u8]) {
    let model = contract::read(source).unwrap().contract;
    let page = links::contract(&model.id);
    let mut admin = Visitor::set_up(server).await;
    assert_eq!(admin.upload(source).await.location(), page);
    for tab in TABS {
        admin
            .get(&format!("{page}?tab={tab}"))
            .await
            .shows(200, "Get the data");
    }
    let graph = format!("{page}/lineage");
    let former_tab = admin.get(&format!("{page}?tab=lineage")).await;
    assert_eq!(former_tab.location(), graph);
    admin.get(&graph).await.shows(200, "Lineage");
    let mut words = vec![model.title().to_owned()];
    if let Some(last) = model.fields().last() {
        admin
            .get(&page)
            .await
            .shows(200, &format!(">{}</code>", last.field.name));
        words.push(last.field.name.clone());
    }
    for words in words {
        let found = admin
            .get(&format!(
                "/?q={}%20status:{}",
                links::encode(&words),
                model.status.as_str()
            ))
            .await;
        found.shows(200, &format!("href=\"{page}\""));
    }
    assert!(
        admin.get(&format!("{page}/download")).await.bytes == source,
        "the text has changed"
    );
}
