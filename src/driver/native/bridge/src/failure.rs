//! Turns errors and panics into a status and a message.

use std::cell::RefCell;
use std::ffi::{c_char, CString};
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::abi::Status;

#[derive(Clone, Debug)]
pub struct Failure {
    pub status: Status,
    pub message: String,
}

pub type Result<T> = std::result::Result<T, Failure>;

impl Failure {
    pub fn new(cause: impl Display) -> Self {
        Self { status: Status::Failed, message: cause.to_string() }
    }

    pub fn lost(cause: impl Display) -> Self {
        Self { status: Status::Lost, ..Self::new(cause) }
    }
}

impl From<wgpu::Error> for Failure {
    fn from(error: wgpu::Error) -> Self {
        match error {
            wgpu::Error::OutOfMemory { .. } => {
                Self { status: Status::OutOfMemory, ..Self::new(error) }
            }
            _ => Self::new(error),
        }
    }
}

thread_local! {
    static LAST_MESSAGE: RefCell<CString> = RefCell::default();
}

pub fn last_message() -> *const c_char {
    LAST_MESSAGE.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// Runs the body of an exported function.
pub fn guarded(body: impl FnOnce() -> Result<Status>) -> Status {
    // The caller reports the message, so the default hook would print it twice.
    static QUIET_PANICS: Once = Once::new();
    QUIET_PANICS.call_once(|| panic::set_hook(Box::new(|_| {})));

    let outcome = panic::catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        Err(Failure::new(
            text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("wgpu panicked"),
        ))
    });
    outcome.unwrap_or_else(|failure| {
        let message = CString::new(failure.message.replace('\0', " ")).unwrap_or_default();
        // The slot is gone if the thread is exiting, and then nobody is left to read it.
        let _ = LAST_MESSAGE.try_with(|slot| slot.replace(message));
        failure.status
    })
}
