//! From an X window to the AT-SPI program behind it, and to that window's object there.

use std::io;
use std::time::Duration;

use parking_lot::Mutex;
use rdp_agent_protocol::ui::{Area, Window, WindowKind};
use rustbus::params::Base;

use super::bus::{Bus, Call, DAEMON, PROPERTIES, Reference, Reply, path_of};
use super::toolkits::libreoffice::Surface;
use super::toolkits::{self, Toolkit};

const ROOT: &str = "/org/a11y/atspi/accessible/root";
/// The accessibility bus and its registry are started on demand.
const START_PATIENCE: Duration = Duration::from_secs(10);
/// For a program that has begun to answer, and may be slow over a large table.
const WORKING_PATIENCE: Duration = Duration::from_secs(5);
/// `AtspiCoordType`.
const SCREEN: u32 = 0;
const WINDOW: u32 = 1;
/// An object that is less than so many pixels off a window's place and size may be that window.
const CLOSE_DISTANCE: u32 = 40;
const MAX_SCALE: f64 = 4.0;

static ADDRESS: Mutex<Option<String>> = Mutex::new(None);

pub struct Program {
    pub bus: Bus,
    pub toolkit: Toolkit,
    /// The window's own object.
    pub top: String,
    /// Its name on the bus.
    pub name: String,
    pub surface: Option<Surface>,
    /// Where the program listens itself, which saves the way through the bus.
    direct: Option<String>,
    pub scale: i32,
    /// How large the window's object says it is.
    size: (i32, i32),
    origin: (i32, i32),
}

/// One of a program's top-level objects, which may be the window that is looked for.
struct Candidate {
    mismatch: Mismatch,
    path: String,
    scale: i32,
    size: (i32, i32),
}

/// How an object differs from a window. The fields are compared in this order, and the least is the best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Mismatch {
    has_other_title: bool,
    distance: u32,
    has_other_focus: bool,
}

fn accessibility_bus() -> io::Result<Bus> {
    let mut address = ADDRESS.lock();
    if let Some(bus) = address.as_ref().and_then(|address| Bus::open(address, false, START_PATIENCE).ok()) {
        return Ok(bus);
    }
    let session = std::env::var("DBUS_SESSION_BUS_ADDRESS")
        .unwrap_or_else(|_| format!("unix:path=/run/user/{}/bus", rustix::process::getuid().as_raw()));
    let launcher = |interface, member| Call::new("org.a11y.Bus", "/org/a11y/bus", interface, member);
    // Qt, Chromium and Firefox offer nothing until this is set.
    let enable =
        launcher(PROPERTIES, "Set").with("org.a11y.Status").with("IsEnabled").with_variant(Base::Boolean(true));
    let replies = Bus::open(&session, false, START_PATIENCE)?.all([launcher("org.a11y.Bus", "GetAddress"), enable])?;
    let found = replies[0].get::<String>().ok_or_else(|| io::Error::other("at-spi2-core is not installed"))?;
    Bus::open(address.insert(found), false, START_PATIENCE)
}

/// A connection of its own, for events.
pub fn listening_bus(patience: Duration) -> io::Result<Bus> {
    drop(accessibility_bus()?);
    let address = ADDRESS.lock().clone().unwrap_or_default();
    Bus::connect(&address, false, patience.max(WORKING_PATIENCE)).map(Bus::listening)
}

/// The bus names of a process's programs.
fn names(bus: &mut Bus, pid: u32) -> io::Result<Vec<String>> {
    let children = bus.call(Call::new("org.a11y.atspi.Registry", ROOT, "org.a11y.atspi.Accessible", "GetChildren"))?;
    let names = children.get::<Vec<Reference>>().unwrap_or_default();
    let ask = |(name, _): &Reference| {
        Call::new(DAEMON, "/org/freedesktop/DBus", DAEMON, "GetConnectionUnixProcessID").with(*name)
    };
    let pids = bus.all(names.iter().map(ask))?;
    Ok(names
        .iter()
        .zip(pids)
        .filter(|(_, theirs)| theirs.get() == Some(pid))
        .map(|((name, _), _)| (*name).to_owned())
        .collect())
}

impl Program {
    pub fn of(window: &Window, inside: Area, patience: Duration) -> io::Result<Self> {
        toolkits::java::check_is_safe_to_read(window.pid)?;
        let mut outcome = Err(io::Error::other("the program is not on the accessibility bus"));
        for name in names(&mut accessibility_bus()?, window.pid)? {
            outcome =
                Self::connect(name, &window.program, patience).and_then(|program| program.find_window(window, inside));
            if outcome.is_ok() {
                break;
            }
        }
        let mut program = outcome?;
        toolkits::prepare(&mut program)?;
        Ok(program)
    }

    fn connect(name: String, process: &str, patience: Duration) -> io::Result<Self> {
        let mut bus = accessibility_bus()?;
        bus.set_patience(patience)?;
        let top = String::new();
        let toolkit = Toolkit::Gtk3;
        let mut program =
            Self { bus, toolkit, top, name, surface: None, direct: None, scale: 1, size: (0, 0), origin: (0, 0) };
        let replies = program.bus.all([
            program.method(ROOT, "Application", "GetApplicationBusAddress"),
            program.property(ROOT, "Application", "ToolkitName"),
        ])?;
        program.toolkit = Toolkit::of(replies[1].property().unwrap_or_default(), process);
        let offered = replies[0].get::<String>().filter(|address| !address.is_empty() && program.toolkit.uses_atk());
        if let Some(address) = offered
            && let Ok(bus) = Bus::open(&address, true, patience)
        {
            program.bus = bus;
            program.direct = Some(address);
        }
        program.bus.set_patience(WORKING_PATIENCE)?;
        Ok(program)
    }

    /// AT-SPI does not say which X window an object is, so that goes by its place and title.
    fn find_window(mut self, window: &Window, inside: Area) -> io::Result<Self> {
        let tops = self.children(ROOT)?;
        let calls = tops.iter().flat_map(|top| {
            [self.property(top, "Accessible", "Name"), self.extents(top), self.method(top, "Accessible", "GetState")]
        });
        let replies = self.bus.all(calls.collect::<Vec<_>>())?;
        let mut candidates = Vec::<Candidate>::new();
        for (top, [name, extents, states]) in tops.into_iter().zip(replies.as_chunks().0) {
            let (x, y, width, height) = extents.get::<(i32, i32, i32, i32)>().unwrap_or_default();
            let scale = (f64::from(inside.width) / f64::from(width.max(1))).round().clamp(1.0, MAX_SCALE) as i32;
            let distance_to = |area: Area| {
                let size = width.saturating_mul(scale).abs_diff(area.width as i32) / 2
                    + height.saturating_mul(scale).abs_diff(area.height as i32) / 2;
                let place = x.saturating_mul(scale).abs_diff(area.x) / 2 + y.saturating_mul(scale).abs_diff(area.y) / 2;
                size.saturating_add(if self.toolkit == Toolkit::Gtk4 { 0 } else { place })
            };
            let distance = distance_to(inside).min(distance_to(window.area));
            let is_named = name.property() == Some(window.title.as_str());
            let is_known_by_title = is_named && !window.title.is_empty() && window.kind != WindowKind::Popup;
            if distance < CLOSE_DISTANCE || is_known_by_title {
                let has_other_focus = super::facts::is_active(states) != window.is_focused;
                let mismatch = Mismatch { has_other_title: !is_named, distance, has_other_focus };
                candidates.push(Candidate { mismatch, path: top, scale, size: (width, height) });
            }
        }
        candidates.sort_by_key(|candidate| candidate.mismatch);
        match &candidates[..] {
            [] => Err(io::Error::other("its program does not list it")),
            [best, next, ..] if best.mismatch == next.mismatch => {
                Err(io::Error::other("it cannot be told from another of its program's"))
            }
            [best, ..] => {
                self.top = best.path.clone();
                self.scale = best.scale;
                self.size = best.size;
                Ok(self)
            }
        }
    }

    /// GTK 4 gives places only within the window, whose own border it leaves out.
    pub fn follow(&mut self, inside: Area) {
        if self.toolkit == Toolkit::Gtk4 {
            let border = |outer: u32, inner: i32| (outer as i32 - inner * self.scale).max(0) / 2;
            self.origin = (inside.x + border(inside.width, self.size.0), inside.y + border(inside.height, self.size.1));
        }
    }

    pub fn method(&self, path: &str, interface: &str, member: &str) -> Call {
        Call::new(&self.name, path, &format!("org.a11y.atspi.{interface}"), member)
    }

    pub fn property(&self, path: &str, interface: &str, name: &str) -> Call {
        self.properties(path, "Get", interface).with(name)
    }

    pub fn properties(&self, path: &str, member: &str, interface: &str) -> Call {
        Call::new(&self.name, path, PROPERTIES, member).with(format!("org.a11y.atspi.{interface}"))
    }

    pub fn extents(&self, path: &str) -> Call {
        self.method(path, "Component", "GetExtents").with(self.coordinates())
    }

    /// Asks for all of an object's text. An end offset of -1 stands for the end.
    pub fn whole_text(&self, path: &str) -> Call {
        self.method(path, "Text", "GetText").with(0).with(-1)
    }

    fn coordinates(&self) -> u32 {
        if self.toolkit == Toolkit::Gtk4 { WINDOW } else { SCREEN }
    }

    /// In the desktop's pixels.
    pub fn area(&self, extents: &Reply) -> Option<Area> {
        let (x, y, width, height) = extents.get::<(i32, i32, i32, i32)>()?;
        let [x, y, width, height] = [x, y, width, height].map(|length| length.saturating_mul(self.scale));
        Area::reported(x.saturating_add(self.origin.0), y.saturating_add(self.origin.1), width, height)
    }

    pub fn child_at(&mut self, path: &str, (x, y): (i32, i32)) -> io::Result<Option<String>> {
        let x = (x - self.origin.0) / self.scale;
        let y = (y - self.origin.1) / self.scale;
        let call = self.method(path, "Component", "GetAccessibleAtPoint").with(x).with(y).with(self.coordinates());
        Ok(self.bus.call(call)?.get().and_then(path_of))
    }

    pub fn children(&mut self, path: &str) -> io::Result<Vec<String>> {
        self.ask(path, "Accessible", "GetChildren").map(|reply| paths(&reply))
    }

    pub fn parent(&mut self, path: &str) -> io::Result<Option<String>> {
        Ok(self.get(path, "Accessible", "Parent")?.property().and_then(path_of).filter(|parent| parent != ROOT))
    }

    pub fn ask(&mut self, path: &str, interface: &str, member: &str) -> io::Result<Reply> {
        self.bus.call(self.method(path, interface, member))
    }

    pub fn get(&mut self, path: &str, interface: &str, name: &str) -> io::Result<Reply> {
        self.bus.call(self.property(path, interface, name))
    }

    /// A connection for one call that acts. If that opens a modal dialog, the program reads nothing more from the
    /// connection that it came on until the dialog closes.
    pub fn own_connection(&self, patience: Duration) -> io::Result<Bus> {
        match &self.direct {
            Some(address) => Bus::connect(address, true, patience),
            None => accessibility_bus().and_then(|mut bus| bus.set_patience(patience).map(|()| bus)),
        }
    }
}

pub fn paths(references: &Reply) -> Vec<String> {
    references.get::<Vec<Reference>>().into_iter().flatten().filter_map(path_of).collect()
}
