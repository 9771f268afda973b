//! The rope: a knot for the marker and for each checkpoint.

use belay_model::{Entry, Result, Row, Span, counted, subject};
use leptos::prelude::*;

use crate::Backend;
use crate::address::Fields;

/// The Timeline panel leads to earlier ones.
const KNOTS: u32 = 200;

pub async fn rope(backend: &Backend, fields: &Fields) -> Result<AnyView> {
    let run = backend.run(&fields.text("run")).await?;
    let rows = backend.checkpoints(&run.id, KNOTS).await?;
    if rows.is_empty() {
        return Ok(().into_any());
    }
    let view = fields.only(&["split"]).with("panel", "changes");
    let knot = |row: &Row| {
        let (number, class, about) = match &row.entry {
            Entry::Step(step) => {
                (step.step, "knot", format!("{} {:.80}", step.tool, subject(&step.input, run.folder())))
            }
            Entry::Rewind(rewind) => (rewind.step, "knot back", rewind.summary()),
            _ => return None,
        };
        let is_shown = matches!(fields.span(), Span::Steps { first, last } if (first..=last).contains(&number));
        let label = format!("Step {number}: {about} ({})", counted(row.entry.files_changed().len(), "file"));
        let href = view.clone().with("step", number).href();
        Some(
            view! { <a class=class href=href aria-current=is_shown.then_some("step") aria-label=label.clone() title=label.clone()>{number}</a> },
        )
    };
    Ok(view! {
        <nav class="rope" aria-label="The rope">
            <div>
                <a class="knot marker" href=view.clone().with("dialog", "rewind").href() title="Rewind to the marker">"marker"</a>
                {rows.iter().filter_map(knot).collect_view()}
                <a class="knot now" href=view.href() aria-current=(fields.span() == Span::Run).then_some("step") title="All changes">"now"</a>
            </div>
        </nav>
    }
    .into_any())
}
