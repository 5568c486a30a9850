/* What the tests run as a command, under Wine; guest/probe.py is the same for Linux. Each argument is one step:
 *   say=TEXT  complain=TEXT  env=NAME  cwd  cat  flood=BYTES  hex=BYTES  append=FILE  await=FILE  sleep=SECONDS
 *   exit=CODE  daemon (the steps after it are done by a grandchild whose parent has gone)  fork (by a child)
 *   breakaway (by a child outside the job; the exit code is 1 if that is refused) */

#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>
#include <windows.h>

/* In the console's code page, as Windows' own programs do. */
static void print(FILE *stream, const wchar_t *text) {
    static char bytes[1 << 16];
    WideCharToMultiByte(GetConsoleOutputCP(), 0, text, -1, bytes, sizeof bytes, NULL, NULL);
    fprintf(stream, "%s\n", bytes);
}

static BOOL start(const wchar_t *first, wchar_t **steps, DWORD flags) {
    wchar_t program[MAX_PATH], line[4096];
    GetModuleFileNameW(NULL, program, MAX_PATH);
    swprintf(line, 4096, L"probe.exe %ls", first);
    for (; *steps; steps++) wcscat(wcscat(line, L" "), *steps);
    STARTUPINFOW startup = {.cb = sizeof startup};
    PROCESS_INFORMATION process;
    return CreateProcessW(program, line, NULL, NULL, TRUE, CREATE_NEW_PROCESS_GROUP | flags, NULL, NULL, &startup, &process);
}

int wmain(int count, wchar_t **steps) {
    for (int stream = 0; stream < 3; stream++) _setmode(stream, _O_BINARY);
    for (int index = 1; index < count; index++) {
        wchar_t *step = steps[index], *value = wcschr(step, L'='), folder[MAX_PATH];
        if (value) *value++ = 0;
#define IS(name) (wcscmp(step, L##name) == 0)
        if (IS("say")) print(stdout, value);
        if (IS("complain")) print(stderr, value);
        if (IS("env")) print(stdout, _wgetenv(value) ?: L"");
        if (IS("cwd")) print(stdout, _wgetcwd(folder, MAX_PATH));
        if (IS("cat")) for (int byte; (byte = getchar()) != EOF;) putchar(byte);
        if (IS("flood")) for (int left = _wtoi(value); left > 0; left--) putchar('x');
        if (IS("hex")) for (unsigned byte; swscanf(value, L"%2x", &byte) == 1; value += 2) putchar(byte);
        if (IS("append")) {
            FILE *file = _wfopen(value, L"ab");
            fputs("ran\n", file);
            fclose(file);
        }
        if (IS("await")) while (GetFileAttributesW(value) == INVALID_FILE_ATTRIBUTES) Sleep(20);
        if (IS("sleep")) Sleep(_wtof(value) * 1000);
        if (IS("exit")) return _wtoi(value);
        if (IS("breakaway")) return !start(L"", steps + index + 1, CREATE_BREAKAWAY_FROM_JOB);
        if (IS("daemon") || IS("fork")) {
            start(IS("daemon") ? L"fork" : L"", steps + index + 1, 0);
            if (IS("daemon")) Sleep(INFINITE);
            return 0;
        }
        fflush(NULL);
    }
    return 0;
}
