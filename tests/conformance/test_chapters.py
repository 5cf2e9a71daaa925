import pytest

from conformance.chapters import chapter_of


@pytest.mark.parametrize(
    ("test", "chapter"),
    [
        ("test_set_functions.py::test_unique_all", "sets"),
        ("test_has_names.py::test_has_names[creation-eye]", "names"),
        ("test_has_names.py::test_has_names[linear_algebra-matrix_transpose]", "names"),
        ("test_has_names.py::test_has_names[linear_algebra-vecdot]", "linear_algebra"),
        ("test_has_names.py::test_has_names[array_method-__matmul__]", "linear_algebra"),
        ("test_has_names.py::test_has_names[linalg-matmul]", "linalg"),
        ("test_has_names.py::test_has_names[fft-rfft]", "fft"),
        ("test_signatures.py::test_array_method_signature[__mul__]", "signatures"),
        ("test_signatures.py::test_array_method_signature[__imatmul__]", "linear_algebra"),
        ("test_signatures.py::test_func_signature[tensordot]", "linear_algebra"),
        ("test_signatures.py::test_extension_func_signature[linalg.vecdot]", "linalg"),
        ("test_signatures.py::test_extension_func_signature[fft.fftn]", "fft"),
        ("test_linalg.py::test_matmul", "linear_algebra"),
        ("test_linalg.py::test_matrix_transpose", "manipulation"),
        ("test_linalg.py::test_linalg_matmul", "linalg"),
        ("test_linalg.py::test_linalg_matrix_transpose", "linalg"),
        ("test_linalg.py::test_vecdot_conj", "linalg"),
        ("test_special_cases.py::test_unary[abs(x_i is -0) -> +0]", "special_cases"),
        ("test_fft.py", "fft"),
        ("test_new.py::test_anything", "other"),
    ],
)
def test_chapter_of(test, chapter):
    assert chapter_of(f"array_api_tests/{test}") == chapter
