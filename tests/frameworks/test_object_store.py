"""Reading from S3, on a stand-in that listens on the loopback address."""

import itertools

import pytest

import capscore
from capscore import InputError
from corpora import generate, records
from layout_samples import json_lines

moto = pytest.importorskip("moto.server")
s3fs = pytest.importorskip("s3fs")

ROWS = records(*generate(30))
_BUCKETS = itertools.count()


@pytest.fixture(scope="module")
def settings():
    server = moto.ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    settings = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in settings.items():
            patch.setenv(name, value)
        s3fs.S3FileSystem.clear_instance_cache()
        yield settings
        s3fs.S3FileSystem.clear_instance_cache()
    server.stop()


class Bucket:
    """Writes as another program would, behind the back of capscore's file system."""

    def __init__(self):
        self._store = s3fs.S3FileSystem(skip_instance_cache=True)
        self._name = f"captions-{next(_BUCKETS)}"
        self._store.mkdir(self._name)
        self.url = f"s3://{self._name}"

    def put(self, key, content):
        body = content if isinstance(content, bytes) else json_lines(content).encode()
        self._store.call_s3("put_object", Bucket=self._name, Key=key, Body=body)


@pytest.fixture
def bucket(settings):
    return Bucket()


@pytest.fixture(params=["here", "on a cluster"])
def scheduler(request, settings):
    if request.param == "here":
        yield None
        return
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.Client(host="127.0.0.1", env=settings, **options) as client:
        yield client


def scores(source, scheduler=None, **options):
    return dict(capscore.score(source, metrics="rouge-l,cider", scheduler=scheduler, **options))


def test_each_call_lists_and_reads_afresh(bucket, scheduler):
    for source in f"{bucket.url}/a/*.jsonl", f"{bucket.url}/b":
        folder = source.split("/")[3]
        bucket.put(f"{folder}/0.jsonl", ROWS[:10])
        assert scores(source, scheduler) == scores(ROWS[:10])
        bucket.put(f"{folder}/1.jsonl", ROWS[10:20])
        assert scores(source, scheduler) == scores(ROWS[:20])
        bucket.put(f"{folder}/1.jsonl", ROWS[10:])
        assert scores(source, scheduler) == scores(ROWS)


@pytest.mark.parametrize("marker", ["run/", "run", "run_$folder$"])
def test_an_empty_key_that_marks_a_folder(bucket, marker):
    for key in marker, marker.replace("run", "run/split=test"), "run/_SUCCESS":
        bucket.put(key, b"")
    bucket.put("run/split=test/0.jsonl", ROWS)
    for source in "run", "run/", "run/*", "run/**":
        assert scores(f"{bucket.url}/{source}") == scores(ROWS)


def test_attempts_that_spark_gave_up_are_not_read(bucket):
    bucket.put("run/0.jsonl", ROWS[:10])
    bucket.put("run/_temporary/0/attempt_1/1.jsonl", ROWS[10:])
    for source in "run", "run/**", "run/**/*.jsonl":
        assert scores(f"{bucket.url}/{source}") == scores(ROWS[:10])


def test_a_delta_lake_table_is_refused(bucket):
    bucket.put("table/part-0.parquet", b"")
    bucket.put("table/_delta_log/00000000000000000000.json", [{"remove": {}}])
    for source in "table", "table/*.parquet":
        with pytest.raises(InputError, match="Delta Lake"):
            scores(f"{bucket.url}/{source}")
