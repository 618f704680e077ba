from pathlib import Path

import asymreg as ar


def test_the_theorem_corollary_and_remarks_are_confirmed_for_all_nu():
    verdicts = ar.verify_file(Path(__file__).with_name("kay.toml")).verdicts
    assert [each.status for each in verdicts] == ["confirmed"] * 13
