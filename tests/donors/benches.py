"""The example donors, each on a port of its own."""

import re
import signal
import subprocess
import sys

from pydantic import TypeAdapter

from app.cli.files import read_model
from cgan import Description, Skip
from cgan.donors.connection import MAPPING
from tests.programs import EXAMPLES, find, free_port
from tests.service.live import eventually

DONORS = EXAMPLES / "donors"
FLANGE = read_model(EXAMPLES / "flange.yaml", TypeAdapter(Description))
SERVERS = {
    "http": "http_server",
    "modbus": "modbus_plc",
    "modbus_alarm": "modbus_plc",
    "opcua": "opcua_plc",
    "mqtt": "mqtt_device",
}


class Bench:
    def __init__(self, name, folder):
        self.name, self.port, self.processes = name, free_port(), []
        self.file = folder / f"{name}.yaml"
        text = re.sub(r"8081|5020|4840|1883", str(self.port), (DONORS / self.file.name).read_text())
        self.file.write_text(
            text.replace("python, inspector.py", f"'{sys.executable}', '{DONORS}/inspector.py'")
        )

    def mapping(self, **changes):
        return MAPPING.validate_python(read_model(self.file, MAPPING).model_dump() | changes)

    def start(self):
        commands = [[find("mosquitto"), "-p", str(self.port)]] if self.name == "mqtt" else []
        if self.name in SERVERS:
            commands.append([sys.executable, DONORS / f"{SERVERS[self.name]}.py", str(self.port)])
        self.processes = [subprocess.Popen(c, stderr=subprocess.DEVNULL) for c in commands]

    def signal(self, number):
        self.processes[-1].send_signal(number)

    def stop(self):
        for process in self.processes:
            process.send_signal(signal.SIGKILL)
            process.wait()


def await_answer(connection, case):
    eventually(lambda: not isinstance(connection.decide(case), Skip))
