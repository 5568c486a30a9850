//! Forms by their pixels in a web page whose labels are not where they usually are.

use super::*;

/// Its title lists what has been entered.
const PAGE: &str = r#"<title>blank</title>
<style>body { font: 14px Liberation Sans } p { margin: 14px }</style>
<form oninput="document.title = 'got ' + new URLSearchParams([...new FormData(this)].filter(([, value]) => value))">
    <p>Red <input type=checkbox name=red> Green <input type=checkbox name=green> Blue <input type=checkbox name=blue>
    <p><input name=street><br><small>Street</small>
    <p><input name=city><br><small>City</small>
    <p>Account <input name=account value="   ">
    <p>Orders <input type=checkbox name=read> <input type=checkbox name=write>
</form>"#;

tests! {
    async fn labels_before_check_boxes_and_under_fields_name_their_own_and_unseen_spaces_go() {
        let (workplace, session) = Workplace::open(Program::Firefox).await;
        show_page(&workplace, &session, "blank", PAGE).await;
        session.target("Green").check().await.unwrap();
        assert_refused(session.target("Orders").check().await, ErrorCode::AmbiguousTarget, "matches 2 times");
        session.target("Street").fill("Main").await.unwrap();
        session.target("Account").fill("4711").await.unwrap();
        workplace.await_title("got green=on&street=Main&account=4711 ");
    }
}
