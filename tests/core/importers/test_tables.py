import pytest

from paceline_core import limits
from paceline_core.errors import PacelineError
from paceline_core.importers.read import read
from paceline_core.importers.source import Options

CLEAN = "name,batch,value,unit\ncafé,1,1038.5,samples/sec\ngru,16,0.75,µs\n"
EXPECTED = [("café", {"batch": 1}, "samples/sec", 1038.5), ("gru", {"batch": 16}, "µs", 0.75)]
SIDES = """### Layer = 1, bidirectional = False

| API | Our PR (sample/sec) | MASTER (sample/sec) | DIFF (sample/sec) | Relative DIFF |
|---|---|---|---|---|
|**lstm** |1200 |1250 |-50 |-4.00%

### Layer = 5, bidirectional = True

| API | Our PR (sample/sec) | MASTER (sample/sec) |
|---|---|---|
|a \\| b |300 |250 |
|gru |OOM
"""


@pytest.mark.parametrize(
    "saved",
    [
        *(CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").replace("1038", "1.038"),
        CLEAN.replace("1038.5", '"1,038.5"'),
        CLEAN.replace("1038.5", "1\u202f038.5"),
        CLEAN.replace("1038.5", "1.0385E+03"),
        CLEAN.replace("name,batch,value,unit", "NAME,Batch,Value,UNIT"),
        CLEAN.replace("samples/sec", "Images per second"),
        CLEAN.replace("gru", "\x1b[91mgru\x1b[0m"),
        CLEAN.replace("\n", "\n,,,\n\n"),
        f"Nightly results, March\n\n{CLEAN}# the end\nTotal,,1039.25,\n",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(rows, saved):
    assert rows(saved) == EXPECTED


@pytest.mark.parametrize(
    ("cells", "options", "values"),
    [
        (["1,234", "0,5"], {}, [1.234, 0.5]),
        (["1,234", "0.5"], {}, [1234, 0.5]),
        (["1.234", "2.000,5"], {}, [1234, 2000.5]),
        (["1,234", "12"], {"decimal": "point"}, [1234, 12]),
        (["1,234", "12"], {"decimal": "comma"}, [1.234, 12]),
        (["1.5 ms", "990 ± 4 us"], {}, [1.5, 990]),
    ],
)
def test_other_values_settle_the_decimal_mark(rows, cells, options, values):
    text = "name;value\n" + "".join(f"n{i};{cell}\n" for i, cell in enumerate(cells))
    assert rows(text, ["value"], unit="ms", **options) == [(value,) for value in values]


@pytest.mark.parametrize(
    "written",
    [
        "2024-02-17T10:30:00Z",
        "2024-02-17 11:30+01:00",
        "2024/02/17 10:30",
        "17.02.2024 10:30",
        "2/17/24 10:30 AM",
        "17/02/2024 10:30",
        "Sat, 17 Feb 2024 11:30:00 +0100",
        "Feb 17, 2024 11:30 GMT+0100",
        "1708165800",
        "1708165800000",
        "45339.4375",
    ],
)
def test_dates_are_read_in_their_common_spellings(rows, written):
    text = f"name;value;time\na;1;{written}\n"
    assert rows(text, ["time"], unit="s") == [("2024-02-17T10:30:00+00:00",)]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("offset", [2**20 - 1, 3 * 2**20])
def test_the_only_accent_may_come_late_or_between_two_blocks(found, encoding, offset):
    start = "name,value\n" + f"{' ' * 996}a,1\n" * (offset // 1000 - 1)
    result = found(f"{start.ljust(offset - 1)}\né,2\n".encode(encoding), unit="s")
    assert [each["name"] for each in result.results()] == ["a", "é"]
    assert any("Windows-1252" in note for note in result.notes) == (encoding == "cp1252")


@pytest.mark.parametrize("ending", [b"\0", b"\x81"])
def test_a_file_that_stops_being_text_is_refused(found, ending):
    with pytest.raises(PacelineError, match="not a text file"):
        found(b"name,value\n" + (b"a,1".rjust(999) + b"\n") * 2000 + ending, unit="s")


def test_an_encoding_that_the_text_mentions_is_not_obeyed(rows):
    assert rows(f"# encoding: cp1252\n{CLEAN}") == EXPECTED


def test_signs_that_markdown_would_take_for_emphasis_stay_in_a_name(rows):
    text = "| Op | Time (ms) |\n|-|-|\n| conv 3*3*64 | 1 |\n| _plus_ | 2 |\n"
    assert rows(text, ["name"]) == [("conv 3*3*64",), ("_plus_",)]


def test_thousands_between_commas_are_presumed_aloud(found):
    result = found('name,value\na,"1,038"\nb,683\n', unit="ms")
    assert [each["value"] for each in result.results()] == [1038, 683]
    assert "--decimal comma" in result.notes[0]


def test_parameters_are_typed_where_that_loses_nothing(rows):
    text = "name;value;lr;drop;python;fused\na;1;1E-03;0,5;3.10;TRUE\nb;1,5;;;;\n"
    params = {"lr": 0.001, "drop": 0.5, "python": "3.10", "fused": True}
    assert rows(text, ["params"], unit="s") == [(params,), ({},)]


def test_other_dates_settle_whether_the_day_comes_first(rows):
    text = "name,value,time\na,1,01/02/2024\nb,1,13/02/2024\n"
    assert rows(text, ["time"], unit="s")[0] == ("2024-02-01T00:00:00+00:00",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name;value;unit\na;12;s\nb;1,234;s\n", r"line 3: 1,234 may be 1234 .*--decimal"),
        ("name,value,unit,time\na,1,s,01/02/2024\n", r"line 2: .*--dates day-first"),
        ("name,value,unit,time\na,1,s,March\n", "line 2: 'March' isn't a date"),
        ("name,value,unit,time\na,1,s,March 2024\n", "line 2: 'March 2024' isn't a date"),
        ("name,value,unit\na,fast,s\n", "line 2: 'fast' isn't a number"),
        ("name,value,unit\na,3.2x faster,s\n", "line 2: .* is a ratio.*Import the times"),
        ("name,unit,value\na,s,1,5\n", "line 2: 4 cells, and the header has 3"),
        ("name,value\na,1\n", "line 2: 'value' has no unit.*--unit"),
        ("name,value,unit\n,1,s\n", "line 2: the row has no name"),
        (f"name,value,unit\n{'n' * 301},1,s\n", "line 2: name: .*300"),
        ("name,value,value,unit\na,1,2,s\n", "two columns are headed 'value'"),
        ('name,value,unit\na,1,s\n"b,2,s\nc,3,s\n', "line 3: .*closing quote"),
        ("name,value,unit\n", "holds no results"),
        ('{"items": [\n{"name"', "line 2: not valid JSON"),
        ("", "empty"),
        (b"PK\x03\x04\0\0", "not a text file"),
        ("Dear all\nit is fast now\n", "not a format that Paceline reads"),
        (SIDES, r"'Our PR \(sample/sec\)', 'MASTER \(sample/sec\)'\. Choose with --column"),
    ],
)
def test_what_is_unclear_is_refused_by_line_and_cause(found, text, message):
    with pytest.raises(PacelineError, match=message):
        found(text)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "big").open("wb") as file:
        file.truncate(limits.IMPORT_BYTES + 1)
    with pytest.raises(PacelineError, match="limit of 200 MB"):
        read(tmp_path / "big", Options())


def test_values_that_cannot_be_charted_are_passed_over_by_name(found):
    result = found("name,value\na,0\nb,-1\nc,NaN\nd,\ne,2\n", unit="s")
    assert len(result) == 1
    assert result.remarks() == [
        "Passed over 2, not positive and finite: a, b",
        "Passed over 2, with no value: c, d",
    ]


def test_repeats_at_a_commit_give_their_median_in_one_unit(rows):
    text = "name,value,unit,commit\na,990,ns,c1\na,1.1,µs,c1\na,5,us,c1\na,2,us,c2\n"
    assert rows(text, ["commit", "value", "unit"]) == [("c1", 1100, "ns"), ("c2", 2000, "ns")]


def test_markdown_headings_give_parameters_and_units(rows):
    assert rows(SIDES, columns=["pr"]) == [
        ("lstm", {"layer": 1, "bidirectional": False}, "samples/sec", 1200),
        ("a | b", {"layer": 5, "bidirectional": True}, "samples/sec", 300),
    ]


def test_a_blank_label_repeats_the_one_above_and_a_blank_value_does_not(rows):
    text = "Net | batchsize | new\uff08a\uff09| old\n- | :-: | -:\n"
    text += "vgg |1 |3.5 |3\n |2 |4.5 |4\n |4 | |5\n"
    assert rows(text, ["name", "params", "value"], columns=["new(a)"], unit="img/s") == [
        ("vgg", {"batchsize": 1}, 3.5),
        ("vgg", {"batchsize": 2}, 4.5),
    ]


def test_a_column_for_each_network_names_its_cases(rows):
    text = "| Batch | Alexnet | VGG 16 |\n|-|-|-|\n| 8 | 90.5 | 12 |\n"
    assert rows(text, columns=["*"], unit="img/s") == [
        ("Alexnet", {"batch": 8}, "samples/sec", 90.5),
        ("VGG 16", {"batch": 8}, "samples/sec", 12),
    ]


def test_plain_headings_keep_tables_apart(rows):
    table = "| Net | Time (ms) |\n|-|-|\n| vgg | {} |\n"
    text = f"# Results\n## CPU\n{table.format(9)}\n## GPU\n{table.format(2)}"
    assert rows(text, ["params", "value"]) == [({"section": "CPU"}, 9), ({"section": "GPU"}, 2)]
