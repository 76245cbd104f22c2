"""VTK's legacy and XML formats, as 3D Slicer and ParaView save models."""

import re
import threading
from dataclasses import replace
from typing import Any

import numpy as np

from homolog.core.errors import InputError
from homolog.core.inputs import Mesh
from homolog.core.limits import MAX_FACES, check_limit
from homolog.io.files import File, on_disk, suffix_of
from homolog.io.meshes.polygons import (
    NO_FACES,
    NO_FACES_NOTE,
    check_mesh_size,
    fan_triangles,
    make_mesh,
    strip_triangles,
)

_POINT_CLAIMS = re.compile(rb'(?:^POINTS\s+|NumberOfPoints=")(\d{1,30})', re.MULTILINE)
_CELL_CLAIMS = re.compile(
    rb'(?:^(?:POLYGONS|CELLS|TRIANGLE_STRIPS)\s+|NumberOf(?:Polys|Cells)=")(\d{1,30})', re.MULTILINE
)
_LISTENING = threading.Lock()


def _data_set(file: File) -> Any:
    """VTK reads on after an error, and reports it only to a window that the whole process shares."""
    from vtkmodules import vtkCommonCore, vtkIOLegacy, vtkIOXML

    reader: Any = {
        ".vtk": vtkIOLegacy.vtkDataSetReader,
        ".vtp": vtkIOXML.vtkXMLPolyDataReader,
        ".vtu": vtkIOXML.vtkXMLUnstructuredGridReader,
    }[suffix_of(file.name)]()
    complaints = vtkCommonCore.vtkStringOutputWindow()
    window, log = vtkCommonCore.vtkOutputWindow, vtkCommonCore.vtkLogger
    # Text that ends within an array is noticed only if a blank follows.
    with _LISTENING, on_disk(File(file.name, file.data + b"\n")) as path:
        usual, verbosity = window.GetInstance(), log.GetCurrentVerbosityCutoff()
        window.SetInstance(complaints)
        log.SetStderrVerbosity(log.VERBOSITY_OFF)
        try:
            reader.SetFileName(path)
            reader.Update()
            data = reader.GetOutput()  # this opens the file again
        finally:
            window.SetInstance(usual)
            log.SetStderrVerbosity(verbosity)
    if complaints.GetOutput() or data is None:
        raise InputError(f"{file.name} is not a VTK model, or it is damaged or cut short. Save it again.")
    if not (data.IsA("vtkPolyData") or data.IsA("vtkUnstructuredGrid")):
        raise InputError(f"{file.name} holds an image or a grid. Save a surface model.")
    return data


def read_vtk(file: File) -> Mesh:
    """Of volume cells, the faces are their outside."""
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkFiltersGeometry import vtkDataSetSurfaceFilter

    check_mesh_size(file.name, sum(map(int, _POINT_CLAIMS.findall(file.data))))
    check_limit(file.name, sum(map(int, _CELL_CLAIMS.findall(file.data))), MAX_FACES + 1, "cells")
    surface = data = _data_set(file)
    points = vtk_to_numpy(data.GetPoints().GetData()).copy() if data.GetNumberOfPoints() else np.empty((0, 3))
    if data.IsA("vtkUnstructuredGrid") and not data.GetNumberOfCells():
        return make_mesh(file.name, points, NO_FACES, header=file.data)
    if is_volume := data.IsA("vtkUnstructuredGrid"):
        make_mesh(file.name, points, vtk_to_numpy(data.GetCells().GetConnectivityArray())[:, None])  # checks the range
        outside = vtkDataSetSurfaceFilter(pass_through_point_ids=True)
        outside.SetInputData(data)
        outside.Update()
        surface = outside.GetOutput()
    (corners, starts), (strips, strip_starts) = (
        [vtk_to_numpy(array).astype(np.int64) for array in (cells.GetConnectivityArray(), cells.GetOffsetsArray())]
        for cells in (surface.GetPolys(), surface.GetStrips())
    )
    polygons = fan_triangles(file.name, corners, np.diff(starts))
    faces = np.concatenate([NO_FACES, polygons, strip_triangles(np.insert(strips, strip_starts, -1))])
    if is_volume and len(faces):
        faces = vtk_to_numpy(surface.GetPointData().GetArray("vtkOriginalPointIds"))[faces]
    arrays = map(data.GetPointData().GetArray, range(data.GetPointData().GetNumberOfArrays()))
    fields = (vtk_to_numpy(array) for array in arrays if array is not None)
    colors = (each[:, :3].copy() for each in fields if each.dtype == np.uint8 and each.shape[1:] in ((3,), (4,)))
    space = data.GetFieldData().GetAbstractArray("SPACE")
    header = b"SPACE=RAS" if space and space.GetNumberOfValues() and space.GetValue(0) == "RAS" else file.data
    mesh = make_mesh(file.name, points, faces, next(colors, None), header)
    return replace(mesh, notes=() if len(faces) else (NO_FACES_NOTE,))
