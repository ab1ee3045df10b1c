"""Tests saekin-cli's import of records in CSV and JSON."""

import json

import pytest
from processes import RULES, SHOP_RULES
from tool import MISTAKE, REFUSED, cli, exported

CSV = 'id,email,address.city,zip\n1001,a@x,서울,01234\n1002,b@x,"Rome, ""IT""\nEU",\n'
RECORDS = [
    {"id": "1001", "email": "a@x", "address": {"city": "서울"}, "zip": "01234"},
    {"id": "1002", "email": "b@x", "address": {"city": 'Rome, "IT"\nEU'}},
]
LINES = "\n".join(json.dumps(record, ensure_ascii=False) for record in RECORDS)
SEMICOLONS = CSV.replace(",", ";").replace("Rome;", "Rome,")
TABS = SEMICOLONS.replace(";", "\t")
SAME_RECORDS = [
    ("a.csv", CSV.encode(), []),
    ("A.CSV", CSV.replace("\n", "\r\n").encode("utf-8-sig"), []),
    ("a.csv", CSV.replace("\n", "\r").strip().encode(), []),
    ("a.csv", SEMICOLONS.encode(), []),
    ("a.csv", f"sep=;\n{SEMICOLONS}".encode(), []),
    ("a.txt", TABS.encode("utf-16"), ["--format=csv", "--encoding=UTF-16"]),
    ("a.csv", CSV.encode("cp949"), ["--encoding", "CP949"]),
    ("a.csv", f"\n{CSV},,,\n\n".replace("zip", "zip,").replace(",a@x,", ", a@x ,").encode(), []),
    ("a.csv", CSV.replace("id,email,address.city", "ID,Email,Address.City").encode(), []),
    ("a.csv", f"Users,,,\n{CSV}".encode(), ["--skip-lines", 1]),
    ("a.jsonl", LINES.replace("\n", "\r\n\r\n").encode("utf-8-sig"), []),
    ("a.json", json.dumps(RECORDS).encode(), []),
    ("a.json", json.dumps(RECORDS, indent=2).encode(), []),
    ("a.json", "\n".join(json.dumps(record, indent=2) for record in RECORDS).encode(), []),
]
UNUSABLE_FILES = [
    ("a.csv", CSV.encode("utf-16"), "--encoding"),
    ("a.csv", CSV.encode("cp949"), "line 2: this is not text in UTF-8"),
    ("a.csv", f"Users\n{CSV}".encode(), "--skip-lines"),
    ("a.csv", b"id,email,email\n1,a,b\n", 'more than one column for "email"'),
    ("a.csv", b"id,a;b\n1,2\n", "--delimiter"),
    ("a.csv", b'id,a\n1,x\n2,"open\n3,y\n', "line 3: a quote is not closed"),
    ("a.csv", b'id,a\n1,x\n2,5" disk\n', "line 3: a quote is misplaced"),
    ("a.csv", b"id" + b"," * 20_000, "at most 16384 cells"),
    ("a.json", b'[{"id":1},\n{"id":2}', "cut short"),
    ("a.json", b'[{"id":1},\n{"id":2', "line 2: this object is not closed"),
]


@pytest.fixture
def load(tmp_path):
    def import_file(server, name, contents, *flags, key="user::%id%", code=0):
        (tmp_path / name).write_bytes(contents)
        return cli(server, "import", tmp_path / name, "--key", key, *flags, code=code)

    return import_file


def test_files_as_people_save_them_give_the_same_records(start, load):
    server = start("--rules", RULES)
    client = server.connect()
    for name, contents, flags in SAME_RECORDS:
        assert load(server, name, contents, *flags).text.endswith("2 stored, 0 refused\n"), contents
        found = [json.loads(client.get(b"user-by-email::" + email)) for email in (b"a@x", b"b@x")]
        assert found == RECORDS, contents
        cli(server, stdin=b"delete user::1001\ndelete user::1002")
    assert cli(server, "incr", "seq::user").text == "1003\n"


def test_an_unusable_file_is_explained_and_changes_nothing(saekin, client, load):
    for name, contents, words in UNUSABLE_FILES:
        assert words in load(saekin, name, contents, code=MISTAKE).errors
    for key in "user", "user::%id", "#UUID#":
        assert "--key" in load(saekin, "a.csv", CSV.encode(), key=key, code=MISTAKE).errors
    assert client.stat("curr_items") == 0


def test_each_refused_line_is_named_with_its_reason(start, load):
    server = start("--rules", RULES)
    rows = {
        "1,a@x,1,TRUE,[1]": None,
        "2,A@X,,,": 'rule "email::"',
        "1,b@x,,,": "an earlier line has the same key",
        ",c@x,,,": 'needs the field "id"',
        "1.23457E+11,,,,": "rounded",
        '3,,"1,5",,': "not a plain number",
        "4,,,yes,": "not true or false",
        "5,,,,{": "not valid JSON",
        "6,d@x": "only 2",
        "7,,,,,more": "cell 6",
        "8.0,,,,": "decimal point",
        "a:b,,,,": "no id",
        "id,email,age,ok,tags": "repeats the header",
    }
    contents = "\n".join(["id,email,age,ok,tags", *rows]).encode()
    types = "--number age --boolean ok --json tags".split()
    result = load(server, "a.csv", contents, *types, code=REFUSED)
    reasons = dict(line.split(": ", 1) for line in result.errors.splitlines())
    for number, words in enumerate(rows.values(), 2):
        assert words in reasons[f"line {number}"] if words else f"line {number}" not in reasons
    assert "1 stored, 12 refused" in result.text
    assert cli(server, "get", "user::1").text == (
        '{"id":"1","email":"a@x","age":1,"ok":true,"tags":[1]}'
    )
    grouped = load(server, "a.csv", b"id;n\n1;1.200\n2;1.25", "--number", "n", code=REFUSED)
    assert "thousands" in grouped.errors and "1 stored" in grouped.text


def test_a_dry_run_checks_fields_and_writes_nothing(start, load):
    server = start("--rules", RULES)
    lines = b'{"id":5000}\n{"id":2,"email":1.5}\n[]\n{"id":1.5}'
    result = load(server, "a.jsonl", lines, "--dry-run", code=REFUSED)
    assert "seq::user would issue only ids above 5000" in result.text
    assert "dry run: 1 to write, 3 refused" in result.text
    assert 'line 2: user::2: rule "email::"' in result.errors
    assert len(exported(server)) == 2


def test_the_rules_give_columns_their_types_and_records_their_sequences(start, load, tmp_path):
    server = start("--rules", SHOP_RULES)
    load(server, "a.csv", b"name\nMinji\nLily\n", key="#MONO_INCR[2001]#")
    orders = b"No,Customer,Amount,Placed,Status\n70,2002,9000,1,paid\n"
    load(server, "a.csv", orders, key="order::%no%")
    assert cli(server, "get", "2002::주문::값").text == "9000"
    assert cli(server, stdin=b"incr seq::customer\nincr seq::order").text == "2003\n71\n"

    (tmp_path / "rules").write_text(SHOP_RULES.read_text().replace("seq::order", "tickets"))
    server = start("--rules", tmp_path / "rules")
    order = "a.json", b'{"id":70}'
    assert "--sequence" in load(server, *order, key="order::%id%", code=MISTAKE).errors
    load(server, *order, "--sequence", "none", key="order::%id%", code=MISTAKE)
    load(server, *order, "--no-sequence", key="order::%id%")
    assert cli(server, "incr", "tickets").text == "1\n"
    load(server, *order, "--sequence", "tickets", key="order::%id%")
    assert cli(server, "incr", "tickets").text == "71\n"


def test_nothing_bypasses_a_rule_or_uses_up_a_sequence_unnoticed(start, load):
    server = start("--rules", SHOP_RULES)
    totals = load(server, "a.csv", b"id,name\n1001,a\nTotal,b\n", key="%id%", code=REFUSED)
    assert "line 3" in totals.errors and "1 stored, 1 refused" in totals.text
    assert "cache items" in load(server, "a.csv", b"id\n1\n", key="order:%id%").errors
    for header in (b"phones", b"phones.0.number"):
        arrays = load(server, "a.csv", b"id,%s\n1,2\n" % header, key="%id%", code=MISTAKE)
        assert "--json phones" in arrays.errors
    phones = b'id,phones\n1,"[{""number"":""2""}]"\n'
    load(server, "a.csv", phones, "--json", "phones", key="%id%")
    assert cli(server, "get", "phone::2").text == "1"

    load(server, "a.json", b'{"id":999999,"placed":"x","customer":1}', key="order::%id%", code=3)
    load(server, "a.json", b'{"id":18446744073709551615}', key="order::%id%", code=MISTAKE)
    assert cli(server, "incr", "seq::order").text == "1\n"


def test_an_import_that_evicts_says_so(start, load):
    rows = b"id,text\n" + b"".join(b"%d,%s\n" % (number, b"x" * 9000) for number in range(1000))
    assert "has evicted" in load(start("-m", 4), "a.csv", rows).errors


def test_options_set_the_items_properties_and_keep_existing_ones(start, load):
    server = start("--collections", "a.b")
    flags = "-c a.b --flags 9 --ttl 500 --keep-existing".split()
    cli(server, "set", "1%", "old", "-c", "a.b")
    result = load(server, "a.jsonl", b'{"a":{"b":1}}\n{"a":{"b":2}}', *flags, key="%a.b%%%")
    assert result.text == "1 stored, 1 left as they were, 0 refused\n"
    old, new = (item for item in map(json.loads, exported(server)) if "key" in item)
    assert old["text"] == "old" and (new["key"], new["flags"], "expires" in new) == ("2%", 9, True)


def test_many_refusals_do_not_stall_the_pipeline(start, load):
    server = start("--rules", RULES)
    lines = b"".join(b'{"id":%d,"email":"%d"}\n' % (n, n % 6000) for n in range(12000))
    result = load(server, "a.jsonl", lines, code=REFUSED)
    assert "6000 stored, 6000 refused" in result.text
    assert result.errors.count('rule "email::"') == 6000
