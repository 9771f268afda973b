//! A workspace's files, as the user reads and edits them.

mod guard;
mod search;
mod text_file;
mod tree;

use async_trait::async_trait;
use belay_model::{FileEntry, Files, Folder, LineMatch, Result, TextFile};
pub use search::PathCache;

use crate::{Engine, blocking};

#[async_trait]
impl Files for Engine {
    async fn browse(&self, folder: &str) -> Result<(Folder, Vec<Folder>)> {
        let folder = crate::run::real_folder(&self.host, folder)?;
        blocking(move || tree::browse(folder.as_ref())).await
    }

    async fn list_files(&self, cwd: &str, path: &str) -> Result<Vec<FileEntry>> {
        let place = self.root(cwd).await?.follow(path)?;
        blocking(move || tree::list(&place)).await
    }

    async fn read_file(&self, cwd: &str, path: &str) -> Result<TextFile> {
        let place = self.root(cwd).await?.follow(path)?;
        blocking(move || text_file::read(&place)).await
    }

    async fn write_file(&self, cwd: &str, path: &str, file: TextFile) -> Result<TextFile> {
        let place = self.root(cwd).await?.follow(path)?;
        blocking(move || text_file::write(&place, &file)).await.inspect(|_| self.paths.clear())
    }

    async fn create_folder(&self, cwd: &str, path: &str) -> Result<()> {
        let place = self.root(cwd).await?.follow(path)?;
        std::fs::create_dir_all(&place.real).map_err(|error| place.problem(&error))
    }

    async fn rename_file(&self, cwd: &str, path: &str, to: &str) -> Result<()> {
        let root = self.root(cwd).await?;
        tree::rename(&root.entry(path)?, &root.entry(to)?).inspect(|()| self.paths.clear())
    }

    async fn delete_file(&self, cwd: &str, path: &str) -> Result<()> {
        let place = self.root(cwd).await?.entry(path)?;
        blocking(move || tree::delete(&place)).await.inspect(|()| self.paths.clear())
    }

    async fn find_files(&self, cwd: &str, query: &str, limit: usize) -> Result<Vec<String>> {
        let (root, engine, query) = (self.root(cwd).await?, self.clone(), query.to_owned());
        blocking(move || Ok(search::fuzzy(&engine.paths.of(&root), &query, limit))).await
    }

    async fn grep(&self, cwd: &str, text: &str, limit: usize) -> Result<Vec<LineMatch>> {
        let (root, text) = (self.root(cwd).await?, text.to_owned());
        blocking(move || search::grep(&root, &text, limit)).await
    }
}
