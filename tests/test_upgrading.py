"""Data folders from every release open whole. The committed ones are never rewritten."""

import json
import shutil
from pathlib import Path

import pytest

from mnist_core import DigitLabError
from mnist_core.data.built_in import mnist
from mnist_core.lab import migration
from mnist_core.lab.desk import Desk
from mnist_core.lab.home import claim
from mnist_core.lab.limits import Limits
from mnist_core.lab.marking import hand_ins
from mnist_core.lab.models import TUNED
from mnist_core.lab.register import Register

STORES = Path(__file__).parent / "stores"


def owners_desk(home, lab):
    claim(home).release()
    return Desk(home / "people/owner", lab.trainings, Limits())


def contents(folder):
    files = (path for path in folder.rglob("*.*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


def test_a_store_of_format_1_opens_whole(lab, tmp_path):
    home = shutil.copytree(STORES / "format-1", tmp_path / "home")
    desk = owners_desk(home, lab)
    assert desk.damaged() == []
    assert json.loads((home / "format.json").read_text()) == {"format": 2}
    assert list(Register(home / "classroom.json").now.nicknames.values()) == ["Seven"]
    dense, convnet = desk.store.runs()
    assert (dense.title, len(dense.record.plans)) == ("Tiny", 2)
    [sweep] = desk.experiments.all()
    assert (sweep.subject, sweep.trials[0].run_id) == ("optimizer", convnet.id)
    for run in (dense, convnet):
        assert all(desk.network(run.id, batch).weights for batch in run.record.snapshots)
        accuracy = desk.network(run.id).accuracy(mnist().held_out(600))
        assert accuracy == pytest.approx(run.record.history["val_accuracy"][-1], abs=0.004)
        more = desk.train_more(run.id, run.record.settings)
        assert desk.wait(more.id).record.status == "finished"
    assert [drawing.label for drawing in desk.datasets.handwriting.drawings()] == [3, 7]
    assert desk.network(TUNED).weights


@pytest.mark.parametrize(
    ("step", "calls"), [("write_run", 0), ("write_run", 1), ("write_json", 0), ("discard", 0)]
)
def test_an_upgrade_that_is_cut_short_is_finished_next_time(tmp_path, monkeypatch, step, calls):
    whole, cut = (shutil.copytree(STORES / "format-1", tmp_path / name) for name in "ab")
    claim(whole).release()
    allowed = [getattr(migration, step)] * calls

    def fail_in_the_end(*arguments):
        if not allowed:
            raise DigitLabError("the disk is full.")
        allowed.pop()(*arguments)

    monkeypatch.setattr(migration, step, fail_in_the_end)
    with pytest.raises(DigitLabError, match="needs upgrading, but the disk is full"):
        claim(cut)
    monkeypatch.undo()
    claim(cut).release()
    assert contents(cut) == contents(whole)


def test_an_upgrade_leaves_a_damaged_run_alone(lab, tmp_path):
    home = shutil.copytree(STORES / "format-1", tmp_path / "home")
    damaged = min(home.glob("people/owner/runs/*/run.json"))
    damaged.write_bytes(b"{")
    desk = owners_desk(home, lab)
    assert (desk.damaged(), len(desk.store.runs())) == ([f"runs/{damaged.parent.name}"], 1)
    assert damaged.read_bytes() == b"{"


def test_a_store_of_format_2_opens_whole(lab, tmp_path):
    home = shutil.copytree(STORES / "format-2", tmp_path / "home")
    desk = owners_desk(home, lab)
    assert desk.damaged() == []
    assert list(Register(home / "classroom.json").now.nicknames.values()) == ["Seven"]
    tiny, longer, symbols, *swept = desk.store.runs()
    assert (tiny.title, longer.parent, longer.record.epochs) == ("Tiny", tiny.id, 2)
    assert desk.network(symbols.id).classes == ("ring", "stick")
    assert [trial.run_id for trial in desk.experiments.all()[0].trials] == [r.id for r in swept]
    assert desk.datasets.names()[-2:] == ["Symbols", "Imported"]
    assert desk.datasets.collection("Symbols").counts() == [2, 2]
    assert len(desk.datasets.load("Imported").classes) == 10
    assert (desk.chosen_model(), desk.choices.now.settings.hidden) == (tiny.id, (2,))
    assert desk.models.saved[TUNED].tuning.tuned_on == 2
    assert desk.network(TUNED).weights
    assert hand_ins(desk)[0].work.guesses == {"guessing": "None"}
    for run in (longer, symbols):
        more = desk.train_more(run.id, run.record.settings)
        assert desk.wait(more.id).record.status == "finished"


def test_a_newer_store_is_refused_untouched(tmp_path):
    (tmp_path / "format.json").write_text(json.dumps({"format": 3}))
    with pytest.raises(DigitLabError, match="newer version"):
        claim(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["format.json"]
