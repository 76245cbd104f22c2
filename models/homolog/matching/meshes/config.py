"""The mesh matcher's tunables. Lengths are in units of √area. How maps are ranked is learned: see `ranker`."""

from dataclasses import dataclass

from homolog.registration.nonrigid import Schedule


@dataclass(frozen=True)
class Config:
    # Preparing
    basis_functions: int = 120  # of the Laplacian
    level_radii: tuple[float, float] = (0.0095, 0.005)  # of the finer samplings: about 9,000 and 30,000 cells
    fewest_finest_vertices: int = 25_000  # a smaller mesh does without the second of those
    debris_gap: float = 0.5  # a small piece further than this from the rest is left out; a range scan has nearer ones
    debris_share: float = 0.01  # of the area: what counts as small
    floor_share: float = 0.03  # the least area of a plane that may be a floor
    floor_thickness: float = 0.004

    # Proposing. These only decide what is worth fitting; the ranker decides what is right.
    sure_chance: float = 0.9  # the search ends once its best map is this likely
    likely_opposite: float = 0.02  # the network's chance of a left and a right, from which both are tried at once
    possible_opposite: float = 0.0005  # and from which a doubtful search tries the reflection
    most_unshared: float = 0.25  # if the network finds more than this beyond a rim, the shapes are not both whole
    roundest_cap: float = 0.25  # an end that is flatter is tried as a break
    least_crowding: float = 0.35  # and so is one onto which a map crowds this much more area, as a logarithm
    crowding_stretch: float = 0.065  # between shapes that differ by more, crowding says less
    crowding_favour: float = 6.0  # nats for more of it. A small end hardly shows in the symptoms, which are means
    least_break: float = 2.0  # what is missing beyond a cap, over the cap's own area
    placements: int = 3  # rigid starts that are fitted
    placement_slack: float = 1.25  # as long as their gap is within this factor of the best
    unit_ratios: tuple[float, float] = (0.2, 5.0)  # of √area: beyond these, two files cannot be in the same units
    node_vote: tuple[float, int, int] = (0.035, 160, 12)  # the step of distances, the voters, the motions tried
    local_vote: tuple[float, int, int] = (0.016, 1300, 60)  # the same among all proxy points, for narrow overlaps
    least_contact: tuple[float, float] = (0.04, 0.45)  # the tight share and the tightness of a motion
    whole_contact: float = 0.9  # the tight share of a copy
    suppression: float = 12.0  # taken off the transport's scores for a map that a second guess may not repeat

    # Comparing maps
    right_within: float = 0.1  # a match this near the truth is right
    different_gap: float = 0.12  # two maps differ if they put a share of the nodes this far apart
    different_share: float = 0.15

    # Pins
    pin_radius: float = 0.3  # how far a pin's say in the transport reaches
    pin_strength: float = 8.0
    most_guiding_pins: int = 48
    pin_weights: tuple[float, float] = (300.0, 3.0)  # in a fit, of its own point and of those within two edges
    pin_slack: float = 0.1  # a map that misses a pin by this much contradicts it
    pin_leap: float = 0.25  # and so does one that moves a piece this far to meet it,
    pin_tearing: float = 0.25  # with this much more tearing, as a logarithm
    pin_evidence: float = 3.0  # nats: about one pin in twenty is taken to be a slip
    contradicted_quality: float = 0.4  # the factor for a map that a pin contradicts, since one of the two is wrong

    # Fitting
    from_network = Schedule(rounds=16, stiffness=(2.0, 0.5), guidance=(0.2, 0.02), settling=4)
    from_placement = Schedule(rounds=16, stiffness=(20.0, 0.5), guidance=(0.2, 0.02))
    polish = Schedule(rounds=15, stiffness=(1.0, 0.3), guidance=(0.03, 0.01), relief=0.1)
    refinements = (  # on each finer sampling
        Schedule(rounds=5, stiffness=(2.0, 0.5), guidance=(0.02, 0.01), relief=0.2),
        Schedule(rounds=8, stiffness=(2.0, 0.5), guidance=(0.005, 0.005), relief=0.5),
    )


CONFIG = Config()
