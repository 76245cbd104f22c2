"""One small shape, written out in each format without the project's own writers."""

import base64
import io
import json
import struct
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import PIL.Image
import scipy.io

from homolog.io.files import File
from homolog.io.reading import read_input

POINTS = np.array([[0, 0.5, -1], [1.25, 0, 0], [1, 1, 0.25], [0, 1.5, 0], [-2.75, 0.5, 3], [7, 8, 9.5]])
POLYGONS = [[0, 1, 2, 3], [3, 2, 4]]  # the last vertex is unused
TRIANGLES = [[0, 1, 2], [0, 2, 3], [3, 2, 4]]
LABELS = ("nasion", "left orbit", "bregma é", "tip", "chin", "ear")


def read(name, data):
    return read_input(File(name, data.encode() if isinstance(data, str) else data))


def rows(pattern, points=POINTS):
    return "".join(pattern.format(*point, label=LABELS[n], n=n + 1) + "\n" for n, point in enumerate(points))


def counted(polygons=POLYGONS):
    return "".join(" ".join(map(str, [len(polygon), *polygon])) + "\n" for polygon in polygons)


OBJ = rows("v {} {} {}") + "f 1 2 3 4\nf 4 3 5\n"
OFF = "OFF\n6 2 0\n" + rows("{} {} {}") + counted()


def ply(format="ascii", polygons=POLYGONS, element="face"):
    """Each vertex has a colour, and each face a number after its corners."""
    header = f"ply\nformat {format} 1.0\ncomment made by hand\nelement vertex 6\n"
    header += "property float x\nproperty double y\nproperty float z\n"
    header += "property uchar red\nproperty uchar green\nproperty uchar blue\n"
    header += f"element {element} {len(polygons)}\nproperty list uchar int vertex_indices\nproperty short flag\n"
    header += "end_header\n"
    if format == "ascii":
        return (header + rows("{} {} {} {n} 0 255") + counted(polygons).replace("\n", " 7\n")).encode()
    order = "<" if "little" in format else ">"
    vertices = [struct.pack(f"{order}fdf3B", *point, n + 1, 0, 255) for n, point in enumerate(POINTS)]
    faces = [struct.pack(f"{order}B{len(polygon)}ih", len(polygon), *polygon, 7) for polygon in polygons]
    return b"".join([header.encode(), *vertices, *faces])


def binary_stl(corners=POINTS[TRIANGLES], title=b"solid, but binary"):
    triangles = [struct.pack("<12fH", 0, 0, 1, *triangle.ravel(), 0) for triangle in corners]
    return title.ljust(80) + struct.pack("<I", len(triangles)) + b"".join(triangles)


def text_stl():
    facets = [
        f"facet normal 0 0 1\n outer loop\n{rows('  vertex {} {} {}', t)} endloop\nendfacet\n"
        for t in POINTS[TRIANGLES]
    ]
    return "solid a\n" + "".join(facets) + "endsolid a\n"


def glb_tree():
    return {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 6, "type": "VEC3"},
            {"bufferView": 1, "componentType": 5123, "count": 9, "type": "SCALAR"},
        ],
        "bufferViews": [{"buffer": 0, "byteLength": 72}, {"buffer": 0, "byteOffset": 72, "byteLength": 18}],
        "buffers": [{"byteLength": 92}],
    }


def glb(**changes):
    text = json.dumps(glb_tree() | changes).encode()
    text += b" " * (-len(text) % 4)
    data = POINTS.astype("<f4").tobytes() + np.array(TRIANGLES, "<u2").tobytes() + b"\0\0"
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(data), b"BIN\0") + data
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


def data_buffer(data):
    return {"byteLength": len(data), "uri": "data:application/octet-stream;base64," + base64.b64encode(data).decode()}


def gltf():
    return json.dumps(glb_tree() | {"buffers": [data_buffer(glb()[-92:])]})


def mat(**variables):
    stream = io.BytesIO()
    scipy.io.savemat(stream, variables)
    return stream.getvalue()


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return stream.getvalue()


def vtk(suffix, binary):
    """With colours, and the frame where 3D Slicer puts it."""
    from vtkmodules import vtkCommonCore, vtkCommonDataModel, vtkIOLegacy, vtkIOXML
    from vtkmodules.util.numpy_support import numpy_to_vtk

    points, cells = vtkCommonCore.vtkPoints(), vtkCommonDataModel.vtkCellArray()
    points.SetData(numpy_to_vtk(POINTS))
    for polygon in POLYGONS:
        cells.InsertNextCell(len(polygon), polygon)
    model = vtkCommonDataModel.vtkUnstructuredGrid() if suffix == "vtu" else vtkCommonDataModel.vtkPolyData()
    model.SetPoints(points)
    model.SetCells(vtkCommonDataModel.VTK_POLYGON, cells) if suffix == "vtu" else model.SetPolys(cells)
    model.GetPointData().SetScalars(numpy_to_vtk(np.uint8([[n, 0, 255] for n in range(1, 7)]), deep=True))
    if suffix == "vtk":
        writer = vtkIOLegacy.vtkPolyDataWriter(header="3D Slicer output. SPACE=RAS", file_type=1 + binary)
    else:
        space = vtkCommonCore.vtkStringArray(name="SPACE")
        space.InsertNextValue("RAS")
        model.GetFieldData().AddArray(space)
        writer = vtkIOXML.vtkXMLDataSetWriter(data_mode=2 * binary)
    with tempfile.TemporaryDirectory() as folder:
        writer.SetFileName(f"{folder}/model")
        writer.SetInputData(model)
        writer.Write()
        return Path(folder, "model").read_bytes()


def pcd(storage="ascii", count=6):
    header = "# .PCD v0.7\nFIELDS normal x y z\nSIZE 4 4 4 4\nTYPE F F F F\nCOUNT 2 1 1 1\n"
    header = f"{header}WIDTH {count}\nHEIGHT 1\nPOINTS {count}\nDATA {storage}\n".encode()
    if storage == "ascii":
        return header + rows("0 0 {} {} {}").encode()
    if storage == "binary":
        return header + np.pad(POINTS, [(0, 0), (2, 0)]).astype("<f4").tobytes()
    packed = b"\0\0" + bytes([0xE0, 47 - 9, 0])  # one zero, and a reference that repeats it 47 times
    packed += b"".join(bytes([23]) + axis.astype("<f4").tobytes() for axis in POINTS.T)
    return header + struct.pack("<II", len(packed), 120) + packed


def npy(array=POINTS):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def photo():
    """96 × 64 and smooth, with no symmetry."""
    y, x = np.indices((64, 96))
    return PIL.Image.fromarray((40 + x + 60 * np.sin(y / 15) ** 2 + y // 2).astype(np.uint8))


def saved(picture, format, **options):
    stream = io.BytesIO()
    picture.save(stream, format, **options)
    return stream.getvalue()
