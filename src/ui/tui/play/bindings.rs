//! The play screen's key bindings for each stage.

use super::dialog::Confirmation;
use super::state::{PlayScreen, PlayStage};
use crate::session::{Phase, View};
use crate::ui::tui::belief_editor::EditAction;
use crate::ui::tui::corner_picker::{CornerAction, CornerPicker};
use crate::ui::tui::key_bindings::Binding;
use crate::ui::tui::key_bindings::Key::{self, Char, Ctrl, Enter, Esc, Function};
use crate::ui::tui::panels::belief_path;
use crate::ui::tui::widgets::Movement;

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    /// The stage's default action, bound to Enter.
    Accept,
    /// Returns to the stage that corresponds to the session's phase.
    Cancel,
    Move(Movement),
    Edit(EditAction),
    Search,
    Sort,
    Preview,
    ShowInfo,
    Conclude,
    ToggleScale,
    ShowCalculation,
    Undo,
    ShowNotes,
    OpenCorners,
    PickCorner(CornerAction),
    PreviousStep,
    NextStep,
    NextPatient,
    Leave,
    Yes,
    ReplaceZeros,
    No,
}

fn bind(keys: &[Key], action: Action, label: &'static str, help: &'static str) -> Binding<Action> {
    Binding::new(keys, action, label, help)
}

pub(crate) fn list_bindings(play: &PlayScreen) -> Vec<Binding<Action>> {
    let view = play.get_view();
    let no = bind(&[Char('n'), Esc], Action::No, "go back", "change nothing");
    match &play.dialog {
        Some(Confirmation::Zeros(..)) => vec![
            bind(
                &[Char('s')],
                Action::ReplaceZeros,
                "just small",
                "give a small chance in place of zero",
            ),
            bind(&[Char('i')], Action::Yes, "impossible", "keep the zero"),
            no,
        ],
        Some(_) => vec![bind(&[Char('y')], Action::Yes, "yes", "confirm"), no],
        None => {
            let mut bindings = list_stage_bindings(play, &view);
            bindings.extend(list_common_bindings(play, &view));
            bindings
        }
    }
}

fn list_stage_bindings(play: &PlayScreen, view: &View) -> Vec<Binding<Action>> {
    let moves = |label| Movement::list_bindings(label, Action::Move);
    let search = bind(
        &[Char('/')],
        Action::Search,
        "search",
        "search the tests by name or category",
    );
    let conclude = if view.has_actions() {
        bind(
            &[Char('a'), Char('d')],
            Action::Conclude,
            "act",
            "see the actions and their losses, and choose one to end the case",
        )
    } else {
        bind(
            &[Char('d')],
            Action::Conclude,
            "diagnose",
            "stop testing and diagnose",
        )
    };
    let sort = play.test_picker.shows_gains().then(|| {
        let (label, help) = match (view.has_actions(), play.test_picker.sorts_by_value) {
            (false, _) => ("sort", "order by gain, or by gain per cost"),
            (true, by_worth) => (
                if by_worth { "by gain" } else { "by worth" },
                "order by gain, or by what is most worth doing now",
            ),
        };
        bind(&[Char('o')], Action::Sort, label, help)
    });
    // With actions, these two keys come early enough for the narrowest footer.
    let (early_sort, late_sort) = if view.has_actions() {
        (sort, None)
    } else {
        (None, sort)
    };
    let scale = view
        .has_actions()
        .then(|| belief_path::bind_scale_key(Action::ToggleScale, play.is_log_odds));
    let calculation = "the working for this step, counted out in patients";
    let calculation = bind(&[Char('w')], Action::ShowCalculation, "why", calculation);
    let mut bindings = Vec::new();
    match &play.stage {
        PlayStage::EditBelief(editor) => {
            bindings.push(bind(
                &[Enter],
                Action::Accept,
                "answer",
                "give this belief as your answer",
            ));
            bindings.extend(
                editor
                    .list_bindings(view)
                    .into_iter()
                    .map(|b| b.map(Action::Edit)),
            );
        }
        PlayStage::SelectTest => {
            let searching = play.test_picker.search.is_some();
            bindings.push(bind(
                &[Enter],
                Action::Accept,
                "order",
                "order the highlighted test",
            ));
            bindings.extend(moves(if searching { "choose" } else { "" }));
            bindings
                .extend(searching.then(|| bind(&[Esc], Action::Cancel, "clear", "end the search")));
            bindings.push(conclude);
            bindings.extend(early_sort.into_iter().chain(scale));
            bindings.push(search);
            let preview = "see where each result would lead; the step is logged as assisted";
            bindings.extend(
                view.allows_undo_and_preview()
                    .then(|| bind(&[Char('p')], Action::Preview, "preview", preview)),
            );
            bindings.push(bind(
                &[Char('i'), Key::Tab],
                Action::ShowInfo,
                "info",
                "all about the highlighted test",
            ));
            if play.test_picker.shows_gains() {
                bindings.extend(late_sort);
                bindings
                    .extend((view.list_steps().len() > 0).then(|| calculation.hide_from_footer()));
            }
        }
        PlayStage::Review(_) if view.get_phase() != Phase::Finished => {
            bindings.push(bind(
                &[Enter, Char(' '), Esc],
                Action::Cancel,
                "next",
                "go on to the next test",
            ));
            bindings.extend([calculation, conclude, search.hide_from_footer()]);
            bindings.extend(moves(""));
        }
        PlayStage::Review(_) | PlayStage::Debrief(_) => {
            let steps = [
                (Key::Left, Action::PreviousStep),
                (Key::Right, Action::NextStep),
            ];
            bindings.push(bind(
                &[Char('n')],
                Action::NextPatient,
                "next patient",
                "see the next patient",
            ));
            bindings.push(Binding::from_key_group(
                steps,
                "review steps",
                "look back over each step",
            ));
            if let PlayStage::Debrief(_) = play.stage {
                bindings.extend(moves("scroll"));
            } else {
                bindings.extend([
                    calculation,
                    bind(
                        &[Esc, Enter],
                        Action::Cancel,
                        "outcome",
                        "back to the outcome",
                    ),
                ]);
            }
        }
        PlayStage::Conclude(_) if view.has_actions() => {
            bindings.push(bind(
                &[Enter],
                Action::Accept,
                "act",
                "end the case with this action",
            ));
            bindings.extend(moves("choose"));
            bindings.push(bind(&[Esc], Action::Cancel, "back", "go back to the tests"));
            bindings.push(bind(
                &[Char('i'), Key::Tab],
                Action::ShowInfo,
                "info",
                "all about the highlighted action",
            ));
        }
        PlayStage::Conclude(_) => {
            bindings.push(bind(
                &[Enter],
                Action::Accept,
                "diagnose",
                "make this diagnosis",
            ));
            bindings.extend(moves("choose"));
            bindings.push(bind(&[Esc], Action::Cancel, "back", "go back to the tests"));
        }
        PlayStage::SelectCorners(_) => {
            bindings = CornerPicker::list_bindings(Action::PickCorner, Action::Cancel)
        }
    }
    bindings
}

fn list_common_bindings(play: &PlayScreen, view: &View) -> Vec<Binding<Action>> {
    let mut bindings = vec![bind(
        &[Char('q'), Ctrl('q')],
        Action::Leave,
        "quit",
        "leave; the session is saved and can be resumed",
    )];
    if view.allows_undo_and_preview()
        && !matches!(view.get_phase(), Phase::Opening | Phase::Finished)
    {
        bindings.push(bind(
            &[Char('u'), Ctrl('z')],
            Action::Undo,
            "undo",
            "take back the last answer or test",
        ));
    }
    if !matches!(play.stage, PlayStage::SelectCorners(_)) {
        bindings.extend(CornerPicker::open_binding(view, Action::OpenCorners));
    }
    let notes = "the story, every result so far, the diagnoses and the source";
    bindings.push(bind(
        &[Char('s'), Function(4)],
        Action::ShowNotes,
        "story",
        notes,
    ));
    if !(view.has_actions() && matches!(play.stage, PlayStage::SelectTest)) {
        bindings.push(belief_path::bind_scale_key(
            Action::ToggleScale,
            play.is_log_odds,
        ));
    }
    bindings
}
