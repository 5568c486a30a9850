//! The values of `AtspiRole`, and our role for each.

use rdp_agent_protocol::ui::Role;

pub const ACCELERATOR_LABEL: u32 = 1;
pub const ALERT: u32 = 2;
pub const ANIMATION: u32 = 3;
pub const ARROW: u32 = 4;
pub const CALENDAR: u32 = 5;
pub const CHECK_BOX: u32 = 7;
pub const CHECK_MENU_ITEM: u32 = 8;
pub const COLOR_CHOOSER: u32 = 9;
pub const COLUMN_HEADER: u32 = 10;
pub const COMBO_BOX: u32 = 11;
pub const DATE_EDITOR: u32 = 12;
pub const DESKTOP_FRAME: u32 = 14;
pub const DIAL: u32 = 15;
pub const DIALOG: u32 = 16;
pub const DIRECTORY_PANE: u32 = 17;
pub const FILE_CHOOSER: u32 = 19;
pub const FILLER: u32 = 20;
pub const FONT_CHOOSER: u32 = 22;
pub const FRAME: u32 = 23;
pub const GLASS_PANE: u32 = 24;
pub const ICON: u32 = 26;
pub const IMAGE: u32 = 27;
pub const INTERNAL_FRAME: u32 = 28;
pub const LABEL: u32 = 29;
pub const LAYERED_PANE: u32 = 30;
pub const LIST: u32 = 31;
pub const LIST_ITEM: u32 = 32;
pub const MENU: u32 = 33;
pub const MENU_BAR: u32 = 34;
pub const MENU_ITEM: u32 = 35;
pub const OPTION_PANE: u32 = 36;
pub const PAGE_TAB: u32 = 37;
pub const PAGE_TAB_LIST: u32 = 38;
pub const PANEL: u32 = 39;
pub const PASSWORD_TEXT: u32 = 40;
pub const POPUP_MENU: u32 = 41;
pub const PROGRESS_BAR: u32 = 42;
pub const PUSH_BUTTON: u32 = 43;
pub const RADIO_BUTTON: u32 = 44;
pub const RADIO_MENU_ITEM: u32 = 45;
pub const ROOT_PANE: u32 = 46;
pub const ROW_HEADER: u32 = 47;
pub const SCROLL_BAR: u32 = 48;
pub const SCROLL_PANE: u32 = 49;
pub const SEPARATOR: u32 = 50;
pub const SLIDER: u32 = 51;
pub const SPIN_BUTTON: u32 = 52;
pub const SPLIT_PANE: u32 = 53;
pub const STATUS_BAR: u32 = 54;
pub const TABLE: u32 = 55;
pub const TABLE_CELL: u32 = 56;
pub const TABLE_COLUMN_HEADER: u32 = 57;
pub const TABLE_ROW_HEADER: u32 = 58;
pub const TEAROFF_MENU_ITEM: u32 = 59;
pub const TERMINAL: u32 = 60;
pub const TEXT: u32 = 61;
pub const TOGGLE_BUTTON: u32 = 62;
pub const TOOL_BAR: u32 = 63;
pub const TOOL_TIP: u32 = 64;
pub const TREE: u32 = 65;
pub const TREE_TABLE: u32 = 66;
pub const VIEWPORT: u32 = 68;
pub const WINDOW: u32 = 69;
pub const PARAGRAPH: u32 = 73;
pub const EDITBAR: u32 = 77;
pub const ENTRY: u32 = 79;
pub const CAPTION: u32 = 81;
pub const DOCUMENT_FRAME: u32 = 82;
pub const HEADING: u32 = 83;
pub const SECTION: u32 = 85;
pub const FORM: u32 = 87;
pub const LINK: u32 = 88;
pub const TABLE_ROW: u32 = 90;
pub const TREE_ITEM: u32 = 91;
pub const DOCUMENT_SPREADSHEET: u32 = 92;
pub const DOCUMENT_PRESENTATION: u32 = 93;
pub const DOCUMENT_TEXT: u32 = 94;
pub const DOCUMENT_WEB: u32 = 95;
pub const DOCUMENT_EMAIL: u32 = 96;
pub const LIST_BOX: u32 = 98;
pub const GROUPING: u32 = 99;
pub const NOTIFICATION: u32 = 101;
pub const INFO_BAR: u32 = 102;
pub const LEVEL_BAR: u32 = 103;
pub const TITLE_BAR: u32 = 104;
pub const STATIC: u32 = 116;
pub const PUSH_BUTTON_MENU: u32 = 129;
pub const SWITCH: u32 = 130;

pub fn our_role(role: u32) -> Role {
    match role {
        FRAME | INTERNAL_FRAME | WINDOW => Role::Window,
        ALERT | COLOR_CHOOSER | DIALOG | FILE_CHOOSER | FONT_CHOOSER | NOTIFICATION => Role::Dialog,
        DESKTOP_FRAME | DIRECTORY_PANE | FILLER | GLASS_PANE | LAYERED_PANE | OPTION_PANE | PANEL | ROOT_PANE
        | SCROLL_PANE | SPLIT_PANE | VIEWPORT | SECTION => Role::Pane,
        FORM | GROUPING | INFO_BAR => Role::Group,
        PUSH_BUTTON | TOGGLE_BUTTON | PUSH_BUTTON_MENU => Role::Button,
        CHECK_BOX | SWITCH => Role::CheckBox,
        RADIO_BUTTON => Role::RadioButton,
        DATE_EDITOR | PASSWORD_TEXT | TERMINAL | TEXT | EDITBAR | ENTRY => Role::Edit,
        DOCUMENT_FRAME
        | DOCUMENT_SPREADSHEET
        | DOCUMENT_PRESENTATION
        | DOCUMENT_TEXT
        | DOCUMENT_WEB
        | DOCUMENT_EMAIL => Role::Document,
        ACCELERATOR_LABEL | LABEL | PARAGRAPH | CAPTION | HEADING | STATIC => Role::Text,
        COMBO_BOX => Role::ComboBox,
        LIST | LIST_BOX => Role::List,
        LIST_ITEM => Role::ListItem,
        TABLE | TREE_TABLE => Role::Table,
        TABLE_ROW => Role::Row,
        ROW_HEADER | TABLE_CELL | TABLE_ROW_HEADER => Role::Cell,
        COLUMN_HEADER | TABLE_COLUMN_HEADER => Role::ColumnHeader,
        TREE => Role::Tree,
        TREE_ITEM => Role::TreeItem,
        MENU_BAR => Role::MenuBar,
        MENU | POPUP_MENU => Role::Menu,
        CHECK_MENU_ITEM | MENU_ITEM | RADIO_MENU_ITEM | TEAROFF_MENU_ITEM => Role::MenuItem,
        PAGE_TAB_LIST => Role::TabList,
        PAGE_TAB => Role::Tab,
        DIAL | SLIDER => Role::Slider,
        SPIN_BUTTON => Role::Spinner,
        SCROLL_BAR => Role::ScrollBar,
        PROGRESS_BAR | LEVEL_BAR => Role::ProgressBar,
        LINK => Role::Link,
        ANIMATION | ARROW | ICON | IMAGE => Role::Image,
        TOOL_BAR => Role::ToolBar,
        STATUS_BAR => Role::StatusBar,
        TITLE_BAR => Role::TitleBar,
        TOOL_TIP => Role::ToolTip,
        SEPARATOR => Role::Separator,
        CALENDAR => Role::Calendar,
        _ => Role::Custom,
    }
}
