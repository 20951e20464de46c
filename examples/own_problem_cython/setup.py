"""Build the oracle against the ssvmkit that this interpreter imports."""

from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

import ssvmkit

package = Path(ssvmkit.__file__).parent
oracle = Extension("shape_oracle", ["shape_oracle.pyx"], include_dirs=[str(package / "_ext")])
setup(
    name="shape_oracle",
    py_modules=["compiled_shape"],
    ext_modules=cythonize([oracle], build_dir="build", include_path=[str(package.parent)]),
)
