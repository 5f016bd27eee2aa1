//! Handlers for SIGINT, SIGTERM and SIGHUP, which set an atomic flag that running counts poll.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::Instant;

use signal_hook::{consts, low_level};

use crate::error::CliError;

#[cfg(unix)]
const TERMINATION_SIGNALS: [c_int; 3] = [consts::SIGINT, consts::SIGTERM, consts::SIGHUP];
#[cfg(windows)]
const TERMINATION_SIGNALS: [c_int; 3] = [consts::SIGINT, consts::SIGTERM, consts::SIGBREAK];

/// Schedulers often send a signal twice, so only a repetition after this delay exits at once.
const REPEAT_DELAY_MILLISECONDS: u64 = 1000;
const NO_SIGNAL: u64 = u64::MAX;
const STDERR_DESCRIPTOR: c_int = 2;
const EXIT_MESSAGE: &str = "stopped: interrupted\n";

/// The milliseconds from [`install_handlers`] to the first signal, or [`NO_SIGNAL`].
static FIRST_SIGNAL_TIME: AtomicU64 = AtomicU64::new(NO_SIGNAL);
static LISTENER_COUNT: AtomicUsize = AtomicUsize::new(0);

/// Makes a termination signal end the process, unless a [`SignalListener`] exists to stop the work.
///
/// A signal that the parent process set to be ignored, as `nohup` does for SIGHUP, stays ignored.
pub fn install_handlers() {
    let start_time = Instant::now();
    let exit_code = CliError::Stopped(String::new()).exit_code().into();
    for signal in TERMINATION_SIGNALS {
        if !is_ignored(signal) {
            let handler = move || handle_signal(start_time, exit_code);
            // SAFETY: `handle_signal` is async-signal-safe. It uses only atomics, `clock_gettime`,
            // `write` and `_exit`, and does not panic.
            unsafe { low_level::register(signal, handler) }.expect("the signal can be caught");
        }
    }
    // Exceeding `ulimit -f` is then a write error like a full disk, and does not kill the process.
    #[cfg(unix)]
    // SAFETY: ignoring a signal installs no handler.
    unsafe {
        libc::signal(consts::SIGXFSZ, libc::SIG_IGN);
    }
}

/// Records a signal, timed from `start_time`, and exits with `exit_code` if nothing will poll for
/// it.
fn handle_signal(start_time: Instant, exit_code: c_int) {
    let now = start_time.elapsed().as_millis() as u64;
    let first_time = FIRST_SIGNAL_TIME.fetch_min(now, Ordering::SeqCst);
    let is_repetition = now.saturating_sub(first_time) > REPEAT_DELAY_MILLISECONDS;
    if is_repetition || LISTENER_COUNT.load(Ordering::SeqCst) == 0 {
        let message = EXIT_MESSAGE.as_ptr().cast();
        // SAFETY: `message` points to that many bytes of a static string.
        unsafe { libc::write(STDERR_DESCRIPTOR, message, EXIT_MESSAGE.len() as _) };
        low_level::exit(exit_code);
    }
}

/// Whether the process inherited `signal` as ignored.
#[cfg(unix)]
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and a null new action only queries the current one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Windows keeps an inherited "ignore Ctrl-C" attribute whatever handlers are installed.
#[cfg(windows)]
fn is_ignored(_signal: c_int) -> bool {
    false
}

/// While one exists, its owner must poll [`Self::is_signalled`] several times a second.
pub struct SignalListener(());

impl SignalListener {
    /// Makes a signal set the flag instead of ending the process, until this value is dropped.
    pub fn start() -> Self {
        LISTENER_COUNT.fetch_add(1, Ordering::SeqCst);
        Self(())
    }

    /// Whether a termination signal has arrived.
    pub fn is_signalled(&self) -> bool {
        FIRST_SIGNAL_TIME.load(Ordering::Relaxed) != NO_SIGNAL
    }
}

impl Drop for SignalListener {
    fn drop(&mut self) {
        LISTENER_COUNT.fetch_sub(1, Ordering::SeqCst);
    }
}
