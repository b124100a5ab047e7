//! Random steps against the catalog, each judged by an oracle that has its own diff and its own
//! blockers. `COUNTERSIGN_MODEL_SEED` plays other games than the usual ones.

mod crowd;
pub mod dice;
mod game;
mod oracle;
mod steps;
mod terms;

use std::collections::BTreeMap;

use testing::TestDatabase;

use crowd::Crowd;
use game::Game;

const GAMES: u64 = 5;
const STEPS: usize = 500;
const CROWDED_STEPS: usize = 250;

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

testing::on_both_databases!(
    no_breaking_change_passes_a_team_that_has_not_agreed,
    the_rules_hold_while_others_write_on_two_replicas,
);

fn first_seed() -> u64 {
    std::env::var("COUNTERSIGN_MODEL_SEED").map_or(0, |seed| seed.parse().expect("a number"))
}

async fn the_rules_hold_while_others_write_on_two_replicas(database: TestDatabase) {
    let mut game = Game::start(database, first_seed(), BTreeMap::new()).await;
    let mut crowd = Crowd::gather(&game.shop, first_seed()).await;
    for _ in 0..CROWDED_STEPS {
        game.shop.0.catalog = crowd.some_replica();
        let writes = crowd.start_writing(&game.shop);
        match game.dice.one_in(8) {
            true => game.answer_at_once(&crowd.replicas).await,
            false => game.step().await,
        }
        crowd.judge(&game.shop, writes).await;
    }
    crowd.assert_no_number_is_skipped();
    println!("{:#?}", game.seen);
    for outcome in ["held as a new proposal", "answered at once"] {
        assert!(game.seen.contains_key(outcome), "never seen: {outcome}");
    }
}

async fn no_breaking_change_passes_a_team_that_has_not_agreed(database: TestDatabase) {
    let first_seed = first_seed();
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
