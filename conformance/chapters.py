"""Which chapter each test belongs to. In a library's suite, every module is a chapter."""

import re
from pathlib import PurePosixPath
from typing import Final

from conformance.consumers import CONSUMERS

_BY_FILE: Final = {
    "test_has_names": "names",
    "test_signatures": "signatures",
    "test_array_object": "array",
    "test_constants": "constants",
    "test_creation_functions": "creation",
    "test_data_type_functions": "data_types",
    "test_dlpack": "dlpack",
    "test_operators_and_elementwise_functions": "elementwise",
    "test_special_cases": "special_cases",
    "test_indexing_functions": "indexing",
    "test_inspection_functions": "inspection",
    "test_manipulation_functions": "manipulation",
    "test_searching_functions": "searching",
    "test_set_functions": "sets",
    "test_sorting_functions": "sorting",
    "test_statistical_functions": "statistical",
    "test_utility_functions": "utility",
}
_EXTENSIONS: Final = ("linalg", "fft")

#: In the table's order. `other` takes the files that another commit of the suite may add.
CHAPTERS: Final = (*_BY_FILE.values(), "linear_algebra", *_EXTENSIONS, "other")

_PRODUCT: Final = re.compile(r"matmul|tensordot|vecdot|__[ri]?matmul__")


def chapter_of(test_id: str) -> str:
    """Return the chapter of a test, or of a whole file, from pytest's id for it."""
    location, _, parameters = test_id.partition("[")
    path, _, function = location.partition("::")
    if path.partition("/")[0] in CONSUMERS:
        return path.removesuffix(".py").replace("/", ".")
    file = PurePosixPath(path).stem
    # Tests of names and signatures tell their subject only in parameters such as `linalg-det`,
    # `fft.rfft` and `array_method-__matmul__`.
    words: list[str] = re.findall(r"\w+", parameters)
    subject = function.removeprefix("test_")

    if words and words[0] in _EXTENSIONS:
        return words[0]
    if any(_PRODUCT.fullmatch(word) for word in (subject, *words)):
        return "linear_algebra"
    # The suite files this view with the extension, but it must run when that is left out.
    if subject == "matrix_transpose":
        return "manipulation"
    if (extension := file.removeprefix("test_")) in _EXTENSIONS:
        return extension
    return _BY_FILE.get(file, "other")
