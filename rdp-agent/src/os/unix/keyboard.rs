//! What the X server's keys give, and entering characters that none of them gives.
//!
//! Such a character is put on a key code that the layout leaves unused, which is then pressed through XTEST. It stays
//! there until the code is needed again, because a busy program looks up a key only when it gets to it.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::error::Error;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rdp_agent_protocol::{CHARACTER_KEYS, Failure, FailureKind, Keyboard, Result};
use x11rb::connection::Connection as _;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    ChangeWindowAttributesAux, ClientMessageEvent, ConnectionExt as _, EventMask, GrabMode, KEY_PRESS_EVENT,
    KEY_RELEASE_EVENT, KeyButMask, Keycode, Keysym, ModMask, Window,
};
use x11rb::protocol::xtest::ConnectionExt as _;
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;

use super::desktop::property;

/// Beyond Latin-1, whose symbols are their code points, a character is this plus its code point.
const UNICODE_KEYSYMS: Keysym = 0x0100_0000;
/// An X11 key code is the scancode plus this.
const KEYCODE_OFFSET: Keycode = 8;
/// XKB keeps the active layout, which it calls the group, in bits 13 and 14 of the modifier state.
const GROUP_SHIFT: u16 = 13;
const GROUP_MASK: u16 = 0b11;
/// Lower codes are those of a keyboard's own keys.
const FIRST_SPARE_CODE: Keycode = 136;
/// For other programs that enter text this way, such as xdotool.
const CODES_LEFT_FREE: usize = 2;
/// How long a program has to show that it has read the keys so far.
const PING_PATIENCE: Duration = Duration::from_secs(20);
/// How long a program that answers no pings is given instead.
const WAIT_WITHOUT_PING: Duration = Duration::from_secs(1);
/// LibreOffice Writer keeps typed characters in a buffer for up to this long.
const WRITER_BUFFER: Duration = Duration::from_millis(250);
/// A program that is always at work, as one that plays a video, is not waited for longer than this.
const IDLE_PATIENCE: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(2);

/// When text was last entered. It also keeps two requests from sharing out the same codes.
static LAST_ENTERED: Mutex<Option<Instant>> = Mutex::new(None);

type Outcome<T> = std::result::Result<T, Box<dyn Error>>;

struct Server {
    connection: RustConnection,
    root: Window,
}

/// Each key code with its symbols: two for each of the first two groups, and then further levels.
type Keymap = Vec<(Keycode, Vec<Keysym>)>;

pub fn keyboard() -> Option<Keyboard> {
    Server::connect().and_then(|server| server.keyboard()).ok().flatten()
}

/// `check` fails once nobody waits for this any more.
pub fn enter_text(text: &str, mut check: impl FnMut() -> Result<()>) -> Result<()> {
    let mut last_entered = LAST_ENTERED.lock();
    let entered = Server::connect().and_then(|server| server.enter(text, &mut last_entered, &mut check));
    entered.map_err(|cause| Failure::new(FailureKind::ActionFailed, format!("the agent could not type: {cause}")))
}

/// The first 96 key codes are the same in both of X11's numberings.
fn code_of(scancode: u16) -> Keycode {
    scancode as Keycode + KEYCODE_OFFSET
}

/// LibreOffice Writer lets such a character overtake those in its buffer.
fn is_beyond_16_bits(character: char) -> bool {
    character.len_utf16() > 1
}

fn symbol_of(character: char) -> Keysym {
    if character <= '\u{ff}' { character.into() } else { UNICODE_KEYSYMS + Keysym::from(character) }
}

fn character_of(symbol: Keysym) -> Option<char> {
    char::from_u32(symbol % UNICODE_KEYSYMS).filter(|character| symbol_of(*character) == symbol)
}

impl Server {
    fn connect() -> Outcome<Self> {
        let (connection, screen) = x11rb::connect(None)?;
        let root = connection.setup().roots[screen].root;
        Ok(Self { connection, root })
    }

    fn keymap(&self) -> Outcome<Keymap> {
        let first = self.connection.setup().min_keycode;
        let last = self.connection.setup().max_keycode;
        let reply = self.connection.get_keyboard_mapping(first, last - first + 1)?.reply()?;
        let symbols = reply.keysyms.chunks(usize::from(reply.keysyms_per_keycode).max(1)).map(<[Keysym]>::to_vec);
        Ok((first..=last).zip(symbols).collect())
    }

    /// `None` while a third or fourth layout is active, whose place among a key's symbols is not fixed.
    fn keyboard(&self) -> Outcome<Option<Keyboard>> {
        let state = self.connection.query_pointer(self.root)?.reply()?.mask;
        let group = usize::from((u16::from(state) >> GROUP_SHIFT) & GROUP_MASK);
        if group > 1 {
            return Ok(None);
        }
        let keymap = self.keymap()?.into_iter().collect::<HashMap<_, _>>();
        let key = |scancode: &u16| {
            let symbol = |level: usize| keymap.get(&code_of(*scancode))?.get(2 * group + level).copied();
            (*scancode, [0, 1].map(|level| xkeysym::Keysym::new(symbol(level)?).key_char()))
        };
        Ok(Some(Keyboard {
            keys: CHARACTER_KEYS.iter().map(key).collect(),
            is_caps_lock_on: state.contains(KeyButMask::LOCK),
            can_enter_text: self.connection.xtest_get_version(2, 2).is_ok(),
        }))
    }

    fn enter(
        &self,
        mut text: &str,
        last_entered: &mut Option<Instant>,
        check: &mut impl FnMut() -> Result<()>,
    ) -> Outcome<()> {
        // LibreOffice puts off an Enter that came before this text until it has nothing else to do.
        if self.ping_program(check)? {
            self.wait_until_program_is_idle();
        }
        let (mut placed, mut free) = self.spare_codes()?;
        let mut previous = None;
        while !text.is_empty() {
            check().map_err(|failure| failure.message)?;
            if text.starts_with(is_beyond_16_bits)
                && !previous.is_some_and(is_beyond_16_bits)
                && self.ping_program(check)?
            {
                std::thread::sleep(WRITER_BUFFER);
                self.ping_program(check)?;
            }
            let mut newly_placed = Vec::new();
            let mut codes = Vec::new();
            let mut lacks_codes = false;
            for character in text.chars() {
                if is_beyond_16_bits(character) && !codes.is_empty() {
                    break;
                }
                if let Entry::Vacant(entry) = placed.entry(character) {
                    let Some(code) = free.pop() else {
                        lacks_codes = true;
                        break;
                    };
                    entry.insert(code);
                    newly_placed.push((code, symbol_of(character)));
                }
                codes.push(placed[&character]);
                previous = Some(character);
                text = &text[character.len_utf8()..];
            }
            self.place(newly_placed)?;
            for code in &codes {
                for event in [KEY_PRESS_EVENT, KEY_RELEASE_EVENT] {
                    self.connection.xtest_fake_input(event, *code, x11rb::CURRENT_TIME, x11rb::NONE, 0, 0, 0)?;
                }
                *last_entered = Some(Instant::now());
            }
            self.connection.sync()?;
            if lacks_codes {
                let has_caught_up = self.ping_program(check)?;
                free = placed.drain().map(|(_, code)| code).collect();
                if free.is_empty() {
                    return Err("the layout leaves no key code unused".into());
                }
                if !has_caught_up && let Some(entered_at) = *last_entered {
                    std::thread::sleep(WAIT_WITHOUT_PING.saturating_sub(entered_at.elapsed()));
                }
            }
        }
        // Whatever the client sends next then finds a program that has caught up.
        self.ping_program(check).map(drop)
    }

    /// The characters that are on spare codes from earlier, and the spare codes that have none.
    fn spare_codes(&self) -> Outcome<(HashMap<char, Keycode>, Vec<Keycode>)> {
        let mut placed = HashMap::new();
        let mut free = Vec::new();
        let modifiers = self.connection.get_modifier_mapping()?.reply()?.keycodes;
        let is_spare = |code: &Keycode| *code >= FIRST_SPARE_CODE && !modifiers.contains(code);
        for (code, mut symbols) in self.keymap()?.into_iter().filter(|(code, _)| is_spare(code)) {
            symbols.retain(|symbol| *symbol != x11rb::NO_SYMBOL);
            symbols.dedup();
            match symbols[..] {
                [] => free.push(code),
                [symbol] => {
                    // A character that is on two codes needs only one, so the earlier code is free.
                    if let Some(character) = character_of(symbol)
                        && let Some(earlier) = placed.insert(character, code)
                    {
                        free.push(earlier);
                    }
                }
                _ => {}
            }
        }
        free.retain(|code| !self.is_grabbed(*code));
        free.drain(..free.len().min(CODES_LEFT_FREE));
        Ok((placed, free))
    }

    /// A desktop can keep a shortcut on a code that an earlier keymap used, and pressing that would start a program.
    fn is_grabbed(&self, code: Keycode) -> bool {
        let grab = self.connection.grab_key(false, self.root, ModMask::ANY, code, GrabMode::ASYNC, GrabMode::ASYNC);
        let is_ours = grab.is_ok_and(|grab| grab.check().is_ok());
        !is_ours || self.connection.ungrab_key(code, self.root, ModMask::ANY).is_err()
    }

    /// Every program reads the whole keymap again after each request, so neighbouring codes share one.
    fn place(&self, mut symbols: Vec<(Keycode, Keysym)>) -> Outcome<()> {
        symbols.sort_unstable();
        for run in symbols.chunk_by(|one, next| one.0 + 1 == next.0) {
            // With the same symbol on both levels, neither Shift nor Caps Lock changes it.
            let both_levels = run.iter().flat_map(|(_, symbol)| [*symbol; 2]).collect::<Vec<_>>();
            self.connection.change_keyboard_mapping(run.len() as u8, run[0].0, 2, &both_levels)?.check()?;
        }
        Ok(())
    }

    fn numbers(&self, window: Window, name: &str) -> Option<Vec<u32>> {
        Some(property(&self.connection, window, name)?.value32()?.collect())
    }

    fn active_window(&self) -> Option<Window> {
        self.numbers(self.root, "_NET_ACTIVE_WINDOW")?.first().copied()
    }

    /// Waits until the active program's main thread sleeps, which it does only once it has no work left.
    fn wait_until_program_is_idle(&self) {
        let pid = self.active_window().and_then(|window| self.numbers(window, "_NET_WM_PID")?.first().copied());
        let is_working = || {
            let status = std::fs::read_to_string(format!("/proc/{}/stat", pid?)).ok()?;
            // The state follows the name, and is `S` for a thread that sleeps.
            let (_, after_name) = status.rsplit_once(") ")?;
            Some(!after_name.starts_with('S'))
        };
        let started = Instant::now();
        while is_working() == Some(true) && started.elapsed() < IDLE_PATIENCE {
            std::thread::sleep(POLL);
        }
    }

    /// A program answers the window manager's ping when it gets to it, which is after the keys before. Gives false
    /// for a program that takes no pings.
    fn ping_program(&self, check: &mut impl FnMut() -> Result<()>) -> Outcome<bool> {
        let atom = |name: &str| Outcome::Ok(self.connection.intern_atom(false, name.as_bytes())?.reply()?.atom);
        let protocols = atom("WM_PROTOCOLS")?;
        let ping = atom("_NET_WM_PING")?;
        let answers_pings =
            |window: &Window| self.numbers(*window, "WM_PROTOCOLS").is_some_and(|all| all.contains(&ping));
        let Some(window) = self.active_window().filter(answers_pings) else { return Ok(false) };

        // The answer goes to the root window, and toolkits differ in whom they address it to.
        let mask = EventMask::SUBSTRUCTURE_NOTIFY | EventMask::STRUCTURE_NOTIFY;
        let listening = ChangeWindowAttributesAux::new().event_mask(mask);
        self.connection.change_window_attributes(self.root, &listening)?;
        let token = self.connection.generate_id()?;
        let message = ClientMessageEvent::new(32, window, protocols, [ping, token, window, 0, 0]);
        self.connection.send_event(false, window, EventMask::NO_EVENT, message)?.check()?;
        let started = Instant::now();
        while started.elapsed() < PING_PATIENCE {
            match self.connection.poll_for_event()? {
                Some(Event::ClientMessage(answer)) if answer.data.as_data32()[..2] == [ping, token] => return Ok(true),
                Some(_) => {}
                None => std::thread::sleep(POLL),
            }
            check().map_err(|failure| failure.message)?;
        }
        Err("the program does not answer".into())
    }
}
