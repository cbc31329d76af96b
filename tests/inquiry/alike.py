from numpy.testing import assert_array_equal


def assert_identical(ours, theirs):
    """Two snapshots, to the last bit."""
    assert [item.name for item in ours.objects] == [item.name for item in theirs.objects]
    assert ours.log_evidence == theirs.log_evidence
    for block, other in zip(ours.blocks, theirs.blocks, strict=True):
        for part in ("log_weights", "parents", "faces", "covariances", "ancestors"):
            assert_array_equal(getattr(block, part), getattr(other, part))
        assert_array_equal(block.poses.wxyz, other.poses.wxyz)
        assert_array_equal(block.poses.position, other.poses.position)
