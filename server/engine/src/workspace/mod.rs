//! A workspace's files, as the user reads and edits them.

mod guard;
mod search;
mod text_file;
mod tree;

use async_trait::async_trait;
use belay_model::{FileEntry, Files, Folder, LineMatch, Result, TextFile};
use guard::{Place, Root};
pub use search::PathCache;

use crate::{Engine, blocking};

impl Engine {
    async fn edit<T: Send + 'static, const N: usize>(
        &self,
        places: [Place; N],
        root: Root,
        edit: impl FnOnce(&[Place; N]) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (checkpoints, paths) = (self.checkpoints.clone(), places.each_ref().map(|place| place.real.clone()));
        blocking(move || checkpoints.as_user(&root.path, &paths, || edit(&places)))
            .await
            .inspect(|_| self.paths.clear())
    }
}

#[async_trait]
impl Files for Engine {
    async fn browse(&self, folder: &str) -> Result<(Folder, Vec<Folder>)> {
        let folder = crate::run::real_folder(&self.host, folder)?;
        blocking(move || tree::browse(folder.as_ref())).await
    }

    async fn list_files(&self, cwd: &str, path: &str) -> Result<Vec<FileEntry>> {
        let root = self.root(cwd).await?;
        let place = root.follow(path)?;
        blocking(move || tree::list(&root, &place)).await
    }

    async fn read_file(&self, cwd: &str, path: &str) -> Result<TextFile> {
        let place = self.root(cwd).await?.follow(path)?;
        blocking(move || text_file::read(&place)).await
    }

    async fn write_file(&self, cwd: &str, path: &str, file: TextFile) -> Result<TextFile> {
        let root = self.root(cwd).await?;
        self.edit([root.follow(path)?], root, move |[place]| text_file::write(place, &file)).await
    }

    async fn create_folder(&self, cwd: &str, path: &str) -> Result<()> {
        let root = self.root(cwd).await?;
        let create = |[place]: &[Place; 1]| std::fs::create_dir_all(&place.real).map_err(|error| place.problem(&error));
        self.edit([root.follow(path)?], root, create).await
    }

    async fn rename_file(&self, cwd: &str, path: &str, to: &str) -> Result<()> {
        let root = self.root(cwd).await?;
        self.edit([root.entry(path)?, root.entry(to)?], root, |[from, to]| tree::rename(from, to)).await
    }

    async fn delete_file(&self, cwd: &str, path: &str) -> Result<()> {
        let root = self.root(cwd).await?;
        self.edit([root.entry(path)?], root, |[place]| tree::delete(place)).await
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
