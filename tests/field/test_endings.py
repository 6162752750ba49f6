import pytest

from field.intake.conventions import ending_of


@pytest.mark.parametrize("reason", ["length", ["MAX_TOKENS"], "max_output_tokens", "model_context_window_exceeded"])
def test_each_providers_word_for_a_reply_that_was_cut_off_is_known(reason):
    assert ending_of(reason) == "cut"
