from pathlib import Path

import sociallearn
from sociallearn.support.jit import _compiled_sources

SOURCE = Path(sociallearn.__file__).parent


def test_cached_code_depends_on_the_compiled_files_that_it_imports_and_on_no_others():
    found = _compiled_sources(SOURCE / "inference/sampler/transition.py")
    for name in ("inference/sampler/hmc", "regression/transforms/varying", "compiler/lanes"):
        assert (SOURCE / f"{name}.py").read_bytes() in found
    for name in ("results/psis", "simulation/engine"):
        assert (SOURCE / f"{name}.py").read_bytes() not in found
