"""The peers, each on a regularised LightGBM, which serves them better than LightGBM's defaults."""

import logging
import time

import numpy as np
from lightgbm import LGBMClassifier, early_stopping
from scipy.stats import rankdata
from sklearn.metrics import average_precision_score
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import Row
from corrpipe.threads import default_threads


def lightgbm(seed: int = 0, trees: int = 60) -> LGBMClassifier:
    return LGBMClassifier(
        n_estimators=trees,
        learning_rate=0.08,
        num_leaves=15,
        colsample_bytree=0.5,
        reg_lambda=5,
        max_bin=63,
        random_state=seed,
        n_jobs=default_threads(),
        verbose=-1,
    )


def out_of_fold(features: np.ndarray, labels: np.ndarray, seed: int) -> np.ndarray:
    """Early-stopped probabilities, the best that cleanlab can be handed from one LightGBM."""
    probabilities = np.empty((len(labels), 2))
    for train, held in StratifiedKFold(5, shuffle=True, random_state=seed).split(features, labels):
        model = lightgbm(seed, 400).fit(
            features[train],
            labels[train],
            eval_X=features[held],
            eval_y=labels[held],
            callbacks=[early_stopping(15, verbose=False)],
        )
        probabilities[held] = model.predict_proba(features[held])
    return probabilities


def cleanlab_noise(features: np.ndarray, labels: np.ndarray, truth: np.ndarray, seed: int) -> Row:
    """Its rates, and the average precision of its label quality scores."""
    from cleanlab import count, rank

    probabilities = out_of_fold(features, labels, seed)
    matrix = count.estimate_py_and_noise_matrices_from_probabilities(labels, probabilities)[1]
    quality = rankdata(rank.get_label_quality_scores(labels, probabilities))
    wrong = labels != truth
    return {
        "cleanlab_rho_pos": matrix[0, 1],
        "cleanlab_rho_neg": matrix[1, 0],
        "cleanlab_precision": average_precision_score(wrong, -quality) if wrong.any() else None,
    }


def cleanlab_labels(features: np.ndarray, labels: np.ndarray, seed: int) -> np.ndarray:
    """The labels, with each that it calls an issue changed to the other class."""
    from cleanlab.filter import find_label_issues

    return labels ^ find_label_issues(labels, out_of_fold(features, labels, seed), n_jobs=1)


def cleanlab_fit(
    model: LGBMClassifier, features: np.ndarray, labels: np.ndarray, seed: int, pu: bool = False
):
    """The fitted CleanLearning, and the seconds that it took."""
    from cleanlab.classification import CleanLearning

    start = time.perf_counter()
    fitted = CleanLearning(model, seed=seed, pulearning=1 if pu else None).fit(features, labels)
    return fitted, time.perf_counter() - start


def pu_libraries(
    features: np.ndarray, labels: np.ndarray, test: np.ndarray, truth: np.ndarray, seed: int
) -> Row:
    """Test errors and priors of both libraries' Elkan-Noto classifiers, and of pulearn's EM."""
    from pu_toolbox import ElkanNotoClassifier
    from pulearn import ElkanotoPuClassifier, ScarEMPriorEstimator

    logging.disable(logging.WARNING)
    pulearn = ElkanotoPuClassifier(lightgbm(seed), hold_out_ratio=0.2, random_state=seed).fit(
        features, labels
    )
    toolbox = ElkanNotoClassifier(base_estimator=lightgbm(seed), random_state=seed).fit(features, labels)
    return {
        "pulearn_error": np.mean((pulearn.predict(test) == 1) != truth),
        "toolbox_error": np.mean((toolbox.predict(test) == 1) != truth),
        "pulearn_prior": ScarEMPriorEstimator().estimate(StandardScaler().fit_transform(features), labels).pi,
        "toolbox_prior": toolbox.class_prior_,
    }
