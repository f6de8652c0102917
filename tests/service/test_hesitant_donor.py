def test_a_system_with_a_wide_band_of_doubt_finishes_with_few_skips(service):
    def donor(case):
        if abs(case["x"] - 0.45) < 0.15:
            return {"skip": "unsure"}
        return "go" if case["x"] > 0.45 else "stop"

    job = service.create(
        classes=["stop", "go"], budget=100, batch_size=20, strategy={"name": "margin"}
    )
    asked = job.play(donor, rounds=15)
    status = job.status()
    assert status["state"] == "finished"
    assert status["skips"] <= len(asked) / 3
    edges = job.predict({"x": 0.29, "y": 0.5}, {"x": 0.61, "y": 0.5})
    assert [prediction["label"] for prediction in edges] == ["stop", "go"]
