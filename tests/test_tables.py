import numpy as np

import toolkit as tk

RUN = tk.perceptron(*tk.datasets.three_patterns())


def test_the_table_follows_the_calculation_on_paper():
    table = tk.relaxation(*tk.datasets.three_patterns()).table()
    assert table.columns == ["step", "pass", "row", "score", "rate", "a0", "a1", "a2", "criterion"]
    assert table.rows[0][:8] == (0, None, None, None, None, 0, 0, 0)
    criterion = 0 + 0 + 1 / 4  # only the third pattern, of norm² 2, still has a score below 1
    np.testing.assert_allclose(table.rows[2], [2, 1, 1, 0.75, 1.5, 1.05, -0.75, 0.15, criterion * 1.3**2])


def test_lms_shows_its_printed_rate():
    table = tk.lms(*tk.datasets.three_patterns(), rate=tk.schedules.inverse(0.5), max_epochs=1).table()
    np.testing.assert_allclose([row[4] for row in table.rows[1:]], [1 / 2, 1 / 4, 1 / 6])


def test_exports_keep_names_as_text():
    table = RUN.table(["$a_b", "<b>|"])
    assert "$a_b" in str(table)
    assert r"| \$a\_b | \<b\>\| |" in table.to_markdown()
    assert r"\$a\_b & \textless{}b\textgreater{}\textbar{}" in table.to_latex()
    assert "<th>&lt;b&gt;|</th>" in table._repr_html_()
    assert table.to_markdown().splitlines()[-1] == "| 3 | 2 | 1 | 0 | 1 | 1 | -2 | 0.5 | 0 |"


def test_a_long_table_displays_its_ends_and_exports_whole():
    table = tk.perceptron([0, 1, 2], [1, 0, 1]).table()
    assert len(str(table).splitlines()) < 210 < len(table) == len(table.to_markdown().splitlines()) - 2


def test_results_print_as_short_summaries():
    assert str(RUN).splitlines()[:2] == ["Perceptron: CONVERGED", "  g(x) = 1 − 2·x1 + 0.5·x2"]
    wide = tk.svm(np.eye(4, 60), [0, 0, 1, 1])
    assert "60 weights" in str(wide)
    assert len(str(wide)) < 400
