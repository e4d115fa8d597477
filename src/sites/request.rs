//! What to fit, and for how many draws.

/// For each chain, by default.
pub(crate) const MAX_DRAWS: usize = 20_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Model {
    /// The responses are independent within a site
    Independent,
    /// Every interaction of the responses, each with random effects of its own
    Dependent,
    /// Every interaction, with all random effects correlated (Billheimer-Guttorp)
    Correlated,
    #[value(skip)]
    Graph,
}

impl Model {
    pub const STANDARD: [Self; 3] = [Self::Independent, Self::Dependent, Self::Correlated];

    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// What to fit to a table. Columns are named as the user typed them.
#[derive(Clone, Debug)]
pub struct Request {
    pub site: String,
    /// The noun for a site in generated text. Its plural adds an s.
    pub site_noun: &'static str,
    pub responses: Vec<String>,
    /// Without it, each row is one individual.
    pub count: Option<String>,
    /// With no `count`, treats the rows as individuals even if they appear to be cells.
    pub individuals: bool,
    /// Terms such as `x`, `log(x)`, `factor(x)`, `x^2`, `x:y` and `x*y`.
    pub covariates: Vec<String>,
    /// Pairs of a column and its reference level.
    pub references: Vec<(String, String)>,
    pub models: Vec<Model>,
    /// The edges that [`Model::Graph`] may use. They also constrain the covariate model.
    pub graph: Option<String>,
    /// Whether to model the joint distribution of the covariates.
    pub covariate_model: bool,
    pub seed: u64,
    /// Draws per chain before the first convergence test. The default is larger when draws are
    /// cheap.
    pub initial_draws: Option<usize>,
    /// Draws per chain after which an unconverged fit fails.
    pub max_draws: usize,
}

impl Default for Request {
    fn default() -> Self {
        Self {
            site: String::new(),
            site_noun: "site",
            responses: Vec::new(),
            count: None,
            individuals: false,
            covariates: Vec::new(),
            references: Vec::new(),
            models: Model::STANDARD.to_vec(),
            graph: None,
            covariate_model: false,
            seed: 1,
            initial_draws: None,
            max_draws: MAX_DRAWS,
        }
    }
}
