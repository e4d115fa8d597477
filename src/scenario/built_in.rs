//! The scenarios that are compiled into the program.

use std::sync::LazyLock;

use super::listing::Listing;

macro_rules! sources {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../scenarios/", $name, ".toml")))),*]
    };
}

const BUILT_INS: &[(&str, &str)] = sources![
    "tutorial",
    "tutorial-triangle",
    "sore-throat",
    "sinusitis",
    "cough",
    "breathlessness",
    "embolism",
    "heart",
    "chest-pain",
    "aortic-dissection",
    "swollen-leg",
    "ankle-injury",
    "hot-joint",
    "appendicitis",
    "upper-abdominal-pain",
    "appendicitis-child",
    "sudden-headache",
    "meningitis",
    "malaria",
    "dengue",
    "tropical-fever",
    "dysuria",
    "vaginal-discharge",
    "anaemia",
    "liver-disease",
    "screening-recall",
    "breast-mass",
    "thyroid",
    "goitre",
    "dermatology",
    "spine"
];

/// The default output of `dxpath new`.
pub(crate) const TEMPLATE: &str = include_str!("template.toml");

/// Returns the name and source of each built-in scenario, in teaching order.
pub fn list_built_ins() -> impl ExactSizeIterator<Item = (&'static str, &'static str)> + Clone {
    BUILT_INS.iter().copied()
}

/// Returns their listings in the same order, without compiling any.
pub(crate) fn get_built_in_listings() -> &'static [Listing] {
    static LISTINGS: LazyLock<Vec<Listing>> = LazyLock::new(|| {
        let listings =
            list_built_ins().filter_map(|(name, text)| Listing::parse_header(name, text));
        listings.collect()
    });
    &LISTINGS
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenario::Scenario;

    #[test]
    fn listings_match_compiled_scenarios() {
        let compile = |(name, text)| Scenario::compile(name, text).unwrap().to_listing();
        assert_eq!(
            get_built_in_listings(),
            Vec::from_iter(list_built_ins().map(compile))
        );
    }

    #[test]
    fn built_ins_and_template_compile() {
        for (name, text) in list_built_ins().chain([("template", TEMPLATE)]) {
            if let Err(source_errors) = Scenario::compile(name, text) {
                panic!("{source_errors}");
            }
        }
    }
}
