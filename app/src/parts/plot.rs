//! A small plot over time. Its words are HTML, so they keep their size at any width.

use jiff::Timestamp;
use leptos::prelude::*;

use super::time::distance;
use crate::Frame;
use crate::html::{Html, IntoHtml};

const WIDTH: f64 = 300.0;
const HEIGHT: f64 = 90.0;

pub(crate) struct Plot {
    pub(crate) title: &'static str,
    /// Oldest first.
    pub(crate) points: Vec<(Timestamp, f64)>,
    /// The promised value, drawn as a line.
    pub(crate) limit: Option<f64>,
    /// Whether a value is at fault.
    pub(crate) is_bad: fn(f64, Option<f64>) -> bool,
    pub(crate) label: fn(f64) -> String,
}

impl Plot {
    pub(crate) fn draw(&self, frame: &Frame) -> Html {
        let (Some((start, _)), Some((_, last))) = (self.points.first(), self.points.last()) else {
            return view! {
                <figure class="plot"><figcaption>{self.title}</figcaption><p class="none small muted">"Not measured yet"</p></figure>
            }
            .into_html();
        };
        let values = || self.points.iter().map(|(_, value)| *value);
        let (least, most) = (
            values().fold(f64::MAX, f64::min),
            values().fold(0.0, f64::max),
        );
        let top = most.max(self.limit.unwrap_or_default()).max(1.0) * 1.1;
        let length = (frame.now.as_second() - start.as_second()).max(1) as f64;
        let y = |value: f64| HEIGHT * (1.0 - value / top);
        let place = |(time, value): &(Timestamp, f64)| {
            let x = WIDTH * (time.as_second() - start.as_second()) as f64 / length;
            format!("{:.1} {:.1}", x.min(WIDTH), y(*value))
        };
        // A line of no length with round ends is a dot that stretching does not distort.
        let dot = |point: &(Timestamp, f64)| format!("M{}h0", place(point));
        let line = format!(
            "M{}",
            self.points.iter().map(place).collect::<Vec<_>>().join("L")
        );
        let faults: String = self
            .points
            .iter()
            .filter(|(_, value)| (self.is_bad)(*value, self.limit))
            .map(dot)
            .collect();
        let limit = self
            .limit
            .map(|limit| format!("M0 {:.1}H{WIDTH}", y(limit)))
            .unwrap_or_default();
        let range = match ((self.label)(least), (self.label)(most)) {
            (least, most) if least == most => least,
            (least, most) => format!("{least} to {most}"),
        };
        let promised = self
            .limit
            .map(|_| view! { <span class="limit">"promise"</span> });
        view! {
            <figure class="plot">
                <figcaption>{self.title}<b>{(self.label)(*last)}</b></figcaption>
                <svg viewBox=format!("0 0 {WIDTH} {HEIGHT}") preserveAspectRatio="none" role="img" aria-label=format!("{}: {range}", self.title)>
                    <path class="limit" d=limit />
                    <path class="course" d=line />
                    <path class="last" d=self.points.last().map(dot) />
                    <path class="faults" d=faults />
                </svg>
                <p class="ends small muted"><span>{distance(frame, *start)}</span><span>"now"</span></p>
                <p class="ends small muted"><span>{range.clone()}</span>{promised}</p>
            </figure>
        }
        .into_html()
    }
}
