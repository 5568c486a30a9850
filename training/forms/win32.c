// Draws forms with Windows' own controls, and prints where the parts of those are. win32.py writes its input.
//
// Each line has fields between tabs: the kind, left, top, width, height, states as letters, a number, and texts.
// The kind `form` begins a form, with the font's size as its number. `save` writes it to a BMP file.
#define UNICODE
#include <windows.h>
#include <commctrl.h>
#include <stdio.h>

enum { KIND, LEFT, TOP, WIDTH, HEIGHT, STATES, NUMBER, TEXT, MAX_FIELDS = 200 };

static wchar_t *fields[MAX_FIELDS];
static int count;
static HWND form;
static HFONT font;

static int number(int field) { return _wtoi(fields[field]); }
static BOOL is(const wchar_t *kind) { return wcscmp(fields[KIND], kind) == 0; }
static BOOL has(wchar_t state) { return wcschr(fields[STATES], state) != NULL; }

static void report(const char *part, HWND control, RECT box, int index) {
    MapWindowPoints(control, form, (POINT *)&box, 2);
    printf("%s %ld %ld %ld %ld %d\n", part, box.left, box.top, box.right, box.bottom, index);
}

static HWND create(const wchar_t *class, DWORD style, DWORD extended_style) {
    HWND control = CreateWindowEx(extended_style, class, fields[TEXT], WS_CHILD | WS_VISIBLE | style, number(LEFT),
                                  number(TOP), number(WIDTH), number(HEIGHT), form, NULL, NULL, NULL);
    SendMessage(control, WM_SETFONT, (WPARAM)font, TRUE);
    EnableWindow(control, !has('d'));
    if (has('f')) SetFocus(control);
    return control;
}

static void tabs(void) {
    HWND control = create(WC_TABCONTROL, 0, 0);
    for (int index = 0; index < count - TEXT; index++) {
        TabCtrl_InsertItem(control, index, (&(TCITEM){.mask = TCIF_TEXT, .pszText = fields[TEXT + index]}));
    }
    TabCtrl_SetCurSel(control, number(NUMBER));
    for (int index = 0; index < count - TEXT; index++) {
        RECT box;
        TabCtrl_GetItemRect(control, index, &box);
        report("tab", control, box, index);
    }
}

// The first text is the number of columns. Then come the headings and the cells.
static void table(void) {
    HWND control = create(WC_LISTVIEW, LVS_REPORT | LVS_SHOWSELALWAYS | (is(L"list") ? LVS_NOCOLUMNHEADER : 0), WS_EX_CLIENTEDGE);
    ListView_SetExtendedListViewStyle(control, LVS_EX_FULLROWSELECT | (has('g') ? LVS_EX_GRIDLINES : 0));
    int columns = number(TEXT);
    for (int column = 0; column < columns; column++) {
        LVCOLUMN heading = {.mask = LVCF_TEXT | LVCF_WIDTH, .cx = (number(WIDTH) - 24) / columns};
        heading.pszText = fields[TEXT + 1 + column];
        ListView_InsertColumn(control, column, &heading);
    }
    int first_cell = TEXT + 1 + columns;
    int rows = (count - first_cell) / columns;
    for (int cell = 0; cell < rows * columns; cell++) {
        if (cell % columns == 0) ListView_InsertItem(control, (&(LVITEM){.iItem = cell / columns}));
        ListView_SetItemText(control, cell / columns, cell % columns, fields[first_cell + cell]);
    }
    if (number(NUMBER) >= 0) ListView_SetItemState(control, number(NUMBER), LVIS_SELECTED, LVIS_SELECTED);
    RECT box;
    for (int row = 0; row < rows; row++) {
        ListView_GetItemRect(control, row, &box, LVIR_BOUNDS);
        report("row", control, box, row);
    }
    for (int column = 0; column < columns && is(L"table"); column++) {
        Header_GetItemRect(ListView_GetHeader(control), column, &box);
        report("header", ListView_GetHeader(control), box, column);
    }
}

// Each text begins with `+`, `-` or a space, for a closed branch, an open one or a leaf.
static void tree(void) {
    DWORD style = TVS_HASBUTTONS | TVS_LINESATROOT | TVS_SHOWSELALWAYS | TVS_NOHSCROLL | (has('g') ? TVS_HASLINES : 0);
    HWND control = create(WC_TREEVIEW, style, WS_EX_CLIENTEDGE);
    HTREEITEM rows[MAX_FIELDS];
    HTREEITEM parent = NULL;
    for (int row = 0; row < count - TEXT; row++) {
        wchar_t shape = fields[TEXT + row][0];
        TVINSERTSTRUCT new = {.hParent = parent, .hInsertAfter = TVI_LAST};
        new.item = (TVITEM){.mask = TVIF_TEXT | TVIF_CHILDREN, .pszText = fields[TEXT + row] + 1, .cChildren = shape != ' '};
        rows[row] = TreeView_InsertItem(control, &new);
        if (parent) TreeView_Expand(control, parent, TVE_EXPAND);
        parent = shape == '-' ? rows[row] : NULL;
    }
    if (number(NUMBER) >= 0) TreeView_SelectItem(control, rows[number(NUMBER)]);
    for (int row = 0; row < count - TEXT; row++) {
        RECT box;
        if (TreeView_GetItemRect(control, rows[row], &box, TRUE)) report("row", control, box, row);
    }
}

static void save(void) {
    RedrawWindow(form, NULL, NULL, RDW_INVALIDATE | RDW_ERASE | RDW_FRAME | RDW_ALLCHILDREN | RDW_UPDATENOW);
    RECT size;
    GetClientRect(form, &size);
    BITMAPINFOHEADER header = {sizeof header, size.right, size.bottom, 1, 32, BI_RGB, 4 * size.right * size.bottom, 0, 0, 0, 0};
    void *pixels;
    HDC memory = CreateCompatibleDC(NULL);
    HBITMAP bitmap = CreateDIBSection(memory, (BITMAPINFO *)&header, DIB_RGB_COLORS, &pixels, NULL, 0);
    SelectObject(memory, bitmap);
    BitBlt(memory, 0, 0, size.right, size.bottom, GetDC(form), 0, 0, SRCCOPY);
    FILE *file = _wfopen(fields[TEXT], L"wb");
    fwrite(&header, sizeof header, 1, file);
    fwrite(pixels, header.biSizeImage, 1, file);
    fclose(file);
    DeleteDC(memory);
    DeleteObject(bitmap);
    DestroyWindow(form);
}

static void act(void) {
    if (is(L"form")) {
        font = CreateFont(-number(NUMBER), 0, 0, 0, FW_NORMAL, 0, 0, 0, DEFAULT_CHARSET, 0, 0, 0, 0, fields[TEXT]);
        form = CreateWindow(L"form", L"", WS_POPUP | WS_VISIBLE, 0, 0, number(WIDTH), number(HEIGHT), NULL, NULL, NULL, NULL);
    } else if (is(L"save")) {
        save();
    } else if (is(L"label")) {
        create(WC_STATIC, SS_CENTERIMAGE, 0);
    } else if (is(L"group")) {
        create(WC_BUTTON, BS_GROUPBOX, 0);
    } else if (is(L"button")) {
        create(WC_BUTTON, has('D') ? BS_DEFPUSHBUTTON : 0, 0);
    } else if (is(L"check") || is(L"radio")) {
        HWND control = create(WC_BUTTON, is(L"check") ? BS_3STATE : BS_RADIOBUTTON, 0);
        SendMessage(control, BM_SETCHECK, has('o') ? BST_CHECKED : has('m') ? BST_INDETERMINATE : 0, 0);
    } else if (is(L"field") || is(L"area")) {
        DWORD style = (has('p') ? ES_PASSWORD : 0) | (has('r') ? ES_RIGHT : 0) | (is(L"area") ? ES_MULTILINE : 0);
        SendMessage(create(WC_EDIT, style, WS_EX_CLIENTEDGE), EM_SETSEL, 0, has('g') ? -1 : 0);
    } else if (is(L"combo")) {
        HWND control = create(WC_COMBOBOX, has('e') ? CBS_DROPDOWN : CBS_DROPDOWNLIST, 0);
        SendMessage(control, CB_ADDSTRING, 0, (LPARAM)fields[TEXT]);
        SendMessage(control, CB_SETCURSEL, 0, 0);
    } else if (is(L"progress")) {
        SendMessage(create(PROGRESS_CLASS, 0, 0), PBM_SETPOS, number(NUMBER), 0);
    } else if (is(L"tabs")) {
        tabs();
    } else if (is(L"tree")) {
        tree();
    } else {
        table();
    }
}

int main(void) {
    InitCommonControls();
    RegisterClass(&(WNDCLASS){.lpfnWndProc = DefWindowProc, .hbrBackground = (HBRUSH)(COLOR_BTNFACE + 1), .lpszClassName = L"form"});
    static char bytes[16384];
    static wchar_t line[16384];
    while (fgets(bytes, sizeof bytes, stdin)) {
        bytes[strcspn(bytes, "\n")] = 0;
        MultiByteToWideChar(CP_UTF8, 0, bytes, -1, line, ARRAYSIZE(line));
        count = 0;
        for (wchar_t *rest = line; rest && count < MAX_FIELDS;) {
            fields[count++] = rest;
            rest = wcschr(rest, '\t');
            if (rest) *rest++ = 0;
        }
        act();
        puts("done");
    }
    return 0;
}
