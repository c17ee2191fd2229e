"""A cluster of separate processes on this machine."""

import contextlib
import json
import os
import socket
import subprocess
import sys

import pytest

import capscore
import roads
from capscore import CapscoreWarning, InputError, ReadOptions, ResourceError
from capscore.metrics import Cider
from corpora import assert_identical, generate, records, write_lines
from doubtful import FAULTS
from own_metrics import Rarity, Weighted

distributed = pytest.importorskip("distributed")

METRICS = ["bleu", "rouge-l", "cider", Cider(n=5, tokenizer="13a", name="Other")]
ROWS = records(*generate(900, references=(2, 4)))


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    import dask

    settings = {f"distributed.{part}.http.routes": [] for part in ("scheduler", "worker")}
    # On a busy machine a killed worker may need longer to restart than Dask usually waits.
    settings["distributed.deploy.lost-worker-timeout"] = "10 minutes"
    with (
        dask.config.set(settings),
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            worker_dashboard_address=None,
            local_directory=tmp_path_factory.mktemp("dask"),
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def pattern(tmp_path):
    for shard in range(3):
        write_lines(tmp_path / f"{shard}.jsonl", ROWS[300 * shard : 300 * (shard + 1)])
    return tmp_path / "*.jsonl"


def test_a_cluster_gives_the_result_of_one_call(client, pattern):
    found = capscore.score(pattern, metrics=METRICS, scheduler=client)
    assert_identical(found, capscore.score(ROWS, metrics=METRICS))


def test_the_command_scores_parquet_shards(client, tmp_path):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    for shard, rows in enumerate([ROWS[:100], ROWS[100:]]):
        parquet.write_table(arrow.Table.from_pylist(rows), tmp_path / f"{shard}.parquet")
    command = ["score", "*.parquet", "--metrics", "bleu,cider", "--json", "--output", "out.jsonl"]
    done = subprocess.run(
        [sys.executable, "-m", "capscore", *command, "--scheduler", client.scheduler.address],
        cwd=tmp_path,
        capture_output=True,
        check=True,
    )
    assert json.loads(done.stdout)["scores"] == dict(capscore.score(ROWS, metrics="bleu,cider"))
    written = map(json.loads, (tmp_path / "out.jsonl").read_text("utf-8").splitlines())
    assert [row["candidate"] for row in written] == [row["candidate"] for row in ROWS]


def test_repeats_across_shards(client, pattern):
    changed = {**ROWS[400], "candidate": "a red ball"}
    write_lines(pattern.with_name("3.jsonl"), [ROWS[7], changed])
    with pytest.raises(InputError, match=r"line 2 of .*3\.jsonl.*line 101 of .*1\.jsonl"):
        capscore.score(pattern, metrics="cider", scheduler=client)
    with pytest.warns(CapscoreWarning, match="dropped 1 identical"):
        found = capscore.score(
            pattern, metrics="cider", scheduler=client, read=ReadOptions(duplicates="last")
        )
    assert_identical(found, capscore.score([*ROWS[:400], changed, *ROWS[401:]], metrics="cider"))


def test_a_bad_line_is_reported_with_its_file_and_number(client, pattern):
    with pattern.with_name("1.jsonl").open("a") as file:
        file.write('{"id": 5000, "candidate": \n')
    with pytest.raises(InputError, match=r"1\.jsonl, line 301"):
        capscore.score(pattern, metrics="cider", scheduler=client)


def test_warnings_reach_the_caller(client, pattern):
    write_lines(pattern.with_name("3.jsonl"), [{**ROWS[0], "id": "last", "candidate": ""}])
    with pytest.warns(CapscoreWarning) as caught:
        result = capscore.score(pattern, metrics="cider", scheduler=client)
    assert [str(one.message) for one in caught] == result.warnings
    assert any("'last'" in message for message in result.warnings)
    assert result.warnings == capscore.score(pattern, metrics="cider").warnings


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.name)
def test_a_stop_comes_before_any_worker_writes(client, fault, tmp_path):
    (folder := tmp_path / "out").mkdir()
    options = {"metrics": fault.metrics(), "scheduler": client, "output": folder / "*.jsonl"}
    shards = roads.write_shards(tmp_path, fault.rows())
    with pytest.raises(InputError, match=fault.cause):
        capscore.score(shards, **options)
    assert not list(folder.iterdir())
    assert f"allow:{fault.allow}" in capscore.score(shards, **options, allow=fault.allow).signature


def test_the_workers_parts_share_a_schema_and_leave_no_earlier_one(client, tmp_path):
    parquet = pytest.importorskip("pyarrow.parquet")
    for number, seed in enumerate([None, 1, 0.5]):
        rows = [{**row, "seed": seed} for row in ROWS[number::3]]
        write_lines(tmp_path / f"{number}.jsonl", rows)
    (folder := tmp_path / "out").mkdir()
    options = {"scheduler": client, "output": folder / "*.parquet", "keep": "seed"}
    capscore.score(tmp_path / "*.jsonl", metrics="bleu", **options)
    assert len({parquet.read_schema(path) for path in folder.iterdir()}) == 1
    with pytest.raises(InputError, match=r"00002\.parquet.*earlier run"):
        capscore.score(tmp_path / "[01].jsonl", metrics="bleu", **options)


def test_losing_a_worker_in_either_pass_changes_nothing(client, pattern, tmp_path):
    fuses, here = [tmp_path / "first", tmp_path / "second"], os.getpid()
    for fuse in fuses:
        fuse.touch()

    def die_once(fuse):
        if os.getpid() != here:
            with contextlib.suppress(FileNotFoundError):
                fuse.unlink()
                os._exit(1)

    def words(caption):
        die_once(fuses[0])
        return caption.split()

    class Fatal(Cider):
        def statistics(self, *arguments):
            die_once(fuses[1])
            return super().statistics(*arguments)

    options = {"metrics": ["bleu", Fatal()], "tokenizer": words}
    found = capscore.score(pattern, scheduler=client, **options)
    assert not any(fuse.exists() for fuse in fuses)
    assert_identical(found, capscore.score(ROWS, **options))


def test_a_scheduler_that_does_not_answer_is_reported(pattern):
    import dask

    with socket.socket() as unused, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(ResourceError, match="cannot reach the scheduler"):
            capscore.score(pattern, metrics="bleu", scheduler=address)


def test_only_shards_go_to_a_cluster(client, pattern):
    with pytest.raises(InputError, match="one pattern"):
        capscore.score(["a"], [["a"]], "bleu", scheduler=client)
    with pytest.raises(InputError, match="an address"):
        capscore.score(pattern, metrics="bleu", scheduler=8786)


def test_groups_and_own_metrics(client, tmp_path):
    rows = [{**row, "weight": row["id"], "domain": row["id"] // 400} for row in ROWS]
    options = {"metrics": ["cider", Rarity(), Weighted()], "by": "domain"}
    found = roads.shards(rows, tmp_path, scheduler=client, **options)
    expected = capscore.score(rows, **options)
    assert_identical(found, expected)
    assert list(found.groups) == [0, 1, 2]
    for name, group in found.groups.items():
        assert_identical(group, expected.groups[name])


def test_workers_write_the_items_and_the_client_holds_none(client, pattern, tmp_path):
    parquet = pytest.importorskip("pyarrow.parquet")
    (folder := tmp_path / "out").mkdir()
    found = capscore.score(pattern, metrics="cider", scheduler=client, output=folder / "*.parquet")
    expected = capscore.score(ROWS, metrics="cider")
    assert (found, len(list(folder.iterdir()))) == (expected, 3)
    assert parquet.read_table(folder)["CIDEr"].to_pylist() == expected.per_item["CIDEr"].tolist()
    with pytest.raises(InputError, match="written to the output"):
        found.per_item  # noqa: B018


def test_tasks_grow_in_step_with_the_shards(client, tmp_path):
    def tasks(shards):
        (folder := tmp_path / str(shards)).mkdir()
        for shard in range(shards):
            write_lines(folder / f"{shard:02}.jsonl", ROWS[shard::shards])
        with distributed.get_task_stream(client) as stream:
            capscore.score(folder / "*.jsonl", metrics="cider", scheduler=client)
        return len(stream.data)

    assert 40 < tasks(40) < 4.5 * tasks(10)


def test_shards_in_an_object_store_with_a_worker_lost(client, tmp_path, monkeypatch):
    server = pytest.importorskip("moto.server").ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    s3fs = pytest.importorskip("s3fs")
    server.start()
    settings = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    client.register_plugin(distributed.Environ(settings))
    (fuse := tmp_path / "fuse").touch()

    class Fatal(Cider):
        def statistics(self, *arguments):
            with contextlib.suppress(FileNotFoundError):
                fuse.unlink()
                os._exit(1)
            return super().statistics(*arguments)

    try:
        store = s3fs.S3FileSystem(skip_instance_cache=True)
        store.mkdir("captions")
        for number, part in enumerate(roads.parts(ROWS)):
            store.put_file(write_lines(tmp_path / "part", part), f"captions/in/{number}.jsonl")
        options = {"metrics": ["bleu", Fatal()], "scheduler": client}
        found = capscore.score("s3://captions/in/*.jsonl", **options)
        assert not fuse.exists()
        assert_identical(found, capscore.score(ROWS, metrics=["bleu", Fatal()]))
        capscore.score("s3://captions/in", output="s3://captions/out/*.jsonl", **options)
        written = b"".join(map(store.cat_file, sorted(store.find("captions/out")))).splitlines()
        assert [json.loads(line)["CIDEr"] for line in written] == found.per_item["CIDEr"].tolist()
    finally:
        server.stop()
