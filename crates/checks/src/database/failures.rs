//! Why a query failed while it read rows. The server's own words may quote one of them.

use sqlx::error::DatabaseError;

use crate::engine::WITHHELD;
use crate::sql::Dialect;

pub fn while_reading(error: &dyn DatabaseError, dialect: Dialect) -> String {
    let code = error.code().unwrap_or_default();
    let is_about_the_server = match dialect {
        // 1 is the code of whatever a function or an expression refuses.
        Dialect::Sqlite => code != "1",
        _ => {
            ["08", "25", "40", "53", "57"]
                .iter()
                .any(|class| code.starts_with(class))
                || ["table", "view", "materialized view"].iter().any(|kind| {
                    error
                        .message()
                        .starts_with(&format!("permission denied for {kind} "))
                })
        }
    };
    if is_about_the_server {
        return error.message().to_owned();
    }
    let what = match &*code {
        "21000" => "a subquery gave more than one row",
        "22003" => "a number is out of range",
        "22007" | "22008" | "22018" | "22P02" => "a value cannot be converted to another type",
        "22012" => "a number was divided by zero",
        "2201B" => "a regular expression is invalid",
        "42501" => "the user lacks a right",
        _ => "the query failed on a row",
    };
    format!("{what} (code {code}); {WITHHELD}")
}
