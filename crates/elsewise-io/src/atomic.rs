//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use elsewise::{Error, Result};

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
    target: Target,
    path: PathBuf,
}

/// Where the bytes go.
#[derive(Debug)]
enum Target {
    /// A draft beside the file. On Linux it has no name, so the kernel removes it even after a kill.
    Draft(AtomicWriteFile),
    /// A pipe or a device, which must not be replaced.
    Stream(File),
}

impl AtomicFile {
    /// Starts a replacement for `path`. Call it before long work, so that a wrong path is told early.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::start(path).map_err(|cause| cannot_write(path, &cause))
    }

    /// Puts the file in its place.
    pub fn commit(self) -> Result<()> {
        match self.target {
            Target::Draft(draft) => draft.commit().map_err(|cause| cannot_write(&self.path, &cause)),
            Target::Stream(_) => Ok(()),
        }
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
        // A stream may lead to a file that the shell has opened to append to.
        let is_stream = ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|name| path.starts_with(name));
        if is_stream || fs::metadata(path).is_ok_and(|earlier| !earlier.is_file()) {
            let file = File::options().append(true).open(path)?;
            return Ok(Self { target: Target::Stream(file), path: path.to_owned() });
        }
        if path.as_os_str().is_empty() || path.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(ErrorKind::IsADirectory.into());
        }
        // Through a symbolic link, it is the file pointed to that is replaced.
        let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let mut options = AtomicWriteFile::options();
        // The permissions are kept. Keeping the owner too would fail on many shared and mounted folders.
        #[cfg(unix)]
        atomic_write_file::unix::OpenOptionsExt::preserve_owner(&mut options, false);
        Ok(Self { target: Target::Draft(options.open(&path)?), path })
    }

    fn file(&mut self) -> &mut File {
        match &mut self.target {
            Target::Draft(draft) => draft.as_file_mut(),
            Target::Stream(file) => file,
        }
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file().flush()
    }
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
