from typing import ClassVar, final

import numpy as np
from numpy.typing import NDArray

@final
class ParserNetwork:
    LONGEST_SENTENCE: ClassVar[int]
    def __new__(
        cls, arrays: dict[str, NDArray[np.float32]], features: int, root_label: int
    ) -> ParserNetwork: ...
    def parse(
        self, features: NDArray[np.uint32], lengths: list[int], threads: int
    ) -> NDArray[np.uint32]: ...
