//! A time is shown as a distance, with the exact time on hover.

use catalog::words;
use jiff::Timestamp;
use leptos::prelude::*;

use crate::Frame;
use crate::html::{Html, IntoHtml};

/// `9 days`, in the unit that a person would use.
pub(crate) fn span(from: Timestamp, to: Timestamp) -> String {
    let seconds = (to.as_second() - from.as_second()).unsigned_abs() as usize;
    let (size, unit) = match seconds {
        0..60 => (1, "second"),
        60..3600 => (60, "minute"),
        3600..129_600 => (3600, "hour"),
        129_600..7_776_000 => (86_400, "day"),
        7_776_000..63_072_000 => (2_629_800, "month"),
        _ => (31_557_600, "year"),
    };
    words::count((seconds + size / 2) / size, unit)
}

pub(crate) fn distance(frame: &Frame, time: Timestamp) -> String {
    match time.as_second() - frame.now.as_second() {
        -10..=0 => "just now".to_owned(),
        ..-10 => format!("{} ago", span(time, frame.now)),
        _ => format!("in {}", span(frame.now, time)),
    }
}

/// `15 March`, with the year unless it is this one.
pub(crate) fn day(frame: &Frame, time: Timestamp) -> String {
    let this_year = frame.now.strftime(" %Y").to_string();
    words::date(time).trim_end_matches(&this_year).to_owned()
}

fn shown_as(time: Timestamp, text: String) -> Html {
    view! { <time datetime=time.to_string() title=words::exact_time(time)>{text}</time> }
        .into_html()
}

pub(crate) fn ago(frame: &Frame, time: Timestamp) -> Html {
    shown_as(time, distance(frame, time))
}

/// `15 March, 09:00 UTC`.
pub(crate) fn moment(frame: &Frame, time: Timestamp) -> Html {
    shown_as(
        time,
        format!("{}, {}", day(frame, time), time.strftime("%H:%M UTC")),
    )
}

/// Both the date and the distance.
pub(crate) fn deadline(frame: &Frame, time: Timestamp) -> Html {
    shown_as(
        time,
        format!("{} ({})", day(frame, time), distance(frame, time)),
    )
}
