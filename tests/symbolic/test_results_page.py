from pathlib import Path

from docs import write_results


def test_the_manuals_table_is_what_the_engine_derives():
    page = Path(write_results.__file__).with_name("results.md")
    assert page.read_text(encoding="utf-8") == write_results.page()
