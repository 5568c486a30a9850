/* Prints the median nanoseconds of a click and of getting a frame. benches/src/suite/languages.rs has the method. */
#include "check.h"

#include <time.h>

static void click(rdp_session session) { OK(rdp_mouse_click(session, 800, 300, RDP_BUTTON_LEFT, 1, &error)); }

static void frame(rdp_session session) {
    rdp_frame_info info = {.size = sizeof info};
    rdp_frame newest;
    OK(rdp_session_frame(session, &newest, &error) || rdp_frame_read(newest, &info, &error) || rdp_frame_free(newest));
}

static long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000L + time.tv_nsec;
}

static int compare(const void *a, const void *b) { return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b); }

int main(int count, char **arguments) {
    int rounds = atoi(arguments[count - 1]);
    long times[rounds];
    rdp_session session = connect_to_lab(0, NULL);
    for (void (*work)(rdp_session) = click; work; work = work == click ? frame : NULL) {
        for (int round = 0; round < rounds; round++) {
            nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
            work(session);
            times[round] = -now();
            work(session);
            times[round] += now();
        }
        qsort(times, rounds, sizeof *times, compare);
        printf("%ld\n", times[rounds / 2]);
    }
    return rdp_session_close(session, &error);
}
