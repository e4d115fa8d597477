//! "My profile": the student's habits, and a drill for the weakest skill.

use jiff::Timestamp;
use ratatui::layout::Rect;

use super::abbreviate::to_sentence;
use super::canvas::{Canvas, Row, TextStyle, wrap_paragraph};
use super::document_rows::build_document_rows;
use super::key_bindings::{Binding, Key};
use super::pager::ScrollState;
use super::play::PlayScreen;
use super::screen::{HelpTopic, Navigation, Screen, ScreenContext, ScreenResult, TitleBar};
use super::screen_error::ScreenError;
use super::widgets::Movement;
use super::{panels, tutorial};
use crate::app::{PendingProfile, ProfileSource, UserError, Workspace};
use crate::class::Location;
use crate::learning::Drill;
use crate::report::terminal::SCREEN_TEXT_WIDTH;

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Scroll(Movement),
    Practise,
    Leave,
}

pub struct ProfileScreen {
    user_label: String,
    /// The logs that the profile was computed from.
    log_keys: Vec<String>,
    pending: Option<PendingProfile>,
    rows: Vec<Row>,
    drill: Option<Drill>,
    scroll: ScrollState,
}

impl ProfileScreen {
    pub fn load(workspace: &dyn Workspace) -> Result<Self, UserError> {
        let user_label = workspace.get_user_label();
        let find_fallback_scenario = || {
            let names = workspace
                .list_scenarios()
                .ok()?
                .into_iter()
                .map(|listing| listing.name);
            let mut names =
                names.filter(|name| !tutorial::TUTORIAL_SCENARIOS.contains(&name.as_str()));
            names.find_map(|name| workspace.load_scenario(&name).ok())
        };
        let source = ProfileSource::read(workspace, &user_label, find_fallback_scenario)?;
        Ok(Self {
            user_label,
            log_keys: source.log_keys.clone(),
            pending: Some(source.build_in_background()),
            rows: vec![Row::new("Preparing your profile...", TextStyle::Dim)],
            drill: None,
            scroll: ScrollState::default(),
        })
    }
}

impl Screen for ProfileScreen {
    type Action = Action;

    fn build_title(&self, _: Timestamp) -> TitleBar {
        TitleBar {
            left: "My profile".to_owned(),
            right: self.user_label.clone(),
        }
    }

    fn list_bindings(&self) -> Vec<Binding<Action>> {
        let practise = Binding::new(
            &[Key::Char('p'), Key::Enter],
            Action::Practise,
            "practise",
            "work up patients picked for your weakest point",
        );
        let page = Action::Scroll(Movement::PageDown);
        let mut bindings = Vec::from_iter(self.drill.as_ref().map(|_| practise));
        bindings.extend(Movement::list_bindings("scroll", Action::Scroll));
        bindings.extend([
            Binding::new(&[Key::Char(' ')], page, "next page", "move by a page"),
            Binding::new(
                &[Key::Esc, Key::Char('q')],
                Action::Leave,
                "back",
                "go back",
            ),
        ]);
        bindings
    }

    fn closes_on_escape(&self) -> bool {
        true
    }

    fn handle_action(&mut self, action: Action, context: &mut ScreenContext) -> ScreenResult {
        match (action, &self.drill) {
            (Action::Scroll(step), _) => self.scroll.scroll_by(step),
            (Action::Practise, Some(drill)) => {
                return Navigation::push(start_drill(drill.clone(), context)?);
            }
            (Action::Practise, None) => {}
            (Action::Leave, _) => return Ok(Navigation::Back),
        }
        Ok(Navigation::Stay)
    }

    fn refresh(&mut self, context: &mut ScreenContext) -> ScreenResult {
        context.workspace.set_location(Location::Review);
        match context.workspace.list_log_keys() {
            Ok(log_keys) if log_keys == self.log_keys => {}
            Ok(_) => *self = Self::load(context.workspace)?,
            // An exam has begun, or results have been withdrawn.
            Err(_) => return Ok(Navigation::Back),
        }
        Ok(Navigation::Stay)
    }

    fn poll_background_work(&mut self) -> bool {
        match self.pending.as_ref().and_then(PendingProfile::try_take) {
            None => return self.pending.is_some(),
            Some(Ok(profile)) => {
                self.rows = build_document_rows(&profile.document, SCREEN_TEXT_WIDTH);
                self.drill = profile.drill.filter(|drill| !drill.seeds.is_empty());
            }
            Some(Err(error)) => {
                let message = to_sentence(&error.to_string());
                self.rows = wrap_paragraph(&message, SCREEN_TEXT_WIDTH, TextStyle::Error);
            }
        }
        self.pending = None;
        false
    }

    fn draw(&mut self, canvas: &mut Canvas, area: Rect, _: Timestamp) {
        self.scroll.draw(canvas, area, &self.rows);
    }

    fn list_help_topics(&self) -> Vec<HelpTopic> {
        panels::detail_pages::build_glossary()
    }
}

/// "Next patient" continues the drill, and then returns to the profile.
fn start_drill(mut drill: Drill, context: &mut ScreenContext) -> Result<PlayScreen, ScreenError> {
    let seed = drill.seeds.remove(0);
    let controller = context
        .workspace
        .start_session(drill.draw_case(seed)?, context.now)?;
    Ok(PlayScreen::new(controller, move |_, context| {
        if drill.seeds.is_empty() {
            Ok(Navigation::Back)
        } else {
            Navigation::replace(start_drill(drill.clone(), context)?)
        }
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::case::{Case, Mode, PatientSelection};
    use crate::scenario::Scenario;
    use crate::session::script;
    use crate::ui::tui::test_harness::Harness;

    fn build_harness_with_one_session() -> Harness {
        Harness::new(|context| {
            assert!(
                ProfileScreen::load(context.workspace)
                    .is_err_and(|error| matches!(error, UserError::NoProfile))
            );
            let neck = Scenario::compile("neck", include_str!("../../../tests/fixtures/neck.toml"));
            let choice = PatientSelection {
                patient_id: Some("a".to_owned()),
                site: None,
                seed: Some(1),
            };
            let case = Case::draw_patient(neck.unwrap(), &choice, Mode::Practice).unwrap();
            let mut controller = context.workspace.start_session(case, context.now).unwrap();
            let answers = "test antibodies\nbelief 25 65 10\ndiagnose hashimoto\n";
            script::run_script(&mut *controller, "script", answers).unwrap();
            ProfileScreen::load(context.workspace).unwrap()
        })
    }

    #[test]
    fn drill_runs_three_patients_and_refreshes_profile() {
        let mut harness = build_harness_with_one_session();
        insta::assert_snapshot!(harness.render_text());
        harness.send_keys("p");
        for _ in 0..3 {
            harness
                .assert_shows("Before any test")
                .send_keys("<enter>d<enter><enter>n");
        }
        harness
            .assert_shows("My profile")
            .assert_shows("4 sessions");
    }

    #[test]
    fn keys_are_handled_while_profile_is_pending() {
        let pause_guard = PendingProfile::pause_pool();
        let mut harness = build_harness_with_one_session();
        let now = harness.send_keys("<down>p").now;
        let frame = harness.app.draw(now).to_text();
        assert!(frame.contains("Preparing your profile"), "{frame}");
        assert!(harness.app.next_refresh_time(now).is_some());
        drop(pause_guard);
        harness.assert_shows("1 session").assert_hides("Preparing");
    }

    #[test]
    fn random_keys_cause_no_panic() {
        Harness::fuzz_input(build_harness_with_one_session, 100);
    }
}
