//! The table of everything that C holds. A handle is a kind and a generation that is never used twice.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::RwLock;
use rdp_automation::{Error, ErrorCode, Result};

const KIND_SHIFT: u32 = 56;
const KIND_NAMES: [&str; 7] = ["", "session", "frame", "result", "error", "queue", "call"];

static OBJECTS: RwLock<BTreeMap<u64, Arc<dyn Any + Send + Sync>>> = RwLock::new(BTreeMap::new());
static GENERATION: AtomicU64 = AtomicU64::new(1);

pub trait Kind: Any + Send + Sync {
    /// The index of its name in `KIND_NAMES`.
    const TAG: u8;
}

macro_rules! kinds {
    ($($tag:literal => $type:ty,)*) => {
        $(impl Kind for $type {
            const TAG: u8 = $tag;
        })*
    };
}

kinds! {
    1 => rdp_automation::Session,
    2 => crate::frame::HeldFrame,
    3 => crate::result::Outcome,
    4 => crate::error::Failure,
    5 => crate::queue::Queue,
    6 => crate::queue::Pending,
}

pub fn insert<T: Kind>(object: impl Into<Arc<T>>) -> u64 {
    let generation = GENERATION.fetch_add(1, Ordering::Relaxed);
    let handle = (u64::from(T::TAG) << KIND_SHIFT) | generation;
    OBJECTS.write().insert(handle, object.into());
    handle
}

pub fn get<T: Kind>(handle: u64) -> Result<Arc<T>> {
    let object = OBJECTS.read().get(&handle).cloned();
    object.and_then(|object| object.downcast().ok()).ok_or_else(|| invalid::<T>(handle))
}

pub fn remove<T: Kind>(handle: u64) -> Result<Arc<T>> {
    let object = get(handle)?;
    OBJECTS.write().remove(&handle).map(|_| object).ok_or_else(|| invalid::<T>(handle))
}

fn invalid<T: Kind>(handle: u64) -> Error {
    let wanted = KIND_NAMES[usize::from(T::TAG)];
    let why = match KIND_NAMES.get((handle >> KIND_SHIFT) as usize) {
        _ if handle == 0 => "is zero".to_owned(),
        Some(kind) if *kind == wanted => "has been freed".to_owned(),
        Some(kind) if !kind.is_empty() => format!("is of another kind: {kind}"),
        _ => "did not come from this library".to_owned(),
    };
    Error::new(ErrorCode::InvalidHandle, format!("the {wanted} handle {why}"))
}
