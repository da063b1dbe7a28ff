import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gt_backbone.geometry.roots import falling_root


@given(st.floats(0.02, 4), st.floats(0.3, 8), st.sampled_from([np.log, np.sqrt, np.square]))
def test_the_root_is_found_or_else_the_bound_beyond_which_it_lies(root, scale, bend):
    found = falling_root(lambda x: scale * (bend(root) - bend(x)), 0.6, -2, 0.1, 2.5, 0.001)
    assert found == pytest.approx(np.clip(root, 0.1, 2.5), rel=0.02)
    assert 0.09 < root < 2.6 or found in (0.1, 2.5)


def test_a_line_of_about_the_given_slope_takes_three_trials():
    tried = []
    found = falling_root(lambda x: tried.append(x) or 2.5 * (0.4 - x), 0.6, -2, 0.1, 2.5, 0.01)
    assert found == pytest.approx(0.4) and len(tried) == 3
