//! The library's options as flags. Each command has those that it takes, and no others.

use std::ffi::OsString;
use std::ops::Deref;

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, FromArgMatches};
use elsewise::Settings;
use elsewise::internal::{Command, Request};

/// Some fields of a struct of options.
pub trait Subset {
    type All: Args;

    fn names() -> Vec<&'static str>;

    fn is_required(_: &Arg) -> bool {
        false
    }

    fn all() -> clap::Command {
        Self::All::augment_args(clap::Command::new("elsewise").no_binary_name(true))
    }

    fn flags() -> Vec<Arg> {
        let names = Self::names();
        let all = Self::all();
        let taken = all.get_arguments().filter(|flag| names.contains(&flag.get_id().as_str()));
        taken.map(|flag| flag.clone().required(Self::is_required(flag))).collect()
    }
}

/// The options of one of the library's commands.
pub trait Asks {
    const COMMAND: Command;
}

impl<T: Asks> Subset for T {
    type All = Request;

    fn names() -> Vec<&'static str> {
        T::COMMAND.options()
    }

    fn is_required(flag: &Arg) -> bool {
        T::COMMAND.needs_ends() && ["from", "to"].contains(&flag.get_id().as_str())
    }
}

macro_rules! commands {
    ($($name:ident),*) => {
        /// A type for each of the library's commands.
        pub mod of {
            $(
                pub struct $name;

                impl super::Asks for $name {
                    const COMMAND: super::Command = super::Command::$name;
                }
            )*
        }
    };
}

commands!(
    Estimate,
    Analyze,
    Answer,
    Effect,
    Curve,
    Balance,
    Sensitivity,
    Heterogeneity,
    Policy,
    Best,
    Evaluate
);

/// The settings that matter where no network is fitted.
pub struct WithoutNetworks;

impl Subset for WithoutNetworks {
    type All = Settings;

    fn names() -> Vec<&'static str> {
        vec!["seed", "outcome_type", "bounds"]
    }
}

/// The whole struct, in which the fields that a command does not take have their defaults.
pub struct Options<S: Subset>(S::All);

impl<S: Subset> Deref for Options<S> {
    type Target = S::All;

    fn deref(&self) -> &S::All {
        &self.0
    }
}

impl<S: Subset> Args for Options<S> {
    fn augment_args(command: clap::Command) -> clap::Command {
        command.args(S::flags())
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

/// A derived parser needs all its flags, so it is handed the words that were typed for these.
impl<S: Subset> FromArgMatches for Options<S> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let words = Vec::from_iter(S::flags().iter().flat_map(|flag| typed(flag, matches)));
        S::All::from_arg_matches(&S::all().try_get_matches_from(words)?).map(Self)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|options| *self = options)
    }
}

fn typed(flag: &Arg, matches: &ArgMatches) -> Vec<OsString> {
    let id = flag.get_id().as_str();
    let values = matches.get_raw(id).filter(|_| matches.value_source(id) == Some(ValueSource::CommandLine));
    let word = |value| {
        let mut word = OsString::from(format!("--{}", flag.get_long().unwrap_or(id)));
        if flag.get_action().takes_values() {
            word.extend(["=".as_ref(), value]);
        }
        word
    };
    values.into_iter().flatten().map(word).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn each_option_is_a_flag_of_its_own_name_and_some_command_takes_it() {
        let all = of::Analyze::all();
        let flags = all.get_arguments().map(|flag| flag.get_long().unwrap().replace('-', "_"));
        let commands =
            [Command::Analyze, Command::Effect, Command::Curve, Command::Sensitivity, Command::Policy];
        let options = commands.into_iter().flat_map(Command::options).map(String::from);
        assert_eq!(BTreeSet::from_iter(flags), BTreeSet::from_iter(options));
    }
}
