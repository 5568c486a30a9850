//! XFCE's own surfaces.

use rdp_automation::Delivery;
use rdp_automation::ui::SystemSurface;

use super::*;
use crate::outcomes::assert_fails;

tests! {
    async fn a_surface_is_known_by_the_window_that_appears() {
        let (workplace, session) = Workplace::open(Program::Terminal).await;
        workplace.start_agent(&session).await;
        let open = |surface| session.ui().open_system_surface(surface);
        let menu = open(SystemSurface::StartMenu).timeout(seconds(60.0)).await.unwrap();
        assert_eq!(menu.program, "xfce4-panel");
        session.keyboard().press("escape").await.unwrap();
        session.element(&menu.reference).wait_until_gone().timeout(seconds(60.0)).await.unwrap();

        assert_refused(open(SystemSurface::QuickSettings).await, ErrorCode::Unsupported, "no shortcut");
        // The lab has no application finder for this shortcut to start.
        workplace.run("xfconf-query -c xfce4-keyboard-shortcuts -p '/commands/custom/<Alt>F3' -r -R");
        assert_fails(open(SystemSurface::Search).timeout(seconds(1.0)).await, ErrorCode::ActionFailed, Delivery::Delivered, "opened no search");
    }
}
