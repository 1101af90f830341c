"""Records' own times. GNU date gives the expected seconds."""

import datetime
import subprocess

import pytest

from investigate.steps import grep, ingest, objects, texts
from keysieve import archive
from keysieve.query import Period, Query, QueryError, moment
from keysieve.readers import Clock, InputError, ReadOptions, Record, read, time_zone
from support import keysieve, refusal, shared
from support.archive import found, write

JSON = b'{"kind":"json"}'
LOG = "".join(
    f"2024-01-{day}T{time}Z hit\n" for day in (30, 31) for time in ("00:00:00", "23:59:59")
)


def seconds(text):
    return int(subprocess.check_output(["date", "-u", "-d", text, "+%s"]))


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("2024-01-31T08:30:05Z a", "2024-01-31 08:30:05"),
        ("2024-01-31T08:30:05.123456+01:00 host sshd[1]: a", "2024-01-31 08:30:05 +0100"),
        ("<34>1 2024-01-31T08:30:05-0530 host", "2024-01-31 08:30:05 -0530"),
        ("2024-01-31 08:30:05,123 - INFO - until 2025-01-01 00:00:00", "2024-01-31 08:30:05"),
        ("2024/01/31 08:30:05 [error] 1#1", "2024-01-31 08:30:05"),
        ('10.0.0.1 - - [31/Jan/2024:08:30:05 -0700] "GET /"', "2024-01-31 08:30:05 -0700"),
        ("[Sun Dec 04 04:47:44 2005] [notice] a", "2005-12-04 04:47:44"),
        ("[Wed Jan 31 08:30:05.123456 2024] [core:error]", "2024-01-31 08:30:05"),
        ("Jan  3 08:30:05 host sshd[2024]: a", "2024-01-03 08:30:05"),
        ("Dec 31 23:59:59 host a", "2023-12-31 23:59:59"),
        ("Feb 29 00:00:00 host a", "2020-02-29 00:00:00"),
        ("Jan 31, 2024 12:30:05 AM org.apache", "2024-01-31 00:30:05"),
        ("type=SYSCALL msg=audit(1706689805.123:4): a", "@1706689805"),
        ("1706689805.123 12 10.0.0.1 TCP_MISS", "@1706689805"),
        (
            '{"expires": "2030-01-01T00:00:00Z", "@timestamp": "2024-01-31T08:30:05Z"}',
            "@1706689805",
        ),
        ('{"__REALTIME_TIMESTAMP": "1706689805123456"}', "@1706689805"),
        ('{"log": "a", "time": "2024-01-31T08:30:05.123456789Z"}', "@1706689805"),
        ('{"ts": 1706689805.5}', "@1706689805"),
        ('{"time": 1706689805123}', "@1706689805"),
        ('{"time": 12, "expires": "2030-01-01T00:00:00Z"}', None),
        ("2024-13-45T08:30:05Z a", None),
        ("\tat Main.run(Main.java:12)", None),
    ],
)
def test_the_usual_forms_are_read(line, meant):
    record = Record(line.encode(), JSON if line.startswith("{") else b"")
    assert Clock().time_of(record, seconds("2024-02-01")) == (meant and seconds(meant))


@pytest.mark.parametrize("name", ["Apache_2k.log", "Linux_2k.log", "OpenSSH_2k.log"])
def test_every_line_of_the_real_logs_has_its_time(name):
    records = list(read(str(shared(f"logs/{name}")), ReadOptions()))
    stamps = [r.text()[1:25] if name[0] == "A" else f"{r.text()[:15]} 2005" for r in records]
    dates = subprocess.check_output(
        ["date", "-u", "-f-", "+%s"], input="\n".join(stamps), text=True
    )
    assert [Clock(year=2005).time_of(record) for record in records] == list(map(int, dates.split()))


def test_a_format_and_a_zone_read_the_rest():
    clock = Clock("%d.%m.%Y %T", time_zone("Europe/Berlin"))
    assert clock.time_of(Record(b"x 01.07.2024 12:00:00 a")) == seconds("2024-07-01 10:00")
    assert clock.time_of(Record(b"01.01.2024 12:00:00")) == seconds("2024-01-01 11:00")
    for form in ("%H:%M", "%d %m %Q", "%d %m %d"):
        with pytest.raises(InputError, match="time format"):
            Clock(form)
    with pytest.raises(InputError, match="unknown time zone"):
        time_zone("Mars/Olympus")


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("2024-02..2024-02", "2024-02-01", "2024-02-29 23:59:59"),
        ("2023..2024-01-31T08:30", "2023-01-01", "2024-01-31 08:30:59"),
        ("2024-01-31T08:30:05+01:00..@1706689805", "2024-01-31 07:30:05", "@1706689805"),
    ],
)
def test_a_period_has_both_its_ends(text, first, last):
    assert Period.parse(text) == (seconds(first), seconds(last))


def test_times_ago_and_bad_periods():
    ago = datetime.datetime.now(datetime.UTC) - moment("36h")
    assert ago // datetime.timedelta(hours=1) in (35, 36)
    for query in ("date:2025..2024", "date:2024-02-30..", "date:soon..later", "date:3m.."):
        with pytest.raises(QueryError, match="column 6"):
            Query(query)
    assert not Query('date:"a..b"').uses_time


def test_since_and_until_work_to_the_second_on_a_key_without_epochs(key, store):
    lines = LOG.splitlines()
    ingest(key, store, {"log": LOG + "hit without a time\n"})
    result = grep(store, "hit", "--since", "2024-01-30T23:59:59", "--until", "2024-01-31 23:59:58")
    assert result.stdout.splitlines() == lines[1:3]
    assert "no time could be read in 1 of" in result.stderr
    assert found(key, store, "hit", until=datetime.date(2024, 1, 30)) == lines[:2]
    assert found(key, store, "date:2024-01-31..") == lines[2:]
    assert found(key, store, "hit NOT (date:..2024-01-30 OR without)") == lines[2:]
    ahead = Clock(zone=time_zone("+01:00"))
    assert found(key, store, "hit date:2024-01-31..2024-01-31", clock=ahead) == lines[1:3]
    assert "is after" in refusal("grep", "me.key", store, "a", "--since", "1h", "--until", "2h")


def test_on_a_key_with_epochs_dates_choose_epochs_and_times_choose_records(daily_key):
    write(daily_key, "store", LOG.splitlines(), date=datetime.date(2020, 5, 5))
    write(daily_key, "store", ["2024-01-31T12:00:00Z hit, filed today"])
    day = datetime.date(2020, 5, 5)
    assert found(daily_key, "store", "hit", since=day, until=day) == LOG.splitlines()
    noon = datetime.datetime(2024, 1, 31, 12)
    hits = archive.grep(daily_key, "store", "filed", since=noon, until=noon, own_times=True)
    assert texts(hits) == ["2024-01-31T12:00:00Z hit, filed today"]


def test_a_datetime_alone_chooses_a_whole_epoch_as_it_did_in_the_first_release(daily_key):
    write(daily_key, "store", LOG.splitlines(), date=datetime.date(2020, 5, 5))
    noon = datetime.datetime(2020, 5, 5, 12)
    assert found(daily_key, "store", "hit", since=noon, until=noon) == LOG.splitlines()
    assert found(daily_key, "store", "hit", since=noon, until=noon, own_times=True) == []


def test_date_record_files_each_record_under_its_own_epoch(daily_key):
    daily_key.save("daily")
    with open("log", "w") as log:
        log.write("no time yet\n" + LOG + "\tat hit.run\n")
    result = keysieve("ingest", "daily.pub", "store", "log", "--date", "record")
    assert "no time could be read in 1 record" in result.stderr
    segments = archive.open_store("store").segments().segments
    today = str(datetime.datetime.now(datetime.UTC).date())
    assert {s.epoch: s.records for s in segments} == {"2024-01-30": 2, "2024-01-31": 3, today: 1}
    last = datetime.datetime(2024, 1, 31, 23, 59, 59)
    assert found(daily_key, "store", "hit", since=last, own_times=True) == [
        LOG.splitlines()[-1],
        "\tat hit.run",
    ]
    assert ingest(daily_key, "store", ["log"], date="record").records == 0
    assert texts(archive.export(daily_key, "store"))[1:5] == LOG.splitlines()
    assert "epochs" in refusal("ingest", "me.pub", "other", "log", "--date", "record")


def test_a_sender_seals_the_times_that_it_was_told_how_to_read(key):
    with open("log", "w") as log:
        log.write("31.01.2024 09:30:05 hit\n")
    options = ("--time-format", "%d.%m.%Y %H:%M:%S", "--zone", "+01:00")
    keysieve("ingest", "me.pub", "sealed", "log", *options)
    keysieve("ingest", "me.pub", "plain", "log")
    for store, given, time in (
        ("sealed", (), "2024-01-31T08:30:05Z"),
        ("plain", options, "2024-01-31T08:30:05Z"),
        ("plain", (), None),
    ):
        assert objects(grep(store, "hit", "--json", *given))[0]["time"] == time


@pytest.mark.parametrize(("date", "warned"), [("2024-01", True), ("2024-01-01", False)])
def test_a_month_on_a_daily_key_is_warned_of(daily_key, date, warned):
    daily_key.save("daily")
    said = keysieve("ingest", "daily.pub", "store", "-", "--date", date, input="a line\n").stderr
    assert ("all records get 2024-01-01" in said) == warned
