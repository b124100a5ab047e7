//! Random steps against the catalog, each judged by an oracle that has its own diff and its own
//! blockers. `COUNTERSIGN_MODEL_SEED` plays other games than the usual ones.

pub mod dice;
mod game;
mod oracle;
mod steps;
mod terms;

use std::collections::BTreeMap;

use testing::TestDatabase;

use game::Game;

const GAMES: u64 = 5;
const STEPS: usize = 500;

/// A run that never meets one of these has shown nothing about it.
const OUTCOMES: [&str; 22] = [
    "published, hurting nobody",
    "published as a draft",
    "held as a new proposal",
    "held by a matching proposal",
    "released by a matching document",
    "released by the button",
    "released by the clock",
    "released past Ready",
    "released past Ack",
    "released past Waiver",
    "released past Silence",
    "emergency past a team",
    "undo past a team",
    "undo refused",
    "blocked by awaiting_answer",
    "blocked by objection",
    "blocked by notice_running",
    "blocked by outdated",
    "notice restarted",
    "objection carried",
    "withdrawn",
    "expired",
];

testing::on_both_databases!(no_breaking_change_passes_a_team_that_has_not_agreed);

async fn no_breaking_change_passes_a_team_that_has_not_agreed(database: TestDatabase) {
    let first_seed =
        std::env::var("COUNTERSIGN_MODEL_SEED").map_or(0, |seed| seed.parse().expect("a number"));
    let mut seen = BTreeMap::new();
    for seed in first_seed..first_seed + GAMES {
        let fresh = TestDatabase::new(database.engine()).expect("a database");
        let mut game = Game::start(fresh, seed, seen).await;
        for _ in 0..STEPS {
            game.step().await;
        }
        game.shop.catalog.close().await;
        seen = std::mem::take(&mut game.seen);
    }
    println!("{seen:#?}");
    for outcome in OUTCOMES {
        assert!(seen.contains_key(outcome), "never seen: {outcome}");
    }
}
