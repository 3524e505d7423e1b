"""Cells keep their meaning: amounts, words that look like gaps, years as row names, and letters."""

import pytest

from scoring.reading import read_table
from scoring.reading.options import Reading, ReadOptions
from tests.scoring.preparing.tables import kaggle_files, people, prepare, prepare_own
from tests.scoring.reading.files import refusal_of
from tests.scoring.reading.test_frames import file


def column(cells, form=","):
    return read_table(file([["k", "x"], *([f"k{row}", cell] for row, cell in enumerate(cells))], form))


@pytest.mark.parametrize(
    ("form", "cells", "numbers"),
    [
        (",", ["$1,500", "$870", "$2,040"], [1500, 870, 2040]),
        ("\t", ["£1,500", "£2,040", "NA"], [1500, 2040, None]),
        (",", [" $1,500.25 ", " $(870.00)", " $-   ", "($5)", "-$5", "$-5"], [1500.25, -870, 0, -5, -5, -5]),
        (";", ["1.500 €", "870 €", "2.040\u00a0€"], [1500, 870, 2040]),
        ("\t", ["1.500 €", "2.040 €"], [1500, 2040]),
        (";", ["1 500,50 zł", "-870,00 zł"], [1500.5, -870]),
        (";", ["R$ 1.500,00", "R$ 7,25"], [1500, 7.25]),
        (";", ["CHF 1'500.50", "CHF 7.25"], [1500.5, 7.25]),
        (",", ["$3.459", "$3.129"], [3.459, 3.129]),
        (",", ["8%", "12.5%", "-3%", "0"], [8, 12.5, -3, 0]),
        (";", ["8,25 %", "12,5 %"], [8.25, 12.5]),
        (",", ["1,200.5", "(300)"], [1200.5, -300]),
        ("workbook", ["$1,500", 870], [1500, 870]),
    ],
)
def test_amounts_are_numbers(form, cells, numbers):
    table = column(cells, form)
    assert table.numeric == {"x"}
    assert [cell and float(cell) for cell in table.cells["x"].to_pylist()] == numbers
    assert "“x”" in table.notes[0]


@pytest.mark.parametrize(
    "cells", [["$5", "€5"], ["12%", "0.3"], ["$5", "$5-$10"], ["(1)", "(2)"], ["$", "$$"], ["5%", "5% off"]]
)
def test_mixed_units_and_bands_stay_text(cells):
    table = column(cells)
    assert (table.cells["x"].to_pylist(), table.numeric) == (cells, set())


def test_units_and_totals_frame_amounts_too():
    table = read_table(b"k,x\n,dollars\na,$5\nb,$6\nc,$7\nTotal,$18\n")
    assert table.numbers("x").tolist() == [5, 6, 7]


@pytest.mark.parametrize("word", ["None", "NA", "missing", "-", "N/A"])
@pytest.mark.parametrize("alone_in", [0, 1])
def test_a_word_is_a_gap_only_among_numbers(word, alone_in):
    files = kaggle_files(90)
    for name in ("region", "school"):
        files[alone_in][name] = [word] * len(files[alone_in]["Id"])
    files[1]["wage"] = [word] * 30
    prepared = prepare_own(*files)
    handed_out = (prepared.train, prepared.test)[alone_in]
    assert set(handed_out["region"].to_pylist()) == {word}
    assert set(handed_out["school"].to_pylist()) == {None}
    assert "school" in prepared.source.numeric
    assert "wage" not in prepared.test.column_names


@pytest.mark.parametrize("name", ["", "Unnamed: 0", "...1"])
@pytest.mark.parametrize(
    ("index", "is_kept"),
    [
        (range(1963, 2021), True),
        (range(2020, 1700, -5), True),
        ([1990 + step / 4 for step in range(40)], True),
        (range(199001, 199013), True),
        (range(20240101, 20240131), True),
        (range(2100), False),
        (range(401, 601), False),
        ([1999, 17, 1963, 402], False),
    ],
)
def test_row_names_that_are_times_are_data(name, index, is_kept):
    table = read_table(file([[name, "x"], *([each, 0.5] for each in index)]))
    assert len(table.names) == 1 + is_kept


@pytest.mark.parametrize("name", ["", "index", "rownames"])
def test_an_index_of_years_is_handed_out_and_split_by(name):
    prepared, kept = prepare({name: range(1961, 2021)} | people(60)), name or "column_1"
    assert max(prepared.train[kept].to_pylist()) < min(prepared.test[kept].to_pylist())


def test_rows_that_have_ids_were_only_numbered_like_years():
    assert read_table(file([["", "Id"], *([row, row + 7] for row in range(1600, 2000))])).names == ["Id"]


def towns(words):
    return "town;rent\n" + "".join(f"{word};{place}\n" for place, word in enumerate(words.split() * 9))


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("windows-1250", "Łomża Słupsk Płock"),
        ("windows-1250", "Přerov Třebíč"),
        ("windows-1250", "Győr Pécs"),
        ("iso-8859-2", "Iaşi Brăila"),
        ("windows-1254", "Muğla Aydın"),
        ("windows-1251", "Москва Казань"),
        ("windows-1250", "Gdańsk Poznań Kraków"),
        ("windows-1250", "Čakovec Šibenik"),
        ("windows-1257", "Klaipėda Plungė"),
        ("windows-1257", "Rīga Liepāja Cēsis"),
        ("windows-1253", "Αθήνα Πάτρα"),
    ],
)
def test_letters_that_depend_on_the_code_page_are_asked_about(encoding, words):
    content = towns(words).encode(encoding)
    codes, message = refusal_of(read_table, content, reading=Reading())
    assert "encoding" in message
    assert codes == ["unclear_encoding"]
    table = read_table(content, reading=Reading(ReadOptions(encoding=encoding)))
    assert set(table.cells["town"].to_pylist()) == set(words.split())


@pytest.mark.parametrize(
    "words",
    [
        "Köln Gießen Málaga Besançon",
        "Sète Liège Nîmes Noël cœur où Châlons forêt",
        "Logroño España ¿Qué? Nº1 1ª",
        "São Maranhão Camões Covilhã Goiânia",
        "Forlì Cantù città però",
        "Tromsø Ålesund Bærum Tønsberg Næstved Umeå Hämeenlinna",
        "pääsyä Enintään käyttäjälle päivämäärä Tämä Tällä",
        "Hafnarfjörður Þórshöfn Mývatn",
        "£5 £7 £million",
        "m² 20°C µg/m³ it’s",
    ],
)
def test_western_text_is_read(words):
    table = read_table(towns(words).encode("cp1252"), reading=Reading(ReadOptions(text_columns=("town",))))
    assert set(table.cells["town"].to_pylist()) == set(words.split())


@pytest.mark.parametrize("text", ['a,b\nx,"1,200"\ny,950\n', "a;b\nx;1.200\ny;950\n"])
def test_thousands_among_hundreds_are_thousands(text):
    assert read_table(text.encode()).numbers("b").tolist() == [1200, 950]
