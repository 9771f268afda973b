//! Reading the workspace through folder handles, so that no symlink is ever followed.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustix::fs::{self as sys, AtFlags, FileType, Mode, OFlags};

use super::path::RelPath;

/// What `lstat` says about a path.
#[derive(Clone, Copy)]
pub struct Stat {
    pub kind: FileType,
    pub mode: u32,
    pub size: u64,
    /// A digest of the inode, size, mode and times.
    pub stamp: u64,
    changed: Duration,
}

impl Stat {
    /// Whether any write after `now` must alter the stamp. Within one tick of the file system's clock it need not.
    pub fn is_settled(&self, now: SystemTime) -> bool {
        let whole_seconds = self.changed.subsec_nanos() == 0;
        let tick = Duration::from_millis(if whole_seconds { 2050 } else { 50 });
        now.duration_since(UNIX_EPOCH).is_ok_and(|now| self.changed.saturating_add(tick) < now)
    }
}

impl From<sys::Stat> for Stat {
    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ between platforms")]
    fn from(stat: sys::Stat) -> Self {
        let changed = Duration::new(stat.st_ctime.max(0) as u64, stat.st_ctime_nsec as u32);
        let fields = [
            stat.st_ino as u64,
            stat.st_size as u64,
            stat.st_mode as u64,
            stat.st_mtime as u64,
            stat.st_mtime_nsec as u64,
            stat.st_ctime as u64,
            stat.st_ctime_nsec as u64,
        ];
        // Stamps are stored, so the standard library's hasher, which may change, will not do.
        let mix = |stamp: u64, field: u64| (stamp ^ field).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29);
        Self {
            kind: FileType::from_raw_mode(stat.st_mode),
            mode: stat.st_mode as u32 & 0o7777,
            size: stat.st_size as u64,
            stamp: fields.into_iter().fold(0, mix),
            changed,
        }
    }
}

/// An open folder.
pub struct Folder(pub OwnedFd);

const FOLDER: OFlags = OFlags::RDONLY.union(OFlags::DIRECTORY).union(OFlags::CLOEXEC);

impl Folder {
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self(sys::open(path, FOLDER, Mode::empty())?))
    }

    pub fn enter(&self, name: &[u8]) -> io::Result<Self> {
        Ok(Self(sys::openat(&self.0, name, FOLDER | OFlags::NOFOLLOW, Mode::empty())?))
    }

    /// The folder that holds `path`. It fails if a symlink or a file is in the way.
    pub fn parent_of(&self, path: &RelPath) -> io::Result<Self> {
        RelPath::new(path.split().0).names().try_fold(Self(self.0.try_clone()?), |folder, name| folder.enter(name))
    }

    pub fn stat(&self, name: &[u8]) -> io::Result<Stat> {
        Ok(sys::statat(&self.0, name, AtFlags::SYMLINK_NOFOLLOW)?.into())
    }

    pub fn names(&self) -> io::Result<Vec<Box<[u8]>>> {
        let mut names = Vec::new();
        for entry in sys::Dir::read_from(self.0.as_fd())? {
            let entry = entry?;
            let name = entry.file_name().to_bytes();
            if name != b"." && name != b".." {
                names.push(name.into());
            }
        }
        Ok(names)
    }

    /// A regular file's bytes. It fails with `FileTooLarge` as soon as there are more than `limit`.
    pub fn read(&self, name: &[u8], limit: u64) -> io::Result<Vec<u8>> {
        // Without NONBLOCK, a pipe that took the file's place would hang the scan.
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let file = File::from(sys::openat(&self.0, name, flags, Mode::empty())?);
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        let mut bytes = Vec::new();
        if metadata.len() <= limit {
            bytes.reserve(usize::try_from(metadata.len()).unwrap_or_default());
            file.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
        }
        if metadata.len().max(bytes.len() as u64) > limit { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(bytes) }
    }

    pub fn read_link(&self, name: &[u8]) -> io::Result<Vec<u8>> {
        Ok(sys::readlinkat(&self.0, name, Vec::new())?.into_bytes())
    }
}

/// Whether the error means that nothing is at the path, as opposed to something that cannot be read.
pub fn is_gone(error: &io::Error) -> bool {
    use rustix::io::Errno;
    matches!(Errno::from_io_error(error), Some(Errno::NOENT | Errno::NOTDIR | Errno::LOOP))
}

/// Whether this looks like a mount point that the agent's sandbox leaves in the workspace while a command runs.
///
/// Bubblewrap makes them empty and read-only. Their names vary between versions of `claude`: hidden configuration
/// files, and those that would turn the folder into a bare repository.
pub fn is_placeholder(path: &RelPath, stat: &Stat) -> bool {
    let guarded =
        |name: &[u8]| name.starts_with(b".") || matches!(name, b"HEAD" | b"objects" | b"refs" | b"hooks" | b"config");
    stat.kind == FileType::RegularFile && stat.size == 0 && stat.mode & 0o333 == 0 && path.names().any(guarded)
}

/// [`is_placeholder`], for what is now at `file`, which lies in `top`.
pub fn is_placeholder_at(top: &Path, file: &Path) -> bool {
    let found = RelPath::within(top, file).zip(sys::lstat(file).ok());
    found.is_some_and(|(path, stat)| is_placeholder(&path, &stat.into()))
}
