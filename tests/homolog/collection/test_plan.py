"""What each change to a collection redoes. The steps are stood in for by their summaries."""

import hashlib
from collections import Counter

import pytest

from homolog.collection.plan import FOUNDERS, GUIDES, MAX_SPECIMENS, Member, Recipe, Upload, make_plan
from homolog.errors import InputError, LimitError, OptionError

FITTED = {"quality": 0.9, "side": "same", "template_matched": 1, "target_matched": 1, "message": ""}


def member(number, **facts):
    return Member(name=f"{number}.ply", sha256=hashlib.sha256(str(number).encode()).hexdigest(), **facts)


def summary(step, unreadable):
    if step.label in unreadable:
        return {"error": "specimen.ply is cut short."}
    facts = {"profile": [int(step.key[:2], 16)], "has_faces": True, "vertices": 2000, "messages": {}}
    return facts | FITTED | {"status": "succeeded", "is_checked": step.kind == "check"}


def finish(recipe, done, unreadable=()):
    """Half of the ready steps at a time, the last first."""
    ran, shares = Counter(), []
    while (plan := make_plan(recipe, done)).atlas is None:
        for step in plan.steps[len(plan.steps) // 2 :]:
            assert set(step.inputs.values()) <= done.keys() | uploads(recipe)
            done[step.key] = summary(step, unreadable)
            ran[step.kind] += 1
        shares.append(plan.done)
    assert unreadable or shares == sorted(shares)
    return plan, ran


def uploads(recipe):
    return {each.sha256 for member in recipe.members for each in (member, member.landmarks) if each}


def changed(recipe, members):
    return recipe.model_copy(update={"members": tuple(members)})


@pytest.fixture(scope="module")
def built():
    recipe, done = Recipe(members=tuple(map(member, range(GUIDES + 6)))).founded(), {}
    plan, ran = finish(recipe, done)
    return recipe, {key: done[key] for key in plan.needed}, ran


def test_work_grows_by_two_steps_for_each_specimen(built):
    each, once = dict.fromkeys(["fit", "check"], GUIDES + 6), dict.fromkeys(["seed", "reference", "model"], 1)
    assert built[2] == {"describe": FOUNDERS, "draft": FOUNDERS, "assemble": 1} | each | once


@pytest.mark.parametrize("place", [0, GUIDES + 3])
def test_a_change_redoes_only_its_specimen(built, place):
    recipe, done, _ = built
    chosen = next(each for each in recipe.members if each.sha256 == recipe.founders[place].sha256)
    others = [each for each in recipe.members if each != chosen]

    def redone(*members):
        return finish(changed(recipe, [*others, *members]), dict(done))[1]

    one, none = {"fit": 1, "check": 1, "assemble": 1}, {"assemble": 1}
    assert redone(chosen, member("new")) == one
    assert redone(member("replacement")) == one
    assert redone(chosen.model_copy(update={"pins": ((1, 2),)})) == one
    assert redone(chosen.model_copy(update={"use": "exclude"})) == none
    assert redone(chosen.model_copy(update={"name": "renamed.ply"})) == none
    assert redone(chosen.model_copy(update={"landmarks": Upload(name="a.fcsv", sha256="0" * 64)})) == none
    assert redone() == none


def test_a_founder_may_be_removed_at_any_moment():
    recipe, done = Recipe(members=tuple(map(member, range(4)))).founded(), {}
    while (plan := make_plan(recipe, done)).atlas is None:
        for gone in recipe.members:
            assert len(finish(changed(recipe, set(recipe.members) - {gone}), dict(done))[0].rows) == 3
        done[plan.steps[0].key] = summary(plan.steps[0], ())


def test_an_unreadable_specimen_is_listed_by_its_name():
    plan, _ = finish(Recipe(members=tuple(map(member, range(4)))), {}, ["2.ply"])
    assert [row.status for row in plan.rows] == ["succeeded", "succeeded", "failed", "succeeded"]
    assert plan.rows[2].message == "2.ply is cut short."


def test_too_few_usable_specimens_are_refused_before_any_is_matched():
    done = {}
    with pytest.raises(InputError, match=r"at least 3 usable specimens, and this has 2.* 1\.ply is cut short"):
        finish(Recipe(members=tuple(map(member, range(3)))), done, ["1.ply"])
    assert len(done) <= 3


@pytest.mark.parametrize(
    ("count", "vertices", "error"),
    [(2, None, InputError), (MAX_SPECIMENS + 1, None, LimitError), (1000, 100_000, LimitError), (3, 10, OptionError)],
)
def test_limits(count, vertices, error):
    with pytest.raises(error):
        make_plan(Recipe(members=tuple(map(member, range(count))), vertices=vertices), {})
