//! How often search puts the right contract first, over the demo and the public contracts.

use std::collections::HashMap;
use std::path::Path;

use catalog::publishing::Publish;
use catalog::{Actor, Catalog, Clock, Paging};
use formats::export::{Target, export};
use search::Search;
use testing::Engine;

/// Returns the id of each file's contract. Where an id is taken, the file's name stands in.
async fn publish_corpus(catalog: &Catalog, folders: [&Path; 2]) -> HashMap<String, String> {
    let admin = Actor::operator();
    let member = catalog
        .accounts()
        .person(&admin, "data-platform@shop.example")
        .await
        .unwrap()
        .signed_in();
    let member = catalog
        .accounts()
        .actor_for_session(member)
        .await
        .unwrap()
        .unwrap();
    let entries = folders
        .into_iter()
        .flat_map(|folder| std::fs::read_dir(folder).unwrap());
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    files.sort();
    let mut ids = HashMap::new();
    for file in files {
        let name = file.file_name().unwrap().to_str().unwrap().to_owned();
        let mut source = std::fs::read(&file).unwrap();
        let mut model = contract::read(&source).unwrap().contract;
        if catalog.contracts().get(&admin, &model.id).await.is_ok() {
            model.name = Some(model.title().to_owned());
            model.id.clone_from(&name);
            source = export(&model, Target::Odcs).unwrap().text.into_bytes();
        }
        catalog
            .publishing()
            .publish(&member, &Publish::new(source))
            .await
            .unwrap();
        ids.insert(name, model.id);
    }
    ids
}

/// The place of the right contract for each query of a file, from 1, or 11 for any later.
async fn places(catalog: &Catalog, ids: &HashMap<String, String>, file: &str) -> Vec<usize> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/pages/relevance")
        .join(file);
    let queries = std::fs::read_to_string(path).unwrap();
    let mut places = Vec::new();
    for line in queries
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
    {
        let [_, query, right] = Vec::from_iter(line.split(" | "))[..] else {
            panic!("{line}");
        };
        let right = ids.get(right).map_or(right, String::as_str);
        let admin = Actor::operator();
        catalog.contracts().get(&admin, right).await.unwrap();
        let found = catalog
            .search()
            .find(&admin, &Search::new(query), &Paging::first(10))
            .await
            .unwrap();
        let found: Vec<&str> = found
            .items
            .iter()
            .map(|hit| hit.contract.id.as_str())
            .collect();
        let place = found.iter().position(|id| *id == right).unwrap_or(10) + 1;
        if place > 1 {
            println!("place {place}: {line}: {found:?}");
        }
        places.push(place);
    }
    println!(
        "{file}: of {}, {} first and {} in the top three",
        places.len(),
        within(&places, 1),
        within(&places, 3)
    );
    places
}

fn within(places: &[usize], last: usize) -> usize {
    places.iter().filter(|place| **place <= last).count()
}

#[test]
fn the_right_contract_is_first_in_90_percent_and_in_the_top_three_in_98() {
    let (Some(odcs), Some(dcs)) = (testing::corpus("odcs"), testing::corpus("dcs")) else {
        return;
    };
    testing::run_on(Engine::Sqlite, async |database| {
        let catalog = database.open(0, &Clock::system()).await;
        server::demo::prepare(&catalog).await.unwrap();
        let ids = publish_corpus(&catalog, [&odcs, &dcs]).await;
        let tuned = places(&catalog, &ids, "tuned.txt").await;
        // These are only reported, so that nobody tunes the ranking to them.
        places(&catalog, &ids, "held-out.txt").await;
        assert!(tuned.len() >= 60);
        assert!(within(&tuned, 1) * 100 >= tuned.len() * 90);
        assert!(within(&tuned, 3) * 100 >= tuned.len() * 98);
    });
}
