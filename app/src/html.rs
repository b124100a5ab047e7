//! A part of a page, rendered as soon as it is built.
//!
//! Leptos's `AnyView` would do the same job, but it compiles every view for streaming and for the
//! browser too, which pages never need.

use leptos::prelude::RenderHtml;
use leptos::tachys::html::InertElement;

/// Markup that a `view!` takes as it is. Make it only with [`IntoHtml`], which escapes text.
pub type Html = InertElement;

pub(crate) trait IntoHtml {
    fn into_html(self) -> Html;
}

impl<T: RenderHtml> IntoHtml for T {
    fn into_html(self) -> Html {
        Html::new(self.to_html())
    }
}
