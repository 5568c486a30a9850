//! The way back from a point to a locator: the simplest one that finds only what is there.
//!
//! Each guess is tried on the frame with the same code that a script would run, so a suggestion is known to be unique.

mod icon;
mod scene;

use rdp_agent_protocol::ui::{ElementAction, Role};
use rdp_ocr::Line;
use rdp_ocr::controls::{Control, Kind};

pub(crate) use self::scene::{Scene, name_of, pixel};
use super::act::roles_for;
use super::{Anchor, AnyQuery, Context, Finder, ImageQuery, Query, TargetQuery};
use crate::ocr::controls::role_of;
use crate::{Frame, Point, Rect};

/// How many texts are tried as anchors, in each direction.
const TRIED_ANCHORS: usize = 4;
/// A text further away than this may not move together with the point.
const LONGEST_OFFSET: f64 = 250.0;

#[derive(Clone)]
pub(crate) struct Suggestion {
    pub query: AnyQuery,
    /// What it finds.
    pub bounds: Rect,
    /// The control that it finds, if it is one.
    pub control: Option<Control>,
    /// Where the point is from the middle of the match, if that is only a text near by.
    pub offset: Option<Point>,
    /// The text that names its row, if it needs one.
    pub row: Option<String>,
}

pub(crate) struct Suggester<'a> {
    context: Context,
    scene: &'a Scene,
    /// The roles that the script's verb prefers.
    roles: &'static [Role],
}

/// The boxes of a locator's matches in the newest frame.
#[cfg(feature = "viewer")]
pub(crate) async fn matches_of(context: &Context, query: AnyQuery) -> crate::Result<Vec<Rect>> {
    let finder = Finder::open(context, query).await?;
    let look = finder.look().await?;
    match (finder.picked(&look), &look.matches.doubt) {
        ([], Some(doubt)) => Err(doubt.clone()),
        (found, _) => Ok(found.iter().filter_map(|target| target.bounds).collect()),
    }
}

pub(crate) fn window_named(title: String) -> TargetQuery {
    TargetQuery::default().text(title).role(Role::Window)
}

impl<'a> Suggester<'a> {
    pub fn new(context: &Context, scene: &'a Scene) -> Self {
        Self { context: Context { may_use_the_tree: false, ..context.clone() }, scene, roles: &[] }
    }

    pub fn for_action(self, action: &ElementAction) -> Self {
        Self { roles: roles_for(action), ..self }
    }

    /// A control's name or a text, else an icon, else a text near by. `unhovered` may show an icon without its highlight.
    pub async fn at(&self, point: Point, unhovered: Option<&Frame>) -> Option<Suggestion> {
        let control = self.scene.control_at(point);
        if let Some(control) = control
            && let Some(named) = self.for_control(control).await
        {
            return Some(named);
        }
        // What a field holds is no name for it.
        let holds_data = control.is_some_and(|control| matches!(control.kind, Kind::Field | Kind::DropDown));
        if let Some(line) = self.scene.line_at(point).filter(|_| !holds_data)
            && let Some(text) = self.for_line(line).await
        {
            return Some(text);
        }
        if let Some(icon) = self.for_icon(point, control, unhovered).await {
            return Some(icon);
        }
        self.beside_a_text(point, control.filter(|_| holds_data)).await
    }

    pub async fn for_control(&self, control: &Control) -> Option<Suggestion> {
        let name = name_of(control.label.as_ref()?)?;
        // The other roles differ too often between the pixels and the tree.
        let has_a_firm_role = matches!(control.kind, Kind::Window | Kind::Button | Kind::CheckBox | Kind::RadioButton);
        let mut named = TargetQuery::default().text(name);
        if control.kind == Kind::Window {
            named.role = Some(Role::Window);
        }
        // In the tree, a tool bar often has an icon with the name of a menu.
        if self.scene.is_in_a_menu_bar(control) {
            named.role = Some(Role::MenuItem);
        }
        let role = has_a_firm_role.then(|| role_of(control.kind));
        let found = self.narrowed(named.into(), control.area, role).await?;
        Some(Suggestion { control: Some(control.clone()), ..found })
    }

    pub async fn for_line(&self, line: &Line) -> Option<Suggestion> {
        self.narrowed(TargetQuery::default().text(name_of(line)?).into(), line.area, None).await
    }

    async fn for_icon(&self, point: Point, control: Option<&Control>, unhovered: Option<&Frame>) -> Option<Suggestion> {
        let area = icon::area_at(self.scene, point, control)?;
        for frame in unhovered.into_iter().chain([&self.scene.frame]) {
            let Some(file) = icon::cut_out(frame, area).await else { continue };
            if let Some(found) = self.narrowed(ImageQuery::default().data(file).into(), area, None).await {
                return Some(found);
            }
        }
        None
    }

    async fn beside_a_text(&self, point: Point, field: Option<&Control>) -> Option<Suggestion> {
        let spot = pixel(point);
        let mut lines = self.neighbours_of(spot);
        lines.retain(|line| line.area.distance_to(spot) <= LONGEST_OFFSET);
        lines.retain(|line| field.is_none_or(|field| !field.area.contains(line.area.center())));
        lines.sort_by_key(|line| !line.area.is_level_with(spot));
        for line in lines.into_iter().take(2 * TRIED_ANCHORS) {
            let Some(name) = name_of(line) else { continue };
            // As a target in the tree, a label stands for its control, whose middle is elsewhere.
            let query = AnyQuery::from(Query::default().text(name).whole_words(true));
            if let Some(text) = self.sole_match(&query, line.area).await {
                let offset = Point { x: point.x - text.center().x, y: point.y - text.center().y };
                return Some(Suggestion { query, bounds: text, control: None, offset: Some(offset), row: None });
            }
        }
        None
    }

    /// The first that is unique of: the query itself, within its window, by an anchor, and with a role.
    async fn narrowed(&self, query: AnyQuery, area: Rect, role: Option<Role>) -> Option<Suggestion> {
        let own = self.scene.window_at(area).filter(|window| window.area != area);
        let title = own.and_then(|window| name_of(window.label.as_ref()?));
        let window = title.map(|title| AnyQuery::from(window_named(title)));
        // A script would find the name that is behind the dialog, before the dialog has opened.
        let has_a_hidden_twin = match (&query, own) {
            (AnyQuery::Target(target), Some(own)) => self.scene.was_seen_without(&target.text, own),
            _ => false,
        };
        let within = window.clone().map(|window| placed(&query, Place::Within(window)));
        let query = within.clone().filter(|_| has_a_hidden_twin).unwrap_or(query);
        let mut guesses = vec![(query.clone(), None)];
        guesses.extend(within.map(|query| (query, None)));
        for place in self.anchors_for(area) {
            let row = if let Place::RightOf(text) | Place::Near(text) = &place { Some(text.clone()) } else { None };
            guesses.push((placed(&query, place), row));
        }
        if let (AnyQuery::Target(target), Some(role)) = (&query, role) {
            guesses.push((target.clone().role(role).within(window).into(), None));
        }
        for (query, row) in guesses {
            if self.sole_match(&query, area).await.is_some() {
                return Some(Suggestion { query, bounds: area, control: None, offset: None, row });
            }
        }
        None
    }

    /// The other texts of an area's window, nearest first.
    fn neighbours_of(&self, area: Rect) -> Vec<&Line> {
        let window_of = |area: Rect| self.scene.window_at(area).map(|window| window.area);
        let is_a_neighbour = |line: &&Line| !line.area.overlaps(area) && window_of(line.area) == window_of(area);
        let mut lines = self.scene.lines.iter().filter(is_a_neighbour).collect::<Vec<_>>();
        lines.sort_by(|a, b| a.area.distance_to(area).total_cmp(&b.area.distance_to(area)));
        lines
    }

    fn anchors_for(&self, area: Rect) -> Vec<Place> {
        let is_a_value = |line: &Line| {
            let is_its_field = |field: &Control| {
                matches!(field.kind, Kind::Field | Kind::DropDown) && field.area.contains(line.area.center())
            };
            self.scene.controls.iter().any(is_its_field) && !line.area.is_level_with(area)
        };
        let is_alone = |text: &str| self.scene.lines.iter().filter(|line| line.text().contains(text)).count() == 1;
        let named = self.neighbours_of(area).into_iter().filter(|line| !is_a_value(line));
        let named = named.filter_map(|line| Some((line.area, name_of(line).filter(|text| is_alone(text))?)));
        let (mut in_row, others) = named.partition::<Vec<_>, _>(|(own, _)| own.is_level_with(area));
        in_row.sort_by_key(|(_, text)| weakness_as_key(text));
        let beside = in_row.into_iter().take(TRIED_ANCHORS).flat_map(|(own, text)| {
            let right_of = (own.x < area.x).then(|| Place::RightOf(text.clone()));
            right_of.into_iter().chain([Place::Near(text)])
        });
        let above = others.into_iter().filter(|(own, _)| own.y < area.y && own.gaps_to(area).0 == 0);
        beside.chain(above.take(TRIED_ANCHORS).map(|(_, text)| Place::Below(text))).collect()
    }

    /// The box of the match's text, if the query finds what is in this area and nothing else.
    pub async fn sole_match(&self, query: &AnyQuery, area: Rect) -> Option<Rect> {
        let finder = Finder::preferring(&self.context, query.clone(), self.roles).await.ok()?;
        let look = finder.look_at(self.scene.frame.clone()).await.ok()?;
        let [only] = finder.picked(&look) else { return None };
        let is_there = [only.bounds?, only.text_bounds()]
            .iter()
            .any(|own| own.contains(area.center()) || area.contains(own.center()));
        is_there.then(|| only.text_bounds())
    }
}

/// A code such as `INV-1077` names its row. A customer may also be in rows that are out of view, and an amount may change.
fn weakness_as_key(text: &str) -> u8 {
    match (text.contains(char::is_alphabetic), text.contains(char::is_numeric)) {
        (true, true) if !text.contains(' ') => 0,
        (true, _) => 1,
        (false, _) => 2,
    }
}

enum Place {
    Within(AnyQuery),
    RightOf(String),
    Near(String),
    Below(String),
}

fn placed(query: &AnyQuery, place: Place) -> AnyQuery {
    let mut query = query.clone();
    let (within, right_of, near, below) = match &mut query {
        AnyQuery::Target(own) => (&mut own.within, &mut own.right_of, &mut own.near, &mut own.below),
        AnyQuery::LocateImage(own) => (&mut own.within, &mut own.right_of, &mut own.near, &mut own.below),
        _ => return query,
    };
    match place {
        Place::Within(window) => *within = Some(window),
        Place::RightOf(text) => *right_of = Anchor::Text(text),
        Place::Near(text) => *near = Anchor::Text(text),
        Place::Below(text) => *below = Anchor::Text(text),
    }
    query
}
