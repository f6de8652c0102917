"""A library as PLCopen XML, version 2.01 of the TC6 schema."""

from dataclasses import replace
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from cgan.export.plc.units import Library, Unit, Variable

NAMESPACES = {
    "xmlns": "http://www.plcopen.org/xml/tc6_0201",
    "xmlns:xhtml": "http://www.w3.org/1999/xhtml",
}
FILE_HEADER = {
    "companyName": "",
    "productName": "Cloning-GAN",
    "productVersion": "1",
    # The schema asks for a time, but a release must give the same bytes at each download.
    "creationDateTime": "1970-01-01T00:00:00",
}
KINDS = {"FUNCTION": "function", "FUNCTION_BLOCK": "functionBlock", "PROGRAM": "program"}
TYPE_TAGS = {name: name for name in ("BOOL", "INT", "DINT", "REAL", "LREAL")} | {"STRING": "string"}


def document(library: Library) -> str:
    project = Element("project", NAMESPACES)
    SubElement(project, "fileHeader", FILE_HEADER)
    content = SubElement(project, "contentHeader", name=library.block.name)
    coordinates = SubElement(content, "coordinateInfo")
    for language in ("fbd", "ld", "sfc"):
        SubElement(SubElement(coordinates, language), "scaling", x="1", y="1")
    types = SubElement(project, "types")
    SubElement(types, "dataTypes")
    # A tool may import the units alone, so the header goes into the block.
    block = replace(library.block, body=f"{library.header}\n\n{library.block.body}")
    SubElement(types, "pous").extend(map(_pou, library._replace(block=block).units))
    SubElement(SubElement(project, "instances"), "configurations")
    indent(project)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(project, encoding="unicode")}\n'


def _pou(unit: Unit) -> Element:
    pou = Element("pou", name=unit.name, pouType=KINDS[unit.kind])
    interface = SubElement(pou, "interface")
    if unit.result:
        SubElement(interface, "returnType").append(_type(unit.result))
    for section, variables in (
        (Element("inputVars"), unit.inputs),
        (Element("outputVars"), unit.outputs),
        (Element("localVars", constant="true"), unit.constants),
        (Element("localVars"), unit.variables),
    ):
        if variables:
            section.extend(map(_variable, variables))
            interface.append(section)
    SubElement(pou, "body").append(_text("ST", unit.body))
    return pou


def _variable(variable: Variable) -> Element:
    element = Element("variable", name=variable.name)
    declared = SubElement(element, "type")
    if variable.length is None:
        declared.append(_type(variable.type))
    else:
        array = SubElement(declared, "array")
        SubElement(array, "dimension", lower="0", upper=str(variable.length - 1))
        SubElement(array, "baseType").append(_type(variable.type))
    if variable.initial:
        SubElement(element, "initialValue").append(_initial_value(variable))
    if variable.comment:
        element.append(_text("documentation", variable.comment))
    return element


def _initial_value(variable: Variable) -> Element:
    values = [Element("simpleValue", value=literal) for literal in variable.initial]
    if variable.length is None:
        return values[0]
    array = Element("arrayValue")
    for value in values:
        SubElement(array, "value").append(value)
    return array


def _type(name: str) -> Element:
    return Element(TYPE_TAGS[name]) if name in TYPE_TAGS else Element("derived", name=name)


def _text(tag: str, text: str) -> Element:
    element = Element(tag)
    SubElement(element, "xhtml:p").text = text
    return element
