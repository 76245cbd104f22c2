"""The point matcher's tunables."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Config:
    """Lengths are in RMS radii of the source, unless they are in spacings: the usual gap between target points."""

    # Which search runs
    network_points: int = 320  # the largest set that the network sees whole

    # Outliers and duplicates
    outlier_distance: float = 10.0  # from the median, over the distance that holds three quarters of the points
    duplicate_ratio: float = 0.5  # a spare point joins its nearest match if the second nearest is 1 / this as far

    # The Gaussian-process warp
    kernel_gaussians: tuple[tuple[float, float], ...] = ((1.5, 1.0), (0.75, 0.08), (0.35, 0.001))  # width and variance
    kernel_linear_variance: float = 0.5  # of the kernel's linear part
    typical_bend: float = 0.25  # the scale of the prior on the bend
    typical_noise: float = 0.15  # and of that on the noise
    noise_degrees_of_freedom: float = 4.0  # of Student's t
    largest_noise: float = 0.5  # that is tried
    least_noise: float = 0.02  # in spacings. A closer fit would be too sure of itself beyond its matches
    least_bend_to_noise: float = 0.1  # the smallest ratio that is tried
    log_noise_step: float = 0.25  # between the logs of the noises that are tried; twice this for the bends

    # Assignment under a warp
    candidates: int = 8  # nearest target points of each prediction
    hungarian_cells: int = 100_000  # the largest N×M that is assigned exactly
    belief_rounds: int = 6  # of loopy belief propagation
    unmatched_odds: float = 0.2  # of one unmatched point against none; u points are u times rarer
    density_sample: int = 256  # points from which the target's density is estimated

    # Refinement of a proposal
    fewest_matches: int = 3  # that fix a warp
    basis_sizes: tuple[int, int] = (48, 80)  # functions that make up the warp, in 2D and in 3D
    reweighting_steps: int = 3  # on the seeds, before they grow
    growth_steps: int = 14  # at most
    growth_belief: float = 0.6  # that a pair needs to steer a growing warp
    fewest_growth_pairs: int = 15  # which steer even with less belief
    icp_steps: int = 5  # of fit and assignment
    same_pose_share: float = 0.5  # of pairs of files that come in about the same pose
    same_pose_radians: float = 0.02  # the spread of those poses, for sets of one shape
    same_pose_slack: float = 0.3  # times the mean squared misfit, which adds to its variance

    # Proposals
    network_weight: float = 0.5  # of the network's log probabilities in the beam search
    plane_rotations: int = 24  # starts in 2D; 3D has the icosahedron's 60
    rigid_steps: tuple[int, int] = (2, 3)  # of assignment and rotation from each start, in 2D and in 3D

    # Beam search for a patch
    patch_points: int = 18  # in a patch
    beam_choices: int = 10  # the next partner is one of this many neighbours of an earlier one
    widest_beam: int = 4  # chains for each start
    beam_decay: float = 0.45  # at each step, once the first points have fixed a frame
    narrowest_beam: int = 24  # chains in all
    patch_noise: float = 0.04  # in spacings
    edge_stretch_spread: float = 0.7  # of the log of the ratio between an edge's lengths in the two sets
    missing_point_score: float = -4.0  # log odds of a point with no partner

    # The order of the search, and its end
    easy_points: int = 64  # the largest set for which rigid fits cost less than the network, and come before it
    close_gap: float = 0.25  # the usual gap under a similarity, below which no network is needed
    stray_ratio: float = 6.0  # unless one gap is this many times as large
    rival_misfit: float = 2.0  # times the closest fit's, up to which the others are weighed with it
    network_rounds: int = 4  # of consistency
    patches: int = 8  # that are sought
    first_patches: int = 3  # the best of them, which grow before the others
    rigid_start_points: int = 130  # the largest set that is also tried in every pose
    rigid_starts: int = 12  # the closest of those, which are refined
    decisive_evidence: float = 20.0  # log odds, plus one for each match, that end the search
    decisive_belief: float = 0.97  # the mean belief that must come with them

    # Short landmark lists, under a Brownian field
    most_landmarks: int = 24  # in such a list
    clear_lead: float = 0.5  # the probability of the best matching that spares the local search
    partial_evidence: float = 6.0  # by which a partial matching must beat every complete one
    field_range: float = 1.5  # of its exponential kernel
    field_smoothness: float = 1.4  # the power of the distance in it
    field_nugget: float = 0.02  # the variance of the independent part, over that of the field
    field_linear_variance: float = 1.0  # and that of the linear part
    loose_variance: float = 5.0  # and that of one landmark that moves by itself
    field_isotropy: float = 2.5  # degrees of freedom of the inverse Wishart prior on the field's covariance
    field_variance: float = 0.02  # the median of its prior
    field_variance_spread: float = 1.5  # of its logarithm
    field_temperature: float = 1.5  # the field is only a rough model, so its log likelihood is divided by this
    local_search_steps: int = 3  # of exchanging two partners
    local_search_width: int = 4  # the best matchings, from which each step starts
    swap_neighbours: int = 5  # with which a point may exchange
    vote_pose_gap: float = 0.25  # the largest RMS gap between the axes of two rotations that vote together

    # Slides along curves
    curve_neighbours: int = 16  # whose spread tells whether a point lies on a curve
    curve_flatness: float = 0.1  # their variance across a curve, over that along it, at most
    fewest_curve_points: int = 40  # among which matches can slide
    slide_candidates: int = 48  # nearest target points of each prediction
    slide_strains: tuple[float, float] = (0.2, 0.8)  # the error of a warped edge along and across it, over its length
    straining_gap: float = 0.01  # a similarity that leaves less than this RMS gap has that much less strain
    break_odds: float = 0.01  # of a missing or a spare point, at each edge
    slide_rivals: int = 3  # the likeliest slides, which are refined
    sure_slide: float = 0.99  # unless the first has this mean belief
    slide_starts: int = 4  # matchings of a small set that are settled, at most
    slide_steps: int = 8  # at most

    # Large sets
    anchors: int = 250  # random source points, on which hypotheses are weighed against the whole target
    rigid_sample_size: int = 20  # farthest points, which two exact copies share
    exhaustive_patch_points: int = 5000  # the largest target in which a patch is sought everywhere
    exhaustive_patches: int = 6  # that are sought so
    grown_patches: int = 2  # the best of them, which grow
    isolated_sample_sizes: tuple[int, ...] = (100, 50, 200)  # a bend changes which points are the most isolated
    even_sample_size: int = 100  # of the farthest-point sample
    even_sample_pool: int = 10_000  # random points that it is drawn from
    isolation_neighbours: int = 6  # a point's isolation is the sum of its distances to these
    clutter_isolation: float = 3.0  # times the lower quartile's: such a point may be clutter
    poses: int = 4  # that are kept from each pair of samples
    distinct_pose_gap: float = 0.3  # the least mean gap between two of their warps
    probe_patches: int = 48  # that are sought near where a rough warp puts them
    probe_candidates: int = 64  # starts for each
    decisive_share: float = 0.5  # of the anchors, which a decisive hypothesis matches
    resnap_steps: int = 3  # at most, from the best warp
    converged_share: float = 0.9  # of unchanged partners, which ends them
    final_anchors: int = 2000  # for the last fit
    final_detail: int = 3  # multiplies its number of basis functions


CONFIG = Config()
