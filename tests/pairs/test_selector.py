import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import discrepant as dc
from discrepant.selection import MACSelector


@parametrize_with_checks([MACSelector()])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_names_are_kept_and_pairs_add_their_members():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(90, 6)), columns=list("abcdef"))
    classes = np.where(frame["b"] * frame["e"] > 0, "yes", "no")
    frame["d"] += 2 * (classes == "yes")
    alone = MACSelector().fit(frame, classes)
    assert alone.get_feature_names_out().tolist() == ["d"]
    assert alone.scores_.tolist() == np.asarray(dc.mac_scores(frame, classes)).tolist()
    paired = MACSelector(pairs=True).set_output(transform="pandas").fit(frame, classes)
    pd.testing.assert_frame_equal(paired.transform(frame), frame[["b", "d", "e"]])
    assert paired.pairs_.tolist() == [[1, 4]]


def test_a_pair_is_found_when_the_rule_keeps_only_one_of_its_two_marginal_members():
    data = np.random.default_rng(3).normal(0.7, size=(200, 4))
    classes = data[:, 0] * data[:, 1] > 0
    assert MACSelector().fit(data, classes).support_[:2].all()
    assert [0, 1] in MACSelector(top=1, pairs=True).fit(data, classes).pairs_.tolist()


def test_covariates_go_by_position_and_keep_their_names():
    rng = np.random.default_rng(4)
    frame = pd.DataFrame(rng.normal(size=(40, 3)), rng.permutation(40), ["a", "b", "age"])
    data, classes = frame[["a", "b"]], np.arange(40) % 2
    named = MACSelector().fit(data, classes, covariates=frame[["age"]])
    plain = MACSelector().fit(data, classes, covariates=frame["age"].to_numpy())
    assert named.scores_.tolist() == plain.scores_.tolist()
    with pytest.raises(dc.InputError, match="'site'"):
        MACSelector().fit(data, classes, covariates=frame[["age"]].assign(site=["u", "v"] * 20))


def test_pairs_with_three_classes():
    data = np.random.default_rng(1).normal(size=(120, 5))
    classes = np.where(data[:, 0] * data[:, 3] > 0, 2, np.arange(120) % 2)
    assert MACSelector(pairs=True).fit(data, classes).pairs_.tolist() == [[0, 3]]


def test_screening_inside_folds_finds_no_skill_in_noise():
    data, classes = np.random.default_rng(2).normal(size=(100, 1000)), np.arange(100) % 2
    selector = MACSelector(min_features=10)
    assert selector.fit_transform(data, classes).shape == (100, 10)
    accuracy = cross_val_score(make_pipeline(selector, KNeighborsClassifier()), data, classes)
    assert accuracy.mean() < 0.65


def test_a_pure_xor_whose_members_score_nothing_alone():
    data = np.tile([[0, 0, 7], [1, 1, 7], [0, 1, 7], [1, 0, 7]], (15, 1))
    selector = MACSelector(pairs=True).fit(data, data[:, 0] ^ data[:, 1])
    assert not selector.scores_.any()
    assert selector.get_support().tolist() == [True, True, False]
