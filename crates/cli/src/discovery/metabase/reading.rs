//! Follows a reader through the cards that it builds on, down to tables and SQL.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use api::Doubt;
use contract::address::{Address, Place};
use queries::{Columns, Ran, Reader, ReaderId, SourceId, Sql, templates};
use serde_json::Value;

use super::databases::{Database, Field};
use super::mbql::{self, Needs, Origin, References, Wanted};
use super::{calls, native};
use crate::discovery::Search;
use crate::discovery::bi::{Client, Miss, number, saved_name, text};

/// A card, a segment or a measure, by its route and id.
type Item = (&'static str, u64);

const CARD: &str = "card";

pub struct Reading<'a, 's> {
    pub client: &'a Client,
    pub search: &'a mut Search<'s>,
    pub gaps: Vec<String>,
    source: SourceId,
    items: HashMap<Item, Option<Rc<Value>>>,
    databases: HashMap<u64, Option<Rc<Database>>>,
    fields: HashMap<u64, Field>,
    /// Their text, by name.
    snippets: Option<Rc<HashMap<String, String>>>,
    natives: HashMap<(u64, String), Rc<Native>>,
    built_on: BTreeSet<u64>,
}

/// SQL that the survey has.
struct Native {
    saved_as: Address,
    cards: Vec<u64>,
    /// All that it may ask of those cards by name.
    words: BTreeSet<String>,
    has_star: bool,
}

/// What one reader still has to follow.
struct Trail {
    reader: ReaderId,
    left: Vec<(Item, Wanted, Option<Doubt>)>,
}

impl<'a, 's> Reading<'a, 's> {
    pub fn new(
        client: &'a Client,
        source: SourceId,
        cards: Vec<Value>,
        search: &'a mut Search<'s>,
    ) -> Self {
        let by_id = |card: Value| Some(((CARD, number(&card["id"])?), Some(Rc::new(card))));
        Self {
            client,
            search,
            gaps: Vec::new(),
            source,
            items: cards.into_iter().filter_map(by_id).collect(),
            databases: HashMap::new(),
            fields: HashMap::new(),
            snippets: None,
            natives: HashMap::new(),
            built_on: BTreeSet::new(),
        }
    }

    pub fn card(&mut self, id: u64) -> Option<Rc<Value>> {
        self.item((CARD, id))
    }

    /// Whether a reader so far has used this card through another.
    pub fn is_built_on(&self, card: u64) -> bool {
        self.built_on.contains(&card)
    }

    /// `filtered` is what the reader's own filters refer to.
    pub fn report(&mut self, reader: Reader, cards: BTreeMap<u64, Wanted>, filtered: &References) {
        let left = cards.into_iter().map(|(id, own)| ((CARD, id), own, None));
        let mut trail = Trail {
            reader: self.search.survey.reader(self.source, reader),
            left: left.collect(),
        };
        // An item is followed again only if more is asked of it, which also ends a circle.
        let mut asked = HashMap::<Item, (Wanted, Option<Doubt>)>::new();
        while let Some((item, mut wanted, mut doubt)) = trail.left.pop() {
            if let Some((before, doubt_before)) = asked.get(&item) {
                wanted.add(before);
                doubt = doubt_before.or(doubt);
                if wanted == *before && doubt == *doubt_before {
                    continue;
                }
            }
            self.follow(item, &wanted, doubt, &mut trail);
            asked.insert(item, (wanted, doubt));
        }
        // A filter on a field that is gone does nothing.
        self.read_fields(filtered, trail.reader);
    }

    fn follow(&mut self, item: Item, wanted: &Wanted, doubt: Option<Doubt>, trail: &mut Trail) {
        let Some(found) = self.item(item) else {
            return;
        };
        let query = found.get("dataset_query").unwrap_or(&found["definition"]);
        let mut needs = Needs::of(query, wanted);
        let ids = [
            &found["database_id"],
            &query["database"],
            &found["table"]["db_id"],
        ];
        let database = ids.into_iter().find_map(number);
        let database = database.and_then(|id| Some((id, self.database(id)?)));
        let place = format!("{} {}", item.0.replace(CARD, "question"), item.1);
        if needs.origins.is_empty() {
            let table = number(&found["table_id"]).map(Origin::Table);
            if table.is_none() {
                (self.search.survey).unread_by(
                    trail.reader,
                    &place,
                    "its query has an unknown form",
                );
            }
            (needs.origins).extend(table.map(|table| (table, Wanted::default())));
        }
        let mut is_clear = self.read_fields(&needs.references, trail.reader);
        for (kind, id) in &needs.references.definitions {
            is_clear &= self.add_definition(kind, *id, trail);
        }
        for (card, values) in mbql::value_lists(&found) {
            let mut wanted = Wanted::default();
            wanted.names.extend(values.all_names());
            trail.left.push(((CARD, card), wanted, None));
            self.read_fields(&values, trail.reader);
        }
        let doubt = doubt.or((!is_clear).then_some(Doubt::Unparsed));
        for (origin, wanted) in needs.origins {
            match (origin, &database) {
                (Origin::Card(card), _) => {
                    self.built_on.insert(card);
                    trail.left.push(((CARD, card), wanted, doubt));
                }
                (Origin::Table(id), Some((_, database))) => match database.tables.get(&id) {
                    Some(table) => self.read(trail.reader, table, &wanted, doubt),
                    None => {
                        let cause = "its table is gone or hidden";
                        self.search.survey.unread_by(trail.reader, &place, cause);
                    }
                },
                (Origin::Native(stage), Some((id, database))) if database.speaks_sql => {
                    let sql = self.native(stage, (*id, database), &place);
                    self.read(trail.reader, &sql.saved_as, &wanted, doubt);
                    self.read_tags(stage, database, &sql, &wanted, trail);
                }
                (Origin::Native(stage), Some((_, database))) => {
                    let words = native::words(&stage.to_string().replace('\\', ""));
                    let (tables, doubt) = (database.tables.values(), Some(Doubt::Unstated));
                    for table in tables.filter(|table| words.contains(&table.name)) {
                        self.read(trail.reader, table, &wanted, doubt);
                    }
                }
                (_, None) => {}
            }
        }
    }

    /// Whether it was found. A metric is a card, but was a thing of its own up to Metabase 50.
    fn add_definition(&mut self, kind: &'static str, id: u64, trail: &mut Trail) -> bool {
        let (item, is_there) = match kind {
            "metric" => {
                let card = self.items.get(&(CARD, id)).cloned().flatten();
                (
                    (CARD, id),
                    card.is_some_and(|card| card["type"] == "metric"),
                )
            }
            _ => ((kind, id), self.item((kind, id)).is_some()),
        };
        if is_there {
            trail.left.push((item, Wanted::default(), None));
        }
        is_there
    }

    fn read(&mut self, reader: ReaderId, table: &Address, wanted: &Wanted, doubt: Option<Doubt>) {
        let names = wanted.columns();
        let columns = match doubt {
            Some(doubt) => Columns::Unknown(doubt),
            None if wanted.all => Columns::All,
            None => Columns::Named(&names),
        };
        (self.search.survey).reads(reader, table, columns, Ran::Unknown);
    }

    /// Whether all of them are known.
    fn read_fields(&mut self, references: &References, reader: ReaderId) -> bool {
        let keys = references.foreign_keys.iter();
        let targets = (keys.clone()).filter_map(|key| self.fields.get(key)?.target.as_ref());
        let mut is_clear = !references.is_unclear;
        for id in references.fields.iter().chain(keys).chain(targets) {
            let Some(field) = self.fields.get(id) else {
                is_clear = false;
                continue;
            };
            let column = Columns::Named(std::slice::from_ref(&field.path));
            (self.search.survey).reads(reader, &field.table, column, Ran::Unknown);
        }
        is_clear
    }

    fn read_tags(
        &mut self,
        stage: &Value,
        database: &Database,
        sql: &Native,
        wanted: &Wanted,
        trail: &mut Trail,
    ) {
        let mut passed = if sql.has_star {
            wanted.clone()
        } else {
            wanted.closed()
        };
        passed.names.extend(sql.words.iter().cloned());
        for card in &sql.cards {
            self.built_on.insert(*card);
            trail.left.push(((CARD, *card), passed.clone(), None));
        }
        for tag in native::tags_of(stage) {
            self.read_fields(&References::within(&tag["dimension"]), trail.reader);
            if let Some(table) = number(&tag["table-id"]).and_then(|id| database.tables.get(&id)) {
                self.read(trail.reader, table, &passed, None);
            }
        }
    }

    fn native(&mut self, stage: &Value, database: (u64, &Database), place: &str) -> Rc<Native> {
        let (query, tags) = (
            native::query_of(stage).unwrap_or_default(),
            native::tags_of(stage),
        );
        let key = (database.0, stage.to_string());
        if let Some(known) = self.natives.get(&key) {
            return known.clone();
        }
        let snippets = match query.contains("{{") {
            true => self.snippets(),
            false => Rc::default(),
        };
        // A snippet keeps its id when it is renamed.
        let snippet = |tag: &str| {
            let name = native::snippet_name(tag)?;
            let own = tags.iter().find(|own| own["snippet-name"] == name);
            let by_id = own.and_then(|own| snippets.get(&format!("#{}", own["snippet-id"])));
            by_id.or(snippets.get(name))
        };
        let (cards, all_text) = (RefCell::new(Vec::new()), RefCell::new(query.to_owned()));
        let filled = templates::metabase(query, &|tag| {
            if let Some(card) = native::card_id(tag) {
                cards.borrow_mut().push(card);
                Some("(SELECT * FROM metabase_question)".to_owned())
            } else if native::snippet_name(tag).is_some() {
                let content = snippet(tag)?;
                all_text.borrow_mut().extend(["\n", content.as_str()]);
                Some(content.clone())
            } else {
                native::stand_in(tag, &tags).map(str::to_owned)
            }
        });
        let name = saved_name(self.client, self.natives.len() as u64);
        let sql = Sql {
            place: Some(&database.1.place),
            search_path: &database.1.search_path,
            file: place,
            ..Sql::default()
        };
        filled.save_as(&mut self.search.survey, self.source, &name, &sql);
        let all_text = all_text.into_inner();
        let own = Rc::new(Native {
            saved_as: Address::parse(Place::default(), &name),
            cards: cards.into_inner(),
            words: native::words(&all_text),
            has_star: native::has_star(&all_text),
        });
        self.natives.insert(key, own.clone());
        own
    }

    /// By name and by `#ID`. An archived one still works in the questions that have it.
    fn snippets(&mut self) -> Rc<HashMap<String, String>> {
        let fetch = || {
            let mut all = HashMap::new();
            for query in ["?archived=true", ""] {
                let list = calls::list(self.client, &format!("/api/native-query-snippet{query}"));
                let list = list.map_err(|miss| self.gaps.push(miss.to_string()));
                for snippet in list.unwrap_or_default() {
                    let name = text(&snippet["name"]).unwrap_or_default().to_owned();
                    let content = snippet["content"].as_str().unwrap_or_default();
                    for key in [name, format!("#{}", snippet["id"])] {
                        all.insert(key, content.to_owned());
                    }
                }
            }
            Rc::new(all)
        };
        self.snippets.get_or_insert_with(fetch).clone()
    }

    /// What is archived is in no list, and still works for those that build on it.
    fn item(&mut self, item: Item) -> Option<Rc<Value>> {
        if !self.items.contains_key(&item) {
            let found = self.fetch(item.0, item.1, "");
            self.items.insert(item, found.map(Rc::new));
        }
        self.items[&item].clone()
    }

    fn database(&mut self, id: u64) -> Option<Rc<Database>> {
        if !self.databases.contains_key(&id) {
            let metadata = self.fetch("database", id, "/metadata?include_hidden=true");
            let database = metadata.map(|metadata| {
                if metadata["details"].is_null() {
                    self.search.note(format!(
                        "This account may not see where Metabase's database `{}` is, so its tables are matched by name and schema.",
                        text(&metadata["name"]).unwrap_or_default()
                    ));
                }
                let database = Database::new(&metadata);
                self.fields.extend(database.fields(&metadata));
                Rc::new(database)
            });
            self.databases.insert(id, database);
        }
        self.databases[&id].clone()
    }

    fn fetch(&mut self, kind: &str, id: u64, rest: &str) -> Option<Value> {
        let found = self.client.get(&format!("/api/{kind}/{id}{rest}"));
        let found = found.map_err(|miss| match miss {
            Miss::Absent(_) => {
                let place = format!("{} {id}", kind.replace(CARD, "question"));
                (self.search.survey).unread(self.source, &place, "it is deleted");
            }
            miss => self.gaps.push(miss.to_string()),
        });
        found.ok()
    }
}
