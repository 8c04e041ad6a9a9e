//! Stops Lua code that runs on and on without waiting, since it keeps every other bot of its thread from running.
//!
//! A permanent count hook slows all Lua code by a third. So, as in Lua's own interpreter, a signal sets the hook on
//! whatever is running; that takes Lua's C API. Where there are no signals, the hook is always on.

use std::cell::Cell;
use std::ffi::CStr;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;
use mlua::ffi::{self, lua_State};

/// In CPU time, so that a busy machine or a full pipe is not taken for a loop.
const LIMIT: Duration = Duration::from_secs(1);
/// Few, since each may be a slow library call.
const INSTRUCTIONS_PER_LOOK: i32 = 100;
/// Reading the CPU time takes a system call.
const CPU_LOOK_EVERY: Duration = Duration::from_millis(10);

thread_local! {
    /// The state that is running. The signal handler reads it, so it needs no destructor and no lazy start.
    static RUNNING: AtomicPtr<lua_State> = const { AtomicPtr::new(std::ptr::null_mut()) };
    /// When the hook first ran in this turn.
    static WATCHED_SINCE: Cell<Option<ThreadTime>> = const { Cell::new(None) };
    static NEXT_CPU_LOOK: Cell<Option<Instant>> = const { Cell::new(None) };
    static VERDICT: Cell<Option<String>> = const { Cell::new(None) };
}

/// Runs one turn of Lua code on `state`. The error says where it was stopped.
///
/// # Safety
/// `state` must stay alive until this returns.
#[inline(always)]
pub(super) unsafe fn guard<T>(state: *mut lua_State, turn: impl FnOnce() -> T) -> Result<T, String> {
    #[cfg(not(unix))]
    unsafe {
        watch(state)
    };
    let turn_guard = Turn { state, outer: RUNNING.with(|running| running.load(Relaxed)) };
    RUNNING.with(|running| running.store(state, Relaxed));
    let outcome = turn();
    // A cipher runs within a script's turn, whose time goes on and which gets the verdict.
    if WATCHED_SINCE.get().is_none() || !turn_guard.outer.is_null() {
        return Ok(outcome);
    }
    // The verdict is taken before the guard is dropped, which clears it.
    VERDICT.take().map_or(Ok(outcome), Err)
}

/// Ends a turn when it is dropped, so that even a panic leaves the signal handler no pointer to a state that is gone.
struct Turn {
    state: *mut lua_State,
    /// The state whose turn this one is part of, or null.
    outer: *mut lua_State,
}

impl Drop for Turn {
    #[inline(always)]
    fn drop(&mut self) {
        RUNNING.with(|running| running.store(self.outer, Relaxed));
        if WATCHED_SINCE.get().is_none() {
            return;
        }
        // SAFETY: the caller of `guard` keeps the state alive.
        unsafe { ffi::lua_sethook(self.state, None, 0, 0) };
        if self.outer.is_null() {
            WATCHED_SINCE.set(None);
            VERDICT.set(None);
        }
    }
}

/// Guards `calls` into Lua, unless they are part of a turn that is guarded already.
pub(super) fn guard_main<T>(lua: &mlua::Lua, calls: impl FnOnce() -> mlua::Result<T>) -> mlua::Result<T> {
    if RUNNING.with(|running| !running.load(Relaxed).is_null()) {
        return calls();
    }
    // SAFETY: no turn is under way, so the state is the main one, which `lua` keeps alive.
    unsafe { guard(lua.state(), calls) }.map_err(mlua::Error::external)?
}

/// Sets the hook for good, as a script's own coroutines need: no signal can tell which of them is running.
///
/// # Safety
/// `state` must be alive, and belong to this thread.
pub(super) unsafe fn watch(state: *mut lua_State) {
    unsafe {
        if ffi::lua_gethookmask(state) == 0 {
            ffi::lua_sethook(state, Some(look), ffi::LUA_MASKCOUNT, INSTRUCTIONS_PER_LOOK);
        }
    }
}

/// Whether the running code is being stopped.
pub(in crate::lua) fn is_stopping() -> bool {
    WATCHED_SINCE.get().is_some_and(|since| since.elapsed() > LIMIT)
}

/// The file and line of the innermost call that is in a script's own file.
///
/// # Safety
/// `state` must be alive, and belong to this thread.
pub(super) unsafe fn location(state: *mut lua_State) -> Option<String> {
    // SAFETY: all zeros is a valid `lua_Debug`, and `lua_getinfo` fills `source` in with a C string.
    unsafe {
        let mut frame: ffi::lua_Debug = std::mem::zeroed();
        for level in 0.. {
            if ffi::lua_getstack(state, level, &mut frame) == 0
                || ffi::lua_getinfo(state, c"Sl".as_ptr(), &mut frame) == 0
            {
                break;
            } else if let Some(file) = CStr::from_ptr(frame.source).to_string_lossy().strip_prefix('@') {
                return Some(format!("{file}:{}", frame.currentline));
            }
        }
        None
    }
}

unsafe extern "C-unwind" fn look(state: *mut lua_State, _: *mut ffi::lua_Debug) {
    if RUNNING.with(|running| running.load(Relaxed).is_null()) {
        return;
    }
    // SAFETY: Lua has called this with its running state.
    unsafe {
        // Only after a signal, since setting a hook walks the whole stack.
        if ffi::lua_gethookcount(state) != INSTRUCTIONS_PER_LOOK {
            ffi::lua_sethook(state, Some(look), ffi::LUA_MASKCOUNT, INSTRUCTIONS_PER_LOOK);
        }
    }
    let now = Instant::now();
    if NEXT_CPU_LOOK.get() > Some(now) {
        return;
    }
    WATCHED_SINCE.set(WATCHED_SINCE.get().or_else(|| Some(ThreadTime::now())));
    if is_stopping() {
        // SAFETY: Lua has called this with its running state. Nothing that needs dropping is alive at the jump.
        unsafe {
            let place = || location(state).unwrap_or_else(|| "the script".into());
            VERDICT.set(VERDICT.take().or_else(|| Some(format!("{}: ran for over 1 s without waiting", place()))));
            // From now on every instruction fails, so `pcall` cannot hold on.
            ffi::lua_sethook(state, Some(look), ffi::LUA_MASKCOUNT, 1);
            ffi::lua_pushboolean(state, 0);
            ffi::lua_error(state)
        }
    }
    NEXT_CPU_LOOK.set(Some(now + CPU_LOOK_EVERY));
}

/// Has this thread looked at from now until it ends.
#[cfg(unix)]
pub(super) fn start() {
    use std::sync::mpsc::{RecvTimeoutError::Timeout, Sender, channel};

    /// Ignored by default, and by debuggers.
    const SIGNAL: libc::c_int = libc::SIGURG;
    const EVERY: Duration = Duration::from_millis(200);

    struct Ticker(Option<(Sender<()>, std::thread::JoinHandle<()>)>);
    impl Drop for Ticker {
        fn drop(&mut self) {
            if let Some((stop, thread)) = self.0.take() {
                drop(stop);
                let _ = thread.join();
            }
        }
    }

    fn on_signal() {
        let state = RUNNING.with(|running| running.load(Relaxed));
        if !state.is_null() {
            // SAFETY: `guard` keeps it alive, and `lua_sethook` is documented as safe in a signal handler.
            unsafe { ffi::lua_sethook(state, Some(look), ffi::LUA_MASKCOUNT, 1) };
        }
    }

    fn ticker() -> Ticker {
        static HANDLER: std::sync::Once = std::sync::Once::new();
        HANDLER.call_once(|| {
            // SAFETY: the handler is safe to run at any point. The registry also calls the handler that the host
            // program had, and has interrupted calls restarted.
            if let Err(error) = unsafe { signal_hook_registry::register(SIGNAL, on_signal) } {
                tracing::warn!("endless loops cannot be stopped: {error}");
            }
        });
        // SAFETY: this call has no conditions.
        let target = unsafe { libc::pthread_self() } as usize;
        let (stop, stopped) = channel();
        let tick = move || {
            while stopped.recv_timeout(EVERY) == Err(Timeout) {
                // SAFETY: the target joins this thread before it ends.
                unsafe { libc::pthread_kill(target as libc::pthread_t, SIGNAL) };
            }
        };
        let thread = std::thread::Builder::new().name("watchdog".into()).spawn(tick);
        Ticker(
            thread
                .inspect_err(|error| tracing::warn!("endless loops cannot be stopped: {error}"))
                .ok()
                .map(|it| (stop, it)),
        )
    }

    thread_local! {
        static TICKER: Ticker = ticker();
    }
    TICKER.with(|_| ());
}

#[cfg(not(unix))]
pub(super) fn start() {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_ends_the_turn() {
        let lua = mlua::Lua::new();
        let turn = || guard_main::<()>(&lua, || panic!("in a turn"));
        assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(turn)).is_err());
        assert!(RUNNING.with(|running| running.load(Relaxed).is_null()));
    }

    #[cfg(unix)]
    #[test]
    fn the_host_program_still_gets_its_signal() {
        static WAS_CALLED: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);
        extern "C" fn handler(_: libc::c_int) {
            WAS_CALLED.store(true, Relaxed);
        }
        // The handler must be there before any other test starts a watchdog, so this runs in a process of its own.
        if std::env::var_os("SIGNAL_TEST").is_none() {
            let mut alone = std::process::Command::new(std::env::current_exe().unwrap());
            let output = alone.arg("the_host_program_still_gets_its_signal").env("SIGNAL_TEST", "1").output().unwrap();
            assert!(String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed"), "{output:?}");
            return;
        }
        // SAFETY: the handler only sets a flag.
        unsafe {
            libc::signal(libc::SIGURG, handler as *const () as libc::sighandler_t);
            start();
            libc::raise(libc::SIGURG);
        }
        assert!(WAS_CALLED.load(Relaxed));
    }
}
