from homolog.io.files import File
from homolog_worker.tasks import inputs
from homolog_worker.tasks.inputs import Cache, Inputs


def counting():
    seen = []
    return seen, lambda file: seen.append(file.name) or file.data


def test_a_template_is_read_once_however_many_targets_pass():
    cache, (seen, read) = Cache(), counting()
    for name in "abcdefa":
        assert cache.read((read, File("template", b"t")), (read, File(name, name.encode()))) == [b"t", name.encode()]
    assert sorted(seen) == [*"aabcdef", "template"]


def test_a_file_is_known_by_its_content_and_large_ones_are_let_go(monkeypatch):
    monkeypatch.setattr(inputs, "KEPT_BYTES", 10)
    cache, (seen, read) = Cache(), counting()
    files = [File("a", b"1"), File("a", b"2"), File("a", b"1"), *[File("large", bytes(20))] * 2, File("a", b"1")]
    assert [cache.read((read, file))[0] for file in files] == [file.data for file in files]
    assert seen == ["a", "a", "large", "a"]


def test_a_result_that_is_kept_is_not_fetched_again(monkeypatch):
    monkeypatch.setattr(inputs, "read_result", lambda file: file.data)
    cache, fetched = Cache(), []
    for blob in "aab":
        given = Inputs({"result": "map.npz"}, lambda _, blob=blob: fetched.append(blob) or blob, {"result": blob})
        assert cache.result(given) == blob
    assert fetched == ["a", "b"]


def test_only_the_inputs_that_are_asked_for_are_fetched():
    fetched = []
    many = Inputs({f"specimen-{n}": f"{n}.ply" for n in range(500)}, lambda role: fetched.append(role) or b"data")
    assert (len(many), "specimen-3" in many, "source" in many) == (500, True, False)
    assert (many["specimen-7"], fetched) == (File("7.ply", b"data"), ["specimen-7"])
