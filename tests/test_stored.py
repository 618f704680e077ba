import pickle
from pathlib import Path

import asymreg as ar


def test_what_the_first_release_pickled_still_opens_and_works():
    model, rule, derivation = pickle.loads(Path(__file__).with_name("stored.pickle").read_bytes())
    fresh = ar.Model(nu=2, c=1, sigma=1, signal="i^-8")
    assert ar.solve(rule, model, n=1000).lam == ar.solve("CHI", fresh, n=1000).lam
    assert str(derivation) == str(ar.derive("TP", ar.Model(signal="exp(-i)")))
