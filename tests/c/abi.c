/* The C ABI's promises, against a lab desktop named by the environment. */
#include "check.h"

static void bad_arguments_are_errors(rdp_session session) {
    rdp_result result = 7;
    rdp_frame frame;
    FAILS(rdp_check_abi(RDP_ABI_VERSION + 1, &error), "unsupported");
    FAILS(rdp_call(session, "no.such", NULL, NULL, 0, &result, &error), "invalid_request");
    CHECK(result == 0);
    FAILS(rdp_call(session, NULL, NULL, NULL, 0, &result, &error), "invalid_request");
    FAILS(rdp_call(session, "mouse.move", "{\"x\": 1,", NULL, 0, &result, &error), "invalid_request");
    FAILS(rdp_call(session, "clipboard.set", "{\"image\": {\"attachment\": 0}}", NULL, 0, &result, &error), "invalid_request");
    FAILS(rdp_call(session, "info", NULL, NULL, 1, &result, &error), "invalid_request");
    FAILS(rdp_keyboard_type(session, "\xff\xfe", &error), "invalid_request");
    FAILS(rdp_mouse_click(session, 1, 1, 99, 1, &error), "invalid_request");
    FAILS(rdp_session_frame(session, NULL, &error), "invalid_request");
    FAILS(rdp_connect(&(rdp_connect_options){.size = 3}, &frame, &error), "invalid_request");
    FAILS(rdp_session_frame(0, &frame, &error), "invalid_handle");
    FAILS(rdp_session_frame(12345, &frame, &error), "invalid_handle");
    FAILS(rdp_frame_hash(session, &frame, &error), "invalid_handle");
    CHECK(rdp_frame_free(session) == RDP_FAILED && rdp_mouse_move(0, 1, 1, NULL) == RDP_FAILED);
}

static void results_carry_json_and_attachments(rdp_session session) {
    rdp_result result;
    const char *json;
    rdp_bytes png;
    OK(rdp_catalogue(&result, &error));
    OK(rdp_result_json(result, &json, &error));
    CHECK(strstr(json, "\"locate.click\""));
    OK(rdp_result_free(result));

    OK(rdp_call(session, "screenshot", "{\"region\": [0, 0, 30, 20]}", NULL, 0, &result, &error));
    OK(rdp_result_json(result, &json, &error));
    CHECK(strstr(json, "\"data\":{\"attachment\":0}") && strstr(json, "\"width\":30"));
    OK(rdp_result_attachment(result, 0, &png, &error));
    CHECK(png.length > 8 && !memcmp(png.data, "\x89PNG", 4));
    OK(rdp_call(session, "clipboard.set", "{\"image\": {\"attachment\": 0}}", &png, 1, NULL, &error));
    FAILS(rdp_result_attachment(result, 1, &png, &error), "invalid_request");
    OK(rdp_result_free(result));
    CHECK(rdp_result_free(result) == RDP_FAILED);
    FAILS(rdp_result_json(result, &json, &error), "invalid_handle");
}

static void each_call_completes_once(rdp_session session) {
    rdp_queue queue;
    rdp_call_id call, click;
    rdp_completion done, other;
    OK(rdp_queue_new(&queue, &error));
    OK(rdp_submit(queue, session, "keyboard.press", "{\"keys\": \"shift\", \"hold\": 25}", NULL, 0, &call, &error));
    CHECK(rdp_queue_next(queue, 500, &done, &error) == RDP_EMPTY);
    OK(rdp_submit_click(queue, session, 710, 210, &click, &error));
    OK(rdp_cancel(call, &error));
    OK(rdp_queue_next(queue, -1, &done, &error) || rdp_queue_next(queue, -1, &other, &error));
    const rdp_completion *pressed = done.call == call ? &done : &other, *clicked = done.call == call ? &other : &done;
    CHECK(pressed->call == call && !pressed->result && take_error(pressed->error, "cancelled", "uncertain"));
    CHECK(clicked->call == click && clicked->result && rdp_result_free(clicked->result) == RDP_OK);
    FAILS(rdp_cancel(call, &error), "invalid_handle");

    OK(rdp_submit_click(queue, session, 5000, 1, &click, &error));
    OK(rdp_queue_next(queue, -1, &done, &error));
    CHECK(done.call == click && take_error(done.error, "invalid_request", "not_delivered"));

    const char *wait = "{\"region\": [0, 0, 5, 5], \"timeout\": 60}";
    for (int n = 0; n < 100; n++) OK(rdp_submit(queue, session, "wait_for_change", wait, NULL, 0, &call, &error));
    OK(rdp_session_close(session, &error));
    for (int n = 0; n < 100; n++) {
        OK(rdp_queue_next(queue, -1, &done, &error));
        CHECK(take_error(done.error, "not_connected", "not_delivered"));
    }
    CHECK(rdp_queue_next(queue, 100, &done, &error) == RDP_EMPTY);
    OK(rdp_submit(queue, session, "info", NULL, NULL, 0, &call, &error));
    OK(rdp_queue_free(queue));
    FAILS(rdp_queue_next(queue, 0, &done, &error), "invalid_handle");
}

int main(void) {
    rdp_session session = connect_to_lab(1000, "{\"height\": 600}");
    rdp_frame frame;
    bad_arguments_are_errors(session);
    results_carry_json_and_attachments(session);

    OK(rdp_mouse_click(session, 90, 105, RDP_BUTTON_LEFT, 1, &error));
    OK(rdp_keyboard_type(session, "from Cx", &error));
    OK(rdp_keyboard_press(session, "backspace", &error));
    OK(rdp_mouse_click(session, 700, 200, RDP_BUTTON_RIGHT, 1, &error));
    OK(rdp_session_frame(session, &frame, &error));
    each_call_completes_once(session);

    OK(rdp_session_close(session, &error));
    FAILS(rdp_mouse_move(session, 1, 1, &error), "not_connected");
    OK(rdp_session_free(session));
    CHECK(rdp_session_free(session) == RDP_FAILED);

    rdp_frame_info info = {.size = sizeof info};
    OK(rdp_frame_read(frame, &info, &error));
    CHECK(info.width == 1000 && info.height == 600 && !memcmp(info.pixels + (300 * 1000 + 800) * 4, "\x7f\x96\xb2\xff", 4));
    return rdp_frame_free(frame);
}
