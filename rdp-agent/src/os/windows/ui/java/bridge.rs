//! The Java Access Bridge's functions. Its library comes from the program's own runtime, and needs a thread that
//! pumps messages.

use std::cell::RefCell;
use std::ffi::{CStr, c_void};
use std::os::windows::ffi::OsStrExt as _;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use parking_lot::Mutex;
use windows_sys::Win32::Foundation::HMODULE;
use windows_sys::Win32::System::LibraryLoader::{GetProcAddress, LOAD_WITH_ALTERED_SEARCH_PATH, LoadLibraryExW};
use windows_sys::Win32::UI::WindowsAndMessaging::{DispatchMessageW, MSG, PM_REMOVE, PeekMessageW};

use super::super::hwnd::{Hwnd, Silent};
use crate::log::log;
use crate::os::windows::programs::module_path;
use crate::os::windows::text;

const LIBRARY: &str = "WindowsAccessBridge-64.dll";
/// A runtime loads this if its bridge is on.
const JAVA_SIDE: &str = "javaaccessbridge.dll";
/// How often an idle bridge answers the runtimes that announce themselves.
const PUMP_INTERVAL: Duration = Duration::from_millis(100);
/// `MAX_STRING_SIZE` and `SHORT_STRING_SIZE` in AccessBridgePackages.h.
pub const LONG_UNITS: usize = 1024;
const SHORT_UNITS: usize = 256;

type Job = Box<dyn FnOnce(&Library) + Send>;

static JOBS: Mutex<Option<Sender<Job>>> = Mutex::new(None);

/// `AccessibleContextInfo`.
#[repr(C)]
struct RawInfo {
    name: [u16; LONG_UNITS],
    description: [u16; LONG_UNITS],
    role: [u16; SHORT_UNITS],
    english_role: [u16; SHORT_UNITS],
    states: [u16; SHORT_UNITS],
    english_states: [u16; SHORT_UNITS],
    index_in_parent: i32,
    child_count: i32,
    bounds: [i32; 4],
    interfaces: [i32; 5],
}

/// `AccessibleTableInfo`.
#[repr(C)]
#[derive(Default)]
struct RawTable {
    caption: i64,
    summary: i64,
    rows: i32,
    columns: i32,
    context: i64,
    table: i64,
}

/// `AccessibleTextInfo`.
#[repr(C)]
#[derive(Default)]
struct RawTextInfo {
    character_count: i32,
    caret_index: i32,
    index_at_point: i32,
}

pub struct Info {
    pub name: String,
    pub role: String,
    pub states: String,
    pub child_count: i32,
    pub bounds: [i32; 4],
}

/// A Java object, which is valid as long as the [`Runtime`] that gave it.
#[derive(Clone, Copy)]
pub struct Object(i64);

struct Library(HMODULE);

/// Calls one of the library's functions.
macro_rules! call {
    ($library:expr, $name:literal($($argument:expr => $kind:ty),*) -> $result:ty) => {
        $library.function($name).map(|function| {
            // SAFETY: the signature is that of AccessBridgeCalls.h, and each pointer is to a place of the size it states.
            unsafe { std::mem::transmute::<*const c_void, unsafe extern "C" fn($($kind),*) -> $result>(function)($($argument),*) }
        })
    };
}

impl Library {
    fn load(path: &Path) -> Option<Self> {
        let name = path.as_os_str().encode_wide().chain([0]).collect::<Vec<_>>();
        // SAFETY: the name ends in a NUL.
        let library = Self(unsafe { LoadLibraryExW(name.as_ptr(), null_mut(), LOAD_WITH_ALTERED_SEARCH_PATH) });
        if library.0.is_null() {
            log!("could not load {}: {}", path.display(), std::io::Error::last_os_error());
            return None;
        }
        call!(library, c"Windows_run"() -> ()).map(|()| library)
    }

    fn function(&self, name: &CStr) -> Option<*const c_void> {
        // SAFETY: the library is never unloaded, and the name ends in a NUL.
        unsafe { GetProcAddress(self.0, name.as_ptr().cast()) }.map(|function| function as *const c_void)
    }
}

fn pump() {
    let mut message = MSG::default();
    // SAFETY: the place is ours.
    unsafe {
        while PeekMessageW(&mut message, null_mut(), 0, 0, PM_REMOVE) != 0 {
            DispatchMessageW(&message);
        }
    }
}

fn start(library: PathBuf) -> Option<Sender<Job>> {
    let (jobs, queue) = mpsc::channel::<Job>();
    let (loaded, has_loaded) = mpsc::channel();
    std::thread::spawn(move || {
        let Some(library) = Library::load(&library) else { return };
        let _ = loaded.send(());
        loop {
            let job = queue.recv_timeout(PUMP_INTERVAL);
            pump();
            if let Ok(job) = job {
                job(&library);
            }
        }
    });
    has_loaded.recv().ok().map(|()| jobs)
}

/// Does some work on a window's root object. `None` if the window's runtime does not have the bridge on.
pub fn with_root<T: Send + 'static>(
    window: Hwnd,
    patience: Duration,
    work: impl FnOnce(&Runtime, Object) -> T + Send + 'static,
) -> Result<Option<T>, Silent> {
    let jobs = {
        let mut jobs = JOBS.lock();
        if jobs.is_none() {
            *jobs = module_path(window.pid(), JAVA_SIDE).and_then(|path| start(path.with_file_name(LIBRARY)));
        }
        let Some(jobs) = jobs.clone() else { return Ok(None) };
        jobs
    };
    let (sender, answer) = mpsc::sync_channel(1);
    let until = std::time::Instant::now() + patience;
    let job = move |library: &Library| {
        // The thread may have been held up by a program that hangs, and a step must not be taken that late.
        if std::time::Instant::now() < until {
            let _ = sender.send(Runtime::of(library, window).map(|(runtime, root)| work(&runtime, root)));
        }
    };
    jobs.send(Box::new(job)).map_err(|_| Silent)?;
    answer.recv_timeout(patience).map_err(|_| Silent)
}

/// One Java process. Every object that it hands out is released with it, since Java keeps each until then.
pub struct Runtime<'a> {
    library: &'a Library,
    id: i32,
    objects: RefCell<Vec<i64>>,
}

impl<'a> Runtime<'a> {
    fn of(library: &'a Library, window: Hwnd) -> Option<(Self, Object)> {
        let mut id = 0;
        let mut root = 0;
        call!(library, c"getAccessibleContextFromHWND"(window.0 => isize, &raw mut id => *mut i32, &raw mut root => *mut i64) -> i32)?;
        let runtime = Self { library, id, objects: RefCell::default() };
        runtime.keep(root).map(|root| (runtime, root))
    }

    fn keep(&self, object: i64) -> Option<Object> {
        if object == 0 {
            return None;
        }
        self.objects.borrow_mut().push(object);
        Some(Object(object))
    }

    pub fn info(&self, object: Object) -> Option<Info> {
        // SAFETY: the structure is all numbers.
        let mut raw = unsafe { std::mem::zeroed::<RawInfo>() };
        let is_read = call!(self.library, c"getAccessibleContextInfo"(self.id => i32, object.0 => i64, &raw mut raw => *mut RawInfo) -> i32)?;
        (is_read != 0).then(|| Info {
            name: text(&raw.name),
            role: text(&raw.english_role),
            states: text(&raw.english_states),
            child_count: raw.child_count,
            bounds: raw.bounds,
        })
    }

    pub fn child(&self, parent: Object, index: i32) -> Option<Object> {
        self.keep(call!(self.library, c"getAccessibleChildFromContext"(self.id => i32, parent.0 => i64, index => i32) -> i64)?)
    }

    pub fn focused(&self, window: Hwnd) -> Option<Object> {
        let mut id = 0;
        let mut object = 0;
        call!(self.library, c"getAccessibleContextWithFocus"(window.0 => isize, &raw mut id => *mut i32, &raw mut object => *mut i64) -> i32)?;
        self.keep(object)
    }

    pub fn text_length(&self, object: Object) -> Option<usize> {
        let mut raw = RawTextInfo::default();
        let is_read = call!(self.library, c"getAccessibleTextInfo"(self.id => i32, object.0 => i64, &raw mut raw => *mut RawTextInfo, 0 => i32, 0 => i32) -> i32)?;
        if is_read == 0 {
            return None;
        }
        usize::try_from(raw.character_count).ok()
    }

    /// Up to so many UTF-16 units.
    pub fn text(&self, object: Object, max_units: usize) -> Option<String> {
        let length = self.text_length(object)?.min(max_units);
        let mut units = Vec::new();
        while units.len() < length {
            let count = (length - units.len()).min(LONG_UNITS - 1);
            let mut piece = [0_u16; LONG_UNITS];
            let first = units.len() as i32;
            let last = first + count as i32 - 1;
            let is_read = call!(self.library, c"getAccessibleTextRange"(self.id => i32, object.0 => i64, first => i32, last => i32, piece.as_mut_ptr() => *mut u16, LONG_UNITS as i16 => i16) -> i32)?;
            if is_read == 0 {
                return None;
            }
            units.extend_from_slice(&piece[..count]);
        }
        Some(String::from_utf16_lossy(&units))
    }

    /// Its rows and columns.
    pub fn table_size(&self, table: Object) -> Option<(i32, i32)> {
        let mut raw = RawTable::default();
        call!(self.library, c"getAccessibleTableInfo"(self.id => i32, table.0 => i64, &raw mut raw => *mut RawTable) -> i32)?;
        for object in [raw.caption, raw.summary, raw.context, raw.table] {
            self.keep(object);
        }
        (raw.columns > 0).then_some((raw.rows, raw.columns))
    }

    /// The name of a combo box's chosen item.
    pub fn choice(&self, combo_box: Object) -> Option<String> {
        let item = call!(self.library, c"getAccessibleSelectionFromContext"(self.id => i32, combo_box.0 => i64, 0 => i32) -> i64)?;
        Some(self.info(self.keep(item)?)?.name)
    }

    pub fn is_selected(&self, container: Object, index: i32) -> bool {
        call!(self.library, c"isAccessibleChildSelectedFromContext"(self.id => i32, container.0 => i64, index => i32) -> i32).is_some_and(|is_so| is_so != 0)
    }

    pub fn clear_selection(&self, container: Object) {
        call!(self.library, c"clearAccessibleSelectionFromContext"(self.id => i32, container.0 => i64) -> ());
    }

    pub fn select(&self, container: Object, index: i32) {
        call!(self.library, c"addAccessibleSelectionFromContext"(self.id => i32, container.0 => i64, index => i32) -> ());
    }

    pub fn focus(&self, object: Object) -> bool {
        call!(self.library, c"requestFocus"(self.id => i32, object.0 => i64) -> i32).is_some_and(|is_done| is_done != 0)
    }

    /// False also for a text that is longer than the bridge can carry.
    pub fn set_text(&self, object: Object, text: &str) -> bool {
        let mut units = text.encode_utf16().collect::<Vec<_>>();
        if units.len() >= LONG_UNITS {
            return false;
        }
        units.resize(LONG_UNITS, 0);
        call!(self.library, c"setTextContents"(self.id => i32, object.0 => i64, units.as_ptr() => *const u16) -> i32)
            .is_some_and(|is_done| is_done != 0)
    }
}

impl Drop for Runtime<'_> {
    fn drop(&mut self) {
        for object in self.objects.take() {
            call!(self.library, c"releaseJavaObject"(self.id => i32, object => i64) -> ());
        }
    }
}
