//! Reads `routes.txt`.

use reqwest::Method;

pub const FILE: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/tests/pages/permissions/routes.txt"
);

pub const EVERYBODY: [&str; 9] = [
    "stranger",
    "viewer",
    "read-only",
    "other",
    "consumer",
    "owner",
    "governance",
    "platform",
    "admin",
];

pub struct Row {
    pub line: usize,
    /// As in `GET /teams/{slug}`.
    pub route: String,
    pub method: Method,
    pub path: String,
    pub body: String,
    /// What those who may get, where that is an error.
    status: Option<u16>,
    allowed: Vec<&'static str>,
}

impl Row {
    /// Whether it takes tokens rather than sessions.
    pub fn takes_tokens(&self) -> bool {
        self.path == "/mcp" || self.path.starts_with("/api/") || self.path.starts_with("/registry")
    }

    pub fn allows(&self, who: &str) -> bool {
        let counts_for_nothing = if self.takes_tokens() {
            "viewer"
        } else {
            "read-only"
        };
        self.allowed.contains(&if who == counts_for_nothing {
            "stranger"
        } else {
            who
        })
    }

    pub fn is_success(&self, status: u16) -> bool {
        self.status
            .map_or(status < 400 || status == 409, |own| own == status)
    }

    pub fn parse(line: usize, text: &str) -> Self {
        let mut cells = text.splitn(3, '|').map(str::trim);
        let mut cell = || cells.next().unwrap_or_default();
        let (route, who, example) = (cell(), cell(), cell());
        let (method, template) = route.split_once(' ').expect("a method and a path");
        let (address, body) = match example.starts_with(['/', '?']) {
            true => example.split_once(' ').unwrap_or((example, "")),
            false => ("", example),
        };
        let mut row = Self {
            line,
            route: route.to_owned(),
            method: method.parse().expect("a method"),
            path: match address.starts_with('/') {
                true => address.to_owned(),
                false => format!("{template}{address}"),
            },
            body: body.to_owned(),
            status: None,
            allowed: Vec::new(),
        };
        for word in who.split_whitespace() {
            match (word, EVERYBODY.iter().find(|name| **name == word)) {
                (_, Some(name)) => row.allowed.push(name),
                ("anyone", _) => row.allowed.extend(EVERYBODY),
                ("signed-in", _) => row.allowed.extend(&EVERYBODY[1..]),
                ("teams", _) => row.allowed.extend(&EVERYBODY[3..8]),
                _ => {
                    row.status = Some(
                        word.parse()
                            .unwrap_or_else(|_| panic!("line {line}: who is `{word}`?")),
                    )
                }
            }
        }
        row
    }
}

pub fn read() -> Vec<Row> {
    let text = std::fs::read_to_string(FILE).unwrap();
    let lines = (1..).zip(text.lines());
    let rows = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    rows.map(|(number, line)| Row::parse(number, line))
        .collect()
}
