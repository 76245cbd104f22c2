"""The image matcher's tunables."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Config:
    """Pixels are those of the working resolution."""

    # Resolutions
    working_pixels: int = 2_000_000  # at most
    detection_pixels: int = 800_000  # SIFT doubles its input and is slow. Alignment restores the precision
    detection_pixels_per_keypoint: int = 200  # when more keypoints are asked for than that copy would hold

    # SIFT
    sift_contrast: float = 0.004  # a tenth of OpenCV's. The strongest are kept, so it matters only in dim photos

    # The network's matches
    no_reseeding_share: float = 0.15  # of the keypoints: with this many matched, guided matching does the rest
    lowest_confidence: float = 0.2  # of a match that is kept
    lowest_correlation: float = 0.6  # of its aligned patches
    affine_neighbours: int = 12  # matches to which each local affine map is fitted

    # Patch alignment. Lengths are in samples of the patch
    samples_per_size: float = 3.0  # across a keypoint's diameter, unless that is finer than the pixels
    alignment_steps: int = 10  # at most
    converged_step: float = 0.02  # a shorter step ends the alignment
    affine_damping: float = 0.5  # of the affine map against the patch's evidence
    farthest_shift: float = 3.0  # a patch that moves further has slid off its feature

    # Guided matching
    guided_rounds: int = 6  # each guided by the matches of the last
    guide_pixels: float = 120.0  # from a keypoint to the match that guides it
    retry_share: float = 0.8  # of its last guide's distance: a keypoint that failed is tried with a nearer one
    lowest_guided_correlation: float = 0.85  # of aligned patches
    regrowth_share: float = 0.75  # of all votes: a model with fewer grows again from its inliers alone
    guided_candidates: int = 4  # target keypoints that are compared, where there are no pixels
    window_pixels: float = 3.0  # how far they may be from the expected place
    window_growth: float = 0.1  # plus this share of the distance from the guide
    lowest_similarity: float = 0.85  # inner product of RootSIFT; unrelated keypoints score about 0.65

    # Verification. A match's vote is its confidence, lowered where matches are dense
    epipolar_pixels: float = 1.5  # the largest residual of an inlier
    homography_pixels: float = 3.0  # likewise
    stray_medians: float = 20.0  # an inlier of a homography with this many median residuals is dropped,
    stray_pixels: float = 0.5  # unless that is less than this
    magsac_pixels: float = 0.75  # the threshold for fitting a fundamental matrix
    magsac_runs: int = 4  # of which the best is kept
    magsac_matches: int = 600  # in each
    density_radius: float = 0.04  # of the square root of an image's area
    density_exponent: float = 0.7  # a vote is divided by this power of the matches within that radius
    planar_share: float = 0.96  # of the epipolar geometry's votes, which a homography must fit loosely to win
    fewest_matches: int = 15  # that must fit
    least_share: float = 1 / 3  # of all votes
    sufficient_share: float = 0.85  # under it, epipolar lines may just run along the rows of two pages of text
    least_coverage: float = 0.4  # so this share of the keypoints around the inliers must then fit too
    coverage_neighbours: int = 30
    least_support: float = 6.0  # the votes that fit, times their share
    narrowest_pixels: float = 2.0  # matches along one line leave either model undetermined
    overlay_pixels: float = 1.0  # a match that moves less may be on a date stamp or watermark
    overlay_cells: int = 10  # along each side of the image
    largest_overlay: float = 0.2  # of the cells that hold keypoints

    # Quality
    half_quality_support: float = 20.0  # the support that gives a quality of 0.5


CONFIG = Config()
