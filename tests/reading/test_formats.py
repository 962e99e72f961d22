"""One table, saved in each ordinary way."""

import io
import os
import zipfile

import numpy as np
import pandas as pd
import pytest
from examples import read

from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_FILE_BYTES, MAX_ROWS
from boems_core.data.export import to_csv, to_download
from boems_core.reading.files.source import Upload
from boems_core.reading.loading import load_dataset
from boems_core.reading.options import ReadOptions

CLEAN = pd.DataFrame(
    {"date": pd.date_range("2020-01-01", periods=30), "Größe": np.random.default_rng(0).normal(5, 9, 30).round(2)}
)


def save_xls(path):
    import xlwt

    book = xlwt.Workbook()
    sheet, styles = book.add_sheet("Data"), [xlwt.easyxf(num_format_str="yyyy-mm-dd"), xlwt.easyxf()]
    for row, cells in enumerate([CLEAN.columns, *CLEAN.itertuples(index=False)]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell, styles[column])
    book.save(path)


def save_on_later_sheet(path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["Figures for January", "Provisional"]}).to_excel(book, sheet_name="Notes", index=False)
        CLEAN.to_excel(book, sheet_name="Data", index=False, startrow=3, startcol=2)


SAVES = {
    "plain.csv": lambda path: CLEAN.to_csv(path, index=False),
    "indexed.csv": CLEAN.to_csv,
    "tabs.tsv": lambda path: CLEAN.to_csv(path, index=False, sep="\t"),
    "german.csv": lambda path: CLEAN.to_csv(path, index=False, sep=";", decimal=",", date_format="%d.%m.%Y"),
    "quoted.csv": lambda path: CLEAN.to_csv(path, index=False, quoting=1, lineterminator="\r\n"),
    "old_mac.csv": lambda path: CLEAN.to_csv(path, index=False, lineterminator="\r"),
    "marked.csv": lambda path: CLEAN.to_csv(path, index=False, encoding="utf-8-sig"),
    "unicode.txt": lambda path: CLEAN.to_csv(path, index=False, sep="\t", encoding="utf-16"),
    "newest_first.csv": lambda path: CLEAN[::-1].to_csv(path, index=False),
    "shuffled.csv": lambda path: CLEAN.sample(frac=1, random_state=0).to_csv(path, index=False),
    "aligned.txt": lambda path: path.write_text(CLEAN.to_string(index=False), encoding="utf-8"),
    "book.xlsx": lambda path: CLEAN.to_excel(path, index=False),
    "later_sheet.xlsx": save_on_later_sheet,
    "book.xls": save_xls,
    "book.ods": lambda path: CLEAN.to_excel(path, index=False),
    "columns.parquet": CLEAN.to_parquet,
    "dated.parquet": CLEAN.set_index("date").to_parquet,
}


@pytest.mark.parametrize("name", SAVES)
def test_each_way_of_saving_gives_the_same_table(boems, tmp_path, name):
    SAVES[name](tmp_path / name)
    assert boems("read", tmp_path / name).stdout == CLEAN.to_csv(index=False, lineterminator="\n")


def test_a_sheet_can_be_chosen_and_a_wrong_one_lists_the_others(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "two.xlsx") as book:
        CLEAN.to_excel(book, sheet_name="North", index=False)
        CLEAN[:10].to_excel(book, sheet_name="South", index=False)
    assert len(load_dataset(path, ReadOptions(sheet="south"))) == len(load_dataset(path, ReadOptions(sheet="2"))) == 10
    with pytest.raises(InputError, match=r"North.*South"):
        load_dataset(path, ReadOptions(sheet="West"))


def test_titles_units_blanks_and_footers_are_skipped_with_a_note():
    rows = [f"{year},,{year % 7}.5" for year in range(2000, 2012)]
    data = read("Yearly sales", "# draft", "", "year,,sales", ",,(EUR)", *rows[:5], ",,", *rows[5:], "Source: the shop")
    assert data.y.tolist() == [year % 7 + 0.5 for year in range(2000, 2012)]
    assert "above" in " ".join(data.notes) and "Source" in " ".join(data.notes)


def test_a_lone_number_among_many_titles_does_not_open_the_table():
    titles = ["Review,,", "0,,", "Released in May,,", "Next in June,,", "Table seven,,", "All sectors,,"]
    assert read(*titles, "date,coal,wind", *(f"2020-01-{13 + i},{i},{i * i}" for i in range(9))).target == "coal"


def test_without_a_header_columns_are_numbered_and_the_last_is_the_target():
    data = read(*(f"{i * 7 % 5} {i * 3 % 11} {i * i}" for i in range(12)))
    assert ([column.name for column in data.inputs], data.target, len(data)) == (["1", "2"], "3", 12)


def test_repeated_names_stay_apart():
    lines = ("x,value,value", *(f"{i / 2},{i * i},{-i}" for i in range(10)))
    assert read(*lines, x=("x",), y="2").y[-1] == 81
    assert read(*lines, x=("x",), y="3").y[-1] == -9


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\n \n", "empty"),
        (b"\x89PNG\r\n\x1a\n" + np.random.default_rng(0).bytes(500), "not a table|binary"),
        (b"PK\x03\x04 cut short", "cannot be opened"),
        (b"x,y\n", "no rows"),
        (b"x,y\n1,2\n2,3\n", "at least 8"),
        (b"x,y\n" + b"".join(b"%d.5,7\n" % i for i in range(9)), "constant"),
        (b"1\n" * (MAX_ROWS + 2), "1,000,000"),
        (b"1\n" * (MAX_ROWS + 2_000), "1,000,000"),
    ],
    ids=range(9),
)
def test_an_unusable_file_names_its_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        load_dataset(Upload("data.csv", content))


def test_a_spreadsheets_empty_rows_do_not_count_towards_the_limit():
    rows = b"x,y\n" + b"".join(b"%d.5,%d\n" % (i, i * i) for i in range(9))
    assert len(load_dataset(Upload("data.csv", rows + b",\n" * 1_048_000))) == 9


def test_files_past_the_limit_are_refused_unread(tmp_path):
    (path := tmp_path / "huge.csv").touch()
    os.truncate(path, MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="200 MB"):
        load_dataset(path)
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        book.write(path, "xl/worksheets/sheet1.xml")
    with pytest.raises(InputError, match="200 MB"):
        load_dataset(Upload("small.xlsx", packed.getvalue()))


def test_exported_text_never_runs_as_a_formula():
    frame = pd.DataFrame({"=name": ["=1+1", "@SUM(A1)", "-x", "plain"], "value": [-1.5, 2, 3, 4]})
    assert to_csv(frame).split() == ["'=name,value", "'=1+1,-1.5", "'@SUM(A1),2.0", "'-x,3.0", "plain,4.0"]


def test_a_download_keeps_its_accents_in_excel_and_has_no_infinity():
    frame = pd.DataFrame({"Größe": [np.inf, 1.5], "mixed": ["é", -np.inf]})
    assert to_download(frame) == b"\xef\xbb\xbf" + "Größe,mixed\n,é\n1.5,\n".encode()


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("sprzedaż", "cp1250"), ("销售额", "gb18030"), ("매출액", "cp949"), ("température", "mac-roman")],
)
def test_an_encoding_can_be_named_and_a_guess_is_never_silent(name, encoding):
    file = Upload("data.csv", CLEAN.rename(columns={"Größe": name}).to_csv(index=False).encode(encoding))
    named, guessed = load_dataset(file, ReadOptions(encoding=encoding)), load_dataset(file)
    assert (named.target, named.notes, guessed.fingerprint) == (name, (), named.fingerprint)
    assert encoding in guessed.notes[0]
    with pytest.raises(InputError, match=r"no column.*--encoding"):
        load_dataset(file, ReadOptions(y=name))
    with pytest.raises(InputError, match="not written in utf-8"):
        load_dataset(file, ReadOptions(encoding="utf-8"))


@pytest.mark.parametrize("name", ["Sales £", "año", "temp °C", "µg/m³", "crème", "–±§"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
def test_a_western_spreadsheets_letters_need_no_option(name, encoding):
    content = CLEAN.rename(columns={"Größe": name}).to_csv(index=False).encode(encoding)
    assert load_dataset(Upload("data.csv", content)).target == name
