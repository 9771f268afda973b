//! What the tools return: pages that fit a model's context, each of which says how to get the next.

use belay_model::{FileChange, PatchedDiff, Row, Run, RunId, RunWorktree, Seq, Skipped, Status, Timestamp, Usage};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

/// About 4,000 tokens.
const PAGE_BYTES: usize = 16_000;
/// One text in a row.
const TEXT_BYTES: usize = 800;
/// Items in a list that is not paged.
const ITEMS: usize = 50;

#[derive(Serialize, JsonSchema)]
pub struct Report {
    /// The `run_id` of the other tools.
    id: RunId,
    status: Status,
    title: String,
    cwd: String,
    worktree: Option<RunWorktree>,
    mode: belay_model::Level,
    is_error: bool,
    /// The last turn's answer, or why it failed.
    result: Option<String>,
    /// Present if `result` goes on.
    next_offset: Option<usize>,
    steps: u32,
    /// The first 50.
    files_changed: Vec<String>,
    files_changed_count: usize,
    /// How many calls were denied.
    denied: u32,
    /// The allow rules that those calls lacked.
    would_allow: Vec<String>,
    session_id: Option<String>,
    total_cost_usd: f64,
    usage: Usage,
    #[serde(rename = "degradedReason")]
    degraded_reason: Option<String>,
}

impl Report {
    pub fn new(run: Run, offset: usize) -> Self {
        let (result, next_offset) = run.result.map(|result| text_page(&result, offset)).unzip();
        Self {
            id: run.id,
            status: run.status,
            title: run.title,
            cwd: run.cwd,
            worktree: run.worktree,
            mode: run.mode,
            is_error: run.is_error,
            result,
            next_offset: next_offset.flatten(),
            steps: run.steps,
            files_changed_count: run.files_changed.len(),
            files_changed: first(run.files_changed),
            denied: run.denied,
            would_allow: first(run.would_allow),
            session_id: run.session_id,
            total_cost_usd: run.total_cost_usd,
            usage: run.usage,
            degraded_reason: run.degraded_reason,
        }
    }
}

#[derive(Default, Serialize, JsonSchema)]
pub struct TimelinePage {
    /// Each has `seq`, `at` and `kind`. A `step` has `step`, `tool`, `input`, `decision`, `outcome` and `output`.
    rows: Vec<serde_json::Map<String, Value>>,
    /// Present if there are more rows.
    next_after: Option<Seq>,
    /// Present if the output of the step that was asked for goes on.
    next_offset: Option<usize>,
}

impl TimelinePage {
    /// `rows` holds one more than `limit` if there is a next page.
    pub fn new(rows: &[Row], limit: usize) -> Self {
        let (mut page, mut bytes) = (Self::default(), 0);
        for (index, row) in rows.iter().enumerate() {
            let row = shortened(json!(row));
            bytes += row.to_string().len();
            if index > 0 && (index == limit || bytes > PAGE_BYTES) {
                page.next_after = Some(rows[index - 1].seq);
                break;
            }
            page.rows.extend(row.as_object().cloned());
        }
        page
    }

    pub fn of_step(row: &Row, output: &str, offset: usize) -> Self {
        let (mut row, (output, next_offset)) = (shortened(json!(row)), text_page(output, offset));
        row["output"] = output.into();
        Self { rows: Vec::from_iter(row.as_object().cloned()), next_after: None, next_offset }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct HistoryPage {
    runs: Vec<Listed>,
    /// Present if there are older runs.
    next_cursor: Option<RunId>,
    /// The folders in and below which runs may be started and read.
    workspaces: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Listed {
    id: RunId,
    status: Status,
    title: String,
    cwd: String,
    updated_at: Timestamp,
}

impl HistoryPage {
    /// `runs` holds one more than `limit` if there is a next page.
    pub fn new(runs: Vec<Run>, limit: usize, workspaces: Vec<String>) -> Self {
        let next_cursor = runs.get(limit).map(|_| runs[limit - 1].id.clone());
        let listed = |Run { id, status, title, cwd, updated_at, .. }| Listed { id, status, title, cwd, updated_at };
        Self { runs: runs.into_iter().take(limit).map(listed).collect(), next_cursor, workspaces }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct DiffPage {
    /// The first 50, on the first page. The patch has them all.
    files: Vec<FileChange>,
    file_count: usize,
    /// Paths whose changes could not be recorded.
    skipped: Vec<Skipped>,
    patch: String,
    /// Present if `patch` goes on.
    next_offset: Option<usize>,
}

impl DiffPage {
    pub fn new(PatchedDiff { diff, patch }: PatchedDiff, offset: usize) -> Self {
        let (file_count, (patch, next_offset)) = (diff.files.len(), text_page(&patch, offset));
        let diff = if offset == 0 { diff } else { Default::default() };
        Self { files: first(diff.files), file_count, skipped: first(diff.skipped), patch, next_offset }
    }
}

/// The text from byte `offset` on, and where the next page starts.
fn text_page(text: &str, offset: usize) -> (String, Option<usize>) {
    let start = text.floor_char_boundary(offset);
    let end = text.floor_char_boundary(start + PAGE_BYTES);
    (text[start..end].to_owned(), (end < text.len()).then_some(end))
}

fn first<T>(items: Vec<T>) -> Vec<T> {
    items.into_iter().take(ITEMS).collect()
}

/// Cuts long texts and lists at any depth, and says how much is gone.
fn shortened(value: Value) -> Value {
    match value {
        Value::String(text) if text.len() > TEXT_BYTES => {
            let end = text.floor_char_boundary(TEXT_BYTES);
            format!("{}… [{} more bytes]", &text[..end], text.len() - end).into()
        }
        Value::Array(items) => {
            let rest = (items.len() > ITEMS).then(|| format!("… [{} more]", items.len() - ITEMS).into());
            first(items).into_iter().map(shortened).chain(rest).collect()
        }
        Value::Object(fields) => fields.into_iter().map(|(name, value)| (name, shortened(value))).collect(),
        other => other,
    }
}
