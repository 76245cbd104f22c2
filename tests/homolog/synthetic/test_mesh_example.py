import io
import subprocess
import sys

import trimesh

from homolog.synthetic.examples.meshes import example_pair


def test_the_example_is_two_closed_animals_with_their_own_tessellation_and_unit():
    source, target = (trimesh.load_mesh(io.BytesIO(data), file_type=name[-3:]) for name, data in example_pair())
    for mesh in (source, target):
        assert mesh.is_volume
        assert mesh.euler_number == 2
    assert len(source.vertices) != len(target.vertices)
    assert target.scale > 10 * source.scale


def test_the_example_loads_neither_torch_nor_numba():
    script = (
        "import sys, homolog.synthetic.examples.meshes as m; m.example_pair();"
        "assert not {'torch', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
