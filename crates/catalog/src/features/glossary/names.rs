//! Which words lead to a term. A link by a former name goes on working, until another term takes it.

use super::thesaurus::links_in;
use super::{Term, slug, warning};
use crate::base::db::{Store, Tx};
use crate::base::{Error, Result};

impl Term {
    /// The slugs of what it is called today.
    fn own_links(&self) -> Vec<String> {
        let names = [&self.slug, &self.name].into_iter().chain(&self.synonyms);
        names.map(|name| slug(name)).collect()
    }

    /// The slugs by which a contract can link to it.
    pub(super) fn links(&self) -> Vec<String> {
        links_in(&self.names)
    }
}

fn column(links: &[String]) -> String {
    format!("|{}|", links.join("|"))
}

/// Of these slugs, those that a current version links to, each with how often.
pub(super) async fn in_use(store: &mut Store, links: &[String]) -> Result<Vec<(String, usize)>> {
    let mut counts = Vec::new();
    for links in links.chunks(5000) {
        let query =
            sql!("SELECT term, COUNT(*) FROM term_links WHERE term IN [list] GROUP BY term");
        counts.extend(query.list(links).all::<(String, usize), _>(store).await?);
    }
    Ok(counts)
}

/// Makes its name and synonyms lead to this term alone. Returns the column `names`, and the teams
/// that were warned because their fields now lead here and not to another term.
pub(super) async fn claim(
    tx: &mut Tx,
    term: &Term,
    old: Option<&Term>,
) -> Result<(String, Vec<String>)> {
    let synonyms = term.synonyms.iter().map(|synonym| ("synonyms", synonym));
    let names: Vec<(&'static str, &String)> = synonyms.chain([("name", &term.name)]).collect();
    let mut warned = Vec::new();
    for (field, name) in names {
        let other = super::named(tx, name).await?;
        let Some(other) = other.filter(|other| old.is_none() || other.slug != term.slug) else {
            continue;
        };
        let link = slug(name);
        if other.own_links().contains(&link) {
            let message = format!(
                "The glossary already has `{name}`, under the term `{}` of {}.",
                other.name, other.owner
            );
            return Err(Error::invalid(field, message));
        }
        let mut kept = other.links();
        kept.retain(|own| *own != link);
        let text = "UPDATE terms SET names = $2 WHERE slug = $1";
        sql!(text, other.slug, column(&kept)).run(tx).await?;
        warned.extend(warning::of_new_term(tx, &link, &other, term).await?);
    }
    let mut links = term.own_links();
    let mut former = old.map(Term::links).unwrap_or_default();
    former.retain(|link| !links.contains(link));
    links.extend(in_use(tx, &former).await?.into_iter().map(|(link, _)| link));
    Ok((column(&links), warned))
}
