//! The files that are open. They outlive the page, so switching runs loses no edit.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use belay_model::{Code, TextFile};
use leptos::prelude::*;
use leptos::server_fn::codec::Json;

use super::codemirror::Buffer;
use crate::api::{Refusable, Reply};
use crate::browser::{callback, on_window};

/// A workspace, and a path in it.
pub type Key = (String, String);

#[derive(Clone, Debug, PartialEq)]
pub struct Tab {
    pub key: Key,
    pub is_dirty: bool,
    /// The file on disk is not the one that the unsaved edits began from.
    pub is_stale: bool,
    version: Option<String>,
    saved_generation: u32,
}

#[derive(Clone, Copy)]
pub struct Editors {
    pub tabs: RwSignal<Vec<Tab>>,
    /// The folders that are open in the tree.
    pub expanded: RwSignal<HashSet<String>>,
}

thread_local! {
    static BUFFERS: RefCell<HashMap<Key, Buffer>> = RefCell::default();
}

/// `None` if it is still at version `known`.
#[server(prefix = "/ui", endpoint = "read", input = Json)]
async fn read_file(folder: String, path: String, known: Option<String>) -> Refusable<Option<TextFile>> {
    Ok(crate::api::backend().read_file(&folder, &path).await.map(|file| (file.version != known).then_some(file)))
}

/// Returns the new version.
#[server(prefix = "/ui", endpoint = "save", input = Json)]
async fn save_file(folder: String, path: String, file: TextFile) -> Refusable<Option<String>> {
    Ok(crate::api::backend().write_file(&folder, &path, file).await.map(|file| file.version))
}

impl Editors {
    pub fn new() -> Self {
        let editors = Self { tabs: RwSignal::default(), expanded: RwSignal::default() };
        on_window(leptos::ev::beforeunload, move |leaving| {
            if editors.tabs.read_untracked().iter().any(|tab| tab.is_dirty) {
                leaving.prevent_default();
            }
        });
        editors
    }

    pub fn tab(self, key: &Key) -> Option<Tab> {
        self.tabs.read().iter().find(|tab| tab.key == *key).cloned()
    }

    /// Opens a file, or brings an open one up to date with the disk unless it has unsaved edits.
    pub async fn open(self, key: &Key) -> Reply<Buffer> {
        let known = untrack(|| self.tab(key)).and_then(|tab| tab.version);
        let read = read_file(key.0.clone(), key.1.clone(), known.clone()).await?;
        let Some((tab, buffer)) = untrack(|| self.tab(key)).zip(buffer(key)) else {
            return Ok(self.add(key, read?.unwrap_or(TextFile { text: String::new(), version: None })));
        };
        match read {
            // It was saved meanwhile, so this reading is old.
            _ if tab.version != known => {}
            Ok(None) => {}
            Ok(Some(_)) | Err(_) if tab.is_dirty => self.change(key, |tab| tab.is_stale = true),
            Ok(Some(file)) => self.take(key, &buffer, file),
            Err(problem) => {
                self.close(key);
                return Err(problem.into());
            }
        }
        Ok(buffer)
    }

    pub async fn save(self, key: &Key) -> Reply<()> {
        let Some((tab, buffer)) = untrack(|| self.tab(key)).zip(buffer(key)) else { return Ok(()) };
        let generation = buffer.generation(true);
        match save_file(key.0.clone(), key.1.clone(), TextFile { text: buffer.text(), version: tab.version }).await? {
            Ok(version) => self.settle(key, &buffer, version, generation),
            Err(problem) if problem.code == Code::Conflict => self.change(key, |tab| tab.is_stale = true),
            Err(problem) => return Err(problem.into()),
        }
        Ok(())
    }

    /// The user's answer to a stale tab.
    pub async fn overwrite(self, key: &Key) -> Reply<()> {
        let on_disk = read_file(key.0.clone(), key.1.clone(), None).await?.ok().flatten();
        self.change(key, |tab| tab.version = on_disk.and_then(|file| file.version));
        self.save(key).await
    }

    pub async fn reload(self, key: &Key) -> Reply<()> {
        let file = read_file(key.0.clone(), key.1.clone(), None).await??;
        buffer(key).zip(file).inspect(|(buffer, file)| self.take(key, buffer, file.clone()));
        Ok(())
    }

    pub fn close(self, key: &Key) {
        self.tabs.write().retain(|tab| tab.key != *key);
        BUFFERS.with_borrow_mut(|buffers| buffers.remove(key));
    }

    fn add(self, key: &Key, file: TextFile) -> Buffer {
        let buffer = Buffer::of(&key.1, &file.text);
        let (own, edited) = (key.clone(), buffer.clone());
        buffer.listen(
            "change",
            &callback(move |_| self.change(&own, |tab| tab.is_dirty = !edited.is_at(tab.saved_generation))),
        );
        BUFFERS.with_borrow_mut(|buffers| buffers.insert(key.clone(), buffer.clone()));
        let saved_generation = buffer.generation(true);
        self.tabs.write().push(Tab {
            key: key.clone(),
            is_dirty: false,
            is_stale: false,
            version: file.version,
            saved_generation,
        });
        buffer
    }

    fn take(self, key: &Key, buffer: &Buffer, file: TextFile) {
        buffer.replace(&file.text);
        self.settle(key, buffer, file.version, buffer.generation(true));
    }

    fn settle(self, key: &Key, buffer: &Buffer, version: Option<String>, saved_generation: u32) {
        let is_dirty = !buffer.is_at(saved_generation);
        self.change(key, |tab| *tab = Tab { key: key.clone(), is_dirty, is_stale: false, version, saved_generation });
    }

    fn change(self, key: &Key, change: impl FnOnce(&mut Tab)) {
        self.tabs.write().iter_mut().find(|tab| tab.key == *key).map(change);
    }
}

fn buffer(key: &Key) -> Option<Buffer> {
    BUFFERS.with_borrow(|buffers| buffers.get(key).cloned())
}
