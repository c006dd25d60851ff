import numpy as np

from shapewise_core.media.npz import decode_npz, encode_npz


def test_round_trip_with_a_sparse_map_kept_small():
    arrays = {"thin": np.eye(2000, dtype=np.float32), "file": np.arange(3), "name": np.array("é")}
    content = encode_npz(**arrays)
    np.testing.assert_equal(decode_npz(content), arrays)
    assert len(content) < 200_000
