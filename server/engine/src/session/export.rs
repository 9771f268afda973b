//! Writes a run out, piece by piece, so that memory does not grow with the run.

use belay_model::{Changes, ExportFormat, OrProblem, Result, Run, RunId, Span};
use futures::channel::mpsc::{self, Sender};
use futures::stream::BoxStream;
use futures::{SinkExt, StreamExt, TryStreamExt};

use super::archive::{FORMAT, Header, Line};
use super::markdown;
use crate::Engine;
use crate::hidden::Hidden;
use crate::run::State;
use crate::store::Extras;

const EXPORT: &str = "export the run";

struct Export {
    engine: Engine,
    out: Sender<Result<String>>,
}

impl Engine {
    pub(crate) fn export_run(&self, run: &RunId, format: ExportFormat) -> BoxStream<'static, Result<String>> {
        let (out, pieces) = mpsc::channel(4);
        let (mut export, id) = (Export { engine: self.clone(), out }, run.clone());
        tokio::spawn(async move {
            if let Err(problem) = export.write(&id, format).await {
                drop(export.out.send(Err(problem)).await);
            }
        });
        pieces.boxed()
    }
}

impl Export {
    async fn write(&mut self, id: &RunId, format: ExportFormat) -> Result<()> {
        let run = self.engine.store.run(id).await?;
        match format {
            ExportFormat::Markdown => self.markdown(run).await,
            ExportFormat::Jsonl => self.jsonl(run).await,
        }
    }

    async fn markdown(&mut self, run: Run) -> Result<()> {
        self.send(markdown::heading(&run)).await?;
        let mut pages = self.engine.store.whole_rows(&run.id);
        while let Some(page) = pages.try_next().await? {
            self.send(page.into_iter().map(|(row, extras)| markdown::row(&row, extras.output, run.folder())).collect())
                .await?;
        }
        if run.files_changed.is_empty() {
            return Ok(());
        }
        let mut hidden = Hidden::traced(&self.engine.store.run_state::<State>(&run.id).await?.traces);
        let changes = match self.engine.patch(&run.id, Span::Run).await {
            Ok(patch) => {
                hidden.learn(&patch)?;
                Ok(self.engine.store.redact(hidden.shown(&String::from_utf8_lossy(&patch))))
            }
            Err(problem) => Err(problem.message),
        };
        self.send(markdown::changes(&run, changes)).await
    }

    async fn jsonl(&mut self, run: Run) -> Result<()> {
        let (store, id) = (self.engine.store.clone(), run.id.clone());
        let (state, sessions) = (store.run_state::<State>(&id).await?, store.sessions_of(&id).await?);
        let header =
            Header { format: FORMAT, run, resume: state.resume, deny: state.options.deny, sessions: sessions.clone() };
        self.line(Line::BelayExport(Box::new(header))).await?;
        let mut pages = store.whole_rows(&id);
        while let Some(page) = pages.try_next().await? {
            let line = |(row, Extras { anchor, output })| encode(&Line::Row { row: Box::new(row), anchor, output });
            self.send(page.into_iter().map(line).collect::<Result<_>>()?).await?;
        }
        for session in sessions.into_keys() {
            for name in store.cursors(&session).await?.into_keys() {
                let mut chunks = store.file_text(&session, &name);
                while let Some(text) = chunks.try_next().await? {
                    self.line(Line::File { session: session.clone(), name: name.clone(), text }).await?;
                }
            }
        }
        self.line(Line::End).await
    }

    async fn line(&mut self, line: Line) -> Result<()> {
        self.send(encode(&line)?).await
    }

    async fn send(&mut self, text: String) -> Result<()> {
        self.out.send(Ok(text)).await.or_could_not(EXPORT)
    }
}

fn encode(line: &Line) -> Result<String> {
    Ok(serde_json::to_string(line).or_could_not(EXPORT)? + "\n")
}
