//! A platform that the crate `sources` has never heard of, added through its public traits alone.
//! `ledger://FILE` keeps each table under the prefix `book_`, and spells names in brackets.

use std::fmt;
use std::path::Path;

use contract::address::Place;
use contract::{Contract, LogicalType, Server};
use formats::import::{self, import};
use sources::dialect::{Features, Shape, standard};
use sources::{
    Column, Connection, Data, Database, Dialect, Error, Found, Malformed, Origin, PLATFORMS,
    Platform, Platforms, QueryError, Request, Row, Source, Storage, Table, Wanted,
};

use crate::support::*;

struct Ledger;

impl Platform for Ledger {
    fn parse(&self, address: &Path) -> Result<Option<Box<dyn Source>>, Error> {
        let file = address
            .to_str()
            .and_then(|text| text.strip_prefix("ledger://"));
        Ok(file.map(|file| Box::new(Book(file.to_owned())) as Box<dyn Source>))
    }

    fn of_contract(&self, _: &Contract, _: &Origin) -> Option<Box<dyn Source>> {
        None
    }

    fn database_prefix(&self) -> Option<&'static str> {
        Some("ledger://")
    }
}

struct Book(String);

impl Source for Book {
    fn into_database(self: Box<Self>) -> Option<Box<dyn Database>> {
        Some(self)
    }

    fn locate(&mut self, _: &Contract, _: &[String], origin: &mut Origin) -> Result<(), Error> {
        origin.place = Place::on("ledger");
        Ok(())
    }

    fn has_other_tables(&self) -> bool {
        false
    }

    /// SQLite stands in for the platform's server.
    fn open(&self, request: &Request) -> Result<Data, Error> {
        match PLATFORMS.source(Path::new(&self.0))?.open(request)? {
            Data::Tables(server) => Ok(Data::Tables(Box::new(Client(server)))),
            Data::Messages(..) => unreachable!("SQLite has tables"),
        }
    }
}

impl Database for Book {
    fn name(&self) -> String {
        "book".into()
    }

    fn ddl(&self) -> Result<String, Error> {
        let server = PLATFORMS.database(Path::new(&self.0))?.unwrap();
        Ok(server.ddl()?.replace("book_", ""))
    }

    fn usage(&self) -> Result<Box<dyn sources::Usage>, Error> {
        PLATFORMS.database(Path::new(&self.0))?.unwrap().usage()
    }

    fn record_in(&self, contract: &mut Contract) {
        contract.servers.push(Server {
            kind: "ledger".into(),
            ..Server::default()
        });
    }
}

impl fmt::Display for Book {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ledger://{}", self.0)
    }
}

struct Client(Box<dyn Connection>);

impl Connection for Client {
    fn dialect(&self) -> &'static dyn Dialect {
        &LedgerSql
    }

    fn find(&mut self, wanted: &Wanted) -> Result<Found, Error> {
        let name = format!("book_{}", wanted.object.name);
        let query = format!(
            "SELECT name, type FROM pragma_table_info({})",
            LedgerSql.string(&name)
        );
        let column = |row: Row| Column {
            name: row[0].clone().unwrap(),
            label: row[1].clone().unwrap(),
            members: sources::Members::default(),
            storage: match row[1].as_deref() {
                Some("INTEGER") => Storage::Integer,
                _ => Storage::Text,
            },
        };
        Ok(Found::Table(Table {
            sql: LedgerSql.name(&name),
            public_sql: LedgerSql.name(&name),
            schema: None,
            columns: self
                .query(&query)
                .ok()
                .unwrap()
                .into_iter()
                .map(column)
                .collect(),
        }))
    }

    fn query(&mut self, sql: &str) -> Result<Vec<Row>, QueryError> {
        assert!(!sql.contains('"'), "not in the ledger's dialect: {sql}");
        self.0.query(sql)
    }

    fn custom_query(&mut self, sql: &str) -> Result<Option<Row>, QueryError> {
        Ok(self.query(sql)?.pop())
    }

    fn last_change(&mut self, _: &Table) -> Result<Option<jiff::Timestamp>, QueryError> {
        Ok(None)
    }

    fn repeated_keys(&mut self, _: &str) -> Option<String> {
        None
    }

    fn malformed(&self, _: &Table) -> Malformed {
        Malformed::default()
    }
}

/// It has no times and no nested values.
struct LedgerSql;

const NOTHING: &str = "NULL";

impl Dialect for LedgerSql {
    fn features(&self) -> Features {
        Features {
            lexer: &sqlparser::dialect::MsSqlDialect {},
            has_unsafe_functions: true,
            has_standard_quotes: true,
            text_may_hold_json: false,
            json_may_be_string: false,
            max_repeats: 255,
        }
    }

    fn name(&self, name: &str) -> String {
        format!("[{name}]")
    }

    fn string(&self, text: &str) -> String {
        standard::string(text)
    }

    fn moment(&self, _: i64) -> String {
        NOTHING.into()
    }

    fn text(&self, column: &str, _: Storage) -> String {
        format!("CAST({column} AS TEXT)")
    }

    fn exact(&self, text: &str) -> String {
        text.into()
    }

    fn length(&self, text: &str) -> String {
        format!("length({text})")
    }

    fn matches(&self, text: &str, pattern: &str) -> String {
        format!("regexp({}, {text})", self.string(pattern))
    }

    fn pattern(&self, pattern: &str) -> Result<String, String> {
        Ok(pattern.into())
    }

    fn float(&self, number: &str) -> String {
        format!("CAST({number} AS REAL)")
    }

    fn epoch(&self, _: &str) -> String {
        NOTHING.into()
    }

    fn parse(&self, _: &str, _: LogicalType) -> String {
        NOTHING.into()
    }

    fn moment_of(&self, _: &str) -> String {
        NOTHING.into()
    }

    fn convert(&self, _: &str, _: Storage, _: LogicalType) -> Option<String> {
        None
    }

    fn count_where(&self, condition: &str) -> String {
        format!("COUNT(*) FILTER (WHERE {condition})")
    }

    fn count_repeats(&self, values: &[String]) -> String {
        standard::count_repeats(values, |all| format!("json_array({})", all.join(", ")))
    }

    fn json(&self, _: &str, _: Storage) -> String {
        NOTHING.into()
    }

    fn json_child(&self, _: &str, _: &str) -> String {
        NOTHING.into()
    }

    fn json_is(&self, _: &str, _: Shape) -> String {
        NOTHING.into()
    }

    fn json_text(&self, _: &str) -> String {
        NOTHING.into()
    }

    fn json_length(&self, _: &str) -> String {
        NOTHING.into()
    }

    fn json_items(&self, _: &str, _: &str, _: Shape) -> String {
        "(SELECT NULL AS item LIMIT 0)".into()
    }

    fn json_repeats_an_item(&self, _: &str) -> String {
        NOTHING.into()
    }

    fn attribute_calls_query(&self, _: &[&str]) -> Option<String> {
        None
    }
}

#[test]
fn a_platform_from_outside_is_imported_and_checked() {
    let folder = Folder::new();
    folder.sqlite(
        "CREATE TABLE book_t (id INTEGER NOT NULL, code TEXT);
        INSERT INTO book_t VALUES (1, 'AB'), (1, 'ab'), (-2, NULL)",
    );
    let address = format!("ledger://{}", folder.source("data.db"));
    let address = Path::new(&address);
    assert!(PLATFORMS.source(address).is_err());
    let all = [PLATFORMS.0, &[&Ledger]].concat();
    let platforms = Platforms(&all);

    let database = platforms.database(address).unwrap().unwrap();
    let ddl = database.ddl().unwrap();
    let imported = import(ddl.as_bytes(), &import::Source::named(&database.name()));
    let fields = imported.unwrap().into_contract().objects.remove(0).fields;
    let fields = Vec::from_iter(fields.iter().map(|field| (&*field.name, field.required)));
    assert_eq!(fields, [("id", true), ("code", false)]);

    let contract = table(
        "{name: id, logicalType: integer, unique: true, logicalTypeOptions: {minimum: 0}},
        {name: code, logicalType: string, required: true, logicalTypeOptions: {pattern: '^[A-Z]+$'},
         quality: [{type: sql, query: 'SELECT COUNT({column}) FROM {object}', mustBe: 3}]}",
    );
    let source = platforms.source(address).unwrap();
    let outcome = checks::check(&contract, source.as_ref(), &options(), &|_| {}).unwrap();
    assert_eq!(
        findings(&outcome),
        [
            "t.id: unique = failed 1",
            "t.id: minimum = failed 1",
            "t.code: required = failed 1",
            "t.code: pattern = failed 1",
            "t.code: SQL rule = failed",
        ]
    );
    assert_eq!(samples(&outcome, "t.code: pattern"), ["code=ab"]);
}
