//! Taking a run's work back: the files through its rope, and the conversation through its anchors.

use belay_model::{
    Entry, Portion, Problem, Result, Rewind, RewindOptions, RewindPlan, RowQuery, Seq, Skipped, StepNumber, Tone,
};

use super::task::Task;
use crate::checkpoint::Rope;
use crate::claude::Anchor;
use crate::store::{Extras, RowFilter};

impl Task {
    pub(super) async fn rewind(&mut self, options: RewindOptions) -> Result<RewindPlan> {
        let (to, cut) = self.rewind_point(options).await?;
        let rope = self.engine.rope(&self.run)?;
        if !options.dry_run {
            self.require_rest("rewind it")?;
            // Its background commands would write on.
            self.dismiss_agent().await?;
        }
        let mut plan = crate::blocking(move || rope.plan_rewind(to)).await?;
        if cut <= self.state.inherited.0 && to < self.state.inherited.1 {
            let path = format!("what steps {} to {} changed", to + 1, self.state.inherited.1);
            plan.cannot_restore.push(Skipped { path, reason: "they came before this run's marker".to_owned() });
        }
        plan.cannot_restore.extend(self.state.left_behind(to));
        if options.dry_run {
            return Ok(plan);
        }
        if !plan.conflicts.is_empty() {
            return Err(Problem::conflict(
                format!(
                    "someone else has since moved, deleted or changed the same lines of {}",
                    plan.conflicts.join(", ")
                ),
                "nothing was changed; take their change back, or revert the other files one by one in the web app",
            ));
        }

        let files_changed = [plan.restore.clone(), plan.remove.clone()].concat();
        let kept = if options.files_only {
            None
        } else {
            Some(self.engine.store.anchor_before(&self.run.id, cut).await?.unwrap_or_default())
        };
        let (kept, anchor) = kept.unzip();
        let rewind = Rewind { step: self.log.last_step() + 1, to: Some(to), kept, undid: None, files_changed };
        self.take_back(rewind, anchor, move |rope, step| rope.rewind(to, step).map(drop)).await?;
        Ok(plan)
    }

    pub(super) async fn revert(&mut self, path: String, portion: Portion) -> Result<()> {
        self.require_rest("revert a change")?;
        let undid = if let Portion::Step(step) = portion { Some(step) } else { None };
        let rewind =
            Rewind { step: self.log.last_step() + 1, to: None, kept: None, undid, files_changed: vec![path.clone()] };
        self.take_back(rewind, None, move |rope, step| rope.revert(&path, portion, step)).await
    }

    /// The row comes first, so that its step number stays taken if Belay dies halfway.
    async fn take_back(
        &mut self,
        rewind: Rewind,
        anchor: Option<Anchor>,
        restore: impl FnOnce(Rope, StepNumber) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let (rope, step) = (self.engine.rope(&self.run)?, rewind.step);
        let mut row = self.log.append(Entry::Rewind(rewind.clone()), None, Extras::default()).await?;
        let restored = crate::blocking(move || restore(rope, step)).await;
        self.count_files().await?;
        if let Err(problem) = restored {
            row.entry = Entry::Notice { tone: Tone::Warning, text: format!("Not taken back: {}.", problem.message) };
            self.log.rewrite(&mut row, Extras::default()).await?;
            return Err(problem);
        }
        match anchor {
            Some(anchor) => {
                self.log.rewrite(&mut row, Extras { anchor: Some(anchor.clone()), output: None }).await?;
                self.state.resume = anchor;
                self.state.unanswered.clear();
                self.state.preface.clear();
            }
            None if rewind.files_changed.is_empty() => {}
            None => self.state.preface.push(format!(
                "<system-reminder>The user took back changes to these files, so read them again before you rely on them: {}</system-reminder>",
                rewind.files_changed.join(", ")
            )),
        }
        Ok(())
    }

    /// The last step to keep, and the first row that the model forgets.
    async fn rewind_point(&self, options: RewindOptions) -> Result<(StepNumber, Seq)> {
        let (store, id) = (&self.engine.store, &self.run.id);
        let one = RowQuery { limit: Some(1), ..RowQuery::default() };
        match (options.to, options.before) {
            (Some(_), Some(_)) => Err(Problem::invalid("both `to` and `before` are given", "give one of them")),
            (None | Some(0), None) => Ok((0, self.state.inherited.0 + 1)),
            (None, Some(before)) => {
                let last = store
                    .rows(id, RowFilter::Kinds(&["step", "rewind"]), RowQuery { before: Some(before), ..one })
                    .await?;
                Ok((last.first().and_then(|row| row.entry.step_number()).unwrap_or(0), before))
            }
            (Some(to), None) => {
                let seq = store.step(id, to).await?.seq;
                let kinds = RowFilter::Kinds(&["step", "prompt", "rewind"]);
                // The words that close a turn stay. Words that lead up to a discarded step do not.
                Ok(match store.rows(id, kinds, RowQuery { after: Some(seq), ..one }).await?.first() {
                    Some(next) if matches!(next.entry, Entry::Step(_)) => (to, seq + 1),
                    next => (to, next.map_or(Seq::MAX, |next| next.seq)),
                })
            }
        }
    }

    pub(super) async fn delete(&mut self, force: bool) -> Result<()> {
        self.require_rest("delete it")?;
        self.dismiss_agent().await?;
        let (checkpoints, id, folder) =
            (self.engine.checkpoints.clone(), self.run.id.clone(), self.run.folder().to_owned());
        self.remove_worktree(force).await?;
        if !self.run.imported {
            crate::blocking(move || checkpoints.forget(&id, folder.as_ref())).await?;
        }
        self.engine.store.delete_run(&self.run.id).await?;
        super::own_folders::remove(&self.engine.host, &self.run.id);
        self.stored = None;
        self.engine.changed.send_replace(());
        Ok(())
    }
}
