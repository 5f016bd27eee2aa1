"""Runs the examples of the manual and of the docstrings."""

import doctest
import re
from pathlib import Path

import pytest

import cubecensus

REPOSITORY = Path(__file__).resolve().parents[3]


@pytest.mark.parametrize("page", ["docs/python.md", "crates/python/README.md"])
def test_page_examples_print_the_documented_output(page: str) -> None:
    blocks = re.findall(r"```pycon\n(.*?)```", (REPOSITORY / page).read_text(), re.DOTALL)
    examples = doctest.DocTestParser().get_doctest("\n".join(blocks), {}, page, page, 0)
    result = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert result.attempted > 0
    assert result.failed == 0


def test_docstring_examples_print_the_documented_output() -> None:
    result = doctest.testmod(cubecensus)
    assert result.attempted > 0
    assert result.failed == 0
