//! What each toolkit misreports, and which of its ways of acting can be trusted.

mod browsers;
mod gtk;
pub mod java;
pub mod libreoffice;
mod qt;

use std::io;

use rdp_agent_protocol::ui::Node;

use super::Handle;
use super::facts::Raw;
use super::program::Program;
use super::walk::Item;
use crate::ui::backend::{Seen, Step, Trust};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Toolkit {
    /// Also whatever else goes through ATK.
    Gtk3,
    Gtk4,
    Qt,
    LibreOffice,
    Firefox,
    Chromium,
    Java,
}

impl Toolkit {
    /// From the names that a program gives for its toolkit, and that its process has.
    pub fn of(toolkit: &str, process: &str) -> Self {
        match toolkit {
            "GTK" => Self::Gtk4,
            "Qt" => Self::Qt,
            "Gecko" => Self::Firefox,
            "Chromium" => Self::Chromium,
            "J2SE-access-bridge" => Self::Java,
            _ if process.starts_with("soffice") => Self::LibreOffice,
            _ => Self::Gtk3,
        }
    }

    pub fn uses_atk(self) -> bool {
        !matches!(self, Self::Gtk4 | Self::Qt)
    }

    pub fn has_gtk3_widgets(self) -> bool {
        matches!(self, Self::Gtk3 | Self::LibreOffice)
    }

    pub fn is_a_browser(self) -> bool {
        matches!(self, Self::Firefox | Self::Chromium)
    }

    /// Corrects one object by what it says of itself.
    pub fn correct(self, node: &mut Node, raw: Raw, handle: &Handle) {
        match self {
            Self::Gtk3 => gtk::correct(node, raw),
            Self::Gtk4 => gtk::correct_gtk4(node, raw),
            Self::Qt => qt::correct(node, raw),
            Self::LibreOffice => libreoffice::correct(node, raw),
            Self::Firefox | Self::Chromium => browsers::correct(node, raw),
            Self::Java => java::correct(node, raw, handle),
        }
    }

    /// Corrects an object's children, once they are complete. One whose node is taken is left out.
    pub fn correct_children(self, parent: &Node, children: &mut [Item]) {
        if self.is_a_browser() {
            browsers::correct_children(parent, children);
        }
    }

    pub fn key_that_ends_an_entry(self) -> &'static str {
        match self {
            // GTK drops an entry that loses the focus, and its editor keeps Enter to itself.
            Self::Gtk3 | Self::Gtk4 => "enter",
            // A Swing editor may stay open when Tab has taken the focus away.
            Self::Java => "down",
            _ => "tab",
        }
    }

    pub fn trust(self, element: &Seen, step: &Step) -> Trust {
        match self {
            Self::Qt => qt::trust(element, step),
            Self::Firefox | Self::Chromium => browsers::trust(self, element, step),
            Self::LibreOffice => libreoffice::trust(element, step),
            Self::Java => java::trust(element, step),
            Self::Gtk3 | Self::Gtk4 => Trust::Works,
        }
    }
}

/// What has to be done or known before a window can be read.
pub fn prepare(program: &mut Program) -> io::Result<()> {
    match program.toolkit {
        Toolkit::Chromium => browsers::wake_chromium(program),
        Toolkit::LibreOffice => libreoffice::measure(program),
        _ => Ok(()),
    }
}

/// Corrections that take further questions.
pub fn complete(program: &mut Program, objects: &mut [(&Handle, &mut Node)], max_characters: usize) -> io::Result<()> {
    match program.toolkit {
        Toolkit::Firefox | Toolkit::Chromium => browsers::complete(program, objects),
        Toolkit::LibreOffice => libreoffice::complete(program, objects, max_characters),
        Toolkit::Java => java::complete(program, objects),
        _ => Ok(()),
    }
}
