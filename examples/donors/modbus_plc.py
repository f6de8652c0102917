"""A controller on Modbus TCP. Unit 1 is the flange inspector; unit 2 a latching temperature alarm."""

import asyncio
import struct
import sys

from pymodbus.server import StartAsyncTcpServer
from pymodbus.simulator import DataType, SimData, SimDevice

from cgan.inspection import inspect

REQUEST, ECHO, OUTPUT = 10, 11, 12


def inspector(words):
    [depth] = struct.unpack(">f", struct.pack(">2H", *words[:2]))
    case = {
        "depth": depth,
        "length": words[2] / 10,
        "pores": words[3],
        "finish": ["rough", "ground", "polished"][words[4]],
    }
    return 1 + ["accept", "rework", "scrap"].index(inspect(case))


def alarm(words):
    """Above 71.3 °C for more than 4 requests, with a deadband of 6.4; its state is in 20 to 22."""
    tenths, acknowledged, restart = words[:3]
    high, count, latched = words[20:23]
    high = not restart and tenths > (649 if high else 713)
    count = min(count + 1, 100) if high else 0
    latched = not restart and (count > 4 or (latched and not acknowledged))
    words[20:23] = int(high), count, int(latched)
    return int(latched)


def device(unit, program, free_running):
    def scan(words):
        if free_running or words[ECHO] != words[REQUEST]:
            words[OUTPUT], words[ECHO] = program(words), words[REQUEST]

    async def on_access(_code, _start, _address, _count, words, _written):
        asyncio.get_running_loop().call_soon(scan, words)

    return SimDevice(unit, [SimData(0, count=32, datatype=DataType.REGISTERS)], action=on_access)


port = int(sys.argv[1]) if sys.argv[1:] else 5020
devices = [device(1, inspector, free_running=True), device(2, alarm, free_running=False)]
asyncio.run(StartAsyncTcpServer(devices, address=("127.0.0.1", port)))
