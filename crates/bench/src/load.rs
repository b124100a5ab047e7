//! Eight clients that each send the next request as soon as the last is answered.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::time::{Duration, Instant};

use fastrand::Rng;
use futures_util::future::try_join_all;

use crate::Result;
use crate::database::Database;
use crate::http::Request;
use crate::server::{Server, cpu_time};

const CLIENTS: usize = 8;

#[derive(Clone, Copy)]
pub struct Figures {
    pub per_second: f64,
    pub p99_ms: f64,
    /// Of the server and the database together, for one request.
    pub cpu_ms: f64,
    pub megabytes: f64,
}

pub struct Load<'a> {
    pub server: &'a Server,
    pub database: &'a mut Database,
    pub length: Duration,
    pub dice: RefCell<Rng>,
}

impl Load<'_> {
    /// Every answer must have this status. A quarter as long a warm-up comes first.
    pub async fn measure(
        &mut self,
        status: u16,
        next: &dyn Fn(&mut Rng) -> Request,
    ) -> Result<Figures> {
        self.send_for(self.length / 4, status, next).await?;
        let before = self.cpu_times().await?;
        let started = Instant::now();
        let (mut times, megabytes) = self.send_for(self.length, status, next).await?;
        let elapsed = started.elapsed();
        let after = self.cpu_times().await?.into_iter();
        let cpu: Duration = after
            .map(|(id, time)| time.saturating_sub(before.get(&id).copied().unwrap_or_default()))
            .sum();
        times.sort();
        let count = times.len() as f64;
        Ok(Figures {
            per_second: count / elapsed.as_secs_f64(),
            p99_ms: times[times.len() * 99 / 100].as_secs_f64() * 1e3,
            cpu_ms: cpu.as_secs_f64() * 1e3 / count,
            megabytes,
        })
    }

    async fn cpu_times(&mut self) -> Result<HashMap<u32, Duration>> {
        let mut processes = self.database.processes().await?;
        processes.push(self.server.process());
        let timed = processes
            .into_iter()
            .filter_map(|id| Some((id, cpu_time(id)?)));
        Ok(timed.collect())
    }

    /// Returns how long each request took, and the most memory that the server had.
    async fn send_for(
        &self,
        length: Duration,
        status: u16,
        next: &dyn Fn(&mut Rng) -> Request,
    ) -> Result<(Vec<Duration>, f64)> {
        let end = Instant::now() + length;
        let client = async || -> Result<Vec<Duration>> {
            let mut connection = self.server.connect().await?;
            let mut times = Vec::new();
            while times.is_empty() || Instant::now() < end {
                let request = next(&mut self.dice.borrow_mut());
                let sent = Instant::now();
                connection.expect(status, request).await?;
                times.push(sent.elapsed());
            }
            Ok(times)
        };
        let most = Cell::new(0.0_f64);
        let watch = async {
            while Instant::now() < end {
                most.set(most.get().max(self.server.megabytes()?));
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
            Ok(())
        };
        let (times, ()) = tokio::try_join!(try_join_all((0..CLIENTS).map(|_| client())), watch)?;
        Ok((times.concat(), most.get()))
    }
}
