//! The random number generator of every sampler.

pub type SamplerRng = rand::rngs::Xoshiro256PlusPlus;
