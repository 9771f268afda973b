//! The window of one thread's rows, and how pages and pushes move it.

use std::collections::HashMap;

use belay_model::{RunId, Seq};
use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use serde::{Deserialize, Serialize};

use super::RowView;
use crate::api::Reply;
use crate::run::OpenRun;

const PAGE_ROWS: usize = 50;
const WINDOW_ROWS: usize = 3 * PAGE_ROWS;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Cursor {
    End,
    Before(Seq),
    After(Seq),
    Around(Seq),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RowPage {
    pub rows: Vec<RowView>,
    pub earlier: bool,
    pub later: bool,
    /// The log's end before the rows were read.
    pub rev: Seq,
    /// For [`Cursor::Around`]: that row, and then the steps whose threads hold it.
    pub focus: Vec<Seq>,
}

#[derive(Clone, Copy)]
pub struct Feed {
    pub rows: RwSignal<Vec<(Seq, ArcRwSignal<RowView>)>>,
    pub earlier: RwSignal<bool>,
    pub later: RwSignal<bool>,
    parent: Option<Seq>,
}

/// The main conversation, and each sub-agent's thread that is open.
#[derive(Clone, Copy)]
pub struct Threads {
    pub run: OpenRun,
    pub focus: RwSignal<Vec<Seq>>,
    pub feeds: StoredValue<HashMap<Option<Seq>, Feed>>,
}

impl Threads {
    pub fn add(self, parent: Option<Seq>, page: RowPage) -> Feed {
        let feed = Feed {
            rows: RwSignal::new(live(page.rows)),
            earlier: RwSignal::new(page.earlier),
            later: RwSignal::new(page.later),
            parent,
        };
        self.feeds.write_value().insert(parent, feed);
        feed
    }

    pub fn feed(self, parent: Option<Seq>) -> Option<Feed> {
        self.feeds.read_value().get(&parent).copied().filter(|feed| !feed.rows.is_disposed())
    }
}

impl Feed {
    pub fn first(self) -> Seq {
        self.rows.read().first().map_or(0, |(seq, _)| *seq)
    }

    pub fn last(self) -> Seq {
        self.rows.read().last().map_or(0, |(seq, _)| *seq)
    }

    /// Takes a pushed row, unless it lies outside the window. Taking one twice changes nothing.
    pub fn apply(self, row: RowView, following: bool) {
        let (place, count) =
            self.rows.with_untracked(|rows| (rows.binary_search_by_key(&row.seq, |(seq, _)| *seq), rows.len()));
        match place {
            Ok(place) => {
                let known = self.rows.read_untracked()[place].1.clone();
                if known.read_untracked().rev < row.rev {
                    known.set(row);
                }
            }
            Err(0) if count > 0 && self.earlier.get_untracked() => {}
            Err(end) if end == count && (self.later.get_untracked() || (count >= WINDOW_ROWS && !following)) => {
                self.later.set(true)
            }
            Err(place) => {
                self.rows.write().insert(place, (row.seq, ArcRwSignal::new(row)));
                if following {
                    self.trim_start();
                }
            }
        }
    }

    pub async fn read(self, run: RunId, cursor: Cursor) -> Reply<RowPage> {
        rows_page(run, self.parent, cursor).await
    }

    pub fn take(self, cursor: Cursor, page: RowPage) {
        if self.rows.is_disposed() {
            return;
        }
        // A row that stays keeps its signal, which its element is bound to.
        let known: HashMap<_, _> = self.rows.get_untracked().into_iter().collect();
        let mut rows = live(page.rows);
        for (seq, row) in &mut rows {
            if let Some(known) = known.get(seq) {
                known.set(row.get_untracked());
                *row = known.clone();
            }
        }
        let (first, last) = untrack(|| (self.first(), self.last()));
        match cursor {
            Cursor::Before(seq) if seq == first => {
                rows.extend(self.rows.get_untracked());
                self.later.update(|later| *later |= rows.len() > WINDOW_ROWS);
                rows.truncate(WINDOW_ROWS);
                self.rows.set(rows);
                self.earlier.set(page.earlier);
            }
            Cursor::After(seq) if seq == last => {
                self.rows.write().extend(rows);
                self.later.set(page.later);
                self.trim_start();
            }
            // The window has moved since this page was asked for.
            Cursor::Before(_) | Cursor::After(_) => {}
            Cursor::End | Cursor::Around(_) => {
                self.rows.set(rows);
                self.earlier.set(page.earlier);
                self.later.set(page.later);
            }
        }
        crate::live::follow_again(page.rev);
    }

    fn trim_start(self) {
        let excess = self.rows.read_untracked().len().saturating_sub(WINDOW_ROWS);
        if excess > 0 {
            self.rows.write().drain(..excess);
            self.earlier.set(true);
        }
    }
}

fn live(rows: Vec<RowView>) -> Vec<(Seq, ArcRwSignal<RowView>)> {
    rows.into_iter().map(|row| (row.seq, ArcRwSignal::new(row))).collect()
}

#[server(prefix = "/ui", endpoint = "rows", input = Json)]
async fn rows_page(run: RunId, parent: Option<Seq>, cursor: Cursor) -> Reply<RowPage> {
    let backend = crate::api::backend();
    Ok(read_page(&backend, &backend.run(run.as_str()).await?, parent, cursor).await?)
}

#[cfg(feature = "ssr")]
pub async fn read_page(
    backend: &crate::Backend,
    run: &belay_model::Run,
    parent: Option<Seq>,
    cursor: Cursor,
) -> belay_model::Result<RowPage> {
    use belay_model::RowQuery;
    let rev = backend.log_end(&run.id).await?;
    let mut focus = Vec::new();
    let mut next = if let Cursor::Around(seq) = cursor { Some(seq) } else { None };
    while let Some(seq) = next.filter(|seq| Some(*seq) != parent) {
        focus.push(seq);
        let row = backend
            .timeline(&run.id, RowQuery { before: Some(seq.saturating_add(1)), after: None, limit: Some(1) })
            .await?;
        next = row.first().and_then(|row| row.parent);
    }

    let (before, after) = match (cursor, focus.last()) {
        (Cursor::Around(_), Some(&seq)) => (Some(seq), Some(seq.saturating_sub(1))),
        (Cursor::Before(seq), _) => (Some(seq), None),
        (Cursor::After(seq), _) => (None, Some(seq)),
        _ => (Some(Seq::MAX), None),
    };
    // One row more than a page tells whether there are more.
    let read = async |before: Option<Seq>, after: Option<Seq>| match before.or(after) {
        Some(_) => backend.thread(&run.id, parent, RowQuery { before, after, limit: Some(PAGE_ROWS as u32 + 1) }).await,
        None => Ok(Vec::new()),
    };
    let (mut rows, mut rest) = futures::try_join!(read(before, None), read(None, after))?;
    let (earlier, later) = (rows.len() > PAGE_ROWS, rest.len() > PAGE_ROWS);
    rows.drain(..usize::from(earlier));
    rest.truncate(PAGE_ROWS);
    let folder = run.folder().to_owned();
    let rows =
        crate::render::off_thread(move || rows.iter().chain(&rest).map(|row| RowView::new(row, &folder)).collect())
            .await?;
    Ok(RowPage { rows, earlier, later, rev, focus })
}
