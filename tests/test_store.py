"""Opening, checking and trusting stores."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xxhash
from oracle import Oracle, assert_matches_oracle, random_texts

import vsmdb
from vsmdb.storage.manifest import FORMAT


@pytest.fixture
def path(store):
    with store([{"text": text, "year": 1} for text in random_texts(0)], dim=4) as db:
        db.fit()
    return db.path


def forge(path, edit):
    """Edit the manifest as someone could who knows the format."""
    (manifest,) = path.glob("manifests/*.json")
    record = json.loads(manifest.read_text())
    edit(record)
    body = {name: value for name, value in record.items() if name not in ("format", "checksum")}
    manifest.write_text(
        json.dumps(record | {"checksum": xxhash.xxh3_64_hexdigest(json.dumps(body, sort_keys=True).encode())})
    )


def test_create_refuses_an_existing_path_and_open_never_creates(tmp_path):
    with pytest.raises(vsmdb.StoreError, match="already exists"):
        vsmdb.create(tmp_path)
    with pytest.raises(vsmdb.StoreError, match="does not exist"):
        vsmdb.open(tmp_path / "absent")
    assert list(tmp_path.iterdir()) == []


def test_a_newer_format_is_refused(path):
    forge(path, lambda record: record.update(format=FORMAT + 1))
    with pytest.raises(vsmdb.StoreError, match=f"format {FORMAT + 1}.*upgrade"):
        vsmdb.open(path)


@pytest.mark.parametrize(
    "damage", [lambda text: text[:-9], lambda text: text.replace('"window": 2', '"window": 3'), lambda _: "[]"]
)
def test_a_damaged_manifest_is_refused(path, damage):
    (manifest,) = path.glob("manifests/*.json")
    manifest.write_text(damage(manifest.read_text()))
    with pytest.raises(vsmdb.DamagedStoreError, match=manifest.name):
        vsmdb.open(path)


@pytest.mark.parametrize(
    ("damage", "verdict"),
    [
        (Path.unlink, "is missing"),
        (lambda file: file.write_bytes(file.read_bytes()[:-1]), "bytes instead of"),
        (lambda file: file.write_bytes(bytes([file.read_bytes()[0] ^ 1]) + file.read_bytes()[1:]), "is altered"),
    ],
)
def test_check_finds_damage_to_any_file(path, command, damage, verdict):
    assert command("check", path)[0] == 0
    for file in [file for file in path.glob("data/**/*") if file.is_file()]:
        content = file.read_bytes()
        damage(file)
        with vsmdb.open(path) as db:
            (problem,) = db.check()
        assert file.relative_to(path).as_posix() in problem
        assert verdict in problem
        assert command("check", path)[0] == 1
        file.write_bytes(content)


def test_check_finds_counts_that_disagree_with_their_marginals(path):
    (file,) = path.glob("data/*/words.cells.*")
    cells = pq.read_table(file)
    pq.write_table(cells.set_column(2, "n", pa.array([cells["n"][0].as_py() + 1, *cells["n"].to_pylist()[1:]])), file)
    sealed = {"size": file.stat().st_size, "checksum": xxhash.xxh3_64_hexdigest(file.read_bytes())}
    forge(path, lambda record: record["segments"][0]["tables"]["words.cells"][0].update(sealed))
    with vsmdb.open(path) as db:
        assert "disagree with the marginals of its targets for 1 of" in db.check()[0]


def test_check_finds_an_altered_cache(path):
    with vsmdb.open(path) as db:
        db.words.neighbors("w1", mode="sparse")
    (entries,) = path.glob("cache/*/entries")
    entries.write_bytes(entries.read_bytes()[::-1])
    with vsmdb.open(path) as db:
        assert "cache" in db.check()[0]


@pytest.mark.parametrize("array", ["vectors", "codes"])
def test_a_missing_chunk_is_an_error_and_never_zeros(path, array):
    next(path.glob(f"data/*/{array}/c.*")).unlink()
    with vsmdb.open(path) as db, pytest.raises(vsmdb.DamagedStoreError, match="is missing"):
        db.words.neighbors("w1")


@pytest.mark.parametrize(
    "edit",
    [
        lambda record: record["segments"][0]["tables"]["documents"][0].update(path="data/../../outside.parquet"),
        lambda record: record["segments"][0]["tables"]["documents"][0].update(path="/outside.parquet"),
        lambda record: record["fields"].update(year="INTEGER) FROM x; --"),
        lambda record: record["spaces"]["words"].update(weighting="(SELECT 1)"),
        lambda record: record["spaces"]["words"].update(min_count="0 OR true"),
        lambda record: record["spaces"]["words"].update(kind="os.system"),
        lambda record: record["spaces"].update({'x"; --': record["spaces"]["words"]}),
        lambda record: record["fits"]["words"]["factors"]["arrays"]["left"].update(dtype="object"),
    ],
)
def test_a_manifest_can_bring_no_sql_and_name_no_outside_file(path, edit):
    forge(path, edit)
    with pytest.raises(vsmdb.DamagedStoreError):
        vsmdb.open(path)


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_a_link_out_of_the_store_is_not_followed(path, tmp_path):
    (file,) = path.glob("data/*/documents.*")
    file.symlink_to(file.rename(tmp_path / "outside.parquet"))
    with vsmdb.open(path) as db, pytest.raises(vsmdb.DamagedStoreError, match="outside the store"):
        db.sql("FROM documents")


def test_views_sql_is_never_read(path):
    (path / "views.sql").write_text("SELECT error('it ran')")
    with vsmdb.open(path) as db:
        assert_matches_oracle(db, Oracle(random_texts(0)))


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
def test_a_moved_read_only_store_answers_and_refuses_writes(path, tmp_path):
    moved = path.rename(tmp_path / "elsewhere")
    with vsmdb.open(shutil.copytree(moved, tmp_path / "copy")) as db:
        expected = [db.words.neighbors("w1", mode=mode) for mode in ("dense", "sparse")]
    script = """
import sys, vsmdb
with vsmdb.open(sys.argv[1]) as db:
    print([db.words.neighbors("w1", mode=mode) for mode in ("dense", "sparse")], db.check(), db.sql("FROM words.ppmi").shape)
    db.add("a b")
"""
    # Root ignores permissions unless it gives up that power.
    if os.geteuid() == 0 and not shutil.which("setpriv"):
        pytest.skip("as root this needs setpriv")
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    subprocess.run(["chmod", "-R", "a-w", moved], check=True)
    result = subprocess.run([*unprivileged, sys.executable, "-c", script, moved], capture_output=True, text=True)
    subprocess.run(["chmod", "-R", "u+w", moved], check=True)
    assert result.stdout.startswith(f"{expected} []")
    assert "StoreError: cannot write" in result.stderr


def test_a_budget_that_is_too_small_names_the_least_that_would_do(path):
    for use in (lambda db: db.words.neighbors("w1"), lambda db: db.add("w1 w2")):
        memory = "10MB"
        for _ in range(3):
            try:
                with vsmdb.open(path, memory=memory) as db:
                    use(db)
                break
            except vsmdb.BudgetError as error:
                memory = re.search(r"would do is (\w+)", str(error))[1]
        else:
            pytest.fail("the advice did not help")
        assert memory != "10MB"
