"""The parameters that both estimators share, and the reading of a training table by them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, column_or_1d

from elsewise import _native, _notes, _options
from elsewise._cells import Column, as_column, spell
from elsewise._frames import Frame
from elsewise._notes import Note
from elsewise._options import Name, Names, Seed, column_name, listed, to_json

DOCUMENTATION = """
    Each parameter is the command line's flag of the same name. None takes the model's own default. Columns
    are given by name or by position, one or a list; those of a plain array are also called x0, x1 and so on.

    Parameters
    ----------
    action : columns
        What was set, and what a question changes. With none, the model is a plain regression.
    evidence : columns
        What was known before the action. By default, every column with no other role.
    ignore : columns
        Kept out of the default evidence.
    trust : columns
        Taken as they are, though they look like a leak, a code for a blank, a cluster or a slip.
    id : column
        The name of each unit. Rows that share one stay in one fold.
    context : columns
        The setting of the action, which a question may change while the unit stays fixed.
    cluster : column, or two
        Rows of a cluster share a fold and their errors.
    within : columns
        Fixed effects: each level has a baseline of its own. Errors are clustered by the first column.
    randomised : bool
        Every unit had the same chances of each action. It may also be spelled `randomized`.
    split : "equal", or mapping of treatment to share
        The split that was intended. It is checked, and implies `randomised`.
    propensity : float or column
        The known chance of the second of two treatments, or a column with that of the action each row got.
    time : column
        With `id`, a panel: the period of each row, as a number or a date.
    instrument : columns
        They move the action, and reach the outcome in no other way, such as a random offer.
    running : column
        The score at whose `cutoff` the action, or its chance, jumps.
    cutoff : number or date
        That score's threshold.
    positive : str
        For an outcome of two words, the one that counts as 1. A classifier takes the later one by default.
    observed : column
        1 where the outcome was seen, and 0 where it is only known to lie beyond that value: a censored time.
    model : str
        "auto", which chooses by held-out likelihood, or "direct", "function-generator", "evidence-only",
        "additive", "bilinear", "varying", "low-rank", "types", "nonlinear", "unit", "latent" or "gp".
    abduction : str
        The law of the unit state: "point", "cauchy", "gaussian", "full-covariance", "mixture",
        "cauchy-mixture", "flow" or "categorical".
    event : str
        The law of the event noise: "cauchy", "gaussian", "laplace", "student-t", "mixture", "flow" or
        "implicit".
    event_scale : str
        "global" or "heteroscedastic".
    query : str
        How the action is read: "prediction", "heads", "dose" or "transport".
    decoder : str
        For "unit": "exact" or "neural".
    state_variance : str
        For "unit": "each" gives every coordinate of its state its own variance, and "one" a common one.
    inputs : str
        What the networks see of each column: "plain" or "rich".
    latent_dim, components, event_components, width : int
        The size of the unit state; the number of types or of components in its law; the number of
        components in a mixture event law; the width of the hidden layers.
    bends : int
        The bends in each coordinate of the state, where "unit" or "varying" has several numeric actions.
        With 0 the mean is nearly linear in the evidence. If left out, held-out rows choose.
    whiten : int
        Replaces the numeric evidence by this many whitened principal components.
    members : int
        The size of the ensemble, each member trained without one fold. 1 turns it off.
    epochs : int
        The most passes over the training rows.
    penalty, learning_rate : float
        The strength of the penalty, of which 1 is moderate, and Adam's first learning rate.
    samples, particles : int
        Samples of a unit state that cannot be integrated exactly, in training and in answers.
    skip_overlap : bool
        Fits no model of which units got which actions. `in_support` then looks at ranges only.
    outcome_type : str
        "continuous", "binary" or "count". Guessed if left out.
    bounds : pair of float or None
        The lowest and highest outcome, with None for no bound on that side. Guessed if left out.
    loading : pair of float
        With `obs_noise`, a contract: the range of the shared state's loading, in the outcome's units.
    obs_noise : float
        The contract's standard deviation of the noise on a record.
    text, number : columns
        Read as categories, or as numbers, whatever they look like. A categorical dtype implies `text`.
    blank : values
        More words or codes that mean "no value", such as -99.
    decimal, dates : str
        For numbers and dates held as text: "point" or "comma", and "day-first" or "month-first".
    random_state : int, RandomState, Generator or None
        A whole number is `--seed`.
    n_jobs : int
        Threads, which change no result. By default OMP_NUM_THREADS, or else all cores.
    verbose : bool
        Prints the progress and the notes of a fit to standard error.

    Attributes
    ----------
    notes_ : list of str
        What the fit guessed, chose, left out or suspects.
    calibration_ : Result
        After `calibrate`, the estimated coupling with its intervals.
    n_features_in_ : int
        The number of columns of X.
    feature_names_in_ : array of str
        Their names, if they had any.
"""

_NOT_SETTINGS = {
    *("action", "evidence", "ignore", "trust", "id", "context"),
    *("cluster", "within", "randomised", "split", "propensity", "observed"),
    *("time", "instrument", "running", "cutoff"),
    *("text", "number", "blank", "decimal", "dates", "positive"),
    *("loading", "obs_noise", "random_state", "n_jobs", "verbose"),
}


@dataclass(frozen=True)
class Training:
    """A table that has been read for a fit, with its roles as JSON."""

    table: _native.Table
    roles: str
    notes: list[Note]


class Parameters(BaseEstimator):
    def __init__(
        self,
        action: Names = None,
        *,
        evidence: Names = None,
        ignore: Names = None,
        trust: Names = None,
        id: Name | None = None,
        context: Names = None,
        cluster: Names = None,
        within: Names = None,
        randomised: bool = False,
        randomized: bool | None = None,
        split: str | Mapping[Any, float] | None = None,
        propensity: float | Name | None = None,
        observed: Name | None = None,
        time: Name | None = None,
        instrument: Names = None,
        running: Name | None = None,
        cutoff: float | str | date | None = None,
        model: str = "auto",
        abduction: str | None = None,
        event: str | None = None,
        event_scale: str | None = None,
        query: str | None = None,
        decoder: str | None = None,
        state_variance: str | None = None,
        inputs: str | None = None,
        latent_dim: int | None = None,
        components: int | None = None,
        event_components: int | None = None,
        width: int | None = None,
        bends: int | None = None,
        whiten: int | None = None,
        members: int | None = None,
        epochs: int | None = None,
        penalty: float | None = None,
        learning_rate: float | None = None,
        samples: int | None = None,
        particles: int | None = None,
        skip_overlap: bool = False,
        outcome_type: str | None = None,
        bounds: tuple[float | None, float | None] | None = None,
        loading: tuple[float, float] | float | None = None,
        obs_noise: float | None = None,
        text: Names = None,
        number: Names = None,
        blank: str | float | Iterable[str | float] | None = None,
        decimal: str | None = None,
        dates: str | None = None,
        positive: str | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.action = action
        self.evidence = evidence
        self.ignore = ignore
        self.trust = trust
        self.id = id
        self.context = context
        self.cluster = cluster
        self.within = within
        self.randomised = randomised if randomized is None else randomized
        self.split = split
        self.propensity = propensity
        self.observed = observed
        self.time = time
        self.instrument = instrument
        self.running = running
        self.cutoff = cutoff
        self.model = model
        self.abduction = abduction
        self.event = event
        self.event_scale = event_scale
        self.query = query
        self.decoder = decoder
        self.state_variance = state_variance
        self.inputs = inputs
        self.latent_dim = latent_dim
        self.components = components
        self.event_components = event_components
        self.width = width
        self.bends = bends
        self.whiten = whiten
        self.members = members
        self.epochs = epochs
        self.penalty = penalty
        self.learning_rate = learning_rate
        self.samples = samples
        self.particles = particles
        self.skip_overlap = skip_overlap
        self.outcome_type = outcome_type
        self.bounds = bounds
        self.loading = loading
        self.obs_noise = obs_noise
        self.text = text
        self.number = number
        self.blank = blank
        self.decimal = decimal
        self.dates = dates
        self.positive = positive
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @property
    def randomized(self) -> bool:
        """Another spelling of `randomised`."""
        return self.randomised

    @randomized.setter
    def randomized(self, value: bool) -> None:
        self.randomised = value

    @classmethod
    def _get_param_names(cls) -> list[str]:
        # As two parameters, the spellings could disagree in a clone. A subclass may have either.
        names: list[str] = super()._get_param_names()
        return [name for name in names if name != "randomized" or "randomised" not in names]

    def set_params(self, **params: Any) -> Self:
        """Set parameters, as in scikit-learn."""
        if (randomized := params.pop("randomized", None)) is not None:
            params["randomised" if "randomised" in self._get_param_names() else "randomized"] = randomized
        super().set_params(**params)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _settings(self, **fixed: object) -> str:
        # A subclass may fix some of these, and have parameters of its own.
        names = [name for name in Parameters._get_param_names() if name not in _NOT_SETTINGS]
        settings = {name: getattr(self, name) for name in names}
        settings["bounds"] = _options.bounds(self.bounds)
        settings["contract"] = _options.contract(self.loading, self.obs_noise)
        return to_json(**settings | fixed, seed=_options.seed(self.random_state))

    def _spelling(self) -> str:
        blanks = [spell(word, "blank") or "" for word in listed(self.blank)]
        return to_json(blank=blanks, decimal=self.decimal, dates=self.dates)

    def _word_to_count(self) -> str | None:
        """The word that the reader is to take for 1."""
        return self.positive

    def _training(
        self,
        frame: Frame,
        outcome: tuple[str, Column],
        sample_weight: ArrayLike | None,
        by: Sequence[str] = (),
        further_roles: Mapping[str, object] | None = None,
    ) -> Training:
        def resolved(names: Names) -> list[str]:
            return _options.column_names(names, frame.names, frame.levels)

        def one(name: Name | None) -> str | None:
            return None if name is None else column_name(name, frame.names, frame.levels)

        table, weight = frame.with_column(*outcome), None
        if isinstance(sample_weight, str):
            weight = one(sample_weight)
        elif sample_weight is not None:
            weight = table.unused_name("sample_weight")
            table = table.with_column(weight, as_column(sample_weight))
        clusters = resolved(self.cluster)
        if len(clusters) > 2:
            raise ValueError(
                f"errors can be clustered by at most two columns, and `cluster` names {len(clusters)}"
            )
        roles = to_json(
            **dict(zip(("cluster", "second_cluster"), clusters, strict=False)),
            **(further_roles or {}),
            outcome=outcome[0],
            actions=resolved(self.action),
            context=resolved(self.context),
            evidence=None if self.evidence is None else resolved(self.evidence),
            ignore=resolved(self.ignore),
            trust=_options.column_names(self.trust, table.names, frame.levels),
            id=one(self.id),
            weight=weight,
            within=resolved(self.within),
            observed=one(self.observed),
            time=one(self.time),
            instruments=resolved(self.instrument),
            running=one(self.running),
            cutoff=None if self.cutoff is None else spell(self.cutoff, "cutoff"),
            randomised=self.randomised,
            split=_options.split(self.split),
            propensity=self.propensity
            if isinstance(self.propensity, float | np.floating)
            else one(self.propensity),
        )
        text, number = resolved(self.text), resolved(self.number)
        reader = _native.Reader(self._spelling())
        (read, notes), roles = reader.training(table, roles, text, number, self._word_to_count(), [*by])
        return Training(read, roles, notes)


def _check_alignment(of_table: Any, of_outcome: Any) -> None:
    """Rows are matched by position. An index that merely counts them says nothing against other labels."""
    if of_table is None or of_outcome is None or len(of_table) != len(of_outcome):
        return
    if of_table.equals(of_outcome):
        return
    if set(of_table) == set(of_outcome):
        raise ValueError(
            "X and y have the same index in different orders: pass y.loc[X.index] to match their rows by it, "
            "or y.to_numpy() to match them by position"
        )
    if not any(index.tolist() == list(range(len(index))) for index in (of_table, of_outcome)):
        _notes.warn("X and y have different indexes, and their rows are matched by position")


def outcome_column(frame: Frame, y: Any) -> tuple[str, Column]:
    """The outcome under its own name. A column of X with that name is thereby never evidence."""
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None")
    if isinstance(y, str):
        name = column_name(y, frame.names)
        return name, frame.columns[name]
    table = nw.from_native(y, eager_only=True, pass_through=True)
    is_lone = isinstance(table, nw.DataFrame) and len(table.columns) == 1
    column = table.get_column(table.columns[0]) if is_lone else as_column(y)
    if not isinstance(column, nw.Series):
        return frame.unused_name("y"), column_or_1d(column, warn=True)
    _check_alignment(frame.origin.index, nw.maybe_get_index(column))
    return column.name if isinstance(column.name, str) and column.name else frame.unused_name("y"), column
