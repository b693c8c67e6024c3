//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use elsewise::{Error, Result};
use tempfile::{Builder, TempPath};

/// Replaces the file at `path` with `bytes`. Whatever goes wrong, an earlier file stays whole.
pub fn write_file(path: impl AsRef<Path>, bytes: &[u8]) -> Result<()> {
    AtomicFile::create(path)?.commit_with(bytes)
}

/// Writes to standard output. If the reader of a pipe has gone away, the error is [`Error::Interrupted`].
pub fn write_standard_output(bytes: &[u8]) -> Result<()> {
    let written = io::stdout().write_all(bytes).and_then(|()| io::stdout().flush());
    written.map_err(|cause| cannot_write(Path::new("to standard output"), &cause))
}

/// A file that takes its place only on [`AtomicFile::commit`]. Dropping it leaves no trace.
#[derive(Debug)]
pub struct AtomicFile {
    file: File,
    draft: Draft,
    path: PathBuf,
}

/// Where the bytes wait for the commit.
#[derive(Debug)]
enum Draft {
    /// In a file with no name, which the kernel removes even after a kill.
    #[cfg(target_os = "linux")]
    Nameless,
    /// In a hidden file beside the target.
    Hidden(TempPath),
    /// Nowhere: the target is a pipe or a device, which must not be replaced.
    Direct,
}

impl AtomicFile {
    /// Starts a replacement for `path`. Call it before long work, so that a wrong path is told early.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::start(path).map_err(|cause| cannot_write(path, &cause))
    }

    /// Puts the file in its place.
    pub fn commit(self) -> Result<()> {
        let path = self.path.clone();
        self.replace().map_err(|cause| cannot_write(&path, &cause))
    }

    /// Writes bytes, with an error that names the file.
    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.write_all(bytes).map_err(|cause| cannot_write(&self.path, &cause))
    }

    /// Writes the last bytes, and puts the file in its place.
    pub fn commit_with(mut self, bytes: &[u8]) -> Result<()> {
        self.append(bytes)?;
        self.commit()
    }

    fn start(path: &Path) -> io::Result<Self> {
        let earlier = fs::metadata(path).ok();
        // A stream may lead to a file that the shell has opened to append to.
        let is_stream = ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|name| path.starts_with(name));
        if is_stream || earlier.as_ref().is_some_and(|earlier| !earlier.is_file()) {
            let file = File::options().append(true).open(path)?;
            return Ok(Self { file, draft: Draft::Direct, path: path.to_owned() });
        }
        if path.as_os_str().is_empty() || path.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(ErrorKind::IsADirectory.into());
        }
        // Through a symbolic link, it is the file pointed to that is replaced.
        let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let (file, draft) = open_draft(folder_of(&path))?;
        if let Some(earlier) = earlier {
            // Some file systems have no permissions to keep, which is no reason to fail.
            let _ = file.set_permissions(earlier.permissions());
        }
        Ok(Self { file, draft, path })
    }

    fn replace(self) -> io::Result<()> {
        let hidden = match self.draft {
            Draft::Direct => return Ok(()),
            Draft::Hidden(hidden) => {
                self.file.sync_all()?;
                hidden
            }
            #[cfg(target_os = "linux")]
            Draft::Nameless => {
                self.file.sync_all()?;
                // A link cannot overwrite, so the file bears a hidden name for an instant.
                let link = |name: &Path| nameless::link(&self.file, name);
                hidden_name().make_in(folder_of(&self.path), link)?.into_temp_path()
            }
        };
        drop(self.file);
        Ok(hidden.persist(&self.path)?)
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

fn open_draft(folder: &Path) -> io::Result<(File, Draft)> {
    #[cfg(target_os = "linux")]
    if let Some(file) = nameless::open(folder) {
        return Ok((file, Draft::Nameless));
    }
    let (file, hidden) = hidden_name().make_in(folder, |name| File::create_new(name))?.into_parts();
    Ok((file, Draft::Hidden(hidden)))
}

fn hidden_name() -> Builder<'static, 'static> {
    let mut builder = Builder::new();
    builder.prefix(".elsewise-").suffix(".part");
    builder
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A wrong path is the caller's to mend; a full disk is a failure.
fn cannot_write(path: &Path, cause: &io::Error) -> Error {
    let start = format!("cannot write {}", path.display());
    match cause.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => {
            Error::Input(format!("{start}: there is no folder {}", folder_of(path).display()))
        }
        ErrorKind::IsADirectory => Error::Input(format!("{start}: it is a folder; name a file")),
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem | ErrorKind::InvalidFilename => {
            Error::Input(format!("{start}: {cause}"))
        }
        // The reader of a pipe has seen enough.
        ErrorKind::BrokenPipe => Error::Interrupted,
        _ => Error::Failed(format!("{start}: {cause}")),
    }
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::{Path, PathBuf};

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    /// An `O_TMPFILE`, if the file system has them and `/proc` is there to link it through.
    pub fn open(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).ok()?);
        handle(&file).exists().then_some(file)
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, handle(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn handle(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }
}
