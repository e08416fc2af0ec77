import pytest

import certify


@pytest.fixture
def refusal(load):
    """The message that refuses a file, once it is known to be one plain line naming the file."""

    def message(content, ending, **options):
        with pytest.raises(certify.ModelError) as caught:
            load(content, ending, **options)
        text = str(caught.value)
        assert text.isprintable()
        assert f"model{ending}" in text
        return text

    return message
