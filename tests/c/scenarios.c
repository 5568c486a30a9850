/* The scenarios that every language runs. tests/e2e/lab/languages/scenarios.rs describes and judges them. */
#include "check.h"

static rdp_session session;
static rdp_queue queue;

/* Whether the operation's result has this in its JSON. */
static bool gives(const char *operation, const char *parameters, const char *expected) {
    rdp_result result;
    const char *json;
    OK(rdp_call(session, operation, parameters, NULL, 0, &result, &error));
    OK(rdp_result_json(result, &json, &error));
    bool is_there = strstr(json, expected);
    OK(rdp_result_free(result));
    return is_there;
}

static bool shows_the_pad(rdp_frame frame) {
    rdp_frame_info info = {.size = sizeof info};
    OK(rdp_frame_read(frame, &info, &error));
    return !memcmp(info.pixels + (300 * info.width + 800) * 4, "\x7f\x96\xb2\xff", 4);
}

static void clipboard(void) {
    CHECK(gives("clipboard.set", "{\"text\": \"Grüße\"}", "delivery"));
    CHECK(gives("run", "{\"command\": \"xclip -o -selection clipboard >clipboard.txt\"}", "\"exit_code\":0"));
    CHECK(gives("clipboard.get", NULL, "\"text\":\"Grüße\""));
}

static void command(void) {
    const char *run = "{\"command\": \"echo ran >>marks; cat; exit 3\", \"stdin\": \"Grüße\"}";
    CHECK(gives("run", run, "\"exit_code\":3,\"signal\":null,\"stdout\":\"Grüße\""));
}

static void file(void) {
    char back[3];
    FILE *local = fopen("out", "wb");
    CHECK(fwrite("\0\xff", 1, 2, local) == 2 && !fclose(local));
    CHECK(gives("files.push", "{\"local_path\": \"out\", \"remote_path\": \"pushed\"}", "verified"));
    CHECK(gives("files.pull", "{\"remote_path\": \"pushed\", \"local_path\": \"back\"}", "\"size\":2"));
    local = fopen("back", "rb");
    CHECK(fread(back, 1, 3, local) == 2 && !memcmp(back, "\0\xff", 2) && !fclose(local));
}

static void element(void) {
    CHECK(gives("element.fill", "{\"selector\": \"role=edit\", \"index\": 0, \"text\": \"Müller\"}", "verified"));
    CHECK(gives("element.click", "{\"selector\": \"Post\"}", "\"role\":\"button\""));
}

#define BOOKED "{\"element\": {\"selector\": \"~Booked*\"}}"
#define NOTES "\"selector\": \"role=text Notes\""

static void scripting(void) {
    CHECK(gives("set_default_timeout", "{\"timeout\": 60}", "{}"));
    CHECK(gives("wait_for_any", "{\"locators\": {\"posted\": " BOOKED "}}", "\"name\":\"posted\""));
    CHECK(gives("element.is_visible", "{" NOTES "}", "\"visible\":true"));
    CHECK(gives("target.expect", "{\"text\": \"Post\", \"expect_text\": \"Post\"}", "{}"));
    const char *details = "{\"selector\": \"Details\", \"near\": {\"element\": {" NOTES "}}, "
                          "\"within\": {\"window\": {}}, \"count\": 1}";
    CHECK(gives("element.expect", details, "{}"));
    const char *gone = "{" NOTES ", \"count\": 0, \"timeout\": 0}";
    FAILS(rdp_call(session, "element.expect", gone, NULL, 0, NULL, &error), "expectation_failed");
    const char *popup = "{\"name\": \"booked\", \"times\": 1, \"when\": " BOOKED ", "
                        "\"click\": {\"element\": {\"selector\": \"New invoice\"}}}";
    CHECK(gives("on_popup", popup, "\"dismissed\":0"));
    CHECK(gives("element.hover", "{" NOTES "}", "\"method\":\"input\""));
    CHECK(gives("remove_popup", "{\"name\": \"booked\"}", "\"dismissed\":1"));
    CHECK(gives("element.click", "{" NOTES ", \"offset\": [0, 30]}", "delivered"));
    CHECK(gives("element.drag_to", "{" NOTES ", \"to\": " BOOKED "}", "delivered"));
}

static void failure(void) {
    FAILS(rdp_call(session, "element.click", "{\"selector\": \"Details\"}", NULL, 0, NULL, &error), "ambiguous_target");
}

static void cancel_in_mid_drag(void) {
    const char *drag = "{\"path\": [[620, 120], [940, 440]], \"duration\": 100, \"timeout\": 200}";
    rdp_call_id call;
    rdp_completion done;
    OK(rdp_submit(queue, session, "mouse.drag", drag, NULL, 0, &call, &error));
    while (!gives("mouse.pointer", NULL, "\"x\":620")) CHECK(rdp_queue_next(queue, 10, &done, &error) == RDP_EMPTY);
    CHECK(rdp_queue_next(queue, 200, &done, &error) == RDP_EMPTY);
    OK(rdp_cancel(call, &error));
    OK(rdp_queue_next(queue, -1, &done, &error));
    CHECK(take_error(done.error, "cancelled", "uncertain"));
    OK(rdp_mouse_click(session, 700, 400, RDP_BUTTON_LEFT, 1, &error));
}

/* C has no collector, so this frees in an order that one might. */
static void garbage_collection(void) {
    rdp_frame frames[100];
    for (int n = 0; n < 100; n++) OK(rdp_session_frame(session, &frames[n], &error));
    for (int n = 99; n > 0; n--) OK(rdp_frame_free(frames[n]));
    CHECK(shows_the_pad(frames[0]) && rdp_frame_free(frames[0]) == RDP_OK);
}

static void forking(void) {
    int status;
    fflush(stdout);
    if (fork() == 0) {
        FAILS(rdp_mouse_move(session, 1, 1, &error), "forked");
        OK(rdp_session_free(session));
        /* Leaves no leak report, since the threads that own the parent's memory are not here. */
        execlp("true", "true", (char *)NULL);
    }
    CHECK(wait(&status) > 0 && status == 0 && gives("info", NULL, "\"connected\":true"));
}

static void close_during_a_wait(void) {
    rdp_call_id call;
    rdp_completion done;
    OK(rdp_submit(queue, session, "wait_for_change", "{\"region\": [0, 0, 5, 5], \"timeout\": 600}", NULL, 0, &call, &error));
    CHECK(rdp_queue_next(queue, 100, &done, &error) == RDP_EMPTY);
    OK(rdp_session_close(session, &error));
    OK(rdp_queue_next(queue, -1, &done, &error));
    CHECK(take_error(done.error, "not_connected", "not_delivered"));
    CHECK(gives("wait_for_event", "{\"kind\": \"disconnected\", \"since\": 0}", "disconnected"));
}

int main(void) {
    rdp_frame frame;
    OK(rdp_call(0, "logs.set_level", "{\"level\": \"debug\"}", NULL, 0, NULL, &error));
    char route[256];
    snprintf(route, sizeof route, "{\"proxy\": \"%s\"}", getenv("RDP_TEST_PROXY"));
    session = connect_to_lab(0, route);
    OK(rdp_queue_new(&queue, &error));
    CHECK(gives("agent.start", NULL, "\"state\":\"up\"") && gives("logs.read", NULL, "linked to the agent"));
    clipboard(), puts("clipboard");
    command(), puts("command");
    file(), puts("file");
    element(), puts("element");
    scripting(), puts("scripting");
    failure(), puts("error");
    cancel_in_mid_drag(), puts("cancel_in_mid_drag");
    garbage_collection(), puts("garbage_collection");
    forking(), puts("fork");
    OK(rdp_session_frame(session, &frame, &error));
    close_during_a_wait(), puts("close_during_a_wait");
    OK(rdp_session_close(session, &error)), puts("double_close");
    OK(rdp_session_free(session));
    CHECK(shows_the_pad(frame)), puts("frame_outlives_its_session");
    return rdp_frame_free(frame) || rdp_queue_free(queue);
}
