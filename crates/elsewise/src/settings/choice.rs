//! The named choices on each axis.

/// An enum whose variants have the names that users type.
macro_rules! choice {
    ($(#[$doc:meta])* $name:ident, $what:literal { $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)* }) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        $(#[$doc])*
        #[serde(into = "&str", try_from = "String")]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $name {
            /// Every choice.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name that users type.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.pad(self.name())
            }
        }

        impl std::str::FromStr for $name {
            type Err = crate::error::Error;

            fn from_str(text: &str) -> crate::error::Result<Self> {
                let typed = text.trim().to_lowercase().replace('_', "-");
                Self::ALL.iter().copied().find(|choice| choice.name() == typed).ok_or_else(|| {
                    crate::error::Error::Input(format!("there is no {} '{text}': choose from {}", $what, [$($text),*].join(", ")))
                })
            }
        }

        #[cfg(feature = "clap")]
        impl clap::builder::ValueParserFactory for $name {
            type Parser = crate::settings::parse::Named<Self>;

            fn value_parser() -> Self::Parser {
                crate::settings::parse::Named(Self::ALL)
            }
        }

        impl From<$name> for &str {
            fn from(choice: $name) -> Self {
                choice.name()
            }
        }

        impl TryFrom<String> for $name {
            type Error = crate::error::Error;

            fn try_from(text: String) -> crate::error::Result<Self> {
                text.parse()
            }
        }
    };
}
pub(super) use choice;

choice! {
    /// How the outcome depends on the unit and the action.
    Mechanism, "model" {
        /// Chosen by factual validation, among laws that have a mean.
        Auto = "auto",
        /// A network from evidence and action to the outcome's law.
        Direct = "direct",
        /// A network from evidence to the weights of a small response network.
        FunctionGenerator = "function-generator",
        /// The action has no effect.
        EvidenceOnly = "evidence-only",
        /// Units differ in level but share one slope.
        Additive = "additive",
        /// The unit state sets both level and slope.
        Bilinear = "bilinear",
        /// Level and slope are read directly from the evidence.
        Varying = "varying",
        /// As `Varying`, with slopes confined to a few directions.
        LowRank = "low-rank",
        /// Each unit is of one of a few types, each with its own response.
        Types = "types",
        /// A network from unit state and action to location and scale.
        Nonlinear = "nonlinear",
        /// Separate unit state, shared state and action tower.
        Unit = "unit",
        /// A generic prior over response functions.
        Latent = "latent",
        /// A Gaussian process with a deep kernel.
        Gp = "gp",
    }
}

choice! {
    /// The law of the unit state given the evidence.
    Abduction, "abduction law" {
        /// No uncertainty.
        Point = "point",
        /// Independent Cauchy coordinates.
        Cauchy = "cauchy",
        /// Independent Gaussian coordinates.
        Gaussian = "gaussian",
        /// A Gaussian law with a full covariance.
        FullCovariance = "full-covariance",
        /// A mixture of Gaussian laws.
        Mixture = "mixture",
        /// A mixture of Cauchy laws.
        CauchyMixture = "cauchy-mixture",
        /// A Gaussian law pushed through affine coupling layers.
        Flow = "flow",
        /// A law over a few types.
        Categorical = "categorical",
    }
}

choice! {
    /// The law of the noise that each event draws afresh.
    EventLaw, "event law" {
        /// Has no mean.
        Cauchy = "cauchy",
        /// Light tails.
        Gaussian = "gaussian",
        /// Exponential tails.
        Laplace = "laplace",
        /// Tails of learned weight, with more than two degrees of freedom.
        StudentT = "student-t",
        /// A mixture of Gaussian laws.
        Mixture = "mixture",
        /// A Gaussian law pushed through a learned increasing map.
        Flow = "flow",
        /// Gaussian samples pushed through a small network, and smoothed by a learned kernel.
        Implicit = "implicit",
    }
}

choice! {
    /// Whether the event law varies.
    EventScale, "event scale" {
        /// One law for all events.
        Global = "global",
        /// A law that depends on the unit and the action.
        Heteroscedastic = "heteroscedastic",
    }
}

choice! {
    /// How the mechanism reads the action.
    ActionBasis, "query" {
        /// Numbers as they are.
        Prediction = "prediction",
        /// A head for each treatment seen in training.
        Heads = "heads",
        /// A smooth basis, so that the best dose can be interior.
        Dose = "dose",
        /// Numbers as they are, and their products with the context columns.
        Transport = "transport",
    }
}

choice! {
    /// How `unit` turns its state into a response.
    Decoder, "decoder" {
        /// Linear in the state, so that all is Gaussian.
        Exact = "exact",
        /// A network on samples of the state.
        Neural = "neural",
    }
}

choice! {
    /// How many variances the state of `unit` has.
    StateVariance, "state variance" {
        /// Each coordinate has its own.
        Each = "each",
        /// All coordinates share one.
        One = "one",
    }
}

choice! {
    /// What the networks see of each column.
    Inputs, "kind of inputs" {
        /// Standardised numbers and indicators.
        Plain = "plain",
        /// Also piecewise-linear bins, a penalised gate for each column, and a linear path to the outcome.
        Rich = "rich",
    }
}

choice! {
    /// What kind of number the outcome is.
    OutcomeType, "outcome type" {
        /// Any number within the bounds.
        Continuous = "continuous",
        /// 0 or 1.
        Binary = "binary",
        /// A whole number.
        Count = "count",
    }
}
