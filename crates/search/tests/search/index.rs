//! What a caller can rely on when it feeds the index.

use search::{Batch, ContractDocument, Error, Index, Position, Request, Search, Update};

fn at(events: i64) -> Position {
    Position {
        events,
        products: 0,
    }
}

async fn put(update: &mut Update<'_>, purpose: &'static str) -> Result<(), Error> {
    let fill = move |batch: &mut Batch<'_>| {
        batch.remove_contract("orders");
        batch.add_contract(ContractDocument {
            id: "orders",
            status: "active",
            purpose,
            ..ContractDocument::default()
        })
    };
    update.write(purpose.len(), fill).await
}

async fn built(folder: &std::path::Path, purpose: &'static str) -> Index {
    let index = Index::open(folder.join("index"), "ours");
    let mut update = index.update().await.unwrap();
    update.start_afresh().await.unwrap();
    put(&mut update, purpose).await.unwrap();
    update.commit(at(1)).await.unwrap();
    drop(update);
    index
}

async fn total(index: &Index, text: &str) -> usize {
    let request = Request {
        search: Search::new(text),
        synonyms: Vec::new(),
        range: 0..10,
        is_shown: true,
    };
    let (snapshot, _) = index.current().unwrap();
    index.find(snapshot, &request).await.unwrap().unwrap().total
}

#[tokio::test]
async fn a_change_shows_at_its_commit() {
    let folder = tempfile::tempdir().unwrap();
    let index = built(folder.path(), "Revenue").await;
    let mut update = index.update().await.unwrap();
    put(&mut update, "Discounts").await.unwrap();
    assert_eq!(total(&index, "discount").await, 0);
    update.commit(at(2)).await.unwrap();
    assert_eq!(total(&index, "discount").await, 1);
    assert_eq!(total(&index, "revenue").await, 0);
}

#[tokio::test]
async fn a_folder_is_used_again_only_for_the_same_source() {
    let folder = tempfile::tempdir().unwrap();
    built(folder.path(), "Revenue").await.close().await;
    for (source, expected) in [("ours", Some(at(1))), ("theirs", None)] {
        let index = Index::open(folder.path().join("index"), source);
        assert_eq!(index.current().map(|(_, position)| position), expected);
    }
}

#[tokio::test]
async fn a_failed_rebuild_keeps_its_cause_and_is_not_tried_again_at_once() {
    let folder = tempfile::tempdir().unwrap();
    let obstacle = folder.path().join("file");
    std::fs::write(&obstacle, "").unwrap();
    let index = Index::open(obstacle.join("index"), "ours");
    let rebuild = async || index.update().await.unwrap().start_afresh().await;
    assert!(matches!(rebuild().await, Err(Error::Io(_))));
    std::fs::remove_file(&obstacle).unwrap();
    assert!(matches!(rebuild().await, Err(Error::Io(_))));
}
