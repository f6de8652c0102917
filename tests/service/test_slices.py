"""A job's clones are listed, described and sliced, each by its own features."""

from app.api import slices
from tests.fixtures import on_sqlite
from tests.service.inline import LINE, refused


@on_sqlite
def test_a_release_is_described_and_sliced_as_it_was_made(service, monkeypatch):
    job = service.create(budget=10, strategy={"name": "sobol"}, constraints=["x + y < 1.5"])
    assert job.call("GET", "/clones") == []
    job.play()
    job.call("POST", "/releases", {"name": "v1"})
    wider = [feature | {"high": 2} for feature in LINE["features"]]
    job.call("PATCH", "", {"features": wider, "constraints": []})
    job.train()
    assert [one["release"] for one in job.call("GET", "/clones")] == [None, "v1"]
    v1 = {"params": {"release": "v1"}}
    present, released = job.call("GET", "/clone"), job.call("GET", "/clone", **v1)
    assert (present["typical_case"], present["constraints"]) == ({"x": 1, "y": 1}, [])
    assert (released["features"][0]["high"], released["constraints"]) == (1, ["x + y < 1.5"])

    across, up = {"feature": "x", "values": [0.1, 0.9]}, {"feature": "y", "values": [0.2, 0.8]}
    cases = [{"x": 0.1, "y": 0.2}, {"x": 0.9, "y": 0.2}, {"x": 0.1, "y": 0.8}]
    sliced = job.call("POST", "/slice", {"case": {}, "across": across, "up": up}, **v1)
    assert sliced["decisions"] == [*(one["label"] for one in job.predict(*cases, **v1)), None]

    monkeypatch.setattr(slices, "MAX_NUMBERS", 7)
    for mistake, field in [
        ({"case": {}}, "case.y"),
        ({"case": {"y": 0, "z": 0}}, "case.z"),
        ({"up": across}, "up.feature"),
        ({"up": up | {"values": ["high"]}}, "up.values"),
        ({"up": up}, "up.values"),
        ({"output": "speed"}, "output"),
    ]:
        asked = {"case": {"y": 0.5}, "across": across} | mistake
        refused(job.send("POST", "/slice", asked), 422, field)
