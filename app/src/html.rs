//! A part of a page, rendered as soon as it is built.
//!
//! Leptos's `AnyView` would do the same job, but it compiles every view for streaming and for the
//! browser too, which pages never need.

use leptos::prelude::RenderHtml;
use leptos::tachys::html::InertElement;
use leptos::tachys::view::Position;

/// Markup that a `view!` takes as it is. Make it only with [`IntoHtml`], which escapes text.
pub type Html = InertElement;

pub(crate) trait IntoHtml {
    fn into_html(self) -> Html;
}

impl<T: RenderHtml> IntoHtml for T {
    fn into_html(self) -> Html {
        // Leptos counts too little, and growing the text twice or more was a page's commonest allocation.
        let mut html = String::with_capacity(self.html_len() * 9 / 8 + 128);
        let start = &mut Position::FirstChild;
        self.to_html_with_buf(&mut html, start, true, false, Vec::new());
        Html::new(html)
    }
}
