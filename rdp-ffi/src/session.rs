//! Typed functions for connecting and for input, where JSON would cost or annoy.

use std::ffi::c_char;

use rdp_automation::{Button, Error, Result, Session, catalogue};
use serde_json::{Map, Value, json};

use crate::boundary::{check_size, free, guard, optional_text, output, runtime, text};
use crate::handles;
use crate::types::{self, rdp_error, rdp_session, rdp_status};

/// What to connect to. A field that is zero or NULL has its default.
#[repr(C)]
pub struct rdp_connect_options {
    /// Set this to `sizeof(rdp_connect_options)`.
    pub size: usize,
    /// `host`, `host:3390` or `[::1]:3390`.
    pub host: *const c_char,
    /// `user`, `DOMAIN\user` or `user@domain`.
    pub username: *const c_char,
    /// The account's password.
    pub password: *const c_char,
    /// Any other parameters of `connect`, as a JSON object.
    pub json: *const c_char,
    /// The port, if the host does not name it.
    pub port: u32,
    /// The desktop's width.
    pub width: u32,
    /// The desktop's height.
    pub height: u32,
    /// How long connecting may take in all.
    pub timeout_ms: u32,
}

/// Connects, and returns once the logon is confirmed and the desktop is painted. Gives a handle to free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rdp_connect(
    options: *const rdp_connect_options,
    session: *mut rdp_session,
    error: *mut rdp_error,
) -> rdp_status {
    // SAFETY: see the crate's contract.
    unsafe {
        guard(error, || {
            let session = output(session, "session")?;
            check_size(options, "options")?;
            let options = &*options;
            let others = optional_text(options.json, "json")?.unwrap_or("{}");
            let mut parameters = serde_json::from_str::<Map<_, _>>(others).map_err(|cause| {
                Error::invalid(format!(
                    "json is not a JSON object, from line {} column {}",
                    cause.line(),
                    cause.column()
                ))
            })?;
            for (name, pointer) in
                [("host", options.host), ("username", options.username), ("password", options.password)]
            {
                if let Some(text) = optional_text(pointer, name)? {
                    parameters.insert(name.to_owned(), json!(text));
                }
            }
            for (name, number) in [("port", options.port), ("width", options.width), ("height", options.height)] {
                if number != 0 {
                    parameters.insert(name.to_owned(), json!(number));
                }
            }
            if options.timeout_ms != 0 {
                let seconds = f64::from(options.timeout_ms) / 1000.0;
                parameters.insert("timeout".to_owned(), json!(seconds));
            }

            let connecting =
                catalogue::find("connect")?.prepare(None, &Value::Object(parameters).to_string(), Vec::new())?;
            *session = runtime()?.block_on(connecting)?.session.map_or(0, handles::insert);
            Ok(())
        })
    }
}

fn run<C: IntoFuture<Output = Result<T>>, T>(session: rdp_session, call: impl FnOnce(&Session) -> C) -> Result<()> {
    runtime()?.block_on(call(&*handles::get(session)?).into_future()).map(drop)
}

/// Moves to a point and clicks `count` times with an `RDP_BUTTON_` button.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rdp_mouse_click(
    session: rdp_session,
    x: i32,
    y: i32,
    button: u32,
    count: u32,
    error: *mut rdp_error,
) -> rdp_status {
    let click = || {
        let button = match button {
            types::RDP_BUTTON_LEFT => Button::Left,
            types::RDP_BUTTON_RIGHT => Button::Right,
            types::RDP_BUTTON_MIDDLE => Button::Middle,
            types::RDP_BUTTON_BACK => Button::Back,
            types::RDP_BUTTON_FORWARD => Button::Forward,
            _ => return Err(Error::invalid(format!("there is no button {button}"))),
        };
        run(session, |session| session.mouse().click(x, y).button(button).count(count))
    };
    // SAFETY: see the crate's contract.
    unsafe { guard(error, click) }
}

/// Moves the pointer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rdp_mouse_move(session: rdp_session, x: i32, y: i32, error: *mut rdp_error) -> rdp_status {
    // SAFETY: see the crate's contract.
    unsafe { guard(error, || run(session, |session| session.mouse().move_to(x, y))) }
}

/// Types text as written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rdp_keyboard_type(
    session: rdp_session,
    characters: *const c_char,
    error: *mut rdp_error,
) -> rdp_status {
    // SAFETY: see the crate's contract.
    unsafe {
        guard(error, || {
            let characters = text(characters, "characters")?;
            run(session, |session| session.keyboard().type_text(characters))
        })
    }
}

/// Presses and releases a key or chord, such as `ctrl+s`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rdp_keyboard_press(
    session: rdp_session,
    keys: *const c_char,
    error: *mut rdp_error,
) -> rdp_status {
    // SAFETY: see the crate's contract.
    unsafe {
        guard(error, || {
            let keys = text(keys, "keys")?;
            run(session, |session| session.keyboard().press(keys))
        })
    }
}

/// Releases held keys and disconnects, and waits for that. Calls in progress fail with `not_connected`.
/// The handle stays valid until it is freed, and closing twice does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rdp_session_close(session: rdp_session, error: *mut rdp_error) -> rdp_status {
    // SAFETY: see the crate's contract.
    unsafe { guard(error, || run(session, |session| session.call(rdp_automation::lifecycle::Close::default()))) }
}

/// Frees a session, closing it in the background if it is still open.
#[unsafe(no_mangle)]
pub extern "C" fn rdp_session_free(session: rdp_session) -> rdp_status {
    free::<Session>(session, |session| {
        let session = session.clone();
        runtime()?.spawn(async move { session.close().await });
        Ok(())
    })
}
