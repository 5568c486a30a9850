//! The pictures of recorded Windows servers, against those that `xfreerdp3` makes of the same replay.

use rdp_automation::{Graphics, Session};
use rdp_tests::scripted::{Listener, Nla, Recording};
use rdp_tests::{Desktop, Server, Setup};

use crate::outcomes::seconds;

/// The share of pixels in which a colour differs by more than two decoders of a lossy codec may round it.
fn share_that_differs(ours: &[u8], theirs: &[u8]) -> f64 {
    let differs = |(ours, theirs): &(&[u8], &[u8])| ours.iter().zip(*theirs).any(|(a, b)| a.abs_diff(*b) > 8);
    ours.chunks(4).zip(theirs.chunks(4)).filter(differs).count() as f64 / (ours.len() / 4) as f64
}

async fn assert_pictures_agree(recording: Recording, size: (u32, u32), graphics: Graphics) {
    let viewer = Desktop::start_with(Server::Shadow, Setup { size, program: "none", ..Setup::default() });
    let server = Listener::new(Nla::Off).await;
    let options = server.options().graphics(graphics).accept_login_screen(true);
    let port = server.port;
    // The recorded requests are for drives that xfreerdp3 does not have, and it leaves on getting one.
    let recording = recording.without_drives();
    let (played, mut has_played) = tokio::sync::mpsc::channel(2);
    tokio::spawn(async move {
        for _ in 0..2 {
            let mut peer = server.accept().await.unwrap().replay(&recording).await;
            played.send(()).await.unwrap();
            while peer.next_input().await.is_some() {}
        }
    });
    let session = Session::connect(options).await.unwrap();
    has_played.recv().await.unwrap();
    let ours = session.wait_until_stable().quiet(seconds(1.0)).await.unwrap();
    session.close().await;

    let codec = if graphics == Graphics::Compact { "/gfx" } else { "/bpp:16 /network:modem" };
    let (width, height) = size;
    viewer.run(&format!(
        "xfreerdp3 /v:127.0.0.1:{port} /u:a /p:b /sec:tls /cert:ignore /size:{width}x{height} /window-position:0x0 -decorations {codec} >client.log 2>&1 &"
    ));
    has_played.recv().await.unwrap_or_else(|| panic!("{}", viewer.run("cat client.log")));
    let mut share = 1.0;
    let started = std::time::Instant::now();
    while share > 0.001 && started.elapsed() < seconds(20.0) {
        share = share_that_differs(ours.pixels(), &viewer.screen());
    }
    assert!(share <= 0.001, "{share} of the pixels differ\n{}", viewer.run("tail client.log"));
}

macro_rules! pictures {
    ($($name:ident: $file:literal until $end:literal,)*) => {
        tests! {$(
            async fn $name() {
                assert_pictures_agree(Recording::load($file).until($end), (1024, 768), Graphics::Compact).await;
            }
        )*}
    };
}

pictures! {
    a_password_box_on_a_photograph: "2022-welcome-screen.bin" until 2.0,
    settings_after_a_move_to_another_session: "2022-welcome-screen.bin" until 10.0,
    the_start_menu: "2022-quick-desktop-1.bin" until 3.0,
    the_start_menu_again: "2022-quick-desktop-2.bin" until 3.0,
    a_new_desktop: "2022-logon-and-sign-out.bin" until 3.3,
    a_refusal: "2022-refused-after-nla.bin" until 0.9,
}

tests! {
    async fn bitmaps_of_windows_10() {
        assert_pictures_agree(Recording::load("10-bitmaps-16bpp.bin.xz").faster(10), (1920, 1080), Graphics::Exact).await;
    }
}
