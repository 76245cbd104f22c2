"""The network's invariances, and each step against a plain statement of what it computes."""

import numpy as np
import pytest
import torch

from homolog.geometry.two_views import Geometry
from homolog.matching.images.matches import propose
from homolog.matching.images.patches import Pyramid, align_patches
from homolog.matching.images.photo import Photo
from homolog.networks.sgmnet import graph
from homolog.networks.sgmnet.candidates import sparse_sinkhorn
from homolog.networks.sgmnet.search import best, best_both_ways
from tests.homolog.matching.images.photos import own_keypoints, seen, slant, texture, warp

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU"))]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("rows", "columns"), [(2, 2), (5, 33), (257, 70), (600, 513)])
def test_searches_find_the_largest_products(rows, columns, device):
    generator = torch.Generator().manual_seed(rows)
    left, right = (torch.randn(2, count, 6, generator=generator) for count in (rows, columns))
    products = left @ right.mT
    expected = products.topk(min(8, columns))
    forward, reverse = best_both_ways(left.to(device), right.to(device), 8)
    assert torch.equal(best(left.to(device), right.to(device), 8).cpu(), expected.indices)
    assert torch.equal(forward.partners.cpu(), expected.indices)
    assert torch.equal(reverse.partners[..., 0].cpu(), products.argmax(1))
    torch.testing.assert_close(reverse.products.cpu(), products.mT.topk(2).values)


def test_transport_gives_a_contested_keypoint_to_its_better_partner():
    scores = torch.tensor([[[5.0, -9.0], [2.0, 1.5], [-9.0, -9.0]]])
    plan = sparse_sinkhorn(scores, torch.tensor([[[0, 1], [0, 1], [0, 1]]]), 2)[0]
    assert plan.argmax(1).tolist() == [0, 1, 2]
    torch.testing.assert_close(plan.sum(1), torch.ones(3))
    assert (plan[:, :2].sum(0) < 1.02).all()


def test_seeds_prefer_a_lone_match_to_a_crowded_one():
    points = torch.cat([0.01 * torch.rand(1, 150, 2), 5 + 3 * torch.arange(200.0).expand(1, 2, -1).mT], 1)
    seeds = graph.choose_seeds(points, torch.cat([torch.linspace(1, 0.9, 150), torch.full((200,), 0.5)])[None])[0]
    assert len(set(seeds.tolist())) == graph.seed_count(350)
    assert 0 in seeds and (seeds < 150).sum() < 30


def test_the_network_ignores_order_roll_and_unit():
    source, target = (Photo.prepare(own_keypoints(pixels), 0) for pixels in (texture(), seen(texture(), slant())))
    order, angle = np.random.default_rng(0).permutation(len(target.points)), 2.0
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    frames = np.column_stack([3 * target.points @ turn + 40, target.frames[:, 2:] + [np.log(3), angle]])
    moved = Photo(target.keypoints, target.size, frames[order], target.descriptors[order], None)
    before, after = (
        propose(source, each, torch.device("cpu")).partners(len(source.points)) for each in (target, moved)
    )
    assert (before >= 0).sum() > 300
    assert np.mean(before == np.append(order, -1)[after]) > 0.99


def test_patches_align_to_a_fraction_of_a_pixel_under_other_light():
    rng, matrix = np.random.default_rng(0), np.array([[0.8, 0.3, -20], [-0.25, 0.9, 90], [0, 0, 1]])
    given = own_keypoints(texture())
    inner = (np.abs(given.points - 256) < 150).all(1)
    points, truth = given.points[inner], warp(matrix, given.points[inner])
    maps = matrix[:2, :2] + rng.normal(0, 0.03, (len(points), 2, 2))
    rough = truth + rng.uniform(-1, 1, truth.shape)
    target, other = Pyramid.of(seen(texture(), matrix) // 2 + 60), Pyramid.of(texture(1))
    landings, _, correlation = align_patches(Pyramid.of(texture()), target, points, given.sizes[inner], rough, maps)
    assert np.median(np.linalg.norm(landings - truth, axis=1)) < 0.1 and np.median(correlation) > 0.95
    assert np.median(align_patches(Pyramid.of(texture()), other, points, given.sizes[inner], rough, maps)[2]) < 0.5


@pytest.mark.parametrize("model", ["homography", "fundamental"])
def test_geometry_follows_a_change_of_pixels(model):
    points = np.random.default_rng(0).uniform(0, 500, (20, 2))
    landings = warp(slant(), points)
    matrix = slant() if model == "homography" else np.cross(np.eye(3), [900, 200, 1]) @ slant()
    changes = np.array([[0.2, 0, -0.4], [0, 0.2, -0.4], [0, 0, 1]]), np.diag([0.5, 0.5, 1])
    larger = [warp(np.linalg.inv(change), each) for change, each in zip(changes, (points, landings), strict=True)]
    geometry = Geometry(model, matrix)
    assert geometry.between(*changes).residuals(*larger).max() < 1e-6
    off = geometry.residuals(points, landings + np.array([0, 1]))
    np.testing.assert_allclose(geometry.between(*changes).residuals(larger[0], larger[1] + [0, 2]), 2 * off)
