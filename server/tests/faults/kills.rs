//! `kill -9` at random moments.

use std::collections::BTreeMap;
use std::process::Stdio;
use std::time::Duration;

use testing::TestDatabase;
use tokio::time::sleep;

use crate::story::{Load, STEPS, Story, Teams, acknowledged, search_agrees};
use crate::support::{Api, quick_or_full, serve, start};

testing::on_both_databases!(
    no_kill_loses_a_write_or_leaves_half_of_one,
    a_damaged_index_is_rebuilt,
);

async fn no_kill_loses_a_write_or_leaves_half_of_one(database: TestDatabase) {
    let mut dice = fastrand::Rng::with_seed(9);
    let mut moment = |longest| sleep(Duration::from_millis(dice.u64(..longest)));
    // The first kills fall into the migrations.
    for _ in 0..quick_or_full(2, 10) {
        let mut starting = serve(&database, 0).stdout(Stdio::null()).spawn().unwrap();
        moment(150).await;
        starting.kill().unwrap();
        starting.wait().unwrap();
    }
    let mut server = start(&database);
    let teams = Teams::create(&Api::of(&server)).await;
    let (mut all, mut steps) = (Vec::new(), BTreeMap::new());
    let kills = quick_or_full(4, 100);
    for round in 0..kills {
        let load = Load::start(&Api::of(&server), &teams, &format!("round{round}"));
        load.reach(1).await;
        // Longer than the index's pause, so that some kills fall into its commits.
        moment(800).await;
        drop(server);
        let stories = load.stop().await;

        server = start(&database);
        steps.extend(acknowledged(&database.url(), &stories).await);
        search_agrees(&Api::of(&server), &steps).await;
        all.extend(stories);
    }
    assert_eq!(acknowledged(&database.url(), &all).await, steps);
    let writes: usize = all.iter().map(|story| story.done).sum();
    let unanswered = steps.values().sum::<usize>() - writes;
    println!("{kills} kills: {writes} writes acknowledged, {unanswered} more stored unanswered");
}

async fn a_damaged_index_is_rebuilt(database: TestDatabase) {
    let server = start(&database);
    let api = Api::of(&server);
    let teams = Teams::create(&api).await;
    let stories = [
        Story::new("first").play(1, &api, &teams).await,
        Story::new("second").play(STEPS, &api, &teams).await,
    ];
    let steps = acknowledged(&database.url(), &stories).await;
    search_agrees(&api, &steps).await;
    drop(server);

    let harms: [fn(&mut Vec<u8>); 3] = [
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes.fill(0),
        |bytes| bytes.iter_mut().take(8).for_each(|byte| *byte ^= 0x55),
    ];
    for (round, harm) in harms.into_iter().enumerate() {
        let mut folders = vec![database.data_dir(0).join("index")];
        while let Some(folder) = folders.pop() {
            for entry in std::fs::read_dir(folder).unwrap() {
                let path = entry.unwrap().path();
                // After the first round the index still says that it is whole.
                let is_spared = round > 0 && path.extension().is_some_and(|end| end == "json");
                if path.is_dir() {
                    folders.push(path);
                } else if !is_spared {
                    let mut bytes = std::fs::read(&path).unwrap();
                    harm(&mut bytes);
                    std::fs::write(&path, bytes).unwrap();
                }
            }
        }
        let server = start(&database);
        search_agrees(&Api::of(&server), &steps).await;
    }
}
