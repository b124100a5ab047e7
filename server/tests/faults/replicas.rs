//! Three servers on one PostgreSQL.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use testing::{Engine, ServerProcess, run_on};

use crate::receiver::Receiver;
use crate::story::{STEPS, Story, Teams, acknowledged, document, search_agrees};
use crate::support::{ADMIN, Api, quick_or_full, serve, until};

/// Hands each request to the next replica.
struct Balancer {
    replicas: Vec<(ServerProcess, Api)>,
    turn: usize,
}

impl Balancer {
    fn next(&mut self) -> &Api {
        self.turn += 1;
        &self.replicas[self.turn % self.replicas.len()].1
    }

    async fn play(&mut self, story: &mut Story, steps: usize, teams: &Teams) {
        while story.done < steps {
            story.step(self.next(), teams).await.unwrap();
        }
    }

    async fn items(&mut self, token: &str, path: &str) -> Vec<Value> {
        let mut page = self.next().get(token, &format!("{path}?limit=200")).await;
        assert_eq!(page["next"], Value::Null);
        serde_json::from_value(page["items"].take()).unwrap()
    }
}

#[test]
fn three_replicas_start_at_once_take_turns_and_outlive_one_of_them() {
    run_on(Engine::Postgres, async |database| {
        let receiver = Receiver::start().await;
        let start = |replica| {
            let flags = "--webhook-allow-subnets 127.0.0.1/32 --delivery-timeout 4";
            let server = ServerProcess::start(serve(&database, replica).args(flags.split(' ')));
            let api = Api::of(&server);
            (server, api)
        };
        let replicas = std::thread::scope(|scope| {
            let starting = [0, 1, 2].map(|replica| scope.spawn(move || start(replica)));
            starting.map(|thread| thread.join().unwrap()).into()
        });
        let mut balancer = Balancer { replicas, turn: 0 };
        let teams = Teams {
            producer: balancer.next().new_team("checkout").await,
            consumer: balancer.next().new_team("support").await,
        };
        let webhook = json!({"kind": "webhook", "address": receiver.url()});
        let added = balancer
            .next()
            .call(&teams.consumer, "POST /teams/support/channels", webhook);
        added.await.json(201);

        // A replica makes one call at a time to a channel. So with three calls hanging, each
        // replica holds a lease, and the one that is killed dies with it.
        receiver.hang();
        let count = quick_or_full(4, 30);
        let mut stories: Vec<_> = (0..count).map(|n| Story::new(format!("c{n}"))).collect();
        for story in &mut stories {
            balancer.play(story, 3, &teams).await;
        }
        until("every replica calls", async || receiver.calls().len() >= 3).await;

        // Its timer is set by the replica that is killed before it is due.
        let mut timed = Story::new("timed");
        balancer.play(&mut timed, 2, &teams).await;
        let (doomed, api) = balancer.replicas.remove(1);
        let release_at = jiff::Timestamp::now() + jiff::SignedDuration::from_secs(8);
        let proposal = json!({"document": document("timed", 2), "release_at": release_at});
        let opened = api.call(&teams.producer, "POST /proposals", proposal).await;
        let call = format!("POST /proposals/{}/answers", opened.json(201)["proposal"]);
        let answered = api.call(&teams.consumer, &call, json!({"answer": "ready"}));
        answered.await.json(200);
        drop(doomed);
        let hung = receiver.calls();
        receiver.answer(200);

        for story in &mut stories {
            balancer.play(story, STEPS, &teams).await;
        }
        until("the timed release is done", async || {
            balancer.next().get(ADMIN, "/contracts/timed").await["version"] == "2.0.0"
        })
        .await;
        timed.done = STEPS;
        stories.push(timed);
        let steps = acknowledged(&database.url(), &stories).await;
        for _ in 0..2 {
            search_agrees(balancer.next(), &steps).await;
        }

        until("every notice has arrived", async || {
            balancer
                .next()
                .metric("countersign_deliveries_pending")
                .await
                == 0.0
        })
        .await;
        let deliveries = balancer
            .items(&teams.consumer, "/teams/support/deliveries")
            .await;
        assert!(deliveries.iter().all(|one| one["state"] == "delivered"));
        let notices = balancer.items(&teams.consumer, "/inbox").await;
        let mut calls = BTreeMap::<String, usize>::new();
        for call in receiver.calls() {
            *calls
                .entry(call.header("webhook-id").to_owned())
                .or_default() += 1;
        }
        assert_eq!(
            (calls.len(), deliveries.len()),
            (notices.len(), notices.len())
        );
        assert!(notices.len() >= 2 * stories.len(), "asked, then told");
        for (event, times) in &calls {
            let unanswered = hung
                .iter()
                .filter(|call| call.header("webhook-id") == event);
            assert!(
                *times <= 1 + unanswered.count(),
                "{event} came {times} times"
            );
        }
        assert!(
            calls.values().any(|times| *times > 1),
            "no lease was taken over"
        );
    });
}
