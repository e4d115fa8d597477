//! The sites' covariates, and the design matrix built from them.

use std::collections::BTreeSet;

use nalgebra::DMatrix;

use super::error::{ColumnError, SitesError};
use super::formula::{self, Transform, Variable};
use super::rows::{Factor, Rows};
use crate::input::table::TableError;
use crate::text;

const MAX_COVARIATES: usize = 100;
const MAX_COLUMNS: usize = 500;
/// A linear combination of unit columns with a smaller sum of squares is zero up to the data's
/// rounding.
const EIGENVALUE_TOLERANCE: f64 = 1e-4;

pub struct Covariate {
    /// The column's name, or `log(name)`.
    pub name: String,
    /// The column's name.
    pub source: String,
    pub values: CovariateValues,
}

pub enum CovariateValues {
    /// Centred, and scaled by their sample sd over sites.
    Continuous {
        standard: Vec<f64>,
        mean: f64,
        sd: f64,
    },
    Categorical {
        factor: Factor,
        codes: Vec<usize>,
    },
}

/// Covariates in ascending order, each with its power if continuous or its level if categorical.
/// The intercept is the empty product.
pub type Product = Vec<(usize, usize)>;

pub struct Design {
    pub covariates: Vec<Covariate>,
    /// The intercept comes first.
    pub columns: Vec<Product>,
    pub site_count: usize,
}

impl Design {
    pub(super) fn with_intercept(site_count: usize) -> Self {
        Self {
            covariates: Vec::new(),
            columns: vec![Vec::new()],
            site_count,
        }
    }

    pub(super) fn read(rows: &mut Rows, formulas: &[String]) -> Result<Self, SitesError> {
        let mut design = Self::with_intercept(rows.sites.len());
        let mut known: Vec<(usize, Transform)> = Vec::new();
        let mut terms = Vec::new();
        for source in formulas {
            terms.extend(formula::parse_terms(source, &rows.table.header)?);
        }
        // One `factor(x)` makes x categorical wherever it appears.
        let factors = terms
            .iter()
            .flatten()
            .filter(|(variable, _)| variable.transform == Transform::Categorical);
        let factors: Vec<usize> = factors
            .map(|(variable, _)| rows.find_unused_column(&variable.column))
            .collect::<Result<_, _>>()?;
        for term in terms {
            let mut powers = std::collections::BTreeMap::new();
            for (
                Variable {
                    column,
                    mut transform,
                },
                power,
            ) in term
            {
                let column = rows.find_unused_column(&column)?;
                if transform == Transform::Identity && factors.contains(&column) {
                    transform = Transform::Categorical;
                }
                let covariate = known
                    .iter()
                    .position(|&seen| seen == (column, transform))
                    .unwrap_or(known.len());
                if covariate == MAX_COVARIATES {
                    return Err(rows.column_error(
                        column,
                        ColumnError::TooManyCovariates {
                            max: MAX_COVARIATES,
                        },
                    ));
                } else if covariate == known.len() {
                    known.push((column, transform));
                    design
                        .covariates
                        .push(Covariate::read(rows, column, transform)?);
                }
                *powers.entry(covariate).or_insert(0) += power as usize;
            }
            let mut products = vec![Product::new()];
            for (covariate, power) in powers {
                let fail = |error| Err(rows.column_error(known[covariate].0, error));
                let choices = match design.covariates[covariate].as_factor() {
                    None => power..power + 1,
                    Some(_) if power > 1 => {
                        return fail(ColumnError::CategoricalPower);
                    }
                    Some(factor) => 1..factor.levels.len(),
                };
                let total = design.columns.len() + products.len() * choices.len();
                if total > MAX_COLUMNS {
                    return fail(ColumnError::TooManyCoefficients {
                        coefficient_count: total,
                        max: MAX_COLUMNS,
                    });
                }
                products = extend_products(&products, covariate, choices);
            }
            products.retain(|product| !design.columns.contains(product));
            design.columns.extend(products);
        }
        Ok(design)
    }

    /// Such as `1`, `area^2` or `area:stratum=coastal`.
    pub(crate) fn format_product(&self, product: &Product) -> String {
        let part = |&(covariate, choice): &(usize, usize)| {
            let covariate = &self.covariates[covariate];
            match covariate.as_factor() {
                Some(factor) => factor.format_level(choice),
                None if choice == 1 => covariate.name.clone(),
                None => format!("{}^{choice}", covariate.name),
            }
        };
        match &product[..] {
            [] => "1".to_owned(),
            parts => parts.iter().map(part).collect::<Vec<_>>().join(":"),
        }
    }

    /// Returns the covariates of linearly dependent columns. Only the prior identifies their
    /// effects.
    pub(crate) fn find_collinear_covariates(&self) -> BTreeSet<usize> {
        let mut matrix = self.build_matrix(&self.columns);
        // A product of levels that no site has stays zero, and does not affect the other columns.
        let scaled = matrix.column_iter_mut();
        let occurs: Vec<bool> = scaled
            .map(|mut column| column.try_normalize_mut(0.0).is_some())
            .collect();
        let eigen = matrix.tr_mul(&matrix).symmetric_eigen();
        let is_implied = |&column: &usize| {
            let null =
                (0..occurs.len()).filter(|&index| eigen.eigenvalues[index] < EIGENVALUE_TOLERANCE);
            let loading: f64 = null
                .map(|index| eigen.eigenvectors[(column, index)].powi(2))
                .sum();
            occurs[column] && loading > 10.0 * EIGENVALUE_TOLERANCE
        };
        let implied = (0..occurs.len()).filter(is_implied);
        implied
            .flat_map(|column| self.columns[column].iter().map(|part| part.0))
            .collect()
    }

    /// By site and product.
    pub(crate) fn build_matrix(&self, products: &[Product]) -> DMatrix<f64> {
        DMatrix::from_fn(self.site_count, products.len(), |site, column| {
            let value = |&(covariate, choice): &(usize, usize)| match &self.covariates[covariate]
                .values
            {
                CovariateValues::Continuous { standard, .. } => standard[site].powi(choice as i32),
                CovariateValues::Categorical { codes, .. } => f64::from(codes[site] == choice),
            };
            products[column].iter().map(value).product()
        })
    }
}

/// Returns the Cartesian product of the products and the choices for one more variable, which
/// varies fastest.
pub(crate) fn extend_products(
    products: &[Product],
    variable: usize,
    choices: std::ops::Range<usize>,
) -> Vec<Product> {
    let each = |product: &Product| {
        let longer = choices
            .clone()
            .map(|choice| [&product[..], &[(variable, choice)]].concat());
        longer.collect::<Vec<_>>()
    };
    products.iter().flat_map(each).collect()
}

impl Covariate {
    fn read(rows: &mut Rows, column: usize, transform: Transform) -> Result<Self, SitesError> {
        let source = rows.table.header[column].clone();
        let name = if transform == Transform::Log {
            format!("log({source})")
        } else {
            source.clone()
        };
        let numbers =
            (transform != Transform::Categorical).then(|| rows.table.parse_numbers(column));
        let values = match numbers {
            Some(Ok(numbers)) => standardise(rows, column, numbers, transform)?,
            Some(Err(error)) if transform == Transform::Log => return Err(error.into()),
            // One typing error must not turn a measurement into a level for each site.
            Some(Err(error)) if rows.table.is_mostly_numbers(column) => {
                return Err(SitesError::NonNumericCovariate {
                    error: Box::new(error),
                    column: source,
                });
            }
            _ => {
                let (factor, codes) = rows.read_factor(column)?;
                CovariateValues::Categorical {
                    factor,
                    codes: collect_site_values(rows, column, &codes)?,
                }
            }
        };
        Ok(Self {
            name,
            source,
            values,
        })
    }

    pub(crate) fn as_factor(&self) -> Option<&Factor> {
        match &self.values {
            CovariateValues::Continuous { .. } => None,
            CovariateValues::Categorical { factor, .. } => Some(factor),
        }
    }
}

fn standardise(
    rows: &Rows,
    column: usize,
    numbers: Vec<Option<f64>>,
    transform: Transform,
) -> Result<CovariateValues, SitesError> {
    let mut values = collect_site_values(rows, column, &numbers)?;
    if transform == Transform::Log {
        if let Some(row) = numbers
            .iter()
            .position(|number| number.is_some_and(|number| number <= 0.0))
        {
            let message = format!(
                "`{}` has no logarithm; it must be above zero",
                rows.table.get_raw_cell(row, column)
            );
            return Err(rows.table.build_cell_error(row, column, message).into());
        }
        values.iter_mut().for_each(|value| *value = value.ln());
    }
    let sites = values.len() as f64;
    let mean = values.iter().sum::<f64>() / sites;
    let sd = (values
        .iter()
        .map(|value| (value - mean).powi(2))
        .sum::<f64>()
        / (sites - 1.0))
        .sqrt();
    if !sd.is_normal() {
        return Err(rows.column_error(column, ColumnError::Unscalable));
    }
    let standard = values.iter().map(|value| (value - mean) / sd).collect();
    Ok(CovariateValues::Continuous { standard, mean, sd })
}

/// Returns each site's value, given every row's. It must be constant within a site, and vary
/// between sites.
fn collect_site_values<T: Copy + PartialEq>(
    rows: &Rows,
    column: usize,
    cells: &[Option<T>],
) -> Result<Vec<T>, SitesError> {
    let (table, noun) = (rows.table, rows.noun);
    let format_cell = |row| text::truncate_to_width(table.get_raw_cell(row, column), 40);
    let mut firsts: Vec<(usize, T)> = Vec::with_capacity(rows.sites.len());
    for (row, (&site, cell)) in rows.site_by_row.iter().zip(cells).enumerate() {
        let fail = |message: String| -> TableError {
            let site = text::truncate_to_width(&rows.sites[site], 40);
            table.build_cell_error(
                row,
                column,
                format!("the covariate of {noun} `{site}` {message}"),
            )
        };
        let value = cell.ok_or_else(|| fail("is missing".to_owned()))?;
        match firsts.get(site) {
            // Sites are numbered in the order of their first rows.
            None => firsts.push((row, value)),
            Some(&(_, first)) if first == value => {}
            Some(&(first, _)) => {
                let (current, earlier, line) = (
                    format_cell(row),
                    format_cell(first),
                    table.get_line_number(first),
                );
                return Err(fail(format!(
                    "varies within the {noun}: it is `{current}` here and `{earlier}` on line {line}"
                ))
                .into());
            }
        }
    }
    if firsts.iter().all(|(_, value)| *value == firsts[0].1) {
        return Err(rows.column_error(
            column,
            ColumnError::Constant {
                value: format_cell(0).into(),
                noun,
            },
        ));
    }
    Ok(firsts.into_iter().map(|(_, value)| value).collect())
}
