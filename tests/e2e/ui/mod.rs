//! UI automation, judged by what the programs themselves report. One suite runs with GTK, with Win32 under Wine, and,
//! by `cargo xtask test --host`, on a real Windows host.

/// Declares tests that run with the Windows agent, and with the Linux one if that is named.
macro_rules! on_stages {
    (@one $name:ident $stage:ident $body:block [$($linux:ident)?]) => {
        mod $name {
            use super::*;

            async fn test($stage: Stage) $body

            #[cfg(target_os = "linux")]
            mod lab {
                use super::*;

                tests! {
                    $(async fn $linux() { test(Stage::in_lab(Platform::Linux).await).await })?
                    async fn wine() { test(Stage::in_lab(Platform::Windows).await).await }
                }
            }

            tests! {
                #[ignore = "needs a Windows host: cargo xtask test --host"]
                async fn on_host() { test(Stage::on_host().await).await }
            }
        }
    };
    (windows: $(async fn $name:ident($stage:ident) $body:block)*) => { $(on_stages!(@one $name $stage $body []);)* };
    ($(async fn $name:ident($stage:ident) $body:block)*) => { $(on_stages!(@one $name $stage $body [linux]);)* };
}

mod acting;
mod basics;
#[cfg(target_os = "linux")]
mod lab;
mod observing;
mod win32;
mod windows;
#[cfg(target_os = "linux")]
mod wine_programs;

#[cfg(target_os = "linux")]
use rdp_automation::agent::Platform;
use rdp_automation::ui::{ActionMethod, Element, ElementState, RealInput, Role, UiAction};
use rdp_automation::{Delivery, ErrorCode, Result};
use rdp_tests::Stage;

use crate::outcomes::{assert_fails, assert_refused, begin, seconds};

#[track_caller]
fn assert_verified(outcome: Result<UiAction>) -> UiAction {
    let action = outcome.unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(action.delivery, Delivery::Verified, "{action:?}");
    action
}

fn names(elements: &[Element]) -> Vec<&str> {
    elements.iter().map(|element| element.name.as_str()).collect()
}
