from html import unescape

import pytest
from django.utils.html import strip_tags
from hypothesis import given, settings
from hypothesis import strategies as st

from cortad.stats import Move
from cortad_site.templatetags.rates import move_bar, percent, rate, trend
from cortad_site.templatetags.texts import diff, marked, ticks


@pytest.mark.parametrize(("share", "text"), [(0, "0%"), (0.001, "1%"), (0.5, "50%"), (0.999, "99%"), (1, "100%")])
def test_only_all_is_100_percent_and_only_none_is_0(share, text):
    assert percent(share) == text


def test_a_rate_shows_its_wilson_interval():
    assert "75%, interval 47% to 91%" in rate(9, 12)
    assert "No readings" in rate(0, 0)


@pytest.mark.parametrize(("move", "tone"), [((0.3, 0.1, 0.5), "success"), ((0.3, -0.1, 0.5), "neutral")])
def test_a_move_is_coloured_only_when_it_is_beyond_noise(move, tone):
    assert f'class="interval {tone} ' in move_bar(Move(*move))


def test_a_trend_keeps_every_interval_inside_its_axis():
    chart = trend([{"label": "a", "value": 0.4, "low": 0.3, "high": 0.5}, {"label": "b", "value": 1.0}], "Score")

    assert [tick["text"] for tick in chart["ticks"]] == ["100%", "75%", "50%", "25%"]
    assert [(dot["x"], dot["y"], dot["bottom"]) for dot in chart["dots"]] == [
        ("25.00", "80.00", "93.33"),
        ("75.00", "0.00", "0.00"),
    ]


def test_overlapping_quotes_make_one_mark():
    assert marked("a <b> c d", ["<b> c", "c d", "", "absent"]) == "a <mark>&lt;b&gt; c d</mark>"


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text("<>&a ", max_size=12), st.lists(st.text("<>&a ", max_size=3), max_size=3))
def test_marking_never_changes_the_text(text, quotes):
    assert unescape(strip_tags(marked(text, quotes))) == text


def test_backticks_become_code_only_in_pairs():
    assert ticks("Run `a <b>` now") == "Run <code>a &lt;b&gt;</code> now"
    assert ticks("it`s") == "it`s"


def test_a_diff_tells_its_header_from_a_removed_bullet():
    lines = diff("--- a/p.py\n+++ b/p.py\n@@ -1 +1 @@\n--- old\n+new\n same")["lines"]

    assert [kind for kind, _ in lines] == ["hunk", "hunk", "hunk", "removed", "added", ""]
    assert diff("a\nb", "a\nc")["lines"][2:] == [("removed", "-b"), ("added", "+c")]


def test_a_diff_of_long_texts_shows_the_stretch_that_changed():
    lines = diff("same\n" * 2000 + "old\nend", "same\n" * 2000 + "new\nnewer\nend")["lines"]

    assert [line for _, line in lines] == ["@@ -2001,1 +2001,2 @@", "-old", "+new", "+newer"]
