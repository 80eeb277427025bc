"""Build the kernels, or skip them on a machine that cannot compile any extension."""

import tempfile
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CCompilerError, ExecError, PlatformError

CYTHON_DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
    "auto_pickle": False,
    "autotestdict": False,
    "freethreading_compatible": True,
}
# Python's own flags may say -O2, and add -fwrapv, which slows loops over int indices.
COMPILER_FLAGS = ["-O3", "-fno-wrapv"]
PROBE_SOURCE = """
#include <Python.h>
#ifndef __GNUC__
#error the kernels need the builtins of gcc or clang
#endif
"""


class BuildKernels(build_ext):
    """Probe the compiler first: `optional=True` would also hide real compile errors."""

    def build_extensions(self):
        if self.has_working_compiler():
            self.parallel = self.parallel or True
            super().build_extensions()
        else:
            self.warn("no working C compiler: chessbits will run on its pure-Python fallbacks")
            self.extensions = []

    def has_working_compiler(self):
        with tempfile.TemporaryDirectory() as directory:
            probe_path = Path(directory, "probe.c")
            probe_path.write_text(PROBE_SOURCE)
            try:
                self.compiler.compile([str(probe_path)], output_dir=directory)
            except CCompilerError, ExecError, PlatformError:
                return False
        return True


def make_extension(source):
    name = f"chessbits._kernels.{source.stem}"
    return Extension(name, [source.as_posix()], extra_compile_args=COMPILER_FLAGS)


setup(
    cmdclass={"build_ext": BuildKernels},
    ext_modules=cythonize(
        [make_extension(source) for source in sorted(Path("cython").glob("*.pyx"))],
        build_dir="build/cython",
        include_path=["cython"],
        compiler_directives=CYTHON_DIRECTIVES,
    ),
)
