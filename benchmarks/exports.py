"""Do the exported files give the service's class, on 10,000 cases of each suite donor?"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import harness
from tests.library import exported


def run_openvino(path: Path, numbers: np.ndarray) -> np.ndarray:
    import openvino

    model = openvino.compile_model(path, "CPU")
    return np.concatenate([model(part)[0] for part in np.array_split(numbers, 20)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--openvino", action="store_true", help="also ONNX under its defaults")
    options = parser.parse_args()
    with harness.serving() as (client, _), TemporaryDirectory() as folder:
        for donor in harness.suite(options.suite):
            space, classes = donor.space, donor.classes
            job = client.create_job(
                name=donor.name,
                features=space.features,
                classes=classes,
                donor="system",
                budget=150,
                batch_size=50,
                audit_share=0,
            )
            job.run(lambda case, donor=donor: donor.answers(donor.space.numbers([case]))[0])
            numbers = space.sample(10_000, np.random.default_rng(0))
            served = np.array(
                [list(one.probabilities.values()) for one in job.predict(space.cases(numbers))]
            )
            second, best = np.sort(served, axis=1)[:, -2:].T
            found = {
                "C": exported.run_c(
                    job.download(Path(folder, f"{donor.name}.c")), numbers, len(classes)
                )[0],
                "Python": exported.run_python(
                    job.download(Path(folder, "clone.py")), space.cases(numbers)
                )[0],
            }
            if options.openvino:
                found["OpenVINO"] = run_openvino(job.download(Path(folder, "clone.onnx")), numbers)
            for form, probabilities in found.items():
                differing = (probabilities.argmax(1) != served.argmax(1)) & (best - second > 1e-5)
                print(
                    f"{donor.name:16}{form:9}{differing.sum()} differ;",
                    f"largest gap {np.abs(probabilities - served).max():.0e}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
