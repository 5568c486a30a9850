//! Tab controls.

use rdp_agent_protocol::ui::Role;
use windows_sys::Win32::UI::Controls::{TCIF_TEXT, TCM_GETCURSEL, TCM_GETITEMCOUNT, TCM_GETITEMRECT, TCM_GETITEMW};

use super::classic::{Part, Parts, without_access_key};
use super::hwnd::Silent;
use super::shared_page::{SharedPage, TEXT_UNITS};

pub fn parts(parts: &mut Parts, part: Part) -> Result<(), Silent> {
    let control = parts.control;
    let Some(page) = SharedPage::open(control) else { return Ok(()) };
    let count = control.send(TCM_GETITEMCOUNT, 0, 0)?.max(0) as usize;
    let current = control.send(TCM_GETCURSEL, 0, 0)?;
    for tab in parts.rows(part, count, 0) {
        // `TCITEMW`: the mask, the state and its mask, the text and its room.
        let mut item = vec![TCIF_TEXT, 0, 0];
        page.push_text_pointer(&mut item);
        item.push(TEXT_UNITS);
        let name = without_access_key(&page.ask_text(control, TCM_GETITEMW, tab, &item)?);
        let area = control.on_screen(page.ask_rect(control, TCM_GETITEMRECT, tab, &[])?);
        parts.add(Part::Row(tab), Role::Tab, name, area, Some(current == tab as isize));
    }
    Ok(())
}
