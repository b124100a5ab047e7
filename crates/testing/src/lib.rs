//! What the tests share: throwaway databases and a small company.

mod code_host;
mod company;
mod corpus;
mod database;
mod http;
mod people;
mod postgres;
mod process;
mod provider;
pub mod tables;

use std::io::Write;

pub use code_host::CodeHost;
pub use company::{Company, DAY, HOUR, Orders};
pub use corpus::corpus;
pub use database::{Engine, TestDatabase, run_on};
pub use http::http_client;
pub use people::PASSWORD;
pub use postgres::Postgres;
pub use process::ServerProcess;
pub use provider::IdentityProvider;

/// Says so past the test harness, which hides the output of a passing test. CI skips nothing.
pub fn skip(why: &str) {
    let test = std::thread::current().name().unwrap_or("a test").to_owned();
    assert!(
        std::env::var_os("COUNTERSIGN_NO_SKIPS").is_none(),
        "{test} cannot run: {why}"
    );
    writeln!(std::io::stderr(), "SKIPPED {test}: {why}").expect("standard error is open");
}

/// Turns each `async fn(TestDatabase)` into two tests, one on SQLite and one on PostgreSQL.
#[macro_export]
macro_rules! on_both_databases {
    ($($test:ident),* $(,)?) => {
        mod sqlite {
            $(#[test]
            fn $test() {
                $crate::run_on($crate::Engine::Sqlite, super::$test);
            })*
        }

        mod postgres {
            $(#[test]
            fn $test() {
                $crate::run_on($crate::Engine::Postgres, super::$test);
            })*
        }
    };
}
