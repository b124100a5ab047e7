//! The forms and links of a page, as a browser would send and follow them.

use std::collections::BTreeSet;

use crate::permissions::scene::{Scene, Stage};
use crate::permissions::table::Row;

pub struct Form {
    pub action: String,
    pub hidden: Vec<(String, String)>,
}

fn attribute(tag: &str, name: &str) -> Option<String> {
    let (_, rest) = tag.split_once(&format!(" {name}=\""))?;
    let value = rest.split('"').next()?;
    Some(value.replace("&quot;", "\"").replace("&amp;", "&"))
}

fn tags<'a>(html: &'a str, start: &'a str) -> impl Iterator<Item = &'a str> {
    let found = html.match_indices(start);
    found.filter_map(|(at, _)| html[at..].split('>').next())
}

/// Those that post, once more for each button with an action of its own.
pub fn forms(html: &str) -> Vec<Form> {
    let form = |text: &str| {
        let (tag, content) = text.split("</form>").next()?.split_once('>')?;
        attribute(tag, "method").filter(|method| method == "post")?;
        let hidden = tags(content, "<input").filter(|tag| tag.contains("type=\"hidden\""));
        let named = |tag| Some((attribute(tag, "name")?, attribute(tag, "value")?));
        let hidden: Vec<(String, String)> = hidden.filter_map(named).collect();
        let mut actions = BTreeSet::from([attribute(tag, "action")?]);
        actions.extend(tags(content, "<button").filter_map(|tag| attribute(tag, "formaction")));
        Some(Vec::from_iter(actions.into_iter().map(|action| Form {
            action,
            hidden: hidden.clone(),
        })))
    };
    html.split("<form")
        .skip(1)
        .filter_map(form)
        .flatten()
        .collect()
}

pub async fn load(scene: &Scene, stage: &Stage, page: &str, who: &str) -> String {
    let row = Row::parse(0, &format!("GET {page}"));
    let answer = scene.call(stage, &row, who).await;
    answer.text().await.unwrap()
}

/// Every page that links lead to, once for each path and set of parameters, with its forms.
pub async fn crawl(scene: &Scene, stage: &Stage, who: &str) -> Vec<(String, Form)> {
    let (mut waiting, mut known) = (vec!["/home".to_owned()], BTreeSet::new());
    let mut found = Vec::new();
    while let Some(page) = waiting.pop() {
        let html = load(scene, stage, &page, who).await;
        for link in tags(&html, "<a ").filter_map(|tag| attribute(tag, "href")) {
            let link = link.split('#').next().unwrap_or_default();
            let (path, query) = link.split_once('?').unwrap_or((link, ""));
            let names = query.split('&').map(|pair| match pair.starts_with("tab=") {
                true => pair,
                false => pair.split('=').next().unwrap_or_default(),
            });
            let kind = (path.to_owned(), String::from_iter(names));
            let is_page = path.starts_with('/') && path != "/" && !path.starts_with("/api");
            if is_page && known.insert(kind) {
                waiting.push(link.to_owned());
            }
        }
        found.extend(forms(&html).into_iter().map(|form| (page.clone(), form)));
    }
    found
}
