//! A RemoteApp's server, laid out from [MS-RDPERP].

use super::{Peer, utf16};

const WINDOW_ORDER: u32 = 0x0100_0000;
const DESKTOP_ORDER: u32 = 0x0400_0000;
const EXECUTE: u16 = 0x1;

/// The program that a client has asked for.
#[derive(Debug, PartialEq)]
pub struct Execution {
    /// Its alias or its path.
    pub program: String,
    /// Its folder.
    pub folder: String,
    /// Its arguments.
    pub arguments: String,
}

/// A window with a title bar.
#[derive(Clone, Copy)]
pub struct AppWindow {
    /// The server's id for it.
    pub id: u32,
    /// The id of the window that it is a dialog of, or 0.
    pub owner: u32,
    /// Its title.
    pub title: &'static str,
    /// Its left edge, top edge, width and height.
    pub area: [u16; 4],
}

fn words(values: impl IntoIterator<Item = u32>) -> Vec<u8> {
    values.into_iter().flat_map(u32::to_le_bytes).collect()
}

fn unterminated(text: &str) -> Vec<u8> {
    let mut bytes = utf16(text);
    bytes.truncate(bytes.len() - 2);
    [&(bytes.len() as u16).to_le_bytes(), &bytes[..]].concat()
}

impl Peer {
    async fn send_rail(&mut self, kind: u16, body: &[u8]) {
        let header = [kind, 4 + body.len() as u16].map(u16::to_le_bytes).concat();
        self.send_to("rail", &[&header, body].concat()).await;
    }

    /// The body of the client's next message of this `orderType`.
    pub async fn receive_rail(&mut self, kind: u16) -> Vec<u8> {
        loop {
            let message = self.receive_from("rail").await;
            if message.starts_with(&kind.to_le_bytes()) {
                return message[4..].to_vec();
            }
        }
    }

    /// Shakes hands, and says that it is watching the desktop, which has no windows yet.
    pub async fn begin_remote_app(&mut self) {
        self.send_rail(0x5, &7601_u32.to_le_bytes()).await;
        self.receive_rail(0x5).await;
        self.send_order(DESKTOP_ORDER | 0x2 | 0x8, &[]).await;
        self.send_order(DESKTOP_ORDER | 0x4, &[]).await;
    }

    /// Answers the client's request for a program with this `ExecResult`.
    pub async fn execute(&mut self, result: u16) -> Execution {
        let request = self.receive_rail(EXECUTE).await;
        let mut texts = &request[8..];
        let [program, folder, arguments] = [2, 4, 6].map(|at| {
            let text = texts.split_off(..usize::from(u16::from_le_bytes([request[at], request[at + 1]]))).unwrap();
            let units = text.as_chunks().0.iter().map(|unit| u16::from_le_bytes(*unit)).collect::<Vec<_>>();
            String::from_utf16(&units).unwrap().trim_end_matches('\0').to_owned()
        });
        let raw_result = if result == 0 { 0_u32 } else { 21 };
        let answer =
            [&request[..2], &result.to_le_bytes(), &raw_result.to_le_bytes(), &[0, 0], &unterminated(&program)];
        self.send_rail(0x80, &answer.concat()).await;
        Execution { program, folder, arguments }
    }

    /// A Windowing Alternate Secondary Drawing Order, in an update of its own.
    async fn send_order(&mut self, fields_present: u32, body: &[u8]) {
        let size = (7 + body.len() as u16).to_le_bytes();
        self.send_update(0, &[&[1, 0, 0x2e][..], &size, &fields_present.to_le_bytes(), body].concat()).await;
    }

    /// Describes a new window.
    pub async fn show_window(&mut self, AppWindow { id, owner, title, area }: AppWindow) {
        const IS_NEW: u32 = 0x1000_0000;
        // The owner, the style, the show state and the title; the offset and the size; the visible offset and parts.
        const FIELDS: u32 = 0x2 | 0x8 | 0x10 | 0x4 | 0x800 | 0x400 | 0x1000 | 0x200;
        let [x, y, width, height] = area.map(u32::from);
        let parts = [1, 0, 0, area[2], area[3]].map(u16::to_le_bytes).concat();
        let body = [
            words([id, owner, 0x16cf_0000, 0x100]),
            vec![5],
            unterminated(title),
            words([x, y, width, height, x, y]),
            parts,
        ];
        self.send_order(WINDOW_ORDER | IS_NEW | FIELDS, &body.concat()).await;
    }

    /// Says that a window has gone.
    pub async fn remove_window(&mut self, id: u32) {
        self.send_order(WINDOW_ORDER | 0x2000_0000, &id.to_le_bytes()).await;
    }

    /// Gives the order of the windows. The first is on top, and active.
    pub async fn stack_windows(&mut self, ids: &[u32]) {
        let body = [words([ids[0]]), vec![ids.len() as u8], words(ids.iter().copied())];
        self.send_order(DESKTOP_ORDER | 0x20 | 0x10, &body.concat()).await;
    }
}
