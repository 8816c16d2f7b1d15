"""Data folders from every release open whole. The committed ones are never rewritten."""

import json
import os
import shutil
from pathlib import Path

import pytest

from mnist_core import DigitLabError
from mnist_core.classroom.register import Register
from mnist_core.data.built_in import mnist
from mnist_core.lab.desk import Desk
from mnist_core.lab.hand_ins import hand_ins
from mnist_core.lab.home import claim, upgrade
from mnist_core.lab.limits import Limits
from mnist_core.lab.models import TUNED
from mnist_core.lab.scoring import is_history_known, score_on_drawings
from mnist_core.lab.upgrades import from_1

STORES = Path(__file__).parent / "stores"


def owners_desk(home, lab):
    claim(home).release()
    return Desk(home / "people/owner", lab.trainings, Limits())


def nicknames(home):
    return [member.nickname for member in Register(home / "classroom.json").now.members.values()]


def contents(folder):
    files = (path for path in folder.rglob("*.*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


def test_a_store_of_format_1_opens_whole(lab, tmp_path):
    home = shutil.copytree(STORES / "format-1", tmp_path / "home")
    desk = owners_desk(home, lab)
    assert desk.damaged() == []
    assert json.loads((home / "format.json").read_text()) == {"format": 3}
    assert nicknames(home) == ["Seven"]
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


def with_a_longer_sweep(home):
    """Both runs of format 1 become one sweep."""
    for path in home.glob("people/owner/runs/*/run.json"):
        path.write_text(json.dumps(json.loads(path.read_text()) | {"group": "sweep seed/1"}))
    return home


@pytest.mark.parametrize("store", ["format-1", "format-2"])
def test_an_upgrade_that_is_killed_at_any_moment_is_finished_next_time(
    tmp_path, monkeypatch, store
):
    def copy(name):
        home = shutil.copytree(STORES / store, tmp_path / name)
        return with_a_longer_sweep(home) if store == "format-1" else home

    renames, replace, whole = [], os.replace, copy("whole")
    monkeypatch.setattr(os, "replace", lambda *paths: renames.append(replace(*paths)))
    claim(whole).release()
    for count in range(len(renames) - 1):
        cut, allowed = copy(str(count)), [replace] * count
        monkeypatch.setattr(os, "replace", lambda *paths, left=allowed: left.pop()(*paths))
        with pytest.raises(IndexError):
            upgrade(cut)
        monkeypatch.undo()
        claim(cut).release()
        assert contents(cut) == contents(whole), count


def test_an_upgrade_on_a_full_disk_says_so(tmp_path, monkeypatch):
    def refuse(*_):
        raise DigitLabError("the disk is full.")

    monkeypatch.setattr(from_1, "write_run", refuse)
    with pytest.raises(DigitLabError, match="needs upgrading, but the disk is full"):
        claim(shutil.copytree(STORES / "format-1", tmp_path / "home"))


def test_sweeps_that_shared_a_name_get_their_own_and_a_partial_copy_goes(lab, tmp_path):
    home = shutil.copytree(STORES / "format-2", tmp_path / "home")
    [path] = home.glob("people/owner/experiments/*.json")
    sweep = json.loads(path.read_text()) | {"title": "Sweep 2: dropout"}
    earlier = [{"label": "a", "run_id": min(home.glob("people/owner/runs/*")).name}]
    for name, trials in {
        path.stem: sweep["trials"],
        "f": earlier,
        "e": sweep["trials"][1:],
    }.items():
        path.with_stem(name).write_text(json.dumps(sweep | {"id": name, "trials": trials}))
    sweeps = [(each.id, each.title) for each in owners_desk(home, lab).experiments.all()]
    assert sweeps == [("f", "Sweep 2: dropout"), (path.stem, "Sweep 3: dropout")]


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
    assert nicknames(home) == ["Seven"]
    tiny, longer, symbols, *swept = desk.store.runs()
    assert (tiny.title, longer.parent, longer.record.epochs) == ("Tiny", tiny.id, 2)
    assert desk.network(symbols.id).classes == ("ring", "stick")
    assert [trial.run_id for trial in desk.experiments.all()[0].trials] == [r.id for r in swept]
    assert desk.datasets.names()[-2:] == ["Symbols", "Imported"]
    assert desk.datasets.collection("Symbols").counts() == [2, 2]
    assert len(desk.datasets.load("Imported").classes) == 10
    assert (desk.chosen_model(), desk.choices.now.settings.hidden) == (tiny.id, (2,))
    assert desk.models.saved[TUNED].tuning.tuned_on == 2
    assert score_on_drawings(desk, TUNED, desk.datasets.handwriting.drawings()).left_out == 2
    assert not is_history_known(desk, TUNED)
    assert desk.network(TUNED).weights
    assert hand_ins(desk)[0].work.guesses == {"guessing": "None"}
    for run in (longer, symbols):
        more = desk.train_more(run.id, run.record.settings)
        assert desk.wait(more.id).record.status == "finished"


def test_a_newer_store_is_refused_untouched(tmp_path):
    (tmp_path / "format.json").write_text(json.dumps({"format": 4}))
    with pytest.raises(DigitLabError, match="newer version"):
        claim(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["format.json"]
