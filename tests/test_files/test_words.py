"""Columns of words become indicators."""

import numpy as np
import pandas as pd
import pytest

import toolkit as tk

BIRDS = (
    "island,mass,sex,class\nDream,3750,male,p\nBiscoe,3800,female,q\nDream,3250,female,p\nDream,3450,male,q\n"
)
TENNIS = "sky,wind,play\nsunny,weak,no\nsunny,strong,no\nrain,weak,yes\novercast,weak,yes\nrain,strong,no\n"


def with_column(cells):
    return "a,b,class\n" + "".join(f'{i % 7},"{cell}",{i % 2}\n' for i, cell in enumerate(cells))


def test_each_word_gets_a_column_in_its_place_and_a_note(read):
    data = read(BIRDS)
    assert data.features == ["island=Biscoe", "island=Dream", "mass", "sex=female", "sex=male"]
    assert data.X[:2].tolist() == [[0, 1, 3750, 0, 1], [1, 0, 3800, 1, 0]]
    assert data.notes == [
        "made an indicator for each word in column 1 (island): Biscoe, Dream",
        "made an indicator for each word in column 3 (sex): female, male",
    ]


def test_a_long_file_gives_the_indicators_of_pandas(read):
    rng = np.random.default_rng(0)
    towns = rng.choice(["Köln", "New York", "Paris, TX", "18-25"], 3000)
    frame = pd.DataFrame(
        {"pay": rng.normal(size=3000).round(3) + 5, "town": towns, "ok": rng.random(3000) < 0.5}
    )
    data = read(frame.assign(label=np.arange(3000) % 2).to_csv(index=False))
    expected = pd.get_dummies(frame, columns=["town", "ok"], prefix_sep="=")
    assert data.features == list(expected)
    np.testing.assert_array_equal(data.X, expected.astype(float))


def test_a_file_of_words_alone(read):
    data, bare = read(TENNIS, label="play"), read(TENNIS.partition("\n")[2], label=3)
    assert data.features == ["sky=overcast", "sky=rain", "sky=sunny", "wind=strong", "wind=weak"]
    assert (data.X.tolist(), bare.rows.tolist()) == (bare.X.tolist(), [1, 2, 3, 4, 5])


def test_words_that_differ_only_in_case_are_pointed_out(read):
    assert "separate features: Male, male" in repr(read(BIRDS + "Dream,1,Male,p\n"))


def test_spaces_and_unicode_forms_make_no_new_word(read):
    assert read(with_column(["caf\u00e9  noir", "cafe\u0301 noir ", "t", "t"])).features[1:] == [
        "b=café noir",
        "b=t",
    ]


@pytest.mark.parametrize("gap", ["", "NA", "?", "0"])
def test_a_gap_or_a_number_among_words_is_incomplete(read, gap):
    text = BIRDS + f"Torgersen,4000,{gap},p\n"
    with pytest.raises(ValueError, match=r"Row 6, column 3 \(sex\).*skip_incomplete"):
        read(text)
    assert read(text, skip_incomplete=True).features == read(BIRDS).features


@pytest.mark.parametrize(
    "cells",
    [
        pytest.param([*"12121212", "two"], id="a stray word"),
        pytest.param(["none"] * 7 + ["1.5", "2.5"], id="a common word"),
    ],
)
def test_numbers_with_a_word_are_an_error(read, cells):
    with pytest.raises(ValueError, match=r"column 2 \(b\) has '(two|none)', which is not a finite number"):
        read(with_column(cells))


@pytest.mark.parametrize(
    "cells",
    [
        pytest.param(["Ann", "Bob", "Cy"], id="names"),
        pytest.param([f"T{i % 15}" for i in range(20)], id="codes that seldom recur"),
        pytest.param([f"T{i % 61}" for i in range(1000)], id="many codes"),
        pytest.param(["late", "", "", "", "late", "ill", ""], id="remarks"),
        *(
            pytest.param([form.format(i % 3) for i in range(12)], id=form)
            for form in ("${}", "{} kg", "{}.5%", "2020-01-1{}")
        ),
    ],
)
def test_other_text_is_not_expanded(read, cells):
    with pytest.raises(ValueError, match="or of a few words: leave it out with drop=2"):
        read(with_column(cells), skip_incomplete=True)


def test_a_test_file_gets_the_same_indicators(read):
    train = read(BIRDS)
    test = read("class,sex,mass,island\np,male,1,Dream\n", like=train)
    assert (test.X.tolist(), test.features, test.notes) == ([[0, 1, 1, 0, 1]], train.features, [])
    text = BIRDS + "Atlantis,1,male,p\n"
    with pytest.raises(ValueError, match=r"Row 6, column 1 \(island\) has 'Atlantis'.*\(Biscoe, Dream\)"):
        read(text, like=train)
    assert "column 1 (island): Atlantis" in repr(read(text, like=train, skip_incomplete=True))


def test_a_known_word_does_not_make_the_last_row_a_summary(read):
    train = read(with_column(["average", "good"] * 2))
    assert read(with_column(["good", "average"]), like=train).X[:, 1].tolist() == [0, 1]


def test_rows_without_labels(read, tmp_path):
    train = read(BIRDS)
    for text in "sex,mass,island\nmale,1,Dream\n", "Dream,1,male\n", "island,mass,sex,class\nDream,1,male,\n":
        new = read(text, like=train, label=False)
        assert (new.X.tolist(), new.labels) == ([[0, 1, 1, 0, 1]], None)
        with pytest.raises(ValueError, match=r"class|has 3 columns"):
            read(text, like=train)
    np.savez(tmp_path / "new.npz", X=[[1, 2, 3]])
    assert tk.read(tmp_path / "new.npz", like=read("1,2,3,p\n4,5,6,q\n"), label=False).X.tolist() == [
        [1, 2, 3]
    ]
    with pytest.raises(ValueError, match="holds only numbers"):
        tk.read(tmp_path / "new.npz", like=train, label=False)


def test_a_header_of_numbers_is_not_taken_for_a_row_to_predict(read):
    train = read("400,500,kind\n1,2,p\n3,4,q\n", header=True)
    with pytest.raises(ValueError, match="could be a header"):
        read("500,400\n1,2\n", like=train, label=False)
