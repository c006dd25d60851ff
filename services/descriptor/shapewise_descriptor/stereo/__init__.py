"""Dense correspondence along epipolar lines."""
