//! A table's patients, their diagnoses and the columns that are tests.

use super::column_filter::{self, LeakageDetector};
use super::columns::{Cells, ColumnKind, MAX_LEVELS, Variable};
use super::error::{FitError, MAX_DIAGNOSES, MAX_TESTS, MIN_PATIENTS, RecordsError};
use super::estimate::{Column, Parent, Sample};
use super::exclusion::{ExcludedColumn, ExclusionReason};
use super::options::FitOptions;
use crate::input::names;
use crate::input::table::{Levels, Table, TableError};

pub struct Records {
    /// Each patient's row in the table. Rows with no diagnosis are not patients.
    pub rows: Vec<usize>,
    pub undiagnosed_count: usize,
    pub diagnoses: Vec<String>,
    pub sites: Option<Levels>,
    /// One for each column of `sample`.
    pub variables: Vec<Variable>,
    pub sample: Sample,
    pub excluded: Vec<ExcludedColumn>,
}

/// The role that the options assign to a column.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Diagnosis,
    Site,
    Ignored,
    Included(Option<ColumnKind>),
}

impl Role {
    fn get_option_name(self) -> &'static str {
        match self {
            Self::Diagnosis => "--diagnosis",
            Self::Site => "--site",
            Self::Ignored => "--ignore",
            Self::Included(None) => "--keep",
            Self::Included(Some(ColumnKind::Categorical)) => "--categorical",
            Self::Included(Some(ColumnKind::Graded)) => "--graded",
            Self::Included(Some(ColumnKind::Measured)) => "--measured",
        }
    }
}

impl Records {
    pub fn read(table: &Table, options: &FitOptions) -> Result<Self, FitError> {
        let roles = assign_roles(table, options)?;
        let diagnosis_column = table.find_column(&options.diagnosis)?;
        let diagnoses = table.read_levels(diagnosis_column);
        let rows: Vec<usize> = (0..table.row_count())
            .filter(|&r| diagnoses.codes[r].is_some())
            .collect();
        let locate = |cause| locate_error(table, cause);
        check_diagnoses(
            &table.header[diagnosis_column],
            &diagnoses.names,
            rows.len(),
        )
        .map_err(locate)?;
        let site = roles.iter().position(|&role| role == Some(Role::Site));
        let sites = site
            .map(|site| read_sites(table, site, &rows))
            .transpose()
            .map_err(locate)?;
        let true_diagnoses: Vec<usize> = diagnoses.codes.iter().flatten().copied().collect();
        let detector = LeakageDetector {
            heading: &table.header[diagnosis_column],
            names: &diagnoses.names,
            true_diagnoses: &true_diagnoses,
            sites: sites.as_ref(),
        };

        let (mut variables, mut columns, mut excluded) = (Vec::new(), Vec::new(), Vec::new());
        for (index, &role) in roles.iter().enumerate() {
            let requested_kind = match role {
                None => None,
                Some(Role::Included(kind)) => Some(kind),
                Some(_) => continue,
            };
            match read_test(table, index, &rows, requested_kind, &detector)
                .map_err(FitError::InvalidCell)?
            {
                Ok((variable, column)) => {
                    variables.push(variable);
                    columns.push(column);
                }
                Err(reason) => excluded.push(reason),
            }
        }
        check_test_count(variables.len(), &excluded).map_err(locate)?;
        Ok(Self {
            sites,
            undiagnosed_count: table.row_count() - rows.len(),
            sample: Sample {
                diagnosis_count: diagnoses.names.len(),
                true_diagnoses,
                columns,
            },
            diagnoses: diagnoses.names,
            rows,
            variables,
            excluded,
        })
    }

    /// Returns the id of `parent`. The hidden state's id differs from every column's.
    pub(crate) fn get_parent_id(&self, parent: Parent) -> String {
        if let Parent::Column(column) = parent {
            return self.variables[column].id.clone();
        }
        let mut id = "hidden factor".to_owned();
        while self
            .variables
            .iter()
            .any(|variable| names::fold_name(&variable.id) == id)
        {
            id.push('\'');
        }
        id
    }

    pub(crate) fn get_site(&self, patient: usize) -> Option<usize> {
        self.sites.as_ref()?.codes[patient]
    }
}

fn locate_error(table: &Table, cause: RecordsError) -> FitError {
    let file = table.name.clone();
    FitError::Records { file, cause }
}

fn assign_roles(table: &Table, options: &FitOptions) -> Result<Vec<Option<Role>>, FitError> {
    let named = [(&options.diagnosis, Role::Diagnosis)]
        .into_iter()
        .chain(options.site.iter().map(|name| (name, Role::Site)))
        .chain(options.ignore.iter().map(|name| (name, Role::Ignored)))
        .chain(options.keep.iter().map(|name| (name, Role::Included(None))))
        .chain(
            options
                .kinds
                .iter()
                .map(|(name, kind)| (name, Role::Included(Some(*kind)))),
        );
    let mut roles = vec![None; table.header.len()];
    for (name, role) in named {
        let column = table.find_column(name)?;
        match (roles[column], role) {
            (None, _) | (Some(Role::Included(None)), Role::Included(_)) => {
                roles[column] = Some(role)
            }
            (Some(Role::Site), Role::Ignored) => {}
            (Some(earlier), _) if earlier == role => {}
            (Some(earlier), _) => {
                let cause = RecordsError::ConflictingOptions {
                    column: table.header[column].clone(),
                    first_option: earlier.get_option_name(),
                    second_option: role.get_option_name(),
                };
                return Err(locate_error(table, cause));
            }
        }
    }
    Ok(roles)
}

fn check_diagnoses(
    heading: &str,
    names: &[String],
    patient_count: usize,
) -> Result<(), RecordsError> {
    let column = heading.to_owned();
    // Most diagnoses must be shared by several patients.
    let max_count = (patient_count / 2).clamp(5, MAX_DIAGNOSES);
    Err(match names {
        [] => RecordsError::NoDiagnoses { column },
        [value] => RecordsError::SingleDiagnosis {
            column,
            value: value.clone(),
        },
        _ if patient_count < MIN_PATIENTS => RecordsError::TooFewPatients { patient_count },
        _ if names.len() > max_count => RecordsError::TooManyDiagnoses {
            column,
            value_count: names.len(),
            patient_count,
            max_count,
        },
        _ => return Ok(()),
    })
}

fn check_test_count(test_count: usize, excluded: &[ExcludedColumn]) -> Result<(), RecordsError> {
    match test_count {
        0 => Err(RecordsError::NoTests {
            excluded: excluded.to_vec(),
        }),
        1..=MAX_TESTS => Ok(()),
        _ => Err(RecordsError::TooManyTests { test_count }),
    }
}

fn read_sites(table: &Table, column: usize, rows: &[usize]) -> Result<Levels, RecordsError> {
    let sites = Cells::read_levels(table, column, rows);
    let site_count = sites.names.len();
    if site_count < 2 {
        let column = table.header[column].clone();
        return Err(RecordsError::TooFewSites { column, site_count });
    }
    Ok(sites)
}

/// `requested_kind` is `Some` if the options force the column to be included, and holds any kind
/// they set.
fn read_test(
    table: &Table,
    index: usize,
    rows: &[usize],
    requested_kind: Option<Option<ColumnKind>>,
    detector: &LeakageDetector,
) -> Result<Result<(Variable, Column), ExcludedColumn>, TableError> {
    let heading = &table.header[index];
    let exclude = |reason, is_overridable| {
        Ok(Err(ExcludedColumn {
            column: heading.clone(),
            reason,
            is_overridable,
        }))
    };
    let is_filtered = requested_kind.is_none();
    if is_filtered && let Some(reason) = column_filter::check_heading(heading) {
        return exclude(reason, true);
    }
    let cells = Cells::read(table, index, rows, requested_kind.flatten())?;
    let (present_count, distinct_count) = column_filter::count_values(&cells);
    let has_too_many_levels = matches!(cells, Cells::Words(_)) && distinct_count > MAX_LEVELS;
    if present_count == 0 {
        return exclude(ExclusionReason::Empty, false);
    }
    if distinct_count == 1 {
        let reason = if present_count == rows.len() {
            ExclusionReason::Constant
        } else {
            ExclusionReason::SingleValue
        };
        return exclude(reason, false);
    }
    let find_reason = || {
        column_filter::check_cells(heading, &cells, present_count, distinct_count)
            .or_else(|| detector.check_missingness(&cells))
            .or_else(|| detector.check_site_redundancy(&cells))
    };
    if is_filtered && let Some(reason) = find_reason() {
        return exclude(reason, !has_too_many_levels);
    }
    if has_too_many_levels {
        return exclude(
            ExclusionReason::TooManyLevels {
                level_count: distinct_count,
            },
            false,
        );
    }
    let (variable, column) = cells.into_test(heading, requested_kind.flatten());
    if is_filtered && let Some(reason) = detector.check_values(heading, &column) {
        return exclude(reason, true);
    }
    Ok(Ok((variable, column)))
}
