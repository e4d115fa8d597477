//! Regularisation hyperparameters and their search grids.

use std::ops::Index;

/// A hyperparameter, which takes one value of a small grid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hyperparameter {
    /// The fraction by which correlations shrink towards zero.
    CorrelationShrinkage,
    /// The pseudo-count of the pooled variance in each diagnosis's variance.
    VariancePooling,
    /// The pseudo-count of the pooled correlation in each diagnosis's correlation.
    CorrelationPooling,
    /// The degrees of freedom in the limit of a large sample.
    MaxDegreesOfFreedom,
    /// The strength with which diagnosis means shrink towards the grand mean.
    MeanShrinkage,
    /// A factor on every variance.
    VarianceInflation,
    /// A factor on the pseudo-count of the pooled result distribution.
    Smoothing,
    /// The pseudo-count of an exponential tilt of the pooled grade distribution.
    TrendPooling,
    /// The minimum conditional mutual information of a link, in nats.
    MinLinkInformation,
    /// The pseudo-count of a link's pooled association.
    LinkPooling,
    /// 1 if correlated findings depend on a hidden state instead of on their links, else 0.
    Hidden,
}

impl Hyperparameter {
    pub(crate) const MEASURED: [Self; 6] = [
        Self::CorrelationShrinkage,
        Self::VariancePooling,
        Self::CorrelationPooling,
        Self::MaxDegreesOfFreedom,
        Self::MeanShrinkage,
        Self::VarianceInflation,
    ];
    pub(crate) const DISCRETE: [Self; 5] = [
        Self::MinLinkInformation,
        Self::Hidden,
        Self::Smoothing,
        Self::TrendPooling,
        Self::LinkPooling,
    ];

    /// Returns the grid and the initial index in it.
    fn get_grid(self) -> (&'static [f64], usize) {
        match self {
            Self::CorrelationShrinkage => (&[0.003, 0.01, 0.03, 0.1, 0.2, 0.35, 0.55, 0.8], 4),
            Self::VariancePooling => (&[0.25, 1.0, 4.0, 16.0, 64.0, 256.0, 1e6], 3),
            Self::CorrelationPooling => (&[2.0, 10.0, 40.0, 160.0, 640.0, 1e6], 3),
            Self::MaxDegreesOfFreedom => (&[4.0, 6.0, 10.0, 25.0, 200.0], 3),
            Self::MeanShrinkage => (&[0.0, 0.5, 1.5, 4.0, 10.0, 30.0], 2),
            Self::VarianceInflation => (&[1.0, 1.25, 1.6, 2.2], 0),
            Self::Smoothing => (&[0.25, 0.5, 1.0, 2.0, 4.0, 10.0], 2),
            Self::TrendPooling => (&[0.0, 10.0, 50.0, 500.0], 1),
            Self::MinLinkInformation => (&[0.0, 0.03, 0.1, f64::INFINITY], 1),
            Self::Hidden => (&[0.0, 1.0], 0),
            Self::LinkPooling => (&[5.0, 25.0, 125.0, 1000.0], 1),
        }
    }
}

/// The grid index of each [`Hyperparameter`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hyperparameters(
    [usize; Hyperparameter::MEASURED.len() + Hyperparameter::DISCRETE.len()],
);

impl Default for Hyperparameters {
    fn default() -> Self {
        let mut hyperparameters = Self(Default::default());
        for hyperparameter in Hyperparameter::MEASURED
            .into_iter()
            .chain(Hyperparameter::DISCRETE)
        {
            hyperparameters.0[hyperparameter as usize] = hyperparameter.get_grid().1;
        }
        hyperparameters
    }
}

impl Hyperparameters {
    /// Moves `hyperparameter` by `offset` grid points. Returns `None` outside the grid.
    pub(crate) fn shift_index(
        mut self,
        hyperparameter: Hyperparameter,
        offset: isize,
    ) -> Option<Self> {
        let step = &mut self.0[hyperparameter as usize];
        *step = step.checked_add_signed(offset)?;
        (*step < hyperparameter.get_grid().0.len()).then_some(self)
    }
}

impl Index<Hyperparameter> for Hyperparameters {
    type Output = f64;

    fn index(&self, hyperparameter: Hyperparameter) -> &f64 {
        &hyperparameter.get_grid().0[self.0[hyperparameter as usize]]
    }
}
