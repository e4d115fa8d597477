//! The errors of building a covariate model.

#[derive(Debug, thiserror::Error)]
pub enum CovariateModelError {
    #[error("the covariate model has {count} means; the limit is {limit}")]
    TooManyMeans { count: usize, limit: usize },
    #[error("the categorical covariates have more combinations than the limit of {limit}")]
    TooManyCells { limit: usize },
    #[error("the table of categorical covariates has {count} parameters; the limit is {limit}")]
    TooManyEffects { count: usize, limit: usize },
    #[error("the covariates are too nearly collinear for their own model")]
    Collinear,
}
