use super::*;

tests! {
    async fn explore() {
        let program = [Program::Calc, Program::Writer, Program::Firefox, Program::Sqlitebrowser, Program::Terminal, Program::Xterm][std::env::var("P").unwrap().parse::<usize>().unwrap()];
        let t = std::time::Instant::now();
        let (workplace, session) = Workplace::open(program).await;
        eprintln!("open {:?}", t.elapsed());
        if std::env::var("M").is_ok() { workplace.start_clipboard_manager(); }
        session.screenshot().path("/tmp/shot0.png").await.unwrap();
        for r in [row(&["INV-1", "Mueller & Sohne", "125"]), row(&["INV-1", "Müller & Söhne", "125"]), row(&["Österreich", "日本", "é"]), row(&["Müller"]), row(&["Mueller"]), row(&["Öl"]), row(&["Müller"]), row(&["Mueller"])] {
            let t = std::time::Instant::now();
            let outcome = session.keyboard().type_text(program.keys_for(&r)).timeout(seconds(8.0)).await;
            eprintln!("{r:?} {:?} {outcome:?}", t.elapsed());
        }
        session.screenshot().path("/tmp/shot1.png").await.unwrap();
        eprintln!("{:?}", workplace.saved(&session, |rows| !rows.is_empty()).await);
    }
}
