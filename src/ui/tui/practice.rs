//! Choosing a scenario and a patient, and continuing to the next patient.

use std::sync::Arc;

use super::picker::{MenuEntry, PickerScreen};
use super::play::PlayScreen;
use super::scenario_picker::ScenarioPicker;
use super::screen::{Navigation, ScreenContext, ScreenResult};
use super::screen_error::ScreenError;
use super::tutorial::{self, Lesson};
use crate::app::UserError;
use crate::case::{Case, Mode, PatientSelection};
use crate::scenario::Scenario;
use crate::session::SessionController;

/// Returns the screen for `controller`. "Next patient" uses the scenario, site and mode of `case`.
pub fn create_play_screen(controller: Box<dyn SessionController>, case: &Case) -> PlayScreen {
    let (scenario, mode) = (case.scenario.clone(), case.rules.mode);
    if let Some(lesson) = Lesson::from_case(case) {
        return PlayScreen::new(controller, move |_, context| finish_lesson(lesson, context))
            .with_lesson(lesson);
    }
    let selection = PatientSelection {
        site: case
            .patient
            .site
            .map(|site| scenario.sites[site].id.clone()),
        ..PatientSelection::default()
    };
    PlayScreen::new(controller, move |_, context| {
        Navigation::replace(start_new_patient(&scenario, &selection, mode, context)?)
    })
}

/// Starts a logged session on `case`.
pub fn start_session(case: Case, context: &mut ScreenContext) -> Result<PlayScreen, UserError> {
    Ok(create_play_screen(
        context.workspace.start_session(case.clone(), context.now)?,
        &case,
    ))
}

pub(super) fn start_new_patient(
    scenario: &Arc<Scenario>,
    selection: &PatientSelection,
    mode: Mode,
    context: &mut ScreenContext,
) -> Result<PlayScreen, UserError> {
    start_session(
        Case::draw_patient(scenario.clone(), selection, mode)?,
        context,
    )
}

pub(super) fn start_lesson(
    lesson: Lesson,
    context: &mut ScreenContext,
) -> Result<PlayScreen, ScreenError> {
    let scenario = lesson
        .compile_scenario()
        .map_err(ScreenError::InvalidTutorial)?;
    let selection = PatientSelection {
        patient_id: Some("1".to_owned()),
        ..PatientSelection::default()
    };
    Ok(start_new_patient(
        &scenario,
        &selection,
        Mode::Practice,
        context,
    )?)
}

fn finish_lesson(lesson: Lesson, context: &mut ScreenContext) -> ScreenResult {
    match lesson {
        Lesson::Line => Navigation::replace(start_lesson(Lesson::Triangle, context)?),
        Lesson::Triangle => match open_scenario_picker(Mode::Practice, context)? {
            Navigation::Push(picker) => Ok(Navigation::Replace(picker)),
            other => Ok(other),
        },
    }
}

pub(super) fn resume_session(
    key: &str,
    context: &mut ScreenContext,
) -> Result<PlayScreen, UserError> {
    let recording = context.workspace.read_recording(key)?;
    let controller = context.workspace.resume_session(key, context.now)?;
    Ok(create_play_screen(
        controller,
        recording.first_session().case(),
    ))
}

pub(super) fn open_scenario_picker(mode: Mode, context: &mut ScreenContext) -> ScreenResult {
    let mut listings = context.workspace.list_scenarios()?;
    listings.retain(|listing| !tutorial::TUTORIAL_SCENARIOS.contains(&listing.name.as_str()));
    if listings.is_empty() {
        return Err(ScreenError::NoScenarios);
    }
    let title = if mode == Mode::Blind {
        "Blind practice"
    } else {
        "Practice"
    };
    Navigation::push(ScenarioPicker::new(
        title,
        listings,
        move |scenario, context| open_patient_picker(scenario, mode, context),
        context,
    ))
}

/// Starts a new patient immediately if `scenario` lists no sites or patients.
fn open_patient_picker(
    scenario: &Arc<Scenario>,
    mode: Mode,
    context: &mut ScreenContext,
) -> ScreenResult {
    let entry = |label: String, description: &str, selection: PatientSelection| {
        let scenario = scenario.clone();
        MenuEntry::new(label, description, move |context| {
            Navigation::replace(start_new_patient(&scenario, &selection, mode, context)?)
        })
    };
    let new_patient_description =
        "Drawn at random from the scenario's figures, so there is always another.";
    let mut entries = vec![entry(
        "A new patient".into(),
        new_patient_description,
        PatientSelection::default(),
    )];
    entries.extend(scenario.sites.iter().map(|site| {
        let selection = PatientSelection {
            site: Some(site.id.clone()),
            ..PatientSelection::default()
        };
        let description = "A new patient, from a clinic with its own mix of diagnoses.";
        entry(format!("At {}", site.name), description, selection)
    }));
    entries.extend(scenario.patients.iter().map(|patient| {
        let selection = PatientSelection {
            patient_id: Some(patient.id.clone()),
            ..PatientSelection::default()
        };
        let story = patient.story.as_deref().unwrap_or_default();
        entry(format!("Patient {}", patient.id), story, selection)
    }));
    match entries.len() {
        1 => Navigation::push(start_new_patient(
            scenario,
            &PatientSelection::default(),
            mode,
            context,
        )?),
        _ => Navigation::push(PickerScreen::new(
            &scenario.title,
            "Which patient?",
            entries,
        )),
    }
}
