//! Which contracts a product offers: those in its output ports, and those of its own team that
//! name it. So no other team can put a contract, and with it a bad health, into a product.

use std::collections::HashMap;

use contract::{Problem, Severity, Status};

use super::{ProductsArea, key};
use crate::base::contracts::Submission;
use crate::base::db::{Store, Tx};
use crate::base::{Actor, Result, words};

/// The contracts that the product `p` offers.
pub(super) const OUTPUTS: &str = "
    SELECT contract FROM product_ports WHERE product = p.id AND side = 'output'
    UNION SELECT m.contract FROM product_members m JOIN contracts mc ON mc.id = m.contract
    WHERE m.folded_name IN (p.folded_id, p.folded_name) AND mc.owner = p.owner";

/// [`OUTPUTS`] of the product whose id is `$1`.
pub(super) fn of_first_parameter() -> String {
    let columns = ["id", "folded_id", "folded_name", "owner"].into_iter();
    columns.fold(OUTPUTS.to_owned(), |text, column| {
        let value = format!("(SELECT {column} FROM products WHERE id = $1)");
        text.replace(&format!("p.{column}"), &value)
    })
}

/// A product that offers a contract.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ProductLink {
    pub id: String,
    pub name: String,
    pub owner: String,
}

impl ProductLink {
    /// Whether a contract's `dataProduct` means it.
    pub fn is_called(&self, name: &str) -> bool {
        [key(&self.id), key(&self.name)].contains(&key(name))
    }
}

/// [`OUTPUTS`] from the other side: the products of each contract, in the order of their ids.
pub(crate) async fn of_contracts(
    store: &mut Store,
    ids: &[String],
) -> Result<HashMap<String, Vec<ProductLink>>> {
    let mut offers: Vec<(String, String, String, String)> = sql!(
        "SELECT o.contract, p.id, p.name, p.owner
         FROM product_ports o JOIN products p ON p.id = o.product
         WHERE o.contract IN [list] AND o.side = 'output'
         UNION SELECT m.contract, p.id, p.name, p.owner
         FROM product_members m JOIN contracts c ON c.id = m.contract
         JOIN products p ON p.folded_id = m.folded_name OR p.folded_name = m.folded_name
         WHERE m.contract IN [list] AND p.owner = c.owner"
    )
    .list(ids)
    .all(store)
    .await?;
    offers.sort();
    let mut products: HashMap<_, Vec<_>> = HashMap::new();
    for (contract, id, name, owner) in offers {
        let link = ProductLink { id, name, owner };
        products.entry(contract).or_default().push(link);
    }
    Ok(products)
}

/// Call it while the product's rows are there: after they are made, and before they go.
pub(super) async fn note_change(tx: &mut Tx, product: &str, number: i64) -> Result<()> {
    // SQLite needs the WHERE to tell ON CONFLICT from the ON of a join.
    let text = format!(
        "INSERT INTO product_output_changes (contract, number)
         SELECT contract, $2 FROM ({}) o WHERE 1 = 1
         ON CONFLICT (contract) DO UPDATE SET number = excluded.number",
        of_first_parameter()
    );
    sql!(text, product, number).run(tx).await.map(drop)
}

/// The contracts whose products have changed since the change with this number.
pub(crate) async fn outputs_changed_since(store: &mut Store, number: i64) -> Result<Vec<String>> {
    let text = "SELECT contract FROM product_output_changes WHERE number > $1";
    sql!(text, number).all(store).await
}

/// Warns if the contract names a product that will not offer it. `team` is who would own it if it
/// is new.
pub(crate) async fn warn(
    store: &mut Store,
    submission: &mut Submission,
    team: Option<&str>,
) -> Result<()> {
    let model = &submission.model;
    let name = model.data_product.as_deref();
    let Some(name) = name.filter(|name| model.status != Status::Retired && !name.contains('\0'))
    else {
        return Ok(());
    };
    let named: Vec<(String, Option<String>, Option<String>)> = sql!(
        "SELECT p.owner, (SELECT owner FROM contracts WHERE id = $2) AS present_owner,
             (SELECT contract FROM product_ports
              WHERE product = p.id AND side = 'output' AND contract = $2) AS port
         FROM products p WHERE p.folded_id = $1 OR p.folded_name = $1",
        key(name),
        model.id
    )
    .all(store)
    .await?;
    let is_offered = named.iter().any(|(owner, present_owner, port)| {
        port.is_some() || present_owner.as_deref().or(team) == Some(owner)
    });
    if let Some((owner, ..)) = named.first().filter(|_| !is_offered) {
        let message = format!(
            "the data product `{}` belongs to {owner}, and offers this contract only once that team lists it under `outputPorts`",
            words::one_line(name, 255)
        );
        submission.warnings.push(Problem {
            rule: "foreign-product",
            severity: Severity::Warning,
            message,
            hint: None,
            position: None,
        });
    }
    Ok(())
}

impl ProductsArea<'_> {
    /// The first few contracts of other teams that name the product, and that it does not list.
    pub async fn unlisted_contracts(self, actor: &Actor, id: &str) -> Result<Vec<String>> {
        let mut store = self.db.browse(actor).await?;
        let product = super::reading::find(&mut store, id).await?;
        let text = format!(
            "SELECT contract FROM product_members
             WHERE folded_name IN ($2, $3) AND contract NOT IN ({}) ORDER BY contract LIMIT 20",
            of_first_parameter()
        );
        sql!(text, product.id, key(&product.id), key(&product.name))
            .all(&mut store)
            .await
    }
}
