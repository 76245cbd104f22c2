"""MeshLab's picked points, .pp."""

from collections.abc import Sequence
from xml.etree import ElementTree

from homolog.core.errors import InputError
from homolog.io.files import File, read_text
from homolog.io.landmarks.configuration import NOWHERE, Configuration, listed, one_line, read_position


def read_picked_points(file: File) -> Configuration:
    text = read_text(file).strip()
    try:
        if "<!ENTITY" in text:
            raise ElementTree.ParseError("it defines entities")
        found = [point.attrib for point in ElementTree.fromstring(text).iter("point")]
    except (ElementTree.ParseError, ValueError) as error:
        raise InputError(f"{file.name} is not a MeshLab picked points file: {error}.") from error
    points = [
        NOWHERE
        if point.get("active") == "0"
        else read_position(f"{file.name}, landmark {number}", [point.get(axis) for axis in "xyz"])
        for number, point in enumerate(found, 1)
    ]
    return listed(file.name, points, [point.get("name", "") for point in found], format="pp")


def write_picked_points(landmarks: Configuration, comments: Sequence[str]) -> bytes:
    """In the mesh's frame, since MeshLab knows no other."""
    root = ElementTree.Element("PickedPoints")
    about = ElementTree.SubElement(root, "DocumentData")
    ElementTree.SubElement(about, "DataFileName", name=one_line(landmarks.name))
    for comment in comments:
        ElementTree.SubElement(about, "Comment", text=comment)
    for label, position, _ in landmarks.in_space(landmarks.mesh_space).rows():
        x, y, z = map(str, position or [0] * 3)
        ElementTree.SubElement(root, "point", x=x, y=y, z=z, active="1" if position else "0", name=one_line(label))
    ElementTree.indent(root)
    return f"<!DOCTYPE PickedPoints>\n{ElementTree.tostring(root, 'unicode')}\n".encode()
