//! What each form does.

use belay_model::{
    Adjustment, Attendance, Defaults, Image, Message, Portion, Problem, Result, RewindOptions, RunId, RunOptions,
    SavedRule, Span, When,
};

use super::{Fields, Next, answer};
use crate::Backend;
use crate::address::link;

pub async fn perform(backend: &Backend, action: &str, mut fields: Fields) -> Result<Next> {
    // A browser sends each line end of a text box as CRLF.
    fields.0.iter_mut().for_each(|(_, value)| *value = value.replace("\r\n", "\n"));
    match fields.get("run") {
        Some(run) => on_run(backend, action, &run.to_owned().try_into()?, &fields).await,
        None => elsewhere(backend, action, &fields).await,
    }
}

async fn on_run(backend: &Backend, action: &str, run: &RunId, fields: &Fields) -> Result<Next> {
    let page = format!("/run/{run}");
    match action {
        "send" => backend.send(run, message(fields), Attendance::Attended).await.map(stay),
        "stop" => backend.stop(run).await.map(stay),
        "stop-background" => backend.stop_background(run, &fields.text("id")).await.map(stay),
        "answer" => {
            let id = fields.text("card");
            let card = backend.cards(run).await?.into_iter().find(|card| card.id == id);
            let answer = card.map_or(belay_model::Consent::Deny.into(), |card| answer::read(&card, fields));
            backend.answer(run, &id, answer).await.map(stay)
        }
        "queued" => {
            let text = if fields.get("remove").is_some() { String::new() } else { fields.text("text") };
            backend.edit_queued(run, &fields.text("id"), text).await.map(stay)
        }
        "adjust" => {
            let (mode, model, effort) = (fields.parsed("mode"), fields.parsed("model"), fields.parsed("effort"));
            backend.adjust(run, Adjustment { title: None, mode, model, effort }).await.map(stay)
        }
        "rename" => {
            let adjustment = Adjustment { title: Some(fields.text("title")), ..Adjustment::default() };
            backend.adjust(run, adjustment).await.map(|_| go(page))
        }
        "delete" => backend
            .delete(run, fields.get("force").is_some())
            .await
            .map(|()| go(format!("/{}", fields.only(&["cwd"]).href()))),
        "merge" => backend.merge(run).await.map(|_| go(page)),
        "revert" => {
            let portion = fields.parsed("hunk").map_or(Portion::File, Portion::Hunk);
            backend.revert(run, &fields.text("path"), portion).await.map(stay)
        }
        "undo-revert" => {
            let portion = Portion::Step(fields.parsed("revert").unwrap_or_default());
            backend.revert(run, &fields.text("path"), portion).await.map(|_| go(page))
        }
        "rewind" => {
            let (to, before, files_only) =
                (fields.parsed("to"), fields.parsed("before"), fields.get("files_only").is_some());
            backend.rewind(run, RewindOptions { to, before, files_only, dry_run: false }).await?;
            Ok(Next { draft: fields.parsed("draft"), ..go(page) })
        }
        "commit" => {
            let mut paths = fields.all("path");
            let renamed =
                backend.diff(run, Span::Run).await?.files.into_iter().filter(|file| paths.contains(&file.path));
            paths.extend(renamed.filter_map(|file| file.old_path).collect::<Vec<_>>());
            backend.commit(run, paths, fields.text("message")).await.map(|_| go(page))
        }
        _ => Err(unknown(action)),
    }
}

async fn elsewhere(backend: &Backend, action: &str, fields: &Fields) -> Result<Next> {
    let (cwd, path) = (fields.text("cwd"), fields.text("path"));
    match action {
        "send" => {
            let Message { text, images, .. } = message(fields);
            let worktree = fields.get("worktree").map(|_| String::new());
            let options = RunOptions { prompt: text, images, worktree, ..crate::composer::options(fields) };
            backend.start(options, Attendance::Attended).await.map(|run| go(format!("/run/{}", run.id)))
        }
        "open" => backend.open_workspace(cwd.trim()).await.map(|cwd| go(format!("/{}", link(&[("cwd", &cwd)])))),
        "close" => backend.close_workspace(&cwd).await.map(|()| go("/".to_owned())),
        "trust" => backend.set_trust(&cwd, fields.get("trusted") == Some("yes")).await.map(stay),
        "remove-rule" => backend.remove_rule(SavedRule { workspace: cwd, rule: fields.text("rule") }).await.map(stay),
        "defaults" => {
            let RunOptions { mode, model, effort, .. } = crate::composer::options(fields);
            let defaults =
                Defaults { mode, model, effort, auth: fields.parsed("auth"), sandbox: fields.parsed("sandbox") };
            backend.set_defaults(defaults).await.map(|()| Next { say: Some("Saved.".to_owned()), ..Next::default() })
        }
        "import" => backend.run_or_session(&fields.text("session")).await.map(|run| go(format!("/run/{}", run.id))),
        "create-file" if path.ends_with('/') => {
            backend.create_folder(&cwd, &path).await.map(|()| show_file(fields, ""))
        }
        "create-file" => {
            let file = belay_model::TextFile { text: String::new(), version: None };
            backend.write_file(&cwd, &path, file).await.map(|_| show_file(fields, &path))
        }
        "rename-file" => backend.rename_file(&cwd, &path, &fields.text("to")).await.map(|()| show_file(fields, "")),
        "delete-file" => backend.delete_file(&cwd, &path).await.map(|()| show_file(fields, "")),
        _ => Err(unknown(action)),
    }
}

fn message(fields: &Fields) -> Message {
    let image = |url: &String| {
        let (media_type, data) = url.strip_prefix("data:")?.split_once(";base64,")?;
        Some(Image { media_type: media_type.to_owned(), data: data.to_owned() })
    };
    let when = if fields.get("when") == Some("queue") { When::Queue } else { When::Steer };
    Message { text: fields.text("text"), images: fields.all("image").iter().filter_map(image).collect(), when }
}

fn show_file(fields: &Fields, path: &str) -> Next {
    go(fields.only(&["cwd"]).with("panel", "files").with("file", path).href())
}

fn stay<T>(_: T) -> Next {
    Next::default()
}

fn go(href: String) -> Next {
    Next { go: Some(href), ..Next::default() }
}

fn unknown(action: &str) -> Problem {
    Problem::not_found(format!("there is no form {action:?}"), "reload the page")
}
