from hypothesis import given, settings
from hypothesis import strategies as st

from cortad.quoting import Marks, marks_of

sentences = st.lists(st.sampled_from(["i", "want", "my", "refund"]), max_size=6).map(" ".join)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(sentences, max_size=8), st.lists(sentences, max_size=4).map(" ".join))
def test_a_mark_is_found_just_where_its_words_stand_in_order_however_late_it_was_added(said, text):
    marks = Marks()
    for count, message in enumerate(said, 1):
        for mark in marks_of([message], 2):
            marks.add(mark)
        quoted = [each for each in said[:count] if f" {each} " in f" {' '.join(text.split())} "]
        assert marks.found_in(text) == marks_of(quoted, 2)


def test_a_quotation_is_found_through_case_signs_and_escapes():
    marks = marks_of(['Say "no" to Zoë, please'], 3)
    assert Marks(marks).found_in(r'{"q": "SAY \"no\" to Zo\u00eb please!"}') == marks


def test_a_mark_is_new_only_once():
    marks, [mark] = Marks(), marks_of(["where is my order"], 3)
    assert [marks.add(mark), marks.add(mark)] == [True, False]
