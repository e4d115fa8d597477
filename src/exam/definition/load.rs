//! Loading an exam from a file or by its built-in name.

use std::path::Path;
use std::sync::Arc;

use super::exam::Exam;
use super::parse::parse_exam;
use crate::exam::error::ExamError;
use crate::input;

const MAX_EXAM_MEBIBYTES: u64 = 4;
const BUILT_IN_EXAMS: [(&str, &str); 2] = [
    ("mock", include_str!("../../../scenarios/exams/mock.toml")),
    (
        "sample",
        include_str!("../../../scenarios/exams/sample.toml"),
    ),
];

impl Exam {
    /// Loads the file at `path`, or else the built-in exam of that name.
    pub fn open(path: &Path) -> Result<Arc<Self>, ExamError> {
        let built_in = path.to_str().and_then(Self::get_built_in_source);
        match built_in.filter(|_| !path.is_file()) {
            Some(text) => Ok(Arc::new(parse_exam(path, None, text)?)),
            None => {
                let text = input::read_text(path, MAX_EXAM_MEBIBYTES)?;
                Ok(Arc::new(parse_exam(path, path.parent(), &text)?))
            }
        }
    }

    pub(crate) fn load_mock() -> Result<Arc<Self>, ExamError> {
        let (name, text) = BUILT_IN_EXAMS[0];
        Ok(Arc::new(parse_exam(Path::new(name), None, text)?))
    }

    pub(crate) fn get_built_in_source(name: &str) -> Option<&'static str> {
        let found = BUILT_IN_EXAMS.iter().find(|(known, _)| *known == name);
        found.map(|(_, text)| *text)
    }
}
