//! The Usage page: spend by day, stacked by model or by workspace.

use std::collections::BTreeMap;

use belay_model::{DailySpend, Result, Spend, dollars, short_count};
use leptos::prelude::*;

use crate::Backend;
use crate::address::Fields;
use crate::widgets::empty;

const RANGES: [u32; 3] = [7, 30, 90];
/// The stylesheet has this many colours. The smallest series share the last.
const COLOURS: usize = 6;

pub async fn usage(backend: &Backend, fields: &Fields) -> Result<AnyView> {
    let days = fields.parsed("days").filter(|days| RANGES.contains(days)).unwrap_or(30);
    let by_workspace = fields.get("by") == Some("workspace");
    let spend = backend.spend(days).await?;
    let series_of = |it: &DailySpend| if by_workspace { backend.short(&it.cwd) } else { it.spend.model.clone() };
    let mut series = BTreeMap::<String, Spend>::new();
    for it in &spend {
        let total = series.entry(series_of(it)).or_default();
        total.usage += it.spend.usage;
        total.cost_usd += it.spend.cost_usd;
    }
    let mut series = Vec::from_iter(series);
    series.sort_by(|a, b| b.1.cost_usd.total_cmp(&a.1.cost_usd));
    let colour = |it: &DailySpend| series.iter().position(|(name, _)| *name == series_of(it)).unwrap_or(0);

    let chip = |name: &str, value: String, on: bool, label: String| {
        view! { <a class="chip" aria-current=on.then_some("true") href=fields.clone().with(name, value).href()>{label}</a> }
    };
    let total = series.iter().fold(0.0, |total, (_, spend)| total + spend.cost_usd);
    let body = match spend.is_empty() {
        true => empty("Nothing was spent in these days", "Start a run, and its cost appears here."),
        false => (chart(&spend, days, &colour), table(&series, by_workspace)).into_any(),
    };
    Ok(view! {
        <div class="filters">
            <p class="total grow">{dollars(total)}</p>
            {RANGES.map(|range| chip("days", range.to_string(), range == days, format!("{range} days")))}
            {["model", "workspace"].map(|by| chip("by", by.to_owned(), (by == "workspace") == by_workspace, format!("by {by}")))}
        </div>
        {body}
        <p class="muted">"At list prices. With a subscription, this is what the same tokens would have cost."</p>
    }
    .into_any())
}

fn chart(spend: &[DailySpend], days: u32, colour: &dyn Fn(&DailySpend) -> usize) -> AnyView {
    let today = jiff::Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::system()).date();
    let mut dates: Vec<_> = std::iter::successors(Some(today), |day| day.yesterday().ok())
        .take(days as usize)
        .map(|day| day.to_string())
        .collect();
    dates.reverse();
    let on = |date: &str| spend.iter().filter(|it| it.day == date).collect::<Vec<_>>();
    let highest = dates
        .iter()
        .map(|date| on(date).iter().map(|it| it.spend.cost_usd).sum::<f64>())
        .fold(f64::MIN_POSITIVE, f64::max);

    let mut bars = String::new();
    for (x, date) in dates.iter().enumerate() {
        let (mut parts, mut top) = (on(date), 100.0);
        parts.sort_by_key(|part| colour(part));
        for part in parts {
            let height = part.spend.cost_usd / highest * 100.0;
            top -= height;
            let title = crate::render::escape(&format!(
                "{date}: {} on {} in {}",
                dollars(part.spend.cost_usd),
                part.spend.model,
                part.cwd
            ));
            bars += &format!(
                r#"<rect class="{}" x="{x}.12" y="{top:.2}" width=".76" height="{height:.2}"><title>{title}</title></rect>"#,
                class(colour(part))
            );
        }
    }
    let svg = format!(
        r#"<svg viewBox="0 0 {days} 100" preserveAspectRatio="none" role="img" aria-label="Spend by day">{bars}</svg>"#
    );
    view! {
        <figure class="chart">
            <small>{dollars(highest)}</small>
            <div inner_html=svg></div>
            <figcaption><small>{dates.first().cloned()}</small><small>"today"</small></figcaption>
        </figure>
    }
    .into_any()
}

fn table(series: &[(String, Spend)], by_workspace: bool) -> AnyView {
    let row = |(index, (name, Spend { usage, cost_usd, .. })): (usize, &(String, Spend))| {
        let tokens = [
            usage.input_tokens,
            usage.output_tokens,
            usage.cache_read_input_tokens + usage.cache_creation_input_tokens,
        ];
        view! {
            <tr>
                <td><span class=format!("dot {}", class(index))></span>" "{name.clone()}</td>
                {tokens.map(|count| view! { <td>{short_count(count)}</td> })}
                <td>{dollars(*cost_usd)}</td>
            </tr>
        }
    };
    let heads = [if by_workspace { "Workspace" } else { "Model" }, "Input", "Output", "Cache", "Cost"]
        .map(|head| view! { <th>{head}</th> });
    view! { <table class="figures"><thead><tr>{heads}</tr></thead><tbody>{series.iter().enumerate().map(row).collect_view()}</tbody></table> }.into_any()
}

fn class(series: usize) -> String {
    format!("series-{}", series.min(COLOURS - 1))
}
