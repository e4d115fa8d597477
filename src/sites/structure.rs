//! Which effects a model has, and which of them are sampled together.

use nalgebra::DMatrix;

use super::data::{Data, get_level};
use super::design::{Product, extend_products};
use super::error::{SitesError, SizeError};
use super::graph::{UserGraph, find_components};
use super::parameter::{Label, ParameterRole};
use super::request::Model;
use super::sampler::problem::{Block, SamplingProblem};

/// These three limits apply to each part, whose time is cubic in the effect count.
const MAX_EFFECTS: usize = 127;
const MAX_COEFFICIENTS: usize = 2_000;
const MAX_SITE_ENTRIES: usize = 25_000_000;

/// Responses that a model connects. The posterior is a product over parts, so each has its own
/// sampler, of its own margin of the table.
pub struct Part {
    pub responses: Vec<usize>,
    /// Responses, each at a level other than its first.
    effects: Vec<Product>,
    /// The part's cell for each cell of the whole table.
    pub margin_cell_indices: Vec<usize>,
    pub problem: SamplingProblem,
}

/// The sets of `variables`, of up to `max_size`, whose members are all adjacent; smallest first.
pub(crate) fn list_complete_sets(
    variables: &[usize],
    max_size: usize,
    adjacent: impl Fn(usize, usize) -> bool,
) -> Vec<Vec<usize>> {
    let mut sets = vec![Vec::new()];
    let mut next = 0;
    while let Some(set) = sets.get(next).filter(|set| set.len() < max_size).cloned() {
        let joins = |&&new: &&usize| set.iter().all(|&old| old < new && adjacent(old, new));
        sets.extend(
            variables
                .iter()
                .filter(joins)
                .map(|&new| [&set[..], &[new]].concat()),
        );
        next += 1;
    }
    sets.split_off(1)
}

/// A term's free effects: each combination of its variables' levels but the first.
pub(crate) fn list_effects(term: &[usize], shape: &[usize]) -> Vec<Product> {
    let extend = |effects: Vec<Product>, &variable: &usize| {
        extend_products(&effects, variable, 1..shape[variable])
    };
    term.iter().fold(vec![Product::new()], extend)
}

/// For each cell of a table of this shape, the effects that apply to it.
pub(crate) fn list_effects_by_cell(shape: &[usize], effects: &[Product]) -> Vec<Vec<usize>> {
    let applying = |cell| {
        let applies = |&index: &usize| {
            effects[index]
                .iter()
                .all(|&(variable, level)| get_level(shape, variable, cell) == level)
        };
        (0..effects.len()).filter(applies).collect()
    };
    (0..shape.iter().product()).map(applying).collect()
}

/// `shape` with every variable but the `kept` ones collapsed to a single level.
fn collapse_shape(shape: &[usize], retained_variables: &[usize]) -> Vec<usize> {
    let size = |(variable, &levels)| {
        if retained_variables.contains(&variable) {
            levels
        } else {
            1
        }
    };
    shape.iter().enumerate().map(size).collect()
}

impl Part {
    pub(super) fn split_model(
        data: &Data,
        model: Model,
        given: Option<&UserGraph>,
    ) -> Result<Vec<Self>, SitesError> {
        let graph = match (model, given) {
            (Model::Graph, None) => {
                return Err(SitesError::MissingGraph);
            }
            (Model::Graph, given) => given,
            _ => None,
        };
        let first_response = data.design.covariates.len();
        let adjacent = |a, b| {
            graph.map_or(model != Model::Independent, |graph| {
                graph.has_edge(first_response + a, first_response + b)
            })
        };
        let part = |responses: Vec<usize>| {
            let terms = list_complete_sets(&responses, responses.len(), adjacent);
            Self::new(data, model, graph, responses, &terms)
        };
        find_components(data.responses.len(), adjacent)
            .into_iter()
            .map(part)
            .collect()
    }

    fn new(
        data: &Data,
        model: Model,
        graph: Option<&UserGraph>,
        responses: Vec<usize>,
        terms: &[Vec<usize>],
    ) -> Result<Self, SitesError> {
        let (shape, design) = (data.get_shape(), &data.design);
        let (mut effects, mut blocks) = (Vec::new(), Vec::<Block>::new());
        for term in terms {
            // A column affects a term only if each of its covariates is a parent of each response.
            let is_parent = |covariate| {
                let acts_on = |response| {
                    graph.is_none_or(|graph| {
                        graph.has_edge(covariate, design.covariates.len() + response)
                    })
                };
                term.iter().copied().all(acts_on)
            };
            let allowed = |&column: &usize| {
                design.columns[column]
                    .iter()
                    .all(|&(covariate, _)| is_parent(covariate))
            };
            let start = effects.len();
            effects.extend(list_effects(term, &shape));
            match blocks.last_mut() {
                Some(block) if model == Model::Correlated => block.effects.end = effects.len(),
                _ => blocks.push(Block {
                    effects: start..effects.len(),
                    columns: (0..design.columns.len()).filter(allowed).collect(),
                }),
            }
        }
        check_size(data, model, &responses, &blocks)?;

        let own_shape = collapse_shape(&shape, &responses);
        let own_cell = |cell| {
            responses.iter().fold(0, |own, &response| {
                own * shape[response] + get_level(&shape, response, cell)
            })
        };
        let cell_of: Vec<usize> = (0..data.counts.ncols()).map(own_cell).collect();
        let mut counts = DMatrix::zeros(data.sites.len(), own_shape.iter().product());
        for (cell, &own) in cell_of.iter().enumerate() {
            counts
                .column_mut(own)
                .axpy(1.0, &data.counts.column(cell), 1.0);
        }
        let cells = list_effects_by_cell(&own_shape, &effects);
        let problem = SamplingProblem::new(
            &counts,
            &design.build_matrix(&design.columns),
            cells,
            blocks,
        );
        Ok(Self {
            responses,
            effects,
            margin_cell_indices: cell_of,
            problem,
        })
    }

    /// In the order of the sampler's draws.
    pub(super) fn list_labels(&self, data: &Data) -> Vec<Label> {
        let names: Vec<String> = self
            .effects
            .iter()
            .map(|effect| data.format_cell_label(effect))
            .collect();
        let first_response = data.design.covariates.len();
        let coefficients = self.problem.coefficients.iter().map(|&(effect, column)| {
            let (levels, product) = (&self.effects[effect], &data.design.columns[column]);
            let mut links = Vec::new();
            for (index, (response, _)) in levels.iter().enumerate() {
                let covariates = product.iter().map(|&(covariate, _)| covariate);
                let earlier = levels[..index]
                    .iter()
                    .map(|(other, _)| first_response + other);
                links.extend(
                    covariates
                        .chain(earlier)
                        .map(|from| (from, first_response + response)),
                );
            }
            let name = format!(
                "{} ~ {}",
                names[effect],
                data.design.format_product(product)
            );
            Label {
                name,
                role: ParameterRole::Coefficient {
                    levels: levels.clone(),
                    column,
                },
                links,
            }
        });
        let sds = names
            .iter()
            .map(|name| Label::new(format!("sd({name})"), ParameterRole::StandardDeviation));
        let correlation = |(a, b): (usize, usize)| {
            Label::new(
                format!("cor({}, {})", names[a], names[b]),
                ParameterRole::Correlation,
            )
        };
        coefficients
            .chain(sds)
            .chain(self.problem.list_correlated_pairs().map(correlation))
            .collect()
    }
}

fn check_size(
    data: &Data,
    model: Model,
    responses: &[usize],
    blocks: &[Block],
) -> Result<(), SitesError> {
    let effects: usize = blocks.iter().map(|block| block.effects.len()).sum();
    let coefficients: usize = blocks
        .iter()
        .map(|block| block.effects.len() * block.columns.len())
        .sum();
    let (sites, noun) = (data.sites.len(), data.site_noun);
    let max_effects = MAX_EFFECTS.min((MAX_SITE_ENTRIES / sites).isqrt());
    let error = if effects > max_effects {
        SizeError::Effects {
            effect_count: effects,
            site_count: sites,
            noun,
            max: max_effects,
        }
    } else if coefficients > MAX_COEFFICIENTS {
        SizeError::Coefficients {
            coefficient_count: coefficients,
            max: MAX_COEFFICIENTS,
        }
    } else {
        return Ok(());
    };
    let names = responses
        .iter()
        .map(|&response| data.responses[response].name.clone());
    Err(SitesError::ModelTooLarge {
        file: data.file_name.clone(),
        model: model.as_str(),
        responses: names.collect(),
        error,
    })
}
