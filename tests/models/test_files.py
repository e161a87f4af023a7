"""The model file opens whole or not at all, and runs no code."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gravida
from gravida import InputError
from gravida.models import files
from gravida.models.files import load_scorer, model_bytes
from gravida.models.published import SCORES

KEPT = Path(__file__).parents[1] / "samples"
WHOLE = model_bytes(load_scorer("postpartum"))


def repacked(**changes):
    with zipfile.ZipFile(io.BytesIO(WHOLE)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    if (array := changes.pop("weights", None)) is not None:
        np.save(saved := io.BytesIO(), array, allow_pickle=True)
        members["arrays/0.npy"] = saved.getvalue()
    members["manifest.json"] = json.dumps(json.loads(members["manifest.json"]) | changes)
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


@pytest.mark.parametrize("name", SCORES.names())
def test_a_saved_scorer_comes_back_the_same(name, save):
    content = model_bytes(load_scorer(name))
    assert model_bytes(load_scorer(save(content, "m.gravida"))) == content


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"id,risk\n",
        WHOLE[:-30],
        repacked(steps=[]),
        repacked(steps=[{"kind": "exec"}]),
        repacked(format_version="one"),
        repacked(weights=np.array([print, 1], object)),
        repacked(weights=np.array([0.5, np.nan])),
        repacked(weights=np.array([0.5])),
    ],
    ids=range(9),
)
def test_a_damaged_file_is_refused(content, save):
    with pytest.raises(InputError, match="damaged"):
        load_scorer(save(content, "m.gravida"))


@given(st.integers(0, len(WHOLE) - 1), st.integers(1, 255))
def test_no_changed_byte_changes_a_prediction(tmp_path_factory, position, flip):
    content = bytearray(WHOLE)
    content[position] ^= flip
    path = tmp_path_factory.mktemp("model") / "m.gravida"
    path.write_bytes(content)
    try:
        scorer = load_scorer(path)
    except InputError:
        return
    assert model_bytes(scorer) == WHOLE


def test_a_newer_file_is_refused(save):
    with pytest.raises(InputError, match=r"newer Gravida.*Upgrade"):
        load_scorer(save(repacked(format_version=99, steps="anything"), "m.gravida"))


def test_a_file_past_the_limit_is_not_unpacked(save, monkeypatch):
    monkeypatch.setattr(files, "UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="was not opened"):
        load_scorer(save(WHOLE, "m.gravida"))


@pytest.mark.parametrize(
    "path", sorted(KEPT.glob("format-*/*.gravida")), ids=lambda path: path.stem
)
def test_a_file_of_every_format_still_gives_the_risks_it_gave(path):
    """Users hold files like these. Never make them again: migrate in the loader."""
    women = pd.read_csv(path.parent / "simulated-women.csv")
    risks = gravida.score(path, women, explain=True).to_frame()["risk"]
    assert risks.tolist() == pytest.approx(women[path.stem].tolist(), abs=1e-12, nan_ok=True)


@pytest.mark.parametrize(
    ("predicts", "briefly", "recorded_as"),
    [
        ("diabetes within 10 years", "diabetes within 10 years", ""),
        ("needing medication, asked at diagnosis", "needing medication", ""),
        ("diabetes (recorded as 'T2 (y/n)'), asked at diagnosis", "diabetes", "T2 (y/n)"),
    ],
)
def test_the_parts_of_what_it_predicts_are_restored(save, predicts, briefly, recorded_as):
    scorer = load_scorer(save(repacked(predicts=predicts), "m.gravida"))
    assert (scorer.predicts_briefly, scorer.recorded_as) == (briefly, recorded_as)
