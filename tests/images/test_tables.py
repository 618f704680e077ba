import numpy as np
import pytest

from asymreg import InputError, images

WEIGHTS = np.array([[0.5, 1, 0], [2, 4.25, 1]])


def psf_of(tmp_path, text, **options):
    path = tmp_path / "psf.txt"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return images.psf(path, **options)


@pytest.mark.parametrize(
    "text",
    [
        "0.5,1,0\n2,4.25,1\n",
        "0.5, 1, 0,\n2, 4.25, 1,",
        "0.5;1;0\r\n2;4.25;1\r\n",
        "0,5;1;0\n2;4,25;1\n;;\n",
        "0,5\t1\t0\r2\t4,25\t1",
        "0,5 1 0\n2 4,25 1",
        '"0,5",1,0\n2,"4,25",1',
        "\ufeff  .5   1  0\n\n  2  425E-2  +1\n",
        "# measured on 2 May; room 3\n0.5 1 0 # top\n2 4.25 1",
        "My PSF\nleft,middle,right\n0.5,1,0\n2,4.25,1",
        "[[0.5, 1, 0],\n [2, 4.25, 1]]",
        "[[0.5, 1, 0], [2, 4.25, 1]]",
        "[[0.5,1,0],[2,4.25,1]]",
        "[0.5,1,0;2,4.25,1]",
        "[0.5 1 0; 2 4.25 1];",
        "[1/2 1 0;\n 2 17/4 1]",
        ",0.5,1,0\n,2,4.25,1",
        "Caméra\n0.5 1 0\n2 4.25 1".encode("cp1252"),
    ],
)
def test_a_table_reads_the_same_however_it_was_typed(tmp_path, text):
    np.testing.assert_allclose(psf_of(tmp_path, text), WEIGHTS / WEIGHTS.sum())


def test_a_row_or_a_column_serves_for_a_signal(tmp_path):
    for text in ["1 2 1", "1\n2\n1"]:
        assert psf_of(tmp_path, text, ndim=1).tolist() == [0.25, 0.5, 0.25]
    assert psf_of(tmp_path, "1 2 1").shape == (1, 3)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "no numbers"),
        ("1,2,1\n2,4\n", "line 2 has 2 numbers and line 1 has 3"),
        ("1,O.2,1\n2,4,2\n", "line 1 has 'O.2'"),
        ("1,,1\n2,4,2\n", "line 1 has an empty cell"),
        ("1;1,200\n2;4", "thousands mark"),
        ("1;1.200\n2;4", "thousands mark"),
        ("#DIV/0!,1\n2,4", "line 1 has '#DIV/0!'"),
        ("0,1,2\n1,2,1\n2,4,2\n1,2,1", "first row counts 0, 1"),
        ("a,b,c,d\n1,1,2,1\n2,2,4,2\n3,1,2,1", "first column counts 1, 2"),
        ("1 nan\n1 1", "not finite"),
        ("1\t2".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_place(tmp_path, text, reason):
    with pytest.raises(InputError, match=reason):
        psf_of(tmp_path, text)
