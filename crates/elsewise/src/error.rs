//! The library's one error type.

/// Why a call failed.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The data, a setting or a question is wrong. The message says what to mend.
    #[error("{0}")]
    Input(String),
    /// The input was acceptable, but the work could not be done.
    #[error("{0}")]
    Failed(String),
    /// The caller asked for the work to stop.
    #[error("interrupted")]
    Interrupted,
}

/// A result whose error is [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Returns early with an [`Error::Input`].
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::error::Error::Input(format!($($message)*)))
    };
}
pub(crate) use refuse;
