"""The screening paper's imputer, clusterings, outliers and autoencoder."""

import tracemalloc

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.dummy import DummyClassifier
from sklearn.impute import KNNImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from gravida.learners import clustering
from gravida.learners.autoencoder import Network, StackedAutoencoder
from gravida.learners.clustering import QmiClustering
from gravida.learners.export.chains import CannotExportError, exported
from gravida.learners.neighbours import NeighbourImputer
from gravida.learners.outliers import WithoutOutliers, outliers
from gravida.learners.rivals import logistic
from gravida.learners.tuning import Tuned
from gravida.models.steps import run
from gravida.stats.confusion import Confusion

METHODS = ["agglomerative", "split-and-merge"]


@parametrize_with_checks(
    [
        NeighbourImputer(),
        *map(QmiClustering, METHODS),
        StackedAutoencoder(pretraining_steps=10, tuning_steps=80),
        WithoutOutliers(LogisticRegression(), QmiClustering()),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def gappy(size=400):
    rng = np.random.default_rng(0)
    whole = rng.normal(size=(size, 1)) + 0.5 * rng.normal(size=(size, 5))
    return whole, np.where(rng.random(whole.shape) < 0.15, np.nan, whole)


def test_on_rows_themselves_it_imputes_as_scikit_learn_does():
    _, matrix = gappy()
    matrix /= np.nanstd(matrix, axis=0)
    theirs = KNNImputer(weights=lambda distance: distance**-2.0).fit_transform(matrix)
    assert NeighbourImputer(rows=1).fit_transform(matrix) == pytest.approx(theirs)


def test_prototypes_impute_well_and_hold_no_womans_value():
    whole, matrix = gappy()
    imputer, gaps = NeighbourImputer().fit(matrix), np.isnan(matrix)
    assert np.std(imputer.transform(matrix)[gaps] - whole[gaps]) < 0.6 * whole.std()
    assert not np.isin(imputer.step_.prototypes, matrix).any()
    with pytest.raises(CannotExportError):
        exported(
            Tuned(logistic(), imputer=NeighbourImputer(rows=1)).fit(matrix, whole[:, 0] > 0), matrix
        )


def test_quadratic_mutual_information_by_hand():
    labels = np.array([0, 0, 1, 1, 2])
    sums = clustering.pair_sums(np.array([[0.0], [1], [4], [5], [10]]), labels, 1)
    found = clustering.information(sums, labels) / np.sqrt(4 * np.pi)
    assert (found.trace(), 2 * found[0, 1]) == pytest.approx((0.054352, -0.033241), abs=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_it_finds_how_many_clusters_there_are(method):
    matrix, true = make_blobs(600, centers=[(0, 0), (9, 0), (0, 9), (9, 9)], random_state=0)
    found = QmiClustering(method).fit(matrix)
    assert adjusted_rand_score(true, found.labels_) > 0.99
    afresh = clustering.pair_sums(matrix, found.labels_, found.sigma_)
    assert found.information_[4] == pytest.approx(
        clustering.information(afresh, found.labels_).trace()
    )


@pytest.mark.parametrize("method", METHODS)
def test_clustering_holds_no_square_matrix(method):
    matrix = np.random.default_rng(0).normal(size=(4_000, 3))
    tracemalloc.start()
    QmiClustering(method).fit(matrix)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4_000**2


def test_an_outlier_differs_from_her_clusters_majority():
    found = outliers(np.array([0, 0, 0, 1, 1]), np.array([0, 0, 1, 1, 0], bool))
    assert found.tolist() == [False, False, True, False, True]


def test_a_rare_outcome_is_not_removed_as_outliers():
    rng = np.random.default_rng(0)
    matrix, outcome = rng.normal(size=(500, 3)), rng.random(500) < 0.1
    found = WithoutOutliers(logistic(), QmiClustering()).fit(matrix, outcome)
    assert found.predict_proba(matrix)[:, 1].mean() == pytest.approx(outcome.mean(), abs=1e-3)


@pytest.mark.parametrize(("loss", "widths"), [("squares", [4, 3, 4]), ("log-loss", [4, 5, 3, 1])])
def test_the_gradient_is_the_slope_of_the_loss_under_dropout(loss, widths):
    rng = np.random.default_rng(0)
    network = Network(widths, rng)
    network.parameters += rng.normal(0, 0.1, len(network.parameters))
    masks = [(rng.random((9, width)) < 0.8) / 0.8 for width in widths[1:-1]]
    batch = rng.normal(size=(9, 4)), rng.integers(2, size=(9, widths[-1])), loss, masks
    start, slopes = network.parameters.copy(), []
    for nudge in 1e-6 * np.eye(len(start)):
        ends = []
        for sign in (1, -1):
            network.parameters[:] = start + sign * nudge
            ends.append(network.gradient(*batch)[0])
        slopes.append((ends[0] - ends[1]) / 2e-6)
    network.parameters[:] = start
    assert network.gradient(*batch)[1] == pytest.approx(slopes, abs=1e-7)


def test_each_layer_learns_to_rebuild_its_input_and_the_stack_learns_what_no_line_can():
    matrix = np.random.default_rng(0).normal(size=(2_000, 4))
    outcome = matrix[:, 0] * matrix[:, 1] > 0
    model = StackedAutoencoder().fit(matrix[:1_000], outcome[:1_000])
    assert [last < first / 3 for first, last in model.pretraining_losses_] == [True, True]
    assert roc_auc_score(outcome[1_000:], model.predict_proba(matrix[1_000:])[:, 1]) > 0.95


def test_the_papers_five_measures():
    papers = Confusion(tp=716, fn=800 - 716, fp=2_135 - 2_107, tn=2_107).reversed
    assert list(papers.measures.values()) == pytest.approx(
        [0.9618, 0.9617, 0.9869, 0.8950, 0.9741], abs=5e-5
    )
    without_removal = Confusion(tp=1_111, fn=261, fp=121, tn=2_032).reversed
    assert list(without_removal.measures.values()) == pytest.approx(
        [0.8916, 0.8862, 0.9438, 0.8098, 0.9141], abs=5e-5
    )


def test_outliers_are_not_learnt_from_but_still_count_in_the_risks():
    matrix = np.repeat([0.0, 10], 50)[:, None]
    outcome = np.repeat([1, 0, 0, 1], [5, 45, 10, 40])
    clusters = KMeans(2, n_init=1, random_state=0)
    blind = WithoutOutliers(DummyClassifier(), clusters).fit(matrix, outcome)
    assert blind.learner_.class_prior_[1] == pytest.approx(40 / 85)
    found = WithoutOutliers(logistic(), clusters).fit(matrix, outcome)
    assert found.predict_proba([[0], [10]])[:, 1] == pytest.approx([5 / 50, 40 / 50], abs=0.005)
    assert run(exported(found, matrix).steps, np.array([[0.0]])) == pytest.approx(0.1, abs=0.005)


@pytest.mark.parametrize(("cases", "is_removed"), [(20, True), (21, False)])
def test_no_more_than_half_the_cases_are_removed(cases, is_removed):
    matrix = np.repeat([0.0, 10], [100, 20])[:, None]
    outcome = np.repeat([1, 0, 1], [cases, 100 - cases, 20])
    found = WithoutOutliers(logistic(), KMeans(2, n_init=1, random_state=0)).fit(matrix, outcome)
    assert found.removed_ == is_removed
