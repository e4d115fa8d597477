//! A model's uncompiled specification, and its partition into groups.

use super::group::Group;
use super::inference::Model;
use super::junction_tree::{Elimination, Factor, JunctionTree, find_elimination_order};
use super::lanes::{self, LANES, Lanes, ZERO};
use super::panel::Panel;
use super::quadrature;
use crate::belief::Belief;

/// The maximum number of `f64` values that exact inference may store.
pub(crate) const MAX_CELLS: usize = 50_000_000;
/// An upper bound on the quadrature nodes that one density contributes.
const MAX_NODES_PER_DENSITY: usize = 4000;

/// A Bayesian network: `variables` and the diagnosis must form an acyclic graph.
pub struct Network {
    pub diagnosis_count: usize,
    pub incidence: Incidence,
    pub variables: Vec<Variable>,
    pub panels: Vec<Panel>,
}

pub enum Incidence {
    Prior(Belief),
    /// The distribution of the diagnosis given risk factors.
    Risk(ConditionalTable),
}

/// A discrete test, or a hidden state.
pub struct Variable {
    pub test: Option<usize>,
    pub state_count: usize,
    pub table: ConditionalTable,
}

/// A conditional probability table. Each row sums to 1, and there is one for each combination of
/// the states of `parents`, the last varying fastest. If `by_diagnosis` is set, the rows repeat for
/// each diagnosis.
#[derive(Default)]
pub struct ConditionalTable {
    pub parents: Vec<usize>,
    pub by_diagnosis: bool,
    pub probabilities: Vec<f64>,
}

/// Exact inference would store more than `MAX_CELLS` values.
#[derive(Debug)]
pub enum SizeLimitError {
    /// The group that contains `variable` exceeded the limit.
    Group {
        variable: usize,
        variable_count: usize,
    },
    Measurement {
        test: usize,
    },
}

/// The variables of one group, and the scopes of its tables as indices into `variables`.
#[derive(Default)]
struct Component {
    variables: Vec<usize>,
    scopes: Vec<Vec<usize>>,
    has_risk: bool,
}

impl Network {
    fn get_risk_table(&self) -> Option<&ConditionalTable> {
        match &self.incidence {
            Incidence::Risk(table) => Some(table),
            Incidence::Prior(_) => None,
        }
    }

    /// Returns the parents of each variable, then those of the diagnosis, which has the last index.
    pub(crate) fn list_parents(&self) -> Vec<Vec<usize>> {
        let diagnosis = self.variables.len();
        let parents = |Variable { table, .. }: &Variable| {
            let given = table.parents.iter().copied();
            given
                .chain(table.by_diagnosis.then_some(diagnosis))
                .collect()
        };
        let risk_factors = self
            .get_risk_table()
            .map(|risk| risk.parents.clone())
            .unwrap_or_default();
        self.variables
            .iter()
            .map(parents)
            .chain([risk_factors])
            .collect()
    }

    /// Returns the connected components of the graph after conditioning on the diagnosis.
    fn find_components(&self) -> Vec<Component> {
        let family = |(index, variable): (usize, &Variable)| {
            [&variable.table.parents[..], &[index]].concat()
        };
        let mut scopes: Vec<Vec<usize>> = self.variables.iter().enumerate().map(family).collect();
        scopes.extend(self.get_risk_table().map(|risk| risk.parents.clone()));
        let mut neighbours = vec![Vec::new(); self.variables.len()];
        for pair in scopes.iter().flat_map(|scope| scope.windows(2)) {
            neighbours[pair[0]].push(pair[1]);
            neighbours[pair[1]].push(pair[0]);
        }
        let mut components: Vec<Component> = Vec::new();
        let mut locations = Vec::new();
        let mut component_indices = vec![None; neighbours.len()];
        for variable in 0..neighbours.len() {
            let component_index = component_indices[variable].unwrap_or(components.len());
            components.resize_with(
                components.len().max(component_index + 1),
                Component::default,
            );
            let mut frontier = vec![variable];
            while let Some(next) = frontier.pop() {
                if component_indices[next].replace(component_index).is_none() {
                    frontier.extend(&neighbours[next]);
                }
            }
            locations.push((component_index, components[component_index].variables.len()));
            components[component_index].variables.push(variable);
        }
        for (index, scope) in scopes.iter().enumerate() {
            let component = &mut components[locations[scope[0]].0];
            component
                .scopes
                .push(scope.iter().map(|&v| locations[v].1).collect());
            component.has_risk |= index == self.variables.len();
        }
        components
    }

    /// Returns `table` with the diagnosis as the innermost axis.
    fn to_lane_rows(&self, table: &ConditionalTable) -> Vec<Lanes> {
        let width = lanes::compute_width(self.diagnosis_count);
        if !table.by_diagnosis {
            let row = |&cell| std::iter::repeat_n([cell; LANES], width);
            return table.probabilities.iter().flat_map(row).collect();
        }
        let row_count = table.probabilities.len() / self.diagnosis_count;
        let mut cells = vec![ZERO; row_count * width];
        for (index, row) in cells.chunks_exact_mut(width).enumerate() {
            let by_diagnosis = table.probabilities[index..].iter().step_by(row_count);
            for (cell, &probability) in row.as_flattened_mut().iter_mut().zip(by_diagnosis) {
                *cell = probability;
            }
        }
        cells
    }

    fn build_junction_tree(
        &self,
        component: Component,
        order: &Elimination,
    ) -> (JunctionTree, Option<Belief>) {
        let width = lanes::compute_width(self.diagnosis_count);
        let members = || {
            component
                .variables
                .iter()
                .map(|&index| &self.variables[index])
        };
        let variables: Vec<_> = members().map(|v| (v.state_count, v.test)).collect();
        let build = |risk: Option<Vec<Lanes>>| {
            let tables = members()
                .map(|variable| self.to_lane_rows(&variable.table))
                .chain(risk);
            let scopes = component.scopes.iter().cloned();
            let factors = scopes
                .zip(tables)
                .map(|(scope, cells)| Factor { scope, cells });
            JunctionTree::build(&variables, factors.collect(), order, width)
        };
        let Some(risk) = self.get_risk_table().filter(|_| component.has_risk) else {
            return (build(None).0, None);
        };
        let rows = risk.probabilities.chunks_exact(self.diagnosis_count);
        let mut cells: Vec<Lanes> = rows
            .flat_map(|row| lanes::pad_row(row.iter().copied(), width))
            .collect();
        let (mut tree, total) = build(Some(cells.clone()));
        let prior = total.as_flattened()[..self.diagnosis_count].to_vec();
        if prior.contains(&0.0) {
            // A subject's belief can be positive where the prior is zero. Such a diagnosis gets a
            // constant factor, so it is uninformative about the risk factors.
            let zero_prior_mask = lanes::pad_row(prior.iter().map(|&p| f64::from(p == 0.0)), width);
            cells
                .chunks_exact_mut(width)
                .for_each(|row| lanes::add_row(row, &zero_prior_mask));
            tree = build(Some(cells)).0;
        }
        (tree, Belief::from_weights(prior).ok())
    }

    /// Returns `row_budget` less the panels' quadrature rows, which are counted only if their upper
    /// bound exceeds it.
    fn subtract_quadrature_rows(&self, mut row_budget: usize) -> Result<usize, SizeLimitError> {
        let members = || self.panels.iter().flat_map(|panel| &panel.members);
        if members().count() * self.diagnosis_count * MAX_NODES_PER_DENSITY > row_budget {
            for member in members() {
                let remaining = row_budget.checked_sub(quadrature::count_nodes(&member.densities));
                row_budget = remaining.ok_or(SizeLimitError::Measurement { test: member.test })?;
            }
        }
        Ok(row_budget)
    }

    /// Compiles the network. Every size is checked before any table is allocated.
    pub fn compile(self) -> Result<Model, SizeLimitError> {
        let row_cells = lanes::compute_width(self.diagnosis_count) * LANES;
        let mut row_budget = self.subtract_quadrature_rows(MAX_CELLS / row_cells)? as f64;
        let mut planned = Vec::new();
        for component in self.find_components() {
            let states = component
                .variables
                .iter()
                .map(|&v| self.variables[v].state_count);
            let order =
                find_elimination_order(&states.collect::<Vec<_>>(), &component.scopes, row_budget);
            let order = order.ok_or(SizeLimitError::Group {
                variable: component.variables[0],
                variable_count: component.variables.len(),
            })?;
            row_budget -= order.row_count;
            planned.push((component, order));
        }
        let mut prior = match &self.incidence {
            Incidence::Prior(prior) => prior.clone(),
            Incidence::Risk(_) => Belief::uniform(self.diagnosis_count),
        };
        let mut groups = Vec::new();
        for (component, order) in planned {
            let (tree, implied_prior) = self.build_junction_tree(component, &order);
            prior = implied_prior.unwrap_or(prior);
            groups.push(Group::Discrete(tree));
        }
        groups.extend(self.panels.into_iter().map(Group::Measured));
        Ok(Model::new(prior, groups))
    }
}
