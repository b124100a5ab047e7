//! An invented company. A contract follows from the seed and its number alone, so the load
//! generator can write its next version without remembering anything.

use std::fmt::Write;

use fastrand::Rng;

const WORDS: &str = include_str!("words.txt");
const PLATFORMS: [&str; 5] = ["kafka", "postgres", "snowflake", "bigquery", "s3"];
const ENDINGS: [(&str, &str); 8] = [
    ("code", "string"),
    ("label", "string"),
    ("amount", "number"),
    ("rate", "number"),
    ("count", "integer"),
    ("at", "timestamp"),
    ("day", "date"),
    ("flag", "boolean"),
];
const DOMAINS: usize = 24;
/// Contracts are built from others of the same block, three layers deep.
const BLOCK: usize = 100;

/// How a document differs from the first version.
#[derive(Clone, Copy, PartialEq)]
pub enum Edit {
    None,
    /// So many optional fields are added, one for each minor version.
    Add(usize),
    /// The field that every subscriber reads is dropped.
    Break,
}

pub struct Company {
    seed: u64,
    words: Vec<&'static str>,
    pub teams: usize,
}

impl Company {
    pub fn new(seed: u64, teams: usize) -> Self {
        Self {
            seed,
            words: WORDS.split_whitespace().collect(),
            teams,
        }
    }

    fn dice(&self, number: usize) -> Rng {
        Rng::with_seed(self.seed ^ (number as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15))
    }

    /// As in real text, a few words are far more common than the rest.
    fn word(&self, dice: &mut Rng) -> &'static str {
        self.words[(dice.f64().powi(2) * self.words.len() as f64) as usize]
    }

    fn sentence(&self, dice: &mut Rng) -> String {
        let [a, b, c, d] = [(); 4].map(|()| self.word(dice));
        format!("The {a} {b} of each {c} for the {d}.")
    }

    pub fn team(&self, number: usize) -> String {
        format!("team-{:04}", number % self.teams)
    }

    fn subject(&self, number: usize) -> [&'static str; 2] {
        let mut dice = self.dice(!number);
        [(); 2].map(|()| self.words[dice.usize(..self.words.len())])
    }

    /// Also the name of its one table.
    pub fn id(&self, number: usize) -> String {
        let [a, b] = self.subject(number);
        format!("{a}_{b}_{number}")
    }

    /// From 8 to 32 fields, 20 on average. One contract in five has personal data, and one in
    /// five is built from another.
    pub fn document(&self, number: usize, edit: Edit) -> String {
        let dice = &mut self.dice(number);
        let (id, [a, b]) = (self.id(number), self.subject(number));
        let (version, added) = match edit {
            Edit::None => ("1.0.0".to_owned(), 0),
            Edit::Add(fields) => (format!("1.{fields}.0"), fields),
            Edit::Break => ("2.0.0".to_owned(), 0),
        };
        let mut text = format!(
            "apiVersion: v3.1.0
kind: DataContract
id: {id}
name: {a} {b} {number}
version: {version}
status: active
domain: {domain}
tags: [{tag}]
description:
  purpose: {purpose}
servers:
  - server: production
    type: {platform}
    host: data.shop.example
slaProperties:
  - {{property: latency, value: 24, unit: h}}
",
            domain = self.words[dice.usize(..DOMAINS)],
            tag = self.word(dice),
            purpose = self.sentence(dice),
            platform = PLATFORMS[dice.usize(..PLATFORMS.len())],
        );
        let (start, place) = (number - number % BLOCK, number % BLOCK);
        let sources = match place {
            80..95 => 1..80,
            95.. => 80..95,
            _ => 0..0,
        };
        if !sources.is_empty() {
            let upstream = self.id(start + dice.usize(sources));
            text +=
                &format!("customProperties:\n  - {{property: upstream, value: [{upstream}]}}\n");
        }
        text += &format!("schema:\n  - name: {id}\n    properties:\n");
        let mut field = |name: &str, kind: &str, meaning: &str, more: &str| {
            let indent = "\n        ";
            let more = more.replace('\n', indent);
            writeln!(
                text,
                "      - name: {name}{indent}logicalType: {kind}{indent}description: {meaning}{more}"
            )
            .ok();
        };
        field(
            "id",
            "string",
            "Never reused.",
            "\nprimaryKey: true\nrequired: true",
        );
        if edit != Edit::Break {
            field("total", "number", "The sum, before tax.", "");
        }
        let has_pii = dice.u8(..5) == 0;
        if has_pii {
            let flag = "\ncustomProperties: [{property: pii, value: email}]";
            field("email", "string", "Where the receipt goes.", flag);
        }
        let mut names = Vec::new();
        let wanted = dice.usize(6..=30) - usize::from(has_pii);
        while names.len() < wanted {
            let (ending, kind) = ENDINGS[dice.usize(..ENDINGS.len())];
            let name = format!("{}_{}_{ending}", self.word(dice), self.word(dice));
            if !names.contains(&name) {
                field(&name, kind, &self.sentence(dice), "");
                names.push(name);
            }
        }
        for extra in 1..=added {
            field(&format!("extra_{extra}"), "string", "Added later.", "");
        }
        text
    }

    /// The last three fields of its first version.
    pub fn last_fields(&self, number: usize) -> [String; 3] {
        let text = self.document(number, Edit::None);
        let lines = text.lines().rev();
        let mut names = lines.filter_map(|line| line.strip_prefix("      - name: "));
        [(); 3].map(|()| names.next().unwrap_or_default().to_owned())
    }

    /// In equal parts: a contract's name, a field's, one word, two words, a prefix and a typo.
    pub fn query(&self, contracts: usize, dice: &mut Rng) -> String {
        let word = self.word(dice);
        match dice.u8(..6) {
            0 => self.id(dice.usize(..contracts)),
            1 => format!("{word}_{}_amount", self.word(dice)),
            2 => word.to_owned(),
            3 => format!("{word}+{}", self.word(dice)),
            4 => format!("{word}+{}", &self.word(dice)[..3]),
            _ => format!("{}x{}", &word[..2], &word[2..]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_gives_the_same_company_with_twenty_fields_a_contract() {
        let texts = |seed| {
            let company = Company::new(seed, 10);
            Vec::from_iter((0..2000).map(|number| company.document(number, Edit::None)))
        };
        assert_eq!(texts(1), texts(1));
        assert_ne!(texts(1), texts(2));
        let fields = texts(1).concat().matches("      - name:").count();
        assert!((39_000..41_000).contains(&fields), "{fields}");
    }
}
