//! The other formats that a contract is published in. Each is translated into an ODCS 3 tree whose
//! nodes keep their places in the original text, so one reader and one lint serve them all.

mod dcs;
mod detect;
mod draft;
mod odcs2;
mod short;

pub(crate) use detect::detect;

use crate::yaml::Node;
use crate::{Format, Problem};

/// `None` for a document that is ODCS 3 already.
pub(crate) fn translate<'a>(
    root: &Node<'a>,
    format: Format,
    problems: &mut Vec<Problem>,
) -> Option<Node<'a>> {
    match format {
        Format::Odcs3 => None,
        Format::Odcs2 => Some(odcs2::translate(root, problems)),
        Format::DataContractSpecification => Some(dcs::translate(root, problems)),
        Format::Short => Some(short::translate(root, problems)),
    }
}
