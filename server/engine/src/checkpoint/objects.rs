//! The private git object store, which holds raw bytes: no filter or attribute applies.

use std::path::PathBuf;

use belay_model::{OrProblem, Problem, Result};
use gix::ObjectId;
use gix::objs::{Kind, Write};
use gix::odb::loose;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::version::Version;

/// A git object's id, of either hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Id(pub ObjectId);

impl Id {
    pub fn of(hash: gix::hash::Kind, kind: Kind, bytes: &[u8]) -> Result<Self> {
        gix::objs::compute_hash(hash, kind, bytes).map(Self).or_could_not("hash a file")
    }
}

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0.to_string())
    }
}

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let hex = String::deserialize(deserializer)?;
        ObjectId::from_hex(hex.as_bytes()).map(Self).map_err(serde::de::Error::custom)
    }
}

pub struct Objects {
    pub dir: PathBuf,
}

impl Objects {
    pub fn contains(&self, id: Id) -> bool {
        self.loose(id).contains(&id.0)
    }

    pub fn read(&self, id: Id) -> Result<Vec<u8>> {
        let mut buffer = Vec::new();
        let found = self.loose(id).try_find(&id.0, &mut buffer).or_could_not("read a checkpoint")?;
        found.map(|object| object.data.to_vec()).ok_or_else(|| {
            Problem::not_found(
                format!("the checkpoints lack object {}", id.0),
                "files were removed from the data folder; start a new run",
            )
        })
    }

    /// A file's bytes or a link's target; nothing for anything else.
    pub fn content(&self, version: Version) -> Result<Vec<u8>> {
        version.blob().map_or(Ok(Vec::new()), |blob| self.read(blob))
    }

    pub fn write(&self, hash: gix::hash::Kind, kind: Kind, bytes: &[u8]) -> Result<Id> {
        let id = Id::of(hash, kind, bytes)?;
        self.write_as(id, kind, bytes)?;
        Ok(id)
    }

    pub fn write_as(&self, id: Id, kind: Kind, bytes: &[u8]) -> Result<()> {
        if !self.contains(id) {
            self.loose(id).write_buf_with_known_id(kind, bytes, id.0).or_could_not("write a checkpoint")?;
        }
        Ok(())
    }

    /// The file or link `like`, holding `bytes`.
    pub fn rewrite(&self, like: Version, bytes: &[u8]) -> Result<Version> {
        let Some(blob) = like.blob() else { return Ok(like) };
        Ok(like.with_blob(self.write(blob.0.kind(), Kind::Blob, bytes)?))
    }

    fn loose(&self, id: Id) -> loose::Store {
        loose::Store::at(&self.dir, id.0.kind())
    }
}
