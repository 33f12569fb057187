"""The noise as the labellers' agreement shows it, with EM run anew in each replicate of the bootstrap."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from corrpipe.builtin.noise import ClassConditional
from corrpipe.contracts import Floats, Ints
from corrpipe.errors import Notice
from corrpipe.inference.from_labels import Doubts, estimate_from_labels
from corrpipe.inference.from_structure import Details, StructuredEstimate, known_ends, mean_ends
from corrpipe.inference.messages import CIRCULAR
from corrpipe.inference.method import Method
from corrpipe.inference.scenario import Scenario
from corrpipe.inference.summary import Summary, resample
from corrpipe.maths.bootstrap import DRAWS, POINT, interval
from corrpipe.maths.mixture import ratio
from corrpipe.result import Verdict
from corrpipe.rows import ScoredRows
from corrpipe.structure.agreement import at_chance
from corrpipe.structure.crowd_fit import CrowdFit
from corrpipe.structure.latent import EDGE
from corrpipe.structure.panel import tally
from corrpipe.structure.rates import by_name, stratum_rates
from corrpipe.tables.labels.votes import Votes
from corrpipe.tables.names import listed

#: Patterns times replicates. A larger table repeats its first draws, whose luck is then far below SLACK.
MOST_CELLS, FEWEST_DRAWS = 1_500_000, 16
#: The share of rows by which the intervals allow the posteriors to lean either way, for the pooling's bias.
SLACK = 0.003
#: An `uncertain` range lets a row go either way, unless this share of its votes agrees with the fit. The
#: features must not be as sure of the opposite, and a lone vote needs them as sure of the same.
SETTLED_SHARE = 0.8
#: Agreement shows the rates only if the majority's ceiling − floor is surely above this. Below it the
#: likelihood is nearly flat, and EM stops too near its start for the replicates to show that.
LEAST_GAP = 0.5

VOTED = "The figures are those of the {rows:,} rows that have a vote, and the given label is their majority."
ONE_WAY = "All votes go one way, so a row's given label is the other answer if it has no vote."
AGREEMENT = "The labellers' mistakes pass the tests of independence, so their agreement shows their rates."
PLATEAUS = (
    "The votes are too few or too noisy to show the rates by themselves. The rates rest on the rows that the "
    "features make near-certain, and on the noise's ignoring the features."
)
UNTESTED = (
    "Too few rows have enough votes to test whether the labellers err together, or to show which of them "
    "errs: it takes four, unless a model can tell the classes apart. If some labels are known to be right, "
    "give them as data.verified."
)
WEAK = (
    "The labellers agree so little that their majority is often wrong, and then very different rates fit "
    "the votes equally well. Check that each vote is on the right row."
)
TOGETHER = "The labellers err together{how}, so their agreement proves less than it seems."
RULES = "These vote one way only, as rules do, and a rule's mistakes follow the features: {names}."
REFUTED = (
    "The votes put the prior between {low:.1%} and {high:.1%}, which contradicts the one that was given."
)

Ends = tuple[Floats, Floats]


@dataclass(frozen=True)
class Account:
    """One account of the noise: the floor and the ceiling of the pseudo-labels, of the given labels and of
    each labeller, by replicate. `prior` is the one that the account was given, if any."""

    pseudo: Ends
    given: Ends
    labellers: Ends
    prior: float | None = None

    def moved_to(self, pseudo: Scenario) -> "Account":
        """The account in which the pseudo-labels have this scenario's floor and ceiling.

        Among rows of any one score, the means of all kinds of label lie the same share of the way from their
        floors to their ceilings. So all ends move alike, in units of ceiling − floor.
        """
        width = np.maximum(self.pseudo[1] - self.pseudo[0], 1e-3)
        low, high = ((new - old) / width for new, old in zip(pseudo.ends, self.pseudo, strict=True))

        def moved(floor: Floats, ceiling: Floats) -> Ends:
            span = (ceiling - floor).T
            return floor + (low * span).T, ceiling + (high * span).T

        return Account(moved(*self.pseudo), moved(*self.given), moved(*self.labellers), self.prior)


@dataclass(frozen=True)
class Replicates:
    """The patterns' bootstrap `weights`, pseudo-labels and labels. Replicate r has column `columns[r]`."""

    weights: Floats
    columns: Ints
    pseudo_labels: Floats
    labels: Floats
    seed: int

    @classmethod
    def of(cls, method: Method, rows: ScoredRows, crowd: CrowdFit) -> "Replicates":
        replicates, blocks = method.weights.shape
        draws = int(np.clip(MOST_CELLS // len(crowd.firsts), FEWEST_DRAWS, replicates))
        columns = np.r_[
            [POINT] * DRAWS.start, 1 + np.arange(replicates - DRAWS.start) % (draws - DRAWS.start)
        ]
        masses = sparse.csr_matrix((rows.weight, (crowd.patterns, rows.blocks)), (len(crowd.firsts), blocks))
        weights = (masses @ method.weights[np.r_[POINT, DRAWS.start : draws]].T).astype(np.float32)
        firsts = rows.take(crowd.firsts)
        return cls(weights, columns, crowd.pseudo_labels(firsts), firsts.labels, method.seed)

    def account(self, posterior: Floats, labellers: Ends, prior: float | None) -> Account:
        """The account in which each pattern is truly positive with the probability `posterior`."""
        pseudo, given = (
            mean_ends(each, posterior, self.weights) for each in (self.pseudo_labels, self.labels)
        )
        pseudo, given, labellers = (
            (floor[self.columns], ceiling[self.columns]) for floor, ceiling in (pseudo, given, labellers)
        )
        return Account(pseudo, given, labellers, prior)

    def refitted(self, crowd: CrowdFit) -> list[Account]:
        """The account of EM run anew in each replicate, and two with a little slack either way.

        Each draw also draws the true labels from their posteriors, since the figures are of these very rows.
        If the labellers passed the tests, a last one allows for the correlation that those may have missed.
        """
        refit, hidden = crowd.problem.resampled(crowd.fit, self.weights), crowd.dependence
        repeats = crowd.problem.weights
        drawn = np.random.default_rng([self.seed, 4]).binomial(repeats.astype(int), refit.posterior) / repeats
        drawn[:, POINT] = refit.posterior[:, POINT]
        ends, shrunk = (refit.floor, refit.ceiling), drawn * (1 - 2 * SLACK)
        found = [(each, ends) for each in (drawn, shrunk, shrunk + 2 * SLACK)]
        if hidden.is_tested and not crowd.problem.caution:
            shifted = refit.floor + hidden.end_shifts[0], refit.ceiling + hidden.end_shifts[1]
            found.append((drawn + hidden.posterior_shift[:, None], shifted))
        return [self.account(*each, crowd.problem.prior) for each in found]

    def contested(self, crowd: CrowdFit) -> list[Account]:
        """The two accounts in which every contested row is truly negative, and truly positive.

        Each labeller is taken to be wrong on all such rows in the first, and right in the second.
        """
        problem, is_positive = crowd.problem, crowd.fit.posterior[:, 0] > 0.5
        for_yes, total = tally(crowd.votes.counted, crowd.weights)
        by_features = problem.priors(crowd.fit.line)[:, 0] if problem.z.any() else 0.5
        share, support = (np.where(is_positive, each, 1 - each) for each in (for_yes / total, by_features))
        is_settled = (share >= SETTLED_SHARE) & (
            support >= np.where(total > 1.5, 1 - SETTLED_SHARE, SETTLED_SHARE)
        )
        kinds = np.array([is_settled & ~is_positive, is_settled & is_positive, ~is_settled], np.float32)[
            ..., None
        ]
        no, yes, either = (problem.ballots.counts(self.weights * each) for each in kinds)
        said_yes, said_no = either.yes, either.total - either.yes
        wrong = ratio(no.yes + said_yes, no.total + said_yes), ratio(yes.yes, yes.total + said_no)
        right = ratio(no.yes, no.total + said_no), ratio(yes.yes + said_yes, yes.total + said_yes)
        # A trace of each class keeps its end defined, where none of its rows is settled.
        fewest = np.maximum(kinds[1], EDGE * is_positive[:, None])
        most = 1 - np.maximum(kinds[0], EDGE * ~is_positive[:, None])
        return [self.account(fewest, wrong, None), self.account(most, right, None)]


def estimate_from_votes(
    method: Method, rows: ScoredRows, sizes: Floats, summary: Summary, doubts: Doubts, crowd: CrowdFit
) -> StructuredEstimate:
    """Estimate the noise of the majority label, and each labeller's rates, from how the votes agree."""
    replicates = Replicates.of(method, rows, crowd)
    pseudo_rate, base_rate = (resample(method, each).base_rate for each in (summary.pseudo, summary))
    objections, basis, accounts = _accounts(method, summary, doubts, crowd, replicates)
    priors = _given_priors(method)
    if priors:
        low, high = interval(*(_scenario(method, base_rate, each.given, None).share for each in accounts))
        fits = [crowd.with_prior(prior) for prior in priors]
        as_given = [replicates.refitted(each)[0] for each in fits]
        if np.abs(np.clip((low + high) / 2, min(priors), max(priors)) - (low + high) / 2) > high - low:
            objections.append(REFUTED.format(low=low, high=high))
            accounts, priors = [*accounts, *as_given], []
        else:
            crowd, accounts = fits[0], [*as_given, *(replace(each, prior=priors[0]) for each in accounts[1:])]

    verdict: Verdict = "uncertain" if objections else "estimated"
    scope = ONE_WAY if crowd.votes.is_one_way else VOTED.format(rows=len(rows))
    levels = [_scenario(method, pseudo_rate, each.pseudo, each.prior) for each in accounts]
    common = known_ends(levels, verdict, [*(objections or [basis]), scope], doubts)
    strata = crowd.problem.strata
    guessers = strata["labeller"][at_chance(crowd.fit) & ~strata["rule"]]
    common = replace(common, notices=about_labellers(crowd.votes, crowd.kin, list(guessers)))
    rates = stratum_rates([each.labellers for each in accounts], crowd.fit)[:, :, crowd.votes.voices]
    named = by_name(pd.DataFrame({"labeller": crowd.votes.names}), sizes, rates, verdict)
    given = [_scenario(method, base_rate, each.given, each.prior) for each in accounts]
    estimate = StructuredEstimate.of(method, common, given, Details(crowd.posterior, named))
    if not priors:
        return estimate
    others = [replace(each, prior=given[0].prior) for each in estimate.scenarios[len(given) :]]
    return replace(estimate, scenarios=[*given, *others], sources={**estimate.sources, "prior": "given"})


def _accounts(
    method: Method, summary: Summary, doubts: Doubts, crowd: CrowdFit, replicates: Replicates
) -> tuple[list[str], str, list[Account]]:
    """Why the rates cannot be trusted, what they rest on if they can, and the accounts to allow for.

    The plateaus of the scores show the noise however the labellers' errors are correlated. They stand in for
    the tests of independence where those cannot be made.
    """
    accounts, dependence = replicates.refitted(crowd), crowd.dependence
    # A caller's scores cannot show the noise by themselves, but votes can.
    objections = [*doubts.about_scores, *_objections(crowd)]
    objections += [reason for reason in doubts.about_estimates if reason != CIRCULAR]
    is_weak = interval(accounts[0].given[1] - accounts[0].given[0])[0] < LEAST_GAP
    if not objections and dependence.is_tested and not is_weak:
        return [], AGREEMENT, accounts
    if (
        crowd.problem.z.any()
        and (plateaus := estimate_from_labels(method, summary.pseudo, doubts)).verdict != "uncertain"
    ):
        accounts += map(accounts[0].moved_to, plateaus.scenarios)
        if not objections:
            return [], PLATEAUS, accounts
    return (
        objections or [WEAK if is_weak and dependence.is_tested else UNTESTED],
        "",
        [*accounts, *replicates.contested(crowd)],
    )


def _objections(crowd: CrowdFit) -> list[str]:
    """What the votes themselves say against the labellers' independence."""
    strata = crowd.problem.strata
    if strata["rule"].any():
        return [RULES.format(names=listed(strata["labeller"][strata["rule"]]))]
    if crowd.dependence.finding is None:
        return []
    # EM takes near-copies to be right, and so the tests would blame the other labellers.
    has_kin = len(set(crowd.kin)) < len(crowd.kin)
    return [TOGETHER.format(how=", and some are near-copies" if has_kin else crowd.dependence.finding)]


def _given_priors(method: Method) -> list[float]:
    """The prior that the user gave, followed by the ends of its range if it has one."""
    models = (replace(method, variants=(noise,)).varying for noise in (method.noise, *method.corners))
    return list(dict.fromkeys(each.known_prior for each in models if each and each.known_prior))


def _scenario(method: Method, base_rate: Floats, ends: Ends, prior: float | None) -> Scenario:
    """The scenario of labels with these ends, which move to fit any `prior`. Other rows keep the ends."""
    return replace(Scenario.solve(ClassConditional(prior=prior), base_rate, *ends), noise=method.noise)


def about_labellers(votes: Votes, kin: Ints, guessers: Sequence[str]) -> list[Notice]:
    """Warnings that name each set of copies or near-copies, and the labellers who are no better than chance.

    `kin` has the number of the set of each labeller that is counted.
    """
    sets = [listed(names) for _, names in pd.Series(votes.names).groupby(kin[votes.voices]) if names.size > 1]
    alike = f"These labellers vote alike, or nearly, so each set counts as one: {'; '.join(sets[:10])}."
    notices = [Notice("copied_labellers", alike)] if sets else []
    if guessers:
        message = f"These labellers do no better than chance: {listed(guessers, 20)}."
        notices.append(Notice("labellers_at_chance", message))
    return notices
