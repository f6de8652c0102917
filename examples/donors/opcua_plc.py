"""The flange inspector as a controller on OPC UA."""

import asyncio
import logging
import sys

from asyncua import Server, ua

from cgan.inspection import inspect

INPUTS = {
    "depth": "Float",
    "length": "Double",
    "pores": "Int16",
    "finish": "String",
    "material": "String",
}
OTHERS = {"request": "UInt16", "echo": "UInt16", "decision": "Byte"}


async def main(port):
    server, nodes = Server(), {}
    await server.init()
    server.set_endpoint(f"opc.tcp://127.0.0.1:{port}")
    space = await server.register_namespace("urn:cloning-gan:example")
    for name, kind in (INPUTS | OTHERS).items():
        blank = ua.Variant("" if kind == "String" else 0, ua.VariantType[kind])
        nodes[name] = await server.nodes.objects.add_variable(ua.NodeId(name, space), name, blank)
        await nodes[name].set_writable(name in (*INPUTS, "request"))
    async with server:
        while True:
            await asyncio.sleep(0.01)
            if (request := await nodes["request"].read_value()) != await nodes["echo"].read_value():
                label = inspect({name: await nodes[name].read_value() for name in INPUTS})
                code = 1 + ["accept", "rework", "scrap"].index(label)
                await nodes["decision"].write_value(code, ua.VariantType.Byte)
                await nodes["echo"].write_value(request, ua.VariantType.UInt16)


logging.basicConfig(level=logging.ERROR)
asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else 4840))
