"""The boiler controller on Modbus TCP. All four tables share its words, with 16 bits to each."""

import asyncio
import sys

from boiler import decide
from pymodbus.server import StartAsyncTcpServer
from pymodbus.simulator import DataType, SimData, SimDevice

OUTDOOR, ROOM, MODE, TANK, PRESSURE, HOT_WATER = range(6)
REQUEST, ECHO, SUPPLY, ALARM = range(10, 14)
MODES = ["comfort", "setback", "standby"]
NO_SIGNAL = -32768


def signed(word):
    return word - 65536 if word >= 32768 else word


def scan(words):
    room = signed(words[ROOM])
    case = {
        "outdoor": signed(words[OUTDOOR]) / 10,
        "room": None if room == NO_SIGNAL else room / 10,
        "mode": MODES[words[MODE]],
        "hot_water": bool(words[HOT_WATER]),
        "tank": words[TANK] / 10,
        "pressure": words[PRESSURE] / 100,
    }
    outputs = decide(case)
    words[SUPPLY] = round(10 * outputs["supply"])
    words[ALARM] = int(outputs["alarm"])
    words[ECHO] = words[REQUEST]


async def on_access(_code, _start, _address, _count, words, _written):
    asyncio.get_running_loop().call_soon(scan, words)


port = int(sys.argv[1]) if sys.argv[1:] else 5021
memory = [SimData(0, count=16, datatype=DataType.REGISTERS)]
device = SimDevice(1, memory, use_bit_addressing=True, action=on_access)
asyncio.run(StartAsyncTcpServer([device], address=("127.0.0.1", port)))
