"""A printed equation, worked as a reader would, gives the model's risk."""

import html
import re

import numpy as np
import pandas as pd
import pytest

import gravida
from gravida.clinical.inputs import InputSpec
from gravida.models.published import load_score
from gravida.models.scorers import Scorer
from gravida.models.steps import Calibrate, Linear
from gravida.reports.scorers import equation
from gravida.stats.maps import CurveMap, LogisticMap

LINE = Linear(gives="risk", intercept=-1, weights=[2], typical=[0])
POINTS = Linear(gives="points", intercept=1, weights=[3], typical=[0])
HELD = Calibrate(map=LogisticMap(0.3, 0.5, surest=0.05))
CURVE = Calibrate(map=CurveMap((0.1, 0.4, 0.8), (0.2, 0.25, 0.9)))


def worked(text, known):
    for line in text.replace("\n  ", " ").splitlines():
        name, sum_ = line.split(" = ")
        names = "|".join(map(re.escape, sorted(known, key=len, reverse=True)))
        sum_ = re.sub(rf"\b({names})\b", lambda found: f"({known[found[0]]})", sum_)
        sum_ = re.sub(r"the height at (.*) of straight.* through (.*)", r"at(\1, *zip(\2))", sum_)
        known[name] = eval(sum_, {"exp": np.exp, "ln": np.log, "at": np.interp})
    return known["risk"]


@pytest.mark.parametrize(
    "steps",
    [
        (LINE,),
        (LINE, HELD),
        (LINE, HELD, HELD),
        (LINE, CURVE),
        (LINE, CURVE, HELD),
        (POINTS, Calibrate(map=LogisticMap(-2, 0.2, takes="points"))),
        (HELD, CURVE),
    ],
)
def test_every_chain_of_corrections(steps):
    name, values = ("a", [-4, 0.3, 5]) if steps[0] is not HELD else ("given risk", [0.01, 0.3])
    about = dict.fromkeys(["name", "title", "predicts", "source"], "m")
    scorer = Scorer(**about, inputs=(InputSpec(name, ranges={"": (-9, 9)}),), steps=steps)
    by_hand = [worked("\n".join(equation(scorer)), {name: value}) for value in values]
    assert by_hand == pytest.approx(scorer.predict(np.array(values)[:, None]).risk, abs=1e-5)


def test_a_table_of_points_ends_in_the_risk():
    assert equation(load_score("findrisc"))[-1].startswith("risk = 1%; from 7 points, 4%;")


def test_the_report_of_a_corrected_model():
    rng = np.random.default_rng(0)
    women = pd.DataFrame({"a": rng.normal(10, 2, 300)})
    women["outcome"] = women["a"] + rng.logistic(size=300) > 11
    done = gravida.study("screening", women, predictor="a", model="sgd", jobs=1)
    (printed,) = re.findall(r"<pre[^>]*>(.*?)</pre>", html.unescape(done.to_html()), re.DOTALL)
    saved = gravida.score(done.scorer, pd.DataFrame({"a": [2, 10, 25]})).to_frame()["risk"]
    assert [worked(printed, {"a": a}) for a in (2, 10, 25)] == pytest.approx(saved, rel=1e-3)
