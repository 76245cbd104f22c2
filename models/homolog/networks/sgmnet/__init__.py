"""The network for the keypoints of images."""
