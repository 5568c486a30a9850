//! List views.

use rdp_agent_protocol::ui::{Area, Role};
use windows_sys::Win32::UI::Controls::*;

use super::classic::{Part, Parts};
use super::hwnd::{Hwnd, Silent};
use super::shared_page::{SharedPage, TEXT_UNITS};

const MAX_COLUMNS: isize = 1024;
/// The index -1, which stands for every row.
const ALL_ROWS: usize = usize::MAX;

pub struct ListView {
    control: Hwnd,
    page: SharedPage,
}

impl ListView {
    pub fn open(control: Hwnd) -> Option<Self> {
        SharedPage::open(control).map(|page| Self { control, page })
    }

    fn cell(&self, row: usize, column: usize) -> Result<String, Silent> {
        // `LVITEMW`: the mask, the row, the column, the state and its mask, the text and its room.
        let mut item = vec![LVIF_TEXT, row as u32, column as u32, 0, 0];
        self.page.push_text_pointer(&mut item);
        item.push(TEXT_UNITS);
        self.page.ask_text(self.control, LVM_GETITEMTEXTW, row, &item)
    }

    fn heading(&self, header: Hwnd, column: usize) -> Result<String, Silent> {
        // `HDITEMW`: the mask, the width, the text, a bitmap, and the text's room.
        let mut item = vec![HDI_TEXT, 0];
        self.page.push_text_pointer(&mut item);
        self.page.push_pointer(&mut item, 0);
        item.push(TEXT_UNITS);
        self.page.ask_text(header, HDM_GETITEMW, column, &item)
    }

    pub fn select(&self, row: usize) -> Result<(), Silent> {
        let marks = LVIS_SELECTED | LVIS_FOCUSED;
        self.set_state(ALL_ROWS, 0, LVIS_SELECTED)?;
        self.set_state(row, marks, marks)
    }

    fn set_state(&self, row: usize, state: u32, state_mask: u32) -> Result<(), Silent> {
        // `LVITEMW`: the mask, a row and a column that this message ignores, the state and its mask.
        let item = [LVIF_STATE, 0, 0, state, state_mask];
        self.page.exchange(self.control, LVM_SETITEMSTATE, row, &item).map(drop)
    }

    /// Returns how many rows are left out.
    pub fn parts(&self, parts: &mut Parts, part: Part) -> Result<usize, Silent> {
        let list = self.control;
        let header = Hwnd(self.control.send(LVM_GETHEADER, 0, 0)?);
        let has_columns = !header.is_null() && list.style() & LVS_TYPEMASK == LVS_REPORT;
        let column_count =
            if has_columns { header.send(HDM_GETITEMCOUNT, 0, 0)?.clamp(0, MAX_COLUMNS) as usize } else { 0 };
        let mut columns = Vec::new();
        for column in 0..column_count {
            let area = header.on_screen(self.page.ask_rect(header, HDM_GETITEMRECT, column, &[])?);
            if part == Part::Whole || part == Part::Header(column) {
                parts.add(Part::Header(column), Role::ColumnHeader, self.heading(header, column)?, area, None);
            }
            columns.push(area);
        }
        let count = list.send(LVM_GETITEMCOUNT, 0, 0)?.max(0) as usize;
        let top = list.send(LVM_GETTOPINDEX, 0, 0)?.max(0) as usize;
        let rows = parts.rows(part, count, top);
        for row in rows.clone() {
            if parts.is_spent() {
                break;
            }
            let is_selected = list.send(LVM_GETITEMSTATE, row, LVIS_SELECTED as isize)? != 0;
            let is_under_header =
                |area: &Area| has_columns && header.area().is_some_and(|header| area.center().y < header.bottom());
            let bounds = self.page.ask_rect(list, LVM_GETITEMRECT, row, &[LVIR_BOUNDS])?;
            let area = list.on_screen(bounds).filter(|area| !is_under_header(area));
            let (role, name) =
                if has_columns { (Role::Row, String::new()) } else { (Role::ListItem, self.cell(row, 0)?) };
            parts.add(Part::Row(row), role, name, area, Some(is_selected));
            for (column, span) in columns.iter().enumerate() {
                let area = area.zip(*span).map(|(row, column)| Area { y: row.y, height: row.height, ..column });
                parts.add(Part::Cell(row, column), Role::Cell, self.cell(row, column)?, area, Some(is_selected));
            }
        }
        Ok(count - rows.len())
    }
}
