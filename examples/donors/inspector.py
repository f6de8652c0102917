"""The flange inspector as a function, and as a program that reads and writes lines.

cgan donor JOB examples/donors/inspector.py
cgan donor JOB examples/donors/command.yaml
"""

import json
import sys

from cgan.inspection import inspect


def decide(case):
    return inspect(case)


if __name__ == "__main__":
    for line in sys.stdin:
        message = json.loads(line)
        print(
            json.dumps({"request": message["request"], "label": decide(message["case"])}),
            flush=True,
        )
