"""What the cleaning methods do for one variable."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
import pandas as pd

from pandas_agreement.analysis.parts import require_full_ratings
from pandas_agreement.analysis.weighting import LabelDistance, alpha_distance
from pandas_agreement.encoded.arrays import Array, narrowest, places_through, sum_by
from pandas_agreement.encoded.batches import in_group_order
from pandas_agreement.encoded.patterns import tally
from pandas_agreement.encoded.scale import Level
from pandas_agreement.encoded.study import Source, Study, in_memory
from pandas_agreement.errors import AgreementError, require_choice, warn
from pandas_agreement.inference.infer import Estimates, infer
from pandas_agreement.inference.options import Options
from pandas_agreement.reading.dataset import Dataset, Rows, Variable
from pandas_agreement.results.cleaning import verdict_columns
from pandas_agreement.results.frame import Part
from pandas_agreement.results.labels import at_rows
from pandas_agreement.statistics.cleaning import consensus
from pandas_agreement.statistics.cleaning.alpha_without import TOO_MANY_RANKS, alpha_without
from pandas_agreement.statistics.cleaning.company import Company
from pandas_agreement.statistics.cleaning.dawid_skene import DawidSkene, Settings
from pandas_agreement.statistics.cleaning.per_label import per_label
from pandas_agreement.statistics.cleaning.rater_stats import RaterAgreement, against_gold, subjects_rated
from pandas_agreement.statistics.cleaning.roster import Roster
from pandas_agreement.statistics.cleaning.subject_stats import SubjectAgreement, entropy, spread
from pandas_agreement.statistics.kappa.distances import Distance

Method: TypeAlias = Literal["majority", "median", "mean", "dawid_skene", "per_label"]

_DEFAULTS: dict[Level, Method] = {"nominal": "majority", "ordinal": "median", "interval": "mean", "ratio": "mean"}
_MOST_CLASSES = 20


@dataclass(frozen=True, eq=False)
class Cleaner:
    variable: Variable
    asked_level: Level | None = None
    distance: LabelDistance = None

    @cached_property
    def study(self) -> Study:
        return in_memory(self.variable.source, "Looking at single raters or subjects")

    @cached_property
    def tallied(self) -> Study:
        """Subjects with the same votes have the same results, which are worked out once."""
        return tally(self.study)

    @cached_property
    def pattern(self) -> Array | slice:
        """Each subject's place in `tallied`."""
        return self.tallied.places_of(self.study)

    @cached_property
    def level(self) -> Level:
        scale = self.study.scale
        return "nominal" if self.distance is not None and not scale.level else scale.resolve_level(self.asked_level)

    def raters(self, names: pd.Index, place: int, options: Options) -> tuple[Part, Estimates]:
        study, company = self._company(detailed=True)
        roster, answers = company.roster, company.by_judge
        estimates = infer(lambda source: RaterAgreement(source, company), answers, options)
        absent, without = np.full(roster.size, np.nan), alpha_without(company)
        own = {
            "alpha_without": absent if without is None else without,
            "mean_shift": absent if self.level == "nominal" else company.shift(),
        }
        if self.variable.gold is not None:
            if self.study.scale.is_coded and (n_off := int((self.variable.gold < 0).sum())):
                warn(
                    f"{n_off:,} subjects have a gold answer that no rater ever gave. Their ratings count as wrong, and "
                    "leave gold_error undefined. Spell gold like the ratings, or list the whole scale in categories=."
                )
            value = None if self.level == "nominal" else self.variable.gold_value
            own |= against_gold(self.study, self.variable.gold, roster, value)
        n = company.sums.n
        part = Part(
            answers,
            place,
            roster.group,
            n,
            sum_by(roster.group, n > 0, study.n_groups)[roster.group],
            subjects_rated(study.keep(study.cells.sizes < 2), roster),
            {"rater": names.array[roster.rater]},
            TOO_MANY_RANKS if without is None else "",
            empty_note="no other rater rated this rater's subjects",
        )
        return part, replace(estimates, own=estimates.own | own)

    def subjects(self, order: Array | slice) -> dict[str, Array]:
        study, fit = self.tallied, SubjectAgreement(*self._measured(self.tallied))
        counted, n = self.level in ("nominal", "ordinal"), study.n_subjects
        columns = {
            "n_ratings": study.cells.narrow_sizes.astype(np.int64),
            "agreement": fit.agreement(),
            "local_alpha": fit.local_alpha(),
            "entropy": study.coded().each(entropy, 1)[0] if counted else np.full(n, np.nan),
            "spread": np.full(n, np.nan) if self.level == "nominal" else study.each(spread, 1)[0],
        }
        places = places_through(order, self.pattern)
        return {name: values[places] for name, values in columns.items()}

    def answers(
        self, dataset: Dataset, method: Method | None, settings: Settings, order: Array | slice
    ) -> dict[str, Any]:
        verdict, patterns = self._verdict(method, settings)
        places = places_through(order, self.pattern if patterns is self.tallied else patterns.places_of(self.study))
        n_ratings = patterns.cells.narrow_sizes[places].astype(np.int64)
        return {**verdict_columns(dataset, self.variable, verdict.take(places)), "n_ratings": n_ratings}

    def _verdict(self, method: Method | None, settings: Settings) -> tuple[consensus.Verdict, Study]:
        """For the subjects of the study that is returned with it."""
        require_choice("method", method, (*get_args(Method), None))
        method = method or _DEFAULTS[self.level]
        if method == "dawid_skene":
            fit = self.dawid_skene(settings)
            return fit.verdict(), fit.study
        if method == "median":
            return consensus.median(self.tallied, self._are_measurements), self.tallied
        rule = {"majority": consensus.majority, "mean": consensus.mean, "per_label": per_label}[method]
        return rule(self.tallied), self.tallied

    def dawid_skene(self, settings: Settings) -> DawidSkene:
        if self._are_measurements and self.study.coded().scale.size > _MOST_CLASSES:
            raise AgreementError(
                f"Dawid-Skene needs categories, and these are measurements with {self.study.coded().scale.size:,} "
                'distinct values. Use method="mean" or "median", or cut them into classes first with pd.cut.'
            )
        fit = DawidSkene(in_group_order(in_memory(self.variable.patterns, "Dawid-Skene")), settings)
        if fit.unsettled.any():
            warn(f"Dawid-Skene was still improving after {settings.max_iter:,} iterations. Raise max_iter.")
        return fit

    def annotations(self, dataset: Dataset, rows: Rows, method: Method | None) -> dict[str, Any]:
        of_raters = {} if rows.rater is None else {"rater_agreement": self._rater_agreement(rows.subject, rows.rater)}
        answers = self.answers(dataset, method, Settings(), slice(None))
        agreement = SubjectAgreement(*self._measured(self.tallied)).agreement()
        pattern = rows.subject
        if not isinstance(self.pattern, slice):
            # Shuffled rows are looked up at random, which is quicker in narrow integers.
            pattern = np.append(self.pattern, -1).astype(narrowest(len(agreement))).take(rows.subject)
        return {
            "consensus": at_rows(answers["consensus"], rows.subject),
            "tied": np.append(answers["tied"], False).take(rows.subject),
            "subject_agreement": at_rows(agreement, pattern),
            **of_raters,
        }

    def _rater_agreement(self, subject: Array, rater: Array) -> Any:
        company, group = self._company(detailed=False)[1], self.study.group
        score = RaterAgreement(company.by_judge, company).estimate[0]
        return at_rows(score, rater if group is None else company.roster.find(np.append(group, -1)[subject], rater))

    @property
    def _are_measurements(self) -> bool:
        return (self.asked_level or self.study.scale.level) in ("interval", "ratio")

    def _company(self, detailed: bool) -> tuple[Study, Company]:
        study, distance = self._measured(self.variable.patterns)
        return study, Company(study.keep(study.cells.sizes >= 2), distance, Roster.of(study), detailed)

    def _measured(self, source: Source) -> tuple[Study, Distance]:
        source, distance = self._measure(source)
        return in_memory(source, "Looking at single raters or subjects"), distance

    @cached_property
    def _measure(self) -> Callable[[Source], tuple[Source, Distance]]:
        return alpha_distance(self.asked_level, self.distance)


def cleaners(dataset: Dataset, level: Level | None = None, distance: LabelDistance = None) -> list[Cleaner]:
    require_full_ratings(dataset)
    return [Cleaner(variable, level, distance) for variable in dataset.variables]


def require_subjects(dataset: Dataset, method: str) -> Dataset:
    if dataset.layout == "crosstab":
        raise AgreementError(
            f"{method} is about single subjects, and a crosstab holds only their totals. "
            "Pass the ratings in wide or long form, or as counts."
        )
    return dataset
